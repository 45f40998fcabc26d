"""Deletes the conversations and runs that have been kept for long enough, and the documents of bases long removed."""

import asyncio
import functools
import logging
import math
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Ended
from antiphon.server.apps.drafts import SUFFIX
from antiphon.server.archive import Archive, waiting
from antiphon.server.config import ServerConfig
from antiphon.server.database import ageing
from antiphon.server.database.ageing import Aged
from antiphon.server.database.reader import Reader
from antiphon.server.database.shelf import Shelf
from antiphon.server.database.store import SqlStore
from antiphon.server.queue import backlog

log = logging.getLogger(__name__)

FIRST_S, EVERY_S = 10, 600


class Retention:
    def __init__(self, store: SqlStore, config: ServerConfig, archives: Callable[[], Iterable[Archive]]) -> None:
        self._store, self._config, self._archives = store, config, archives

    async def keep_sweeping(self) -> None:
        await asyncio.sleep(FIRST_S)
        while True:
            try:
                await self._store.node.alone("retention", lambda: self.sweep(datetime.now(UTC)))
            except AntiphonError as error:
                log.warning("Old sessions could not be deleted, and will be tried again: %s", error)
            except Exception:
                log.exception("Old sessions could not be deleted, and will be tried again")
            await asyncio.sleep(EVERY_S)

    async def sweep(self, now: datetime) -> None:
        """By what the database says of each app, so that it need not be served. Cancelling is safe."""
        reader = Reader(self._store.engine.url)
        try:
            archives = {archive.company: archive for archive in self._archives()}
            for company, app in await reader.run(ageing.known_apps):
                if company in archives:
                    await self._sweep_sessions(reader, archives[company], app, now)
                    await self._sweep_bases(reader, company, app, now)
        finally:
            await reader.close()

    def _cutoff(self, db: sa.Connection, company: str, app: str, now: datetime) -> datetime | None:
        """Read for each batch, since a sweep may take hours, and a time that was set by mistake be corrected."""
        days = self._config.days_kept(ageing.days_of(db, company, app.removesuffix(SUFFIX)))
        return now - timedelta(days=days) if math.isfinite(days) else None

    async def _sweep_sessions(self, reader: Reader, archive: Archive, app: str, now: datetime) -> None:
        loop, company, after, deleted = asyncio.get_running_loop(), archive.company, None, 0
        while cutoff := await reader.run(lambda db: self._cutoff(db, company, app, now)):
            find = functools.partial(ageing.aged_sessions, company=company, app=app, cutoff=cutoff, after=after)
            if not (batch := await reader.run(find)):
                break
            after, sending = (batch[-1].created_at, batch[-1].id), await reader.run(backlog.with_deliveries)
            for each in batch:
                if each.last_at < cutoff and each.id not in sending and not waiting(each.asking):
                    began = loop.time()
                    deleted += await self._delete(archive, each)
                    await asyncio.sleep(loop.time() - began)  # Conversations have the database for half of the time.
        if deleted:
            log.info("%d old sessions of `%s` of `%s` were deleted", deleted, app, company)

    async def _delete(self, archive: Archive, aged: Aged) -> bool:
        if (live := archive.live(aged.id)) and live.in_progress:
            return False
        try:
            if not aged.outcome:
                # This fails if its user has just come back, and otherwise no message is acknowledged after it.
                ended = Ended(seq=aged.last_seq + 1, at=aged.last_at, reason="deleted")
                await self._store.append(archive.company, aged.id, [ended])
            await archive.delete(aged.id)
        except AntiphonError as error:
            if error.code not in ("session_conflict", "unknown_session"):
                log.warning("Session %s is past its time, but could not be deleted: %s", aged.id, error)
            return False
        return True

    async def _sweep_bases(self, reader: Reader, company: str, app: str, now: datetime) -> None:
        if not (cutoff := await reader.run(lambda db: self._cutoff(db, company, app, now))):
            return
        for base in await reader.run(lambda db: ageing.forsaken_bases(db, company, app, cutoff)):
            shelf = Shelf(self._store, company, app, base)
            ids = [each.id for each in await shelf.documents()]
            for uploaded in (False, True):
                await shelf.remove(ids, uploaded=uploaded)
            await shelf.sweep()
            await self._store.drop_copies()
