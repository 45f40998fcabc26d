"""The real Whisper in this process, with no worker between."""

import asyncio

from antiphon.agents.weights.preparation import prepare
from antiphon.voice.whisper.decoding import Decoder
from antiphon.voice.whisper.recogniser import FILES


def decoder_for(model):
    return Decoder(str(asyncio.run(prepare(FILES, model))), "cpu")
