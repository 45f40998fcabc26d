"""Ends the sessions that nobody else will: quiet ones, calls that a crash cut off, and those of a deleted app."""

import asyncio
import contextlib
import functools
import logging
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Ended, Event
from antiphon.agents.sessions import APP_GONE, app_changed
from antiphon.channels.served import Served
from antiphon.server.archive import Archive
from antiphon.server.database.apps import waiting_sessions

log = logging.getLogger(__name__)

_LONGEST_WAIT_S = 30


async def end_cut_calls(archive: Archive, channels: Collection[str], started: datetime) -> None:
    for served in list(archive.apps.values()):
        await _end_quiet(archive, served, "interrupted", started, channels)


async def end_waiting(archive: Archive, *apps: str) -> None:
    """Of apps that are no longer served here, so straight in the store."""
    for app in apps:
        find = functools.partial(waiting_sessions, company=archive.company, app=app)
        while waiting := await archive.store.run(find):
            for session, last in waiting:
                events: list[Event] = [app_changed(APP_GONE), Ended(reason="app_changed")]
                numbered = [event.model_copy(update={"seq": seq}) for seq, event in enumerate(events, last + 1)]
                try:
                    await archive.store.append(archive.company, session, numbered)
                except AntiphonError as error:
                    if error.code != "session_conflict":  # Another node has written to it, so it is found again.
                        raise


async def keep_expiring(archive: Archive, served: Served) -> None:
    while after_s := served.app.expires_s:
        await asyncio.sleep(min(after_s / 4, _LONGEST_WAIT_S))
        await _end_quiet(archive, served, "expired", datetime.now(UTC) - timedelta(seconds=after_s))


async def _end_quiet(
    archive: Archive, served: Served, reason: str, since: datetime, channels: Collection[str] | None = None
) -> None:
    with contextlib.suppress(AntiphonError):  # The database failed, which the store has logged.
        quiet = await archive.store.open_sessions(
            archive.company, served.app.name, quiet_since=since, channels=channels
        )
        for session_id in quiet:
            try:
                session = await served.sessions.resume(session_id, None)
                if channels or session.log.standing.trigger.get("type") != "call":  # One that rings has no speaker.
                    await session.end_if_quiet(reason, since)
            except AntiphonError as error:
                log.warning("Session %s could not be ended: %s", session_id, error)
