"""Keeps requests within a platform's rate."""

import asyncio
import collections

# Requests that leave evenly arrive less so.
_MARGIN = 1.05


class Pace:
    """For each key, `burst` at once and then `per_second`."""

    def __init__(self, per_second: float, burst: int = 1) -> None:
        self._gap_s = _MARGIN / per_second
        self._ahead_s = (burst - 1) * self._gap_s
        self._free_at: collections.OrderedDict[str, float] = collections.OrderedDict()

    def reserve(self, key: str, now: float) -> float:
        """Take the next place, and return how long to wait for it."""
        while self._free_at and next(iter(self._free_at.values())) <= now:
            self._free_at.popitem(last=False)
        free_at = max(self._free_at.pop(key, now), now)
        self._free_at[key] = free_at + self._gap_s
        return max(free_at - self._ahead_s - now, 0)

    def count_from(self, key: str, now: float) -> None:
        """A request that was held up after its wait may have arrived only now."""
        self._free_at[key] = max(self._free_at.get(key, now), now + self._gap_s)

    async def wait(self, key: str = "") -> None:
        if seconds := self.reserve(key, asyncio.get_running_loop().time()):
            await asyncio.sleep(seconds)
