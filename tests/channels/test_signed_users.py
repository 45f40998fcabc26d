"""A site vouches for its user with a signed token."""

import time

import jwt
import pytest

from antiphon import Agent, App, ToolContext, tool
from antiphon.testing import ScriptedModel
from tests.agents.scenes import calling
from tests.apps import shop

SECRET = "a secret of more than thirty-two characters"


def signed(key=SECRET, algorithm="HS256", **claims):
    claims = {"sub": "42", "exp": time.time() + 86_400} | claims
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key, algorithm)


def members(model=None, web=None, **settings):
    return shop(model, channels={"web": {"user_secret": SECRET} | (web or {})}, **settings)


async def refusal(running, **hello):
    client = await running.socket()
    await client.send("hello", **hello)
    return await client.next("error")


async def test_a_tool_gets_the_user_that_the_site_signed(serve):
    users = []

    @tool(read_only=True)
    def whoami(context: ToolContext):
        users.append(context.user)

    app = members(ScriptedModel(calling("whoami"), "Hello."), agents={"clerk": Agent(tools=[whoami])})
    client = await (await serve(app)).connect(
        user_token=signed(sub=42, id="1", plan="gold \ud83d", aud="shop", iss="site")
    )
    await client.ask("Who am I?")

    assert users == [{"id": "42", "plan": "gold ?"}]


@pytest.mark.parametrize(
    ("token", "cause"),
    [
        (signed(key="another secret of thirty-two characters"), "not signed with"),
        (signed(key=None, algorithm="none"), "HS256"),
        (signed(exp=1), "expired"),
        (signed(exp=None), "exp"),
        (signed(sub=None), "sub"),
        (signed(sub=""), "`sub`"),
        (signed(sub={"id": 1}), "`sub`"),
        (signed(sub="\ud83d"), "`sub`"),
        (signed(aud="bank"), "`aud`"),
        (signed(notes="a" * 4000), "4,000"),
        ("Привет", "HS256 JWT"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_bad_token_is_explained_and_opens_no_session(serve, stored, token, cause):
    error = await refusal(await serve(members()), user_token=token)

    assert error["code"] == "unauthorised"
    assert cause in error["message"]
    assert await stored("SELECT id FROM sessions") == []


async def test_a_token_is_refused_by_an_app_that_cannot_check_it(serve):
    assert "user_secret" in (await refusal(await serve(shop()), user_token=signed()))["message"]


async def test_a_signed_in_session_resumes_only_for_its_user_by_any_route(serve):
    running = await serve(members())
    own = (await running.connect(user_token=signed())).resumption
    files = f"{running.url}sessions/{own['session']}/files?name=a.txt"

    for other in (None, signed(sub="43")):
        headers = {"Authorization": f"Bearer {own['token']}", "Antiphon-User-Token": other or ""}
        offered = await running.http.post(f"{running.url}webrtc", json=own | {"sdp": "", "user_token": other})
        uploaded = await running.http.post(files, data=b"a", headers=headers)
        assert (await refusal(running, **own, user_token=other))["code"] == "unknown_session"
        assert (offered.status, uploaded.status) == (404, 404)
    assert (await refusal(running, session=own["session"], user_token=signed()))["code"] == "unknown_session"
    assert (await running.connect(**own, user_token=signed(exp=time.time() + 900))).resumption == own


async def test_an_anonymous_session_does_not_become_a_users(serve):
    running = await serve(members())
    anonymous = await running.connect()

    assert (await refusal(running, **anonymous.resumption, user_token=signed()))["code"] == "unknown_session"


async def test_an_app_for_members_takes_only_them_and_sessions_that_the_site_opened(serve):
    running = await serve(members(web={"signed_in_only": True}))
    session = await running.server.session("shop", user={"id": 42})
    opened = {"session": session.id, "token": session.token}

    assert (await refusal(running))["code"] == "unauthorised"
    assert (await running.http.post(f"{running.url}webrtc", json={"sdp": ""})).status == 401
    assert (await running.connect(**opened)).resumption == opened
    assert (await running.connect(**opened, user_token=signed())).resumption == opened
    assert (await refusal(running, **opened, user_token=signed(sub="43")))["code"] == "unknown_session"


async def test_the_secret_is_neither_stored_nor_shown(serve, stored):
    running = await serve(members())

    assert SECRET not in await (await running.http.get(f"{running.url}about")).text()
    assert SECRET not in str(await stored("SELECT definition FROM app_versions"))


@pytest.mark.parametrize(
    ("web", "cause"),
    [({"user_secret": "short"}, "32 characters"), ({"signed_in_only": True}, "add `user_secret`")],
)
def test_settings_with_which_signing_in_would_be_unsafe_or_impossible_are_refused(web, cause):
    with pytest.raises(ValueError, match=cause):
        App(name="shop", agents={"clerk": Agent()}, channels={"web": web})
