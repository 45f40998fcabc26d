"""Two `antiphon serve` processes on one PostgreSQL, of which one is killed."""

import asyncio
import contextlib
import itertools
import json
import textwrap
from datetime import UTC, datetime

import aiohttp
import psycopg

from tests.client import eventually
from tests.command import serving
from tests.conftest import Running
from tests.endpoint import chunk, saying
from tests.receiver import receiving
from tests.server.api_client import KEY, api_of
from tests.sip.waiting import until

# On the doomed node, neither ever returns.
TOOLS = """
    import asyncio, os

    async def note(line):
        with open("ledger", "a") as ledger:
            ledger.write(f"{os.environ['NODE']} {line}\\n")
        await asyncio.sleep(600 * (os.environ["NODE"] == "doomed"))

    async def pay(amount: int):
        await note(f"pays {amount}")

    async def look():
        await note("looks")
        return "found"
"""


def write_apps(folder, endpoint):
    (folder / "tools.py").write_text(textwrap.dedent(TOOLS))
    desk = {"name": "desk", "models": {"default": endpoint.settings}}
    desk["agents"] = {"clerk": {"tools": ["pay"], "dialogue": True}}
    desk["tools"] = {"pay": {"python": "tools.py:pay", "confirm": True}}
    shop = {"name": "shop", "steps": {"looking": {"tool": "look"}, "ticked": {"end": True}}}
    shop["tools"] = {"look": {"python": "tools.py:look", "read_only": True}}
    shop["triggers"] = {"tick": {"schedule": "* * * * * *", "start": "ticked"}}
    for app in (desk, shop):
        (folder / f"{app['name']}.yaml").write_text(json.dumps(app))


async def test_a_node_is_killed_in_a_write_and_a_run_and_the_other_carries_on(db, tmp_path, endpoint):
    """One story, since each start of a node takes seconds."""
    write_apps(tmp_path, endpoint)
    (ledger := tmp_path / "ledger").touch()
    paying = [chunk(tool_calls=[{"function": {"name": "pay", "arguments": '{"amount": 30}'}}]), chunk("stop")]
    endpoint.answers += [paying, saying("I am not sure that it went through.")]

    def ticks():
        with psycopg.connect(db) as connection:
            triggers = (
                data["trigger"] for [data] in connection.execute("SELECT data FROM events WHERE type = 'trigger'")
            )
            return sorted(datetime.fromisoformat(each["time"]) for each in triggers if "time" in each)

    async def ticked(since):
        await until(lambda: asyncio.to_thread(lambda: any(each > since for each in ticks())))

    async with contextlib.AsyncExitStack() as stack:
        http, receiver = [await stack.enter_async_context(each) for each in (aiohttp.ClientSession(), receiving())]

        async def start(name):
            variables = {"NODE": name, "ANTIPHON_API_KEY": KEY, "ANTIPHON_SECRET_KEY": "k" * 32}
            node = serving("serve", "desk.yaml", "shop.yaml", f"--db={db}", folder=tmp_path, **variables)
            process, url = await stack.enter_async_context(node)
            running = Running(None, url, http, None)
            return process, await api_of(running)

        process, doomed = await start("doomed")
        run = await doomed.submit(callback=receiver.settings)
        await eventually(lambda: "looks" in ledger.read_text())
        await ticked(datetime.now(UTC))
        _, survivor = await start("survivor")
        before = await survivor.running.connect()
        asked = (await before.ask("Pay"))[1]
        moved = await doomed.running.connect(**before.resumption)
        assert await moved.next("confirmation") == asked
        await moved.send("confirm", call=asked["call"], approve=True)
        await eventually(lambda: "pays" in ledger.read_text())

        process.kill()
        killed = datetime.now(UTC)
        back = await survivor.running.connect(**before.resumption)
        await back.send("confirm", call=asked["call"], approve=True)

        frames = await back.until("agent")
        assert [frame["status"] for frame in frames if frame["type"] == "tool"] == ["running", "unknown"]
        told = await receiver.next()
        assert (told["type"], told["data"]["id"], told["data"]["output"]) == ("run.done", run, "found")
        assert ledger.read_text().splitlines() == ["doomed looks", "doomed pays 30", "survivor looks"]

        with psycopg.connect(db, autocommit=True) as connection:
            others = "datname = current_database() AND pid != pg_backend_pid()"
            connection.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
        await ticked(datetime.now(UTC))

        def has_no_gap():
            return {(later - each).total_seconds() for each, later in itertools.pairwise(ticks())} == {1}

        await until(lambda: asyncio.to_thread(has_no_gap), ticks)
        assert ticks()[0] < killed < ticks()[-1]
