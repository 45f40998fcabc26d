"""Signing in through a real OpenID Connect provider."""

import socket

import pytest
from yarl import URL

from antiphon import AntiphonError, Server
from antiphon.server.accounts import providers
from tests.accounts.provider import CLIENT, providing, verified

pytestmark = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")


@pytest.fixture(scope="module")
def issuer():
    with providing(
        al=verified("Al@example.com", name="Al", address_at_yandex="al@example.com"),
        impostor={"email": "al@example.com", "email_verified": False},
        unsaid={"email": "al@example.com"},
        heir=verified("al@example.com"),
        staff=verified("new@staff.example"),
    ) as url:
        yield url


def offering(issuer, **more):
    return {"sign_in": {"providers": {"work": CLIENT | {"issuer": issuer} | more}}}


async def answer_for(browser, person, provider="work", **tampered):
    """What the provider sends that browser back with."""
    url = URL((await browser("POST", f"/sign-in/providers/{provider}"))["url"]).update_query(tampered)
    form = {"sub": person} if person else {"action": "deny"}
    async with browser.http.post(url, data=form, allow_redirects=False) as answer:
        return dict(URL(answer.headers["Location"]).query)


async def sign_in(browser, person, status=None, **options):
    return await browser("POST", "/sign-in/callback", await answer_for(browser, person, **options), status)


async def test_a_verified_address_finds_a_user_once_and_after_that_only_the_subject_does(start, issuer):
    site = await start(config=offering(issuer))
    owner, al = await site.set_up(), site.browser()
    assert "has not been added" in (await sign_in(al, "al", 403))["message"]
    added = await owner("POST", "/users", {"email": "al@example.com", "role": "operator"})

    for unverified in ("impostor", "unsaid"):
        await sign_in(al, unverified, 403)
    await sign_in(al, "al")
    me = await al("GET", "/me")
    assert (me["name"], me["role"], me["has_password"]) == ("Al", "operator", False)
    await site.browser().follow(added["link"], 401)
    await sign_in(site.browser(), "heir", 403)

    await al.http.put(f"{issuer}/users/al", json=verified("renamed@example.com", address_at_yandex="al@example.com"))
    await sign_in(again := site.browser(), "al")
    assert (await again("GET", "/me"))["email"] == "al@example.com"


async def test_an_answer_is_good_only_once_in_the_browser_that_asked_and_with_its_nonce(start, issuer):
    site = await start(config=offering(issuer, domains={"staff.example": "viewer"}))
    asker, victim = site.browser(), site.browser()
    answer, victims = await answer_for(asker, "staff"), await answer_for(victim, "heir")

    await site.browser()("POST", "/sign-in/callback", answer, 401)
    await victim("POST", "/sign-in/callback", answer, 401)
    await victim("POST", "/sign-in/callback", victims | {"code": answer["code"]}, 401)
    await sign_in(victim, "staff", 401, nonce="somebody else's")
    await victim("POST", "/sign-in/callback", await answer_for(victim, "staff") | {"code": "", "error": "denied"}, 401)
    await victim("GET", "/me", status=401)

    await asker("POST", "/sign-in/callback", answer)
    assert (await asker("GET", "/me"))["role"] == "viewer"
    await asker("POST", "/sign-in/callback", answer, 401)


async def test_a_companys_own_provider_leads_back_to_its_subdomain_and_into_no_other_company(start, issuer):
    config = offering(issuer, company="acme", domains={"staff.example": "editor"})
    site = await start(config=config, public_url="http://example.com")
    await site.company(await site.set_up(), "acme", subdomain="acme")
    assert (await site.browser()("GET", "/sign-in"))["providers"] == []
    await site.browser()("POST", "/sign-in/providers/work", status=404)
    by_host = site.browser(headers={"Antiphon-Console": "1", "Host": "acme.example.com"})

    for browser, root in (
        (by_host, "http://acme.example.com"),
        (site.browser(f"{site.root}/c/acme"), "../../../c/acme"),
    ):
        answer = await answer_for(browser, "staff")
        async with site.browser().request("GET", "/sign-in/callback", params=answer) as returned:
            console, _, passed_on = returned.headers["Location"].partition("#/return")
        await browser("POST", "/sign-in/callback", dict(URL(passed_on).query))

        assert console == f"{root}/console/"
        assert (await browser("GET", "/me"))["company"]["name"] == "acme"


async def test_yandex_is_asked_who_it_was_since_it_gives_no_id_token(start, issuer, monkeypatch):
    places = {"authorize_url": "oauth2/authorize", "access_token_url": "oauth2/token", "api_base_url": ""}
    monkeypatch.setattr(providers, "YANDEX", {name: f"{issuer}/{path}" for name, path in places.items()})
    site = await start(config={"sign_in": {"providers": {"yandex": CLIENT}}})
    await (await site.set_up())("POST", "/users", {"email": "al@example.com", "role": "viewer"})

    await sign_in(al := site.browser(), "al", provider="yandex", scope="email")

    assert (await al("GET", "/me"))["name"] == "Имя"


async def test_a_provider_that_is_down_or_has_no_issuer_is_named(start):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        site = await start(config=offering(f"http://127.0.0.1:{unanswered.getsockname()[1]}"))
        refusal = await site.browser()("POST", "/sign-in/providers/work", status=400)

    assert refusal["message"] == "Work cannot be reached from the server."
    with pytest.raises(AntiphonError, match=r"sign_in\.providers\.work: needs `issuer`"):
        Server([], config=offering(None))
