"""The settings that belong to the host and not to an app, which `server.yaml` holds."""

import os
import re
from typing import Annotated

from pydantic import Field

from antiphon.agents.app.settings import Secret, Settings, checked

_ICE_URL = re.compile(r"(stuns?|turns?):[^\s/]+")
_CALLS_A_CORE = 6


class IceServer(Settings):
    urls: list[Annotated[str, checked(_ICE_URL.fullmatch, "should be like stun:HOST:PORT or turn:HOST:PORT")]]
    username: str | None = None
    credential: Secret | None = Field(default=None, repr=False)
    """Browsers need it too, so every client of the web channel is sent it."""


class HostLimits(Settings):
    calls: int = Field(default_factory=lambda: _CALLS_A_CORE * min(os.cpu_count() or 1, 4), ge=0)
    """How many calls may be in progress. One more is refused."""


class ServerConfig(Settings):
    ice_servers: list[IceServer] = []
    """STUN and TURN servers for WebRTC. With none, none is contacted."""
    limits: HostLimits = HostLimits()
