"""Writes to a WebSocket in order, for callers that must not wait, and drops a client that does not keep up."""

import asyncio
import json

from aiohttp import web

from antiphon.agents.models.protocol import Json
from antiphon.channels.wire import Frame

SEND_S = 20
MAX_BACKLOG_BYTES = 2_000_000
_OVERHEAD_BYTES = 64
# A transport makes no writer wait while it holds less than 16 KiB, so such a write is spared the cost of a timer.
_NO_WAIT_BYTES = 16_000


class Outbox:
    def __init__(self, request: web.Request, socket: web.WebSocketResponse) -> None:
        self._request, self._socket = request, socket
        # An `asyncio.Queue` would take 3 kB of each idle socket.
        self._waiting: list[tuple[web.WSMsgType, bytes]] = []
        self._writer: asyncio.Task[None] | None = None
        self._is_open = True
        self.backlog_bytes = 0
        self.dropped = False

    async def __aenter__(self) -> "Outbox":
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_open = False
        if self._writer:
            self._writer.cancel()
            await asyncio.wait([self._writer])

    def put(self, frame: Frame | Json | bytes) -> None:
        if self.backlog_bytes > MAX_BACKLOG_BYTES:
            self._drop()
        if self.dropped or not self._is_open:
            return
        if isinstance(frame, bytes):
            kind, data = web.WSMsgType.BINARY, frame
        else:
            text = frame.model_dump_json() if isinstance(frame, Frame) else json.dumps(frame)
            kind, data = web.WSMsgType.TEXT, text.encode()
        self.backlog_bytes += len(data) + _OVERHEAD_BYTES
        self._waiting.append((kind, data))
        self._writer = self._writer or asyncio.create_task(self._write())

    async def sent(self) -> None:
        """Returns once nothing is waiting. A client that has stopped reading is dropped by then."""
        if self._writer:
            await asyncio.wait([self._writer])

    async def _write(self) -> None:
        try:
            while self._waiting and not self.dropped:
                frames, self._waiting = self._waiting, []
                for kind, data in frames:
                    self.backlog_bytes -= len(data) + _OVERHEAD_BYTES
                    await self._send(kind, data)
        except TimeoutError:
            self._drop()
        except ConnectionError:
            self.dropped = True
        finally:
            self._writer = None

    async def _send(self, kind: web.WSMsgType, data: bytes) -> None:
        transport = self._request.transport
        if transport and transport.get_write_buffer_size() + len(data) < _NO_WAIT_BYTES:
            await self._socket.send_frame(data, kind)
        else:
            async with asyncio.timeout(SEND_S):
                await self._socket.send_frame(data, kind)

    def _drop(self) -> None:
        """It loses nothing by this, since it can resume."""
        self.dropped = True
        if transport := self._request.transport:
            transport.abort()
