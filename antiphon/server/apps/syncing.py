"""Brings an app that is given in a file or in Python into the database, keeping what the console has changed."""

import dataclasses
import logging
from collections.abc import Awaitable, Callable

from antiphon.agents.models.protocol import Json
from antiphon.server.apps.definitions import MistakesError, definition_of
from antiphon.server.apps.merging import changes, conflict, merge, same
from antiphon.server.confinement.preparing import Prepared
from antiphon.server.database.apps import Revision, StoredApp

log = logging.getLogger(__name__)


async def synced(file: Prepared, was: StoredApp | None, start: Callable[[Json], Awaitable[None]]) -> StoredApp:
    """Start it, and return what is to be stored, which is `was` if nothing has changed."""
    name, given = file.written.name, definition_of(file.written)
    if not was:
        await start(given)
        return StoredApp(name, Revision(1, given, None), given)
    definition, conflicts = merge(was.synced or {}, was.live.definition, given)
    try:
        await start(definition)
    except MistakesError as error:
        reason = f"The console's changes cannot run with this file, so version {was.live.number} is set aside. {error}"
        conflicts += [
            conflict(tuple(each["path"]), each["after"], each["before"], reason) for each in changes(given, definition)
        ]
        await start(definition := given)
    for each in conflicts:
        log.warning("In `%s`, the file has won over the console's `%s`", name, ".".join(map(str, each["path"])))
    live = was.live if same(definition, was.live.definition) else Revision(was.live.number + 1, definition, None)
    if live is was.live and same(was.synced, given):
        return was
    unseen = [each for each in was.conflicts if each["path"] not in [new["path"] for new in conflicts]]
    return dataclasses.replace(was, live=live, synced=given, conflicts=[*unseen, *conflicts])
