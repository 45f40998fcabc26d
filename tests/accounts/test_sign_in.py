"""Setting up, passwords, links and the cookie."""

import asyncio
import re
from datetime import timedelta
from http.cookies import SimpleCookie

from click.testing import CliRunner

from antiphon.server import cli
from antiphon.server.accounts import passwords, tokens
from tests import command
from tests.accounts.conftest import PASSWORD, Site
from tests.apps import shop
from tests.background.test_runs import on_both_databases

NEW = "seven quiet herons"


async def test_serving_nothing_prints_a_set_up_link_and_a_command_lets_a_locked_out_owner_back_in(start, tmp_path):
    other_node = await start()
    async with command.serving("serve", folder=tmp_path) as (process, console):
        link = (await process.stdout.readline()).decode().split()[-1]
        owner = Site(None, console.removesuffix("/console/"), other_node.stack).browser()
        assert re.fullmatch(rf"{console}#/link/[\w-]{{43}}", link)
        assert (await owner.http.get(owner.root, allow_redirects=False)).headers["Location"] == "console/"
        await owner.follow(link, email="owner@example.com")

    printed = (await asyncio.to_thread(CliRunner().invoke, cli.main, ["set-up-link"])).output
    again = await other_node.browser().follow(printed.strip(), email="owner@example.com", password=NEW)

    assert [each["owner"] for each in (await again("GET", "/users"))["users"]] == [True]
    await owner.at(other_node.root)("GET", "/me", status=401)


@on_both_databases
async def test_of_the_links_of_several_starts_only_one_sets_up_and_then_no_more_are_given(start):
    site = await start()
    links = [await site.server.set_up_link(site.root) for _ in range(2)]
    assert not (await site.browser()("GET", "/sign-in"))["is_set_up"]
    for weak in ("short", "a" * 20, "owner@example.com"):
        await site.browser().follow(links[0], 400, email="owner@example.com", password=weak)
    browsers = [site.browser() for _ in range(4)]

    tries = (each.follow(links[number % 2], email=f"{number}@example.com") for number, each in enumerate(browsers))
    outcomes = await asyncio.gather(*tries, return_exceptions=True)

    [owner] = [each for each in outcomes if not isinstance(each, AssertionError)]
    assert "host" in (await owner("GET", "/me"))["scopes"]
    assert len((await owner("GET", "/users"))["users"]) == 1
    assert await site.server.set_up_link(site.root) is None


async def test_a_sign_in_ends_on_signing_out_and_the_others_on_a_change_of_password_or_a_reset(start, stored):
    site = await start()
    owner = await site.set_up()
    home, user = await site.join(owner, "viewer")
    work, cafe = site.browser(), site.browser()
    for each in (work, cafe):
        await each.sign_in(" Viewer@Example.com")
    [left_behind] = (cookie.value for cookie in cafe.http.cookie_jar)
    kept = str([await stored(f"SELECT * FROM {table}") for table in ("users", "sign_ins")])
    assert ("$argon2id$" in kept, PASSWORD in kept, left_behind in kept) == (True, False, False)

    await cafe("DELETE", "/sign-in")
    await cafe("GET", "/me", status=401, cookies={"antiphon": left_behind})
    await home("PUT", "/me/password", {"current": "not the password", "new": NEW}, 403)
    await work("GET", "/me")
    await home("PUT", "/me/password", {"current": PASSWORD, "new": NEW})
    await work("GET", "/me", status=401)
    await work.sign_in("viewer@example.com", status=401)
    await home("GET", "/me")

    withdrawn, link = [(await owner("POST", f"{user}/link"))["link"] for _ in range(2)]
    await work.follow(withdrawn, 401)
    await work.follow(link)
    await home("GET", "/me", status=401)
    await home.follow(link, 401)


async def test_sign_ins_and_links_expire(start, monkeypatch):
    site = await start(api_key="key", config={"sign_in": {"days": 1e-12}})
    async with site.browser().request(
        "POST",
        "/sign-in/link",
        {"token": (await site.server.set_up_link("x")).rpartition("/")[2], "email": "a@b.c", "password": PASSWORD},
    ) as answer:
        await site.browser()("GET", "/me", status=401, cookies={"antiphon": answer.cookies["antiphon"].value})

    monkeypatch.setattr(tokens, "LINK_LASTS", timedelta())
    user = await site.program("key")("POST", "/users", {"email": "late@example.com", "role": "viewer"})
    await site.browser().follow(user["link"], 401)


async def test_guessing_is_limited_by_account_and_by_address_and_tells_nothing_of_who_exists(start):
    site = await start()
    await site.set_up()
    guesser = site.browser()

    async def guess(email, address, status, password="a wrong guess"):
        return await guesser.sign_in(email, password, status, headers={"X-Forwarded-For": f"203.0.113.{address}"})

    for address in range(passwords.GUESSES):
        assert await guess("owner@example.com", address, 401) == await guess("nobody@example.com", address, 401)
    await guess("nobody@example.com", 99, 429)
    await guess("owner@example.com", 99, 429, PASSWORD)

    for number in range(30):
        await guess(f"{number}@example.com", 100, 401)
    assert "An address may" in (await guess("new@example.com", 100, 429))["message"]


async def test_another_site_can_neither_use_the_cookie_nor_sign_a_browser_in_or_out(start):
    site = await start(shop())
    owner = await site.set_up()
    page = owner.at(site.root)
    page.headers, export = {}, "/apps/shop/versions/1/yaml"

    await page("GET", "/users", status=401)
    await page("POST", "/apps/shop/sessions", status=401)
    async with page.request("GET", export) as download:
        assert (download.status, download.headers["Cache-Control"]) == (200, "no-store")
    await page("GET", export, status=401, headers={"Sec-Fetch-Site": "same-site"})
    await page.sign_in("owner@example.com", status=403)
    await page.follow("any/link", 403)
    await page("DELETE", "/sign-in", status=403)
    asking = {"Origin": "https://elsewhere.example", "Access-Control-Request-Headers": "antiphon-console"}
    async with page.request("OPTIONS", "/sign-in", headers=asking) as preflight:
        assert "Access-Control-Allow-Origin" not in preflight.headers


async def test_the_cookie_keeps_to_the_public_path_and_one_host_behind_a_proxy_and_still_works_directly(start):
    site = await start(public_url="https://example.com/help")
    owner = await site.set_up()
    await site.company(owner, "acme", subdomain="acme")

    async def cookie(email, **headers):
        body = {"email": email, "password": PASSWORD}
        async with site.browser().request("POST", "/sign-in", body, headers) as answer:
            [given] = SimpleCookie(answer.headers["Set-Cookie"]).values()
        assert (given["httponly"], given["samesite"], given["domain"]) == (True, "Strict", "")
        return given.key, given["path"], bool(given["secure"])

    assert await cookie("owner@example.com", Referer="https://example.com/help/console/") == ("antiphon", "/help", True)
    assert await cookie("boss@acme.example", Host="acme.example.com") == ("antiphon-acme", "/help", True)
    assert await cookie("owner@example.com", Referer=f"{site.root}/console/") == ("antiphon", "/", False)
    link = (await owner.at(f"{site.root}/c/acme")("POST", "/users", {"email": "a@b.c", "role": "viewer"}))["link"]
    assert link.startswith("https://acme.example.com/help/console/#/link/")
