"""Places one call over the web channel's WebSocket, in PCM."""

import contextlib
from collections.abc import AsyncIterator

import aiohttp
import numpy as np

from bench.line import RATE, ULAW, Line, to_ulaw


class _SocketLine(Line):
    """It echoes no marks, so the server takes it to play in real time."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, echo_gain: float) -> None:
        super().__init__(echo_gain)
        self._socket = socket

    async def transmit(self, ulaw: bytes) -> None:
        await self._socket.send_bytes((ULAW[np.frombuffer(ulaw, "uint8")] * 32767).astype("<i2").tobytes())

    async def listen(self) -> None:
        async for message in self._socket:
            if message.type is aiohttp.WSMsgType.BINARY:
                self._buffer += to_ulaw(np.frombuffer(message.data, "<i2") / 32768)
            elif message.json()["type"] == "audio_clear":
                self._buffer.clear()


@contextlib.asynccontextmanager
async def dial(url: str, echo_gain: float = 0) -> AsyncIterator[Line]:
    """A call that lasts as long as the block. The socket is then closed with no `audio_stop`, as a closed tab's is."""
    async with aiohttp.ClientSession() as http, http.ws_connect(url) as socket:
        await socket.send_json({"type": "hello"})
        await socket.send_json({"type": "audio_start", "rate": RATE})
        async with (line := _SocketLine(socket, echo_gain)).running():
            yield line
