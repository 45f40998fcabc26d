"""Fetches models through Antiphon's cache, so that every contestant runs on the same files."""

import asyncio
from pathlib import Path

from antiphon.agents.errors import AntiphonError
from antiphon.agents.weights.preparation import prepare
from bench.errors import BenchError

# bench.yaml names the same two.
RECOGNISER = "openai/whisper-base"
AGENT_VOICE = "en_US-ljspeech-medium"


def whisper_folder(name: str) -> Path:
    return _fetch("antiphon.voice.whisper.files:whisper_folder", name)


def voice_file(name: str) -> Path:
    return _fetch("antiphon.voice.piper.files:voice_file", name)


def _fetch(function: str, name: str) -> Path:
    try:
        return asyncio.run(prepare(function, name))
    except AntiphonError as error:
        raise BenchError(error.message) from None
