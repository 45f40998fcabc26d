"""Apps that are made and changed through the API, with no restart."""

import asyncio
import json
import sys

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.server.apps.definitions import as_yaml, from_yaml
from antiphon.server.apps.merging import same
from antiphon.server.companies.company import Company
from antiphon.server.database.companies import CompanyRecord
from tests.background.test_runs import on_both_databases
from tests.client import eventually
from tests.endpoint import chunk, saying
from tests.messengers.fake_telegram import FakeTelegram


def saying_app(text, **more):
    return {"name": "shop", "steps": {"ask": {"ask": "Yes?", "next": "tell"}, "tell": {"say": text}}} | more


def agent_app(endpoint, key="first-key", **more):
    models = {"default": endpoint.settings | {"api_key": key}}
    return {"name": "shop", "models": models, "agents": {"clerk": {"dialogue": True}}} | more


async def said(client):
    return next(frame["text"] for frame in await client.ask("Hello") if frame["type"] == "agent")


async def reply_of(editor):
    await (client := await editor.running.connect()).until("idle")
    return await said(client)


@on_both_databases
async def test_each_save_is_a_version_that_is_live_at_once_and_can_be_compared_exported_and_restored(start):
    editor = await start()
    made = await editor.create(saying_app("One"), layout={"ask": [0, 0]})
    assert (made["status"], made["url"], await reply_of(editor)) == ("running", editor.running.url, "One")
    assert made["embed"] == f'<script src="{editor.running.root}/widget.js" data-app="shop" async></script>'
    await (earlier := await editor.running.connect()).until("idle")

    await editor.publish(saying_app("Two\nlines"), note="Longer", after=1)

    assert (await reply_of(editor), await said(earlier)) == ("Two\nlines", "One")
    compared = await editor("GET", "/apps/shop/versions/2/changes")
    assert compared["changes"] == [{"path": ["steps", "tell", "say"], "before": "One", "after": "Two\nlines"}]
    assert "-    say: One\n+    say: |-\n" in compared["diff"]
    exported = await (await editor.request("GET", "/apps/shop/versions/2/yaml")).text()
    restored = await editor("POST", "/apps/shop/versions/1/restore")
    assert (restored["version"], restored["layout"], await reply_of(editor)) == (3, {"ask": [0, 0]}, "One")

    await editor.running.stop()
    editor = await start()

    assert await reply_of(editor) == "One"
    assert (await editor("PUT", "/apps/shop", json={"yaml": exported}))["definition"] == saying_app("Two\nlines")
    page = await editor("GET", "/apps/shop/versions", params={"limit": 2, "cursor": 3})
    assert [(each["number"], each["author"], each["note"]) for each in page["versions"]] == [
        (3, "api", "Version 1 again"),
        (2, "api", "Longer"),
    ]
    assert page["next"] == "1"
    for number in ("0", "5", "x", "9" * 30):
        await editor("GET", f"/apps/shop/versions/{number}", 404)


async def test_a_save_that_is_wrong_or_stale_changes_nothing(start):
    editor = await start()
    await editor.create(saying_app("One"))
    wrong = saying_app("Two", start="aks")

    refused = await editor.publish(wrong, 400)
    outcomes = await asyncio.gather(
        *(editor.request("PUT", "/apps/shop", json={"definition": saying_app(text), "after": 1}) for text in "AB")
    )

    assert refused["mistakes"] == [
        {"path": ["start"], "message": "there is no agent or step `aks`; did you mean `ask`?"}
    ]
    assert (await editor("POST", "/apps/shop/check", json={"definition": wrong}))["mistakes"] == refused["mistakes"]
    assert sorted(each.status for each in outcomes) == [200, 409]
    assert (await editor.publish(saying_app("C") | {"name": "other"}, 400))["mistakes"][0]["path"] == ["name"]
    assert (await editor.create(saying_app("D"), 409))["code"] == "name_taken"
    assert "app.yaml:2:" in (await editor("POST", "/apps", 400, json={"yaml": "name: a\nagnts: {}"}))["message"]
    app = await editor.read()
    assert (await editor.publish(app["definition"], layout={"moved": True}))["version"] == app["version"] == 2


async def test_a_typed_secret_becomes_an_encrypted_variable_whose_change_reaches_an_open_conversation(
    start, endpoint, tmp_path
):
    endpoint.answers += [saying("Hi.")] * 3
    editor, name = await start(), "SHOP_DEFAULT_API_KEY"
    made = await editor.create(agent_app(endpoint))
    await said(client := await editor.running.connect())

    await editor("PUT", f"/variables/{name}", json={"value": "second-key"})
    await said(client)
    retyped = await editor.publish(agent_app(endpoint, "third-key"))
    await said(client)

    keys = [each["Authorization"] for each in endpoint.headers]
    assert keys == ["Bearer first-key", "Bearer second-key", "Bearer third-key"]
    assert [each["definition"]["models"]["default"]["api_key"] for each in (made, retyped)] == [
        f"${{{name}}}",
        f"${{{name}_2}}",
    ]
    listed = (await editor("GET", "/variables"))["variables"]
    assert [(each["value"], each["used_by"]) for each in listed] == [(None, []), (None, ["shop"])]
    assert "`shop` could not" in (await editor("PUT", f"/variables/{name}_2", 400, json={"value": "a\nb"}))["message"]
    await editor("DELETE", f"/variables/{name}_2", 409)
    await editor("DELETE", f"/variables/{name}", 204)
    await editor.running.stop()
    assert not any(b"d-key" in path.read_bytes() for path in tmp_path.iterdir() if path.is_file())
    assert (tmp_path / "antiphon.db.key").stat().st_mode & 0o777 == 0o600


async def test_without_its_key_only_the_app_that_has_secrets_fails_and_it_runs_once_they_are_typed_again(
    start, endpoint, tmp_path, caplog
):
    editor = await start()
    await editor.create(agent_app(endpoint))
    await editor.create(saying_app("Fine") | {"name": "plain"})
    await editor.running.stop()
    (tmp_path / "antiphon.db.key").unlink()

    editor = await start()

    assert [each["status"] for each in (await editor("GET", "/apps"))["apps"]] == ["running", "failed"]
    assert "Put it back, or set ANTIPHON_SECRET_KEY" in caplog.text
    assert (await editor.running.http.get(f"{editor.running.root}/readyz")).status == 200
    await editor("PUT", "/variables/SHOP_DEFAULT_API_KEY", json={"value": "again"})
    assert ((await editor.read())["status"], (await editor.read())["error"]) == ("running", None)


@pytest.mark.parametrize("change", [{"confirm": "Sure?"}, {"bind": {"payer": "me"}}, None])
async def test_a_tool_that_is_guarded_or_taken_away_during_a_reply_does_not_run(start, endpoint, change):
    calls, asked, published = [], asyncio.Event(), asyncio.Event()

    async def hold(_):
        asked.set()
        await published.wait()

    async def pay(request):
        calls.append(request)
        return web.Response()

    (site := web.Application()).router.add_post("/", pay)
    await (runner := web.AppRunner(site)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    tool = {"http": {"url": f"http://127.0.0.1:{runner.addresses[0][1]}/", "method": "POST"}, "confirm": False}
    call = {"index": 0, "id": "1", "function": {"name": "pay", "arguments": "{}"}}
    endpoint.answers += [[hold, chunk("tool_calls", tool_calls=[call]), "data: [DONE]"], saying("It is not done.")]
    app = agent_app(endpoint, agents={"clerk": {"dialogue": True, "tools": ["pay"]}}, tools={"pay": tool})
    await (editor := await start()).create(app)
    reply = asyncio.create_task((await editor.running.connect()).ask("Pay"))
    await asked.wait()

    await editor.publish(app | {"tools": {"pay": tool | change}} if change else agent_app(endpoint))
    published.set()

    assert ([frame["status"] for frame in await reply if frame["type"] == "tool"], calls) == (["failed"], [])
    await runner.cleanup()


async def test_an_mcp_server_is_listed_before_it_is_saved_and_is_not_restarted_for_another_change(start, tmp_path):
    script = "import os\nfrom mcp.server import MCPServer\nserver = MCPServer('crm')\n"
    script += "for name in 'find', 'erase': server.tool(name, description=str(os.getpid()))(lambda: '')\nserver.run()"
    (tmp_path / "crm.py").write_text(script)
    editor = await start(allowed={"commands": [f"{sys.executable} {tmp_path}/crm.py"]})
    crm = {"mcp": {"command": sys.executable, "args": [f"{tmp_path}/crm.py"]}, "allow": ["find"]}
    app = saying_app("One", tools={"crm": crm, "down": {"mcp": {"url": "http://127.0.0.1:1/"}}})

    async def tools():
        async with asyncio.timeout(60):
            while not (listed := (await editor("GET", "/tools"))["tools"])[0]["functions"]:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        return listed

    await editor.create(app)
    half_made = {"definition": app | {"start": "nowhere"}}
    asked = await editor("POST", "/apps/shop/tools/crm/functions", json=half_made)
    assert [(each["name"], each["allowed"]) for each in asked["functions"]] == [("find", True), ("erase", False)]
    assert (await editor("POST", "/apps/shop/tools/down/functions", 400, json=half_made))["code"] == "unreachable"
    before = await tools()

    await editor.publish(app | {"greeting": "Hello"})

    assert (await editor("GET", "/tools"))["tools"][0] == before[0]
    assert (before[0]["error"], bool(before[1]["error"])) == (None, True)


async def test_a_draft_runs_for_its_token_alone_and_the_next_takes_its_place(start):
    editor = await start()
    await editor("POST", "/apps/other/draft", json={"definition": saying_app("Unseen", name="other")})
    await editor.create(saying_app("Published"))
    assert str((await editor.running.http.get(editor.running.root)).url) == editor.running.url
    first = await editor(
        "POST",
        "/apps/shop/draft",
        json={"definition": saying_app("Draft for {{ user.tier }}"), "user": {"tier": "gold"}},
    )
    url, editor.running.url = editor.running.url, editor.running.url.replace("shop", first["app"])

    await (client := await editor.running.connect(user_token=first["user_token"])).until("idle")
    assert await said(client) == "Draft for gold"
    await editor("POST", "/apps/shop/draft", json={"definition": saying_app("Next")})

    await client.until("ended")
    for hello in ({}, {"user_token": first["user_token"]}):
        await (stranger := await editor.running.socket()).send("hello", **hello)
        assert (await stranger.next("error"))["code"] == "unauthorised"
    editor.running.url = url
    assert (await reply_of(editor), len((await editor("GET", "/apps"))["apps"])) == ("Published", 1)


@on_both_databases
async def test_deleting_an_app_ends_its_conversations_and_leaves_a_new_one_of_that_name_nothing(start):
    editor, app = await start(), saying_app("One", knowledge={"docs": {"embeddings": False}})
    await editor.create(app)
    await editor(
        "POST",
        "/apps/shop/knowledge/docs/documents",
        202,
        params={"name": "a.txt", "wait": "true"},
        data=b"We open at nine.",
    )
    await editor.publish(app | {"greeting": "Hello"})
    assert (await editor("POST", "/apps/shop/knowledge/docs/search", json={"query": "open"}))["passages"]
    client = await editor.running.connect()

    await editor("DELETE", "/apps/shop", 204)

    await client.until("ended")
    await editor("GET", "/apps/shop", 404)
    assert (await editor.running.http.get(editor.running.url)).status == 404
    assert (await editor("GET", f"/sessions/{client.ready['session']}"))["outcome"] == "app_changed"
    assert (await editor.create(app))["version"] == 1
    assert (await editor("GET", "/apps/shop/knowledge/docs/documents"))["documents"] == []


@on_both_databases
async def test_a_deleted_apps_approvals_can_be_read_and_none_of_them_still_waits(start):
    editor = await start()
    tool = {"http": {"url": "http://127.0.0.1:1/"}, "confirm": {"by": "operator"}}
    await editor.create({"name": "shop", "tools": {"pay": tool}, "steps": {"paying": {"tool": "pay"}}})
    await editor.open()
    waiting = await editor.open()
    given, left = (f"/approvals/{each['call']}" for each in (await editor("GET", "/approvals"))["approvals"])
    approved = await editor("POST", given, json={"approve": True})
    await editor.running.stop()
    editor = await start()

    await editor("DELETE", "/apps/shop", 204)

    assert approved["record"]
    assert await editor("GET", given) == approved
    assert (await editor("GET", left))["status"] == "expired"
    assert (await editor("GET", waiting))["outcome"] == "app_changed"


async def test_a_save_during_its_companys_deletion_leaves_nothing_to_the_next_of_that_name(start, monkeypatch):
    home = await start()
    company, acme = {"name": "acme", "title": "Acme", "admin": "ann@acme.example"}, home.at("acme")
    await home("POST", "/companies", 201, json=company)
    apps, close = home.running.server._companies.named("acme").apps, Company.close
    saves = []

    async def close_as_a_save_arrives(self):
        saves.append(asyncio.create_task(apps.publish(saying_app("Hi"), "ann", is_new=True)))
        await asyncio.wait(saves, timeout=0.2)
        await close(self)

    with monkeypatch.context() as patch:
        patch.setattr(Company, "close", close_as_a_save_arrives)
        await home("DELETE", "/companies/acme", 204)
    await asyncio.gather(*saves, return_exceptions=True)

    await home("POST", "/companies", 201, json=company)
    assert (await acme("GET", "/apps"))["apps"] == []


async def test_what_no_client_or_database_would_take_is_a_mistake_at_its_place(start, endpoint):
    editor, pasted = await start(), agent_app(endpoint)
    pasted["models"]["default"]["base_url"] += "\n"
    infinite = "name: shop\nsteps: {tell: {say: Hi}}\nvars: {most: .inf}"

    refusals = [await editor.create(pasted, 400), await editor("POST", "/apps", 400, json={"yaml": infinite})]

    assert [each["mistakes"][0]["path"] for each in refusals] == [["models", "default", "base_url"], ["vars", "most"]]


async def test_an_overflow_number_that_would_stop_the_next_start_is_refused(start):
    twilio = {"account_sid": "AC1", "auth_token": "token", "number": "+15550100123", "api_base": "http://127.0.0.1:1"}
    app = saying_app("Hi", channels={"twilio": twilio}, phone={"overflow": "+15550100123"})

    checked = await (await start())("POST", "/apps/shop/check", json={"definition": app})

    assert [each["path"] for each in checked["mistakes"]] == [["phone", "overflow"]]


async def test_only_the_live_version_goes_on_trying_a_voice_that_does_not_answer(start):
    def trying():
        return {task for task in asyncio.all_tasks() if task.get_coro().__name__ == "_rehearse_once_it_answers"}

    down = {"base_url": "http://127.0.0.1:1/", "model": "any"}
    speech = {"vad": {"model": "webrtc"}, "stt": down, "tts": down | {"voice": "any"}}
    await (editor := await start()).create(saying_app("One", speech=speech))
    await eventually(trying)
    first = trying()

    await editor.publish(saying_app("Two", speech=speech))

    await eventually(lambda: trying() and not trying() & first)


async def test_a_secret_is_kept_out_of_a_version_whatever_it_looks_like(start):
    headers = {"Accept": "text/plain", "Customer": "{{ user.id }}"}
    tools = {"find": {"http": {"url": "http://127.0.0.1:1/", "headers": headers}}}
    app = saying_app("Hi", secrets={"pin": "a{{b-c-d-e", "accept": "1234-5678"}, tools=tools)

    stored = (await (await start()).create(app))["definition"]

    assert (stored["secrets"], stored["tools"]) == (
        {"pin": "${SHOP_SECRETS_PIN}", "accept": "${SHOP_SECRETS_ACCEPT}"},
        tools,
    )


async def test_an_app_that_breaks_at_the_start_in_a_way_that_nobody_foresaw_fails_alone(start, endpoint, monkeypatch):
    editor = await start()
    await editor.create(agent_app(endpoint))
    await editor.create(saying_app("Fine", name="plain"))
    await editor.running.stop()
    monkeypatch.setattr("antiphon.server.models.Endpoint", None)

    editor = await start()

    assert [each["status"] for each in (await editor("GET", "/apps"))["apps"]] == ["running", "failed"]


async def test_two_companies_run_their_own_apps_of_one_name_with_schedules_and_bots_that_follow_each_change(start):
    home = await start(public_url="http://antiphon.example")
    await home.running.server._companies.create(CompanyRecord("acme", "Acme", "acme-inc"))
    acme = home.at("acme")
    async with FakeTelegram() as telegram:
        ann, bot = telegram.person(), {"token": telegram.token, "api_base": telegram.url, "gather_ms": 0}
        await home.create(saying_app("Home"))
        await acme.create(saying_app("Acme"))
        ticking = {"tick": {"schedule": "* * * * * *", "start": "tell"}}

        app = await acme.publish(saying_app("Acme", channels={"web": {}, "telegram": bot}, triggers=ticking))

        assert (await reply_of(home), await reply_of(acme)) == ("Home", "Acme")
        assert app["url"] == "http://acme-inc.antiphon.example/apps/shop/"
        by_host = await home("GET", "/apps/shop", headers={"Host": "Acme-Inc.antiphon.example:80"})
        assert by_host["definition"] == app["definition"]
        assert "needs its own" in (await home.publish(saying_app("Home", channels={"telegram": bot}), 400))["message"]
        await ann.say("Hello")
        assert (await ann.next())["text"] == "Yes?"
        async with asyncio.timeout(30):
            while not (runs := (await acme("GET", "/sessions", params={"channel": "run"}))["sessions"]):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        assert (await acme.run(runs[0]["id"]))["output"] == "Acme"
        assert (await home("GET", "/sessions", params={"channel": "run"}))["sessions"] == []

        await home.running.server._companies.delete("acme")

        await acme("GET", "/apps", 404)
        await home.publish(saying_app("Home", channels={"telegram": bot}))
        await ann.say("Hello")
        await eventually(lambda: len(ann.received) == 2)
        assert [each["channel"] for each in (await home("GET", "/sessions"))["sessions"]] == ["telegram", "web"]


_texts = st.text(st.sampled_from([*"a1 :#-'\"\\\n\t\r{[*&!|>%@.\0я😀\u2028\x85"]), max_size=12)
_texts |= st.sampled_from(["no", "null", "1e3", "0o7", "2026-01-01", "1_000", "~", "<<", "=", "a\n\n", " a\nb"])


@settings(deadline=None, derandomize=True, max_examples=60)
@given(st.dictionaries(_texts, _texts | st.booleans() | st.none() | st.integers() | st.floats(-1e20, 1e20), max_size=4))
def test_an_exported_file_reads_back_as_the_same_definition(values):
    definition = saying_app("Hi", vars=json.loads(json.dumps(values)))

    assert same(from_yaml(as_yaml(definition)), definition)
