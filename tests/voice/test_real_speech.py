"""Whole calls on Silero, Whisper and Piper."""

import asyncio
import itertools

import numpy as np
import pytest
import pytest_asyncio

from antiphon import Audio, Server
from antiphon.agents.events import AgentSaid
from antiphon.channels.messengers import voice_notes
from antiphon.testing import ScriptedModel
from antiphon.voice.line import Line
from tests.apps import shop, transcript
from tests.client import eventually
from tests.speech import REAL_SPEECH, silence, spoken, words

pytestmark = pytest.mark.asyncio(loop_scope="module")
RATE = 16_000


class FastLine(Line):
    """Takes the caller's audio faster than real time, and plays to nobody."""

    def play(self, pcm):
        pass

    mark = play

    def clear(self):
        pass


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def server():
    async with Server([shop(ScriptedModel(lambda _: "Is that all?"), speech=REAL_SPEECH)], db="sqlite://") as server:
        await server.ready()
        yield server


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A fast line queues all its speech for Whisper at once, which on busy cores takes longer than a caller's may."""
    monkeypatch.setattr("antiphon.voice.call._RECOGNITION_S", 90)


async def turns_heard(server, *sounds, last_word):
    """What is stored of a caller who makes those sounds, once that word has been."""
    session, line = await server.session("shop"), FastLine(RATE)
    call = asyncio.create_task(session.call(line))

    def turns():
        return [words(text) for who, text in transcript(session) if who == "user"]

    try:
        for sound in (silence(0.5), *sounds, silence(1)):
            line.report_audio(sound.pcm)
        await eventually(lambda: any(not last_word or last_word in turn for turn in turns()), within=90)
        return turns()
    finally:
        line.hang_up()
        await call


@pytest.mark.parametrize("word", ["yes", "no"])
async def test_a_very_short_answer_is_a_turn(server, word):
    quick = await asyncio.to_thread(spoken, f"{word}.", pace=2.2)
    speech = Audio(quick.pcm[: round(0.15 * RATE) * 2], RATE)

    assert len(await turns_heard(server, speech, last_word=None)) == 1


async def test_silence_hum_and_clicks_are_not_turns_but_a_thank_you_is(server):
    time, random = np.arange(10 * RATE) / RATE, np.random.default_rng(0)
    hum = sum(0.05 / harmonic * np.sin(2 * np.pi * 50 * harmonic * time) for harmonic in (1, 2, 3, 5, 7))
    clicks = np.convolve(random.random(len(time)) < 2 / RATE, random.normal(0, 0.4, 80) * np.geomspace(1, 0.01, 80))
    noises = [silence(10), Audio.from_samples(hum, RATE), Audio.from_samples(clicks, RATE), silence(1)]
    thanks = await asyncio.to_thread(spoken, "Thank you.")

    assert await turns_heard(server, *noises, thanks, last_word="thank") == [["thank", "you"]]


async def test_90_s_of_speech_without_a_pause_is_all_heard(server):
    things = ["window", "garden", "doctor", "kitchen", "mountain", "river", "ticket", "letter", "bottle", "table"]
    things += ["camera", "pencil", "island", "engine", "market", "forest", "castle", "rabbit", "jacket", "dinner"]
    things += [
        "museum",
        "library",
        "airport",
        "blanket",
        "candle",
        "elephant",
        "hospital",
        "umbrella",
        "family",
        "money",
    ]
    things += ["teacher", "station", "newspaper", "holiday", "computer"]
    frames = ["Then we all talked for a while about the {}", "After that my brother asked me about the {}"]
    parts = [await asyncio.to_thread(spoken, frames[i % 2].format(thing), pace=0.85) for i, thing in enumerate(things)]
    assert sum(part.seconds for part in parts) > 90

    heard = [word for turn in await turns_heard(server, *parts, last_word=things[-1]) for word in turn]

    # Recognition is not perfect, but a stretch that was dropped would take neighbours with it.
    missed = [index for index, thing in enumerate(things) if thing not in heard]
    assert len(missed) <= 3, " ".join(heard)
    assert all(later - earlier > 1 for earlier, later in itertools.pairwise(missed))


async def test_a_voice_note_is_understood_and_so_is_the_one_that_answers_it(server):
    engines, session = await server._served["shop"].engines(), (await server.session("shop"))._session
    note = voice_notes._encoded([await asyncio.to_thread(spoken, "Where is my order?"), silence(1)])
    reply = await voice_notes.spoken(AgentSaid(reply="", agent="", text="It left **today**."), engines, session)

    heard = [words(await voice_notes.words_in(each, engines, session)) for each in (note, reply)]

    assert (heard[0], heard[1][-2:]) == (["where", "is", "my", "order"], ["left", "today"])
