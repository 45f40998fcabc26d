"""Twilio's webhooks and media streams, each checked and taken to the call that it concerns."""

import asyncio
import contextlib
import dataclasses
import logging
import re
from collections.abc import Coroutine, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import web
from yarl import URL

from antiphon.agents.app.definition import App
from antiphon.agents.errors import AntiphonError
from antiphon.agents.sessions import Sessions
from antiphon.agents.tasks import Tasks
from antiphon.channels import http
from antiphon.channels.outbox import Outbox
from antiphon.channels.served import Served
from antiphon.channels.sockets import Socket, Sockets
from antiphon.channels.telephone.carrier import Carrier, Handler, NotReachedError, Parties, PhoneLine
from antiphon.channels.telephone.elsewhere import LineBook, OtherNode
from antiphon.channels.telephone.rejoining import first
from antiphon.channels.telephone.switchboard import Switchboard
from antiphon.channels.twilio import rest, twiml
from antiphon.channels.twilio.forwarding import MEANT_FOR, forward_stream, forward_webhook
from antiphon.channels.twilio.line import ENDINGS, TwilioLine, stream_url
from antiphon.channels.twilio.outbound import OutboundLine
from antiphon.channels.twilio.signature import is_signed
from antiphon.channels.twilio.stream import Start, await_start

log = logging.getLogger(__name__)

_START_S = 10
_CLOSING_S = 5
_MAX_MESSAGE_BYTES = 64 * 1024
# Some networks give these words in place of a number, or spell them on the keypad.
_WITHHELD = re.compile(
    r"anonymous|restricted|blocked|unknown|unavailable|\+(266696687|7378742833|2562533|8656696|86282452253)", re.I
)
_FAILURES = {"busy": "the line is busy", "no-answer": "nobody answered"}


def overflow_trouble(app: App) -> str | None:
    account, overflow = app.channels.twilio, app.phone.overflow
    if account and account.number and overflow and overflow.lstrip("+") == account.number.lstrip("+"):
        return f"The `phone.overflow` of `{app.name}` is its own Twilio number, so calls would loop; change it."
    return None


class TwilioCarrier(Carrier):
    channel, can_dial = "twilio", True

    def __init__(self, apps: Mapping[str, Served], switchboard: Switchboard, sockets: Sockets) -> None:
        self._apps, self._switchboard, self._sockets = apps, switchboard, sockets
        self._lines: dict[tuple[Sessions, str], TwilioLine] = {}
        """By an app's sessions, since two companies may use one name."""
        self._tasks, self._closing = Tasks(), asyncio.Event()
        self._offered: set[str] = set()
        """Calls just announced here, whose streams may have no other node to come to."""
        self.book: LineBook | None = None
        """Where there may be several nodes."""

    def routes(self) -> Sequence[tuple[str, str, Handler]]:
        return [
            ("POST", "/twilio/voice", self._answer),
            ("GET", "/twilio/stream", self._stream),
            ("POST", "/twilio/status", self._note_status),
            ("POST", "/twilio/transfer", self._note_transfer),
        ]

    async def start(self) -> None:
        for served in self._apps.values():
            if trouble := overflow_trouble(served.app):
                raise AntiphonError("bad_settings", trouble)

    @property
    def busy(self) -> bool:
        return self._tasks.busy or bool(self._offered)

    def whereabouts(self, served: Served, root: str) -> str:
        return f"Twilio's voice webhook for {served.app.name} is {root}twilio/voice"

    def own_number(self, served: Served) -> str:
        assert served.app.channels.twilio
        return served.app.channels.twilio.number or ""

    def check_can_dial(self, served: Served) -> None:
        if not self.own_number(served):
            raise AntiphonError("bad_settings", "Twilio needs a number to call from; set `channels.twilio.number`.")
        if not served.public_url:
            raise AntiphonError("bad_settings", "Twilio needs an address to bring the call to; set --public-url.")

    async def dial(self, served: Served, to: str) -> PhoneLine:
        line = OutboundLine(served, _routes(served))
        if self.book:
            try:
                await self.book.enter(served, line.key)
            except AntiphonError as error:
                raise NotReachedError("failed", error.message) from None
        self._keep(line, line.place(to))
        await line.until_answered()
        return line

    async def close(self) -> None:
        self._closing.set()
        for line in self._lines.values():
            line.hang_up()
        await self._tasks.close(grace_s=_CLOSING_S)

    def _keep(self, line: TwilioLine, life: Coroutine[Any, Any, None]) -> None:
        def forget(_: object) -> None:
            del self._lines[key]
            if self.book and not self._tasks.closed:
                self._tasks.start(self.book.strike(line.served, line.key))

        self._lines[key := (line.served.sessions, line.key)] = line
        self._tasks.start(life).add_done_callback(forget)

    async def _answer(self, request: web.Request, served: Served) -> web.StreamResponse:
        (form, _), phone, account = await _read(request, served, "voice"), served.app.phone, served.app.channels.twilio
        assert account
        caller, key = form.get("From", ""), (served.sessions, form["CallSid"])
        parties = Parties("" if _WITHHELD.fullmatch(caller) else caller, form.get("To", ""), form["CallSid"])
        # Twilio passes the caller's number on, and needs another if there is none.
        caller_id = None if parties.caller.startswith("+") else account.number or parties.dialled
        if key not in self._lines and not await self._switchboard.admits(served):
            return _xml(twiml.dial(phone.overflow, phone.ring_s, caller_id) if phone.overflow else twiml.busy())
        if not (line := self._lines.get(key)):
            line = TwilioLine(served, _routes(served, request), parties.id, caller_id)
            if self.book:  # It is kept wherever its stream comes to, so that its audio need not be passed on.
                details = {"parties": dataclasses.asdict(parties), "caller_id": caller_id}
                line.ticket = await self.book.offer(served, parties.id, line.ticket, details)
                self._offered.add(parties.id)
                asyncio.get_running_loop().call_later(_START_S, self._offered.discard, parties.id)
            else:
                self._keep(line, line.attend(self._switchboard, self.channel, parties))
        return _xml(line.connect())

    async def _stream(self, request: web.Request, served: Served) -> web.StreamResponse:
        _check_signature(request, served, stream_url(_routes(served, request)), [])
        socket = Socket(_MAX_MESSAGE_BYTES)
        async with self._sockets.accept(request, socket) as outbox:
            start = None
            with contextlib.suppress(TimeoutError):
                start = await asyncio.wait_for(await_start(socket), _START_S)
            if start and not await self._carry(request, served, socket, outbox, start):
                log.warning("A Twilio stream was closed: its ticket is unknown, used, expired or for another call.")
        return socket

    async def _carry(self, request: web.Request, served: Served, socket: Socket, outbox: Outbox, start: Start) -> bool:
        """The signature is the same for every call, so only the ticket shows that this one was announced."""
        ticket, call = start.custom_parameters.get("ticket", ""), start.custom_parameters.get("call", start.call_sid)
        line = next((each for each in self._lines.values() if each.expects(ticket)), None)
        if not line and served.calls.has_room:
            line = await self._take(request, served, start.call_sid, ticket)
        if not line and (node := await self._find(request, served, call)):
            passing = self._tasks.start(forward_stream(request, socket, start, node))
            await first(asyncio.wait([passing]), self._closing.wait())
            if passing.cancel() or passing.result():
                return True
        line = line or await self._take(request, served, start.call_sid, ticket)
        if not (line and line.served.sessions is served.sessions and line.sid in (None, start.call_sid)):
            return False
        await line.carry(socket, outbox, start)
        return True

    async def _take(self, request: web.Request, served: Served, sid: str, ticket: str) -> TwilioLine | None:
        with contextlib.suppress(AntiphonError):  # The store has logged it.
            if self.book and (details := await self.book.take(served, sid, ticket)):
                line = TwilioLine(served, _routes(served, request), sid, details["caller_id"])
                self._offered.discard(sid)
                self._keep(line, line.attend(self._switchboard, self.channel, Parties(**details["parties"])))
                return line
        return None

    async def _find(self, request: web.Request, served: Served, call: str) -> OtherNode | None:
        if not self.book or (served.sessions, call) in self._lines:
            return None
        if MEANT_FOR not in request.headers:
            with contextlib.suppress(AntiphonError):  # The store has logged it.
                return await self.book.find(served, call)
        elif request.headers[MEANT_FOR] != str(self.book.node):
            log.error("A Twilio request that was meant for another node has come here. Give each its own --node-url.")
        return None

    async def _pass_on(self, request: web.Request, served: Served, call: str, body: bytes) -> web.Response | None:
        """The answer of the node that has the call, if that is another."""
        return await forward_webhook(request, body, node) if (node := await self._find(request, served, call)) else None

    async def _note_status(self, request: web.Request, served: Served) -> web.StreamResponse:
        form, body = await _read(request, served, "status")
        sid, status = form["CallSid"], form.get("CallStatus", "")
        if (answer := await self._pass_on(request, served, call := request.query.get("call", sid), body)) is not None:
            return answer
        if line := self._lines.get((served.sessions, call)):
            line.sid = line.sid or sid
            if form.get("AnsweredBy", "").startswith(("machine", "fax")):
                line.reached_voicemail = True
                line.hang_up()
            line.report_status(status)
        elif "call" in request.query and status in ("initiated", "ringing"):
            # It was given up before its name was known, or placed before a restart. Nobody would speak on it.
            assert served.app.channels.twilio
            self._tasks.start(rest.end_call(served.app.channels.twilio, sid, even_if_answered=False))
        return web.Response(status=204)

    async def _note_transfer(self, request: web.Request, served: Served) -> web.StreamResponse:
        """Both the target's status callback and the action of `Dial`, which may come after a restart."""
        form, body = await _read(request, served, "transfer")
        if (answer := await self._pass_on(request, served, call := request.query.get("call", ""), body)) is not None:
            return answer
        status, result = form.get("CallStatus"), form.get("DialCallStatus")
        line = self._lines.get((served.sessions, call))
        if line and line.attempt and line.attempt.id == request.query.get("attempt"):
            if result in ("completed", "answered") or (not result and status == "in-progress"):
                line.attempt.settle()
            elif result and status in ENDINGS:
                line.hang_up()
            elif result:
                line.take_back(_FAILURES.get(result, "that number cannot be reached"))
                return _xml(line.connect())
        return _xml(twiml.hang_up()) if result else web.Response(status=204)


def _xml(document: str) -> web.Response:
    return web.Response(text=document, content_type="text/xml")


def _routes(served: Served, request: web.Request | None = None) -> URL:
    """Behind a proxy, only the configuration knows which address Twilio uses."""
    if served.public_url:
        return served.public_url / "apps" / served.app.name / "twilio"
    assert request
    return request.url.parent


async def _read(request: web.Request, served: Served, leaf: str) -> tuple[dict[str, str], bytes]:
    body = await http.read_body(request, _MAX_MESSAGE_BYTES, "A webhook")
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    url, query = _routes(served, request) / leaf, request.raw_path.partition("?")[2]
    _check_signature(request, served, URL(f"{url}?{query}", encoded=True) if query else url, fields)
    form = dict(fields)
    assert served.app.channels.twilio
    if form.get("AccountSid") != served.app.channels.twilio.account_sid or not form.get("CallSid", "").isalnum():
        raise AntiphonError("forbidden", "The webhook has no `CallSid`, or is for another `AccountSid`.")
    return form, body


def _check_signature(request: web.Request, served: Served, url: URL, form: list[tuple[str, str]]) -> None:
    assert served.app.channels.twilio
    if not is_signed(request.headers.get("X-Twilio-Signature", ""), served.app.channels.twilio.auth_token, url, form):
        message = f"The Twilio signature does not fit {url}. Check `auth_token`, and --public-url behind a proxy."
        log.warning("%s", message)
        raise AntiphonError("forbidden", message)
