"""Keeps the `email` package's time over a part's header within bounds."""

import functools
import re
from email.headerregistry import BaseHeader, HeaderRegistry

_MIME_HEADER_CHARACTERS = 4000
# Enough for a file's name of 255 characters, however it is encoded and folded.
_PARAMETERS = re.compile(r"[^;]*(?:;[^;]*){0,100}")
_WORDS_AND_SIGNS = re.compile(r"(?s)(?:(?:[\w%.+-]|=[0-9A-F]{2}){1,12}|.){0,600}")
_parsed = HeaderRegistry()
_remembered = functools.lru_cache(16)(_parsed)


class ShortHeaders(HeaderRegistry):
    """The package's time is quadratic in a header's words and signs, so it reads only the start of one that has
    parameters. It would also parse that again for each question about the part."""

    def __call__(self, name: str, value: str) -> BaseHeader:
        if not name.lower().startswith("content-"):
            return _parsed(name, value)
        start = value[:_MIME_HEADER_CHARACTERS]
        return _remembered(name, min((each.findall(start)[0] for each in (_PARAMETERS, _WORDS_AND_SIGNS)), key=len))
