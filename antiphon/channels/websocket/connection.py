"""One client's WebSocket, from its `hello` until it closes."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import Any

from aiohttp import WSCloseCode, WSMessage, WSMsgType, web

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event, Idle, Notice
from antiphon.agents.models.protocol import Json
from antiphon.agents.session import Session
from antiphon.channels import wire
from antiphon.channels.door import Door
from antiphon.channels.limits import Allowance
from antiphon.channels.outbox import Outbox
from antiphon.channels.sockets import Socket, Sockets
from antiphon.channels.websocket import frames
from antiphon.voice.line import Line

_HELLO_S = 10
_REPLAY_BYTES = 64 * 1024
# Far more than any client needs. A large frame counts as several.
_FRAMES, _FRAMES_WITHIN_S, _ONE_FRAME_CHARACTERS = 1000, 10, 16_000


async def connect(
    request: web.Request, door: Door, sockets: Sockets, ice_servers: Sequence[Json]
) -> web.StreamResponse:
    door.check_origin(request)
    if sockets.draining:  # Before the handshake, so that a proxy can try another node.
        raise AntiphonError("server_full", "This server is shutting down. Try again.")
    socket = _ClientSocket(wire.MAX_FRAME_BYTES + 1)
    async with sockets.accept(request, socket) as outbox:
        try:
            # After the handshake, since a browser does not show a page why that failed.
            with door.limits.connection(request):
                hello = await _hello(socket)
                session, token = await _enter(request, door, hello)
                app = door.served.app.name
                outbox.put(wire.Ready(session=session.id, token=token, app=app, ice_servers=list(ice_servers)))
                connection = _Connection(socket, outbox, door, session)
                sockets.let_go_when(socket, connection.is_idle)
                await connection.run((hello.session and hello.after) or 0)
        except AntiphonError as error:
            outbox.put(frames.error_frame(error))
    return socket


async def _hello(socket: Socket) -> wire.Hello:
    try:
        async with asyncio.timeout(_HELLO_S):
            first = await socket.receive()
    except TimeoutError:
        raise AntiphonError("bad_frame", f"No `hello` came within {_HELLO_S} s.") from None
    hello = frames.parse(frames.decode(first.data)) if first.type is WSMsgType.TEXT else None
    if not isinstance(hello, wire.Hello):
        raise AntiphonError("bad_frame", "The first frame should be `hello`.")
    return hello


async def _enter(request: web.Request, door: Door, hello: wire.Hello) -> tuple[Session, str]:
    if hello.session is not None:
        return await door.resume(hello.session, hello.token, hello.user_token), hello.token or ""
    given = {name: value for name, value in (hello.vars or {}).items() if name in door.settings.vars}
    user, sessions = door.admit(request, hello.user_token), door.served.sessions
    return (user and await sessions.claim(user["id"])) or await sessions.open("web", user, given)


class _ClientSocket(Socket):
    async def close(self, *, code: int = WSCloseCode.OK, **options: Any) -> bool:
        """aiohttp cannot skip a frame that is over its limit, and would close without saying why."""
        if code == WSCloseCode.MESSAGE_TOO_BIG and not self.closed:
            message = f"A frame may hold {wire.MAX_FRAME_BYTES // 1024**2} MiB. Reconnect to carry on with the session."
            with contextlib.suppress(ConnectionError):
                await self.send_str(wire.Error(code="too_large", message=message).model_dump_json())
        return await super().close(code=code, **options)


class _SocketLine(Line):
    def __init__(self, rate: int, outbox: Outbox) -> None:
        super().__init__(rate)
        self._outbox = outbox

    def play(self, pcm: bytes) -> None:
        self._outbox.put(pcm)

    def mark(self, name: str) -> None:
        self._outbox.put(wire.AudioMark(type="audio_mark", id=name))

    def clear(self) -> None:
        self._outbox.put(wire.AudioClear())


class _Connection:
    def __init__(self, socket: Socket, outbox: Outbox, door: Door, session: Session) -> None:
        self._socket, self._outbox, self._door, self._session = socket, outbox, door, session
        self._line: Line | None = None
        self._frames = Allowance(
            _FRAMES, _FRAMES_WITHIN_S, f"A socket may send {_FRAMES:,} frames in {_FRAMES_WITHIN_S} s."
        )

    def is_idle(self) -> bool:
        session = self._session
        return not (session.in_progress or session.id in self._door.served.calls or self._outbox.backlog_bytes)

    async def run(self, after: int) -> None:
        """Raises `rate_limited` if the client floods the socket."""
        session = self._session
        # A long history goes out at the client's pace. Nothing is awaited between its last event and following the log.
        while after < len(session.log.events) and not self._outbox.dropped:
            self._send(session.log.events[after])
            after += 1
            if self._outbox.backlog_bytes > _REPLAY_BYTES:
                await self._outbox.sent()
        for so_far in session.replay(len(session.log.events)):
            self._send(so_far)
        with session.log.followed_by(self._send):
            if session.idle:
                self._send(Idle())
            await session.advance()
            try:
                async for message in self._socket:
                    if message.type is WSMsgType.TEXT or (message.type is WSMsgType.BINARY and not self._line):
                        cost = 1 + len(message.data) // _ONE_FRAME_CHARACTERS
                        self._frames.take(session.id, asyncio.get_running_loop().time(), cost)
                    await self._receive(message)
                    await self._outbox.sent()  # A client that sends without reading cannot pile up answers.
            finally:
                if self._line:
                    self._line.hang_up()

    def _send(self, item: Event | Notice) -> None:
        if frame := frames.frame_for_user(item):
            self._outbox.put(frame)

    async def _receive(self, message: WSMessage) -> None:
        fields: Json = {}
        try:
            if message.type is WSMsgType.TEXT:
                fields = frames.decode(message.data)
                await self._obey(frames.parse(fields))
            elif message.type is WSMsgType.BINARY:
                if not self._line:
                    raise AntiphonError("no_call", "Send `audio_start` before any audio.")
                if not self._line.closed.is_set():  # Audio is still in flight when the server ends a call.
                    self._line.report_audio(message.data)
        except AntiphonError as error:
            self._outbox.put(frames.error_frame(error, fields.get("id")))

    async def _obey(self, frame: wire.ClientFrame) -> None:
        session = self._session
        match frame:
            case wire.Hello():
                raise AntiphonError("bad_frame", "`hello` has already been said on this socket.")
            case wire.Message(id=str(known)) if known in session.log.messages:
                self._send(session.log.messages[known])
            case wire.Message():
                self._door.limits.count_message(session.id)
                await session.accept(frame.text, frame.id, files=frame.files)
            case wire.Confirm():
                before = len(session.log.events)
                if (decided := await session.confirm(frame.call, frame.approve)).seq <= before:
                    self._send(decided)
            case wire.Interrupt():
                await session.interrupt()
            case wire.Ping():
                self._outbox.put(wire.Pong())
            case wire.AudioStart():
                self._start_call(_SocketLine(frame.rate, self._outbox))
            case wire.AudioStop():
                self._line = None
                if call := self._door.served.calls.hang_up(session):
                    await asyncio.wait([call])
            case wire.AudioMark() if self._line and not self._line.closed.is_set():
                self._line.report_played(frame.id)

    def _start_call(self, line: Line) -> None:
        def tell_if_unasked(_: object) -> None:
            if self._line is line:
                self._outbox.put(wire.AudioStop(type="audio_stop"))

        if self._line:
            self._line.hang_up()
        self._line = line
        try:
            self._door.admit_call(self._session)
            self._door.served.call(self._session, line).add_done_callback(tell_if_unasked)
        except AntiphonError:
            line.hang_up()
            raise
