"""The example in `examples/incident`, on a real database and a model that plays its four agents."""

import asyncio
import contextlib
import json
import shutil
import signal
import sqlite3
from pathlib import Path

import aiohttp
import pytest
from filelock import FileLock

from antiphon import load_app
from tests.command import serving
from tests.conftest import Running
from tests.endpoint import chunk, saying
from tests.server.api_client import KEY, api_of

# Run twice, it would leave 150.
FIX = {"sql": "UPDATE orders SET paid = paid + 60 WHERE id = 1042", "reason": "A payment was not counted."}
PARTS = {
    "supervisor": [(worker, {"task": "Your part"}) for worker in ("reader", "inspector", "fixer", "fixer")],
    "Read an incident": [("read_incident", {"number": 1})],
    "Find the rows": [("query", {"sql": "DELETE FROM orders"}), ("query", {"sql": "SELECT * FROM payments"})],
    "Correct the rows": [("apply_fix", FIX)],
}
# It kills the server on entering or leaving a tool, if a file of that name is there.
TRAPS = """
import functools, os, signal

def _trap(name):
    with contextlib.suppress(FileNotFoundError):
        Path(__file__).with_name(name).unlink()
        os.kill(os.getpid(), signal.SIGKILL)

def _trapped(function):
    @functools.wraps(function)
    def run(**arguments):
        _trap(f"before_{function.__name__}")
        result = function(**arguments)
        _trap(f"after_{function.__name__}")
        return result
    return run

query, apply_fix = _trapped(query), _trapped(apply_fix)
"""


class Players:
    """In place of the endpoint's list of answers. The supervisor asks the fixer again unless it succeeded."""

    def __init__(self, endpoint):
        self.endpoint, self.on_report = endpoint, None

    def pop(self, _):
        system, *messages = self.endpoint.requests[-1]["messages"]
        role, part = next(each for each in PARTS.items() if each[0] in system["content"])
        task = max(index for index, message in enumerate(messages) if message["role"] == "user")
        own = {name for name, _ in part}
        made = [
            call for each in messages[task:] for call in each.get("tool_calls", []) if call["function"]["name"] in own
        ]
        if len(made) < len(part) and "Rows changed" not in messages[-1]["content"]:
            name, arguments = part[len(made)]
            return [chunk(tool_calls=[{"function": {"name": name, "arguments": json.dumps(arguments)}}]), chunk("stop")]
        if role == "supervisor" and self.on_report:
            self.on_report = self.on_report()
        return saying(messages[-1]["content"])


@pytest.fixture
def folder(tmp_path, endpoint, monkeypatch):
    folder = shutil.copytree(
        Path(__file__).parents[2] / "examples/incident", tmp_path / "incident", ignore=lambda *_: ["shop.db"]
    )
    settings = {"OPENAI_BASE_URL": endpoint.settings["base_url"], "OPENAI_MODEL": "fake", "OPENAI_API_KEY": "key"}
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    for name in settings:
        monkeypatch.delenv(name, raising=False)
    endpoint.answers = Players(endpoint)
    return folder


def paid(folder):
    with contextlib.closing(sqlite3.connect(folder / "shop.db")) as db:
        return dict(db.execute("SELECT id, paid FROM orders"))[1042]


async def submit(api, **body):
    body |= {"input": {"incident": 1}}
    return (await api("POST", "/apps/incident/runs", 202, json=body, headers={"Idempotency-Key": "1"}))["id"]


@pytest.mark.parametrize(("approve", "afterwards"), [(True, 90), (False, 30)])
async def test_twenty_submissions_make_one_fix_which_is_written_only_if_approved(api, folder, approve, afterwards):
    api = await api(load_app(folder / "app.yaml"))

    [run] = set(await asyncio.gather(*(submit(api) for _ in range(20))))
    asked = (await api.run(run))["confirmation"]
    assert (asked["text"], asked["arguments"], paid(folder)) == ("A payment was not counted. Rows changed: 1.", FIX, 30)
    await api("POST", f"/runs/{run}/resume", json={"call": asked["call"], "approve": approve})

    state = await api.run(run)
    assert (state["status"], paid(folder)) == ("done", afterwards)
    assert ("Rows changed: 1." if approve else "an operator has refused this") in state["output"]
    entries = (await api("GET", f"/sessions/{run}/audit"))["entries"]
    assert [each["status"] for each in entries if each["name"] == "query"] == ["failed", "done"]
    assert [each["decision"]["approved"] for each in entries if each["decision"]] == [approve]


async def test_kill_9_in_every_state_loses_nothing_and_writes_once(folder, endpoint, receiver):
    with (folder / "tools.py").open("a") as tools:
        tools.write(TRAPS)

    @contextlib.asynccontextmanager
    async def server(trap=None):
        """It is killed as the block ends, if the trap has not killed it."""
        if trap:
            (folder / trap).touch()
        async with (
            serving("serve", folder=folder, ANTIPHON_API_KEY=KEY) as (process, url),
            aiohttp.ClientSession() as http,
        ):
            yield await api_of(Running(process, url, http, None))
            if trap:
                assert await process.wait() == -signal.SIGKILL

    with FileLock(folder / "antiphon.db-queue.lock"):  # No worker can start.
        async with server() as api:
            run = await submit(api, callback=receiver.settings)
            assert (await api("GET", f"/runs/{run}"))["status"] == "queued"
    async with server("before_query"):
        pass
    async with server() as api:
        call = (await api.run(run))["confirmation"]["call"]
    async with server("before_apply_fix") as api:
        with contextlib.suppress(aiohttp.ClientError):
            await api("POST", f"/approvals/{call}", json={"approve": True})
    assert paid(folder) == 30
    async with server("after_apply_fix"):
        pass
    assert paid(folder) == 90
    async with server() as api:
        endpoint.answers.on_report = api.running.server.kill
        await api.running.server.wait()
    async with server() as api:
        assert await submit(api, callback=receiver.settings) == run
        while (message := await receiver.next())["type"] != "run.done":
            assert message["data"]["confirmation"]["call"] == call

    assert (message["data"]["output"], paid(folder)) == ("Rows changed: 1.", 90)
