"""Conversations and runs that have been kept for long enough are deleted, unless they still wait for something."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from antiphon import Agent, AntiphonError, App, Server
from antiphon.agents.events import Started
from antiphon.server import retention
from antiphon.server.background.mail.ledger import Cursor, Ledger
from antiphon.server.database import ageing, tables
from antiphon.server.queue import SCHEMA
from antiphon.testing import ScriptedModel
from tests.agents.scenes import calling, payments
from tests.apps import ask, shop
from tests.server.api_client import connect

pytestmark = pytest.mark.usefixtures("no_worker")
PLAIN = {"name": "plain", "steps": {"tell": {"say": "Hello"}}}


async def left_after(server, days):
    """The ids of the sessions that a sweep on that day leaves."""
    store, archives = server._archive.store, [company.archive for company in server._companies]
    await retention.Retention(store, server._config, lambda: archives).sweep(datetime.now(UTC) + timedelta(days=days))
    return await store.run(lambda db: set(db.execute(sa.select(tables.sessions.c.id)).scalars()))


def id_of(path):
    return path.rpartition("/")[2]


async def test_nothing_of_an_old_conversation_is_left_on_the_disk_but_its_usage(serve, stored, tmp_path):
    api = await connect(serve, shop(keep_days=30), config={"recordings": str(tmp_path / "calls")})
    session = await api.open(user={"id": "hushhush"})
    file = await api("POST", f"{session}/files", 201, params={"name": "a.txt"}, data=b"hushhush")
    await api.say(session, "hushhush", files=[file["id"]])
    recording = tmp_path / "calls/default" / id_of(session) / f"{time.time():.0f}000-9999999999.wav"
    recording.parent.mkdir(parents=True)
    recording.write_text("hushhush")
    assert len((await api("GET", "/conversations", params={"search": "hushhush"}))["conversations"]) == 1

    assert await left_after(api.running.server, 29) == {id_of(session)}
    assert await left_after(api.running.server, 31) == set()

    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"hushhush" in path.read_bytes()] == []
    assert await stored("SELECT session FROM usage") == [("",)]


async def test_a_running_server_sweeps_by_itself_and_tells_a_client_that_is_still_there(serve, monkeypatch):
    monkeypatch.setattr(retention, "FIRST_S", 0)
    monkeypatch.setattr(retention, "EVERY_S", 0.02)
    client = await (await serve(shop(keep_days=0.1 / 86_400))).connect()

    assert await client.until("ended")


@pytest.mark.parametrize(
    ("config", "kept"),
    [({}, [3, 2, 2, 1]), ({"keep_days": 20}, [3, 2, 1, 0]), ({"max_keep_days": 20}, [3, 2, 0, 0])],
)
async def test_the_host_has_a_default_and_a_ceiling_which_also_hold_for_apps_that_are_not_served(db, config, kept):
    apps = [App(**PLAIN | {"name": name}, keep_days=days) for name, days in (("a", 10), ("b", 30), ("c", None))]
    async with Server(apps, db=db) as server:
        for app in apps:
            await (await server.session(app.name)).wait()
    async with Server([], db=db, config=config) as server:
        left = [len(await left_after(server, days)) for days in (5, 15, 25, 35)]

    assert left == kept


async def test_a_deleted_app_leaves_nothing_of_what_its_mail_triggers_knew(serve):
    api = await connect(serve, shop())
    await api("POST", "/apps", 201, json={"definition": PLAIN})
    ledgers = [Ledger(api.running.server._archive, app, "inbox") for app in ("plain", "plain2")]
    for ledger in ledgers:
        await ledger.note(Cursor(mailbox="ann at example.com", validity=1, old=0), ["seen"])
    await api("DELETE", "/apps/plain", 204)

    assert [await ledger.known(["seen"]) for ledger in ledgers] == [set(), {"seen"}]


async def test_an_apps_latest_time_holds_after_it_is_deleted_and_for_its_drafts(serve):
    api = await connect(serve, shop())
    await api("POST", "/apps", 201, json={"definition": PLAIN | {"keep_days": 1}})
    await (await api.running.server.session("plain")).wait()
    await api("POST", "/apps/plain/draft", json={"definition": PLAIN})
    await (await api.running.server.session("plain.draft")).wait()
    await api("PUT", "/apps/plain", json={"definition": PLAIN | {"keep_days": 10}})
    await api("DELETE", "/apps/plain", 204)

    assert [len(await left_after(api.running.server, days)) for days in (9, 11)] == [2, 0]


async def test_a_key_that_may_not_delete_conversations_cannot_shorten_their_time(serve):
    api = await connect(serve, shop(), config={"keep_days": 20})
    key = (await api("POST", "/keys", 201, json={"name": "deploy", "scopes": ["build"]}))["key"]
    builder = {"headers": {"Authorization": f"Bearer {key}"}}
    await api("POST", "/apps", 201, json={"definition": PLAIN | {"keep_days": 1}}, **builder)
    await api("PUT", "/apps/plain", json={"definition": PLAIN | {"keep_days": 30}}, **builder)
    await (await api.running.server.session("plain")).wait()

    assert "`talk`" in (await api("PUT", "/apps/plain", 403, json={"definition": PLAIN}, **builder))["message"]
    await api("POST", "/apps/plain/versions/1/restore", 403, **builder)
    await api("DELETE", "/apps/plain", 204, **builder)
    await api("POST", "/apps", 403, json={"definition": PLAIN | {"keep_days": 1}}, **builder)
    assert len(await left_after(api.running.server, 29)) == 1

    await api("POST", "/apps", 201, json={"definition": PLAIN | {"keep_days": 1}})
    assert await left_after(api.running.server, 29) == set()


@pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
async def test_what_still_waits_is_kept_until_it_is_over(serve, receiver, monkeypatch):
    monkeypatch.setattr(ageing, "BATCH", 2)
    (pay, _), finish = payments(confirm=True), asyncio.Event()
    script = {"Pay": calling("pay", amount=5), "Think": [finish, "Done."], "Bye": calling("end_call")}
    model = ScriptedModel(lambda request: script.get(request.messages[-1]["content"], "Yes."))
    clerk = Agent(dialogue=True, tools=[pay, "end_call"])
    api = await connect(serve, shop(model, agents={"clerk": clerk}, keep_days=1, webhook=receiver.settings))
    server, (asking, taken, thinking, unreported, idle) = api.running.server, [await api.open() for _ in range(5)]
    [question] = (await api.say(asking, "Pay"))["confirmations"]
    await api("POST", f"{taken}/takeover", 204, json={})
    await api.say(unreported, "Bye")
    await api.say(idle, "Hello")
    run, reply = await api.submit("Do it"), asyncio.create_task(api.say(thinking, "Think"))
    while len(model.requests) < 4:  # noqa: ASYNC110
        await asyncio.sleep(0.005)

    assert await left_after(server, 2) == {run, *map(id_of, (asking, taken, thinking, unreported))}

    finish.set()
    await reply
    await api("POST", f"{asking}/confirm", json={"call": question["call"], "approve": False})
    await api("POST", f"{taken}/handback", 204, json={})
    jobs = f"{SCHEMA}." * bool(server._archive.store.node.id) + "workflow_status"
    await server._archive.store.run(lambda db: db.exec_driver_sql(f"UPDATE {jobs} SET status = 'SUCCESS'"))
    while await left_after(server, 2) != {run}:  # noqa: ASYNC110 (a node lets go of a session a moment later)
        await asyncio.sleep(0.02)


async def test_a_user_who_comes_back_during_the_sweep_loses_nothing(db, monkeypatch):
    async with Server([shop(keep_days=1)], db=db) as server:
        await ask(session := await server.session("shop"), "Hello")
        delete = retention.Retention._delete

        async def after_a_message(*arguments):
            await ask(session, "I am back")
            return await delete(*arguments)

        monkeypatch.setattr(retention.Retention, "_delete", after_a_message)

        assert await left_after(server, 2) == {session.id}
        assert "ended" not in [event.type for event in session.history]


async def test_a_time_that_is_corrected_during_the_sweep_saves_the_rest(serve, monkeypatch):
    api, delete = await connect(serve, shop()), retention.Retention._delete
    await api("POST", "/apps", 201, json={"definition": PLAIN | {"keep_days": 3}})
    for _ in range(3):
        await (await api.running.server.session("plain")).wait()

    async def and_correct(*arguments):
        await api("PUT", "/apps/plain", json={"definition": PLAIN | {"keep_days": 30}})
        return await delete(*arguments)

    monkeypatch.setattr(ageing, "BATCH", 1)
    monkeypatch.setattr(retention.Retention, "_delete", and_correct)

    assert len(await left_after(api.running.server, 4)) == 2


async def test_a_session_that_ended_in_a_long_wait_is_not_kept_until_that_would_have_been_over(serve):
    api = await connect(serve, shop())
    await api(
        "POST", "/apps", 201, json={"definition": PLAIN | {"steps": {"rest": {"wait": "90 days"}}, "keep_days": 1}}
    )
    run = await api.running.server._archive.session(await api.running.server._home.runs.request("plain", None, None))
    await run.intervene(lambda: [Started()])
    await run.settle()
    assert await left_after(api.running.server, 2) == {run.id}

    await api("POST", f"/runs/{run.id}/cancel")

    assert await left_after(api.running.server, 2) == set()


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
async def test_a_dead_nodes_session_goes_although_no_node_serves_its_app_any_more(db):
    async with Server([App(**PLAIN, keep_days=1)], db=db) as server:
        await (await server.session("plain")).wait()
        dead = server._archive.store.node.id
    async with Server([], db=db) as server:
        for holder, left in ((server._archive.store.node.id, 1), (dead, 0)):
            await server._archive.store.run(
                lambda db, by=holder: db.execute(tables.sessions.update().values(holder=by))
            )
            assert len(await left_after(server, 2)) == left


def test_true_is_not_taken_for_one_day():
    with pytest.raises(ValueError, match="should be a number of days"):
        App(**PLAIN, keep_days=True)
    for key in ("keep_days", "max_keep_days"):
        with pytest.raises(AntiphonError, match="should be a number of days"):
            Server([], config={key: True})


async def test_a_removed_knowledge_base_is_kept_for_the_same_time(serve, stored):
    api, base = await connect(serve, shop()), {"embeddings": False}
    await api("POST", "/apps", 201, json={"definition": PLAIN | {"knowledge": {"old": base, "new": base}}})
    for name in ("old", "new"):
        path = f"/apps/plain/knowledge/{name}/documents"
        await api.request("POST", path, params={"name": "a.txt", "wait": "true"}, data=name.encode())
    await api("PUT", "/apps/plain", json={"definition": PLAIN | {"knowledge": {"new": base}, "keep_days": 10}})

    await left_after(api.running.server, 9)
    assert len(await stored("SELECT 1 FROM uploads")) == 2
    await left_after(api.running.server, 11)
    assert await stored("SELECT content FROM uploads UNION ALL SELECT text FROM passages") == [(b"new",), ("new",)]
