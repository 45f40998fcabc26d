"""Tries a limit at its edge, and one past it."""

import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass

from antiphon import AntiphonError
from bench.fuzzing.site import RefusedError, Site


@dataclass(frozen=True)
class Limit:
    name: str
    most: int
    named_as: str
    """What a refusal has to say."""
    attempt: Callable[[Site, int], object]
    """Asks for that much. It may be a coroutine function."""
    slow: bool = False
    """Whether the tests leave it to the benchmark."""


@dataclass(frozen=True)
class Outcome:
    refusal: str | None
    seconds: float


async def try_edge(site: Site, limit: Limit) -> tuple[str | None, Outcome, Outcome]:
    """What is wrong, if anything, and how it went at the limit and past it."""
    inside, past = await _attempt(site, limit, limit.most), await _attempt(site, limit, limit.most + 1)
    if inside.refusal:
        return f"{limit.most:,} is refused: {inside.refusal[:300]}", inside, past
    if not past.refusal:
        return f"{limit.most + 1:,} is accepted", inside, past
    return (
        None if limit.named_as in past.refusal else f"the refusal does not name it: {past.refusal[-300:]}",
        inside,
        past,
    )


async def _attempt(site: Site, limit: Limit, amount: int) -> Outcome:
    began, refusal = time.process_time(), None
    try:
        if inspect.isawaitable(result := limit.attempt(site, amount)):
            await result
    except (RefusedError, AntiphonError) as error:
        refusal = str(error)
    return Outcome(refusal, time.process_time() - began)
