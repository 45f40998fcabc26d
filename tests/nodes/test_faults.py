"""What goes wrong between nodes: one is taken for dead, says nothing, or writes at the same moment as another."""

import asyncio
import gc
import threading

from antiphon.agents.events import UserSaid
from antiphon.server.database import store
from antiphon.testing import ScriptedModel
from tests.agents.scenes import calling, payments
from tests.apps import shop
from tests.nodes.test_sessions import paying, sql
from tests.sip.waiting import until

LOCK = "locktype = 'advisory' AND classid::bigint << 32 | objid::bigint"


def node_of(api):
    return api.running.server._archive.store.node


async def test_two_nodes_that_write_at_the_same_moment_do_not_deadlock(two, db, monkeypatch, caplog):
    go_on, has_checked, is_let_through = asyncio.Event(), threading.Event(), threading.Event()
    a, b = await two(shop(ScriptedModel([go_on, "Yes."], "Yes.")))
    client = await a.running.connect()
    await client.send("message", id="1", text="Well?")
    await client.next("user")
    there = (await b.running.server.session("shop", id=client.ready["session"]))._session

    def write_events(*given, write=store.write_events):
        if not has_checked.is_set():
            has_checked.set()
            is_let_through.wait(30)
        write(*given)

    monkeypatch.setattr(store, "write_events", write_events)
    go_on.set()
    await asyncio.to_thread(has_checked.wait)
    writing = asyncio.create_task(there.log.append(UserSaid(id="2", text="Sure?")))
    await until(
        lambda: sql(
            db, "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )
    )
    is_let_through.set()

    await asyncio.wait([writing])
    assert "deadlock" not in caplog.text
    assert [event.type for event in there.log.events[:3]] == ["user", "agent", "user"]


async def test_a_session_that_is_deleted_with_a_question_open_leaves_the_other_nodes_memory(two):
    pay, _ = payments(confirm=True)
    a, b = await two(paying(ScriptedModel(calling("pay", amount=5)), pay))
    client = await a.running.connect()
    await client.ask("Pay")
    session = client.ready["session"]
    await b.running.server.session("shop", id=session)

    await b("DELETE", f"/sessions/{session}", 204)
    await client.next("ended")
    await client.socket.close()

    live = a.running.server._served["shop"].sessions._live
    await until(lambda: gc.collect() >= 0 and session not in live)
