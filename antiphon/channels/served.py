"""What every channel needs in order to serve one app."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import hdrs, web
from yarl import URL

from antiphon.agents.app.definition import App
from antiphon.agents.errors import AntiphonError, Code
from antiphon.agents.session import Session
from antiphon.agents.sessions import Sessions
from antiphon.voice.calls import Calls
from antiphon.voice.engines import Engines
from antiphon.voice.line import Line

_STATUS: dict[Code, int] = {
    "forbidden": 403,
    "unknown_app": 404,
    "unknown_session": 404,
    "session_ended": 409,
    "too_large": 413,
    "server_full": 503,
    "speech_unavailable": 503,
    "storage_failed": 503,
}


@dataclass(frozen=True, kw_only=True)
class Served:
    app: App
    sessions: Sessions
    calls: Calls
    engines: Callable[[], Awaitable[Engines]]
    """Waits a while for the speech models, and raises `speech_unavailable` if they are not there."""
    public_url: URL | None

    def call(self, session: Session, line: Line) -> asyncio.Task[None]:
        return self.calls.start(session, line, self.engines)

    def check_origin(self, request: web.Request) -> None:
        """Keeps other sites' pages from talking to the app. A client that is not a browser sends no origin."""
        origin = request.headers.get(hdrs.ORIGIN)
        listed = self.app.channels.web.origins if self.app.channels.web else []
        if origin is None or "*" in listed or origin.partition("://")[2] == request.host:
            return
        if origin not in [str(URL(each).origin()) for each in (*listed, self.public_url) if each]:
            raise AntiphonError("forbidden", f"Pages at {origin} may not connect. Add it to `channels.web.origins`.")


def refusal(error: AntiphonError) -> web.Response:
    return web.json_response({"code": error.code, "message": error.message}, status=_STATUS.get(error.code, 400))
