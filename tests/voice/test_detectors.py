"""Silero, on the real model."""

import asyncio

import numpy as np

from antiphon import Audio
from antiphon.voice.detectors import Silero
from antiphon.voice.frames import Frames
from tests.speech import spoken


async def test_a_short_word_is_noticed_after_a_minute_of_hiss_and_the_hiss_is_not():
    word = (await asyncio.to_thread(spoken, "Bye.", 8000, 1.5)).samples
    line = np.concatenate([np.zeros(60 * 8000), word * 0.02 / word.std(), np.zeros(4000)])
    line += np.random.default_rng(0).normal(0, 0.0005, len(line))
    is_speech = Silero().listen()

    judged = [await is_speech(frame) for frame in Frames(8000).add(Audio.from_samples(line, 8000).pcm)]

    assert 60 <= judged.index(True) * 0.032 < 60.3
