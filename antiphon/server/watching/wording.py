"""Puts what was said, and what is searched for, into one form in which they can be compared."""

import re
import unicodedata
from collections.abc import Sequence

from antiphon.agents.models.protocol import Json

_TELEPHONE = re.compile(r"\+?[\d\s().-]{5,}")
_EXCERPT_CHARACTERS, _LEAD_CHARACTERS = 200, 24


def folded(text: str) -> str:
    """Russian is written with and without the dots, and PostgreSQL's text cannot hold U+0000."""
    plain = unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).casefold()
    return plain.replace("\N{CYRILLIC SMALL LETTER IO}", "\N{CYRILLIC SMALL LETTER IE}").replace("\0", "\u2400")


def terms_of(search: str) -> list[str]:
    return list(dict.fromkeys(_digits(search.strip()) or folded(search).split()))


def words_of(texts: Sequence[str]) -> str:
    """With each telephone number also as its digits, so that it is found however it was punctuated."""
    numbers = (digits for text in texts for each in _TELEPHONE.findall(text) for digits in _digits(each.strip()))
    return folded("\n".join([*texts, *numbers]))


def names_of(user: Json) -> list[str]:
    return [str(value) for value in user.values() if isinstance(value, str | int) and not isinstance(value, bool)]


def excerpt(text: str, terms: Sequence[str] = ()) -> str:
    """One short line, from just before the first of those terms."""
    line = " ".join(text.split())
    found = min((at for term in terms if (at := folded(line).find(term)) >= 0), default=0)
    start = line.rfind(" ", 0, max(found - _LEAD_CHARACTERS, 0)) + 1
    start = start if found - start < _EXCERPT_CHARACTERS // 2 else found - _LEAD_CHARACTERS
    end = start + _EXCERPT_CHARACTERS
    return "…" * bool(start) + line[start:end] + "…" * (end < len(line))


def _digits(text: str) -> list[str]:
    digits = re.sub(r"\D", "", text)
    return [folded(digits)] if _TELEPHONE.fullmatch(text) and len(digits) >= 5 else []
