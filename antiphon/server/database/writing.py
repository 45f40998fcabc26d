"""Writes events, and in the same transaction the rows that follow from them."""

import functools
import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from antiphon.agents import events as logged
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import VERSION, Event
from antiphon.server.database import tables
from antiphon.server.database.inserting import insert_into

# Each message runs this, and making a statement takes longer than running it. It sets the columns that it is given.
_update_session = tables.sessions.update().filter_by(company=sa.bindparam("of"), id=sa.bindparam("session"))
_plain_insert = functools.cache(sa.insert)


def insert_new(db: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    try:
        if rows:
            db.execute(_plain_insert(table), rows)
    except sa.exc.IntegrityError:
        raise _conflict() from None


def upsert(db: sa.Connection, table: sa.Table, row: dict[str, Any]) -> None:
    insert = insert_into(db, table).values(row)
    db.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=row))


def write_events(db: sa.Connection, company: str, session: str, events: Sequence[Event]) -> None:
    own, changes = {"company": company, "session": session}, dict[str, Any]()
    # Through text, in which an infinite number becomes null: PostgreSQL would refuse it at every try.
    rows = [
        {"seq": event.seq, "version": VERSION, "type": event.type}
        | {"data": json.loads(event.model_dump_json(exclude={"seq", "type"}))}
        for event in events
    ]
    insert_new(db, tables.events, [own | row for row in rows])
    for event in events:
        changes |= _changes_to_session(event)
        _follow_approvals(db, own, event)
        if isinstance(event, logged.Saved):
            app = db.execute(sa.select(tables.sessions.c.app).filter_by(company=company, id=session)).scalar_one()
            save(db, company, app, event)
        elif isinstance(event, logged.Approached):
            insert_new(db, tables.approaches, [own | {"id": event.id}])
        elif isinstance(event, logged.UserSaid) and event.arrivals:
            take_from_inbox(db, company, event.arrivals)
    if changes:
        db.execute(_update_session, changes | {"of": company, "session": session})


def take_from_inbox(db: sa.Connection, company: str, keys: Sequence[str]) -> None:
    taken = tables.inbox.update().filter_by(company=company).where(tables.inbox.c.key.in_(keys))
    db.execute(taken.values(thread=None, body=None))


def save(db: sa.Connection, company: str, app: str, event: logged.Saved) -> None:
    key, value = {"company": company, "app": app, "key": event.key}, json.dumps(event.value)
    if event.was is None:
        insert_new(db, tables.saved, [key | {"value": value}] * (event.value is not None))
        return
    change = tables.saved.delete() if event.value is None else tables.saved.update().values(value=value)
    if not db.execute(change.filter_by(**key, value=json.dumps(event.was))).rowcount:
        raise _conflict()


def _changes_to_session(event: Event) -> dict[str, Any]:
    match event:
        case logged.UserSaid() | logged.Decided() | logged.Approached() | logged.AgentSaid(operator=True):
            return {"active_at": event.at}
        case logged.Paused(until=until) if until:
            return {"active_at": until}
        case logged.TakenOver():
            return {"operator": event.operator or ""}
        case logged.HandedBack():
            return {"operator": None}
        case logged.Ended():
            return {"operator": None, "outcome": event.reason}
    return {}


def _follow_approvals(db: sa.Connection, own: dict[str, Any], event: Event) -> None:
    def close(status: str, decision: int | None = None, **which: str) -> None:
        pending = tables.approvals.update().filter_by(**own, **which, status="pending")
        db.execute(pending.values(status=status, decision=decision))

    match event:
        case logged.ConfirmationAsked(by="operator"):
            row = {"call": event.call, "seq": event.seq, "asked_at": event.at, "expires_at": event.expires_at}
            insert_new(db, tables.approvals, [own | row | {"status": "pending"}])
        case logged.Decided(by="operator"):
            close("approved" if event.approved else "refused", event.seq, call=event.call)
        case logged.ToolChanged(status="expired"):
            close("expired", call=event.call)
        case logged.Ended():
            close("expired")


def _conflict() -> AntiphonError:
    return AntiphonError("session_conflict", "Another server wrote to this session. Try again.")
