"""Times and weighs text sessions on a real server: `python -m bench.text [DATABASE_URL]`. Linux only."""

import asyncio
import contextlib
import gc
import json
import os
import resource
import sys
import tempfile
import uuid
from collections.abc import AsyncIterator
from pathlib import Path

import aiohttp

from bench import hardware
from bench.errors import BenchError
from bench.process import free_ports, serving
from bench.text import endpoint
from bench.text.chats import APP, ApiChat, SocketChat
from bench.text.trials import Trials

_INSTRUCTIONS = "Answer in two or three sentences, from what you know of the shop's orders and deliveries. " * 10


def _write_settings(folder: Path, model_url: str) -> None:
    clerk = {"instructions": _INSTRUCTIONS, "dialogue": True, "context": {"last_messages": 20}}
    app = {
        "name": APP,
        "models": {"default": {"base_url": model_url, "model": "scripted"}},
        "agents": {"clerk": clerk},
        "channels": {"web": {"calls": False}},
    }
    (folder / "app.yaml").write_text(json.dumps(app))
    (folder / "host.yaml").write_text("limits: {messages_per_minute: null}")


@contextlib.asynccontextmanager
async def _server(folder: Path, db: str) -> AsyncIterator[Trials]:
    """It has an API key, and so keeps the queue's process too."""
    [port], key = free_ports(1), uuid.uuid4().hex
    command = [sys.executable, "-m", "antiphon", "serve", f"--port={port}", f"--db={db}", "--config=host.yaml"]
    root, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {key}"}
    async with (
        serving(command, {**os.environ, "ANTIPHON_API_KEY": key}, folder, f"{root}/readyz") as server,
        aiohttp.ClientSession(
            root, headers=headers, connector=aiohttp.TCPConnector(limit=0), raise_for_status=True
        ) as http,
    ):
        try:
            yield Trials(http, server.process.pid)
        except (BenchError, aiohttp.ClientError) as error:
            raise server.failure(str(error)) from None


async def main(folder: Path, db: str) -> None:
    [port] = free_ports(1)
    (own := folder / "endpoint").mkdir()
    _write_settings(folder, f"http://127.0.0.1:{port}/v1")
    command = [sys.executable, "-P", endpoint.__file__, str(port)]
    async with serving(command, os.environ, own, f"http://127.0.0.1:{port}/"):
        async with _server(folder, db) as trials:
            long = await trials.lengthen()
            await trials.compare("the WebSocket", long, SocketChat)
            await long.close()
        async with _server(folder, db) as trials:
            chats = await trials.fill()
            gc.freeze()  # A pause of the client's would count against the server.
            await trials.load(chats)
            await asyncio.gather(*(chat.close() for chat in chats))
            await trials.compare("the HTTP API", await trials.resume(long.session), ApiChat)
    print(f"Times are median / p95. Hardware: {hardware.describe()}.")


if __name__ == "__main__":
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as scratch:  # The usual folder may be in memory, and sync nothing.
        try:
            asyncio.run(main(Path(scratch), sys.argv[1] if sys.argv[1:] else "sqlite:///bench.db"))
        except BenchError as error:
            sys.exit(f"bench: {error}")
