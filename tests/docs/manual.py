"""The README and the pages under docs/, read as a Markdown renderer reads them."""

import functools
from dataclasses import dataclass
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    kind: str
    """What follows the fence's backticks: a language, and perhaps whose it is."""
    text: str


@functools.cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(*kinds, page=None):
    found = [
        Block(each.name, token.map[0] + 1, token.info, token.content)
        for each in PAGES
        for token in tokens(each)
        if token.type in ("fence", "code_block") and page in (None, each.name)
    ]
    return [block for block in found if block.kind in kinds or not kinds]


def for_each(found):
    return pytest.mark.parametrize("block", found, ids=lambda block: f"{block.page}:{block.line}")


def inline(page, *kinds):
    return [child for token in tokens(page) for child in token.children or () if child.type in kinds]


def quoted():
    """Each piece of code within a line, with the name of its page."""
    return [(page.name, each.content) for page in PAGES for each in inline(page, "code_inline")]
