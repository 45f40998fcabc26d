"""The end of a session: by expiry or after a crash, and the webhook that reports it."""

import asyncio
import contextlib
from unittest import mock

import pytest

from antiphon import Agent, App, Server, tool
from antiphon.server import recordings
from antiphon.server.background import dispatch
from antiphon.server.storage import ledger
from antiphon.testing import ScriptedModel
from tests.agents.scenes import calling, payments
from tests.apps import ask, shop
from tests.client import eventually
from tests.receiver import SECRET, receiving

ENDING = {"agents": {"clerk": Agent(next="done")}, "steps": {"done": {"end": True}}}


@pytest.fixture
async def receiver():
    async with receiving() as receiver:
        yield receiver


async def test_the_transcript_and_outcome_are_posted_once_and_signed(db, receiver, stored):
    async with Server([shop(webhook=receiver.settings, **ENDING)], db=db) as server:
        await ask(session := await server.session("shop", user={"id": "42"}), "Привет")
        message = await receiver.next()
        while await stored("SELECT 1 FROM workflow_status WHERE status != 'SUCCESS'"):  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    data = message["data"]
    assert (message["type"], data["id"], data["outcome"], data["user"]) == (
        "session.ended",
        session.id,
        "end",
        {"id": "42"},
    )
    assert [event.get("text") for event in data["events"]] == ["Привет", "You said: Привет", None]
    assert len(receiver.ids) == 1
    assert SECRET not in str(await stored("SELECT definition FROM app_versions"))


async def test_it_is_tried_again_under_the_same_id_across_a_restart(db, receiver, monkeypatch, caplog):
    monkeypatch.setattr(dispatch, "RETRIES_S", (0.05, 1))
    receiver.statuses += [500, 307]
    app = shop(webhook=receiver.settings, **ENDING)
    async with Server([app], db=db) as server:
        await ask(await server.session("shop"), "Hello")
        await eventually(lambda: "answered 307" in caplog.text)

    async with Server([app], db=db):
        await receiver.next()

    assert receiver.ids == [receiver.ids[0]] * 3


async def test_it_waits_for_a_tool_that_outlives_the_session(db, receiver):
    started, may_finish = asyncio.Event(), asyncio.Event()

    @tool(confirm=False)
    async def book():
        started.set()
        await may_finish.wait()

    app = shop(ScriptedModel(calling("book")), webhook=receiver.settings, agents={"clerk": Agent(tools=[book])})
    async with Server([app], db=db) as server:
        session = (await server.session("shop"))._session
        await session.accept("Book it")
        await started.wait()
        await session.end("hung_up")
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(eventually(lambda: receiver.ids), 0.6)
        may_finish.set()

        assert (await receiver.next())["data"]["events"][-1]["status"] == "done"


async def test_it_waits_for_a_recording_that_another_node_has_yet_to_store(db, receiver, tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "_LOOK_S", 0.01)
    config = {"storage": {"folder": str(tmp_path / "kept")}, "recordings": str(tmp_path / "calls")}
    async with Server([shop(webhook=receiver.settings)], db=db, config=config) as server:
        store, session = server._archive.store, (await server.session("shop"))._session
        key = f"default/{session.id}/1700000000000-4000000000.wav"
        await store.run(lambda db: ledger.give(db, key, session.id))  # As a call's node does when it begins.
        with mock.patch.object(store.storage.objects, "has", wraps=store.storage.objects.has) as looks:
            await session.end("hung_up")
            await eventually(lambda: looks.call_count > 1 or receiver.ids)
        assert not receiver.ids

        await store.storage.objects.put(key, b"RIFF")
        assert [each["id"] for each in (await receiver.next())["data"]["recordings"]] == ["1700000000000"]


async def test_a_tool_that_a_restart_cut_off_is_reported_as_unknown(db, receiver, monkeypatch):
    monkeypatch.setattr("antiphon.server.server._TOOLS_GRACE_S", 0)
    pay, paid = payments(seconds=600, confirm=False)
    app = shop(ScriptedModel(calling("pay", amount=5)), webhook=receiver.settings, agents={"a": Agent(tools=[pay])})
    async with Server([app], db=db) as server:
        session = (await server.session("shop"))._session
        await session.accept("Pay")
        await eventually(lambda: paid)
        await session.end("hung_up")

    async with Server([app], db=db):
        assert ((await receiver.next())["data"]["events"][-1]["status"], paid) == ("unknown", [5])


async def test_sessions_that_are_deleted_as_they_end_do_not_stop_the_next_reports(db, receiver):
    async with Server([shop(webhook=receiver.settings, **ENDING)], db=db) as server:
        for pause in range(30):
            await ask(session := await server.session("shop"), "Forget me")
            await asyncio.sleep(pause / 5000)
            await server._archive.delete(session.id)
        await ask(kept := await server.session("shop"), "Keep me")

        await eventually(lambda: f"ended_{kept.id}" in receiver.ids)


async def test_a_quiet_chat_expires_even_if_it_was_left_before_a_restart(db, receiver):
    async with Server([shop(webhook=receiver.settings)], db=db) as server:
        await ask(await server.session("shop"), "Hello")

    async with Server([shop(webhook=receiver.settings, expires_s=0.2)], db=db):
        assert (await receiver.next())["data"]["outcome"] == "expired"


async def test_a_call_that_a_crash_cut_off_is_ended_at_the_next_start_and_a_chat_is_not(db, serve, receiver):
    async with Server([app := shop(webhook=receiver.settings, greeting="Hello.")], db=db) as server:
        chat = await server.session("shop")
        trigger = {"type": "call", "direction": "outbound", "to": "+15550101"}
        await server._served["shop"].sessions.open("sip", trigger=trigger)

    running = await serve(app)

    data = (await receiver.next())["data"]
    assert (data["outcome"], data["call"]["outcome"], len(data["events"])) == ("interrupted", "unknown", 1)
    assert await ask(await running.server.session("shop", id=chat.id), "Still there?")


def test_a_secret_that_the_receiver_could_not_use_is_refused():
    with pytest.raises(ValueError, match="openssl rand -base64 32"):
        App(name="shop", agents={"clerk": Agent()}, webhook={"url": "https://shop.example", "secret": "hunter2"})
