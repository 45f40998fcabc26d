"""All that is used is recorded, at an exact price."""

import asyncio
import json
import sqlite3

import pytest
import sqlalchemy as sa
from aiohttp import web
from alembic import command
from alembic.config import Config
from pydantic import ValidationError

from antiphon import Agent, AntiphonError, App, Server, ToolCall, ToolError, tool
from antiphon.server.database import tables
from antiphon.server.database.engine import parse_url
from antiphon.testing import ScriptedModel
from tests.apps import ask, parrot, shop
from tests.billing.conftest import counted, on_both, priced_shop, put_on_plan, requests_of
from tests.client import eventually
from tests.endpoint import chunk, saying


@on_both
async def test_costs_are_exact_and_a_price_is_fixed_when_it_is_used(api, endpoint):
    endpoint.answers += [counted("One.", 1, 0), counted("Two.", 1, 2), counted("Three.", 10**6, 0)]
    api = await api(shop(endpoint.settings | {"price": {"input": "0.000001", "output": 0.1}}))
    session = await api.open()
    await api.say(session, "1")
    await api.say(session, "2")
    await put_on_plan(api, models={"fake": {"input": "999999999.999999", "output": 0}})
    await api.say(session, "3")

    assert await requests_of(api, session, "model", "purpose", "status", "estimated", "cost") == [
        ("fake", "reply", "used", False, cost) for cost in ("0.000000000001", "0.000000200001", "999999999.999999")
    ]
    usage, whole = await api("GET", "/usage"), "999999999.999999200002"
    assert usage["totals"]["cost"] == usage["budget"]["allowances"][0]["spent"] == whole
    assert (await api("GET", f"{session}/requests"))["cost"] == whole
    assert (await api("GET", "/spending"))["companies"][0]["spent"] == {"USD": whole}
    assert (usage["totals"]["conversations"], usage["totals"]["messages"]) == (1, 6)


async def test_an_app_cannot_undercut_its_plan(api, endpoint):
    endpoint.answers += [counted("Counted."), counted("Not to be believed.", -5000, 1)]
    api = await api(shop(endpoint.settings | {"price": {"input": 0, "output": 0}, "extra_body": {"model": "dear"}}))
    await put_on_plan(api, models={"fake": {"input": 0, "output": 0}, "*": {"input": 1000, "output": 0}})
    await api.say(session := await api.open(), "Hello")
    await api.say(session, "Again")

    first, second = await requests_of(api, session, "cost", "estimated", "input_tokens")
    assert first == ("1", False, 1000)
    assert second[1] is True
    assert second[2] > 0
    with pytest.raises(ValidationError, match="greater than or equal to 0"):
        tool(cost=-1)(lambda: None)


async def test_each_try_at_an_answer_is_a_request_of_its_own_model(api, endpoint):
    endpoint.answers += [web.Response(status=400), counted("Spare."), [chunk(content="Half an ans")]]
    models = {"default": endpoint.settings | {"fallback": "spare"}, "spare": endpoint.settings | {"model": "other"}}
    api = await api(shop(models=models))
    await api.say(session := await api.open(), "Hello")
    await api.say(session, "Again")

    assert await requests_of(api, session, "model", "status", "estimated", "output_tokens", "cost") == [
        ("fake", "failed", True, 0, None),
        ("other", "used", False, 100, None),
        ("fake", "failed", True, 3, None),
    ]
    totals = (await api("GET", "/usage"))["totals"]
    assert totals["unpriced_tokens"] == totals["input_tokens"] + totals["output_tokens"] > 1100


async def test_an_interrupted_answer_is_estimated(api):
    api = await api(shop(ScriptedModel(["Once upon a time", asyncio.Event()])))
    client = await api.running.connect()
    await client.send("message", text="A story")
    while not (await client.next("delta"))["text"].endswith("time"):
        pass
    await client.send("interrupt")
    await client.next("idle")

    session = f"/sessions/{client.ready['session']}"
    assert await requests_of(api, session, "status", "estimated", "output_tokens") == [("interrupted", True, 4)]


async def test_sub_agents_judges_and_summaries_are_metered(api):
    @tool(confirm="Pay?", cost="0.25")
    def pay():
        return "Paid"

    def answer(request):
        system, last = request.messages[0]["content"], request.messages[-1]
        if "Classify" in system:
            return '{"answer": "yes"}'
        if "Summarise" in system or "Expert" in system or last.get("content") in ("Paid", "Thanks"):
            return "Fine."
        return ToolCall(id="1", name="pay" if last["role"] == "tool" else "expert", arguments=arguments[last["role"]])

    arguments = {"user": '{"task": "How much?"}', "tool": "{}"}
    clerk = Agent(dialogue=True, tools=["expert", pay], context={"last_messages": 4, "summary": True})
    api = await api(shop(model := ScriptedModel(answer), agents={"clerk": clerk, "expert": Agent(goal="Expert")}))
    await api.say(session := await api.open(), "Settle up")
    await api.say(session, "That would be lovely")
    await api.say(session, "Thanks")
    await eventually(lambda: any("Summarise" in each.messages[0]["content"] for each in model.requests))

    asked = await requests_of(api, session, "agent", "purpose")
    assert set(asked) == {("clerk", "reply"), ("expert", "subagent"), ("clerk", "judge"), ("clerk", "summary")}
    assert (await api("GET", f"{session}/requests"))["cost"] == "0.25"


@on_both
async def test_a_call_is_charged_once_through_a_restart_and_retries(api, db, monkeypatch):
    tries = []

    @tool(cost=0.1, idempotent=True, confirm=False)
    async def post():
        tries.append(None)
        if len(tries) == 1:
            raise ToolError("busy")
        if len(tries) == 2:
            await asyncio.Future()

    monkeypatch.setattr("antiphon.server.server._TOOLS_GRACE_S", 0)
    monkeypatch.setattr("antiphon.agents.flow.failures._FIRST_PAUSE_S", 0)
    steps = {"post": {"tool": "post", "retries": 1, "next": "done"}, "done": {"end": True}}
    app = App(name="shop", tools={"post": post}, steps=steps)
    async with Server([app], db=db) as server:
        session = await server.session("shop")
        await eventually(lambda: len(tries) == 2)
    api = await api(app)
    resumed = await api.running.server.session("shop", id=session.id)
    await eventually(lambda: resumed.history[-1].type == "ended")

    assert len(tries) == 3
    [item] = (await api("GET", "/usage"))["items"]
    assert (item["name"], item["count"], item["cost"]) == ("post", 1, "0.1")


@on_both
async def test_requests_are_shown_as_asked_and_stored_as_differences(api, db):
    model, app = parrot(), {"agents": {"clerk": Agent(instructions="Mind the shop.\n" * 20, dialogue=True)}}
    first = await api(shop(model, **app))
    session = await first.open()
    for turn in range(8):
        await first.say(session, f'Line {turn} \0 \\n "quoted"\n' + "words " * 200)
        if turn == 3:
            await first.running.stop()
            first = await api(shop(model, **app))

    for (key,), asked in zip(await requests_of(first, session, "id"), model.requests, strict=True):
        shown = await first("GET", f"{session}/requests/{key}")
        assert shown["messages"] == asked.messages
        assert shown["answer"]["text"] == f"You said: {asked.messages[-1]['content']}"
    sizes = sa.text("SELECT MAX(LENGTH(changes)) FROM prompts")
    store = first.running.server._archive.store
    assert await store.run(lambda db: db.execute(sizes).scalar()) < len(json.dumps(model.requests[-1].messages)) / 5

    await first("GET", f"{await first.open()}/requests/{key}", 404)
    await first("DELETE", session, 204)
    assert await store.run(lambda db: db.execute(sizes).scalar()) is None
    assert (await first("GET", "/usage"))["totals"]["requests"] == 8


async def test_a_reply_does_not_wait_for_its_usage_which_is_kept_while_the_database_fails(db, tmp_path, stored):
    def rename(old, new):
        with sqlite3.connect(tmp_path / "antiphon.db") as connection:
            connection.execute(f"ALTER TABLE {old} RENAME TO {new}")
        connection.close()

    async with Server([shop()], db=db) as server:
        await asyncio.to_thread(rename, "usage", "away")
        [said] = await ask(await server.session("shop"), "Hello")
        with pytest.raises(AntiphonError, match="database failed"):
            await server._host.books.flush()
        await asyncio.to_thread(rename, "away", "usage")

    assert said.text == "You said: Hello"
    assert await stored("SELECT app, status FROM usage") == [("shop", "used")]


@on_both
async def test_usage_from_before_prices_stays_counted(api, db, endpoint):
    engine, own = sa.create_engine(parse_url(db)), {"company": "default"}
    with engine.begin() as connection:
        if connection.dialect.name == "postgresql":  # The fixture's has been migrated.
            connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "antiphon.server.database:migrations")
        command.upgrade(config, "0001")
        connection.execute(tables.app_versions.insert(), own | {"version": "v", "name": "shop", "definition": {}})
        row = {"id": "a" * 32, "app": "shop", "app_version": "v", "channel": "web", "token_hash": "h", "user": {}}
        connection.execute(tables.sessions.insert(), own | row)
        used = own | {"model": "default", "input_tokens": 70, "output_tokens": 5}
        connection.execute(tables.usage.insert(), [used | {"session": "a" * 32}, used | {"session": ""}])
    engine.dispose()
    endpoint.answers.append(saying("Hello."))
    api = await api(priced_shop(endpoint))

    usage = await api("GET", "/usage")
    assert [(each["app"], each["unpriced_tokens"], each["conversations"]) for each in usage["apps"]] == [
        ("", 75, 0),
        ("shop", 75, 1),
    ]
    [(key, tokens)] = await requests_of(api, session := f"/sessions/{'a' * 32}", "id", "input_tokens")
    assert (tokens, (await api("GET", f"{session}/requests/{key}"))["messages"]) == (70, [])
