"""Builds the speech engines that an app names, and knows how many calls they can carry."""

import asyncio
import contextlib
import importlib
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from antiphon.agents.app.definition import App
from antiphon.agents.app.speech import Detection, Recognition, Synthesis
from antiphon.agents.cores import cores
from antiphon.agents.errors import AntiphonError
from antiphon.agents.fence import Fence
from antiphon.agents.phrases import DEFAULT_VOICES
from antiphon.agents.tasks import Tasks
from antiphon.voice.audio import HEARING_RATE, Audio
from antiphon.voice.clauses import clauses_of
from antiphon.voice.detectors import Silero, WebRtcDetector
from antiphon.voice.engines import Detector, Engines, Recogniser, Synthesiser
from antiphon.voice.fallback import RecogniserPair, SynthesiserPair
from antiphon.voice.piper.synthesiser import Piper
from antiphon.voice.rehearsed import Rehearsed
from antiphon.voice.remote.endpoint import AudioEndpoint
from antiphon.voice.remote.recogniser import RemoteRecogniser
from antiphon.voice.remote.synthesiser import RemoteSynthesiser
from antiphon.voice.whisper.recogniser import Whisper

T = TypeVar("T")
C = TypeVar("C", Whisper, Piper, AudioEndpoint)

_REHEARSE_AGAIN_S = 60
# Both are measured; see docs/benchmarks.md. All calls share one event loop, and so one core.
_CALLS_A_CORE, _CALLS_A_LOOP = 8, 40


def call_capacity(apps: Iterable[App]) -> int:
    engines = [each for app in apps for each in (app.speech.stt, app.common_voice, *app.own_voices.values())]
    remote = engines and all(isinstance(each, Recognition | Synthesis) and each.base_url for each in engines)
    return _CALLS_A_LOOP if remote else min(_CALLS_A_CORE * cores(), _CALLS_A_LOOP)


class _Share(Protocol):
    async def __call__(self, key: tuple[object, ...], load: Callable[[], Coroutine[Any, Any, T]]) -> T: ...


class SpeechEngines:
    def __init__(self, share: _Share, closing: contextlib.AsyncExitStack, tasks: Tasks, warming: Tasks) -> None:
        """`share` loads a thing once for all who give the same key. `warming` lasts as long as the app's version."""
        self._share, self._closing, self._tasks, self._warming = share, closing, tasks, warming

    async def load(self, app: App) -> Engines:
        await asyncio.to_thread(importlib.import_module, "av")  # Or the first call would, on the loop.
        if app.channels.web:  # Or a browser's first call would wait for aiortc.
            await asyncio.to_thread(importlib.import_module, "antiphon.channels.webrtc.peers")
        named = [app.common_voice, *app.own_voices.values()]
        distinct = [each for index, each in enumerate(named) if each not in named[:index]]
        detector, recogniser, voices = await asyncio.gather(
            self._detector(app.speech.vad),
            self._recogniser(app, app.speech.stt),
            asyncio.gather(*(self._synthesiser(app, each) for each in distinct)),
        )
        own = {agent: voices[distinct.index(settings)] for agent, settings in app.own_voices.items()}
        return Engines(detector, recogniser, voices[0], own)

    async def _detector(self, settings: Detection | Detector) -> Detector:
        if not isinstance(settings, Detection):
            return settings
        if settings.model == "webrtc":
            return WebRtcDetector()
        return await self._share(("silero",), lambda: asyncio.to_thread(Silero))

    async def _recogniser(self, app: App, settings: Recognition | Recogniser, hints: Sequence[str] = ()) -> Recogniser:
        if not isinstance(settings, Recognition):
            return settings
        hints = settings.hints if "hints" in settings.model_fields_set else hints
        first: Recogniser
        if settings.base_url:
            endpoint = await self._endpoint(settings.base_url, settings.api_key, settings._fence)
            first = RemoteRecogniser(endpoint, settings.model, app.language_code, hints, settings.extra_body)
            # This opens a connection, has the endpoint load its model, and puts a wrong key in the log.
            await self._begin(first.recognise(Audio(bytes(HEARING_RATE), HEARING_RATE), context=""), settings)
        else:
            whisper = await self._shared(("whisper", settings.model), lambda: Whisper.load(settings.model))
            first = whisper.recogniser(app.language_code, hints)
        if settings.fallback is None:
            return first
        fallback = await self._recogniser(app, settings.fallback, hints)
        return RecogniserPair(settings.model, first, fallback, settings.fallback_after_s, self._tasks)

    async def _synthesiser(self, app: App, settings: Synthesis | Synthesiser) -> Synthesiser:
        if not isinstance(settings, Synthesis):
            return settings
        if not (voice := settings.voice or DEFAULT_VOICES.get(app.language_code)):
            raise AntiphonError("bad_settings", f"`{app.language}` has no default voice; set `speech.tts.voice`.")
        fallback = None if settings.fallback is None else await self._synthesiser(app, settings.fallback)
        # Each engine rehearses for itself, or an outage at the start would leave the greeting in the wrong voice.
        kept: dict[str, Audio] = {}
        first: Synthesiser
        if settings.base_url and settings.model:
            endpoint = await self._endpoint(settings.base_url, settings.api_key, settings._fence)
            first = RemoteSynthesiser(endpoint, settings.model, voice, settings.extra_body)
            await self._begin(_rehearse_once_it_answers(app, first, kept), settings)
        else:
            first = await self._shared(("piper", voice), lambda: Piper.load(voice))
            await _rehearse(app, first, kept)
        if fallback is not None:
            first = SynthesiserPair(voice, first, fallback, settings.fallback_after_s, self._tasks)
        return Rehearsed(first, kept)

    async def _endpoint(self, base_url: str, api_key: str | None, fence: Fence | None) -> AudioEndpoint:
        key = ("audio", base_url, api_key, fence)
        return await self._shared(key, lambda: asyncio.to_thread(AudioEndpoint, base_url, api_key, fence))

    async def _shared(self, key: tuple[object, ...], load: Callable[[], Coroutine[Any, Any, C]]) -> C:
        async def load_to_close() -> C:
            self._closing.push_async_callback((loaded := await load()).close)
            return loaded

        return await self._share(key, load_to_close)

    async def _begin(self, work: Coroutine[Any, Any, object], settings: Recognition | Synthesis) -> None:
        """An endpoint that fails or hangs holds up the start no longer than it would a caller."""
        await asyncio.wait([self._warming.start(work)], timeout=settings.fallback_after_s)


async def _rehearse(app: App, synthesiser: Synthesiser, kept: dict[str, Audio]) -> None:
    for phrase in app.fixed_phrases:
        for clause in clauses_of(phrase, app.language_code):
            if clause.words not in kept:
                kept[clause.words] = await synthesiser.synthesise(clause.words, within=5)


async def _rehearse_once_it_answers(app: App, synthesiser: Synthesiser, kept: dict[str, Audio]) -> None:
    while True:
        with contextlib.suppress(AntiphonError):
            return await _rehearse(app, synthesiser, kept)
        await asyncio.sleep(_REHEARSE_AGAIN_S)
