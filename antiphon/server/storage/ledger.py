"""The row that every object has, from before it is put until after it has been deleted, so that none is ever lost."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from antiphon.server.database.inserting import insert_into
from antiphon.server.database.tables import objects, sessions

# Longer than a put may take, with room for the nodes' clocks to differ.
PUTTING = timedelta(hours=1)


def begin_putting(db: sa.Connection, keys: Collection[str]) -> None:
    until = {"putting_until": datetime.now(UTC) + PUTTING}
    insert = insert_into(db, objects).on_conflict_do_update(index_elements=["key"], set_=until)
    db.execute(insert, [{"key": key} | until for key in keys])


def end_putting(db: sa.Connection, keys: Collection[str]) -> bool:
    """Returns whether any is not wanted."""
    update = objects.update().where(objects.c.key.in_(keys)).values(putting_until=None)
    return None in db.execute(update.returning(objects.c.session)).scalars().all()


def give(db: sa.Connection, key: str, session: str, expires_at: datetime | None = None) -> None:
    """It is kept for as long as that session is."""
    owner = {"session": session, "expires_at": expires_at}
    db.execute(insert_into(db, objects).on_conflict_do_update(index_elements=["key"], set_=owner), {"key": key} | owner)


def keys_of(db: sa.Connection, company: str, session: str) -> list[str]:
    query = sa.select(objects.c.key).join(sessions).where(sessions.c.company == company, sessions.c.id == session)
    return list(db.execute(query).scalars())


def unwanted(db: sa.Connection, most: int) -> list[str]:
    now, row = datetime.now(UTC), objects.c
    query = sa.select(row.key).where(row.session.is_(None) | (row.expires_at <= now))
    return list(db.execute(query.where(_is_not_being_put(now)).limit(most)).scalars())


def forget(db: sa.Connection, keys: Collection[str]) -> None:
    """Unless one is being put again."""
    db.execute(objects.delete().where(objects.c.key.in_(keys), _is_not_being_put(datetime.now(UTC))))


def _is_not_being_put(now: datetime) -> sa.ColumnElement[bool]:
    return objects.c.putting_until.is_(None) | (objects.c.putting_until <= now)
