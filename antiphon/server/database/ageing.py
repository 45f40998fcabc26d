"""Finds what has been kept for longer than its app's time."""

from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from antiphon.agents.events import Event
from antiphon.agents.sessions import RUN
from antiphon.server.database import tables
from antiphon.server.database.apps import apps, revisions
from antiphon.server.database.store import in_utc, read_events
from antiphon.server.nodes.node import is_gone

BATCH = 100


@dataclass(frozen=True)
class Aged:
    id: str
    created_at: datetime
    outcome: str | None
    last_seq: int
    last_at: datetime
    asking: list[Event]
    """If it has not ended, its log from the first confirmation on."""


def known_apps(db: sa.Connection) -> list[tuple[str, str]]:
    """The company and name of every app that may have sessions: also a draft, and one that has been deleted."""
    ever = sa.select(tables.app_versions.c.company, tables.app_versions.c.name)
    return [(company, name) for company, name in db.execute(ever.union(sa.select(apps.c.company, apps.c.name)))]


def days_of(db: sa.Connection, company: str, app: str) -> float | None:
    return db.execute(sa.select(apps.c.keep_days).filter_by(company=company, name=app)).scalar()


def aged_sessions(
    db: sa.Connection, *, company: str, app: str, cutoff: datetime, after: tuple[datetime, str] | None
) -> list[Aged]:
    """The next few, oldest first, that have ended or been quiet since then, and that no node or person has in hand."""
    session = tables.sessions.c
    order = session.created_at, session.id
    query = sa.select(*order, session.outcome).filter_by(company=company, app=app, operator=None)
    query = query.where(
        session.created_at < cutoff,
        # One that ended in a `wait` step is still marked as active until that would have been over.
        session.outcome.is_not(None) | (sa.func.coalesce(session.active_at, session.created_at) < cutoff),
        # Nobody takes a session from a dead node once its app is no longer served.
        session.holder.is_(None) | (sa.false() if db.dialect.name == "sqlite" else is_gone(session.holder)),
        (session.channel != RUN) | session.outcome.is_not(None),
        sa.tuple_(*order) > after if after else sa.true(),
    )
    return [_aged(db, company, *row) for row in db.execute(query.order_by(*order).limit(BATCH)).all()]


def forsaken_bases(db: sa.Connection, company: str, app: str, cutoff: datetime) -> set[str]:
    """Those with documents that no version has named since then."""
    bases = set(db.execute(sa.select(tables.documents.c.base).filter_by(company=company, app=app).distinct()).scalars())
    versions = sa.select(revisions.c.definition, revisions.c.created_at).filter_by(company=company, app=app)
    for definition, created_at in db.execute(versions.order_by(revisions.c.number.desc())).all() if bases else ():
        bases -= set(definition.get("knowledge") or ())
        if in_utc(created_at) < cutoff:
            return bases
    return set()


def _aged(db: sa.Connection, company: str, created_at: datetime, session: str, outcome: str | None) -> Aged:
    event = tables.events.c
    first_question = sa.func.min(sa.case((event.type == "confirmation", event.seq)))
    query = sa.select(sa.func.coalesce(sa.func.max(event.seq), 0), first_question)
    last, asked = db.execute(query.where(event.company == company, event.session == session)).one()
    events = read_events(db, company, session, (last if outcome or not asked else asked) - 1)
    last_at = events[-1].at.astimezone(UTC) if events else in_utc(created_at)
    return Aged(session, in_utc(created_at), outcome, last, last_at, [] if outcome else events)
