"""Callers' speech, from a Piper voice that is not the agent's."""

import asyncio
import functools
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from antiphon import Audio
from antiphon.agents.weights.preparation import prepare
from antiphon.voice.piper.synthesiser import FILES

CALLER_VOICE = "en_US-john-medium"
REAL_SPEECH = {"stt": {"model": "openai/whisper-base"}, "tts": {"voice": "en_US-ljspeech-medium"}}


@functools.cache
def _voice():
    from piper import PiperVoice

    with ThreadPoolExecutor(1) as thread:
        return PiperVoice.load(thread.submit(asyncio.run, prepare(FILES, CALLER_VOICE)).result())


@functools.cache
def spoken(text, rate=16_000, pace=1.0):
    """The same audio each time, with no silence at either end. It blocks."""
    from piper import SynthesisConfig

    sentences = []
    for sentence in _voice().synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0, length_scale=1 / pace)):
        sounding = np.flatnonzero(np.abs(sentence.audio_float_array) > 0.02)
        sentences.append(sentence.audio_float_array[sounding[0] : sounding[-1]] / 2)
    return Audio.from_samples(np.concatenate(sentences), _voice().config.sample_rate).at_rate(rate)


def silence(seconds, rate=16_000):
    return Audio(bytes(round(seconds * rate) * 2), rate)


def words(text):
    return re.findall(r"[\w']+", text.lower())
