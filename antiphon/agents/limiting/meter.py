"""Counts what one piece of work has taken, and stops it at a limit."""

import contextlib
import math
import time
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from contextvars import ContextVar
from types import MethodType
from typing import Any

MOST_SECONDS = 1.0
MOST_IN_A_VALUE = 10_000_000
MOST_IN_ALL = 100_000_000
MOST_BITS = 15_000
TOO_MANY_BITS = f"a number in it is too large, with more than {MOST_BITS:,} bits"
ELEMENT = 8
"""What a number, or a place in a list, counts as. Sizes are in characters."""

_COLLECTIONS = (list, tuple, set, KeysView, ValuesView, ItemsView)


class OverLimitError(Exception):
    pass


class Meter:
    most_bits: float = MOST_BITS

    def __init__(self) -> None:
        self._look_at, self._began = time.monotonic() + MOST_SECONDS, time.thread_time()
        self._made = 0
        # It holds each value too, or another could take its id.
        self._sizes: dict[int, tuple[int, object]] = {}

    def tick(self) -> None:
        """Only the processor's time counts, so that a busy host fails nothing. That clock is slow to read."""
        if time.monotonic() > self._look_at:
            if (left := MOST_SECONDS - (time.thread_time() - self._began)) <= 0:
                raise OverLimitError(f"it takes more than {MOST_SECONDS:g} s")
            self._look_at = time.monotonic() + left

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        began = time.thread_time()
        yield
        self._began += time.thread_time() - began

    def expect(self, size: int) -> None:
        self.tick()
        if size > MOST_IN_A_VALUE:
            raise OverLimitError(f"it would handle a value of more than {MOST_IN_A_VALUE:,} characters")

    def spend(self, size: int) -> None:
        self.expect(size)
        self._made += size
        if self._made > MOST_IN_ALL:
            raise OverLimitError(f"it makes more than {MOST_IN_ALL:,} characters along the way")

    def size(self, value: Any) -> int:
        """About that of its text, in which a part that it holds twice is written twice."""
        if isinstance(value, str | bytes):
            return len(value)
        if isinstance(value, int):
            if value.bit_length() > MOST_BITS:
                raise OverLimitError(TOO_MANY_BITS)
            return ELEMENT + value.bit_length() // 3
        if isinstance(value, range):
            return len(value) * self.size(max(abs(value.start), abs(value.stop)))
        if isinstance(value, MethodType):
            return self.size(value.__self__)
        if not isinstance(value, (dict, *_COLLECTIONS)):
            return ELEMENT
        if id(value) not in self._sizes:
            self.expect(ELEMENT * len(value))
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            # Each level adds a share, since indented text grows with depth.
            self.note(value, (ELEMENT * len(parts) + sum(map(self.size, parts))) * 33 // 32)
        return self._sizes[id(value)][0]

    def note(self, value: object, size: int) -> None:
        self._sizes[id(value)] = size, value


class _Unlimited(Meter):
    most_bits = math.inf

    def tick(self) -> None:
        pass

    def expect(self, size: int) -> None:
        pass

    spend = expect

    def size(self, value: Any) -> int:
        return 0


current: ContextVar[Meter] = ContextVar("meter")


@contextlib.contextmanager
def metered(*, limited: bool = True) -> Iterator[Meter]:
    """Work inside other work shares its limits."""
    token = current.set(meter := current.get(None) or (Meter() if limited else _Unlimited()))
    try:
        yield meter
    finally:
        current.reset(token)
