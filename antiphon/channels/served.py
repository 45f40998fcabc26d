"""What every channel needs in order to serve one app."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from yarl import URL

from antiphon.agents.app.definition import App
from antiphon.agents.models.resilience import Resilient
from antiphon.agents.session import Session
from antiphon.agents.sessions import Sessions
from antiphon.voice.calls import Calls
from antiphon.voice.engines import Engines
from antiphon.voice.line import Line


@dataclass(frozen=True, kw_only=True)
class Served:
    company: str
    app: App
    sessions: Sessions
    calls: Calls
    engines: Callable[[], Awaitable[Engines]]
    """Waits a while for the speech models, and raises `speech_unavailable` if they are not there."""
    model: Resilient
    """The first agent's. With no agent it has no choices, and is always up."""
    public_url: URL | None

    def call(self, session: Session, line: Line) -> asyncio.Task[None]:
        return self.calls.start(session, line, self.engines)
