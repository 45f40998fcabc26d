"""What is known of a mail trigger's folder, kept in the database."""

import dataclasses
import json
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from antiphon.server.archive import Archive
from antiphon.server.database.inserting import insert_into
from antiphon.server.database.tables import saved

_CURSOR = "cursor"


@dataclass(frozen=True, kw_only=True)
class Cursor:
    mailbox: str
    """The host, the user and the folder."""
    validity: int
    old: int
    """Up to this UID, mail was there before the trigger."""
    done: int = 0
    """Up to this UID, every message has its mark here."""


class Ledger:
    """A cursor, and a mark for each message, by which it is known if its UID changes."""

    def __init__(self, archive: Archive, app: str, trigger: str) -> None:
        # No app has a slash in its name, so no `load` or `save` reaches these rows.
        self._archive, self._own = archive, {"company": archive.company, "app": f"{app}/mail/{trigger}"}

    async def cursor(self) -> Cursor | None:
        fields = await self._archive.store.read_saved(key=_CURSOR, **self._own)
        return Cursor(**fields) if isinstance(fields, dict) else None  # type: ignore[arg-type]

    async def known(self, marks: Collection[str]) -> set[str]:
        query = sa.select(saved.c.key).filter_by(**self._own).where(saved.c.key.in_(marks))
        return await self._archive.store.run(lambda db: set(db.execute(query).scalars()))

    async def note(self, cursor: Cursor, marks: Collection[str] = ()) -> None:
        values = dict.fromkeys(sorted(marks), "true") | {_CURSOR: json.dumps(dataclasses.asdict(cursor))}
        rows = [self._own | {"key": key, "value": value} for key, value in values.items()]

        def write(db: sa.Connection) -> None:
            insert = insert_into(db, saved)
            db.execute(
                insert.on_conflict_do_update(index_elements=saved.primary_key, set_={"value": insert.excluded.value}),
                rows,
            )

        await self._archive.store.run(write)
