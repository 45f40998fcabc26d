"""Short calls, each of which is hung up at a different moment."""

from collections.abc import Awaitable, Callable

from bench.errors import BenchError
from bench.line import Clip, Line

_PATIENCE_MS, _GREETING_MS, _THINKING_MS, _OVER_MS = 15_000, 1500, 500, 400


async def _heard(line: Line) -> None:
    if await line.sound(line.now, _PATIENCE_MS) is None:
        raise BenchError(f"a caller heard nothing for {_PATIENCE_MS // 1000} s")


async def _speak(line: Line, clip: Clip) -> tuple[int, int]:
    await in_the_greeting(line, clip)
    await line.silence(line.now, _OVER_MS)
    return line.say(clip)


async def at_once(line: Line, clip: Clip) -> None:
    pass


async def in_the_greeting(line: Line, clip: Clip) -> None:
    """A WebSocket's caller has had it in text, and hears none."""
    await line.sound(line.now, _GREETING_MS)


async def in_mid_sentence(line: Line, clip: Clip) -> None:
    await line.until(sum(await _speak(line, clip)) // 2)


async def while_the_model_works(line: Line, clip: Clip) -> None:
    await line.until((await _speak(line, clip))[1] + _THINKING_MS)


async def in_the_reply(line: Line, clip: Clip) -> None:
    await line.until((await _speak(line, clip))[1])
    await _heard(line)


async def after_breaking_in(line: Line, clip: Clip) -> None:
    await in_the_reply(line, clip)
    await line.until(sum(line.say(clip)) // 2)


async def after_the_reply(line: Line, clip: Clip) -> None:
    await in_the_reply(line, clip)
    await line.silence(line.now, _OVER_MS)


HANG_UPS: list[Callable[[Line, Clip], Awaitable[None]]] = [
    at_once,
    in_the_greeting,
    in_mid_sentence,
    while_the_model_works,
    in_the_reply,
    after_breaking_in,
    after_the_reply,
]
"""Each returns when its caller hangs up."""
