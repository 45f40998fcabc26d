"""What goes wrong between nodes: one is taken for dead, says nothing, or writes at the same moment as another."""

import asyncio
import gc
import os
import signal
import threading

from antiphon import App
from antiphon.agents.events import UserSaid
from antiphon.client import Conversation
from antiphon.server.database import store
from antiphon.server.nodes import hold, holds
from antiphon.testing import ScriptedLine, ScriptedModel, ScriptedRecogniser, ScriptedSynthesiser
from tests.agents.scenes import calling, payments
from tests.apps import scripted_speech, shop
from tests.client import eventually
from tests.nodes.test_sessions import BY_OPERATOR, paying, said, slow_payments, sql, statuses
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


async def test_a_node_that_thaws_leaves_alone_the_write_that_its_successor_is_running(two, db, monkeypatch):
    pay, paid, done = slow_payments(confirm=False)
    stale, fresh = ScriptedModel(asyncio.Event()), ScriptedModel(calling("pay", amount=5), "Paid.")
    a, b = await two(paying(stale, pay), paying(fresh, pay))
    first = await a.running.connect()
    await first.send("message", id="1", text="Pay")
    await first.next("user")
    with monkeypatch.context() as frozen:
        frozen.setattr(node_of(a), "_hear", lambda *_: None)
        await sql(db, "UPDATE sessions SET holder = NULL")
        await b.running.connect(**first.resumption)
        await eventually(lambda: paid)

    node_of(a)._hear("")
    await first.next("tool", status="running")
    await asyncio.sleep(0.4)  # Longer than the pause before a refused result is written again.
    done.set()
    await first.next("agent")

    assert (statuses(first.frames), paid) == (["running", "done"], [5])


async def test_a_call_on_a_node_that_thaws_does_not_replace_the_one_that_has_replaced_it(two, db):
    ears = ScriptedRecogniser()
    a, b = await two(shop(speech=scripted_speech(ears, ScriptedSynthesiser(characters_per_second=200))))
    here = await a.running.server.session("shop")
    first = asyncio.create_task(here.call(old := ScriptedLine(ears)))
    await old.say("One")
    await eventually(lambda: len(here.history) == 2)
    await sql(db, "UPDATE sessions SET holder = NULL")

    there = await b.running.server.session("shop", id=here.id)
    second = asyncio.create_task(there.call(new := ScriptedLine(ears)))
    await new.say("Two")
    over, _ = await asyncio.wait([first, second], return_when=asyncio.FIRST_COMPLETED)

    assert over == {first}
    await eventually(lambda: len(there.history) == 4)
    assert not new.closed.is_set()
    new.hang_up()
    await second


async def test_an_approval_reaches_a_call_though_its_node_never_told_of_it(two, monkeypatch):
    """As when that node dies between its commit and its word."""
    monkeypatch.setattr("antiphon.server.queue.feeding.Queue._keep_worker", lambda _: asyncio.sleep(0))
    monkeypatch.setattr(holds, "SWEEP_S", 0.1)
    ears, (pay, paid) = ScriptedRecogniser(), payments(confirm=BY_OPERATOR)
    speech = scripted_speech(ears, ScriptedSynthesiser(characters_per_second=2000))
    a, b = await two(paying(ScriptedModel(calling("pay", amount=5), "Paid."), pay, speech=speech))
    session, line = await a.running.server.session("shop"), ScriptedLine(ears)
    call = asyncio.create_task(session.call(line))
    await line.say("Pay")
    await eventually(lambda: any(event.type == "question_heard" for event in session.history))

    monkeypatch.setattr(node_of(b), "tell", lambda *_: None)
    [waiting] = (await b("GET", "/approvals"))["approvals"]
    await b("POST", f"/approvals/{waiting['call']}", json={"approve": True, "operator": "desk"})

    await eventually(lambda: paid == [5])
    line.hang_up()
    await call


async def test_a_write_goes_on_when_every_node_loses_its_connection_at_once(two, db, monkeypatch):
    """As at a failover, after which the database has not just started."""
    monkeypatch.setattr(hold, "LOOK_S", 0.05)
    pay, paid, done = slow_payments(confirm=False)
    a, b = await two(*(paying(ScriptedModel(*calls, "Paid."), pay) for calls in ([calling("pay", amount=5)], [])))
    first = await a.running.connect()
    await first.send("message", id="1", text="Pay")
    await first.next("tool", status="running")
    second = await b.running.connect(**first.resumption)

    for api in (b, a):
        await sql(db, f"SELECT pg_terminate_backend(pid) FROM pg_locks WHERE {LOCK} = {node_of(api).id}")
        node_of(api).tell("anything")
        await eventually(lambda api=api: node_of(api).is_cut_off)
    await eventually(lambda: not node_of(a).is_cut_off)
    done.set()
    await second.next("agent")

    assert (statuses(second.frames), paid) == (["running", "done"], [5])


async def test_a_node_drops_its_chores_as_soon_as_the_database_is_late(two, db, monkeypatch, caplog):
    """Not only when psycopg has given up cancelling the query, by which time another node has them too."""
    node, began, dropped = node_of((await two(shop()))[0]), asyncio.Event(), []

    async def chore():
        began.set()
        try:
            await asyncio.Future()
        finally:
            dropped.append(caplog.text)

    doing = asyncio.create_task(node.alone("sweep", chore))
    await began.wait()
    [(backend,)] = await sql(db, f"SELECT pid FROM pg_locks WHERE {LOCK} = {node.id}")
    os.kill(backend, signal.SIGSTOP)
    try:
        with monkeypatch.context() as impatient:
            impatient.setattr("antiphon.server.nodes.node._ANSWER_S", 0.1)
            node.tell("anything")
            await eventually(lambda: dropped)
    finally:
        os.kill(backend, signal.SIGCONT)
        doing.cancel()

    assert "cut off from the database: it did not answer" in dropped[0]
    assert "cancellation" not in dropped[0]


async def test_a_client_sends_its_message_again_while_the_holder_does_not_answer(two, monkeypatch):
    monkeypatch.setattr(hold, "_HUSH_S", 0.1)
    monkeypatch.setattr(hold, "LOOK_S", 0.1)
    a, b = await two(shop(ScriptedModel(asyncio.Event())), shop())
    first = await a.running.connect()
    await first.send("message", id="1", text="One")
    await first.next("user")
    tickets = set()
    monkeypatch.setattr(node_of(a), "_hear", lambda *told: tickets.update(told[3:4] * ("hush" in told)))

    async with Conversation(f"{b.running.root}/apps/shop/", **first.resumption) as conversation:
        sending = asyncio.create_task(anext(conversation.send("Two")))
        await eventually(lambda: len(tickets) > 1 or sending.done())
        await a.running.stop()

        assert (await sending).text == "Two"


async def test_a_message_sent_to_two_nodes_does_not_cut_off_its_own_answer(two, db, monkeypatch):
    """The second has looked just before it was stored, and asks for silence after the first words."""
    rest, late = asyncio.Event(), []
    a, b = await two(shop(ScriptedModel(lambda _: ["It begins", rest, " and ends."])))
    client = await a.running.connect()
    await client.next("idle")
    await until(lambda: sql(db, f"UPDATE sessions SET holder = {node_of(a).id} WHERE holder IS NULL RETURNING 1"))
    monkeypatch.setattr(node_of(b), "tell", lambda *told: late.extend([told] * ("hush" in told)))
    again = asyncio.create_task(b.say(f"/sessions/{client.ready['session']}", "Well?", id="1"))
    await eventually(lambda: late)

    await client.send("message", id="1", text="Well?")
    await client.next("delta")
    node_of(a)._hear(*late[0])
    await client.send("ping")
    await client.next("pong")
    rest.set()

    assert (await client.next("agent"))["text"] == "It begins and ends."
    assert (await again)["text"] == "It begins and ends."


async def test_a_step_that_saves_is_taken_again_when_the_hold_is_lost_in_it(serve, db, monkeypatch):
    read, reads = store.SqlStore.read_saved, []

    async def read_saved(*given):
        if not reads:
            await sql(db, "UPDATE sessions SET holder = NULL")
        reads.append(given)
        assert len(reads) < 5, "It goes round and round."
        return await read(*given)

    monkeypatch.setattr(store.SqlStore, "read_saved", read_saved)
    steps = {"saving": {"save": "visits", "value": 1, "next": "telling"}, "telling": {"say": "Saved."}}
    client = await (await serve(App(name="shop", steps=steps))).connect()

    frames = await client.until("idle")
    assert (said(frames), [each for each in frames if each["type"] == "error"]) == ([("agent", "Saved.")], [])
