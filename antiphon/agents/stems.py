"""The form in which words are compared, whatever their case and ending. Knowledge bases store it, so keep it."""

import functools
import re
import unicodedata
from collections.abc import Callable

import Stemmer

_FOLDED = str.maketrans({"ё": "е", "\u0301": None, "\u00ad": None})
_RUSSIAN = re.compile("[а-я]")
_CYRILLIC_LANGUAGES = ("ru", "sr", "uk", "be", "bg", "mk", "kk")
OTHER_SCRIPTS = (*_CYRILLIC_LANGUAGES, "ar", "el", "fa", "he", "hi", "hy", "ja", "ko", "ne", "ta", "yi", "zh")
"""The languages that are not written in Latin letters."""


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_FOLDED)


def stem(word: str, language: str) -> str:
    """Of a folded word. English words turn up among other scripts, and Russian ones among other languages."""
    if word.isascii() and language in OTHER_SCRIPTS and language != "sr":
        language = "en"
    elif _RUSSIAN.match(word) and language not in _CYRILLIC_LANGUAGES:
        language = "ru"
    return _stemmer(language)(word)


@functools.cache
def _stemmer(language: str) -> Callable[[str], str]:
    try:
        return Stemmer.Stemmer({"nb": "no", "nn": "no"}.get(language, language), 0).stemWord  # type: ignore[no-any-return]
    except KeyError:
        return str
