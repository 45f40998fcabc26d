"""Styles as WhatsApp's marks, which count towards a message's length."""

import collections
import re

from antiphon.channels.messengers.text import Rich, Style, plain, spans

_MARKS: dict[Style, str] = {"bold": "*", "italic": "_", "strikethrough": "~", "code": "`"}
# A mark works only within a line, and next to something that is not a space.
_WORDS_OF_A_LINE = re.compile(r"\S(?:[^\n]*\S)?")


def marked(rich: Rich) -> str:
    text, stretches = plain(rich), list[tuple[int, int, str]]()
    quoted = set[int]()
    for style, start, end in spans(rich, len):
        if style == "pre":
            stretches.append((start, end, "```"))
        elif style == "blockquote":
            quoted |= {line.start() for line in _WORDS_OF_A_LINE.finditer(text, start, end)}
        else:
            stretches += [(*line.span(), _MARKS[style]) for line in _WORDS_OF_A_LINE.finditer(text, start, end)]
    opening, closing = collections.defaultdict[int, str](str), collections.defaultdict[int, str](str)
    for start, end, mark in sorted(stretches, key=lambda stretch: (stretch[0], -stretch[1])):
        opening[start] += mark
        closing[end] = mark + closing[end]
    pieces, done = [], 0
    for at in sorted({*opening, *closing, *quoted}):
        pieces += [text[done:at], closing[at], "> " * (at in quoted), opening[at]]
        done = at
    return "".join([*pieces, text[done:]])
