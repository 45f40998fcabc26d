"""Stops the running loop's clock and puts it forward, while sockets and threads work as they always do."""

import asyncio
import contextlib
import math
import time
from collections.abc import Iterator

_LONGEST_STOP_S = 60  # Or what waits for a timer would wait for ever.


class _Clock:
    ahead, stopped_at = 0.0, -math.inf

    def __call__(self) -> float:
        now = time.monotonic()
        return self.ahead + (self.stopped_at if now < self.stopped_at + _LONGEST_STOP_S else now)


_clock = _Clock()


@contextlib.contextmanager
def stopped() -> Iterator[None]:
    asyncio.get_running_loop().time = _clock  # type: ignore[method-assign]
    _clock.stopped_at = time.monotonic()
    try:
        yield
    finally:
        _clock.stopped_at = -math.inf


async def passes(seconds: float) -> None:
    """At one jump. The timers that are due have fired when it returns."""
    await asyncio.sleep(0)
    _clock.ahead += seconds
    for _ in range(5):
        await asyncio.sleep(0)


async def settle() -> None:
    """A real pause, in which a server can come to where it waits. What needs one is left out of the tests."""
    await asyncio.to_thread(time.sleep, 0.3)
