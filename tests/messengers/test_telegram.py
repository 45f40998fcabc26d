"""A bot that polls, and through it what all messengers share."""

import asyncio
import itertools
import logging
import time
from datetime import UTC, datetime, timedelta

import pytest
import pytest_asyncio

from antiphon import AntiphonError
from antiphon.agents.events import Approached, Posted
from antiphon.server.background.courier import Courier
from tests.agents.scenes import calling
from tests.apps import dialogue
from tests.messengers.desk import desk_with_fakes, picture
from tests.messengers.fake import MB

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared():
    async with desk_with_fakes() as (desk, stack):
        desk.operators = {name: desk.telegram.person(name) for name in ("day", "night")}
        own = {"groups": True, "operators": {name: person.id for name, person in desk.operators.items()}}
        await desk.start(stack, desk.app(desk.channels(telegram=own)), config={"limits": {"upload_mb": 1}})
        yield desk


@pytest.fixture
def ann(desk):
    person = desk.telegram.person()
    person.user_id = f"telegram:{person.id}"
    return person


@pytest.fixture
def patient(desk):
    """No reply comes until a button is pressed, whatever the speed of the machine."""
    settings = desk.server._served["shop"].app.channels.telegram
    usual = settings.gather_ms
    object.__setattr__(settings, "gather_ms", 10_000)
    yield
    object.__setattr__(settings, "gather_ms", usual)


async def texts(person, count=1):
    return [(await person.next())["text"] for _ in range(count)]


async def nothing_more(person):
    """A chat keeps its order, so whatever else was to come would come before this."""
    await person.say("Anything else?")
    assert (await texts(person))[0].endswith("Anything else?")


async def session_of(desk, person):
    return await desk.server._archive.session((await desk.sessions(person.user_id))[0]["id"])


async def cards(desk, person):
    def own(operator):
        return next((each for each in operator.received if person.user_id in each["text"]), None)

    return [await desk.telegram.until(lambda each=each: own(each)) for each in desk.operators.values()]


async def test_a_message_delivered_twice_is_answered_once_with_typing_shown(desk, ann):
    await ann.say("Hello", times=2)

    assert await texts(ann) == ["You said: Hello"]
    await nothing_more(ann)
    await desk.telegram.until(lambda: "typing" in ann.actions)
    [session] = await desk.sessions(ann.user_id)
    user = {"id": ann.user_id, "name": "Ann", "language": "en", "chat": str(ann.id)}
    assert (session["channel"], session["user"]) == ("telegram", user)


async def test_quick_messages_get_one_reply_which_is_written_while_more_is_waited_for(desk, ann, request):
    await nothing_more(ann)
    request.getfixturevalue("patient")
    for text in ("One", "Two", "Three"):
        await ann.say(text)
    async with asyncio.timeout(30):
        while "One\nTwo\nThree" not in [each.messages[-1]["content"] for each in desk.model.requests]:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    asked, received = len(desk.model.requests), list(ann.received)

    await ann.press(None, data="ends the wait")

    assert (len(received), await texts(ann)) == (1, ["You said: One\nTwo\nThree"])
    assert len(desk.model.requests) == asked


async def test_a_message_during_a_reply_replaces_it_and_the_unsent_words_are_forgotten(desk, ann):
    desk.replies["Tell me a story"] = ["Once upon a", asyncio.Event()]
    await ann.say("Tell me a story")
    await desk.events(ann.user_id, "user")

    await ann.say("A short one")

    assert await texts(ann) == ["You said: Tell me a story\nA short one"]
    assert dialogue(desk.model.requests[-1]) == [("user", "Tell me a story\nA short one")]


async def test_something_unreadable_during_a_reply_does_not_cost_the_reply(desk, ann):
    desk.replies["Think"] = ["It is", thought := asyncio.Event(), " so."]
    await ann.say("Think")
    await desk.events(ann.user_id, "user")

    await ann.send(dice={"emoji": "🎲", "value": 3})
    assert "could not open that" in (await texts(ann))[0]
    thought.set()

    assert await texts(ann) == ["It is so."]


async def test_markdown_becomes_entities_and_a_long_reply_comes_in_order(desk, ann):
    paragraphs = [f"😀 **Part {number}** " + "word " * 300 + "<b>end</b>" for number in range(8)]
    desk.replies["Go on at length"] = "\n\n".join(paragraphs)

    await ann.say("Go on at length")

    messages = [await ann.next() for _ in range(4)]
    assert "\n\n".join(each["text"] for each in messages) == "\n\n".join(paragraphs).replace("**", "")
    assert messages[1]["entities"][0] == {"type": "bold", "offset": 3, "length": 6}


async def test_after_a_429_and_server_errors_each_part_arrives_once_and_in_order(desk, ann):
    desk.replies["Three parts"] = "\n\n".join(letter * 3000 for letter in "abc")
    desk.telegram.fail(ann, None, 429, 502, None, 500)
    began = time.monotonic()

    await ann.say("Three parts")

    assert [text[0] for text in await texts(ann, 3)] == ["a", "b", "c"]
    assert time.monotonic() - began >= 1  # As `retry_after` asked.
    await nothing_more(ann)


async def test_a_message_whose_answer_is_lost_is_not_sent_again_and_the_audit_says_so(desk, ann):
    desk.telegram.fail(ann, "drop")

    await ann.say("Hello")

    assert await texts(ann) == ["You said: Hello"]
    await nothing_more(ann)
    [entry] = await desk.audit(ann.user_id, "message")
    assert (entry["status"], entry["input"]) == ("unknown", {"text": "You said: Hello"})


async def test_a_chat_that_is_held_up_holds_up_no_other(desk, ann):
    desk.telegram.fail(ann, answered := asyncio.Event())
    await ann.say("Hello")
    await ann.next()
    others = [desk.telegram.person() for _ in range(10)]

    for other in others:
        await other.say(f"I am {other.id}")

    assert [await texts(other) for other in others] == [[f"You said: I am {other.id}"] for other in others]
    answered.set()


async def test_a_failed_reply_is_apologised_for_without_its_cause_or_its_beginning(desk, ann):
    desk.replies["Break"] = ["Half a", AntiphonError("model_failed", "The key is wrong.")]

    await ann.say("Break")

    assert await texts(ann) == ["Sorry, something went wrong. Could you say that again?"]


async def test_a_button_pressed_twice_pays_once_and_then_goes(desk, ann):
    await ann.say("pay 5")
    question = await ann.next()
    pressed = dict(question)

    await ann.press(pressed, "Yes", times=2)
    assert await texts(ann) == ["Result: paid 5"]
    answers = [await ann.press(pressed, label) for label in ("Yes", "No")]

    assert [each["text"] for each in answers] == ["", "This question is no longer open."]
    assert (question["text"], question.get("reply_markup")) == ("Pay 5?\n\n✓ Yes", None)
    assert desk.done[ann.user_id] == [5]


async def test_in_a_group_each_has_their_own_conversation_and_only_they_can_press(desk):
    group = desk.telegram.group()
    ann, bob = (desk.telegram.person(name, group) for name in ("Ann", "Bob"))
    await bob.say("Not for the bot")
    await ann.say(f"@{desk.telegram.username} pay 7")
    question = await ann.next()

    answers = [await bob.press(question, "Yes"), await bob.press(None, data="y:" + "0" * 32 + ":1")]
    await bob.say("yes", reply_to_message=dict(question))

    assert [each["text"] for each in answers] == [
        "This question is for someone else.",
        "This question is no longer open.",
    ]
    assert await texts(ann) == ["You said: yes"]
    await ann.press(question, "No")
    assert "refused" in (await texts(ann))[0]
    assert desk.done[f"telegram:{ann.id}"] == desk.done[f"telegram:{bob.id}"] == []


async def test_a_reply_in_a_forum_goes_to_its_topic(desk):
    ann = desk.telegram.person(group=desk.telegram.group(forum=True))
    topic = {"from": desk.telegram._me(), "forum_topic_created": {"name": "Help"}}
    in_topic = {"message_thread_id": 9, "is_topic_message": True, "reply_to_message": topic}

    await ann.say("Not for the bot", **in_topic)
    await ann.say(f"Hello @{desk.telegram.username.upper()}", **in_topic)

    reply = await ann.next()
    assert (reply["text"], reply["message_thread_id"]) == ("You said: Hello", 9)


async def test_a_typed_yes_confirms_and_one_with_a_change_right_behind_it_does_not(desk, ann, request):
    await ann.say("pay 5")
    await desk.question(ann, ann.user_id)
    await ann.say("yes")
    assert await texts(ann) == ["Result: paid 5"]
    await ann.say("pay 6")
    await desk.question(ann, ann.user_id, 2)

    request.getfixturevalue("patient")
    await ann.say("yes")
    await ann.say("but make it 50")
    await ann.press(None, data="ends the wait")

    assert "not a clear yes" in (await texts(ann))[0]
    assert desk.done[ann.user_id] == [5]


@pytest.mark.parametrize("fault", ["late", 429, "drop"])
async def test_an_ok_written_before_the_question_arrived_confirms_nothing(desk, ann, fault):
    desk.telegram.fail(ann, *{"late": [], 429: [429] * 100, "drop": ["drop"]}[fault])
    await ann.say("pay 5")
    await desk.events(ann.user_id, "confirmation" if fault == 429 else "receipt")

    await ann.say("ok", date=int(time.time()) - 60 * (fault == "late"))

    *_, again = await desk.events(ann.user_id, "confirmation", 2)
    desk.telegram._faults.pop(ann.chat)
    assert desk.done[ann.user_id] == []
    question = await desk.telegram.until(lambda: [each for each in ann.received if f":{again.seq}'" in str(each)])
    await ann.press(question[0], "Yes")
    await desk.telegram.until(lambda: ann.received[-1]["text"] == "Result: paid 5")
    assert not any(each.get("reply_markup") for each in ann.received if fault != "drop")


async def test_a_question_that_lost_a_part_gets_no_buttons(desk, ann):
    desk.replies["Pay with a note"] = calling("pay", amount=1, note="very " * 1000)
    desk.telegram.fail(ann, 400)

    await ann.say("Pay with a note")

    [receipt] = await desk.events(ann.user_id, "receipt")
    assert (receipt.status, ann.received) == ("failed", [])


async def test_operators_get_a_card_and_the_first_decision_shows_on_all(desk, ann):
    await ann.say("refund 30")
    assert await texts(ann) == ["This needs approval, and I have asked for it."]
    by_day, by_night = await cards(desk, ann)
    stale = dict(by_day)
    assert by_day["text"] == f'shop · refund · Ann · {ann.user_id}\nRefund it?\n{{\n "amount": 30\n}}'

    assert (await ann.press(by_day, "Approve"))["text"] == "This question is for someone else."
    await desk.operators["night"].press(by_night, "Approve")

    assert await texts(ann) == ["Result: refunded 30"]
    await desk.telegram.until(lambda: all(each["text"].endswith("✓ Approved: night") for each in (by_day, by_night)))
    assert (await desk.operators["day"].press(stale, "Refuse"))["text"] == "This question is no longer open."
    assert desk.done[ann.user_id] == [-30]
    assert (await desk.audit(ann.user_id, "tool"))[0]["decision"]["who"] == "night"


async def test_a_card_for_a_session_on_another_channel_shows_a_decision_made_through_the_api(desk, ann):
    session = await desk.api.open(user={"id": ann.user_id})
    [asked] = (await desk.api.say(session, "refund 2"))["confirmations"]
    card, _ = await cards(desk, ann)

    await desk.api("POST", f"/approvals/{asked['call']}", json={"approve": False, "operator": "desk"})

    await desk.telegram.until(lambda: card["text"].endswith("✗ Refused: desk"))
    assert (card.get("reply_markup"), ann.received) == (None, [])


async def test_an_operator_s_words_are_sent_as_they_were_typed(desk, ann):
    desk.replies["A person, please"] = calling("hand_to_operator", reason="asked")
    await ann.say("A person, please")
    assert await texts(ann) == ["I have asked a colleague to join us."]
    [session] = await desk.sessions(ann.user_id)

    await desk.api("POST", f"/sessions/{session['id']}/takeover/messages", 204, json={"text": "2*3*4 <b>"})

    assert await texts(ann) == ["2*3*4 <b>"]


async def test_files_go_both_ways(desk, ann):
    await ann.send_file("notes.txt", "Привет".encode(), caption="Read this")
    assert (await texts(ann))[0].startswith('You said: Read this\n[Attached: "notes.txt", text/plain, 12 bytes]')
    await ann.send_photo(picture())
    assert "image/png" in (await texts(ann))[0]

    for name, kind in (("отчёт 1.csv", "document"), ("chart.png", "photo")):
        await ann.say(f"export {name}")
        sent, _ = await ann.next(), await ann.next()
        assert (sent["filename"], kind in sent) == (name, True)
    assert sent["content"] == picture()


@pytest.mark.parametrize("size", [2 * MB, 21 * MB])
async def test_a_file_past_a_limit_is_turned_away_and_its_caption_kept(desk, ann, size):
    await ann.send_file("big.bin", bytes(size), caption="Mine")

    assert await texts(ann) == ["Sorry, that is too large for me to take."]
    [entry] = await desk.audit(ann.user_id, "error")
    assert (entry["input"], " MB" in entry["error"]) == ("Mine", True)


async def test_a_voice_note_of_any_length_is_heard_and_answered_in_text_and_voice(desk, ann):
    await ann.send_voice(desk.voice_note("First", "second", "third", seconds=12))

    text, voice = await ann.next(), await ann.next()
    assert [word for word, _ in itertools.groupby(text["text"].split())] == ["You", "said:", "First", "second", "third"]
    assert "voice" in voice
    await nothing_more(ann)
    await nothing_more(ann)


@pytest.mark.parametrize("note", [b"not sound", b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfile.ts\n", None])
async def test_a_voice_note_with_no_words_is_turned_away(desk, ann, note):
    await ann.send_voice(note or desk.voice_note(""))

    assert "could not make out" in (await texts(ann))[0]


async def test_places_contacts_and_stickers_come_as_words_and_other_updates_are_passed_over(desk, ann):
    await desk.telegram.deliver({"message": {"chat": "broken"}})
    await ann.send(pinned_message={})
    for fields, words in (
        ({"location": {"latitude": 51.5, "longitude": -0.12}}, "[Location: 51.5, -0.12]"),
        ({"contact": {"first_name": "Bob", "phone_number": "+15550101"}}, "[Contact: Bob, +15550101]"),
        ({"sticker": {"file_id": "1", "emoji": "👍"}}, "[Sticker 👍]"),
    ):
        await ann.send(**fields)
        assert await texts(ann) == [f"You said: {words}"]


async def test_a_new_conversation_follows_start_an_ending_and_a_deletion(desk, ann):
    desk.replies["Bye"] = ["Goodbye.", calling("end_call")]
    for text in ("Hello", "/start", "Bye"):
        await ann.say(text)
        await ann.next()
    await desk.events(ann.user_id, "ended")
    await nothing_more(ann)
    sessions = await desk.sessions(ann.user_id)
    assert [each["outcome"] for each in sessions] == [None, "end_call", "restarted"]

    await desk.api("DELETE", f"/sessions/{sessions[0]['id']}", 204)

    await nothing_more(ann)
    assert dialogue(desk.model.requests[-1]) == [("user", "Anything else?")]


async def test_a_first_message_whose_session_ends_before_it_is_taken_gets_another(desk, ann, patient):
    await ann.say("Hello")
    await desk.telegram.until(lambda: ann.actions)

    await (await session_of(desk, ann)).end("timeout")
    await ann.press(None, data="ends the wait")

    assert await texts(ann) == ["You said: Hello"]


async def test_a_question_that_lapsed_unanswered_does_not_keep_an_old_conversation_going(desk, ann, monkeypatch):
    await ann.say("pay 5")
    await desk.question(ann, ann.user_id)
    session = await session_of(desk, ann)
    await session.settle()

    class DaysLater(datetime):
        now = staticmethod(lambda _: datetime.now(UTC) + timedelta(days=2))

    monkeypatch.setattr("antiphon.server.messengers.chats.datetime", DaysLater)
    await ann.say("Hello again")

    await desk.telegram.until(lambda: len(ann.received) > 1)
    assert [each["outcome"] for each in await desk.sessions(ann.user_id)] == [None, "expired"]


async def test_a_send_that_needs_a_newer_app_does_not_end_a_conversation_that_awaits_an_approval(desk, ann):
    await ann.say("refund 30")
    await ann.next()
    courier = Courier(desk.server._archive, None, desk.server._home.messengers.chats)
    posted = Posted(channel="telegram", to=str(ann.id), text="How did we do?", start="added_since")
    approach = Approached(id="a" * 32, text=posted.text, start=posted.start)

    with pytest.raises(AntiphonError, match="busy"):
        await courier._in_messenger(desk.server._served["shop"], posted, approach)

    assert [each["outcome"] for each in await desk.sessions(ann.user_id)] == [None]


async def test_a_file_for_which_telegram_gives_no_path_does_not_block_the_chat(desk, ann, monkeypatch):
    monkeypatch.setattr(desk.telegram, "_locate", lambda given: given)

    await ann.send_file("notes.txt", b"notes")

    assert "could not open that" in (await texts(ann))[0]
    await nothing_more(ann)


async def test_a_flow_writes_to_a_user_by_their_id_and_one_who_has_blocked_the_bot_is_noted(desk, ann):
    await desk.api.submit({"to": ann.user_id, "text": "Your order has **left**."})
    assert await texts(ann) == ["Your order has left."]
    await ann.say("Thanks")
    await ann.next()
    assert dialogue(desk.model.requests[-1]) == [("assistant", "Your order has **left**."), ("user", "Thanks")]

    ann.blocked = True
    await desk.api.submit({"to": ann.user_id, "text": "It has arrived."})

    await desk.events(ann.user_id, "receipt")
    [entry] = await desk.audit(ann.user_id, "message")
    assert (entry["status"], "blocked by the user" in entry["error"]) == ("failed", True)


async def test_polling_goes_on_when_the_numbers_of_updates_start_anew(desk, ann):
    await nothing_more(ann)
    desk.telegram.restart_numbering()

    await nothing_more(ann)
    await nothing_more(ann)


async def test_half_an_emoji_in_a_name_does_not_stop_the_polling(desk):
    await nothing_more(desk.telegram.person("Ann \ud83d"))


async def test_no_log_holds_the_token(desk, ann, caplog):
    caplog.set_level(logging.DEBUG)
    desk.telegram.fail(ann, 500, "drop", 403)

    await ann.send_file("a.txt", b"a")
    await ann.next()
    await ann.say("Again")

    await desk.events(ann.user_id, "receipt", 2)
    assert "Telegram answered 500" in caplog.text
    assert desk.telegram.token.partition(":")[2] not in caplog.text + str(await desk.audit(ann.user_id, "message"))
