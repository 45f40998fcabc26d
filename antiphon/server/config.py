"""The settings that belong to the host and not to an app, which `server.yaml` holds."""

import ipaddress
import math
import re
from typing import Annotated

from pydantic import Field

from antiphon.agents.app.records import Days
from antiphon.agents.app.settings import Addresses, Secret, Settings, Text, checked
from antiphon.channels.asterisk.host import AsteriskHost
from antiphon.channels.limits import ClientLimits
from antiphon.channels.port_ranges import port_range
from antiphon.channels.sip.host import SipHost
from antiphon.server.accounts.settings import SignInSettings
from antiphon.server.billing.plans import Currency
from antiphon.server.confinement.allowed import Allowed
from antiphon.server.storage.settings import StorageSettings

_ICE_URL = re.compile(r"(stuns?|turns?):[^\s/]+")


class IceServer(Settings):
    urls: list[Annotated[str, checked(_ICE_URL.fullmatch, "should be like stun:HOST:PORT or turn:HOST:PORT")]]
    """Each like `stun:HOST:PORT` or `turn:HOST:PORT`."""
    username: str | None = None
    """For a TURN server."""
    credential: Secret | None = Field(default=None, repr=False)
    """Browsers need it too, so every client of the web channel is sent it."""


def _is_address(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return not (address.is_unspecified or address.is_multicast or "%" in text)


class WebRtc(Settings):
    public_address: Annotated[str, checked(_is_address, "should be an IP address, such as 203.0.113.7")] | None = None
    """The IP address at which browsers reach a host behind NAT, which has to keep the port numbers. It is offered
    beside the host's own."""
    ports: Annotated[str, checked(port_range, "should be a range of ports, such as 50000-50099")] | None = None
    """The UDP ports for calls, one each, such as `50000-50099` with both ends included. By default any."""

    @property
    def port_range(self) -> range | None:
        return port_range(self.ports or "") or None


class HostLimits(ClientLimits):
    calls: int | None = Field(default=None, ge=0)
    """How many calls may be in progress. One more is refused, so that those stay quick. By default 8 a core, up to 40;
    or 40 if every app uses speech endpoints, whatever their `fallback`."""
    database_connections: int = Field(default=8, ge=1, le=100)
    """How many connections to PostgreSQL conversations may use at once. A node has a few others besides."""
    runs: int = Field(default=16, ge=1)
    """How many runs may be working. The rest stay queued, and those that wait do not count."""


_Key = Annotated[
    Secret, checked(lambda key: len(key) >= 16, "should have 16 characters or more; `openssl rand -hex 16` makes one")
]


class Operator(Settings):
    key: _Key = Field(repr=False)
    """Their key to the API, of 16 characters or more."""


class ServerConfig(Settings):
    ice_servers: list[IceServer] = []
    """STUN and TURN servers for WebRTC. With none, none is contacted."""
    webrtc: WebRtc = WebRtc()
    """Where browsers reach this host for a call's audio."""
    limits: HostLimits = HostLimits()
    """How much the server takes on, and how much one client may ask for."""
    proxies: list[Addresses] = ["127.0.0.1", "::1"]
    """The addresses or networks whose `X-Forwarded-For` is believed."""
    drain_s: float = Field(default=60, ge=0, allow_inf_nan=False)
    """How long calls, replies and tools in progress get to finish after SIGTERM."""
    recordings: Text = "recordings"
    """The folder for calls' recordings, from this file's folder or else the working one. With a `storage`, each is
    there only until its call is over."""
    storage: StorageSettings | None = None
    """The folder or the bucket for files and recordings. Without one, files are kept in the database."""
    currency: Currency = "USD"
    """Of the prices that apps state, for a company that has no plan."""
    operators: dict[Text, Operator] = {}
    """The people who may approve calls and take over conversations, each with their own key to the API."""
    metrics_key: _Key | None = Field(default=None, repr=False)
    """A bearer key that reads `/metrics`, and can do nothing else."""
    keep_days: Days | None = None
    """How long conversations and runs are kept, in an app that does not say. By default for ever."""
    max_keep_days: Days | None = None
    """None is kept for longer, whatever its app says."""
    console: Allowed = Allowed()
    """What apps that are made or changed in the console may use of this host."""
    sign_in: SignInSettings = SignInSettings()
    """How people sign in to the console, besides by password."""
    sip: SipHost = SipHost()
    """The listener for SIP."""
    asterisk: AsteriskHost = AsteriskHost()
    """The listener for Asterisk's AudioSocket."""

    def days_kept(self, own: float | None) -> float:
        """For an app with that `keep_days`. For ever is infinity."""
        return min(own or self.keep_days or math.inf, self.max_keep_days or math.inf)
