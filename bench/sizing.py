"""Counts what calls cost PostgreSQL and the network: `python -m bench.sizing DATABASE_URL`.

Give it an empty database on a server that does nothing else, since the server's own counters are read.
"""

import asyncio
import collections
import contextlib
import functools
import json
import os
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import sqlalchemy as sa

from antiphon.server.nodes.node import Node
from bench import carrier
from bench.callers.synthesis import speech_folder
from bench.contestants import environment
from bench.process import free_ports, serving
from bench.speech import load_clips
from bench.trials import Trials

_APP = Path(__file__).with_name("remote.yaml").resolve()
_CALLS, _TURNS, _ROUNDS, _IDLE_S, _NOTIFICATIONS = 8, 6, 4, 30, 20_000
_TABLES = "FROM pg_stat_user_tables WHERE schemaname = 'public'"
_COUNTERS = {
    "transactions": "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = current_database()",
    "transactions that write or notify": "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint",
    "rows kept": f"SELECT sum(n_tup_ins - n_tup_del) {_TABLES}",
    "bytes of tables and indexes": f"SELECT sum(pg_total_relation_size(relid)) {_TABLES}",
    "bytes of WAL": "SELECT pg_current_wal_insert_lsn() - '0/0'",
}
_CONNECTIONS = "SELECT count(*) - 2 FROM pg_stat_activity WHERE datname = current_database()"

_counts = collections.Counter[str]()


async def _ask(db: psycopg.AsyncConnection, query: str) -> int:
    [(value,)] = await (await db.execute(query.encode())).fetchall()
    return int(value)


async def _read(db: psycopg.AsyncConnection) -> dict[str, float]:
    await asyncio.sleep(12)  # The search's index and PostgreSQL's statistics are both up to 10 s behind.
    return {name: await _ask(db, query) for name, query in _COUNTERS.items()} | _counts | {"s": time.monotonic()}


async def _count_notifications(url: str) -> None:
    async with await psycopg.AsyncConnection.connect(url, autocommit=True) as ear:
        await ear.execute("LISTEN antiphon")
        async for _ in ear.notifies():
            _counts["notifications"] += 1


async def _relay(port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    async def copy(name: str, source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        with contextlib.closing(target), contextlib.suppress(ConnectionError):
            while data := await source.read(65536):
                _counts[name] += len(data)
                target.write(data)

    began, (far_reader, far_writer) = time.monotonic(), await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(copy("bytes in", reader, far_writer), copy("bytes out", far_reader, writer))
    _counts["ms of calls"] += round((time.monotonic() - began) * 1000)


async def _cost_of_hearing(url: str) -> float:
    """In seconds of processor time, when they come one at a time, as they do from many nodes."""
    node, heard = Node(), asyncio.Queue[None]()
    node.listen("session", lambda *_: heard.put_nowait(None))
    await node.join(sa.make_url(url))
    began = time.thread_time()
    with psycopg.connect(url, autocommit=True) as mouth:
        message = json.dumps([1, ["session", uuid.uuid4().hex, "changed"]])
        await asyncio.to_thread(
            lambda: [mouth.execute("SELECT pg_notify('antiphon', %s)", [message]) for _ in range(_NOTIFICATIONS)]
        )
    for _ in range(_NOTIFICATIONS):
        await heard.get()
    spent = time.thread_time() - began
    await node.leave()
    return spent / _NOTIFICATIONS


async def main(folder: Path, url: str) -> None:
    port, model_port, relay_port = free_ports(3)
    dial = functools.partial(carrier.dial, f"http://127.0.0.1:{relay_port}/apps/bench/twilio/voice")
    trials = Trials(dial, load_clips(await asyncio.to_thread(speech_folder), ["load"]), _TURNS, _CALLS)
    command = [sys.executable, "-m", "antiphon", "serve", str(_APP), f"--port={port}", f"--db={url}"]
    variables = environment(model_port) | {"ANTIPHON_API_KEY": os.urandom(16).hex()}  # With a key it starts its queue.
    async with (
        await psycopg.AsyncConnection.connect(url, autocommit=True) as db,
        await asyncio.start_server(functools.partial(_relay, port), "127.0.0.1", relay_port),
        trials.llm.serving(model_port),
    ):
        async with serving(command, variables, folder, f"http://127.0.0.1:{port}/readyz"):
            listening = asyncio.create_task(_count_notifications(url))
            await trials.load()  # So that every table and index has its first pages.
            before = await _read(db)
            await asyncio.sleep(_IDLE_S)
            idle = await _read(db)
            unanswered = sum([(await trials.load())["unanswered"] for _ in range(_ROUNDS)])
            connections, after = await _ask(db, _CONNECTIONS), await _read(db)
            listening.cancel()
        hearing_s = await _cost_of_hearing(url)

    turns, call_s = _CALLS * _TURNS * _ROUNDS, (after["ms of calls"] - idle["ms of calls"]) / 1000
    print(f"{turns} turns, {unanswered} unanswered, one every {call_s / turns:.1f} s of a call")
    at_rest = (idle["transactions"] - before["transactions"]) / (idle["s"] - before["s"])
    after["transactions"] -= at_rest * (after["s"] - idle["s"])
    print(f"transactions at rest: {at_rest:.1f} a second")
    for name in (*_COUNTERS, "notifications"):
        print(f"{name}: {(after[name] - idle[name]) / turns:.1f} a turn")
    for name in ("bytes in", "bytes out"):
        print(f"{name}: {(after[name] - idle[name]) * 8 / 1000 / call_s:.0f} kbit/s a call")
    print(f"connections: {connections}")
    print(f"hearing a notification: {hearing_s * 1e6:.0f} µs")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), sys.argv[1]))
