"""Which node does the queue's jobs."""

import asyncio

import psycopg
import pytest
import sqlalchemy as sa

from antiphon import App, Server, tool
from antiphon.server.database import engine
from antiphon.server.database.store import SqlStore
from antiphon.server.queue import share
from antiphon.server.queue.feeding import Queue
from tests.apps import shop
from tests.client import eventually
from tests.receiver import receiving
from tests.server.api_client import connect


def signing(name, signed, may_finish=None):
    @tool(confirm=False)
    async def sign(what: str):
        signed.append((name, what))
        await (may_finish.wait() if may_finish else asyncio.sleep(0))

    return App(
        name="shop", tools={"sign": sign}, steps={"it": {"tool": "sign", "args": {"what": "{{ trigger.input }}"}}}
    )


async def test_a_chat_gives_way_to_a_node_and_a_draining_node_to_one_that_had_never_opened_the_queue(
    serve, db, monkeypatch
):
    monkeypatch.setattr(share, "BEAT_S", 0.2)
    signed, may_finish = [], asyncio.Event()
    async with receiving() as receiver, Server([signing("chat", signed)], db=db) as chat:
        await chat.run("shop", "alone")
        first = await connect(serve, signing("first", signed, may_finish))
        await eventually(lambda: not chat._archive.store.queue._child)
        held_up = await chat._home.runs.request("shop", "beside a node", None, receiver.settings)
        await eventually(lambda: len(signed) == 2)

    first.running.server._archive.store.queue.drain()
    async with receiving() as receiver:
        later = await first.submit("while it drains", callback=receiver.settings)
        with monkeypatch.context() as unopened:
            unopened.setattr(Queue, "exists", lambda _: False)
            second = await connect(serve, signing("second", signed))
        await first.submit("heard of")

        assert (await receiver.next())["data"]["id"] == later
    may_finish.set()
    assert (await second.run(held_up))["status"] == "done"
    assert signed[:2] == [("chat", "alone"), ("first", "beside a node")]
    assert sorted(signed[2:]) == [("second", "heard of"), ("second", "while it drains")]


async def test_a_job_that_a_release_before_nodes_had_in_hand_is_done(serve, db, monkeypatch):
    signed = []
    with monkeypatch.context() as stopped:
        stopped.setattr(Queue, "_keep_worker", lambda _: asyncio.sleep(0))
        async with Server([signing("old", signed)], db=db) as old:
            run = await old._home.runs.request("shop", "left", None)
    with psycopg.connect(db) as connection:
        connection.execute("UPDATE antiphon_queue.workflow_status SET status = 'PENDING', executor_id = 'local'")

    api = await connect(serve, signing("new", signed))

    assert ((await api.run(run))["status"], signed) == ("done", [("new", "left")])


async def test_a_node_that_freezes_in_a_write_does_not_keep_the_sessions_row_locked(db, monkeypatch):
    monkeypatch.setattr(engine, "SILENCE_S", 1)
    async with Server([shop()], db=db) as server:
        session, store = await server.session("shop"), await SqlStore.open(db)
        with store.engine.connect() as frozen:
            frozen.execute(sa.text("SELECT FROM sessions FOR UPDATE"))

            async with asyncio.timeout(30):
                answers = [event.text async for event in session.send("Hello") if event.type == "agent"]

            with pytest.raises(sa.exc.DBAPIError):
                frozen.commit()
        await store.close()
    assert answers == ["You said: Hello"]
