"""Gives a parser its inputs, and reports those that break it or cost too much."""

import contextlib
import gc
import inspect
import re
import signal
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from antiphon import AntiphonError
from bench.fuzzing.mutation import mutated, stretched

_STUCK_S = 5
_NOTICEABLE_S = 0.1
# Four times the input takes four times as long if the cost is linear, and sixteen if it is quadratic.
_LONGER, _TOO_MUCH_SLOWER = 4, 9


@dataclass(frozen=True)
class Target:
    name: str
    check: Callable[[str], object]
    """Reads the input, and asserts what should hold of the result. It may be a coroutine function."""
    samples: Sequence[str]
    refusals: tuple[type[Exception], ...] = ()
    """What its callers catch."""
    raw: bool = False
    """Whether it reads bytes, which `as_bytes` gives."""
    longest: int = 32_000
    """How far an input is stretched: less than this where a limit comes first, or the parser is slow."""
    slowness: int = 1
    """It gets that many times fewer inputs."""


@dataclass(frozen=True)
class Fault:
    cause: str
    given: str

    def __str__(self) -> str:
        shown = re.sub(r"(?s)(.{1,40}?)\1{9,}", lambda run: f"⟨{run[1]}⟩×{len(run[0]) // len(run[1])}", self.given)
        return f"{self.cause}\n    {shown!r}"


class _StuckError(BaseException):
    """No parser catches it."""


REFUSED = (AntiphonError,)


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


async def damage(target: Target, seed: int, count: int) -> tuple[list[Fault], int]:
    """The shortest input for each place at which it broke, and how many it accepted. It has to take the samples."""
    faults, accepted, chance = dict[str, Fault](), 0, Random(f"{seed} {target.name}")
    for number in range(-len(target.samples), count // target.slowness):
        given = target.samples[number] if number < 0 else mutated(target.samples, chance, raw=target.raw)
        try:
            await _give(target, given)
            accepted += number >= 0
        except (Exception, _StuckError) as error:
            if number < 0 or not isinstance(error, target.refusals):
                place = _place_of(error)
                if place not in faults or len(given) < len(faults[place].given):
                    faults[place] = Fault(f"{place}: {str(error)[:200]}", given)
    return list(faults.values()), accepted


async def stretch(target: Target, seed: int, count: int) -> list[Fault]:
    """The first long input that breaks it, or whose cost grows much faster than its length."""
    chance = Random(f"{seed} {target.name}")
    for _ in range(count // target.slowness):
        at_length = stretched(target.samples, chance)
        long, short = at_length(target.longest), at_length(target.longest // _LONGER)
        try:
            if await _cost(target, long) > _NOTICEABLE_S:
                # Again, since a first use may import something, and shorter, so that no cache has it.
                less, more = await _cost(target, short), await _cost(target, at_length(target.longest - 50))
                if more > max(_NOTICEABLE_S, _TOO_MUCH_SLOWER * less):
                    return [Fault(f"{more:.2f} s for {len(long):,} characters, and {less:.3f} s for a quarter", long)]
        except (Exception, _StuckError) as error:
            return [Fault(f"{_place_of(error)}: {str(error)[:200]}", long)]
    return []


async def _cost(target: Target, given: str) -> float:
    gc.disable()  # A full collection takes as long as a noticeable input.
    began = time.process_time()
    try:
        with contextlib.suppress(*target.refusals):
            await _give(target, given)
        return time.process_time() - began
    finally:
        gc.enable()


async def _give(target: Target, given: str) -> None:
    with _unless_stuck():
        if inspect.isawaitable(result := target.check(given)):
            await result


@contextlib.contextmanager
def _unless_stuck() -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _StuckError(f"it took {_STUCK_S} s of processor time")

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, _STUCK_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _place_of(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = [each for each in frames if "/antiphon/" in each.filename and "site-packages" not in each.filename]
    frame = (ours or [each for each in frames if "/fuzzing/" in each.filename])[-1]
    return f"{type(error).__name__} at {frame.filename.rpartition('/')[2]}:{frame.lineno}"
