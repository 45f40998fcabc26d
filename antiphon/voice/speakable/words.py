"""Splits streamed text into words, in the same places wherever the pieces are cut."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LONGEST = 200
_GAP = re.compile(r"\s*")
# A comma after a letter ends a word at once, which saves waiting for the model's next token, unless in a URL.
_WORD = re.compile(
    rf"[^\s/。！？，]{{2,{_LONGEST}}}?(?<=[^\W\d],)|\S{{1,{_LONGEST}}}?(?:(?<=[。！？，])|(?=\s))|\S{{{_LONGEST}}}"
)


@dataclass(frozen=True)
class Word:
    text: str
    end: int
    """Where it ends in the whole text."""
    after_space: bool
    starts_line: bool
    ends_line: bool
    """False when that could not be known as the word ended."""


class Words:
    def __init__(self) -> None:
        self.unfinished = ""
        """The start of the next word."""
        self._offset = 0
        self._after_space = self._starts_line = True

    def add(self, piece: str) -> Iterator[Word]:
        text, read = self.unfinished + piece, 0
        while gap := _GAP.match(text, read):
            read = gap.end()
            self._after_space |= bool(gap[0])
            self._starts_line |= "\n" in gap[0] or "\r" in gap[0]
            if not (word := _WORD.match(text, read)):
                break
            read = word.end()
            saw_next = len(word[0]) < _LONGEST and word[0][-1] not in ",。！？，"
            ends_line = saw_next and text[read] in "\r\n"
            yield Word(word[0], self._offset + read, self._after_space, self._starts_line, ends_line)
            self._after_space = self._starts_line = False
        self.unfinished, self._offset = text[read:], self._offset + read
