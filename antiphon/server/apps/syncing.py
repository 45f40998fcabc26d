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


async def synced(
    file: Prepared, was: StoredApp | None, prepare: Callable[[Json], Awaitable[Prepared]]
) -> tuple[StoredApp, Prepared]:
    """What is to be stored, which is `was` if nothing has changed, and what is to run."""
    name, given = file.written.name, definition_of(file.written)
    if not was:
        return StoredApp(name, Revision(1, given, None), given), file
    definition, conflicts = merge(was.synced or {}, was.live.definition, given)
    try:
        prepared = await prepare(definition)
    except MistakesError as error:
        reason = f"The console's changes cannot run with this file, so version {was.live.number} is set aside. {error}"
        conflicts += [
            conflict(tuple(each["path"]), each["after"], each["before"], reason) for each in changes(given, definition)
        ]
        definition, prepared = given, file
    for each in conflicts:
        log.warning("In `%s`, the file has won over the console's `%s`", name, ".".join(map(str, each["path"])))
    live = was.live if same(definition, was.live.definition) else Revision(was.live.number + 1, definition, None)
    if live is was.live and same(was.synced, given):
        return was, prepared
    unseen = [each for each in was.conflicts if each["path"] not in [new["path"] for new in conflicts]]
    return dataclasses.replace(was, live=live, synced=given, conflicts=[*unseen, *conflicts]), prepared
