"""Keeps long conversations in memory between turns, when no socket does, so that a turn need not read the whole log."""

import asyncio
import contextlib

from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks

LINGER_S = 600
# A shorter log is read in less time than its turn takes. An event in memory takes about 1.5 kB.
LEAST_EVENTS, MOST_EVENTS = 100, 20_000


class Lingering:
    def __init__(self) -> None:
        self._kept: dict[str, tuple[int, asyncio.Task[None]]] = {}
        """Each one's length and the task that refers to it. The first is the one that was wanted longest ago."""

    def keep(self, session: Session, tasks: Tasks) -> None:
        """For a while from now, unless it ends, or others that are wanted later need the room."""
        if (length := len(session.log.events)) < LEAST_EVENTS or session.log.standing.is_run or tasks.closed:
            return
        if earlier := self._kept.pop(session.id, None):
            earlier[1].cancel()
        self._kept = {key: each for key, each in self._kept.items() if not each[1].done()}
        while self._kept and length + sum(size for size, _ in self._kept.values()) > MOST_EVENTS:
            self._kept.pop(next(iter(self._kept)))[1].cancel()
        self._kept[session.id] = length, tasks.start(_linger(session))


async def _linger(session: Session) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(LINGER_S):
            await session.log.until(lambda: session.ended)
