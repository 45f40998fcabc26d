"""Keeps a WebSocket to a session open, connecting again when it drops, and tells what became of each frame sent."""

import asyncio
import contextlib
import itertools
import random
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from antiphon.agents.errors import AntiphonError
from antiphon.channels import wire
from antiphon.client.address import Address, error_from

NOT_ENTERED = "Use the conversation inside `async with`."
_PING = '{"type": "ping"}'
_ANSWER_S = 15
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 5
_PASSING = {"unreachable", "rate_limited", "server_full", "storage_failed", "session_conflict", "internal"}


@dataclass
class Connection:
    """One socket, on which the replay is over."""

    socket: ClientConnection
    pongs: deque[asyncio.Event] = field(default_factory=deque)
    refusals: dict[str, wire.Error | None] = field(default_factory=dict)
    lost: asyncio.Event = field(default_factory=asyncio.Event)

    async def send(self, data: str | bytes) -> None:
        """The reader reports a closed socket."""
        with contextlib.suppress(ConnectionClosed):
            await self.socket.send(data)

    async def ask(self, **fields: Any) -> bool:
        """Return whether the server dealt with the frame before the socket dropped, and raise if it refused.

        It takes frames in order, and names the `id` of one that it refuses. So a `pong` with no refusal is a yes.
        """
        text, self.refusals[fields["id"]] = encode(**fields), None
        try:
            await self.send(text)
            if not self.lost.is_set():
                self.pongs.append(answered := asyncio.Event())
                await self.send(_PING)
                await answered.wait()
        finally:
            refusal = self.refusals.pop(fields["id"], None)
        if refusal:
            raise error_from(refusal)
        return not self.lost.is_set()


class Link:
    def __init__(
        self,
        address: Address,
        retry_s: float,
        hello: Callable[[], Awaitable[str]],
        receive: Callable[[wire.ServerFrame | bytes], None],
        dropped: Callable[[], None],
    ) -> None:
        self._address, self._retry_s = address, retry_s
        self._hello, self._receive, self._dropped = hello, receive, dropped
        self._connection: Connection | None = None
        self._settled = asyncio.Event()
        self.failure: Exception | None = None

    async def connection(self) -> Connection:
        """Wait for one, or raise the reason why there will be no more."""
        while not self._connection:
            if self.failure:
                raise self.failure
            await self._settled.wait()
        return self._connection

    async def run(self) -> None:
        """Until it is cancelled, or has a `failure`, which `receive` may raise. The first connection gets one try."""
        try:
            socket = await self._connect()
            while True:
                await self._read(Connection(socket))
                self._dropped()
                socket = await self._reconnect()
        except Exception as failure:
            self.failure = failure
        finally:
            self.failure = self.failure or RuntimeError(NOT_ENTERED)
            self._settled.set()

    async def _connect(self) -> ClientConnection:
        hello = await self._hello()
        socket = await self._address.socket()
        try:
            with contextlib.suppress(ConnectionClosed):  # A refusal may be waiting to be read.
                await socket.send(hello)
                await socket.send(_PING)  # Its answer comes behind the replay.
            ready = False
            while True:
                async with asyncio.timeout(_ANSWER_S):
                    frame = _decode(await socket.recv())
                if isinstance(frame, wire.Error) and not ready:
                    raise error_from(frame)
                if isinstance(frame, wire.Pong):
                    return socket
                ready = ready or isinstance(frame, wire.Ready)
                if frame:
                    self._receive(frame)
        except BaseException as cause:
            await socket.close()
            if isinstance(cause, ConnectionClosed | TimeoutError):
                raise self._address.unreachable("`hello` was not answered") from cause
            raise

    async def _reconnect(self) -> ClientConnection:
        last = self._address.unreachable("the connection was lost")
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._retry_s):
                for failures in itertools.count():
                    # Chance spreads out the clients of a server that has just restarted.
                    backoff = min(_FIRST_RETRY_S * 2 ** min(failures, 10), _LONGEST_RETRY_S) * random.uniform(0.5, 1)
                    await asyncio.sleep((last.retry_after or 0) + backoff)
                    try:
                        return await self._connect()
                    except AntiphonError as error:
                        if error.code not in _PASSING:
                            raise
                        last = error
        raise AntiphonError("unreachable", f"Gave up reconnecting after {self._retry_s:g} s. {last}") from last

    async def _read(self, connection: Connection) -> None:
        self._connection = connection
        self._settled.set()
        try:
            with contextlib.suppress(ConnectionClosed):
                async for data in connection.socket:
                    match frame := _decode(data):
                        case wire.Pong():
                            if connection.pongs:
                                connection.pongs.popleft().set()
                        case wire.Error(id=str(culprit)) if culprit in connection.refusals:
                            connection.refusals[culprit] = frame
                        case _ if frame:
                            self._receive(frame)
        finally:
            self._connection = None
            self._settled.clear()
            for event in (connection.lost, *connection.pongs):
                event.set()
            await connection.socket.close()


def encode(**fields: Any) -> str:
    """Refuses here what the server could not name in its refusal, or would close the socket for."""
    fields = {name: value for name, value in fields.items() if value is not None}
    try:
        wire.client_frame.validate_python(fields)
        text = to_json(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise AntiphonError("bad_frame", f"`{first['loc'][1]}`: {first['msg']}.") from None
    except ValueError as error:
        raise AntiphonError("bad_frame", f"This cannot be sent as JSON. {error}") from None
    if len(text) > wire.MAX_FRAME_BYTES:
        raise AntiphonError("too_large", f"That is {len(text):,} bytes; a frame may hold {wire.MAX_FRAME_BYTES:,}.")
    return text.decode()


def _decode(data: str | bytes) -> wire.ServerFrame | bytes | None:
    try:
        return data if isinstance(data, bytes) else wire.server_frame.validate_json(data)
    except ValidationError:
        return None
