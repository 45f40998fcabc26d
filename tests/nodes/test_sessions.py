"""One conversation, whichever nodes its user, its operator and its call are on."""

import asyncio

import psycopg

from antiphon import Agent, tool
from antiphon.server.nodes import holds
from antiphon.testing import ScriptedLine, ScriptedModel, ScriptedRecogniser, ScriptedSynthesiser
from tests.agents.scenes import calling, payments
from tests.apps import dialogue, scripted_speech, shop
from tests.client import eventually

BY_OPERATOR = {"text": "Pay?", "by": "operator"}


def paying(model, pay, **settings):
    return shop(model, agents={"clerk": Agent(tools=["pay"], dialogue=True)}, tools={"pay": pay}, **settings)


def slow_payments(**settings):
    paid, done = [], asyncio.Event()

    @tool(**settings)
    async def pay(amount: int):
        paid.append(amount)
        await done.wait()
        return "paid"

    return pay, paid, done


def said(frames):
    return [(frame["type"], frame["text"]) for frame in frames if frame["type"] in ("user", "agent")]


def statuses(frames):
    return [frame["status"] for frame in frames if frame["type"] == "tool"]


def streamed(frames):
    return "".join(frame["text"] for frame in frames if frame["type"] == "delta")


async def sql(db, query):
    async with await psycopg.AsyncConnection.connect(db, autocommit=True) as connection:
        cursor = await connection.execute(query)
        return await cursor.fetchall() if cursor.description else None


async def released(db):
    async with asyncio.timeout(30):
        while await sql(db, "SELECT holder FROM sessions") != [(None,)]:  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_a_conversation_goes_back_and_forth_between_nodes_and_an_idle_one_is_held_by_neither(two, db):
    a, b = await two(shop(greeting="Hello."))
    first = await a.running.connect()
    await first.next("idle")
    second = await b.running.connect(**first.resumption)

    for client, text in ((second, "One"), (first, "Two"), (second, "Three")):
        await client.ask(text)
    await first.next("agent", text="You said: Three")
    await first.next("idle")

    turns = [pair for text in ("One", "Two", "Three") for pair in (("user", text), ("agent", f"You said: {text}"))]
    assert said(first.frames) == said(second.frames) == [("agent", "Hello."), *turns]
    await released(db)


async def test_the_model_is_asked_while_the_session_is_taken_and_its_answer_shown_once_the_message_is_stored(two, db):
    a, _ = await two(shop(model := ScriptedModel(["Hello."])))
    client = await a.running.connect()
    await client.next("idle")
    await released(db)

    async with await psycopg.AsyncConnection.connect(db) as slow:
        await slow.execute("SELECT FROM sessions FOR UPDATE")
        await client.send("message", text="Hi")
        await eventually(lambda: model.requests)

    await client.next("agent")
    assert next(each["type"] for each in client.frames if "text" in each) == "user"
    assert (said(client.frames), len(model.requests)) == ([("user", "Hi"), ("agent", "Hello.")], 1)


async def test_a_client_that_reconnects_elsewhere_in_mid_reply_gets_all_of_it_as_it_comes(two):
    more, rest = asyncio.Event(), asyncio.Event()
    model = ScriptedModel(["ё" * 2000 + " begins", more, " and goes on", rest, " to its end."])
    a, b = await two(shop(model))
    first = await a.running.connect()
    await first.send("message", id="1", text="Tell me")
    await eventually(lambda: model.requests)
    while not streamed(first.frames).endswith("begins"):
        await first.next("delta")
    await first.socket.close()

    second = await b.running.connect(**first.resumption)
    while not streamed(second.frames).endswith("begins"):
        await second.next("delta")
    more.set()
    while not streamed(second.frames).endswith("goes on"):
        await second.next("delta")
    rest.set()
    await second.next("idle")

    whole = "ё" * 2000 + " begins and goes on to its end."
    assert said(second.frames) == [("user", "Tell me"), ("agent", whole)]
    assert whole.startswith(streamed(second.frames))
    assert len(model.requests) == 1


async def test_a_message_on_one_node_interrupts_the_reply_on_another(two):
    model = ScriptedModel(["One moment", asyncio.Event()], "As you wish.")
    a, b = await two(shop(model))
    first = await a.running.connect()
    await first.send("message", id="1", text="Tell me")
    while streamed(first.frames) != "One moment":
        await first.next("delta")

    second = await b.running.connect(**first.resumption)
    await second.ask("Never mind")

    assert [text for _, text in said(second.frames)] == ["Tell me", "One moment", "Never mind", "As you wish."]
    assert [role for role, _ in dialogue(model.requests[1])] == ["user", "assistant", "user"]


async def test_one_message_sent_to_both_nodes_at_once_is_answered_once(two):
    model = ScriptedModel(lambda _: "Yes.")
    a, b = await two(shop(model))
    session = await a.open()

    for number in range(10):
        replies = await asyncio.gather(*(node.say(session, "Well?", id=str(number)) for node in (a, b)))
        assert [reply["text"] for reply in replies] == ["Yes.", "Yes."]

    assert said((await b("GET", session))["events"]) == [("user", "Well?"), ("agent", "Yes.")] * 10


async def test_a_confirmation_approved_on_both_nodes_at_once_runs_once(two):
    pay, paid = payments(confirm=True)
    model = ScriptedModel(
        lambda request: "Paid." if request.messages[-1]["role"] == "tool" else calling("pay", amount=5)
    )
    a, b = await two(paying(model, pay))

    for count in range(1, 6):
        [asked] = (await a.say(session := await a.open(), "Pay"))["confirmations"]
        decision = {"call": asked["call"], "approve": True}
        replies = await asyncio.gather(*(node("POST", f"{session}/confirm", json=decision) for node in (a, b)))
        assert ([reply["text"] for reply in replies], paid) == (["Paid.", "Paid."], [5] * count)


async def test_a_tool_that_runs_on_a_live_node_is_not_declared_unknown_by_another(two):
    pay, paid, done = slow_payments(confirm=False)
    a, b = await two(paying(ScriptedModel(calling("pay", amount=5), "Paid."), pay))
    first = await a.running.connect()
    await first.send("message", id="1", text="Pay")
    await first.next("tool", status="running")

    second = await b.running.connect(**first.resumption)
    await second.send("ping")
    await second.next("pong")
    done.set()
    await second.next("idle")

    assert (statuses(second.frames), said(second.frames)[-1], paid) == (["running", "done"], ("agent", "Paid."), [5])


async def test_an_approval_and_an_operators_words_on_one_node_reach_the_call_on_another(two, monkeypatch):
    monkeypatch.setattr("antiphon.server.queue.feeding.Queue._keep_worker", lambda _: asyncio.sleep(0))
    ears, voice = ScriptedRecogniser(), ScriptedSynthesiser(characters_per_second=200)
    pay, paid = payments(confirm=BY_OPERATOR)
    model = ScriptedModel(
        lambda request: "Paid." if request.messages[-1]["role"] == "tool" else calling("pay", amount=5)
    )
    elsewhere = ScriptedModel()
    a, b = await two(*(paying(each, pay, speech=scripted_speech(ears, voice)) for each in (model, elsewhere)))
    session, line = await a.running.server.session("shop"), ScriptedLine(ears)
    call = asyncio.create_task(session.call(line))
    await line.say("Pay")
    await eventually(lambda: any(event.type == "confirmation" for event in session.history))

    [waiting] = (await b("GET", "/approvals"))["approvals"]
    await b("POST", f"/approvals/{waiting['call']}", json={"approve": True, "operator": "desk"})
    await eventually(lambda: "Paid." in voice.texts)
    await b("POST", f"/sessions/{session.id}/takeover", 204, json={"operator": "desk"})
    await b("POST", f"/sessions/{session.id}/takeover/messages", 204, json={"operator": "desk", "text": "I am here."})
    await eventually(lambda: "I am here." in voice.texts)
    await b("DELETE", f"/sessions/{session.id}", 204)
    await call

    assert (paid, elsewhere.requests) == ([5], [])


async def test_a_call_on_another_node_replaces_the_first_and_a_socket_on_the_first_follows_it(two):
    ears, voices = ScriptedRecogniser(), [ScriptedSynthesiser(characters_per_second=200) for _ in range(2)]
    a, b = await two(*(shop(speech=scripted_speech(ears, voice)) for voice in voices))
    client = await a.running.connect()
    here, there = [await node.running.server.session("shop", id=client.ready["session"]) for node in (a, b)]
    first = asyncio.create_task(here.call(old := ScriptedLine(ears)))
    await old.say("One")
    await client.next("agent")

    second = asyncio.create_task(there.call(new := ScriptedLine(ears)))
    await first
    await new.say("Two")
    frames = await client.until("agent", text="You said: Two")
    new.hang_up()
    await second

    assert ["Two" in "".join(voice.texts) for voice in voices] == [False, True]
    assert {"type": "state", "state": "speaking"} in frames


async def test_a_node_that_has_lost_its_hold_stores_nothing_of_its_reply(two, db, monkeypatch):
    """As when it was frozen for long enough to be taken for dead."""
    pay, paid = payments(confirm=False)
    thawed = asyncio.Event()
    stale, fresh = ScriptedModel([thawed, calling("pay", amount=5)]), ScriptedModel(calling("pay", amount=5), "Paid.")
    a, b = await two(paying(stale, pay), paying(fresh, pay))
    first = await a.running.connect()
    await first.send("message", id="1", text="Pay")
    await first.next("user")
    await sql(db, "UPDATE sessions SET holder = NULL")
    monkeypatch.setattr("antiphon.server.nodes.hold.SharedHold.hear", lambda *_: None)

    second = await b.running.connect(**first.resumption)
    await second.next("agent")
    thawed.set()
    frames = await first.until("agent")

    events = (await a("GET", f"/sessions/{first.ready['session']}"))["events"]
    assert (paid, [each["type"] for each in events]) == ([5], ["user", "tool", "tool", "agent"])
    assert "error" not in [frame["type"] for frame in frames]


async def test_a_reply_that_a_stopped_node_left_is_given_with_no_client_there(two, monkeypatch):
    monkeypatch.setattr(holds, "SWEEP_S", 0.1)
    a, b = await two(shop(ScriptedModel(asyncio.Event())), shop(model := ScriptedModel("Here.")))
    client = await a.running.connect()
    await client.send("message", id="1", text="Anyone?")
    await client.next("user")
    await client.socket.close()

    await a.running.stop()

    await eventually(lambda: model.requests)
    second = await b.running.connect(**client.resumption)
    assert said(await second.until("idle")) == [("user", "Anyone?"), ("agent", "Here.")]


async def test_a_release_that_a_crash_of_the_database_has_undone_is_made_again(two, db, monkeypatch):
    monkeypatch.setattr(holds, "SWEEP_S", 0.1)
    a, b = await two(shop())
    session = await b.open()
    await sql(db, f"UPDATE sessions SET holder = {a.running.server._archive.store.node.id}")

    assert (await b.say(session, "Hello"))["text"] == "You said: Hello"


async def test_nodes_carry_on_when_the_database_drops_every_connection(two, db):
    a, b = await two(shop())
    first = await a.running.connect()
    second = await b.running.connect(**first.resumption)
    await first.ask("One")

    others = "datname = current_database() AND pid <> pg_backend_pid()"
    await sql(db, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    await first.ask("Two")

    assert (await second.next("agent", text="You said: Two"))["seq"] == 4


async def test_a_chore_is_done_by_one_node_and_passes_to_the_other_when_that_stops(two):
    apis, doing = await two(shop()), []

    async def chore(name):
        doing.append(name)
        await asyncio.Future()

    nodes = [api.running.server._archive.store.node for api in apis]
    first = asyncio.create_task(nodes[0].alone("sweep", lambda: chore("a")))
    await eventually(lambda: doing)
    second = asyncio.create_task(nodes[1].alone("sweep", lambda: chore("b")))
    await nodes[1].alone("another", lambda: asyncio.sleep(0))
    assert doing == ["a"]

    first.cancel()
    await eventually(lambda: doing == ["a", "b"])
    second.cancel()
    await asyncio.wait([first, second])
