"""Limits on how much may come at once, or in a period. The clock stands still, so no allowance comes back."""

import asyncio
import contextlib
import functools
from unittest import mock

from antiphon.channels.asterisk.audiosocket import AUDIO, AudioSocket
from bench.fuzzing import clock
from bench.fuzzing.edge import Limit
from bench.fuzzing.site import Site, until


async def _messages(site: Site, count: int) -> None:
    async with site.socket() as socket:
        for at in range(count):
            await socket.send_json({"type": "message", "id": at, "text": "Hello"})
            await until(socket, "agent")


async def _frames(site: Site, count: int, characters: int = 0) -> None:
    async with site.socket() as socket:
        for _ in range(count):
            await socket.send_str('{"type": "ping"}'.ljust(characters))
            await until(socket, "pong")


async def _sessions(site: Site, count: int) -> None:
    visitor = site.new_visitor()
    for _ in range(count):
        async with site.socket(visitor):
            pass


async def _connections(site: Site, count: int) -> None:
    visitor = site.new_visitor()
    async with contextlib.AsyncExitStack() as sockets:
        for _ in range(count):
            await sockets.enter_async_context(site.socket(visitor))


async def _uploads(site: Site, sizes: list[int]) -> None:
    session = await site.server.session("shop")
    headers = site.new_visitor() | {"Authorization": f"Bearer {session.token}"}
    for size in sizes:
        await site.api("POST", f"/apps/shop/sessions/{session.id}/files?name=a", data=bytes(size), headers=headers)


async def _audio(_: Site, per_cent: int) -> None:
    """Of the speed of speech, for an hour."""
    socket = AudioSocket(reader := asyncio.StreamReader(), mock.Mock())
    for _second in range(3600):
        reader.feed_data(bytes([AUDIO]) + (160 * per_cent).to_bytes(2) + bytes(160 * per_cent))
        await socket.read()
        await clock.passes(1)


_rate = functools.partial(Limit, stops_clock=True)
LIMITS = [
    _rate("a session's messages a minute", 60, "60 messages", _messages, slow=True),
    _rate("a socket's frames in 10 s", 1000, "1,000 frames", _frames, slow=True),
    _rate("a socket's long frames", 500, "1,000 frames", lambda site, n: _frames(site, n, 16_000), slow=True),
    _rate("an address's sessions an hour", 120, "120 sessions", _sessions, slow=True),
    _rate("an address's connections", 60, "60 connections", _connections, slow=True),
    _rate(
        "an address's megabytes an hour",
        200,
        "200 MB",
        lambda site, n: _uploads(site, [10**7] * 19 + [10**6] * (n - 190)),
        slow=True,
    ),
    _rate("an address's tiny files an hour", 2000, "200 MB", lambda site, n: _uploads(site, [1] * n), slow=True),
    _rate("AudioSocket's speed", 200, "faster than speech", _audio, slow=True),
]
