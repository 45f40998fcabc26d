"""Text with styles, made from an agent's Markdown and cut to a platform's length."""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

Style = Literal["blockquote", "bold", "italic", "strikethrough", "code", "pre"]

_STYLES: dict[str, Style] = {
    "blockquote": "blockquote",
    "strong": "bold",
    "heading": "bold",
    "th": "bold",
    "em": "italic",
    "s": "strikethrough",
}
_BREAKS = [re.compile(each) for each in (r"\n\n", r"\n", r"(?<=[.!?…])\s|(?<=[。！？])", r"\s")]


@dataclass(frozen=True)
class Run:
    text: str
    styles: frozenset[Style] = frozenset()


Rich = tuple[Run, ...]


def verbatim(text: str) -> Rich:
    return (Run(text),)


def plain(rich: Rich) -> str:
    return "".join(run.text for run in rich)


def units(text: str) -> int:
    """In UTF-16, which is the strictest way in which a platform counts."""
    return len(text.encode("utf-16-le", "replace")) // 2


def from_markdown(source: str) -> Rich:
    """HTML stays text, and a link shows its address, so that a model cannot hide where one leads."""
    writer = _Writer()
    writer.write_all(_parser().parse(source))
    rich = _trimmed(tuple(writer.runs))
    return rich or verbatim(source.strip())


def split(rich: Rich, most: int, size: Callable[[Rich], int] = lambda rich: units(plain(rich))) -> list[Rich]:
    """Each piece ends at a paragraph, a line, a sentence or a word: the first of these that fills half of it."""
    pieces, rest = [], _trimmed(rich)
    while rest:
        head, tail = _cut(rest, most)
        while (fits := len(plain(head))) > 1 and (taken := size(head)) > most:
            head, tail = _cut(rest, max(fits * most // taken, 1))
        if tail:
            text = plain(head) + tail[0].text[0]
            ends = ([gap.start() for gap in each.finditer(text, fits // 2 + 1)] for each in _BREAKS)
            head, tail = _cut(rest, min(next((each[-1] for each in ends if each), fits), fits))
        pieces.append(_trimmed(head))
        rest = _trimmed(tail)
    return [piece for piece in pieces if piece]


def spans(rich: Rich, length: Callable[[str], int]) -> Iterator[tuple[Style, int, int]]:
    """Each style's unbroken stretches, as start and end by that measure."""
    began, at = dict[Style, int](), 0
    for run in (*rich, Run("")):
        for style in [each for each in began if each not in run.styles]:
            yield style, began.pop(style), at
        for style in sorted(run.styles):
            began.setdefault(style, at)
        at += length(run.text)


def _cut(rich: Rich, at: int) -> tuple[Rich, Rich]:
    for index, run in enumerate(rich):
        if at < len(run.text):
            head = (replace(run, text=run.text[:at]),) if at else ()
            return (*rich[:index], *head), (replace(run, text=run.text[at:]), *rich[index + 1 :])
        at -= len(run.text)
    return rich, ()


def _trimmed(rich: Rich) -> Rich:
    """A platform drops the space at either end, which would move the styles."""
    runs = list(itertools.dropwhile(lambda run: not run.text.strip(), rich))
    if not runs:
        return ()
    while not runs[-1].text.strip():
        runs.pop()
    runs[0] = replace(runs[0], text=runs[0].text.lstrip("\n" if "pre" in runs[0].styles else None))
    runs[-1] = replace(runs[-1], text=runs[-1].text.rstrip())
    return tuple(runs)


@functools.cache
def _parser() -> MarkdownIt:
    return MarkdownIt("js-default")


class _Writer:
    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._open: list[Style] = []
        self._depth = 0
        self._gap = self._before_cell = ""
        self._links: list[tuple[str, int]] = []
        self._after_marker = False

    def write_all(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            kind = token.type.rpartition("_")[0] if token.nesting else token.type
            if token.nesting < 0:
                self._close(kind)
            elif token.nesting:
                self._begin(kind, token)
            else:
                self._leaf(token)

    def _begin(self, kind: str, token: Token) -> None:
        if kind in ("bullet_list", "ordered_list"):
            self._part()
            self._depth += 1
        elif kind == "list_item":
            self._after_marker, self._gap = False, self._gap or "\n"
            self._write("  " * (self._depth - 1) + (f"{token.info}. " if token.info else "• "))
            self._after_marker = True
        elif kind in ("paragraph", "heading", "blockquote", "table"):
            self._part()
        elif kind == "tr":
            self._gap, self._before_cell = self._gap or "\n", ""
        elif kind in ("th", "td"):
            self._write(self._before_cell)
            self._before_cell = " | "
        elif kind == "link":
            self._links.append((str(token.attrs["href"]), len(self.runs)))
        if kind in _STYLES:
            self._open.append(_STYLES[kind])

    def _close(self, kind: str) -> None:
        if kind in _STYLES:
            self._open.pop()
        elif kind in ("bullet_list", "ordered_list"):
            self._depth -= 1
        elif kind == "link":
            address, first = self._links.pop()
            self._address(address, self.runs[first:])

    def _leaf(self, token: Token) -> None:
        match token.type:
            case "inline":
                self.write_all(token.children or ())
            case "image":
                self._write(token.content)
                self._address(str(token.attrs["src"]), [Run(token.content)])
            case "softbreak" | "hardbreak":
                self._write("\n")
            case "code_inline":
                self._write(token.content, "code")
            case "fence" | "code_block":
                self._part()
                self._write(token.content.rstrip("\n"), "pre")
            case _:
                self._write(token.content)

    def _address(self, address: str, label: Sequence[Run]) -> None:
        shown = plain(tuple(label)).strip()
        if address and shown not in (address, _parser().normalizeLinkText(address), address.partition(":")[2]):
            self._write(f" ({address})" if shown else address)

    def _part(self) -> None:
        if not self._after_marker:
            self._gap = max(self._gap, "\n" if self._depth else "\n\n")

    def _write(self, text: str, code: Style | None = None) -> None:
        if not text:
            return
        # No platform styles code any further.
        styles = frozenset({code, *[each for each in self._open if each == "blockquote"]} if code else self._open)
        if self._gap and self.runs:
            self.runs.append(Run(self._gap, self.runs[-1].styles & styles & {"blockquote"}))
        self._gap, self._after_marker = "", False
        self.runs.append(Run(text, styles))
