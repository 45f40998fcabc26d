"""The WebSockets that are open, so that a server that drains or stops can close them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, field

from aiohttp import WSCloseCode, web

from antiphon.agents.errors import AntiphonError
from antiphon.channels.outbox import Outbox

_HEARTBEAT_S = 20


class Socket(web.WebSocketResponse):
    def __init__(self, most_bytes: int) -> None:
        super().__init__(max_msg_size=most_bytes, heartbeat=_HEARTBEAT_S, compress=False)

    async def pong(self, message: bytes = b"") -> None:
        """aiohttp answers a ping inside `receive`, which would raise if the client had gone since."""
        with contextlib.suppress(ConnectionError):
            await super().pong(message)


@dataclass
class _Open:
    handled: asyncio.Event = field(default_factory=asyncio.Event)
    is_idle: Callable[[], bool] = lambda: False


class Sockets:
    def __init__(self) -> None:
        self._open: dict[Socket, _Open] = {}
        self.draining = False

    @property
    def count(self) -> int:
        return len(self._open)

    @property
    def busy(self) -> bool:
        """One may only carry another node's call."""
        return not all(socket.closed for socket in self._open)

    @contextlib.asynccontextmanager
    async def accept(self, request: web.Request, socket: Socket) -> AsyncIterator[Outbox]:
        try:
            await socket.prepare(request)
        except ConnectionError:
            raise AntiphonError("bad_frame", "The handshake was cut off.") from None
        self._open[socket] = _Open()
        try:
            async with Outbox(request, socket) as outbox:
                yield outbox
                await outbox.sent()
            await socket.close()
        finally:
            self._open.pop(socket).handled.set()

    def let_go_when(self, socket: Socket, is_idle: Callable[[], bool]) -> None:
        """For one whose client can carry on at another node."""
        self._open[socket].is_idle = is_idle

    async def close_idle(self) -> None:
        await self._close([socket for socket, each in self._open.items() if not socket.closed and each.is_idle()])

    async def close(self) -> None:
        """Returns once their handlers have finished."""
        await self._close(self._open)

    async def _close(self, sockets: Iterable[Socket]) -> None:
        async def close(socket: Socket, handled: asyncio.Event) -> None:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(3):
                    await socket.close(code=WSCloseCode.GOING_AWAY)
                    await handled.wait()

        await asyncio.gather(*(close(socket, self._open[socket].handled) for socket in sockets))
