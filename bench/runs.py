"""Times background runs on a real server, and weighs parked ones: `python -m bench.runs [DATABASE_URL]`. Linux only."""

import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp import web

from bench.process import free_ports, serving
from bench.weighing import weigh

_SAMPLES, _BURST, _PARKED = 100, 200, 200
_IDLE_S = 0.3


def _app(name: str, port: int, confirm: Any) -> dict[str, Any]:
    """One step, whose tool calls the benchmark."""
    tool = {"http": {"url": f"http://127.0.0.1:{port}/", "method": "POST"}, "confirm": confirm}
    return {"name": name, "tools": {"report": tool}, "steps": {"first": {"tool": "report"}}}


def _spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds) * 1000:.0f} / {statistics.quantiles(seconds, n=20)[-1] * 1000:.0f} ms"


async def _at_rest(pid: int) -> str:
    await asyncio.sleep(3)
    before = weigh(pid)
    await asyncio.sleep(10)
    after = weigh(pid)
    percent = (after.cpu_s - before.cpu_s) * 10
    return f"{after.threads} threads, {after.megabytes:.0f} MB, {percent:.1f} % of a core"


async def _measure(api: aiohttp.ClientSession, pid: int, reached: asyncio.Queue[float]) -> None:
    async def submit(app: str) -> None:
        async with api.post(f"apps/{app}/runs", json={}, headers={"Idempotency-Key": uuid.uuid4().hex}) as answer:
            answer.raise_for_status()

    accepted, started = [], []
    for _ in range(_SAMPLES):
        began = time.monotonic()
        await submit("prompt")
        accepted.append(time.monotonic() - began)
        started.append(await reached.get() - began)
        await asyncio.sleep(_IDLE_S)
    print(f"From the request to its 202: {_spread(accepted)}; the first, {accepted[0] * 1000:.0f} ms")
    print(f"From the request to the first step's tool: {_spread(started)}; the first, {started[0] * 1000:.0f} ms")

    began = time.monotonic()
    await asyncio.gather(*(submit("prompt") for _ in range(_BURST)))
    last = [await reached.get() for _ in range(_BURST)][-1]
    print(f"{_BURST} submitted at once: {_BURST / (last - began):.0f} runs a second")

    print(f"With none parked: {await _at_rest(pid)}")
    await asyncio.gather(*(submit("parking") for _ in range(_PARKED)))
    while True:
        async with api.get("approvals", params={"limit": _PARKED}) as answer:
            if len((await answer.json())["approvals"]) == _PARKED:
                break
        await asyncio.sleep(0.5)
    print(f"With {_PARKED} parked: {await _at_rest(pid)}")


async def main(folder: Path, db: str) -> None:
    (own_port, port), key, reached = free_ports(2), uuid.uuid4().hex, asyncio.Queue[float]()

    async def note(_: web.Request) -> web.Response:
        reached.put_nowait(time.monotonic())
        return web.Response()

    (site := web.Application()).router.add_post("/", note)
    await (runner := web.AppRunner(site)).setup()
    await web.TCPSite(runner, "127.0.0.1", own_port).start()
    for name, confirm in (("prompt", False), ("parking", {"by": "operator"})):
        (folder / f"{name}.yaml").write_text(json.dumps(_app(name, own_port, confirm)))
    command = [sys.executable, "-m", "antiphon", "serve", "prompt.yaml", "parking.yaml", f"--port={port}", f"--db={db}"]
    root = f"http://127.0.0.1:{port}"
    async with (
        serving(command, {**os.environ, "ANTIPHON_API_KEY": key}, folder, f"{root}/readyz") as server,
        aiohttp.ClientSession(f"{root}/api/v1/", headers={"Authorization": f"Bearer {key}"}) as api,
    ):
        await _measure(api, server.process.pid, reached)
    await runner.cleanup()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as scratch:  # The usual folder may be in memory, and sync nothing.
        asyncio.run(main(Path(scratch), sys.argv[1] if sys.argv[1:] else "sqlite:///bench.db"))
