"""Retries, fallbacks and circuit breakers round the models of an app."""

import asyncio
import contextlib
import logging
import random
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass

from antiphon.agents.app.prices import Price
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.attempts import Attempt, note
from antiphon.agents.models.protocol import Completion, Model, ModelRequest

log = logging.getLogger(__name__)

_BACKOFF_S = (0.2, 0.8)
_FAILURES_TO_OPEN = 5
_OPEN_S = 10
_REACH_S, _TRIAL_S = 3, 6

Ask = Callable[[ModelRequest], AsyncIterator[str | Completion]]


class Breaker:
    """Shared by all who use one endpoint. After a run of failures, only one request in a while is let through."""

    def __init__(self) -> None:
        self._failures = 0
        self._open_until = 0.0

    @property
    def failing(self) -> bool:
        return self._failures > 0

    def admits(self, now: float) -> bool:
        if self._failures < _FAILURES_TO_OPEN:
            return True
        if now < self._open_until:
            return False
        self._open_until = now + _OPEN_S
        return True

    def failed(self, now: float) -> None:
        self._failures, self._open_until = self._failures + 1, now + _OPEN_S

    def answered(self) -> None:
        self._failures = 0


@dataclass(frozen=True)
class Choice:
    name: str
    model: Model
    breaker: Breaker
    first_output_s: float | None = None
    """How long it may stay silent before the next choice is asked."""
    is_reachable: Callable[[], Awaitable[bool]] | None = None
    known_as: str | None = None
    """Its provider's name for it."""
    price: Price | None = None
    base_url: str | None = None

    async def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        now, known_as = asyncio.get_running_loop().time, self.known_as or self.name
        attempt = Attempt(
            model=self.name, known_as=known_as, price=self.price, base_url=self.base_url, request=request, began=now()
        )
        note(attempt)
        try:
            async for part in self.model.stream(request):
                attempt.first_output = attempt.first_output or now()
                if isinstance(part, Completion):
                    attempt.completion = part
                else:
                    attempt.pieces.append(part)
                yield part
        except Exception as error:
            attempt.fault = error.code if isinstance(error, AntiphonError) else type(error).__name__
            raise
        finally:
            attempt.ended = now()

    async def is_up(self, *, doubted: bool) -> bool:
        """One that is doubted, or that failed last time, has to give a real answer."""
        with contextlib.suppress(Exception):  # Whatever a program's own model raises means no.
            if not (doubted or self.breaker.failing):
                async with asyncio.timeout(_REACH_S):
                    return not self.is_reachable or await self.is_reachable()
            async with asyncio.timeout(_TRIAL_S):
                async for _ in self.stream(ModelRequest(messages=[{"role": "user", "content": "Say only OK."}])):
                    pass
            self.breaker.answered()
            return True
        return False


@dataclass(frozen=True)
class Resilient:
    """Asks each choice in turn, and after a pause asks again those that were unavailable.

    Once text has gone out a failure is final, since the user may have heard it.
    """

    choices: Sequence[Choice]
    screen: Callable[[ModelRequest, Ask], AsyncIterator[str | Completion]] | None = None
    """Stands before all the choices, so that its time and its failures count against none of them."""

    def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        return self.screen(request, self._ask_each) if self.screen else self._ask_each(request)

    async def _ask_each(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        now = asyncio.get_running_loop().time
        candidates, errors = list(self.choices), dict[str, AntiphonError]()
        for pause in (0, *_BACKOFF_S):
            if pause:
                await asyncio.sleep(pause * random.uniform(0.75, 1.25))
            for choice in list(candidates):
                # With nothing else to ask, an open breaker only rules out retries: a refusal would be no better.
                is_last_resort = not pause and choice is self.choices[-1]
                if not (choice.breaker.admits(now()) or is_last_resort):
                    candidates.remove(choice)
                    continue
                begun = False
                try:
                    async for part in self._ask(choice, request):
                        begun |= not isinstance(part, str) or bool(part.strip())
                        yield part
                    choice.breaker.answered()
                    return
                except AntiphonError as error:
                    errors[choice.name] = error
                    if error.code == "model_unavailable":
                        choice.breaker.failed(now())
                    else:
                        candidates.remove(choice)
                    if begun:
                        raise
                    log.info("The model `%s` failed: %s", choice.name, error)
            if not candidates:
                break
        raise next(iter(errors.values()))

    async def is_up(self, *, doubted: bool) -> bool:
        if not self.choices:
            return True
        checks = [asyncio.ensure_future(choice.is_up(doubted=doubted)) for choice in self.choices]
        try:
            for check in asyncio.as_completed(checks):
                if await check:
                    return True
            return False
        finally:
            for check in checks:
                check.cancel()
            await asyncio.wait(checks)

    async def _ask(self, choice: Choice, request: ModelRequest) -> AsyncIterator[str | Completion]:
        parts = aiter(choice.stream(request))
        try:
            async with asyncio.timeout(choice.first_output_s):
                part = await anext(parts, None)
        except TimeoutError:
            raise AntiphonError("model_unavailable", "The model did not answer in time.") from None
        while part is not None:
            yield part
            part = await anext(parts, None)
