"""Which node holds a session, on PostgreSQL."""

import sqlalchemy as sa

from antiphon.agents.hold import HoldLostError
from antiphon.server.database.tables import events, sessions
from antiphon.server.nodes.node import is_gone

_holder = sessions.c.holder
_id, _node = sa.bindparam("session", type_=sa.String), sa.bindparam("node", type_=sa.BigInteger)
_one = sessions.c.id == _id
_is_free = sa.case(
    (sa.or_(_holder.is_(None), _holder == _node), sa.true()),
    (sa.bindparam("from_gone", type_=sa.Boolean), is_gone(_holder)),
    else_=sa.false(),
)
# A change of holder that a crash loses is harmless, since every write checks it. So neither waits for the disk.
_unsynced = sa.func.set_config("synchronous_commit", "off", True)
_take = sessions.update().where(_one, _is_free).values(holder=_node).returning(_unsynced)
_release = sessions.update().where(_one, _holder == _node).values(holder=None).returning(_unsynced)
_exists = sa.select(sessions.c.id).where(_one)
_held_by = sa.select(_holder).where(_one)
_lock = _held_by.with_for_update(key_share=True)


def take(db: sa.Connection, session: str, node: int, *, from_gone: bool) -> bool | None:
    """False if another node keeps it, and None if it has been deleted."""
    if db.execute(_take, {"session": session, "node": node, "from_gone": from_gone}).first():
        return True
    return False if db.execute(_exists, {"session": session}).first() else None


def release(db: sa.Connection, session: str, node: int) -> None:
    db.execute(_release, {"session": session, "node": node})


def lock(db: sa.Connection, session: str, holder: int | None) -> None:
    """Before any write to its log, or two could deadlock. Raises unless `holder`, if there is one, still has it."""
    found = db.execute(_lock, {"session": session}).scalar()
    if holder and found != holder:
        raise HoldLostError


def holder_of(db: sa.Connection, session: str) -> int | None:
    return db.execute(_held_by, {"session": session}).scalar()


def lengths(db: sa.Connection, node: int) -> dict[str, int]:
    """How many events each of that node's sessions has."""
    last = sa.select(sa.func.max(events.c.seq)).filter_by(company=sessions.c.company, session=sessions.c.id)
    query = sa.select(sessions.c.id, sa.func.coalesce(last.scalar_subquery(), 0)).where(_holder == node)
    return dict(db.execute(query).all())


def untended(db: sa.Connection, node: int) -> list[tuple[str, str, str]]:
    """The company, app and id of each session that no other node can be working on: its holder is gone, or is this."""
    query = sa.select(sessions.c.company, sessions.c.app, sessions.c.id).where(_holder.is_not(None), _is_free)
    return [tuple(row) for row in db.execute(query, {"node": node, "from_gone": True})]
