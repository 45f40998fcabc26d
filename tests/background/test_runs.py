"""Runs through the API: keys, pauses, callbacks and restarts."""

import asyncio
import dataclasses
import gc
import signal
import threading

import pytest

from antiphon import Agent, App, Server, tool
from antiphon.agents.events import Started
from antiphon.server.background import dispatch
from antiphon.server.queue import BEAT_S, SILENCE_S, feeding
from antiphon.testing import ScriptedModel
from tests.agents.scenes import calling, payments, results
from tests.apps import dialogue, shop
from tests.client import eventually
from tests.virtual_time import in_virtual_time

on_both_databases = pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
OVER = ("done", "failed")


def paying(pay, **settings):
    steps = {"paying": {"tool": "pay", "args": {"amount": "{{ trigger.input }}"}}}
    return App(name="shop", tools={"pay": pay}, steps=steps, **settings)


@on_both_databases
async def test_one_key_gives_one_run_however_many_send_it_at_once(api):
    pay, paid = payments(confirm=False)
    api = await api(paying(pay))

    [run] = set(await asyncio.gather(*(api.submit(5, "key") for _ in range(20))))

    assert ((await api.run(run))["output"], paid) == ("paid 5", [5])
    assert await api.submit(5, "key") == run
    for other in (6, "5", 5.5):
        await api.submit(other, "key", 409)
    await api("DELETE", f"/sessions/{run}", 204)
    assert ((await api.run(await api.submit(7, "key")))["output"], paid) == ("paid 7", [5, 7])


async def test_in_a_run_an_agent_answers_once_whatever_its_reply_and_dialogue(db):
    model = ScriptedModel("Sorted.", "Answered.")
    agents = {"sort": Agent(dialogue=True, next="answer"), "answer": Agent(reply=False)}
    async with Server([shop(model, agents=agents, greeting="Hello.")], db=db) as server:
        run = await server.run("shop", {"text": "Printer on fire"})

    assert (run.status, run.output) == ("done", "Answered.")
    assert [dialogue(request) for request in model.requests] == [[("user", '{"text": "Printer on fire"}')]] * 2
    assert "The result of the step `sort`: Sorted." in model.requests[1].messages[0]["content"]


async def test_a_run_asks_and_is_answered_across_a_restart_and_calls_back_in_order(api, receiver, monkeypatch):
    monkeypatch.setattr(dispatch, "RETRIES_S", (0.3,))
    receiver.statuses.append(500)
    pay, paid = payments(confirm="Pay {{ args.amount }}?")
    model = ScriptedModel(calling("ask_user", question="Which account?"), "Noted.")
    steps = {
        "amount": {"ask": "How much?", "next": "paying"},
        "paying": {"tool": "pay", "args": {"amount": "{{ number(steps.amount) }}"}, "next": "clerk"},
    }
    app = shop(model, start="amount", steps=steps, tools={"pay": pay}, agents={"clerk": Agent(tools=["ask_user"])})
    first = await api(app)
    run = await first.submit(callback=receiver.settings)
    assert (await first.run(run))["question"] == "How much?"
    await first("POST", f"/runs/{run}/resume", json={"text": "1 200", "id": "a"})
    asked = (await first.run(run))["confirmation"]
    await first.running.stop()

    api = await api(app)
    await api("POST", f"/runs/{run}/resume", json={"text": "1 200", "id": "a"})
    await api("POST", f"/runs/{run}/resume", 409, json={"text": "yes"})
    await api("POST", f"/runs/{run}/resume", 400, json={"call": asked["call"]})
    await api("POST", f"/runs/{run}/resume", json={"call": asked["call"], "approve": True})
    assert (await api.run(run))["question"] == "Which account?"
    await api("POST", f"/runs/{run}/resume", json={"text": "Mine"})

    assert ((await api.run(run))["output"], paid) == ("Noted.", [1200])
    assert results(model.requests[-1]) == ["The user answered: Mine"]
    told = []
    while not told or told[-1]["type"] != "run.done":
        told += [message] if (message := await receiver.next()) not in told else []
    waits = [each["data"]["question"] or each["data"]["confirmation"]["text"] for each in told[:-1]]
    assert waits == ["How much?", "Pay 1200?", "Which account?"]


@on_both_databases
async def test_a_wait_outlives_the_server_and_the_run_keeps_its_own_steps(db):
    steps = {"pause": {"wait": "3s", "next": "done"}, "done": {"end": True, "output": {"by": "old"}}}
    async with Server([App(name="shop", steps=steps)], db=db) as server:
        run = await server.run("shop")
    assert run.status == "waiting"

    async with Server([shop()], db=db) as server, asyncio.timeout(30):
        while (later := await server._home.runs.read(run.id)).status not in OVER:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    assert later.output == {"by": "old"}
    assert later.ended_at >= run.until


async def test_a_parked_run_times_out_or_is_cancelled_and_then_takes_no_answer(api):
    api = await api(App(name="shop", timeout_s=2, steps={"name": {"ask": "Who?"}}))
    late, cancelled = await api.submit(), await api.submit()

    assert (await api("POST", f"/runs/{cancelled}/cancel"))["error"]["code"] == "cancelled"
    await api.run(late)
    gc.collect()
    assert (await api.run(late, OVER))["error"]["code"] == "timeout"
    await api("POST", f"/runs/{late}/resume", 409, json={"text": "Me"})


async def test_runs_past_the_limit_stay_queued_and_survive_the_queues_process(api):
    working, may_finish = [], asyncio.Event()

    @tool(confirm=False)
    async def pay(amount: int):
        working.append(amount)
        await may_finish.wait()

    api = await api(paying(pay), config={"limits": {"runs": 2}})
    runs = [await api.submit(number) for number in range(4)]
    await eventually(lambda: len(working) == 2)
    assert [(await api("GET", f"/runs/{run}"))["status"] for run in runs] == ["running"] * 2 + ["queued"] * 2

    api.running.server._archive.store.queue._child.process.kill()
    may_finish.set()

    assert [(await api.run(run))["status"] for run in runs] == ["done"] * 4
    assert sorted(working) == [0, 1, 2, 3]


async def test_a_job_that_is_handed_to_a_server_as_it_dies_is_left_for_the_next(api):
    api = await api(App(name="shop", steps={"read": {"load": "visits"}}))
    await api.run(await api.submit())

    api.running.server._archive.store.queue._child.process._transport.get_pipe_transport(1).close()

    assert (await api.run(await api.submit()))["status"] == "done"


async def test_a_queues_process_that_has_frozen_is_replaced(api, monkeypatch):
    monkeypatch.setattr(feeding, "SILENCE_S", BEAT_S + 1)
    pay, paid = payments(confirm=False)
    api = await api(paying(pay))
    queue = api.running.server._archive.store.queue
    await eventually(lambda: queue._child and not queue.pending)

    (frozen := queue._child.process).send_signal(signal.SIGSTOP)
    assert await frozen.wait() == -signal.SIGKILL
    monkeypatch.setattr(feeding, "SILENCE_S", SILENCE_S)

    assert ((await api.run(await api.submit(5)))["status"], paid) == ("done", [5])


async def test_runs_at_once_lose_no_change_to_a_stored_key(api):
    steps = {"count": {"save": "visits", "value": "{{ (saved or 0) + 1 }}", "next": "read"}, "read": {"load": "visits"}}
    api = await api(App(name="shop", steps=steps))

    runs = await asyncio.gather(*(api.submit() for _ in range(20)))

    assert max([(await api.run(run))["output"] for run in runs]) == 20


def threads():
    """But for those of pools, which are a fixed few and start when first needed."""
    return sum(not each.name.startswith(("reader", "asyncio_")) for each in threading.enumerate())


async def test_parked_runs_hold_no_task_thread_or_memory(api):
    pay, paid = payments(confirm={"by": "operator"})
    api = await api(paying(pay))
    await api.run(await api.submit(0))
    before = len(asyncio.all_tasks()), threads()

    runs = [await api.submit(number) for number in range(1, 201)]
    for run in runs:
        assert (await api.run(run))["status"] == "waiting"
    await eventually(lambda: len(asyncio.all_tasks()) <= before[0])
    gc.collect()

    assert threads() <= before[1]
    assert not any(map(api.running.server._archive.live, runs))
    page = await api("GET", "/approvals", params={"limit": 200})
    [last] = (await api("GET", "/approvals", params={"cursor": page["next"]}))["approvals"]
    await api("POST", f"/approvals/{last['call']}", json={"approve": True})
    assert ((await api.run(last["session"], OVER))["status"], paid) == ("done", [last["arguments"]["amount"]])


async def test_a_run_whose_version_cannot_run_any_more_ends_and_says_why(api, monkeypatch):
    monkeypatch.setenv("OLD_NAME", "x")
    first = await api(App(name="shop", steps={"name": {"ask": "Who is ${OLD_NAME}?"}}))
    await first.run(run := await first.submit())
    await first.running.stop()
    monkeypatch.delenv("OLD_NAME")

    api = await api(shop())
    await api("POST", f"/runs/{run}/resume", 409, json={"text": "Me"})

    error = (await api.run(run))["error"]
    assert error["code"] == "app_changed"
    assert "`OLD_NAME` is not set" in error["message"]


@in_virtual_time
async def test_a_run_resumed_from_any_prefix_of_its_log_finishes_and_repeats_no_write():
    pay, paid = payments(confirm=False)
    steps = {
        "each": {"for_each": [1, 2, 3], "do": "paying", "next": "clerk"},
        "paying": {"tool": "pay", "args": {"amount": "{{ item }}"}, "retries": 2, "on_error": "note", "next": "pause"},
        "pause": {"wait": 0},
        "note": {"set": {"unsure": "{{ item }}"}},
    }
    app = shop(ScriptedModel(lambda _: "Over."), start="each", steps=steps, tools={"pay": pay})
    async with Server([app], db="sqlite://") as server:
        first = await server._archive.session(await server._home.runs.request("shop", None, None))
        await first.intervene(lambda: [Started()])
        await first.settle()
        log = first.log.events
        assert (paid, log[-1].reason) == ([1, 2, 3], "done")

        for length in range(2, len(log)):
            paid.clear()
            copy = dataclasses.replace(first.record, id=f"{length:032x}")
            await server._archive.store.create_session("default", copy, log[:length])
            await (await server._archive.session(copy.id)).settle()

            begun = sum(getattr(event, "status", None) == "running" for event in log[:length])
            assert ((await server._home.runs.read(copy.id)).output, paid) == ("Over.", [1, 2, 3][begun:])


async def test_a_server_stops_while_a_run_works_and_the_next_finishes_it(api):
    model = ScriptedModel(asyncio.Event(), "Done.")
    first = await api(app := shop(model))
    run = await first.submit("Go")
    await first("POST", "/apps/shop/runs", 400, data='{"input": 1e999}')
    await eventually(lambda: model.requests)

    await first.running.stop()

    assert (await (await api(app)).run(run))["output"] == "Done."
