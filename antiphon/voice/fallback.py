"""Has a second speech engine answer when the first fails or hangs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.resilience import Breaker
from antiphon.agents.tasks import Tasks
from antiphon.voice.audio import Audio
from antiphon.voice.engines import Recogniser, Synthesiser

log = logging.getLogger(__name__)
E = TypeVar("E")
T = TypeVar("T")


class _Pair(Generic[E]):
    """Nobody waits for an engine that has failed: it gets copies of the work, as the breaker allows."""

    def __init__(self, name: str, first: E, fallback: E, after_s: float, tasks: Tasks) -> None:
        self._name, self._first, self._fallback, self._after_s, self._tasks = name, first, fallback, after_s, tasks
        self._breaker = Breaker()
        self._trusted = True

    async def _answer(self, ask: Callable[[E], Awaitable[T]]) -> T:
        trial = None
        if self._trusted:
            if (answer := await self._try_first(ask)) is not None:
                return answer
        elif self._breaker.admits(asyncio.get_running_loop().time()):
            trial = self._tasks.start(self._try_first(ask))
        try:
            return await ask(self._fallback)
        except Exception:
            if trial and (answer := await asyncio.shield(trial)) is not None:
                return answer
            raise

    async def _try_first(self, ask: Callable[[E], Awaitable[T]]) -> T | None:
        try:
            async with asyncio.timeout(self._after_s):
                answer = await ask(self._first)
        except (AntiphonError, TimeoutError) as error:
            if self._trusted:
                cause = str(error) or f"It took more than {self._after_s:g} s."
                log.warning("The fallback takes over from `%s`. %s", self._name, cause)
            self._trusted = False
            self._breaker.failed(asyncio.get_running_loop().time())
            return None
        if not self._trusted:
            log.info("`%s` answers again.", self._name)
        self._trusted = True
        self._breaker.answered()
        return answer


class RecogniserPair(_Pair[Recogniser]):
    async def recognise(self, speech: Audio, *, context: str) -> str:
        return await self._answer(lambda engine: engine.recognise(speech, context=context))


class SynthesiserPair(_Pair[Synthesiser]):
    async def synthesise(self, text: str, *, within: float) -> Audio:
        async def ask(engine: Synthesiser) -> Audio:
            if not (audio := await engine.synthesise(text, within=within)).pcm:
                raise AntiphonError("speech_failed", "The synthesiser returned no audio.")
            return audio

        return await self._answer(ask)
