"""An OpenAI-compatible audio endpoint on loopback, whose answers a test sets."""

import asyncio
import inspect
import io
import wave

import numpy as np
from aiohttp import web

from antiphon.voice.audio import Audio


def hum(seconds=0.3, rate=24_000):
    return Audio.from_samples(0.3 * np.cos(2 * np.pi * 220 * np.arange(round(seconds * rate)) / rate), rate)


def wav(audio, channels=1):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((channels, 2, audio.rate, 0, "NONE", ""))
        writer.writeframes(np.frombuffer(audio.pcm, "<i2").repeat(channels).tobytes())
    return file.getvalue()


async def hang(_):
    await asyncio.Future()


def broken(_):
    return web.Response(status=503)


class FakeAudioEndpoint:
    """`speak` and `transcribe` take a request's fields, and return bytes, JSON or a response."""

    def __init__(self):
        self.speak, self.transcribe = lambda _: wav(hum()), lambda _: {"text": ""}
        self.spoken, self.heard, self.headers, self.connections = [], [], [], set()

    async def __aenter__(self):
        app = web.Application()
        app.add_routes([web.post("/v1/audio/speech", self._speech), web.post("/v1/audio/transcriptions", self._text)])
        self._runner = web.AppRunner(app, handler_cancellation=True, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _speech(self, request):
        self.spoken.append(fields := await request.json())
        return await self._answer(request, self.speak(fields))

    async def _text(self, request):
        form = await request.post()
        fields = {key: form.getall(key) if key.endswith("[]") else form[key] for key in form}
        self.heard.append(fields | {"file": (form["file"].filename, form["file"].file.read())})
        return await self._answer(request, self.transcribe(fields))

    async def _answer(self, request, answer):
        self.headers.append(request.headers)
        self.connections.add(request.transport)
        answer = await answer if inspect.iscoroutine(answer) else answer
        if isinstance(answer, web.Response):
            return answer
        return web.Response(body=answer) if isinstance(answer, bytes) else web.json_response(answer)
