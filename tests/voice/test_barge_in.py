"""A caller who talks over the agent. The reply starts at 2.5 s, and is heard at 15 characters a second."""

import pytest
from pytest import approx  # noqa: PT013

from antiphon import Agent
from tests.agents.scenes import calling, payments
from tests.apps import dialogue
from tests.virtual_time import in_virtual_time
from tests.voice.phone import NUMBERS, phone, voiced

WHOLE = len(NUMBERS) / 15


@in_virtual_time
async def test_with_ignore_the_whole_reply_is_said_and_speech_that_ended_under_it_is_dropped():
    async with phone(NUMBERS, "Yes?", **voiced(barge_in="ignore")) as call:
        await call.says("Count.", at=1, to=2)
        await call.says("Dropped.", at=4, to=5)
        await call.says("Kept.", at=8.5, to=10)
        await call.until(13)

        assert call.transcript == [("user", "Count."), ("agent", NUMBERS), ("user", "Kept."), ("agent", "Yes?")]
        assert call.line.spans[0][1] == approx(2.5 + WHOLE, abs=0.2)


@in_virtual_time
async def test_with_phrase_end_the_agent_talks_on_until_the_caller_has_finished():
    async with phone(NUMBERS, "Stopped.", **voiced(barge_in="phrase_end")) as call:
        await call.says("Count.", at=1, to=2)
        await call.says("That is enough.", at=4, to=6)
        await call.until(9)

        assert call.line.spans[0][1] == approx(6.45, abs=0.1)
        assert call.transcript[2:] == [("user", "That is enough."), ("agent", "Stopped.")]


@pytest.mark.parametrize("speech_ends", [3.6, 5])
@in_virtual_time
async def test_the_protected_opening_is_spoken_and_what_was_said_meanwhile_is_answered(speech_ends):
    async with phone(NUMBERS, "Sorry.", **voiced(barge_in_delay_ms=1500)) as call:
        await call.says("Count.", at=1, to=2)
        await call.says("Wait, that's wrong.", at=3.3, to=speech_ends)
        await call.until(8)

        (began, stopped), (answered, _) = call.line.spans
        assert stopped - began == approx(1.5, abs=0.05)
        assert answered == approx(max(stopped + 0.3, speech_ends + 0.5), abs=0.1)
        assert [role for role, _ in dialogue(call.model.requests[-1])] == ["user", "assistant", "user"]


@in_virtual_time
async def test_the_delay_is_counted_from_the_reply_and_not_from_its_filler():
    settings = voiced(barge_in_delay_ms=1000, fillers={"after_ms": 500, "phrases": ["Hm, well."]})
    async with phone(NUMBERS, "Sorry.", model_s=2, **settings) as call:
        await call.says("Count.", at=1, to=2)
        await call.says("Stop that.", at=4.4, to=6)

        assert call.line.spans[1] == approx([4.2, 5.2], abs=0.1)


@in_virtual_time
async def test_three_okays_cut_nothing_and_the_next_turn_holds_only_the_question():
    async with phone(NUMBERS, "Ten.") as call:
        await call.says("Count.", at=1, to=2)
        for at, nod in ((4, "Okay."), (6, "Uh-huh."), (8, "Ага.")):
            await call.says(nod, at=at, to=at + 0.3)
        await call.says("How much?", at=13, to=14)
        await call.until(16)

        assert call.transcript == [("user", "Count."), ("agent", NUMBERS), ("user", "How much?"), ("agent", "Ten.")]
        assert len(call.model.requests) == 2
        assert sum(end - start for start, end in call.line.spans[:4]) == approx(WHOLE, abs=0.2)


@in_virtual_time
async def test_yeah_but_is_an_interruption():
    async with phone(NUMBERS, "Go on.") as call:
        await call.says("Count.", at=1, to=2)
        await call.says("Yeah,", at=5, to=5.3)
        await call.says("but slower.", at=5.6, to=6)
        await call.until(9)

        assert call.transcript[2:] == [("user", "Yeah, but slower."), ("agent", "Go on.")]


@in_virtual_time
async def test_a_yes_over_the_last_word_of_a_question_is_its_answer():
    async with phone("Would you like anything else with that?", "What?") as call:
        await call.says("A latte.", at=1, to=2)
        await call.says("Yes.", at=4.8, to=5.1)
        await call.until(8)

        assert call.turns == ["A latte.", "Yes."]


@in_virtual_time
async def test_a_caller_who_carries_on_after_the_agent_has_begun_is_one_request():
    async with phone("Coming right up, one latte.", "Both noted.") as call:
        await call.says("A latte.", at=1, to=2)
        await call.says("With oat milk.", at=3.1, to=4)
        await call.until(7)

        assert call.transcript[1] == ("agent", "Coming")
        assert dialogue(call.model.requests[-1]) == [("user", "A latte. With oat milk.")]


@in_virtual_time
async def test_a_caller_who_was_cut_in_on_is_given_longer_for_four_turns_except_after_a_plain_answer():
    async with phone(*["Coming right up."] * 9) as call:
        for at in (1, 11):
            await call.says("A latte.", at=at, to=at + 1)
            await call.says("With oat milk.", at=at + 1.8, to=at + 3)
        for at, words in ((21, "Yes."), (31, "Tea."), (41, "Tea."), (51, "Tea."), (61, "Tea.")):
            await call.says(words, at=at, to=at + 1)
        await call.until(65)

        assert [began for began, _ in call.line.spans] == approx([2.5, 5, 15, 22.5, 33, 43, 53, 62.5], abs=0.15)


@in_virtual_time
async def test_a_pause_after_and_does_not_slow_later_turns():
    async with phone("Coming right up.") as call:
        await call.says("A latte and", at=1, to=2)
        await call.says("a tea.", at=3, to=4)
        await call.until(7)

        assert call.line.spans[0][0] == approx(4.5, abs=0.1)


@in_virtual_time
async def test_a_greeting_can_be_uninterruptible():
    async with phone(greeting={"text": NUMBERS, "interruptible": False}, fresh=True) as call:
        await call.says("Hello?", at=0, to=1)
        await call.until(9)

        assert call.transcript == [("agent", NUMBERS)]


@in_virtual_time
async def test_the_settings_follow_a_handoff():
    agents = {"desk": Agent(handoffs=["terms"]), "terms": Agent(voice={"barge_in": "ignore"})}
    async with phone(calling("transfer_to_terms"), NUMBERS, agents=agents) as call:
        await call.says("The terms.", at=1, to=2)
        await call.says("Stop.", at=5, to=6)
        await call.until(12)

        assert call.transcript == [("user", "The terms."), ("agent", NUMBERS)]


@pytest.mark.parametrize("voice", [{"barge_in": "phrase_end"}, {"barge_in": "ignore"}, {"barge_in_delay_ms": 2000}])
@in_virtual_time
async def test_an_agent_that_talks_on_does_not_hang_up_on_a_caller_who_is_speaking(voice):
    agents = {"clerk": {"tools": ["end_call"], "voice": voice}}
    async with phone(["Thank you and goodbye.", calling("end_call")], "Of course.", agents=agents) as call:
        await call.says("That is all.", at=1, to=2)
        await call.says("No, wait, one more thing.", at=2.8, to=4.5)
        await call.until(8)

        assert (call.call.done(), call.transcript[-1]) == (False, ("agent", "Of course."))


@in_virtual_time
async def test_a_yes_is_a_turn_after_a_question_in_the_middle_of_a_reply_and_over_the_idle_prompt():
    async with phone(
        f"Would you like milk? {NUMBERS}", "Milk it is.", "Good.", **voiced(idle={"after_ms": 5000})
    ) as call:
        await call.says("A tea.", at=1, to=2)
        await call.says("Yes.", at=4.2, to=4.5)
        await call.says("Yes.", at=10.9, to=11.2)
        await call.until(14)

        assert call.turns == ["A tea.", "Yes.", "Yes."]


@in_virtual_time
async def test_with_ignore_speech_across_two_steps_of_a_reply_cuts_neither():
    agents, steps = {"clerk": Agent(next="legal", voice={"barge_in": "ignore"})}, {"legal": {"say": NUMBERS}}
    async with phone("Here is your answer.", agents=agents, steps=steps) as call:
        await call.says("Well?", at=1, to=2)
        await call.says("Stop talking.", at=3.4, to=4.4)
        await call.until(12)

        assert call.transcript == [("user", "Well?"), ("agent", "Here is your answer."), ("agent", NUMBERS)]


@in_virtual_time
async def test_with_ignore_speech_between_a_reply_and_its_confirmation_drops_neither():
    pay, _ = payments(confirm="I will pay {{ args.amount }} with a fee of 2. Shall I go ahead?")
    agents = {"clerk": Agent(dialogue=True, tools=[pay], voice={"barge_in": "ignore"})}
    async with phone(["Here is your answer.", calling("pay", amount=30)], agents=agents) as call:
        await call.says("Well?", at=1, to=2)
        await call.says("Thank you.", at=3.4, to=4.4)
        await call.until(12)

        assert (call.turns, call.session.history[-1].type) == (["Well?"], "question_heard")
