"""Who speaks when on a call. Recognition takes 0.2 s, the model 0.3 s, and a frame 32 ms."""

import asyncio

import pytest
from pytest import approx  # noqa: PT013

from antiphon import Audio
from antiphon.testing import ScriptedSynthesiser
from tests.apps import dialogue
from tests.virtual_time import in_virtual_time
from tests.voice.phone import NUMBERS, SlowModel, SlowRecogniser, phone


@in_virtual_time
async def test_the_reply_is_drafted_while_the_end_of_the_turn_is_awaited():
    async with phone("Coming right up.") as call:
        await call.says("A latte, please.", at=1, to=2)
        await call.until(5)

        assert call.line.spans[0][0] == approx(2 + 0.2 + 0.3, abs=0.1)
        assert call.transcript == [("user", "A latte, please."), ("agent", "Coming right up.")]
        assert len(call.model.requests) == 1


@in_virtual_time
async def test_a_draft_that_is_ready_early_is_not_heard_until_the_turn_is_over():
    async with phone(model=SlowModel("Yes.", seconds=0), ears=SlowRecogniser(0)) as call:
        await call.says("I would like a latte", at=1, to=2)
        await call.until(2.25)
        assert call.voice.texts == ["Yes."]
        assert call.transcript == []
        assert call.line.spans == []


@in_virtual_time
async def test_a_caller_who_carries_on_drops_the_draft_and_gets_one_answer_to_both_halves():
    async with phone("Too soon.", "Both noted.") as call:
        await call.says("A latte", at=1, to=2)
        await call.says("with oat milk.", at=2.35, to=3)
        await call.until(6)

        assert call.transcript == [("user", "A latte with oat milk."), ("agent", "Both noted.")]
        assert len(call.line.spans) == 1


@pytest.mark.parametrize("word", ["Yes.", "No."])
@in_virtual_time
async def test_a_word_of_150_ms_after_a_question_is_a_turn(word):
    async with phone("Is that all?", "Thank you.") as call:
        await call.says("A latte.", at=1, to=2)
        await call.says(word, at=4, to=4.15)
        await call.until(7)

        assert call.turns == ["A latte.", word]
        assert len(call.line.spans) == 2


@in_virtual_time
async def test_the_agent_falls_silent_as_the_caller_starts_and_history_is_what_was_heard():
    async with phone(NUMBERS, "Stopping.") as call:
        await call.says("Count for me.", at=1, to=2)
        await call.line.wait_for_agent()
        interrupted_at = call.line.now + len("one two three four five") / 15
        await call.says("Stop counting.", at=interrupted_at, to=interrupted_at + 1)
        await call.until(10)

        assert call.line.spans[0][1] == approx(interrupted_at, abs=0.1)
        assert dialogue(call.model.requests[-1]) == [
            ("user", "Count for me."),
            ("assistant", "one two three four five"),
            ("user", "Stop counting."),
        ]
        assert [event.interrupted for event in call.session.history if event.type == "agent"] == [True, False]


@in_virtual_time
async def test_after_a_noise_with_no_words_the_reply_carries_on_where_it_paused():
    async with phone(NUMBERS) as call:
        await call.says("Count for me.", at=1, to=2)
        await call.says("", at=4, to=4.3)
        await call.until(15)

        assert call.transcript == [("user", "Count for me."), ("agent", NUMBERS)]
        assert call.line.heard.seconds == approx(sum(map(len, call.voice.texts)) / 15, abs=0.1)


@in_virtual_time
async def test_a_caller_who_talks_for_90_s_without_a_pause_is_heard_to_the_end():
    sentences = [f"Sentence {number}." for number in range(30)]
    async with phone("I see.") as call:
        sound = b"".join(call.ears.audio(sentence, seconds=3).pcm for sentence in sentences)
        await call.line.say(Audio(sound, 16_000))
        await call.until(95)

        [turn] = call.turns
        assert list(dict.fromkeys(turn.replace(". ", ".\n").splitlines())) == sentences
        assert max(call.ears.given) <= 20


@pytest.mark.parametrize("answer", ["", "  \n ", "🙂👍"])
@in_virtual_time
async def test_a_call_goes_on_after_an_answer_with_nothing_to_say(answer):
    async with phone(answer, "Here I am.") as call:
        await call.says("Hello?", at=1, to=2)
        await call.says("Are you there?", at=9, to=10)
        await call.until(14)

        assert call.transcript[-2:] == [("user", "Are you there?"), ("agent", "Here I am.")]
        assert call.line.spans[-1][0] > 10


@in_virtual_time
async def test_a_failed_model_is_apologised_for_aloud():
    async with phone(RuntimeError("boom")) as call:
        await call.says("Hello?", at=1, to=2)
        await call.until(9)

        assert call.errors == ["model_failed"]
        assert " ".join(call.voice.texts).startswith("Sorry")
        assert call.line.spans


@in_virtual_time
async def test_a_failed_recogniser_costs_one_turn_and_not_the_call():
    class FailsOnce(SlowRecogniser):
        async def recognise(self, speech, *, context):
            words = await super().recognise(speech, context=context)
            assert len(self.given) > 1
            return words

    async with phone("Hello.", ears=FailsOnce()) as call:
        await call.says("Lost.", at=1, to=2)
        await call.says("Found.", at=9, to=10)
        await call.until(14)

        assert "say that again" in call.transcript[0][1]
        assert call.transcript[1:] == [("user", "Found."), ("agent", "Hello.")]


@pytest.mark.parametrize("fault", ["hangs", "is silent"])
@in_virtual_time
async def test_what_the_synthesiser_could_not_say_is_not_stored_as_said(fault):
    class Faulty(ScriptedSynthesiser):
        async def synthesise(self, text, *, within):
            if "Second" not in text:
                return await super().synthesise(text, within=within)
            return await asyncio.Future() if fault == "hangs" else Audio(b"", 16_000)

    async with phone("First part. Second part.", voice=Faulty()) as call:
        await call.says("Hello?", at=1, to=2)
        await call.until(30)

        assert call.transcript[1] == ("agent", "First part.")
        assert call.errors == ["speech_failed"]


@in_virtual_time
async def test_a_typed_message_during_a_call_interrupts_and_is_answered_aloud():
    async with phone(NUMBERS, "Typed and heard.") as call:
        await call.says("Count for me.", at=1, to=2)
        await call.until(4)
        events = [event async for event in call.session.send("Enough")]

        assert [event.text for event in events if event.type == "agent"] == ["Typed and heard."]
        assert call.voice.texts[-1] == "Typed and heard."
        assert call.transcript[1] == ("agent", "one two three four five")


@pytest.mark.parametrize("hang_up_at", [0.5, 1.5, 2.1, 2.3, 2.48, 4, 5.3, 5.7])
@in_virtual_time
async def test_hanging_up_in_any_state_leaves_nothing_running(hang_up_at):
    async with phone(lambda _: NUMBERS) as call:
        chores = asyncio.all_tasks() - {call.call}

        async def talk():
            await call.says("Count for me.", at=1, to=2)
            await call.says("Wait a moment.", at=5, to=5.5)

        talking = asyncio.create_task(talk())
        await call.until(hang_up_at)
        talking.cancel()
        call.line.hang_up()
        await call.until(hang_up_at + 2)

        assert asyncio.all_tasks() <= chores
        assert all(NUMBERS.startswith(text) and text != NUMBERS for who, text in call.transcript if who == "agent")


@pytest.mark.parametrize(("has_text", "kept"), [(True, [("agent", NUMBERS)]), (False, [])])
@in_virtual_time
async def test_a_reply_of_which_nothing_was_heard_goes_on_in_text_unless_the_line_has_none(has_text, kept):
    async with phone(NUMBERS, model_s=2) as call:
        call.line.has_text = has_text
        await call.says("Count.", at=1, to=2)
        await call.until(3)
        call.line.hang_up()
        await call.until(6)

        assert call.transcript[1:] == kept
