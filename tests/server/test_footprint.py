"""What a server does not use, it does not load."""

import asyncio
import importlib
import subprocess
import sys

from antiphon import Server
from antiphon.channels import webrtc
from antiphon.server.database.store import SqlStore
from tests.apps import scripted_speech, shop

SERVING = """
import asyncio, sys
from antiphon import App
from antiphon.server.cli.serving import Server

async def main():
    model = {"base_url": "http://127.0.0.1:9/v1", "model": "unasked"}
    async with Server([App(name="shop", models={"default": model}, agents={"clerk": {}})], db=sys.argv[1]) as server:
        await server.listen(port=0)
        await server.session("shop")
    print(*sys.modules)

asyncio.run(main())
"""


async def test_a_text_server_on_a_migrated_sqlite_file_imports_no_large_library_that_it_can_do_without(db):
    await (await SqlStore.open(db)).close()

    loaded = await asyncio.to_thread(subprocess.check_output, [sys.executable, "-c", SERVING, db], text=True)

    large = {"aiortc", "alembic", "av", "dbos", "huggingface_hub", "mcp", "onnxruntime", "openai", "psycopg"}
    assert large & set(loaded.split()) == set()


async def test_a_server_that_is_ready_for_calls_has_nothing_to_import_for_a_browsers_first(monkeypatch):
    peers = importlib.import_module("antiphon.channels.webrtc.peers")
    monkeypatch.setattr(webrtc, "peers", peers)  # To have it put back.
    monkeypatch.delitem(sys.modules, peers.__name__)

    async with Server([shop(speech=scripted_speech())], db="sqlite://") as server:
        await server.ready()

        assert peers.__name__ in sys.modules
