"""Tries a limit at its edge, and just past it."""

import contextlib
import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from antiphon import AntiphonError
from bench.fuzzing import clock
from bench.fuzzing.site import RefusedError, Site


@dataclass(frozen=True)
class Limit:
    name: str
    most: int
    named_as: str
    """What a refusal has to say."""
    attempt: Callable[[Site, Any], object]
    """Asks for that much. It may be a coroutine function."""
    slow: bool = False
    """Whether the tests leave it to the benchmark."""
    tried_at: tuple[float, float] = (0, 1)
    """How far from it the attempt inside is, and the one past it."""
    stops_clock: bool = False


@dataclass(frozen=True)
class Outcome:
    refusal: str | None
    seconds: float


async def try_edge(site: Site, limit: Limit) -> tuple[str | None, Outcome, Outcome]:
    """What is wrong, if anything, and how it went at the limit and past it."""
    allowed, too_much = (limit.most + each for each in limit.tried_at)
    inside, past = await _attempt(site, limit, allowed), await _attempt(site, limit, too_much)
    if inside.refusal:
        return f"{allowed:,} is refused: {inside.refusal[:300]}", inside, past
    if not past.refusal:
        return f"{too_much:,} is accepted", inside, past
    return (
        None if limit.named_as in past.refusal else f"the refusal does not name it: {past.refusal[-300:]}",
        inside,
        past,
    )


async def _attempt(site: Site, limit: Limit, amount: float) -> Outcome:
    began, refusal = time.process_time(), None
    try:
        with clock.stopped() if limit.stops_clock else contextlib.nullcontext():
            if inspect.isawaitable(result := limit.attempt(site, amount)):
                await result
    except (RefusedError, AntiphonError) as error:
        refusal = str(error)
    return Outcome(refusal, time.process_time() - began)
