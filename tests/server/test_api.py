"""`/api/v1`, as a site's own server uses it."""

import asyncio
import json
import re

import openapi_spec_validator
import pytest

from antiphon import Agent, AntiphonError, Completion, tool
from antiphon.agents.models.protocol import Usage
from antiphon.server.database.store import SqlStore
from antiphon.testing import ScriptedModel
from tests.agents.scenes import calling, payments
from tests.apps import shop
from tests.client import eventually
from tests.server.api_client import KEY, connect


@pytest.fixture
def api(serve):
    return lambda app: connect(serve, app)


def with_tool(function, *answers):
    return shop(ScriptedModel(*answers), agents={"clerk": Agent(dialogue=True, tools=[function])})


async def next_event(response):
    name, data = (await response.content.readuntil(b"\n\n")).decode().strip().splitlines()
    frame = json.loads(data.removeprefix("data: "))
    assert name == f"event: {frame['type']}"
    return frame


async def test_the_document_is_valid_and_every_operation_needs_the_key(api):
    api = await api(shop())
    openapi_spec_validator.validate(api.document)

    for path, operations in api.document["paths"].items():
        for method in (method for method in operations if operations[method]["security"]):
            for wrong in ("", "Bearer", "Bearer ключ", KEY):
                await api(method, re.sub("{.*?}", "shop", path), 401, headers={"Authorization": wrong})


async def test_an_unknown_operation_is_refused_like_any_other(api):
    api = await api(shop())

    for method, path in [("GET", "/session"), ("PUT", "/sessions")]:
        assert (await (await api.request(method, path)).json())["code"] == "unknown_route"


async def test_the_key_comes_from_the_environment_and_without_one_the_api_is_closed(serve, monkeypatch):
    async def answer(key):
        running = await serve(shop())
        return await running.http.get(f"{running.root}/api/v1/sessions", headers={"Authorization": f"Bearer {key}"})

    monkeypatch.setenv("ANTIPHON_API_KEY", "")
    assert "ANTIPHON_API_KEY" in (await (await answer("")).json())["message"]
    monkeypatch.setenv("ANTIPHON_API_KEY", KEY)
    assert (await answer(KEY)).status == 200


async def test_a_conversation_is_held_read_back_and_carried_on_over_a_socket(api):
    api = await api(shop(greeting="Hello, {{ user.name }} of {{ vars.team }}."))
    about = {"user": {"id": 42, "name": "Ann"}, "vars": {"team": "sales"}}
    opened = await api("POST", "/apps/shop/sessions", 201, json=about)
    session = f"/sessions/{opened['id']}"

    reply = await api.say(session, "Hi")
    await (await api.running.connect(session=opened["id"], token=opened["token"])).ask("Bye")
    read = await api("GET", session, params={"after": opened["events"][-1]["seq"]})

    assert (opened["text"], reply["text"]) == ("Hello, Ann of sales.", "You said: Hi")
    assert [event["text"] for event in read["events"]] == ["Hi", "You said: Hi", "Bye", "You said: Bye"]
    assert (read["user"], read["channel"], read["ended"]) == ({"id": "42", "name": "Ann"}, "api", False)


@pytest.mark.parametrize("how", [{"json": {"stream": True}}, {"headers": {"Accept": "text/event-stream"}}])
async def test_a_reply_streams_and_a_retry_after_a_lost_connection_joins_it(api, how):
    api = await api(shop(model := ScriptedModel(["One\u2028", go_on := asyncio.Event(), "two."])))
    session, body = await api.open(), {"id": "m1", "text": "Count"} | how.get("json", {})
    first = await api.request("POST", f"{session}/messages", **how | {"json": body})
    assert [(await next_event(first))["text"] for _ in range(2)] == ["Count", "One\u2028"]
    first.close()

    second = await api.request("POST", f"{session}/messages", **how | {"json": body})
    assert [(await next_event(second))["text"] for _ in range(2)] == ["Count", "One\u2028"]
    go_on.set()

    rest = [await next_event(second) for _ in range(3)]
    assert [(each["type"], each.get("text")) for each in rest] == [
        ("delta", "two."), ("agent", "One\u2028two."), ("idle", None)
    ]  # fmt: skip
    assert (await second.read(), len(model.requests)) == (b"", 1)


async def test_a_repeated_message_gets_its_own_reply_even_later(api):
    api = await api(shop())
    session = await api.open()
    first = await api.say(session, "One", id="m1")
    await api.say(session, "Two")

    assert await api.say(session, "One", id="m1") == first


async def test_a_reply_that_a_restart_cut_off_is_given_to_the_retry_and_not_to_a_reader(api):
    before = await api(shop(ScriptedModel(asyncio.Event())))
    session = await before.open()
    waiting = await before.request("POST", f"{session}/messages", json={"id": "m1", "text": "Hi", "stream": True})
    await next_event(waiting)
    waiting.close()
    await before.running.stop()

    after = await api(shop(model := ScriptedModel("Hello.")))
    assert (len((await after("GET", session))["events"]), model.requests) == (1, [])
    assert (await after.say(session, "Hi", id="m1"))["text"] == "Hello."


async def test_a_confirmation_waits_and_runs_once_however_often_it_is_approved(api):
    pay, paid = payments(confirm="Pay {{ args.amount }}?")
    api = await api(with_tool(pay, calling("pay", amount=5), "Paid."))
    session = await api.open()
    [asked] = (await api.say(session, "Pay"))["confirmations"]
    assert (asked["arguments"], paid) == ({"amount": 5}, [])
    assert (await api("GET", session))["confirmations"] == [asked]

    yes = {"call": asked["call"], "approve": True}
    answers = await asyncio.gather(*(api("POST", f"{session}/confirm", json=yes) for _ in range(3)))

    assert [(each["text"], each["confirmations"]) for each in answers] == [("Paid.", [])] * 3
    assert paid == [5]
    assert (await api("POST", f"{session}/confirm", 409, json=yes | {"approve": False}))["code"] == "not_pending"


async def test_an_interrupted_reply_and_a_failed_one_say_so(api):
    api = await api(shop(model := ScriptedModel(["Once", asyncio.Event()], "")))
    session = await api.open()
    asking = asyncio.create_task(api.say(session, "A story", id="m1"))
    await eventually(lambda: model.requests)
    watching = await api.request("POST", f"{session}/messages", json={"id": "m1", "text": "A story", "stream": True})
    assert [(await next_event(watching))["text"] for _ in range(2)] == ["A story", "Once"]

    await api("POST", f"{session}/interrupt", 204)

    assert (await asking)["events"][-1]["interrupted"]
    assert (await api.say(session, "Hello?"))["error"]["code"] == "empty_reply"


async def test_files_go_both_ways(api):
    api = await api(shop())
    session = await api.open()
    file = await api("POST", f"{session}/files", 201, params={"name": "a.txt"}, data=b"A letter")

    assert "A letter" in (await api.say(session, "", files=[file["id"]]))["text"]
    assert await (await api.request("GET", f"{session}/files/{file['id']}")).read() == b"A letter"


async def test_sessions_are_listed_newest_first_in_pages_that_survive_deletion(api):
    api = await api(shop())
    opened = [await api.open(user={"id": number % 2}) for number in range(7)]
    seen, query = [], {"app": "shop", "user": "0", "limit": 3}

    while True:
        page = await api("GET", "/sessions", params=query)
        for each in page["sessions"]:
            seen.append(f"/sessions/{each['id']}")
            await api("DELETE", seen[-1], 204)
        if not page["next"]:
            break
        query["cursor"] = page["next"]

    assert seen == opened[::-2]
    assert len((await api("GET", "/sessions"))["sessions"]) == 3
    assert (await api("GET", "/sessions", params={"app": "bank"}))["sessions"] == []


async def test_deleting_a_session_leaves_none_of_it_on_disk_even_while_its_tool_runs(api, stored, tmp_path, caplog):
    may_finish = asyncio.Event()

    @tool(confirm=False)
    async def note(text: str):
        await may_finish.wait()
        return "a secret result"

    calls = Completion(calls=(calling("note", text="a secret argument"),), usage=Usage(input_tokens=7, output_tokens=1))

    class Noter:
        async def stream(self, request):
            yield calls

    api = await api(shop(Noter(), agents={"clerk": Agent(tools=[note])}))
    opened = await api("POST", "/apps/shop/sessions", 201, json={"user": {"name": "a secret name"}})
    session, credentials = f"/sessions/{opened['id']}", {"session": opened["id"], "token": opened["token"]}
    await api("POST", f"{session}/files", 201, params={"name": "a.txt"}, data=b"a secret file" * 1000)
    client = await api.running.connect(**credentials)
    await client.send("message", text="a secret message")
    await client.next("tool")

    await api("DELETE", session, 204)
    may_finish.set()

    await client.next("ended")
    await client.next("tool", status="done")
    await api("GET", session, 404)
    await api("DELETE", session, 404)
    with pytest.raises(AntiphonError, match="no session"):
        await api.running.server.session("shop", id=opened["id"])
    on_disk = await asyncio.to_thread(lambda: b"".join(each.read_bytes() for each in tmp_path.glob("antiphon.db*")))
    assert b"a secret" not in on_disk
    assert await stored("SELECT session, input_tokens FROM usage") == [("", 7)]
    assert caplog.records == []


@pytest.mark.parametrize(
    ("path", "options", "status", "cause"),
    [
        ("/apps/shpo/sessions", {}, 404, "did you mean `shop`"),
        ("/apps/shop/sessions", {"json": {"user": "42"}}, 400, "`user`"),
        ("/apps/shop/sessions", {"json": {"vars": {"a": "a" * 4000}}}, 413, "4,000"),
        ("/sessions/%00/messages", {"json": {"text": "Hi"}}, 404, "no session"),
        ("{}/messages", {"json": {"txet": "Hi"}}, 400, "`txet`"),
        ("{}/messages", {"json": {"text": " "}}, 400, "no text"),
        ("{}/messages", {"json": {"text": "a" * 16_001}}, 413, "16,000"),
        ("{}/messages", {"json": {"files": list("abcdef")}}, 400, "at most 5"),
        ("{}/messages", {"data": "text=Hi"}, 400, "not JSON"),
        ("{}/messages", {"data": "[" * 100_000}, 400, "not JSON"),
        ("{}/messages", {"data": " " * 256_001}, 413, "256 kB"),
        ("{}/confirm", {"json": {"call": "a", "approve": "no"}}, 400, "`approve`"),
    ],
    ids=range(12),
)
async def test_a_bad_request_is_explained(api, path, options, status, cause):
    api = await api(shop())

    assert cause in (await api("POST", path.format(await api.open()), status, **options))["message"]


async def test_a_reply_that_could_not_be_stored_says_so_and_sending_again_gets_it(serve, monkeypatch):
    append, api = SqlStore.append, await connect(serve, shop())
    session = await api.open()

    async def full(store, company, name, events, *rest):
        if events[0].type == "agent":
            raise AntiphonError("storage_failed", "Full.")
        await append(store, company, name, events, *rest)

    with monkeypatch.context() as disk:
        disk.setattr(SqlStore, "append", full)
        assert (await api.say(session, "Hello", id="m"))["error"]["code"] == "storage_failed"

    again = await api.say(session, "Hello", id="m")
    assert (again["text"], again["error"]) == ("You said: Hello", None)
