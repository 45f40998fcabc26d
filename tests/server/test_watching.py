"""Conversations and runs are listed, searched and watched through the API."""

import asyncio
import json
import threading
from unittest import mock

import aiohttp
import pytest
import sqlalchemy as sa

from antiphon import Agent, Server
from antiphon.server.database import digests
from antiphon.testing import ScriptedLine, ScriptedModel, ScriptedRecogniser, ScriptedSynthesiser
from tests.agents.scenes import calling
from tests.apps import ask, scripted_speech, shop
from tests.server import test_storage
from tests.server.api_client import KEY, connect

db = test_storage.db
on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def no_queue():
    """Its process takes seconds to start. The console's tests have it, and list runs that it has done."""
    with mock.patch("antiphon.server.server.Queue", return_value=None, exists=lambda _: False):
        yield


def refund(order: str, customer: str) -> str:
    """Refund an order."""
    return f"Refunded {order}."


def with_refunds(*answers):
    settings = {"python": refund, "bind": {"customer": "c-{{ user.id }}"}, "confirm": {"by": "operator"}}
    clerk = Agent(dialogue=True, tools=["refund", "hand_to_operator"])
    return shop(ScriptedModel(*answers), agents={"clerk": clerk}, tools={"refund": settings})


async def listed(api, **wanted):
    async with asyncio.timeout(60):
        while (page := await api("GET", "/conversations", params=wanted))["indexing"]:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return page["conversations"]


async def found(api, **wanted):
    return [f"/sessions/{each['id']}" for each in await listed(api, **wanted)]


class Watch:
    @classmethod
    async def of(cls, api, session, **options):
        watch = cls()
        watch.response = await api.request("GET", f"{session}/watch", **options)
        watch.past = await watch.until("presence")
        return watch

    async def until(self, kind, **fields):
        """With no `kind`, until the stream ends."""
        seen = []
        async with asyncio.timeout(30):
            async for line in self.response.content:
                if line.startswith(b"data: "):
                    seen.append(json.loads(line[6:]))
                    if seen[-1].items() >= ({"type": kind} | fields).items():
                        return seen
        assert kind is None, seen
        return seen


async def test_search_finds_what_was_said_and_who_said_it_and_every_character_is_just_text(serve, db):
    api = await connect(serve, shop())
    russian = await api.open(user={"id": "u-17", "name": "Пётр Иванов", "phone": "+7 (900) 555-01-02"})
    await api.say(russian, "Где моя ПОСЫЛКА?")
    awkward, other = await api.open(), await api.open()
    await api.say(awkward, """Is it 100% "wool", O'Neil? a_b c\\d nul\0here""")
    await api.say(other, "Is it 1000 wool? axb nulhere. " + "And so on. " * 50 + "Straße " + "And more. " * 50)

    for search in ["посылка", "петр ИВАНОВ", "u-17", "+7 900 5550102", "555-01-02", "иванов посыл", russian[-32:]]:
        assert await found(api, search=search) == [russian], search
    for search in ["100%", "%", '"WOOL"', "o'neil", "a_b", "c\\d", "nul\0here", "\0"]:
        assert await found(api, search=search) == [awkward], search
    assert await found(api, search="wool") == [other, awkward]
    assert await found(api, search="wool посылка") == []
    [match] = [each["match"] for each in await listed(api, search="STRASSE")]
    assert match["by"] == "user"
    assert match["text"].startswith("…")
    assert "Straße" in match["text"][:50]

    await api.say(russian, "Алло")
    assert await found(api, search="посылка алло") == [russian]
    await api("DELETE", russian, 204)
    assert await found(api, search="посылка") == []
    kept = await api.running.server._archive.store.run(lambda db: db.execute(sa.select(digests.words.c.text)).all())
    assert len(kept) == 2


async def test_what_was_stored_without_a_digest_is_found_after_the_next_start_page_by_page(serve, db, monkeypatch):
    monkeypatch.setattr(digests, "_SLICE", 2)
    async with Server([shop()], db=db) as server:
        sessions = [await server.session("shop") for _ in range(9)]
        for number, session in enumerate(sessions):
            await ask(session, "hat" if number % 4 else "scarf")
    scarves = [f"/sessions/{each.id}" for each in sessions[::-4]]
    api = await connect(serve, shop())
    assert await found(api, search="scarf") == scarves
    await api.say(scarves[1], "gloves")
    await api.running.stop()

    api = await connect(serve, shop())

    assert await found(api, search="scarf gloves") == [scarves[1]]
    first = await api("GET", "/conversations", params={"search": "scarf", "limit": 2})
    rest = await api("GET", "/conversations", params={"search": "scarf", "limit": 2, "cursor": first["next"]})
    paged = [f"/sessions/{each['id']}" for each in first["conversations"] + rest["conversations"]]
    assert (paged, rest["next"]) == ([scarves[1], scarves[0], scarves[2]], None)


async def test_the_list_says_who_waits_for_a_person_and_leaves_out_those_who_only_looked(serve, db):
    wanted = calling("hand_to_operator", reason="Upset")
    api = await connect(serve, with_refunds("Hello!", wanted, calling("refund", order="7")))
    chatting, upset, refunding = [await api.open(user={"id": name}) for name in "abc"]
    for session in (chatting, upset, refunding):
        await api.say(session, "Hi")
    visitor = await api.running.connect()

    assert await found(api) == await found(api, state="live", app="shop") == [refunding, upset, chatting]
    assert await found(api, silent="true") == [f"/sessions/{visitor.ready['session']}"]
    assert await found(api, state="waiting") == [refunding, upset]
    assert await found(api, channel="web") == await found(api, app="other") == []
    [row] = await listed(api, state="open")
    assert (row["last"], row["live"], row["on_call"]) == ({"by": "agent", "text": "Hello!"}, True, False)

    await api("POST", f"{upset}/takeover/messages", 204, json={"text": "I am here.", "operator": "night"})
    [row] = await listed(api, state="taken_over")
    assert (row["operator"], row["last"]) == ("night", {"by": "operator", "text": "I am here."})
    assert (await found(api))[0] == upset
    await (await api.running.server._archive.session(refunding[-32:])).end("expired")
    assert await found(api, state="ended") == [refunding]
    assert await found(api, state="waiting") == []
    await api("POST", "/companies", 201, json={"name": "other", "title": "Other", "admin": "admin@example.com"})
    theirs = f"{api.running.root}/c/other/api/v1/conversations?search=hi"
    answer = await api.running.http.get(theirs, headers={"Authorization": f"Bearer {KEY}"})
    assert (await answer.json())["conversations"] == []


@on_sqlite
async def test_a_reply_does_not_wait_for_a_search(serve, db, monkeypatch):
    api = await connect(serve, shop())
    await api.say(session := await api.open(), "Hello")
    begun, release, find = threading.Event(), threading.Event(), digests.find_digests

    def slowly(db, **wanted):
        begun.set()
        release.wait(30)
        return find(db, **wanted)

    monkeypatch.setattr(digests, "find_digests", slowly)
    searching = asyncio.create_task(found(api, search="hello"))
    await asyncio.to_thread(begun.wait, 30)

    assert (await api.say(session, "Again"))["text"] == "You said: Again"
    assert not searching.done()
    release.set()
    assert await searching == [session]


@on_sqlite
async def test_a_watcher_gets_the_past_and_then_a_reply_as_it_streams_but_no_bound_argument(serve, db):
    rest = asyncio.Event()
    api = await connect(serve, with_refunds(calling("refund", order="7"), ["It is", rest, " done."]))
    session = await api.open(user={"id": "42"})
    [asked] = (await api.say(session, "Refund order 7"))["confirmations"]

    watch = await Watch.of(api, session)
    await api("POST", f"/approvals/{asked['call']}", json={"approve": True, "operator": "night"})
    begun = await watch.until("delta", text=" is")
    late = await Watch.of(api, session, params={"after": begun[0]["seq"]})
    rest.set()

    assert [each["type"] for each in watch.past[:3]] == ["user", "tools_requested", "confirmation"]
    assert watch.past[1]["calls"][0]["arguments"] == {"order": "7"}
    assert (begun[0]["type"], begun[0]["who"]) == ("decided", "night")
    assert [each["result"] for each in begun if each.get("status") == "done"] == ["Refunded 7."]
    assert "c-42" not in json.dumps([watch.past, begun])
    assert (late.past[0]["type"], late.past[-2]["text"]) == ("tool", "It is")
    assert (await watch.until("agent"))[-1]["text"] == (await late.until("agent"))[-1]["text"] == "It is done."

    history = await api("GET", "/approvals", params={"status": "closed", "newest_first": "true"})
    assert [(each["status"], each["operator"]) for each in history["approvals"]] == [("approved", "night")]


@on_sqlite
async def test_watching_sets_nothing_in_motion_and_follows_a_session_that_comes_back(serve, db, monkeypatch):
    monkeypatch.setattr("antiphon.server.watching.following._LOOK_EVERY_S", 0.05)
    before = await serve(shop(ScriptedModel(asyncio.Event())))
    client = await before.connect()
    await client.send("message", id="m1", text="Hello")
    await client.next("user")
    await asyncio.gather(before.stop(), client.socket.receive())
    api = await connect(serve, shop(model := ScriptedModel(["Back", asyncio.Event()])))

    watch = await Watch.of(api, f"/sessions/{client.ready['session']}")

    assert [each["type"] for each in watch.past] == ["user", "presence"]
    assert (model.requests, api.running.server._archive.live(client.ready["session"])) == ([], None)
    await api.running.connect(**client.resumption)
    assert (await watch.until("delta"))[-1]["text"] == "Back"


@on_sqlite
async def test_a_watcher_reads_a_calls_captions_and_timing(serve, db):
    ears = ScriptedRecogniser()
    speech = scripted_speech(ears, ScriptedSynthesiser(characters_per_second=100))
    api = await connect(serve, shop(ScriptedModel(lambda _: "Until six."), speech=speech))
    session, line = await api.running.server.session("shop"), ScriptedLine(ears)
    watch, call = await Watch.of(api, f"/sessions/{session.id}"), asyncio.create_task(session.call(line))

    await line.say("Are you open?", seconds=0.3)
    seen = await watch.until("agent")

    captions = {(each["speaker"], each["text"]) for each in seen if each["type"] == "caption"}
    assert captions >= {("user", "Are you open?"), ("agent", "Until six.")}
    assert {"type": "presence", "on_call": True} in seen
    assert seen[-1]["timing"]["first_audio_ms"] >= seen[-1]["timing"]["end_of_turn_ms"]
    assert [each["on_call"] for each in await listed(api)] == [True]
    line.hang_up()
    await call


@on_sqlite
async def test_a_watch_ends_with_its_session_its_key_or_the_server(serve, db, monkeypatch):
    monkeypatch.setattr("antiphon.server.watching.following._LOOK_EVERY_S", 0.05)
    monkeypatch.setattr("antiphon.server.api.routing._RECHECK_S", 0.05)
    api = await connect(serve, shop())
    key = await api("POST", "/keys", 201, json={"name": "night", "scopes": ["read"]})
    doomed, other = await api.open(), await api.open()
    deleted, last = await Watch.of(api, doomed), await Watch.of(api, other)
    revoked = await Watch.of(api, other, headers={"Authorization": f"Bearer {key['key']}"})

    await api("DELETE", doomed, 204)
    await api("DELETE", f"/keys/{key['id']}", 204)

    assert (await deleted.until(None))[-1]["code"] == "unknown_session"
    with pytest.raises(aiohttp.ClientPayloadError):
        await revoked.until(None)
    await api("GET", f"{doomed}/watch", 404)
    await api.running.stop()
    assert await last.until(None) == []


@on_sqlite
async def test_runs_are_listed_newest_first_and_by_status(serve, db):
    api = await connect(serve, shop())
    older, newer = await api.submit(), await api.submit()
    assert len((await api("GET", "/runs", params={"status": "queued"}))["runs"]) == 2

    await api("POST", f"/runs/{older}/cancel")

    runs = (await api("GET", "/runs", params={"app": "shop"}))["runs"]
    shown = [(each["id"], each["status"], bool(each["ended_at"])) for each in runs]
    assert shown == [(newer, "queued", False), (older, "failed", True)]
    assert runs[0]["trigger"] == {"type": "api", "name": None}
    assert [each["id"] for each in (await api("GET", "/runs", params={"status": "failed"}))["runs"]] == [older]
    assert await found(api) == []
