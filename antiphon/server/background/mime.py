"""Keeps the `email` package's time over a part's header within bounds."""

from email.headerregistry import BaseHeader, HeaderRegistry

_MIME_HEADER_CHARACTERS = 4000


class ShortHeaders(HeaderRegistry):
    """The package's time is quadratic in a header's parameters, so it reads only the start of one that has them."""

    def __call__(self, name: str, value: str) -> BaseHeader:
        return super().__call__(name, value[:_MIME_HEADER_CHARACTERS] if name.lower().startswith("content-") else value)
