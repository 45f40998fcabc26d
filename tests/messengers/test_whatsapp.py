"""The Cloud API: signatures, buttons, media, failures and the 24-hour window."""

import asyncio
import json
import logging
import time
from datetime import UTC, datetime, timedelta
from unittest.mock import AsyncMock

import pytest
import pytest_asyncio

from antiphon.channels.messengers.whatsapp.number import Number
from antiphon.server.database.chats import thread_of
from tests.agents.scenes import calling
from tests.messengers.desk import desk_with_fakes, picture, text_of
from tests.messengers.fake_whatsapp import WINDOW_S, signed
from tests.postgresql import new_database

pytestmark = pytest.mark.asyncio(loop_scope="module")

TEMPLATE = {"name": "follow_up", "language": "en_US", "parameters": ["{{ user.name }}", "{{ text }}"]}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(cluster):
    """On PostgreSQL, as the other modules are on SQLite."""
    async with desk_with_fakes() as (desk, stack):
        desk.whatsapp.templates["follow_up"] = "en_US", 2
        await desk.start(stack, desk.app(desk.channels(whatsapp={"template": TEMPLATE})), new_database(cluster))
        yield desk


@pytest.fixture
def ann(desk):
    person = desk.whatsapp.person()
    person.known_as = f"whatsapp:{person.phone}"
    return person


async def texts(person, count=1):
    return [text_of(await person.next()) for _ in range(count)]


async def talk(person, text="Anything else?"):
    """A chat keeps its order, so whatever else was to come would come before this."""
    assert await person.say(text) == 200
    assert await texts(person) == [f"You said: {text}"]


async def a_day_passes(desk, person, *, for_the_server=True):
    person.last_wrote = time.time() - WINDOW_S - 1
    if for_the_server:
        rows, thread = desk.server._home.messengers.chats.rows, thread_of("shop", "whatsapp", person.phone)
        await rows.change(thread, heard_at=datetime.now(UTC) - timedelta(seconds=WINDOW_S + 1))


async def test_only_the_right_token_verifies_the_webhook(desk):
    async def verify(token):
        asked = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": "<1158201444>"}
        response = await desk.http.get(desk.whatsapp.webhook, params=asked)
        return response.status, response.content_type, await response.text()

    assert await verify("let-me-in") == (200, "text/plain", "<1158201444>")
    assert [(await verify(token))[0] for token in ("", "wrong", "ключ")] == [403] * 3


async def test_a_forged_delivery_is_refused_and_leaves_no_trace(desk, ann):
    body = json.dumps(desk.whatsapp.envelope(ann.message("text", {"body": "Forged"}))).encode()
    forgeries = ["", "sha256=", signed(body, "let-me-in"), signed(body + b" ", desk.whatsapp.app_secret)]

    assert [await desk.whatsapp.deliver(body, each) for each in forgeries] == [401] * 4
    assert [await desk.whatsapp.deliver(each) for each in (b"{", b"[]", bytes(4_000_001))] == [400, 400, 413]
    await talk(ann)


async def test_a_message_delivered_again_is_answered_once_and_marked_as_read(desk, ann):
    body = desk.whatsapp.envelope(ann.message("text", {"body": "Hello \0"}))

    await asyncio.gather(*(desk.whatsapp.deliver(body) for _ in range(4)))
    assert await texts(ann) == ["You said: Hello \ufffd"]
    assert await desk.whatsapp.deliver(body) == 200

    await talk(ann)
    assert (await desk.whatsapp.until(lambda: ann.actions))[:2] == ["read", "typing"]
    [session] = await desk.sessions(ann.known_as)
    assert session["user"] == {"id": ann.known_as, "name": "Ann", "phone": f"+{ann.phone}", "chat": ann.phone}


async def test_a_batch_is_put_in_order_and_what_is_not_ours_or_is_broken_is_passed_over(desk, ann):
    bob, now = desk.whatsapp.person("Bob"), time.time()
    body = desk.whatsapp.envelope(
        ann.message("text", {"body": "second"}, at=now),
        bob.message("text", {"body": "mine"}),
        ann.message("text", {"no body": 1}),
        ann.message("reaction", {"emoji": "👍"}),
        ann.message("text", {"body": "first"}, at=now - 2),
    )
    [other_number] = desk.whatsapp.envelope(ann.message("text", {"body": "elsewhere"}))["entry"]
    other_number["changes"][0]["value"]["metadata"]["phone_number_id"] = "1"
    body["entry"] += [other_number, {"changes": [{"field": "account_update", "value": {"messages": 1}}]}]

    assert await desk.whatsapp.deliver(body) == 200

    assert (await texts(ann), await texts(bob)) == (["You said: first\nsecond"], ["You said: mine"])


async def test_the_last_of_several_quick_messages_is_marked_as_read(desk, ann):
    messages = [ann.message("text", {"body": text}) for text in ("One", "Two")]

    await desk.whatsapp.deliver(desk.whatsapp.envelope(*messages))

    await desk.whatsapp.until(lambda: messages[1]["id"] in ann.marked)


async def test_half_an_emoji_in_a_name_does_not_cost_the_message(desk):
    await talk(desk.whatsapp.person("Ann \ud83d"))


async def test_someone_who_hides_their_number_is_answered_and_stays_the_same_user(desk, ann):
    await talk(desk.whatsapp.person(phone=False))
    await talk(ann, "With it")

    ann.hides_phone = True
    await talk(ann, "Without")

    assert [each.text for each in await desk.events(ann.known_as, "user")] == ["With it", "Without"]


async def test_styles_become_marks_and_count_towards_the_length(desk, ann):
    desk.replies["List them"] = "\n".join(f"- **{number}** _a_" for number in range(600))

    await ann.say("List them")

    assert "\n".join(await texts(ann, 2)) == "\n".join(f"• *{number}* _a_" for number in range(600))


async def test_a_reply_button_pays_once_and_a_stale_one_is_explained(desk, ann):
    desk.replies["Pay with a note"] = calling("pay", amount=5, note="very " * 300)
    await ann.say("Pay with a note")
    opening, question = await ann.next(), await ann.next()
    assert (text_of(opening) + text_of(question)).count("very") == 300

    await desk.whatsapp.person("Bob").press(question, "Yes")
    await ann.press(question, "Yes", times=2)
    assert await texts(ann) == ["Result: paid 5"]
    await ann.press(question, "No")

    assert await texts(ann) == ["This question is no longer open."]
    assert desk.done[ann.known_as] == [5]


async def test_voice_notes_and_media_go_both_ways(desk, ann):
    await ann.send_voice(desk.voice_note("Hello there"))
    text, voice = await ann.next(), await ann.next()
    assert (text_of(text), voice["audio"]["voice"]) == ("You said: Hello there", True)
    await ann.send_photo(picture(), "Look")
    assert (await texts(ann))[0].startswith('You said: Look\n[Attached: "image.png", image/png')

    sent = []
    for name in ("table.csv", "chart.png", "all.zip"):
        await ann.say(f"export {name}")
        sent.append(await ann.next())
        await ann.next()

    assert (sent[0]["filename"], sent[0]["content"], sent[1]["content"]) == ("table.csv", b"a,b\n1,2\n", picture())
    assert text_of(sent[2]) == "Sorry, this file cannot be sent here: all.zip"


async def test_an_upload_with_an_odd_answer_costs_that_file_alone(desk, ann, monkeypatch):
    monkeypatch.setattr(Number, "_upload", AsyncMock(side_effect=KeyError("id")))

    await ann.say("export table.csv")

    assert (await texts(ann))[0].startswith("Result:")
    assert [each["status"] for each in await desk.audit(ann.known_as, "message")] == ["failed"]


async def test_a_part_that_is_reported_lost_while_the_next_is_leaving_stays_failed(desk, ann):
    desk.replies["Two parts"] = "\n\n".join(letter * 3000 for letter in "ab")
    desk.whatsapp.fail(ann, None, answered := asyncio.Event())
    await ann.say("Two parts")
    first, _ = await ann.next(), await ann.next()

    await desk.whatsapp._report({"id": first["id"], "status": "failed", "errors": [{"code": 131000}]})
    await desk.events(ann.known_as, "receipt")
    answered.set()

    await talk(ann)
    assert [each["status"] for each in await desk.audit(ann.known_as, "message")] == ["failed"]


async def test_a_kind_that_cannot_be_read_and_a_message_that_is_days_old_are_turned_away(desk, ann):
    await ann.send("unsupported", {})
    await ann.say("pay 500", at=time.time() - 3 * WINDOW_S)

    unreadable, late = await texts(ann, 2)
    assert ("could not open that" in unreadable, "only just reached me" in late) == (True, True)
    assert (await desk.audit(ann.known_as, "error"))[1]["input"] == "pay 500"


async def test_throttling_that_comes_as_a_400_is_waited_out_and_no_log_holds_a_secret(desk, ann, caplog):
    caplog.set_level(logging.DEBUG)
    desk.whatsapp.fail(ann, 131056, 503, 190)

    await talk(ann, "Hello")

    await talk(ann)
    assert "error 131056" in caplog.text
    assert not any(secret in caplog.text for secret in (desk.whatsapp.token, desk.whatsapp.app_secret))


async def test_a_question_that_was_not_delivered_is_in_the_audit_and_no_yes_confirms_it(desk, ann):
    ann.unreachable = True
    await ann.say("pay 5")
    async with asyncio.timeout(30):
        while (await desk.events(ann.known_as, "receipt"))[-1].status != "failed":  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    [entry] = await desk.audit(ann.known_as, "message")
    assert "131026" in entry["error"]

    ann.unreachable = False
    await ann.say("ok")

    assert (await texts(ann), desk.done[ann.known_as]) == (["Pay 5?"], [])


@pytest.mark.parametrize("server_knows", [True, False])
async def test_outside_the_window_one_template_goes_and_the_messages_follow_its_button(desk, ann, server_knows):
    await talk(ann)
    await a_day_passes(desk, ann, for_the_server=server_knows)

    await desk.api.submit({"to": ann.known_as, "text": "It has\n\nleft."})
    template = (await ann.next())["template"]
    await desk.api.submit({"to": ann.known_as, "text": "It is here."})
    await desk.events(ann.known_as, "receipt", 2)
    assert [each["text"] for each in template["components"][0]["parameters"]] == ["Ann", "It has left."]
    assert [each["status"] for each in await desk.audit(ann.known_as, "message")] == ["held", "held"]

    await ann.press_template_button("Show me")

    assert await texts(ann, 2) == ["It has\n\nleft.", "It is here."]
    await talk(ann)
    assert [each["status"] for each in await desk.audit(ann.known_as, "message")] == ["sent", "sent"]


async def test_a_stranger_gets_the_template_and_then_the_message_before_the_answer_to_theirs(desk, ann):
    await desk.api.submit({"to": f"whatsapp:+{ann.phone[:4]} {ann.phone[4:]}", "text": "Your table is ready."})
    assert (await ann.next())["type"] == "template"

    await ann.say("Who is this?")

    assert await texts(ann, 2) == ["Your table is ready.", "You said: Who is this?"]


async def test_a_message_that_is_in_the_queue_as_the_user_writes_does_not_overtake_one_that_was_held(desk, ann):
    desk.whatsapp.fail(ann, template_answered := asyncio.Event())
    await desk.api.submit({"to": ann.known_as, "text": "It has left."})
    await ann.next()
    await desk.api.submit({"to": ann.known_as, "text": "It is here."})
    await desk.events(ann.known_as, "agent", 2)
    await ann.say("Thanks")
    await desk.events(ann.known_as, "user")

    template_answered.set()

    assert await texts(ann, 3) == ["It has left.", "It is here.", "You said: Thanks"]
    await talk(ann)


async def test_an_ok_to_the_template_is_not_the_answer_to_a_question_that_was_held(desk, ann):
    await desk.api.submit({"to": ann.known_as, "text": "An offer."})
    assert (await ann.next())["type"] == "template"
    await desk.events(ann.known_as, "receipt", 2)

    await ann.say("ok")
    assert await texts(ann, 2) == ["An offer.", "Renew your plan?"]
    await ann.say("no")

    assert await texts(ann) == ["Noted: no"]
    assert [each["input"] for each in await desk.audit(ann.known_as, "error")] == ["ok"]


@pytest.mark.parametrize(
    ("dialled", "shown"),
    [("525512345678", "5215512345678"), ("541123456789", "5491123456789"), ("5531988887777", "553188887777")],
)
async def test_someone_whom_whatsapp_shows_under_another_form_of_their_number_gets_what_was_held(desk, dialled, shown):
    ana = desk.whatsapp.person("Ana")
    ana.phone = shown
    desk.whatsapp._people |= {f"+{dialled}": ana, f"+{shown}": ana}
    await desk.api.submit({"to": f"whatsapp:+{dialled}", "text": "Your table is ready."})
    assert (await ana.next())["type"] == "template"

    await ana.say("Thanks")

    assert await texts(ana) == ["Your table is ready."]


async def test_a_template_that_is_refused_is_named_as_the_cause(desk, ann, monkeypatch):
    monkeypatch.setattr(desk.whatsapp, "templates", {})

    await desk.api.submit({"to": ann.known_as, "text": "Hello"})

    [receipt] = await desk.events(ann.known_as, "receipt")
    assert (receipt.status, "no such template" in receipt.cause) == ("held", True)
    assert len(desk.whatsapp.violations) == 1
    desk.whatsapp.violations.clear()


async def test_a_send_to_what_is_no_number_fails_its_step(desk):
    run = await desk.api.run(await desk.api.submit({"to": "whatsapp:0800 FLOWERS", "text": "Hello"}))

    assert "a number with its country's code" in run["error"]["message"]
