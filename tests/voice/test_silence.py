"""What fills a silence, and what ends a call."""

import asyncio
import itertools

import pytest
from pytest import approx  # noqa: PT013

from antiphon import Agent, tool
from antiphon.testing import ScriptedModel
from antiphon.voice.endings import USUAL_S, wait_after
from antiphon.voice.line import Played
from tests.agents.scenes import brief, calling, payments, scene
from tests.virtual_time import in_virtual_time
from tests.voice.phone import SlowRecogniser, WatchedLine, phone, voiced

FILLERS = {"after_ms": 2000, "phrases": ["One moment.", "Let me check."]}


@in_virtual_time
async def test_a_long_silence_gets_one_filler_never_the_same_twice_and_never_in_the_prompt():
    async with phone(lambda _: "Done.", model_s=6, **voiced(fillers=FILLERS)) as call:
        for at in range(1, 60, 10):
            await call.says("Well?", at=at, to=at + 1)
        await call.until(61)

        fillers = [text for text in call.voice.texts if text != "Done."]
        assert [start for start, _ in call.line.spans[:2]] == approx([4, 8.2], abs=0.1)
        assert len(fillers) == 6
        assert all(one != other for one, other in itertools.pairwise(fillers))
        assert not any(text in str(call.model.requests) for text in FILLERS["phrases"])


@in_virtual_time
async def test_a_reply_that_comes_during_a_filler_waits_for_its_end():
    async with phone("Done.", model_s=2, **voiced(fillers=FILLERS | {"phrases": ["Let me check."]})) as call:
        await call.says("Well?", at=1, to=2)
        await call.until(8)

        assert call.line.heard.seconds == approx(len("Let me check.Done.") / 15, abs=0.01)


@in_virtual_time
async def test_a_filler_neither_starts_nor_goes_on_over_the_caller():
    fillers = {"after_ms": 2000, "phrases": ["Let me have a good look at that for you."]}
    async with phone(lambda _: "Done.", model_s=9, **voiced(fillers=fillers)) as call:
        await call.says("Well?", at=1, to=2)
        await call.says("Also this.", at=3.5, to=5)
        await call.says("Hello there.", at=7.5, to=9)

        [(began, stopped)] = call.line.spans
        assert (began, stopped) == (approx(7, abs=0.1), approx(7.7, abs=0.2))


@in_virtual_time
async def test_a_tool_has_its_own_filler_and_speech_during_it_gets_an_answer_and_then_the_result():
    @tool(read_only=True, fillers={"after_ms": 600, "phrases": ["Searching."]})
    async def search():
        await asyncio.sleep(7)

    agents = {"clerk": Agent(dialogue=True, tools=[search], voice={"fillers": FILLERS | {"after_ms": 9000}})}
    async with phone(calling("search"), "Not yet.", "Found.", agents=agents) as call:
        await call.says("Find it.", at=1, to=2)
        await call.says("Anything?", at=4, to=4.5)
        await call.until(14)

        assert (call.voice.texts[0], call.line.spans[0][0]) == ("Searching.", approx(2.6, abs=0.1))
        assert brief(call.session.history) == ["search running", "Not yet.", "search done", "Found."]


@pytest.mark.parametrize(("fillers", "at"), [(None, 7.2), (FILLERS, 9)])
@in_virtual_time
async def test_the_models_timeout_starts_with_the_filler_and_then_the_flow_moves_on(fillers, at):
    agents = {"clerk": Agent(next="sorry", voice={"llm_timeout_ms": 5000, "fillers": fillers})}
    async with phone("Late.", model_s=30, agents=agents, steps={"sorry": {"say": "Call later."}}) as call:
        await call.says("Well?", at=1, to=2)
        await call.until(12)

        assert (call.errors, call.transcript[-1]) == (["model_timeout"], ("agent", "Call later."))
        assert call.line.spans[-1][0] == approx(at, abs=0.1)


@in_virtual_time
async def test_the_timeout_waits_for_a_filler_that_a_noise_has_put_off():
    async with phone("Late.", model_s=5, **voiced(llm_timeout_ms=1500, fillers=FILLERS)) as call:
        await call.says("Well?", at=1, to=2)
        await call.says("", at=3.5, to=6)
        await call.until(10)

        assert (call.errors, call.transcript[-1]) == ([], ("agent", "Late."))


@in_virtual_time
async def test_the_timeout_starts_with_the_filler_for_a_message_typed_during_the_call():
    async with phone("Late.", model_s=6, **voiced(llm_timeout_ms=5000, fillers=FILLERS)) as call:
        await call.until(1)

        assert [event.text async for event in call.session.send("Hi") if event.type == "agent"] == ["Late."]


@in_virtual_time
async def test_after_the_timeout_a_dialogue_waits_for_the_caller_and_a_slow_answer_that_began_is_heard():
    asyncio.get_running_loop().call_later(12, (rest := asyncio.Event()).set)
    model = ScriptedModel(asyncio.Event(), ["Here", rest, " it is."])
    async with phone(model=model, **voiced(llm_timeout_ms=1000)) as call:
        await call.says("Well?", at=1, to=2)
        await call.says("Hello?", at=6, to=7)
        await call.until(15)

        assert (call.errors, call.voice.texts) == (["model_timeout"], ["Here it is."])


@in_virtual_time
async def test_voice_settings_have_no_effect_on_text():
    asyncio.get_running_loop().call_later(20, (slow := asyncio.Event()).set)
    async with scene([slow, "Done."], clerk={"voice": {"llm_timeout_ms": 1000, "fillers": FILLERS}}) as talk:
        assert await talk.say("Well?") == ["Done."]


@in_virtual_time
async def test_a_noise_does_not_put_off_the_idle_prompt_and_then_comes_the_goodbye():
    async with phone(**voiced(idle={"after_ms": 5000, "prompt": "Hello?", "goodbye": "Bye."})) as call:
        await call.says("", at=3, to=3.5)
        await call.call

        assert call.transcript == [("agent", "Hello?"), ("agent", "Bye.")]
        assert [start for start, _ in call.line.spans] == approx([5, 10.4], abs=0.2)


@in_virtual_time
async def test_a_caller_who_answers_the_goodbye_stays_on_the_line():
    async with phone("Good.", **voiced(idle={"after_ms": 5000})) as call:
        await call.says("I am here.", at=12, to=13)
        await call.until(21)

        assert not call.call.done()
        assert [text for _, text in call.transcript[-2:]] == ["Good.", "Are you still there?"]


@in_virtual_time
async def test_the_idle_prompt_for_a_confirmation_is_its_question():
    pay, paid = payments(confirm="Pay it?")
    async with phone(calling("pay", amount=3), agents={"clerk": {"tools": [pay]}}) as call:
        await call.says("Pay.", at=1, to=2)
        await call.until(25)

        assert (call.voice.texts.count("Pay it?"), call.transcript, paid) == (2, [("user", "Pay.")], [])


@in_virtual_time
async def test_frames_that_stop_in_mid_word_close_the_turn_and_start_the_idle_timer():
    class Muted(WatchedLine):
        async def receive(self):
            arrived = await super().receive()
            while self.now > 1.5 and not isinstance(arrived, Played):
                arrived = await super().receive()
            return arrived

    async with phone("Yes?", line=Muted) as call:
        await call.says("A lat", at=1, to=2)
        await call.until(22)

        assert [text for _, text in call.transcript] == ["A lat", "Yes?", "Are you still there?"]


@in_virtual_time
async def test_a_call_ends_at_its_longest_even_if_the_caller_talks_on():
    async with phone(**voiced(longest_call_s=10)) as call:
        with pytest.raises(ConnectionError):
            await call.says("On and on", at=8, to=30)

        assert "run out of time" in call.transcript[-1][1]
        assert call.line.heard.seconds > 3.5


class LateLine(WatchedLine):
    """A carrier that holds audio for a second."""

    def play(self, pcm):
        asyncio.get_running_loop().call_later(1, super().play, pcm)

    def mark(self, name):
        asyncio.get_running_loop().call_later(1.001, super().mark, name)


@pytest.mark.parametrize(("answer", "goodbye"), [(["Bye now."], "Bye now."), ([], "Thank you for calling. Goodbye.")])
@in_virtual_time
async def test_the_goodbye_is_heard_to_its_end_on_a_carrier_that_plays_late(answer, goodbye):
    async with phone([*answer, calling("end_call")], agents={"clerk": {"tools": ["end_call"]}}, line=LateLine) as call:
        await call.says("That is all.", at=1, to=2)
        await call.call

        assert brief(call.session.history) == [goodbye, "ended"]
        assert call.line.heard.seconds == approx(len(goodbye) / 15, abs=0.1)


@pytest.mark.parametrize("carries_on", [2.35, 3])
@in_virtual_time
async def test_the_line_stays_up_if_the_caller_goes_on_over_a_draft_or_a_goodbye(carries_on):
    model = ScriptedModel(["Thank you and goodbye.", calling("end_call")], "Of course.")
    async with phone(model=model, agents={"clerk": {"tools": ["end_call"]}}) as call:
        await call.says("That is all.", at=1, to=2)
        await call.says("No, one more thing.", at=carries_on, to=4)
        await call.until(8)

        assert (call.call.done(), call.transcript[-1]) == (False, ("agent", "Of course."))


@pytest.mark.parametrize("text", ["I want a latte and", "A latte, um.", "It is 4 1 5.", "Я хочу кофе и", "So..."])
def test_unfinished_words_are_given_longer(text):
    assert wait_after(text) > USUAL_S


@pytest.mark.parametrize(
    "text",
    [
        "A latte, please.",
        "What is it for?",
        "It is 415 555 0100.",
        "At 10.",
        "Yes, it is.",
        "That's what I want.",
        "Да, хочу.",
    ],
)
def test_finished_words_are_not(text):
    assert wait_after(text) == USUAL_S


@pytest.mark.parametrize(("text", "patience", "wait"), [("Yes.", 1, 0.25), ("Tea.", 2, 0.9), ("Tea and", 1, 1.5)])
@in_virtual_time
async def test_the_end_of_the_turn_follows_the_words_and_the_patience_and_is_recorded(text, patience, wait):
    async with phone("Right.", model_s=0.1, ears=SlowRecogniser(0.1), **voiced(patience=patience)) as call:
        await call.says(text, at=1, to=2)
        await call.until(6)

        assert call.line.spans[0][0] == approx(2 + wait, abs=0.1)
        timing = call.session.history[1].timing.model_dump()
        assert list(timing.values()) == approx([100, wait * 1000, 200, wait * 1000], abs=5)
