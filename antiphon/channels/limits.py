"""How much one address or one session of the web channel may ask for."""

import collections
import contextlib
import ipaddress
import math
from asyncio import get_running_loop
from collections.abc import Iterator
from typing import Annotated

from aiohttp import hdrs, web
from pydantic import Field

from antiphon.agents.app.settings import Settings
from antiphon.agents.errors import AntiphonError
from antiphon.agents.files.folder import MAX_FILE_BYTES

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Network = ipaddress.IPv4Network | ipaddress.IPv6Network
_Limit = Annotated[int, Field(ge=1)] | None
MB = 1_000_000
_RETRY_S = 10


class ClientLimits(Settings):
    """`null` lifts a limit. One by address spares this machine's own programs, unless it is set here."""

    messages_per_minute: _Limit = 60
    """For a session. Starting a call counts as one."""
    sessions_per_address: _Limit = 120
    """New ones, in an hour."""
    connections_per_address: _Limit = 60
    """Sockets and file transfers at once."""
    upload_mb: float = Field(default=10, gt=0, le=MAX_FILE_BYTES / MB)
    """For one file. It cannot be lifted."""
    upload_mb_per_address: _Limit = 200
    """In an hour. A file counts as 0.1 at least."""
    sign_ins_per_address: _Limit = 30
    """Tries at signing in to the console, in ten minutes."""


class Allowance:
    """So much in a period for each key, which may be used at once and comes back evenly."""

    def __init__(self, amount: float | None, period_s: float, refusal: str) -> None:
        self._amount, self._period_s, self._refusal = amount, period_s, refusal
        self._full_at: collections.OrderedDict[str, float] = collections.OrderedDict()

    def __len__(self) -> int:
        return len(self._full_at)

    def take(self, key: str | None, now: float, cost: float = 1) -> None:
        if key is None or self._amount is None:
            return
        while self._full_at and next(iter(self._full_at.values())) <= now:
            self._full_at.popitem(last=False)
        full_at = max(self._full_at.get(key, now), now) + min(cost / self._amount, 1) * self._period_s
        if (wait := math.ceil(round(full_at - now - self._period_s, 3))) > 0:
            message = f"{self._refusal.format(self._amount)} Try again in {wait} s."
            raise AntiphonError("rate_limited", message, retry_after=wait)
        self._full_at[key] = full_at
        self._full_at.move_to_end(key)

    def forget(self, key: str) -> None:
        self._full_at.pop(key, None)


class Limits:
    def __init__(self, settings: ClientLimits, proxies: list[Network]) -> None:
        self._settings, self._proxies = settings, proxies
        self.file_bytes = round(settings.upload_mb * MB)
        self._messages = Allowance(settings.messages_per_minute, 60, "A session may send {} messages a minute.")
        self._sessions = Allowance(settings.sessions_per_address, 3600, "An address may open {} sessions an hour.")
        self._uploads = Allowance(settings.upload_mb_per_address, 3600, "An address may upload {} MB an hour.")
        self._sign_ins = Allowance(settings.sign_ins_per_address, 600, "An address may try {} sign-ins in ten minutes.")
        self._connections: collections.Counter[str | None] = collections.Counter()

    def count_message(self, session: str) -> None:
        self._messages.take(session, get_running_loop().time())

    def count_session(self, request: web.Request) -> None:
        self._sessions.take(self._key(request, "sessions_per_address"), get_running_loop().time())

    def count_sign_in(self, request: web.Request) -> None:
        self._sign_ins.take(self._key(request, "sign_ins_per_address"), get_running_loop().time())

    def count_upload(self, request: web.Request, size: int) -> None:
        # A tiny file is not free: it takes a row, a sync and a look at its content.
        self._uploads.take(self._key(request, "upload_mb_per_address"), get_running_loop().time(), max(size / MB, 0.1))

    @contextlib.contextmanager
    def connection(self, request: web.Request) -> Iterator[None]:
        key, most = self._key(request, "connections_per_address"), self._settings.connections_per_address
        if key and most and self._connections[key] >= most:
            message = f"An address may have {most} connections at once. Close one, and try again."
            raise AntiphonError("rate_limited", message, retry_after=_RETRY_S)
        self._connections[key] += 1
        try:
            yield
        finally:
            self._connections[key] -= 1
            if not self._connections[key]:
                del self._connections[key]

    def _key(self, request: web.Request, limit: str) -> str | None:
        """None for a client that is spared."""
        address = _parsed(request.remote or "") or ipaddress.ip_address("127.0.0.1")  # A Unix socket has none.
        # Each proxy adds the address that it saw at the end, so all before the last stranger's may be made up.
        hops = ",".join(request.headers.getall(hdrs.X_FORWARDED_FOR, [])).split(",")
        while hops and any(address in proxy for proxy in self._proxies) and (before := _parsed(hops.pop())):
            address = before
        if address.is_loopback and limit not in self._settings.model_fields_set:
            return None
        # One subscriber is given a whole /64.
        return str(address if address.version == 4 else ipaddress.IPv6Address(int(address) >> 64 << 64))


def _parsed(text: str) -> Address | None:
    host = text.strip()
    if host.startswith("[") or host.count(":") == 1:  # Some proxies add the port.
        host = host.removeprefix("[").partition("]" if host.startswith("[") else ":")[0]
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
