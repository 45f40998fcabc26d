"""Serves the console's page and scripts. All that they show comes from the public API."""

from importlib.resources import files
from pathlib import Path

from aiohttp import web

_BUILT = Path(str(files("antiphon.channels")), "static", "console")
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}


def routes(prefix: str) -> list[web.RouteDef]:
    return [
        web.get(f"{prefix}/console", _add_slash),
        web.get(f"{prefix}/console/", _page),
        web.get(prefix + r"/console/assets/{asset:[\w-][\w.-]*}", _asset),
    ]


async def _add_slash(_: web.Request) -> web.StreamResponse:
    """The address is relative, since a proxy may have taken a path off the request."""
    raise web.HTTPFound("console/")


async def _page(_: web.Request) -> web.StreamResponse:
    return web.FileResponse(_BUILT / "index.html", headers=_HEADERS | {"Cache-Control": "no-cache"})


async def _asset(request: web.Request) -> web.StreamResponse:
    """Its name holds a hash of the content, so the file never changes."""
    path = _BUILT / "assets" / request.match_info["asset"]
    return web.FileResponse(path, headers=_HEADERS | {"Cache-Control": "max-age=31536000"})
