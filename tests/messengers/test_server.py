"""Messengers through a crash, by Telegram's webhook, and with settings that are wrong."""

import asyncio
import contextlib
import json
import logging

import pytest

from antiphon import AntiphonError, App, Server
from antiphon.channels.messengers.telegram import receiving
from antiphon.server.queue.feeding import Queue
from tests.apps import dialogue, shop
from tests.command import serving
from tests.endpoint import chunk, saying
from tests.messengers.desk import desk_with_fakes, text_of


@pytest.fixture
async def fresh():
    async with desk_with_fakes() as (desk, stack):
        desk.stack = stack
        yield desk
        assert [each for fake in desk.fakes for each in fake.violations] == []


@pytest.fixture
def no_worker(monkeypatch):
    monkeypatch.setattr(Queue, "_keep_worker", lambda _: asyncio.sleep(0))
    monkeypatch.setattr(receiving, "_FIRST_PAUSE_S", 0.01)


async def test_whatever_a_kill_cuts_off_is_answered_once_after_the_restart(fresh, endpoint, tmp_path):
    writing, thinking = asyncio.Event(), asyncio.Event()

    async def hang(_):
        thinking.set()
        await asyncio.Future()

    channels = fresh.channels(telegram={"gather_ms": 0}, whatsapp={"gather_ms": 0})
    app = {"name": "shop", "models": {"default": endpoint.settings}, "agents": {"clerk": {}}, "channels": channels}
    (tmp_path / "app.yaml").write_text(json.dumps(app))
    in_flight, throttled, mid_reply, away = (fresh.telegram.person() for _ in range(4))
    just_stored = fresh.whatsapp.person()
    body = fresh.whatsapp.envelope(just_stored.message("text", {"body": "Hello"}))

    async def start():
        process, _ = await fresh.stack.enter_async_context(serving("serve", "app.yaml", folder=tmp_path))
        fresh.whatsapp.webhook = (await process.stdout.readline()).decode().split()[-1]
        return process

    process = await start()
    endpoint.answers += [saying("Once."), saying("Later."), [chunk(content="Half"), hang]]
    fresh.telegram.fail(in_flight, writing)
    fresh.telegram.fail(throttled, *[429] * 100)
    await in_flight.say("Hello")
    await in_flight.next()
    await throttled.say("Hello")
    while b"429" not in await process.stderr.readline():
        pass
    await mid_reply.say("Hello")
    await thinking.wait()
    endpoint.answers.append([hang])
    assert await fresh.whatsapp.deliver(body) == 200
    process.kill()
    await process.wait()
    await away.say("Hello")
    fresh.telegram._faults.clear()
    endpoint.answers[:] = [saying("After.")] * 4  # One may go to a request that was sent just before the kill.

    await start()

    assert await fresh.whatsapp.deliver(body) == 200
    people = throttled, mid_reply, away, just_stored
    assert [text_of(await each.next()) for each in people] == ["Later.", "After.", "After.", "After."]
    endpoint.answers[:] = [saying("Last.")] * 5
    for person in (in_flight, *people):
        await person.say("More")
    assert [text_of(await each.next()) for each in (in_flight, *people)] == ["Last."] * 5


async def test_by_webhook_a_flow_that_asks_first_does_not_take_hello_for_its_answer(fresh, caplog):
    ann, bob, stranger = (fresh.telegram.person() for _ in range(3))
    own = {"webhook_secret": "s" * 16, "allow": [ann.id, bob.id], "fresh_after_s": 1.5}
    steps = {"name": {"ask": "Your name?", "next": "hi"}, "hi": {"say": "Hi, {{ previous }}.", "next": "clerk"}}
    app = shop(fresh.model, greeting="Welcome.", start="name", steps=steps, channels=fresh.channels(telegram=own))
    await fresh.start(fresh.stack, app)
    await fresh.telegram.until(lambda: fresh.telegram.webhook)

    async def say(person, text, count):
        await person.say(text, times=2)
        return [(await person.next())["text"] for _ in range(count)]

    await stranger.say("Hello")
    assert await say(bob, "/start", 2) == await say(ann, "Hello", 2) == ["Welcome.", "Your name?"]
    assert await say(ann, "Ann", 1) == ["Hi, Ann."]
    for secret in ({}, {"X-Telegram-Bot-Api-Secret-Token": "t" * 16}):
        assert (await fresh.http.post(fresh.telegram.webhook, json={}, headers=secret)).status == 401
    assert (stranger.received, f"user {stranger.id} is not answered" in caplog.text) == ([], True)

    await asyncio.sleep(1.5)
    assert await say(ann, "Me again", 2) == ["Welcome.", "Your name?"]
    assert [each["outcome"] for each in await fresh.sessions(f"telegram:{ann.id}")] == [None, "expired"]


async def test_a_message_that_cannot_be_stored_is_not_acknowledged(fresh, no_worker, db, stored):
    await fresh.start(fresh.stack, fresh.app(fresh.channels(telegram={}, whatsapp={})), db)
    await fresh.server._archive.store.queue.open()
    await stored("ALTER TABLE inbox RENAME TO away")

    await fresh.telegram.person().say("Hello")
    assert await fresh.whatsapp.person().say("Hello") == 503
    assert len(fresh.telegram.pending) == 1

    await stored("ALTER TABLE away RENAME TO inbox")
    await fresh.telegram.until(lambda: not fresh.telegram.pending)
    assert await stored("SELECT count(*) FROM inbox") == [(1,)]


async def test_a_new_bot_s_messages_are_not_taken_for_the_old_one_s_again(fresh, no_worker, db, stored):
    sender = {"id": 42, "first_name": "Ann"}
    first = {"message_id": 1, "date": 1, "chat": {"id": 42, "type": "private"}, "from": sender, "text": "/start"}

    for token in ("1:old", "2:new"):
        fresh.telegram.token = token
        async with contextlib.AsyncExitStack() as stack:
            await fresh.start(stack, fresh.app(fresh.channels(telegram={})), db)
            await fresh.telegram.deliver({"message": first})
            await fresh.telegram.until(lambda: not fresh.telegram.pending)

    assert await stored("SELECT count(*) FROM inbox") == [(2,)]


@pytest.mark.parametrize(("webhook", "is_own"), [("/old/apps/shop/telegram", True), ("/crm", False)])
async def test_polling_removes_the_app_s_own_webhook_and_no_other(fresh, no_worker, caplog, webhook, is_own):
    fresh.telegram.webhook = fresh.telegram.url + webhook

    await fresh.start(fresh.stack, fresh.app(fresh.channels(telegram={})))

    await fresh.telegram.until(lambda: not fresh.telegram.webhook or "another service's webhook" in caplog.text)
    assert (fresh.telegram.webhook is None) == is_own
    assert (await fresh.http.post(f"{fresh.running.url}telegram", json={})).status == 401


async def test_a_wrong_token_is_reported_once_and_not_shown(fresh, no_worker, caplog):
    caplog.set_level(logging.DEBUG)

    await fresh.start(fresh.stack, fresh.app(fresh.channels(telegram={"token": "12:wrong-token"})))

    await fresh.telegram.until(lambda: len(fresh.telegram.violations) >= 3)
    assert (caplog.text.count("bot 12 gets no messages"), "wrong-token" in caplog.text) == (1, False)
    await fresh.server.__aexit__()
    fresh.telegram.violations.clear()


async def test_a_server_that_does_not_listen_takes_no_messages(fresh, no_worker):
    await fresh.telegram.person().say("Hello")

    async with Server([fresh.app(fresh.channels(telegram={}))], db="sqlite://") as server:
        session = await server.session("shop")
        await anext(each async for each in session.send("Hi") if each.type == "agent")

    assert (len(fresh.telegram.pending), dialogue(fresh.model.requests[0])) == (1, [("user", "Hi")])


@pytest.mark.parametrize(
    ("own", "names", "advice"),
    [({"webhook_secret": "s" * 16}, ["shop"], "give `--public-url`"), ({}, ["one", "two"], "each needs its own")],
)
async def test_a_bot_that_could_not_work_stops_the_start(fresh, no_worker, own, names, advice):
    apps = [fresh.app(fresh.channels(telegram=own)).model_copy(update={"name": name}) for name in names]

    async with Server(apps, db="sqlite://") as server:
        with pytest.raises(AntiphonError, match=advice):
            await server.listen(port=0)


@pytest.mark.parametrize(
    ("channels", "advice"),
    [
        ({"telegram": {"token": "bot12:abc"}}, "like 123456:ABC-def"),
        ({"telegram": {"token": "1:a", "operators": {"max": "@max"}}}, "numeric id"),
        ({"telegram": {"token": "1:a", "operators_chat": -100}}, "nobody could decide"),
        ({"salesbot": {"account": "https://a.amocrm.ru/leads", "client_secret": "s", "token": "t"}}, "should be like"),
        ({"amocrm": dict.fromkeys(("channel_id", "secret", "bot_id", "account_id"), "a")}, "add one, such as `web`"),
    ],
)
def test_a_mistake_in_the_settings_names_its_fix(channels, advice):
    with pytest.raises(ValueError, match=advice):
        App(name="shop", agents={"clerk": {}}, channels=channels)


async def test_no_secret_is_stored_with_the_app(fresh):
    app = fresh.app(fresh.channels(telegram={"webhook_secret": "s" * 16}, whatsapp={}, amocrm={}, salesbot={}))
    telegram, whatsapp, amocrm = fresh.fakes
    secrets = telegram.token, "s" * 16, whatsapp.token, whatsapp.app_secret, amocrm.secret, amocrm.client_secret

    assert [each for each in secrets if each in app.model_dump_json() + repr(app)] == []
