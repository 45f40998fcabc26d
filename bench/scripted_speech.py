"""Stands in for speech engines on another host, so that the server's own cost of a call can be measured."""

import asyncio
import io
import itertools
import wave

import numpy as np
from aiohttp import web

_RECOGNITION_S, _SYNTHESIS_S = 0.15, 0.1
_RATE, _CHARACTERS_A_SECOND = 24_000, 15


def routes() -> list[web.RouteDef]:
    numbers = itertools.count(1)
    hiss = np.random.default_rng(0).normal(0, 3000, 30 * _RATE).astype(np.int16)

    async def transcribe(request: web.Request) -> web.Response:
        await request.read()
        await asyncio.sleep(_RECOGNITION_S)
        scores = {"avg_logprob": -0.1, "no_speech_prob": 0}
        return web.json_response({"text": f"This is order {next(numbers)} of the day.", "segments": [scores]})

    async def speak(request: web.Request) -> web.Response:
        text, file = (await request.json())["input"], io.BytesIO()
        await asyncio.sleep(_SYNTHESIS_S)
        with wave.open(file, "wb") as wav:
            wav.setparams((1, 2, _RATE, 0, "NONE", ""))
            wav.writeframes(hiss[: len(text) * _RATE // _CHARACTERS_A_SECOND].tobytes())
        return web.Response(body=file.getvalue(), content_type="audio/wav")

    return [web.post("/v1/audio/transcriptions", transcribe), web.post("/v1/audio/speech", speak)]
