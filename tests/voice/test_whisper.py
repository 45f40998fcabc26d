"""Whisper's short window, loop guard and hints, on the real model."""

import asyncio

import numpy as np
import pytest

from antiphon import AntiphonError, Audio
from antiphon.voice.whisper.decoding import may_be_noise
from antiphon.voice.whisper.loops import is_repetition, loop_start
from antiphon.voice.whisper.recogniser import Whisper
from tests.speech import silence, spoken, words
from tests.voice.decoders import decoder_for


@pytest.fixture(scope="module")
def base():
    return decoder_for("openai/whisper-base")


def hear(decoder, audio, hints=(), context=""):
    padded = Audio(silence(0.4).pcm + audio.pcm + silence(0.1).pcm, audio.rate)
    return decoder.transcribe(padded, "en", list(hints), context, lambda: False)


def test_a_loop_is_found_where_it_begins():
    assert loop_start([1, 2, 3, *[7, 8, 9] * 6]) == 6
    assert loop_start([1, 2, 5, 5, 5, 5]) is None
    assert loop_start([]) is None
    assert [is_repetition(text) for text in ("nine nine", "a b a b", "a b a", "")] == [True, True, False, False]


def test_an_unsure_sentence_is_speech_and_an_unsure_stock_phrase_or_a_guess_may_be_noise():
    sentence = "please move my visit to next week"

    assert not may_be_noise(sentence, -0.7)
    assert may_be_noise("thank you for watching", -0.7)
    assert may_be_noise(sentence, -2)


def test_speech_longer_than_the_short_window_is_heard_to_its_end(base):
    text = "The train leaves at noon from the second platform. " * 2 + (
        "Please bring your ticket and a warm coat, because the evening will be cold by the sea. "
        "We will meet again under the old clock before dinner."
    )
    assert spoken(text).seconds > 10
    assert words(hear(base, spoken(text)))[-2:] == ["before", "dinner"]


@pytest.mark.parametrize(
    "text",
    [
        "Good morning.",
        "My card was declined at the station yesterday.",
        "The parcel came this morning, but the box was open. I called last week and nobody called me back.",
    ],
)
def test_speech_of_any_length_is_heard_once_and_whole(base, text):
    assert words(hear(base, spoken(text))) == words(text)


def test_a_hint_settles_the_spelling_of_a_name(base):
    speech = spoken("I would like to speak to Katharyn.")

    assert "katharyn" not in words(hear(base, speech))
    assert "katharyn" in words(hear(base, speech, ["Katharyn"]))


def test_what_was_said_before_settles_the_spelling_too(base):
    heard = hear(base, spoken("I would like to speak to Katharyn."), context="Katharyn is in today. Ask for Katharyn.")

    assert "katharyn" in words(heard)


@pytest.mark.parametrize("context", ["", "Shall I block the card? Yes. Shall I send a new one?"])
def test_silence_and_hiss_hold_no_words(base, context):
    hiss = Audio.from_samples(np.random.default_rng(0).normal(0, 0.02, 32_000), 16_000)

    assert [hear(base, silence(2), context=context), hear(base, hiss, context=context)] == ["", ""]


@pytest.mark.parametrize(
    ("word", "context", "heard"),
    [("Free.", "", "three"), ("Free.", "Is it free or paid?", "free"), ("Bye.", "", "bye"), ("No.", "", "no")],
)
def test_an_unsure_word_is_taken_for_a_digit_unless_it_has_been_named(base, word, context, heard):
    assert words(hear(base, spoken(word, 8000).at_rate(16_000), context=context)) == [heard]


def test_a_model_that_loops_in_the_short_window_still_gives_each_word_once():
    heard = words(hear(decoder_for("openai/whisper-tiny"), spoken("Please send the blue folder today.")))

    assert heard.count("folder") == 1


async def test_a_worker_that_is_killed_is_replaced():
    whisper = await Whisper.load("openai/whisper-base")
    try:
        speech = await asyncio.to_thread(spoken, "Good morning to you.")
        recogniser = whisper.recogniser("en")
        whisper.worker._child.process.kill()
        await whisper.worker._child.process.wait()

        assert "morning" in words(await recogniser.recognise(speech))
        with pytest.raises(AntiphonError, match="does not know the language `xx`"):
            whisper.recogniser("xx")
    finally:
        await whisper.close()


async def test_a_folder_that_is_not_whisper_is_named(tmp_path):
    with pytest.raises(AntiphonError, match=r"no model\.bin"):
        await Whisper.load(str(tmp_path))
