"""Each operation in the OpenAPI document gives nothing to, and changes nothing for, whoever may not use it.

A new operation is covered as it is. One with a new kind of id in its path needs a real one in `Victim.ids`.
"""

import asyncio
import re
import time
from dataclasses import dataclass

import pytest
from yarl import URL

from antiphon import Agent
from antiphon.server.api.access import ROLES, SCOPES
from antiphon.testing import ScriptedModel
from tests.agents.scenes import calling, payments
from tests.apps import shop
from tests.client import Client

PUBLIC = {
    "GET /jwks.json",
    "GET /sign-in",
    "POST /sign-in",
    "DELETE /sign-in",
    "POST /sign-in/link/check",
    "POST /sign-in/link",
    "POST /sign-in/providers/{provider}",
    "GET /sign-in/callback",
    "POST /sign-in/callback",
}
ONLY_READ = {"POST /apps/{app}/knowledge/{base}/search"}
NOBODYS = ("templates", "variables", "plans", "companies")
"""What follows these in a path is a name that any company may use, and not an id."""
PRIVATE = "hushhush"
PLAIN = {"name": "shop", "steps": {"tell": {"say": "Hello"}}, "knowledge": {"docs": {"embeddings": False}}}
FIELDS = {"definition": PLAIN, "to": "+15550100", "email": "x@example.com", "name": "shop"}
BODIES = {"PUT /apps/{app}": {"definition": PLAIN}, "POST /runs/{run}/resume": {"text": "x"}}


@dataclass
class Asked:
    """An operation, with real ids and a body that is valid, so that it is refused for who asks and nothing else."""

    name: str
    path: str
    scopes: set | None
    owned: set
    """The kinds of the victim's things that its path names."""
    options: dict

    async def by(self, visitor):
        async with visitor.request(self.name.split()[0], self.path, **self.options) as answer:
            return answer.status, "" if answer.content_type == "text/event-stream" else await answer.text("latin-1")


def example(schema, document, name=None):
    if "$ref" in schema:
        return example(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], document, name)
    if name in FIELDS or "enum" in schema:
        return FIELDS.get(name) or schema["enum"][0]
    if "anyOf" in schema:
        return example(schema["anyOf"][0], document)
    if schema.get("type") == "object":
        return {each: example(schema["properties"][each], document, each) for each in schema.get("required", ())}
    if schema.get("type") == "array":
        return [example(schema["items"], document)]
    return {"boolean": True, "integer": 1, "number": 1}.get(schema.get("type"), "x")


def operations_in(document, ids):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            name, content = f"{method.upper()} {path}", operation.get("requestBody", {}).get("content", {})
            needed = (each for each in operation["parameters"] if each["in"] == "query" and each["required"])
            options = {"params": {each["name"]: "a.txt" for each in needed}, "headers": {"Idempotency-Key": "once"}}
            if "application/json" in content:
                options["body"] = BODIES.get(name) or example(content["application/json"]["schema"], document)
            elif content:
                options["data"] = b"Some text."
            real = re.sub(r"([\w-]+)/\{\w+\}", lambda found: f"{found[1]}/{ids[found[1]]}", path)
            scopes = set(operation["security"][0]["key"]) if operation["security"] else None
            yield Asked(name, real, scopes, set(re.findall(r"([\w-]+)/\{", path)) - set(NOBODYS), options)


@dataclass
class Victim:
    site: object
    owner: object
    ids: dict
    token: str
    operations: list
    rows: object

    def shows_in(self, text):
        return PRIVATE in text or any(each in text for each in self.ids.values() if len(each) > 20)


@pytest.fixture
async def victim(start, stored, tmp_path):
    """The default company, with one of everything."""
    pay, _ = payments(confirm={"by": "operator"})
    agents = {"clerk": Agent(goal=PRIVATE, dialogue=True, tools=[pay])}
    app = shop(ScriptedModel(calling("pay", amount=5)), agents=agents, knowledge=PLAIN["knowledge"])
    site = await start(app, public_url="http://example.com", config={"operators": {"night": {"key": "n" * 16}}})
    owner, upload = await site.set_up(), {"params": {"name": f"{PRIVATE}.txt"}, "data": PRIVATE.encode()}
    session = await owner("POST", "/apps/shop/sessions", {"user": {"id": PRIVATE}})
    file = await owner("POST", f"/sessions/{session['id']}/files", **upload)
    reply = await owner("POST", f"/sessions/{session['id']}/messages", {"text": PRIVATE})
    recording = tmp_path / "recordings/default" / session["id"] / f"{time.time():.0f}000-9999999999.wav"
    recording.parent.mkdir(parents=True)
    recording.write_text(PRIVATE)
    await owner("PUT", "/variables/CRM", {"value": PRIVATE, "secret": False})
    upload["params"]["wait"] = "true"
    ids = {"apps": "shop", "knowledge": "docs", "versions": "1", "tools": "pay", "variables": "CRM"}
    ids |= {"templates": "staff-quiz", "providers": "work", "companies": "default", "plans": "basic"}
    ids |= {"sessions": session["id"], "calls": session["id"], "files": file["id"]}
    ids |= {
        "recordings": (await owner("GET", f"/sessions/{session['id']}"))["recordings"][0]["id"],
        "requests": (await owner("GET", f"/sessions/{session['id']}/requests"))["requests"][0]["id"],
        "approvals": reply["confirmations"][0]["call"],
        "runs": (await owner("POST", "/apps/shop/runs", {"input": PRIVATE}))["id"],
        "documents": (await owner("POST", "/apps/shop/knowledge/docs/documents", **upload))["id"],
        "users": (await owner("POST", "/users", {"email": f"{PRIVATE}@example.com", "role": "viewer"}))["id"],
        "keys": (await owner("POST", "/keys", {"name": PRIVATE, "scopes": ["read"]}))["id"],
    }

    async def rows():
        """All but those of `acme`, and when a key was last used."""
        for written_behind in ("/usage", "/conversations"):
            await owner("GET", written_behind)
        found = {"recording": recording.exists()}
        for table, definition in await stored("SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
            if table == "api_keys":
                found[table] = await stored("SELECT id, scopes FROM api_keys WHERE company = 'default'")
            elif table == "companies":
                found[table] = await stored("SELECT name, title, subdomain, stamp * (name != 'acme') FROM companies")
            elif re.search(r"\bcompany\b", definition):
                found[table] = await stored(f"SELECT * FROM {table} WHERE company != 'acme'")
        return found

    operations = list(operations_in(await owner("GET", "/openapi.json"), ids))
    return Victim(site, owner, ids, session["token"], operations, rows)


async def test_nobody_without_its_scope_gets_anything_from_an_operation(victim):
    site, owner = victim.site, victim.owner
    guarded = [each for each in victim.operations if each.scopes is not None]
    assert {each.name for each in victim.operations if each.scopes is None} == PUBLIC
    changing = [each for each in guarded if not each.name.startswith(("GET ", "PATCH /me", "PUT /me/"))]
    assert {each.name for each in changing if each.scopes <= ROLES["viewer"]} == ONLY_READ
    without_header = owner.at(site.root)
    without_header.headers = {"Sec-Fetch-Site": "cross-site"}
    strangers = [site.browser(headers={}), site.browser(), site.program("ak_" + "0" * 48), without_header]
    lacking = [((await site.join(owner, role))[0], scopes) for role, scopes in ROLES.items()]
    lacking += [(await site.key(owner, *SCOPES - {scope}), SCOPES - {scope}) for scope in SCOPES]
    lacking += [(site.program("n" * 16), {"read", "operate"})]
    before = await victim.rows()

    for asked in guarded:
        expected = [(each, 401) for each in strangers] + [(each, 403) for each, has in lacking if asked.scopes - has]
        for visitor, refusal in expected:
            status, text = await asked.by(visitor)
            assert (asked.name, status, victim.shows_in(text)) == (asked.name, refusal, False)
    for asked in (each for each in victim.operations if each.scopes is None):
        assert not victim.shows_in((await asked.by(site.browser()))[1]), asked.name

    assert await victim.rows() == before


async def test_another_company_gets_nothing_at_this_ones_path_or_with_its_ids_at_its_own(victim):
    site, guarded = victim.site, [each for each in victim.operations if each.scopes is not None]
    boss = await site.company(victim.owner, "acme")
    rivals = [boss, await site.key(boss, *ROLES["admin"])]
    [cookie] = boss.http.cookie_jar
    renamed = site.browser(headers={"Antiphon-Console": "1", "Cookie": f"antiphon={cookie.value}"})
    for asked in (each for each in guarded if each.name.startswith("GET ") and each.name != "GET /calls/{call}"):
        assert (asked.name, (await asked.by(victim.owner))[0]) == (asked.name, 200)
    before = await victim.rows()

    for asked in guarded:
        for visitor in (*(each.at(root) for each in rivals for root in (site.root, f"{site.root}/c/default")), renamed):
            assert (asked.name, (await asked.by(visitor))[0]) == (asked.name, 401)

    async def at_home(operations):
        for asked in operations:
            for status, text in await asyncio.gather(*(asked.by(each) for each in rivals)):
                assert status < 500, (asked.name, text)
                assert not victim.shows_in(text), (asked.name, text)
                if "host" in asked.scopes:
                    assert status == 403, (asked.name, text)
                elif asked.owned and not asked.name.endswith(("/check", "/draft", "/functions")):  # They need no app.
                    assert status == 404, (asked.name, text)

    await at_home(each for each in guarded if each.owned)
    await boss("POST", "/apps", {"definition": PLAIN})  # Now only the ids stand between them.
    await at_home(each for each in guarded if not each.owned or each.owned - {"apps", "knowledge", "versions", "tools"})

    assert await victim.rows() == before


async def test_another_companys_app_of_the_same_name_does_not_reach_this_ones_sessions(victim):
    site, ids = victim.site, victim.ids
    boss = await site.company(victim.owner, "acme", subdomain="acme")
    await boss("POST", "/apps", {"definition": PLAIN})
    hello = {"session": ids["sessions"], "token": victim.token}

    async def reach(root, **headers):
        async with boss.http.ws_connect(f"{root}/apps/shop/ws", headers=headers) as socket:
            await Client(socket).send("hello", **hello)
            frame = await socket.receive_json()
        file = URL(f"{root}/apps/shop/sessions/{ids['sessions']}/files/{ids['files']}")
        async with boss.http.get(file, headers=headers | {"Authorization": f"Bearer {victim.token}"}) as download:
            return frame["type"], download.status

    assert await reach(site.root) == ("ready", 200)
    assert await reach(boss.root) == await reach(site.root, Host="acme.example.com") == ("error", 404)
    at_subdomain = {"headers": {"Host": "acme.example.com"}}
    await (await site.key(victim.owner, "read"))("GET", "/sessions", status=401, **at_subdomain)
    await (await site.key(boss, "read")).at(site.root)(
        "GET", f"/sessions/{ids['sessions']}", status=404, **at_subdomain
    )
