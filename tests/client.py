"""A client of the WebSocket protocol that keeps all that it is sent."""

import asyncio
import uuid

from aiohttp import WSMsgType


async def eventually(condition, within=30):
    async with asyncio.timeout(within):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


class Client:
    def __init__(self, socket):
        self.socket = socket
        self.ready = None
        self.frames = []
        self.audio = bytearray()

    @property
    def resumption(self):
        return {"session": self.ready["session"], "token": self.ready["token"]}

    async def send(self, kind, **fields):
        await self.socket.send_json({"type": kind, **fields})

    async def until(self, kind, **fields):
        """The frames up to and including the next that matches."""
        start = len(self.frames)
        async with asyncio.timeout(90):
            async for message in self.socket:
                if message.type is WSMsgType.BINARY:
                    self.audio += message.data
                    continue
                self.frames.append(frame := message.json())
                if frame.items() >= ({"type": kind} | fields).items():
                    return self.frames[start:]
        raise AssertionError(f"The socket closed before `{kind}`, after {self.frames[start:]}")

    async def next(self, kind, **fields):
        return (await self.until(kind, **fields))[-1]

    async def ask(self, text):
        """Send a message, and return the frames from its acknowledgement to `idle`, without the deltas."""
        await self.send("message", id=(message_id := uuid.uuid4().hex), text=text)
        frames = [await self.next("user", id=message_id), *await self.until("idle")]
        return [frame for frame in frames if frame["type"] != "delta"]
