"""Keeps the objects and their rows in step, and deletes those that have expired or lost their session."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from antiphon.agents.errors import AntiphonError
from antiphon.server.storage import ledger
from antiphon.server.storage.settings import StorageSettings

if TYPE_CHECKING:
    from antiphon.server.database.store import SqlStore

SWEEP_S = 60
_AT_ONCE = 32


class Storage:
    def __init__(self, settings: StorageSettings, store: "SqlStore") -> None:
        """This blocks."""
        from antiphon.server.storage.objects import Objects  # A server with no storage is spared its library.

        self.objects, self._run, self._stirred = Objects(settings), store.run, asyncio.Event()

    @contextlib.asynccontextmanager
    async def putting(self, contents: Mapping[str, bytes | Path]) -> AsyncIterator[None]:
        """They are in place within the block. One that no session has by its end is deleted again."""
        await self._run(lambda db: ledger.begin_putting(db, contents.keys()))
        for key, content in contents.items():
            await self.objects.put(key, content)  # One that failed may yet land, so its row waits out `PUTTING`.
        try:
            yield
        finally:
            with contextlib.suppress(AntiphonError):  # So then does this one's.
                if await self._run(lambda db: ledger.end_putting(db, list(contents))):
                    self.sweep_now()

    def sweep_now(self) -> None:
        self._stirred.set()

    async def keep_sweeping(self) -> None:
        """It begins by trying the storage, so that wrong settings show in the log before any call depends on them."""
        with contextlib.suppress(AntiphonError):
            await self.objects.check()
        while True:
            self._stirred.clear()
            with contextlib.suppress(AntiphonError):  # It has been logged.
                await self._sweep()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(SWEEP_S):
                    await self._stirred.wait()

    async def _sweep(self) -> None:
        while keys := await self._run(lambda db: ledger.unwanted(db, _AT_ONCE)):
            faults = await asyncio.gather(*map(self.objects.delete, keys), return_exceptions=True)
            gone = [key for key, fault in zip(keys, faults, strict=True) if not fault]
            await self._run(functools.partial(ledger.forget, keys=gone))
            if not gone:
                return
