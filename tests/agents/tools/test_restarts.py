"""Whenever the server dies, no write runs twice or unconfirmed."""

import asyncio
import collections
import json
import os
import random
import signal
import textwrap

import aiohttp
import pytest

from antiphon import Agent, AntiphonError, Server, ToolContext, tool
from antiphon.server.database.store import SqlStore
from antiphon.testing import ScriptedModel
from tests.agents.scenes import assert_valid, calling, offered, payments, scene
from tests.apps import shop
from tests.client import eventually
from tests.command import serving
from tests.conftest import Running
from tests.endpoint import chunk, saying
from tests.virtual_time import in_virtual_time


class World:
    """An app whose model, tools and user all act at random, and a record of each run with the log's length then."""

    def __init__(self, seed):
        self.random, self.runs, self.session = random.Random(seed), [], None
        tools = [
            self._tool("read", read_only=True),
            self._tool("write", confirm=False),
            self._tool("again", idempotent=True, confirm="Again?"),
            self._tool("pay", confirm="Pay?"),
            self._tool("grant", confirm={"by": "operator"}),
        ]
        context = {"shared": seed % 2 == 0, "last_messages": seed % 5 * 3}
        agents = {
            "desk": Agent(tools=[*tools, "expert", "ask_user"], handoffs=["loans"], next="note"),
            "loans": Agent(tools=tools, dialogue=True, handoffs=["desk"], next="more", context=context),
            "expert": Agent(tools=tools, context=context),
            "note": Agent(reply=False, query="Note {{ previous }}", tools=tools[:2]),
        }
        self.model = ScriptedModel(self._answer)
        self.app = shop(self.model, agents=agents, steps={"more": {"say": "More?", "next": "desk"}}, greeting="Hi.")

    def _tool(self, name, **settings):
        @tool(name=name, timeout_s=4, **settings)
        async def run(amount: int, context: ToolContext):
            self.runs.append((context.call, name, amount, len(self.session.history)))
            await asyncio.sleep(self.random.choice([0, 0, 0.5, 3, 5]))

        return run

    def _answer(self, request):
        asyncio.get_running_loop().call_later(self.random.choice([0, 0, 0.4, 2]), (pause := asyncio.Event()).set)
        if request.output:
            return [pause, json.dumps({"answer": self.random.choice(["yes", "other"])})]
        if self.random.random() < 0.4:
            return ["Well", pause, self.random.choice([" then."] * 9 + [AntiphonError("model_failed", "No.")])]
        names = self.random.choices(list(offered(request)), k=self.random.choice([1, 1, 2, 3]))
        arguments = {"expert": {"task": "Do"}, "ask_user": {"question": "Which?"}}
        return [pause, *(calling(name, **arguments.get(name, {"amount": self.random.randint(1, 2)})) for name in names)]

    async def act(self, times):
        for _ in range(times):
            await asyncio.sleep(self.random.choice([0, 0.3, 1, 3, 8]))
            asked = [event for event in self.session.history if event.type == "confirmation"][-3:]
            choice = self.random.random()
            if choice < 0.1:
                await self.session.interrupt()
                continue
            if choice < 0.45 and asked:
                question = self.random.choice(asked)
                operator = "ops" if question.by == "operator" else None
                events = self.session.confirm(question.call, self.random.random() < 0.8, operator=operator)
            else:
                events = self.session.send(self.random.choice(["yes", "yes", "no", "that works for me", "Help me"]))
            refusal = await asyncio.gather(anext(events), return_exceptions=True)
            assert not isinstance(refusal[0], Exception) or refusal[0].code == "not_pending"
            await events.aclose()

    def check(self, earlier_runs):
        log, runs = self.session.history, [*earlier_runs, *self.runs]
        requested = {call.id: call for event in log if event.type == "tools_requested" for call in event.calls}
        counts = collections.Counter(call for call, name, *_ in runs if name not in ("read", "again"))
        assert max(counts.values(), default=1) == 1
        for call, name, amount, length in runs:
            story = [event for event in log[:length] if getattr(event, "call", None) == call]
            assert story[-1].status == "running"
            if name in ("pay", "again", "grant") or requested[call].twin:
                asked, decided, _ = story
                assert (asked.arguments, decided.approved) == ({"amount": amount}, True)
                assert decided.by == ("operator" if name == "grant" else "user")
        statuses = collections.defaultdict(list)
        for event in log:
            assert getattr(event, "code", None) != "internal"
            if event.type == "tool":
                statuses[event.call].append(event.status)
                assert "server failed" not in event.result
        for call, each in statuses.items():
            assert len(each) == 1 + (each[0] == "running") or requested[call].kind == "agent"
        for request in self.model.requests:
            assert_valid(request)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 5))))
@in_virtual_time
async def test_a_restart_from_any_prefix_of_a_log_runs_no_write_twice_or_unconfirmed(seed):
    first = World(seed)
    async with Server([first.app], db="sqlite://") as server:
        first.session = await server.session("shop")
        await first.act(14)
        await asyncio.sleep(300)
        first.check([])
    log = first.session.history

    later = World(seed)
    async with Server([later.app], db="sqlite://") as server:
        for length in range(1, len(log)):
            record = (await server.session("shop"))._session.record
            copy = type(record)(**vars(record) | {"id": f"{length:032x}"})
            await server._archive.store.create_session("default", copy, log[:length])
            later.runs, later.model.requests[:] = [], []
            later.session = type("Resuming", (), {"history": log[:length]})
            later.session = await server.session("shop", id=copy.id)
            await later.act(2)
            await asyncio.sleep(300)

            await asyncio.wait_for(later.session.wait(), 1)
            later.check([run for run in first.runs if run[-1] <= length])
            await later.session._session.log.erase()  # The next copy has the same calls.


@pytest.mark.parametrize("failing", ["running", "done"])
@in_virtual_time
async def test_a_database_that_fails_for_a_while_loses_no_result_and_repeats_no_write(monkeypatch, failing):
    append, loop = SqlStore.append, asyncio.get_running_loop()

    async def unreliable(store, company, session, events, *rest):
        if getattr(events[0], "status", None) == failing and loop.time() < 3:
            assert paid == ([] if failing == "running" else [1])
            raise AntiphonError("storage_failed", "Down.")
        await append(store, company, session, events, *rest)

    monkeypatch.setattr(SqlStore, "append", unreliable)
    pay, paid = payments()
    async with scene(calling("pay", amount=1), "Paid.", holding=[pay]) as talk:
        shown = await talk.say("Pay")

    assert (shown[-2:], "! Down." in shown, paid) == (["pay done", "Paid."], True, [1])


@pytest.mark.parametrize("is_stored", [False, True])
@in_virtual_time
async def test_a_reply_whose_write_fails_is_given_again_unless_it_was_stored_after_all(monkeypatch, is_stored):
    append, loop = SqlStore.append, asyncio.get_running_loop()

    async def unreliable(store, company, session, events, *rest):
        fails = events[0].type == "agent" and loop.time() < 5
        if is_stored or not fails:
            await append(store, company, session, events, *rest)
        if fails:
            raise AntiphonError("storage_failed", "Down.")

    monkeypatch.setattr(SqlStore, "append", unreliable)
    async with scene(lambda _: "Open.") as talk:
        assert await talk.say("Are you open?") == ["! Down."]
        await asyncio.sleep(60)

        assert ([each.text for each in talk.all("agent")], talk.all("error")) == (["Open."], [])
        assert len(talk.requests) == (1 if is_stored else 3)


async def test_a_server_that_stops_lets_a_running_tool_finish(db):
    pay, paid = payments(seconds=0.3)
    async with scene(calling("pay", amount=1), holding=[pay], db=db) as before:
        await anext(before.session.send("Pay"))
        await eventually(lambda: paid)

    async with scene("Paid.", holding=[pay], db=db, resume=before) as talk:
        assert ([event.status for event in talk.all("tool")], paid) == (["running", "done"], [1])


async def test_kill_9_while_parked_and_again_while_running(tmp_path, endpoint):
    tools = """
        import os, signal

        def pay(amount: int):
            with open("ledger", "a") as ledger:
                ledger.write(f"{amount}\\n")
            os.kill(os.getpid(), signal.SIGKILL)
    """
    (tmp_path / "tools.py").write_text(textwrap.dedent(tools))
    app = {"name": "shop", "models": {"default": endpoint.settings}, "agents": {"clerk": {"tools": ["pay"]}}}
    (tmp_path / "app.yaml").write_text(
        json.dumps(app | {"tools": {"pay": {"python": "tools.py:pay", "confirm": True}}})
    )
    function = {"name": "pay", "arguments": '{"amount": 30}'}
    endpoint.answers += [
        [chunk(tool_calls=[{"function": function}]), {"choices": []}, chunk("stop")],
        saying("Unsure."),
    ]

    async with aiohttp.ClientSession() as http:
        async with serving("serve", folder=tmp_path) as (_, url):
            first = await Running(None, url, http, None).connect()
            asked = (await first.ask("Pay"))[1]

        async with serving("serve", folder=tmp_path) as (process, url):
            second = await Running(None, url, http, None).connect(**first.resumption)
            assert await second.next("confirmation") == asked
            for _ in range(2):
                await second.send("confirm", call=asked["call"], approve=True)
            assert await process.wait() == -signal.SIGKILL

        async with serving("serve", folder=tmp_path) as (_, url):
            third = await Running(None, url, http, None).connect(**first.resumption)
            await third.send("confirm", call=asked["call"], approve=True)
            frames = await third.until("agent")

    assert [frame["status"] for frame in frames if frame["type"] == "tool"] == ["running", "unknown"]
    assert (tmp_path / "ledger").read_text() == "30\n"
    assert "Outcome unknown" in endpoint.requests[1]["messages"][-1]["content"]
