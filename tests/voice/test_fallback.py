"""One speech engine behind another."""

import asyncio

import pytest

from antiphon.agents.errors import AntiphonError
from antiphon.agents.tasks import Tasks
from antiphon.voice.audio import Audio
from antiphon.voice.fallback import RecogniserPair, SynthesiserPair


class Engine:
    def __init__(self, answer):
        self.answer, self.asked = answer, 0

    async def recognise(self, speech, *, context):
        self.asked += 1
        if self.answer == "hangs":
            await asyncio.Future()
        if self.answer == "fails":
            raise AntiphonError("speech_failed", "Down.")
        return self.answer

    async def synthesise(self, text, *, within):
        return Audio((await self.recognise(None, context="")).encode(), 16_000)


@pytest.fixture
async def tasks():
    yield (tasks := Tasks())
    await tasks.close()


async def say(pair):
    audio = await pair.synthesise("Hello.", within=0)
    await asyncio.sleep(0)  # For the copy that a failed engine is sent.
    return audio.pcm.decode()


@pytest.mark.parametrize("fault", ["hangs", "fails", ""])
async def test_the_fallback_speaks_for_an_engine_that_hangs_fails_or_gives_no_audio(tasks, fault):
    assert await say(SynthesiserPair("first", Engine(fault), Engine("spare"), 0.01, tasks)) == "spare"


async def test_an_engine_that_has_failed_is_not_waited_for_and_takes_over_once_it_answers(tasks):
    pair = SynthesiserPair("first", first := Engine("fails"), Engine("spare"), 3600, tasks)
    voices = [await say(pair)]
    for first.answer in ("hangs", "hangs", "main", "main"):
        voices.append(await say(pair))

    assert voices == ["spare", "spare", "spare", "spare", "main"]


async def test_a_dead_engine_is_soon_left_alone(tasks, caplog):
    pair = SynthesiserPair("first", first := Engine("fails"), Engine("spare"), 3600, tasks)

    assert {await say(pair) for _ in range(20)} == {"spare"}
    assert (first.asked, caplog.text.count("takes over")) == (5, 1)


async def test_when_the_fallback_fails_too_the_first_engine_is_waited_for_after_all(tasks):
    pair = SynthesiserPair("first", first := Engine("fails"), Engine("fails"), 3600, tasks)
    with pytest.raises(AntiphonError, match="Down"):
        await say(pair)

    first.answer = "main"

    assert await say(pair) == "main"


async def test_hearing_no_words_is_not_a_failure(tasks):
    pair = RecogniserPair("first", Engine(""), Engine("Okay."), 3600, tasks)

    assert await pair.recognise(Audio(b"", 16_000), context="") == ""
