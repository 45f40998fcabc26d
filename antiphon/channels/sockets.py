"""The WebSockets that are open, so that a server that stops can close them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from aiohttp import WSCloseCode, web

from antiphon.channels.outbox import Outbox


class Sockets:
    def __init__(self) -> None:
        self._open: dict[web.WebSocketResponse, asyncio.Event] = {}

    @contextlib.asynccontextmanager
    async def accept(self, request: web.Request, socket: web.WebSocketResponse) -> AsyncIterator[Outbox]:
        await socket.prepare(request)
        self._open[socket] = asyncio.Event()
        try:
            async with Outbox(request, socket) as outbox:
                yield outbox
                await outbox.sent()
            await socket.close()
        finally:
            self._open.pop(socket).set()

    async def close(self) -> None:
        """Returns once their handlers have finished."""

        async def close(socket: web.WebSocketResponse, handled: asyncio.Event) -> None:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(3):
                    await socket.close(code=WSCloseCode.GOING_AWAY)
                    await handled.wait()

        await asyncio.gather(*(close(*each) for each in self._open.items()))
