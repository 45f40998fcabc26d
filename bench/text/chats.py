"""A user's side of a session, over a WebSocket or the HTTP API, which times each turn."""

import asyncio
import json
import time
import uuid
from dataclasses import dataclass
from typing import Any, Protocol, Self

import aiohttp

from bench.errors import BenchError

APP = "shop"


@dataclass(frozen=True)
class Turn:
    """Seconds from sending the message, less those that the endpoint took to its first token."""

    first_token: float
    whole: float


class Chat(Protocol):
    async def turn(self, text: str) -> Turn: ...


class _Timing:
    def __init__(self) -> None:
        self._began, self._first_token, self._endpoint_s = time.monotonic(), 0.0, 0.0

    def note(self, frame: dict[str, Any]) -> Turn | None:
        """The turn, once it is over."""
        if frame["type"] == "error":
            raise BenchError(f"a turn failed: {frame['message']}")
        if frame["type"] == "delta" and not self._first_token:
            self._first_token, self._endpoint_s = time.monotonic(), float(frame["text"].split()[0])
        if frame["type"] != "idle" or not self._first_token:
            return None
        began = self._began + self._endpoint_s
        return Turn(self._first_token - began, time.monotonic() - began)


class SocketChat:
    """It reads all the time, as a browser does, and so answers the server's pings."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, session: str) -> None:
        self._socket, self.session = socket, session
        self._turn: tuple[_Timing, asyncio.Future[Turn]] | None = None
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, http: aiohttp.ClientSession) -> Self:
        socket = await http.ws_connect(f"/apps/{APP}/ws")
        await socket.send_json({"type": "hello"})
        if (ready := await socket.receive_json())["type"] != "ready":
            raise BenchError(f"a socket was refused: {ready['message']}")
        return cls(socket, ready["session"])

    async def turn(self, text: str) -> Turn:
        self._turn = _Timing(), (over := asyncio.Future[Turn]())
        await self._socket.send_json({"type": "message", "id": uuid.uuid4().hex, "text": text})
        either: list[asyncio.Future[Any]] = [over, self._reading]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not over.done():
            raise self._reading.exception() or BenchError("the server closed a socket")
        return over.result()

    @property
    def is_open(self) -> bool:
        return not self._reading.done()

    async def close(self) -> None:
        await self._socket.close()
        await self._reading

    async def _read(self) -> None:
        async for message in self._socket:
            if self._turn and (turn := self._turn[0].note(message.json())):
                self._turn[1].set_result(turn)
                self._turn = None


@dataclass(frozen=True)
class ApiChat:
    http: aiohttp.ClientSession
    session: str

    @classmethod
    async def open(cls, http: aiohttp.ClientSession) -> Self:
        async with http.post(f"/api/v1/apps/{APP}/sessions", json={}) as answer:
            return cls(http, (await answer.json())["id"])

    async def turn(self, text: str) -> Turn:
        timing, turn, body = _Timing(), None, {"text": text, "stream": True}
        async with self.http.post(f"/api/v1/sessions/{self.session}/messages", json=body) as answer:
            async for line in answer.content:
                turn = timing.note(json.loads(line[5:])) if line.startswith(b"data:") else turn
        if not turn:
            raise BenchError("a reply's stream ended early")
        return turn
