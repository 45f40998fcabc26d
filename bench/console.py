"""Times publishing, and finding one of 100,000 conversations, on SQLite: `python -m bench.console`."""

import asyncio
import os
import random
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import aiohttp

from antiphon.server.database import digests, tables
from antiphon.server.database.engine import open_engine, parse_url
from bench.process import free_ports, serving

_SAMPLES, _CONVERSATIONS, _WORDS = 20, 100_000, 200


def _fill(url: str) -> None:
    """With the rows that a search reads, and no logs."""
    chance, engine, now = random.Random(1), open_engine(parse_url(url)), datetime.now(UTC)
    vocabulary = ["".join(chance.choices("abcdefghijklmnopqrstuvwxy", k=chance.randint(2, 8))) for _ in range(5000)]
    times = {uuid.uuid4().hex: now - timedelta(minutes=number) for number in range(_CONVERSATIONS)}
    own = {"company": "default", "app": "shop", "channel": "web"}
    session = own | {"app_version": "1", "token_hash": "-", "user": {}}
    digest = own | {"through": 0, "kind": "conversation", "state": "open", "shown": {"by": "user", "text": "Hello"}}
    with engine.begin() as db:
        db.execute(
            tables.app_versions.insert(), {"company": "default", "version": "1", "name": "shop", "definition": {}}
        )
        db.execute(tables.sessions.insert(), [session | {"id": key, "created_at": at} for key, at in times.items()])
        db.execute(digests.digests.insert(), [digest | {"session": key, "at": at} for key, at in times.items()])
        texts = ({"session": key, "text": " ".join(chance.choices(vocabulary, k=_WORDS))} for key in times)
        db.execute(digests.words.insert(), [each | {"company": "default"} for each in texts])
    engine.dispose()


def _app(number: int) -> dict[str, Any]:
    model = {"base_url": "http://127.0.0.1:9/v1", "model": "any"}
    tools = {f"tool{each}": {"http": {"url": "http://127.0.0.1:9/"}, "read_only": True} for each in range(10)}
    agents = {f"agent{each}": {"goal": f"Version {number}", "tools": list(tools), "handoffs": "*"} for each in range(5)}
    return {"definition": {"name": "shop", "models": {"default": model}, "agents": agents, "tools": tools}}


async def _time(title: str, ask: Callable[[int], Awaitable[aiohttp.ClientResponse]]) -> None:
    times = []
    for number in range(1, _SAMPLES + 1):
        began = time.monotonic()
        await (await ask(number)).read()
        times.append((time.monotonic() - began) * 1000)
    print(f"{title}: {statistics.median(times):.0f} / {statistics.quantiles(times, n=20)[-1]:.0f} ms")


async def main(folder: Path) -> None:
    [port], key, db = free_ports(1), uuid.uuid4().hex, f"sqlite:///{folder}/bench.db"
    _fill(db)
    (folder / "server.yaml").write_text("console: {addresses: [127.0.0.1]}")
    command = [sys.executable, "-m", "antiphon", "serve", f"--port={port}", f"--db={db}", "--config=server.yaml"]
    root, bearer = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {key}"}
    async with (
        serving(command, {**os.environ, "ANTIPHON_API_KEY": key}, folder, f"{root}/readyz"),
        aiohttp.ClientSession(f"{root}/api/v1/", headers=bearer, raise_for_status=True) as api,
    ):
        await api.post("apps", json=_app(0))
        await _time(
            "Checking five agents with ten tools", lambda number: api.post("apps/shop/check", json=_app(number))
        )
        await _time("Publishing them", lambda number: api.put("apps/shop", json=_app(number)))
        while (await (await api.get("conversations")).json())["indexing"]:  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        await _time("Listing conversations", lambda _: api.get("conversations"))
        await _time("A search that finds nothing", lambda _: api.get("conversations", params={"search": "zebra"}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as scratch:  # The usual folder may be in memory, and sync nothing.
        asyncio.run(main(Path(scratch)))
