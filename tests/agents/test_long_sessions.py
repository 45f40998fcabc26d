"""A turn costs no more for all that came before it, and its request is what the whole log would give."""

import asyncio
import copy
import dataclasses
import gc
import itertools

import pytest

from antiphon import Agent, Server
from antiphon.agents import events as logged
from antiphon.agents import lingering
from antiphon.agents.flow.prompt import Prompt
from antiphon.agents.flow.standing import Standing
from tests.agents.tools.test_restarts import World
from tests.apps import shop
from tests.server.api_client import connect
from tests.virtual_time import in_virtual_time
from tests.work import counted_calls


def exchanges(count):
    """A question, a tool's call and an answer, that many times."""
    events = []
    for number in map(str, range(count)):
        call, seen = logged.Requested(id=number, model_id=number, name="look"), len(events) + 1
        events += [
            logged.UserSaid(id=number, text=f"Question {number}"),
            logged.ToolsRequested(agent="clerk", calls=(call,), seen=seen),
            logged.ToolChanged(call=number, name="look", status="done", result="found"),
            logged.AgentSaid(reply=number, agent="clerk", text=f"Answer {number}", seen=seen + 2),
        ]
    return events


async def stored(server, events):
    session, _ = await server._served["shop"].sessions.open("api", first=events)
    return session.id


@pytest.mark.parametrize("context", [{"last_messages": 20}, {"tokens": 600}])
async def test_a_turn_over_http_after_2000_messages_is_as_much_work_as_one_after_200(serve, context):
    api = await connect(serve, shop(agents={"clerk": Agent(dialogue=True, context=context)}))

    async def work_after(messages):
        session = f"/sessions/{await stored(api.running.server, exchanges(messages // 2))}"
        await api.say(session, "Are you there?")
        gc.collect()
        with counted_calls() as calls:
            await (await api.request("POST", f"{session}/messages", json={"text": "And now?"})).read()
        return calls.total()

    assert await work_after(2000) < 1.2 * await work_after(200)


@in_virtual_time
async def test_a_long_session_leaves_memory_when_it_ends_goes_quiet_or_is_crowded_out(monkeypatch):
    monkeypatch.setattr(lingering, "MOST_EVENTS", 3 * lingering.LEAST_EVENTS)
    async with Server([shop()], db="sqlite://") as server:
        ids = {name: await stored(server, exchanges(lingering.LEAST_EVENTS // 4)) for name in "abcd"}
        ids["short"] = await stored(server, exchanges(1))

        async def in_memory_after(seconds):
            await asyncio.sleep(seconds)
            gc.collect()
            return [name for name, each in ids.items() if server._archive.live(each)]

        for name in ("a", "b", "c", "a", "d", "short"):
            await server.session("shop", id=ids[name])
        assert await in_memory_after(1) == ["a", "c", "d"]
        await server._archive.delete(ids["c"])
        await server._archive.live(ids["d"]).end("end")
        assert await in_memory_after(1) == ["a"]
        assert await in_memory_after(lingering.LINGER_S) == []


async def random_log(seed):
    """With each call's id its own, since one that a model repeats is replaced only if the request has both."""
    world = World(seed)
    async with Server([world.app], db="sqlite://") as server:
        world.session = await server.session("shop")
        await world.act(30)
    events = world.session.history
    for event in events:
        for call in getattr(event, "calls", ()):
            vars(call)["model_id"] = call.id
    return world.session._session._cast, events


def outlook(cast, standing):
    calls = {key: (call.phase, call.batch.overtaken, call.batch.finished) for key, call in standing.calls.items()}
    requests = [cast.prompt(standing, name).request() for name in ("desk", "loans", "note")]
    return standing.move, standing.place.step, copy.deepcopy(standing.scope), list(standing.open), calls, requests


@pytest.mark.parametrize("seed", range(2))
@in_virtual_time
async def test_supposing_a_message_gives_what_storing_it_would_and_changes_nothing(seed):
    cast, events = await random_log(seed)
    standing = Standing(cast.app, {})
    for event in events:
        standing.apply(event)
        said = logged.UserSaid(seq=event.seq + 1, id="next", text="yes", continues=bool(event.seq % 2))

        supposed = standing.supposing(said)

        assert outlook(cast, supposed) == outlook(cast, Standing(cast.app, {}, [*events[: event.seq], said]))
    assert outlook(cast, standing) == outlook(cast, Standing(cast.app, {}, events))


@pytest.mark.parametrize(("seed", "context"), [(0, {"last_messages": 3}), (1, {"tokens": 900})])
@in_virtual_time
async def test_looking_back_only_so_far_gives_the_request_that_the_whole_history_would(seed, context, monkeypatch):
    monkeypatch.setattr("antiphon.agents.flow.prompt._FIRST_REACH", 1)
    cast, events = await random_log(seed)
    limits = Agent(context=context).context
    agents = {name: agent.model_copy(update={"context": limits}) for name, agent in cast.app.agents.items()}
    cast = dataclasses.replace(cast, app=cast.app.model_copy(update={"agents": agents}))

    def requests():
        standing = Standing(cast.app, {})
        for event in events:
            standing.apply(event)
            consulted = [("expert", call) for call in standing.open.values() if call.request.kind == "agent"]
            for name, parent in itertools.chain(itertools.product(agents, [None]), consulted):
                yield cast.prompt(standing, name, parent).request()

    near = list(requests())
    monkeypatch.setattr(Prompt, "_horizons", lambda _: ())
    assert near == list(requests())
