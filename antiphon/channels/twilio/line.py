"""One Twilio call as a line, over as many media streams as it takes."""

import asyncio
import base64
import logging
import uuid
from dataclasses import dataclass, field

from aiohttp import web
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.channels.outbox import Outbox
from antiphon.channels.served import Served
from antiphon.channels.telephone import rejoining
from antiphon.channels.telephone.rejoining import TAIL, Attempt, RejoiningLine, first
from antiphon.channels.twilio import g711, rest, twiml
from antiphon.channels.twilio.stream import Start, parse

log = logging.getLogger(__name__)

ENDINGS = ("completed", "busy", "no-answer", "failed", "canceled")
_DRAIN_S = 4


def stream_url(routes: URL) -> URL:
    return (routes / "stream").with_scheme("wss" if routes.scheme == "https" else "ws")


@dataclass
class _Stream:
    sid: str
    outbox: Outbox
    drained: dict[str, asyncio.Event] = field(default_factory=dict)
    """By the marks that are the line's own."""


class TwilioLine(RejoiningLine[_Stream]):
    def __init__(self, served: Served, routes: URL, sid: str | None = None, caller_id: str | None = None) -> None:
        """`routes` is the public URL under which the app's Twilio routes lie."""
        super().__init__(served)
        assert served.app.channels.twilio
        self.account, self.routes, self._caller_id = served.app.channels.twilio, routes, caller_id
        self.sid = sid
        """An outbound call has none until Twilio tells it, in the API's answer, a callback or the stream."""
        self.key = sid or uuid.uuid4().hex
        """What its callbacks name it by."""

    def play(self, pcm: bytes) -> None:
        self._send("media", media={"payload": base64.b64encode(g711.encode(pcm)).decode()})

    def mark(self, name: str) -> None:
        self._send("mark", mark={"name": name})

    def clear(self) -> None:
        self._send("clear")

    def report_status(self, status: str) -> None:
        """Only an ending counts, so their order does not."""
        if status in ENDINGS:
            self.hang_up()

    def callback(self, leaf: str, **query: str) -> URL:
        return (self.routes / leaf).with_query(call=self.key, **query)

    def connect(self) -> str:
        named = {} if self.key == self.sid else {"call": self.key}
        return twiml.stream(stream_url(self.routes), ticket=self.ticket, **named)

    async def carry(self, socket: web.WebSocketResponse, outbox: Outbox, start: Start) -> None:
        """Until the stream stops or the line closes. No verb follows a stream, so closing it ends the call."""

        async def play_out() -> None:
            await self.closed.wait()
            await self._drain()

        self.sid = start.call_sid
        with self._joined_by(stream := _Stream(start.stream_sid, outbox)):
            await first(self._listen(socket, stream), play_out())

    async def _put_through(self, attempt: Attempt) -> None:
        assert self.sid
        await self._drain()
        if not self._connection:
            return
        ring_s, report_to = self.served.app.phone.ring_s, self.callback("transfer", attempt=attempt.id)
        try:
            await rest.request(self.account, self.sid, Twiml=twiml.dial(attempt.to, ring_s, self._caller_id, report_to))
        except (rest.RefusedError, rest.LostError) as error:
            log.warning("The transfer of call %s: %s", self.sid, error)
            if isinstance(error, rest.LostError):
                await asyncio.sleep(rejoining.LATE_S / 3)  # If it arrived, Twilio stops the stream.
            if isinstance(error, rest.RefusedError) or self._connection:
                attempt.settle("the telephone network did not take the request")
                return
        await asyncio.sleep(ring_s + rejoining.LATE_S)
        # A failure would have been reported by now, so a call that goes on has been answered.
        if await rest.read_status(self.account, self.sid) not in ENDINGS:
            attempt.settle("the telephone network did not act on the request" if self._connection else None)

    async def _drain(self) -> None:
        """Until all that was sent has been heard."""
        if stream := self._connection:
            stream.drained[name := uuid.uuid4().hex] = heard = asyncio.Event()
            self.play(TAIL)
            self.mark(name)
            await first(heard.wait(), within=_DRAIN_S)

    async def _listen(self, socket: web.WebSocketResponse, stream: _Stream) -> None:
        """A message that makes no sense is skipped, and the call goes on."""
        level = logging.WARNING
        try:
            async for frame in socket:
                try:
                    message = parse(frame)
                    if message.event == "stop":
                        return
                    if message.media:
                        self.report_audio(g711.decode(base64.b64decode(message.media.payload, validate=True)))
                    elif message.dtmf:
                        self.report_key(message.dtmf.digit)
                    elif message.mark and message.mark.name in stream.drained:
                        stream.drained.pop(message.mark.name).set()
                    elif message.mark:
                        self.report_played(message.mark.name)
                except (AntiphonError, ValueError) as error:
                    log.log(level, "A message of Twilio stream %s was skipped: %s", stream.sid, error)
                    level = logging.DEBUG
        finally:
            for heard in stream.drained.values():
                heard.set()

    def _send(self, event: str, **fields: object) -> None:
        if stream := self._connection:
            stream.outbox.put({"event": event, "streamSid": stream.sid, **fields})
