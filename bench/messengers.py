"""Times replies in a stand-in for Telegram, and counts them through kills: `python -m bench.messengers [DB_URL]`."""

import asyncio
import collections
import contextlib
import itertools
import json
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import web

from bench.process import Server, free_ports, serving

_SAMPLES, _CROWD, _KILLS = 50, 200, 30
_MODEL_S, _ROUND_TRIP_S = 1.0, 0.05
_PER_SECOND_UNDER_KILLS, _QUIET_S = 10, 30


class _Outside:
    """Telegram, and a model that repeats what it is told. Each message is from a new chat unless one is named."""

    def __init__(self) -> None:
        self.model_s = 0.0
        self.replies = collections.defaultdict[str, list[float]](list)
        self._updates: list[dict[str, Any]] = []
        self._numbers, self._changed = itertools.count(1), asyncio.Condition()

    async def write(self, chat: int | None = None) -> str:
        number = next(self._numbers)
        who = {"id": chat or number, "type": "private"}
        message = {"message_id": number, "date": int(time.time()), "chat": who, "from": who, "text": f"Number {number}"}
        async with self._changed:
            self._updates.append({"update_id": number, "message": message})
            self._changed.notify_all()
        return f"Number {number}"

    async def until(self, condition: Callable[[], object]) -> None:
        async with self._changed:
            await self._changed.wait_for(condition)

    async def until_quiet(self) -> None:
        """However long a backlog takes, so that a late reply is not counted as a lost one."""
        with contextlib.suppress(TimeoutError):
            async with self._changed:
                while True:
                    await asyncio.wait_for(self._changed.wait(), _QUIET_S)

    async def timed(self, chat: int | None = None) -> float:
        began, text = time.monotonic(), await self.write(chat)
        await self.until(lambda: self.replies[text])
        return self.replies[text][0] - began

    async def telegram(self, request: web.Request) -> web.Response:
        method, given = request.match_info["method"], await request.json()
        result: object = {"username": "bench_bot", "message_id": 1}
        if method == "getUpdates":
            self._updates = [each for each in self._updates if each["update_id"] >= given.get("offset", 0)]
            await self.until(lambda: self._updates)
            result = self._updates[:100]
        elif method == "sendMessage":
            async with self._changed:
                self.replies[given["text"]].append(time.monotonic())
                self._changed.notify_all()
            await asyncio.sleep(_ROUND_TRIP_S)
        return web.json_response({"ok": True, "result": result})

    async def model(self, request: web.Request) -> web.Response:
        delta = {"content": (await request.json())["messages"][-1]["content"]}
        await asyncio.sleep(self.model_s)
        chunk = json.dumps({"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]})
        return web.Response(text=f"data: {chunk}\n\ndata: [DONE]\n\n", content_type="text/event-stream")


def _spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds) * 1000:.0f} / {statistics.quantiles(seconds, n=20)[-1] * 1000:.0f} ms"


async def _one_by_one(outside: _Outside) -> str:
    """In two chats by turns, so that the limit of a message a second holds up neither."""
    times = []
    for chat in [10**9, 10**9 + 1] * (_SAMPLES // 2 + 1):
        times.append(await outside.timed(chat))
        await asyncio.sleep(0.6)
    return _spread(times[2:])


async def _through_kills(outside: _Outside, start: Callable[[], contextlib.AbstractAsyncContextManager[Server]]) -> str:
    texts, chance = [], random.Random(1)
    for _ in range(_KILLS):
        async with start() as server:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(chance.uniform(1, 3)):
                    while True:
                        texts.append(await outside.write())
                        await asyncio.sleep(chance.expovariate(_PER_SECOND_UNDER_KILLS))
            server.process.kill()
    async with start():
        await outside.until_quiet()
    counts = collections.Counter(min(len(outside.replies[each]), 2) for each in texts)
    return f"of {len(texts)} messages, {counts[1]} answered once, {counts[2]} more often and {counts[0]} not at all"


async def main(folder: Path, db: str) -> None:
    (own_port, port), outside, site = free_ports(2), _Outside(), web.Application()
    site.add_routes([web.post("/bot1:a/{method}", outside.telegram), web.post("/chat/completions", outside.model)])
    await (runner := web.AppRunner(site, handler_cancellation=True)).setup()
    await web.TCPSite(runner, "127.0.0.1", own_port).start()

    def start(**settings: int) -> contextlib.AbstractAsyncContextManager[Server]:
        own = f"http://127.0.0.1:{own_port}"
        app = {"name": "bot", "models": {"default": {"base_url": own, "model": "echo"}}, "agents": {"clerk": {}}}
        channels = {"telegram": {"token": "1:a", "api_base": own, **settings}}
        (folder / "app.yaml").write_text(json.dumps(app | {"channels": channels}))
        command = [sys.executable, "-m", "antiphon", "serve", f"--port={port}", f"--db={db}"]
        return serving(command, dict(os.environ), folder, f"http://127.0.0.1:{port}/readyz")

    async with start(gather_ms=0):
        print(f"With no gathering and an instant model: {await _one_by_one(outside)}")
        times = await asyncio.gather(*(outside.timed() for _ in range(_CROWD)))
        print(f"{_CROWD} chats at once: {_CROWD / max(times):.0f} replies a second")
    outside.model_s = _MODEL_S
    async with start():
        print(f"With the default gathering and a model that takes {_MODEL_S:g} s: {await _one_by_one(outside)}")
    print(f"Through {_KILLS} kills: {await _through_kills(outside, lambda: start(gather_ms=300))}")
    await runner.cleanup()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as scratch:  # The usual folder may be in memory, and sync nothing.
        asyncio.run(main(Path(scratch), sys.argv[1] if sys.argv[1:] else "sqlite:///bench.db"))
