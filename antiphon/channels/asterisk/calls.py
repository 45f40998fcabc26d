"""Listens for Asterisk's AudioSocket connections, and tells its dialplan what to do before and after each."""

import asyncio
import ipaddress
import logging
import os
import secrets
from collections.abc import Mapping, Sequence
from urllib.parse import parse_qsl

from aiohttp import web

from antiphon.agents.app.phone import NUMBER
from antiphon.agents.errors import AntiphonError
from antiphon.agents.tasks import Tasks
from antiphon.channels import http
from antiphon.channels.asterisk.audiosocket import AudioSocket
from antiphon.channels.asterisk.host import AsteriskHost
from antiphon.channels.asterisk.line import AsteriskLine, lacking_for_transfer
from antiphon.channels.served import Served
from antiphon.channels.telephone.carrier import Carrier, Handler, Parties
from antiphon.channels.telephone.switchboard import Switchboard

log = logging.getLogger(__name__)

_CLOSING_S = 3
_MAX_REQUEST_BYTES = 4000
_MOST_UNNAMED = 256
_FAILURES = {"BUSY": "the line is busy", "NOANSWER": "nobody answered"}


class AsteriskCalls(Carrier):
    channel = "asterisk"

    def __init__(self, apps: Mapping[str, Served], switchboard: Switchboard, host: AsteriskHost) -> None:
        self._apps, self._switchboard, self._host = apps, switchboard, host
        self._allowed = [ipaddress.ip_network(each, False) for each in host.allow]
        self._listener: asyncio.Server | None = None
        self._open_app = ""
        """The one that takes calls unannounced."""
        self._lines: dict[tuple[str, str], AsteriskLine] = {}
        self._unnamed: set[asyncio.StreamWriter] = set()
        self._tasks = Tasks()

    def routes(self) -> Sequence[tuple[str, str, Handler]]:
        return [("POST", r"/asterisk/{call:[\w.-]{1,150}}", self._direct)]

    async def start(self) -> None:
        apps = [(each, settings) for each in self._apps.values() if (settings := each.app.channels.asterisk)]
        if not apps:
            return
        self._open_app = next((each.app.name for each, settings in apps if not settings.secret), "")
        if self._open_app and len(apps) > 1:
            advice = f"Several apps take calls from Asterisk, so `{self._open_app}` needs a `secret` too."
            raise AntiphonError("bad_settings", advice)
        for served, settings in apps:
            _warn_of_dead_ends(served, announced=bool(settings.secret))
        try:
            self._listener = await asyncio.start_server(self._accept, self._host.address, self._host.port)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise AntiphonError("bad_settings", f"Cannot listen for Asterisk on {self._place()}: {cause}.") from None

    @property
    def busy(self) -> bool:
        return bool(self._lines)

    def whereabouts(self, served: Served, root: str) -> str:
        route = "" if served.app.name == self._open_app else f", announced at {root}asterisk/"
        return f"Asterisk's AudioSocket for {served.app.name} is {self._place()}{route}"

    async def close(self) -> None:
        if self._listener:
            self._listener.close()
        for writer in self._unnamed:
            writer.transport.abort()
        for line in self._lines.values():
            line.hang_up()
        await self._tasks.close(grace_s=_CLOSING_S)

    def _place(self) -> str:
        address, sockets = self._host.address, self._listener.sockets if self._listener else ()
        port = sockets[0].getsockname()[1] if sockets else self._host.port
        return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = (writer.get_extra_info("peername") or ["0.0.0.0"])[0]
        if not any(ipaddress.ip_address(peer) in network for network in self._allowed):
            log.warning("An AudioSocket from %s was refused: it is not in `asterisk.allow`.", peer)
        elif len(self._unnamed) >= _MOST_UNNAMED:
            log.warning("An AudioSocket from %s was refused: %d others have sent no UUID yet.", peer, _MOST_UNNAMED)
        elif not self._tasks.closed:
            self._unnamed.add(writer)
            self._tasks.start(self._connect(reader, writer, peer))
            return
        writer.transport.abort()

    async def _connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, peer: str) -> None:
        try:
            name = await (connection := AudioSocket(reader, writer)).read_uuid()
            self._unnamed.discard(writer)
            if name:
                await self._line_for(name).carry(connection)
        except (AntiphonError, OSError) as error:
            log.warning("An AudioSocket from %s was closed: %s", peer, error)
        finally:
            self._unnamed.discard(writer)
            writer.transport.abort()

    def _line_for(self, name: str) -> AsteriskLine:
        if (served := self._apps.get(self._open_app)) and served.app.channels.asterisk:
            # The dialplan may give every call the same UUID.
            return self._begin(served, secrets.token_hex(), Parties("", "", name))
        if line := next((each for each in self._lines.values() if each.expects(name)), None):
            return line
        raise AntiphonError("forbidden", "its UUID was not given out by an app, or is used or expired")

    def _begin(self, served: Served, call: str, parties: Parties) -> AsteriskLine:
        key, announced = (served.app.name, call), served.app.name != self._open_app
        self._lines[key] = line = AsteriskLine(served, announced=announced)

        async def attend() -> None:
            try:
                if announced or await self._switchboard.admits(served):
                    await line.attend(self._switchboard, self.channel, parties)
                else:
                    await line.turn_away()
            finally:
                line.hang_up()
                if self._lines.get(key) is line:
                    del self._lines[key]

        self._tasks.start(attend())
        return line

    async def _direct(self, request: web.Request, served: Served) -> web.StreamResponse:
        """The answer goes into a dialplan, so it holds only fixed words, a UUID and numbers, even in a refusal."""
        assert served.app.channels.asterisk
        body = (await http.read_body(request, _MAX_REQUEST_BYTES, "A request")).decode(errors="replace")
        form = dict(parse_qsl(body.replace("+", "%2B")))  # A dialplan does not escape a number's plus.
        secret = served.app.channels.asterisk.secret
        if not secret or not secrets.compare_digest(secret.encode(), form.get("secret", "").encode()):
            log.warning("Asterisk's request was refused: it lacks the `secret` of the app `%s`.", served.app.name)
            return web.Response(text="busy", status=403)
        call, after = request.match_info["call"], form.get("after")
        line = self._lines.get((served.app.name, call))
        if after:
            return web.Response(text=_next_step(line, after, form.get("status", "")))
        if line:
            line.hang_up()  # The call has come round to the app again.
        if not await self._switchboard.admits(served):
            return web.Response(text=_dial(served, served.app.phone.overflow or ""))
        caller, dialled = (text if NUMBER.fullmatch(text := form.get(name, "")) else "" for name in ("from", "to"))
        return web.Response(text=f"talk,{self._begin(served, call, Parties(caller, dialled, call)).ticket}")


def _warn_of_dead_ends(served: Served, *, announced: bool) -> None:
    """Not a refusal, since the app's other channels may reach them."""
    phone = served.app.phone
    destinations = {f"transfers.{name}": each.to for name, each in phone.transfers.items()}
    for key, to in (destinations | {"overflow": phone.overflow}).items():
        if to and (need := lacking_for_transfer(to, announced=announced)):
            log.warning("On Asterisk, `phone.%s` of `%s` will always fail: it needs %s.", key, served.app.name, need)


def _next_step(line: AsteriskLine | None, after: str, status: str) -> str:
    """A call that is unknown has ended here, or began before a restart. `status` is Asterisk's DIALSTATUS."""
    if line and line.attempt and not line.closed.is_set():
        if after == "talk":
            line.dialling.set()
            return _dial(line.served, line.attempt.to)
        if after == "answer" or (status == "ANSWER" and line.dialling.is_set()):
            line.attempt.settle()
            return "end"
        if after == "dial":
            return f"talk,{line.take_back(_FAILURES.get(status, 'that number cannot be reached'))}"
        if not line.dialling.is_set():
            log.warning("A call ended as it was being transferred, as all do before Asterisk 20.14, 21.9 and 22.4.")
    if line and after != "answer":
        line.hang_up()
    return "busy" if after == "dial" else "end"


def _dial(served: Served, to: str) -> str:
    if NUMBER.fullmatch(to):
        return f"dial,{to},{served.app.phone.ring_s}"
    if to:
        log.warning("On Asterisk, `phone.overflow` has to be a number.")
    return "busy"
