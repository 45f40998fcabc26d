"""One company's recordings. Each is written to a folder, and moved to the storage after its call if there is one.

Its name says when it began and when it expires.
"""

import asyncio
import contextlib
import logging
import random
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.server.database.store import SqlStore, has_session
from antiphon.server.storage import ledger

log = logging.getLogger(__name__)

_NAME = re.compile(r"([0-9]{13})-([0-9]{10})\.wav")
_DAY_S, _SWEEP_EVERY_S, _CLOSE_S = 86_400, 600, 5
_MOVED_S, _LOOK_S = 30, 0.5
MOVE_EVERY_S = 30
LEFT_S = 30
"""Another node may share the folder, and writes to the file of a call in progress far more often than this."""


@dataclass(frozen=True)
class Recording:
    id: str
    began_at: datetime
    expires_at: datetime
    path: Path
    """Where it is until it has been moved."""

    @property
    def session(self) -> str:
        return self.path.parent.name

    @property
    def key(self) -> str:
        return "/".join(self.path.parts[-3:])


class Recordings:
    def __init__(self, folder: Path) -> None:
        """The folder has the company's name."""
        self._folder, self._company, self._tasks = folder, folder.name, Tasks()
        self._in_hand: set[Recording] = set()
        self._own: set[Recording] = set()
        """Those that this process began, and has yet to settle."""
        self._strangers: set[Recording] = set()
        """Those found with no session. They may be another database's, so they are left to expire."""
        self.store: SqlStore
        """It is set when the store is opened."""

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    @contextlib.contextmanager
    def new_path(self, session: Session) -> Iterator[Path | None]:
        """The block is the call's."""
        if not (settings := session.app.recording):
            yield None
            return
        now = time.time()
        [new] = _named([self._folder / session.id / f"{now * 1000:.0f}-{now + settings.keep_days * _DAY_S:.0f}.wav"])
        self._own.add(new)
        self._in_hand.add(new)
        if self.store.storage:
            self._tasks.start(self._enter(new))  # So that every node lists it, as the session's webhook may.
        try:
            yield new.path
        finally:
            self._tasks.start(self._settle(new))

    async def of(self, session_id: str) -> list[Recording]:
        """Those that have not expired, oldest first."""
        paths = set(await asyncio.to_thread(_paths_in, self._folder, f"{session_id}/*.wav"))
        if self.store.storage:
            keys = await self.store.run(lambda db: ledger.keys_of(db, self._company, session_id))
            paths |= {self._folder.parent / key for key in keys}
        return [each for each in _named(paths) if each.expires_at > datetime.now(UTC)]

    async def wait_for_storage(self, session_id: str) -> None:
        """Until every node can play its recordings; or for a while, since the node that has one may be gone."""
        if storage := self.store.storage:
            with contextlib.suppress(TimeoutError, AntiphonError):  # A failure has been logged.
                async with asyncio.timeout(_MOVED_S):
                    for each in await self.of(session_id):
                        while not await storage.objects.has(each.key):  # noqa: ASYNC110 (another node may move it)
                            await asyncio.sleep(_LOOK_S)

    async def delete(self, session_id: str) -> None:
        """From the folder. Those in the storage go with the session's row."""
        try:
            await asyncio.to_thread(shutil.rmtree, self._folder / session_id)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise AntiphonError("storage_failed", f"The recordings cannot be deleted: {error.strerror}.") from None

    async def keep_sweeping(self, *, recording: bool) -> None:
        """An app that no longer records may have left files, which still expire."""
        while recording or await asyncio.to_thread(self._folder.exists):
            await asyncio.to_thread(self._expire)
            left = await asyncio.to_thread(self._left) if self.store.storage else []
            with contextlib.suppress(AntiphonError):  # It has been logged, and the rest would fail as well.
                for each in sorted({*self._own, *left}, key=lambda _: random.random()):  # Or one could block the rest.
                    if each not in self._in_hand and each not in self._strangers:
                        await self._settle(each)
            await asyncio.sleep(MOVE_EVERY_S if self.store.storage else _SWEEP_EVERY_S)

    async def close(self) -> None:
        """What has not been moved by then is moved after the next start."""
        await self._tasks.close(grace_s=_CLOSE_S)

    async def _enter(self, recording: Recording) -> bool:
        """Returns whether its session exists."""

        def enter(db: sa.Connection) -> bool:
            if (exists := has_session(db, self._company, recording.session)) and self.store.storage:
                ledger.give(db, recording.key, recording.session, recording.expires_at)
            return exists

        return await self.store.run(enter)

    async def _settle(self, recording: Recording) -> None:
        """Move it, or delete it if its session was deleted meanwhile, perhaps on another node."""
        self._in_hand.add(recording)
        try:
            if not await self._enter(recording):
                if recording in self._own:
                    await self._remove(recording)
                else:
                    self._strangers.add(recording)
            elif (storage := self.store.storage) is not None and await asyncio.to_thread(recording.path.exists):
                async with storage.putting({recording.key: recording.path}):
                    await self._remove(recording)
            self._own.discard(recording)
        finally:
            self._in_hand.discard(recording)

    async def _remove(self, recording: Recording) -> None:
        is_last = not any(each.session == recording.session for each in self._in_hand - {recording})
        await asyncio.to_thread(_remove, recording.path, with_folder=is_last)

    def _left(self) -> list[Recording]:
        """By a crash or an outage, or from before there was a storage."""
        left = []
        for each in _named(_paths_in(self._folder, "*/*.wav")):
            with contextlib.suppress(FileNotFoundError):
                if each.path.stat().st_mtime < time.time() - LEFT_S:
                    left.append(each)
        return left

    def _expire(self) -> None:
        for recording in _named(_paths_in(self._folder, "*/*.wav")):
            if recording.expires_at <= datetime.now(UTC):
                _remove(recording.path, with_folder=True)


def _remove(path: Path, *, with_folder: bool) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        log.error("A recording cannot be deleted: %s", error)
    if with_folder:
        with contextlib.suppress(OSError):  # It holds others.
            path.parent.rmdir()


def _paths_in(folder: Path, pattern: str) -> list[Path]:
    return list(folder.glob(pattern))


def _named(paths: Iterable[Path]) -> list[Recording]:
    return [
        Recording(
            name[1], datetime.fromtimestamp(int(name[1]) / 1000, UTC), datetime.fromtimestamp(int(name[2]), UTC), path
        )
        for path in sorted(paths)
        if (name := _NAME.fullmatch(path.name))
    ]
