"""The Chats API, which copies conversations and lets managers take them over, and Salesbot."""

import asyncio
import json
import logging
import time
from datetime import timedelta

import pytest
import pytest_asyncio

from antiphon import AntiphonError
from tests.agents.scenes import calling
from tests.apps import dialogue
from tests.messengers.desk import desk_with_fakes, picture

pytestmark = [
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.filterwarnings("ignore::jwt.InsecureKeyLengthWarning"),
]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared():
    async with desk_with_fakes() as (desk, stack):
        channels = desk.channels(web={}, telegram={}, amocrm={}, salesbot={})
        await desk.start(stack, desk.app(channels, greeting="Welcome."))
        yield desk


@pytest_asyncio.fixture(loop_scope="module")
async def ann(desk):
    """She has begun a conversation in Telegram."""
    person = desk.telegram.person()
    person.known_as = f"telegram:{person.id}"
    await person.say("Hello")
    assert [(await person.next())["text"] for _ in range(2)] == ["Welcome.", "You said: Hello"]
    await copied(desk, person.known_as, 2)
    return person


async def copied(desk, conversation, count):
    """As who, what, and whether it notifies."""
    payloads = desk.amocrm.chats[conversation]
    await desk.amocrm.until(lambda: len(payloads) >= count)
    return [
        (each["sender"]["name"], each["message"].get("text") or each["content"], not each["silent"])
        for each in payloads
    ]


async def status_of(desk, message):
    return (await desk.amocrm.until(lambda: desk.amocrm.statuses[message]))[-1]


async def answer(lead):
    return tuple((await lead.next())["data"].values())


async def test_both_sides_are_copied_once_and_in_order_through_faults(desk, ann, caplog):
    caplog.set_level(logging.DEBUG)
    desk.amocrm.fail(ann.known_as, 502, None, 429, "drop")

    await ann.say("pay 5")
    await ann.press(await ann.next(), "Yes")

    assert await copied(desk, ann.known_as, 6) == [
        ("Ann", "Hello", True),
        ("clerk", "You said: Hello", False),
        ("Ann", "pay 5", False),
        ("shop", "Pay 5?", False),
        ("Ann", "Yes", False),
        ("clerk", "Result: paid 5", False),
    ]
    assert desk.amocrm.secret not in caplog.text


async def test_a_manager_s_reply_takes_over_until_they_hand_back(desk, ann):
    status, message = await desk.amocrm.manager_says(ann.known_as, "Max here.", times=2)
    assert (status, (await ann.next())["text"]) == (200, "Max here.")
    assert (await status_of(desk, message))["status_code"] == 1
    await ann.say("Are you there?")
    assert (await copied(desk, ann.known_as, 3))[2:] == [("Ann", "Are you there?", True)]
    assert [each["operator"] for each in await desk.sessions(ann.known_as)] == ["Max"]

    await desk.amocrm.manager_says(ann.known_as, " /Bot ")

    assert (await ann.next())["text"] == "You said: Are you there?"
    assert dialogue(desk.model.requests[-1])[-2] == ("assistant", "You said: Hello\nMax here.")


async def test_a_conversation_goes_back_to_the_agent_when_the_manager_falls_silent(desk, ann):
    settings = desk.server._served["shop"].app.channels.amocrm
    object.__setattr__(settings, "hand_back_after_s", 0.5)
    await desk.amocrm.manager_says(ann.known_as, "One")
    await desk.amocrm.manager_says(ann.known_as, "Two")
    said = (await desk.events(ann.known_as, "agent", 4))[-1]
    object.__setattr__(settings, "hand_back_after_s", 3600)

    async with asyncio.timeout(30):
        while (handback := (await desk.events(ann.known_as, "handback"))[-1]).seq < said.seq:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    assert (handback.operator, (handback.at - said.at).total_seconds() >= 0.5) == ("Max", True)


async def test_an_agent_s_request_for_a_person_notifies_the_managers(desk, ann):
    desk.replies["A person, please"] = calling("hand_to_operator", reason="A complaint")

    await ann.say("A person, please")

    assert (await copied(desk, ann.known_as, 4))[3] == (
        "shop",
        "[I have asked a colleague to join us. A complaint]",
        True,
    )


async def test_a_manager_learns_that_their_message_was_not_delivered(desk, ann):
    ann.blocked = True

    sent = [await desk.amocrm.manager_says(each, "Hello?") for each in (ann.known_as, None, "telegram:1", "0" * 32)]

    faults = [(await status_of(desk, message))["error"] for _, message in sent]
    assert "blocked by the user" in faults[0]
    assert faults[1:] == ["This conversation has ended, or did not begin in this channel."] * 3


async def test_a_report_that_the_crm_has_not_taken_for_a_day_holds_up_no_later_message(desk, ann, monkeypatch):
    monkeypatch.setattr("antiphon.server.messengers.posting._TRIED_FOR", timedelta())
    desk.amocrm.fail("never-reported", *[502] * 1000)

    await desk.amocrm.manager_says(ann.known_as, "/bot", id="never-reported")
    await desk.amocrm.manager_says(ann.known_as, "Max again.")

    assert (await ann.next())["text"] == "Max again."


async def test_a_manager_can_write_after_the_conversation_has_ended_and_a_file_goes_as_a_link(desk, ann):
    desk.replies["Bye"] = ["Goodbye.", calling("end_call")]
    await ann.say("Bye")
    await ann.next()
    await desk.events(ann.known_as, "ended")

    await desk.amocrm.manager_says(ann.known_as, "", type="file", media="https://crm.example/1", file_name="offer.pdf")

    assert (await ann.next())["text"] == "offer.pdf: https://crm.example/1"


async def test_handing_back_a_conversation_that_has_ended_begins_no_other(desk, ann):
    desk.replies["Bye"] = ["Goodbye.", calling("end_call")]
    await ann.say("Bye")
    await desk.events(ann.known_as, "ended")

    _, message = await desk.amocrm.manager_says(ann.known_as, "/bot")

    await status_of(desk, message)
    assert [each["outcome"] for each in await desk.sessions(ann.known_as)] == ["end_call"]


async def test_a_conversation_on_the_web_is_copied_once_its_visitor_speaks_and_can_be_taken_over(desk):
    silent, client = await desk.running.connect(), await desk.running.connect()
    await client.ask("Hello")
    assert [each[1] for each in await copied(desk, client.ready["session"], 2)] == ["Hello", "You said: Hello"]

    _, message = await desk.amocrm.manager_says(client.ready["session"], "Max here.")

    await client.until("takeover")
    said = await client.next("agent")
    assert (said["agent"], said["text"], said["operator"]) == ("Max", "Max here.", True)
    assert (await status_of(desk, message))["status_code"] == 1
    assert silent.ready["session"] not in desk.amocrm.chats


async def test_a_file_is_copied_by_a_link_that_opens_that_file_alone(desk, ann):
    await ann.send_photo(picture())

    assert (await copied(desk, ann.known_as, 3))[2] == ("Ann", picture(), False)
    base, until, signature = desk.amocrm.chats[ann.known_as][2]["message"]["media"].rsplit("/", 2)
    for link in (f"{base}/{int(until) + 1}/{signature}", f"{base[:-1]}x/{until}/{signature}", f"{base}/{until}/я"):
        assert (await desk.http.get(link)).status == 403


async def test_a_forged_webhook_is_refused_and_other_events_are_passed_over(desk, ann):
    def event(account=desk.amocrm.account_id):
        written = {"conversation": {"client_id": ann.known_as}, "sender": {}, "message": {"id": "1", "text": "Forged"}}
        return json.dumps({"account_id": account, "message": written}).encode()

    typing = {"account_id": desk.amocrm.account_id, "action": {"typing": {}}}

    assert [await desk.amocrm.deliver(event(), each) for each in ("", "0" * 40)] == [401, 401]
    assert [await desk.amocrm.deliver(each) for each in (event("another"), typing)] == [200, 200]
    await ann.say("Still you?")
    assert (await ann.next())["text"] == "You said: Still you?"


@pytest.mark.parametrize(("form", "same_return_url"), [(False, False), (True, True)])
async def test_each_of_salesbot_s_requests_gets_one_answer(desk, form, same_return_url):
    lead = desk.amocrm.lead(same_return_url=same_return_url)
    desk.amocrm.fail(lead, 503)

    assert await lead.say("Привет & **hello**", form, times=2) == 200
    assert await answer(lead) == ("Welcome.\n\nYou said: Привет & hello", "ok")
    await lead.say("pay 5", form)
    assert await answer(lead) == ("Pay 5?", "ok")
    await lead.say("yes", form)

    assert await answer(lead) == ("Result: paid 5", "ok")
    [session] = await desk.sessions(user := f"salesbot:lead-{lead.id}")
    assert (session["user"]["lead"], session["user"]["name"], desk.done[user]) == (lead.id, "Ann", [5])


async def test_salesbot_is_resumed_whatever_happens_and_what_came_meanwhile_goes_with_the_next_answer(desk):
    lead = desk.amocrm.lead()
    desk.replies["Break"] = AntiphonError("model_failed", "Down.")
    desk.replies["Break\nBye"] = ["Goodbye.", calling("end_call")]
    desk.replies["A person"] = calling("hand_to_operator", reason="asked")

    async def ask(text):
        await lead.say(text)
        return await answer(lead)

    assert await ask("") == ("Welcome.\n\nSorry, I could not open that. Could you write it as text?", "ok")
    assert await ask("Break") == ("Sorry, something went wrong. Could you say that again?", "ok")
    assert await ask("Bye") == ("Goodbye.", "ended")
    await ask("refund 3")
    [asked] = await desk.events(user := f"salesbot:lead-{lead.id}", "confirmation")
    await desk.api("POST", f"/approvals/{asked.call}", json={"approve": True})
    await desk.events(user, "agent", 2)
    assert await ask("A person") == ("Result: refunded 3\n\nI have asked a colleague to join us.", "operator")


async def test_an_answer_that_salesbot_has_not_taken_for_a_day_is_given_up_and_holds_up_no_other(desk, monkeypatch):
    monkeypatch.setattr("antiphon.server.messengers.posting._TRIED_FOR", timedelta())
    lead = desk.amocrm.lead()
    desk.amocrm.fail(lead, 401)

    await lead.say("One")
    await lead.say("Two")

    assert await answer(lead) == ("You said: Two", "ok")
    lost = (await desk.audit(f"salesbot:lead-{lead.id}", "message"))[1]
    assert (lost["status"], lost["input"], "401" in lost["error"]) == ("failed", {"text": "You said: One"}, True)


async def test_salesbot_s_token_and_return_address_are_checked(desk):
    lead, own = desk.amocrm.lead(), f"{desk.amocrm.url}/api/v4/salesbot/321/continue/1"
    forgeries = [
        {"secret": "x" * 64},
        {"algorithm": "HS256"},
        {"claims": {"exp": int(time.time()) - 600}},
        {"claims": {"entity_id": None}},
        {"claims": {"subdomain": "another"}},
        {"return_url": own.replace("localhost", "127.0.0.1")},
        {"return_url": own.replace("/api", "@127.0.0.1/api")},
        {"return_url": f"{own}/../../../../leads"},
    ]

    assert [await lead.say("Forged", **each) for each in forgeries] == [401] * 4 + [403] * 4
    assert await desk.sessions(f"salesbot:lead-{lead.id}") == []
