"""Each session's digest and words, by which it is listed and found without reading its log."""

import collections
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from antiphon.agents.events import Event
from antiphon.agents.models.protocol import Json
from antiphon.agents.sessions import RUN
from antiphon.agents.store import SessionRecord
from antiphon.server.database import tables
from antiphon.server.database.inserting import insert_into
from antiphon.server.database.store import event_of, in_utc, record_of

Kind = Literal["conversation", "visit", "run"]
"""A visit is a conversation in which nothing has happened but the app's opening words."""
Place = tuple[datetime, str]
"""A digest's `at` and `session`."""

# A long search is made of short reads, since SQLite cannot wipe a deleted session from its log until each is over.
_SLICE = 2000

digests = sa.Table(
    "digests",
    tables.metadata,
    sa.Column("session", sa.String, primary_key=True),
    sa.Column("company", sa.String, nullable=False),
    sa.Column("app", sa.String, nullable=False),
    sa.Column("channel", sa.String, nullable=False),
    sa.Column("through", sa.Integer, nullable=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("state", sa.String, nullable=False),
    sa.Column("at", sa.DateTime(timezone=True), nullable=False),
    sa.Column("shown", sa.JSON, nullable=False),
    sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="digests_session", ondelete="CASCADE"),
    sa.Index("digests_by_time", "company", "kind", "at", "session"),
    sa.Index("digests_by_app", "company", "kind", "app", "at", "session"),
    sa.Index("digests_by_state", "company", "kind", "state", "at", "session"),
)

# Plain text, and no full-text index: SQLite's keeps the words of a deleted row, and PostgreSQL's needs an extension.
words = sa.Table(
    "words",
    tables.metadata,
    sa.Column("session", sa.String, primary_key=True),
    sa.Column("company", sa.String, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="words_session", ondelete="CASCADE"),
)


@dataclass(frozen=True, kw_only=True)
class Digest:
    session: str
    company: str
    app: str
    channel: str
    through: int
    """The last event that it takes in."""
    kind: Kind
    state: str
    at: datetime
    """What lists are ordered by."""
    shown: Json


@dataclass(frozen=True)
class Lag:
    """What a session's digest has yet to take in."""

    company: str
    record: SessionRecord
    digest: Digest | None
    events: list[Event]
    """Those since the digest; of a run, all."""
    awaits_approval: bool


@dataclass(frozen=True, kw_only=True)
class Wanted:
    company: str
    kind: Kind
    app: str | None = None
    channel: str | None = None
    states: Collection[str] = ()
    since: datetime | None = None
    terms: Sequence[str] = ()
    """Its words hold each of them."""


def find_lagging(db: sa.Connection, before: str | None) -> tuple[list[tuple[datetime, str]], str | None]:
    """Among one slice of all the sessions, with when each began; and what the next slice comes before."""
    session, event = tables.sessions.c, tables.events.c
    within = [session.id < before] if before else []
    last = db.execute(sa.select(session.id).where(*within).order_by(session.id.desc()).offset(_SLICE).limit(1)).scalar()
    latest = sa.select(sa.func.max(event.seq)).where(event.company == session.company, event.session == session.id)
    through = sa.select(digests.c.through).where(digests.c.session == session.id)
    lags = sa.func.coalesce(through.scalar_subquery(), -1) < sa.func.coalesce(latest.scalar_subquery(), 0)
    query = sa.select(session.created_at, session.id).where(lags, *within)
    return [(at, found) for at, found in db.execute(query.where(session.id >= last) if last else query)], last


def read_lags(db: sa.Connection, sessions: Collection[str]) -> list[Lag]:
    session, event, approval = tables.sessions.c, tables.events.c, tables.approvals.c
    taken_in = sa.case((session.channel == RUN, 0), else_=sa.func.coalesce(digests.c.through, 0))
    is_new = (event.company == session.company) & (event.session == session.id) & (event.seq > taken_in)
    tails = sa.select(event.session, event.seq, event.type, event.data).where(session.id.in_(sessions))
    tails = tails.select_from(tables.sessions.outerjoin(digests).join(tables.events, is_new)).order_by(event.seq)
    events = collections.defaultdict[str, list[Event]](list)
    for row in db.execute(tails):
        events[row.session].append(event_of(row))
    # These are read last, so that they are no older than the events. Another node may have moved a digest on.
    known = {row.session: _digest(row) for row in db.execute(digests.select().where(digests.c.session.in_(sessions)))}
    pending = sa.select(approval.session).where(approval.session.in_(sessions), approval.status == "pending")
    asking, lags = set(db.execute(pending).scalars()), []
    for row in db.execute(tables.sessions.select().where(session.id.in_(sessions))):
        after = known[row.id].through if row.id in known and row.channel != RUN else 0
        new = [each for each in events[row.id] if each.seq > after]
        lags.append(Lag(row.company, record_of(row), known.get(row.id), new, row.id in asking))
    return lags


def write_digests(db: sa.Connection, changes: Sequence[tuple[SessionRecord, Digest, str]]) -> None:
    """Each text is added to its session's words. Two servers may add the same one, which does no harm."""
    session = tables.sessions.c
    query = sa.select(session.id, session.created_at).where(session.id.in_([record.id for record, _, _ in changes]))
    # A session may have been deleted since it was read, and a run's id may even have been taken again.
    began = {row.id: in_utc(row.created_at) for row in db.execute(query.with_for_update(read=True, key_share=True))}
    kept = [(digest, text) for record, digest, text in changes if began.get(record.id) == record.created_at]
    if kept:
        new = insert_into(db, digests)
        changed = {name: new.excluded[name] for name in ("through", "kind", "state", "at", "shown")}
        newer = digests.c.through <= new.excluded.through
        upsert = new.on_conflict_do_update(index_elements=["session"], set_=changed, where=newer)
        db.execute(upsert, [vars(digest) for digest, _ in kept])
    if added := [{"session": digest.session, "company": digest.company, "text": text} for digest, text in kept if text]:
        new = insert_into(db, words)
        joined = {"text": words.c.text + "\n" + new.excluded.text}
        db.execute(new.on_conflict_do_update(index_elements=["session"], set_=joined), added)


def find_digests(
    db: sa.Connection, wanted: Wanted, before: Place | None, limit: int
) -> tuple[list[tuple[SessionRecord, Digest]], Place | None]:
    """Latest first, among one slice; and what the next slice comes before."""
    digest, place = digests.c, sa.tuple_(digests.c.at, digests.c.session)
    indexed = [digest.company == wanted.company, digest.kind == wanted.kind]
    indexed += [digest.app == wanted.app] if wanted.app else []
    indexed += [digest.state.in_(wanted.states)] if wanted.states else []
    indexed += [digest.at >= wanted.since] if wanted.since else []
    indexed += [place < before] if before else []
    order, rest = (digest.at.desc(), digest.session.desc()), [digest.channel == wanted.channel] * bool(wanted.channel)
    if wanted.terms:
        holds = [words.c.text.contains(term, autoescape=True) for term in wanted.terms]
        # Not EXISTS, which PostgreSQL may turn into a reading of every session's words for each slice.
        rest.append(sa.select(sa.and_(*holds)).where(words.c.session == digest.session).scalar_subquery())
    edge = sa.select(digest.at, digest.session).where(*indexed).order_by(*order).offset(_SLICE).limit(1)
    if last := db.execute(edge).first() if rest else None:
        indexed.append(place >= (in_utc(last.at), last.session))
    found = [_digest(row) for row in db.execute(digests.select().where(*indexed, *rest).order_by(*order).limit(limit))]
    rows = db.execute(tables.sessions.select().where(tables.sessions.c.id.in_([each.session for each in found])))
    records = {row.id: record_of(row) for row in rows}
    listed = [(records[each.session], each) for each in found if each.session in records]
    return listed, (in_utc(last.at), last.session) if last else None


def read_lines(db: sa.Connection, company: str, session: str) -> list[Event]:
    """What the user, the agents and operators said."""
    event = tables.events.c
    query = sa.select(event.seq, event.type, event.data).filter_by(company=company, session=session)
    return [event_of(row) for row in db.execute(query.where(event.type.in_(("user", "agent"))).order_by(event.seq))]


def _digest(row: Any) -> Digest:
    return Digest(**row._asdict() | {"at": in_utc(row.at)})
