"""The agent's own voice comes back late and faint, through real detection, recognition and synthesis."""

import asyncio

import numpy as np

from antiphon import Audio, Server
from antiphon.testing import ScriptedLine, ScriptedModel
from antiphon.voice.line import Played
from tests.apps import shop, transcript
from tests.client import eventually
from tests.speech import REAL_SPEECH, spoken, words

STORY = "Once there was a baker who lived beside a river and baked bread for the whole town every single morning. " * 3


class Speakerphone(ScriptedLine):
    """It returns what it plays 150 ms late and 15 dB down, with a reflection."""

    def __init__(self):
        super().__init__()
        self._room = np.zeros(4000, np.float32)

    async def receive(self):
        before = len(self._played)
        arrived = await super().receive()
        if isinstance(arrived, Played):
            return arrived
        played = Audio(bytes(self._played[before:]).ljust(len(arrived), b"\0"), self.rate).samples
        self._room = np.concatenate([self._room[len(played) :], played])
        echo = 0.18 * self._room[-2400 - len(played) : -2400] + 0.05 * self._room[-3000 - len(played) : -3000]
        return Audio.from_samples(Audio(arrived, self.rate).samples + echo, self.rate).pcm


async def test_the_echo_is_no_turn_and_real_speech_over_it_interrupts():
    asking, stopping = [await asyncio.to_thread(spoken, text) for text in ("Tell me a story.", "Please stop talking.")]
    model = ScriptedModel(lambda request: "Fine." if "stop" in request.messages[-1]["content"].lower() else STORY)
    async with Server([shop(model, speech=REAL_SPEECH)], db="sqlite://") as server:
        await server.ready()
        session, line = await server.session("shop"), Speakerphone()
        call = asyncio.create_task(session.call(line))
        await line.say(asking)
        await eventually(lambda: line.heard.seconds > 6, within=60)
        assert len(transcript(session)) == 1

        await line.say(stopping)
        await eventually(lambda: len(transcript(session)) == 4, within=60)
        line.hang_up()
        await call

    _, (_, told), (_, interruption), answer = transcript(session)
    assert STORY.startswith(told)
    assert (words(interruption)[-2:], answer) == (["stop", "talking"], ("agent", "Fine."))
    assert len(words(interruption)) <= 4
