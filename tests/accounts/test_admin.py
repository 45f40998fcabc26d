"""Users' roles, API keys and companies."""

import asyncio

from antiphon import Server
from antiphon.server.accounts import keys
from antiphon.server.api import routing
from tests.apps import shop
from tests.background.test_runs import on_both_databases
from tests.client import Client


async def test_a_role_holds_at_once_and_removal_ends_the_sign_in_and_its_streams(start, monkeypatch):
    monkeypatch.setattr(routing, "_RECHECK_S", 0.02)
    site = await start(shop())
    owner = await site.set_up()
    editor, user = await site.join(owner, "editor")
    session = (await editor("POST", "/apps/shop/sessions"))["id"]
    await owner("POST", "/users", {"email": "EDITOR@example.com", "role": "viewer"}, 409)
    await owner("POST", "/users", {"email": "no address", "role": "viewer"}, 400)

    await owner("PATCH", user, {"role": "viewer"})
    await editor("POST", "/apps/shop/sessions", status=403)

    async with editor.request("GET", f"/sessions/{session}/watch") as stream:
        assert stream.status == 200
        await owner("DELETE", user)
        await asyncio.gather(stream.read(), return_exceptions=True)
    await editor("GET", "/me", status=401)


async def test_an_admin_cannot_gain_host_or_touch_an_owner_and_a_key_cannot_widen_itself(start):
    site = await start()
    owner = await site.set_up()
    [first] = (f"/users/{each['id']}" for each in (await owner("GET", "/users"))["users"])
    admin, own = await site.join(owner, "admin")
    await site.key(owner, "host")
    [hosts_key] = (await admin("GET", "/keys"))["keys"]

    await admin("PATCH", own, {"owner": True}, 403)
    await admin("POST", "/users", {"email": "twin@example.com", "role": "admin", "owner": True}, 403)
    await admin("POST", "/keys", {"name": "wide", "scopes": ["read", "host"]}, 403)
    await admin("DELETE", f"/keys/{hosts_key['id']}", status=403)
    await admin("PATCH", first, {"owner": False}, 403)
    await admin("POST", f"{first}/link", status=403)
    await admin("DELETE", first, status=403)

    planted = await admin("POST", "/users", {"email": "next@example.com", "role": "admin"})
    await owner("PATCH", f"/users/{planted['id']}", {"owner": True})
    await site.browser().follow(planted["link"], 401)

    narrow = await site.key(admin, "admin", "read", "review")
    await narrow("POST", "/users", {"email": "viewer@example.com", "role": "viewer"})
    await narrow("POST", "/users", {"email": "editor@example.com", "role": "editor"}, 403)
    await narrow("POST", f"{own}/link", status=403)
    await narrow("POST", "/keys", {"name": "wider", "scopes": ["build"]}, 403)


@on_both_databases
async def test_the_last_owner_and_the_last_admin_stay_even_when_two_step_down_at_once(start):
    site = await start()
    owner = await site.set_up()
    [first] = (f"/users/{each['id']}" for each in (await owner("GET", "/users"))["users"])
    await owner("POST", "/users", {"email": "absent@example.com", "role": "admin", "owner": True})
    await owner("PATCH", first, {"owner": False}, 409)
    await owner("PATCH", first, {"role": "viewer"}, 400)
    await owner("DELETE", first, status=409)

    await site.join(await site.company(owner, "acme"), "admin")
    visiting = owner.at(f"{site.root}/c/acme")
    both = [f"/users/{each['id']}" for each in (await visiting("GET", "/users"))["users"]]
    await visiting("PATCH", both[0], {"owner": True}, 400)
    await visiting("POST", "/keys", {"name": "wide", "scopes": ["host"]}, 400)
    answers = await asyncio.gather(*(visiting.request("PATCH", each, {"role": "viewer"}) for each in both))

    assert sorted(each.status for each in answers) == [200, 409]


@on_both_databases
async def test_a_key_is_shown_once_noted_when_used_and_refused_once_revoked_on_every_node(start, monkeypatch):
    site, other_node = await start(), await start()
    owner = await site.set_up()
    made = await owner("POST", "/keys", {"name": "Website", "scopes": ["talk", "read"]})
    await owner("POST", "/keys", {"name": "Website", "scopes": ["read"]}, 409)
    here, there = site.program(made["key"]), other_node.program(made.pop("key"))
    assert await owner("GET", "/keys") == {"keys": [made]}
    assert (made["created_by"], made["used_at"]) == ("owner@example.com", None)

    monkeypatch.setattr(keys, "REMEMBERED_S", 3600)
    assert (await here("GET", "/me"))["name"] == "key:Website"
    with monkeypatch.context() as broken:
        broken.setattr(keys, "where", None)
        await here("GET", "/me")  # It does not go to the database again.
    monkeypatch.setattr(keys, "REMEMBERED_S", 0)
    await there("GET", "/sessions")
    while not (await owner("GET", "/keys"))["keys"][0]["used_at"]:  # noqa: ASYNC110
        await asyncio.sleep(0.01)

    await owner("DELETE", f"/keys/{made['id']}")
    await here("GET", "/me", status=401)
    await there("GET", "/me", status=401)


async def test_a_stored_key_has_the_queue_ready_at_the_next_start(start, monkeypatch):
    prepared = []
    monkeypatch.setattr(Server, "_prepare_for_runs", lambda server: prepared.append(server))
    site = await start()
    await site.key(await site.set_up(), "talk")

    later = await start()

    assert prepared == [later.server]


async def test_a_person_is_recorded_by_address_and_a_key_may_name_anybody_but_a_user(start):
    site = await start(shop(), api_key="key", config={"operators": {"night": {"key": "n" * 16}}})
    owner, servers = await site.set_up(), site.program("key")
    await owner("PATCH", "/me", {"name": "The Owner"})
    bridge, session = await site.key(owner, "operate"), (await owner("POST", "/apps/shop/sessions"))["id"]

    async def take_over(caller, name=None, status=204):
        await caller("POST", f"/sessions/{session}/takeover", {"operator": name}, status)
        return (await owner("GET", f"/sessions/{session}"))["operator"]

    assert await take_over(owner) == "owner@example.com"
    assert await take_over(bridge) == "key:operate"
    assert await take_over(servers, "The Owner") == "The Owner"
    assert await take_over(bridge, "Desk 4") == "Desk 4"
    for taken in (" Owner@example.com", "the owner", "night", "api", "key:other"):
        await take_over(bridge, taken, 403)
    await take_over(servers, "owner@example.com", 403)
    assert await take_over(owner, "Desk 5", 403) == "Desk 4"


async def test_a_customer_is_told_the_name_of_whoever_takes_over_and_not_their_address(start):
    site = await start(shop())
    owner = await site.set_up()
    await owner("PATCH", "/me", {"name": "Olga"})
    session = await owner("POST", "/apps/shop/sessions")
    await owner("POST", f"/sessions/{session['id']}/takeover")
    await owner("POST", f"/sessions/{session['id']}/takeover/messages", {"text": "Hello"})

    async with owner.http.ws_connect(f"{site.root}/apps/shop/ws") as socket:
        await (customer := Client(socket)).send("hello", session=session["id"], token=session["token"], after=0)
        frames = str(await customer.until("agent"))

    assert (frames.count("Olga"), "example.com" in frames) == (2, False)


@on_both_databases
async def test_a_company_is_made_moved_and_deleted_and_leaves_the_next_of_its_name_nothing(start):
    site = await start(public_url="http://example.com")
    owner = await site.set_up()
    assert not (await owner("GET", "/me"))["several_companies"]
    boss = await site.company(owner, "acme", subdomain="acme")
    key = await site.key(boss, "read")
    await key("GET", "/sessions")
    for name, subdomain, status in (("acme", None, 409), ("beta", "acme", 409), ("No/Good", None, 400)):
        await owner(
            "POST", "/companies", {"name": name, "title": "T", "subdomain": subdomain, "admin": "a@b.c"}, status
        )

    assert (await owner("PATCH", "/companies/acme", {"title": "Acme"}))["url"] == "http://acme.example.com"
    assert (await owner("PATCH", "/companies/acme", {"subdomain": None}))["url"] == "http://example.com/c/acme"
    listed = (await owner("GET", "/companies"))["companies"]
    assert [(each["title"], each["users"]) for each in listed] == [("Antiphon", 1), ("Acme", 1)]

    await owner("DELETE", "/companies/default", status=409)
    await owner("DELETE", "/companies/acme")
    await boss("GET", "/me", status=404)
    await site.company(owner, "acme")
    await boss("GET", "/me", status=401)
    await key("GET", "/me", status=401)
