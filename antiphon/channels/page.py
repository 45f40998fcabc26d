"""The page on which a person types or talks to an app."""

from pathlib import Path

from aiohttp import web

_BUILT = Path(__file__).with_name("static")
_POLICY = "default-src 'self'; media-src 'self' blob:; img-src 'self' data:; frame-ancestors 'self'"
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
}

ASSET_NAME = r"[\w-][\w.-]*"


def page() -> web.StreamResponse:
    return web.FileResponse(_BUILT / "index.html", headers=_HEADERS | {"Cache-Control": "no-cache"})


def asset(name: str) -> web.StreamResponse:
    """`name` matches `ASSET_NAME`. It holds a hash of the content, so the file never changes."""
    return web.FileResponse(_BUILT / "assets" / name, headers=_HEADERS | {"Cache-Control": "max-age=31536000"})
