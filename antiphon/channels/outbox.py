"""Writes to a WebSocket in order, for callers that must not wait."""

import asyncio
import contextlib
import json

from aiohttp import web

from antiphon.agents.models.protocol import Json

_SEND_S = 20


class Outbox:
    def __init__(self, request: web.Request, socket: web.WebSocketResponse) -> None:
        self._request, self._socket = request, socket
        self._queue: asyncio.Queue[Json | bytes] = asyncio.Queue()
        self._writer: asyncio.Task[None]

    async def __aenter__(self) -> "Outbox":
        self._writer = asyncio.create_task(self._write())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._writer.cancel()
        await asyncio.wait([self._writer])

    def put(self, frame: Json | bytes) -> None:
        self._queue.put_nowait(frame)

    async def sent(self) -> None:
        """Returns once nothing is waiting. A client that has stopped reading is dropped by then."""
        await self._queue.join()

    async def _write(self) -> None:
        while True:
            frame = await self._queue.get()
            try:
                async with asyncio.timeout(_SEND_S):
                    with contextlib.suppress(ConnectionError):
                        if isinstance(frame, bytes):
                            await self._socket.send_bytes(frame)
                        else:
                            await self._socket.send_str(json.dumps(frame))
            except TimeoutError:
                if transport := self._request.transport:
                    transport.abort()
            self._queue.task_done()
