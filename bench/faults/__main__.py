"""`python -m bench.faults [sqlite|postgresql]...` plays the rounds, and exits with 1 if a promise was broken."""

import asyncio
import contextlib
import json
import random
import shutil
import signal
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

import aiohttp
import click

from bench import hardware
from bench.faults import verdict
from bench.faults.clients import KEY
from bench.faults.machines import Disk, Node, PostgreSql, enter_own_mount_namespace
from bench.faults.record import Record
from bench.faults.rounds import Rounds
from bench.faults.world import World

_DATABASES = ("sqlite", "postgresql")
_LIMITS = {"limits": {"messages_per_minute": None}}


async def _play(database: str, folder: Path, count: int, every: int, seed: int) -> bool:
    def progress(number: int) -> None:
        print(f"\r{database}: round {number} of {count}", end="\n" * (number == count), file=sys.stderr, flush=True)

    record, disk = Record(), Disk(folder / "disk")
    world = World(record, random.Random(f"{seed} world"))
    postgresql = PostgreSql(disk, folder / "postgresql") if database == "postgresql" else None
    files = {f"{app['name']}.yaml": app for app in world.apps}
    for name, content in (files | {"server.yaml": _LIMITS}).items():
        (folder / name).write_text(json.dumps(content))
    url = postgresql.url if postgresql else f"sqlite:///{disk.path}/antiphon.db"
    arguments = [*files, f"--db={url}", "--config=server.yaml"]
    variables = {"ANTIPHON_API_KEY": KEY, "ANTIPHON_SECRET_KEY": "0" * 64}
    nodes = [Node(name, folder, arguments, variables) for name in (("one", "two") if postgresql else ("one",))]
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(disk.mounted())
        stack.enter_context(postgresql.running() if postgresql else contextlib.nullcontext())
        await stack.enter_async_context(world.serving())
        http = await stack.enter_async_context(aiohttp.ClientSession())
        for node in nodes:
            node.start()
            stack.push_async_callback(node.kill)
        rounds = Rounds(nodes, disk, postgresql, world, http, record, seed)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, rounds.cut_short)
        await rounds.play(count, every, progress)
    return _report(database, record, rounds)


def _report(database: str, record: Record, rounds: Rounds) -> bool:
    statuses, ran = verdict.outcomes(record), {each.call for each in record.executions}
    unknown = [call for call, status in statuses.items() if status == "unknown"]
    decided, breaches = Counter(each.approved for each in record.decisions.values()), verdict.breaches(record)
    lines = {
        "Kills": f"{rounds.kills}, of which {rounds.kills_in_writes} in a running write",
        "Messages": len(record.messages),
        "Runs by key": len(record.runs),
        "Ticks": f"{len(verdict.ticks(record))}, of which {len(record.ticks_owed)} were owed",
        "Confirmations": f"{decided[True]} approved, {decided[False]} refused",
        "Writes run": len(record.executions),
        "Outcomes unknown": f"{len(unknown)}, of which {len(ran.intersection(unknown))} had run",
        "Refusals with storage_failed": record.refusals,
    }
    for fault, seconds in rounds.pick_ups.items():
        spread = f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"
        lines[f"Pick-up after {fault}"] = f"{len(seconds)} times, {spread}"
    print(database, *(f"  {name}: {value}" for name, value in (lines | {"Breaches": len(breaches)}).items()), sep="\n")
    for breach in breaches:
        print(f"    {breach}")
    return not breaches


@click.command()
@click.argument("databases", nargs=-1, type=click.Choice(_DATABASES))
@click.option("--rounds", default=200, type=click.IntRange(1), show_default=True, help="Each is a kill -9.")
@click.option("--every", default=10, type=click.IntRange(1), show_default=True, help="One in N has another fault.")
@click.option("--seed", default=1, show_default=True, help="It fixes the faults and the clients' choices.")
def main(databases: tuple[str, ...], rounds: int, every: int, seed: int) -> None:
    """Kill servers under load: one on SQLite, and two on PostgreSQL. Linux only. SIGTERM ends the rounds early."""
    enter_own_mount_namespace()
    print(f"{hardware.describe()}; seed {seed}", flush=True)
    kept = True
    for database in databases or _DATABASES:
        (folder := Path(tempfile.mkdtemp(prefix="antiphon-faults-"))).chmod(0o755)  # For PostgreSQL's user.
        print(f"The logs are in {folder}, until it has passed", file=sys.stderr)
        if asyncio.run(_play(database, folder, rounds, every, seed)):
            shutil.rmtree(folder)
        else:
            kept = False
    sys.exit(not kept)


if __name__ == "__main__":
    main()
