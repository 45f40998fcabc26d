"""An owner for tasks that outlive the call that starts them."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from antiphon.agents.errors import AntiphonError

log = logging.getLogger(__name__)
T = TypeVar("T")


class Tasks:
    """Unlike in a `TaskGroup`, one task's failure leaves the others running."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()
        self.closed = False

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def finish(self, work: Coroutine[Any, Any, T]) -> T:
        """Await work that carries on to its end even if the caller is cancelled."""
        task = self.start(work)
        await asyncio.wait([task])
        return task.result()

    async def close(self, *, grace_s: float = 0) -> None:
        """Cancel what is still running after that long."""
        self.closed = True
        if grace_s and self._running:
            await asyncio.wait(self._running, timeout=grace_s)
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, AntiphonError):
            log.error("A task failed", exc_info=error)
