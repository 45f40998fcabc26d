"""The rows of a company's apps, of each of their versions, and of its variables."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import sqlalchemy as sa

from antiphon.agents.models.protocol import Json
from antiphon.agents.sessions import RUN
from antiphon.server.database import tables
from antiphon.server.database.store import in_utc
from antiphon.server.database.writing import upsert

apps = sa.Table(
    "apps",
    tables.metadata,
    sa.Column("company", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),  # The revision that is live, or 0 once it is deleted.
    sa.Column("synced", sa.JSON(none_as_null=True)),
    sa.Column("conflicts", sa.JSON, nullable=False),
    sa.Column("layout", sa.JSON, nullable=False),
    sa.Column("keep_days", sa.Float),  # The live revision's. It outlasts the app, as its conversations do.
)
# What people see as versions. `app_versions` has what sessions are pinned to, which is named by its content.
revisions = sa.Table(
    "revisions",
    tables.metadata,
    sa.Column("company", sa.String, primary_key=True),
    sa.Column("app", sa.String, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("definition", sa.JSON, nullable=False),
    sa.Column("author", sa.String),
    sa.Column("note", sa.Text, nullable=False),
    sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
)
variables = sa.Table(
    "variables",
    tables.metadata,
    sa.Column("company", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),  # Encrypted, if it is secret.
    sa.Column("secret", sa.Boolean, nullable=False),
    sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
)
drafts = sa.Table(
    "drafts",
    tables.metadata,
    sa.Column("company", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("content", sa.JSON, nullable=False),
    sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
)


@dataclass(frozen=True)
class Revision:
    number: int
    definition: Json
    author: str | None
    """None for the app's file."""
    note: str = ""
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True)
class StoredApp:
    name: str
    live: Revision
    synced: Json | None = None
    """What its file held at the last start. None if it has none."""
    conflicts: list[Json] = field(default_factory=list)
    layout: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Variable:
    name: str
    value: str
    secret: bool
    updated_at: datetime = field(default_factory=lambda: datetime.now(UTC))


_revision = [column for column in revisions.c if column.name not in ("company", "app")]


def read_apps(db: sa.Connection, company: str, name: str | None = None) -> list[StoredApp]:
    live = (revisions.c.company == company) & (revisions.c.app == apps.c.name) & (revisions.c.number == apps.c.version)
    query = sa.select(apps, *_revision).join(revisions, live).where(apps.c.company == company)
    rows = db.execute((query.where(apps.c.name == name) if name else query).order_by(apps.c.name))
    return [StoredApp(row.name, _as_revision(row), row.synced, row.conflicts, row.layout) for row in rows]


def write_app(db: sa.Connection, company: str, app: StoredApp, was: StoredApp | None) -> None:
    if not was or was.live.number != app.live.number:
        db.execute(revisions.insert(), vars(app.live) | {"company": company, "app": app.name})
    row = {"company": company, "name": app.name, "version": app.live.number, "synced": app.synced}
    keep_days = float(app.live.definition.get("keep_days") or 0) or None
    upsert(db, apps, row | {"conflicts": app.conflicts, "layout": app.layout, "keep_days": keep_days})


def delete_app(db: sa.Connection, company: str, name: str, draft: str) -> None:
    """With its versions, its knowledge, its store and its draft's. Its conversations stay."""
    db.execute(apps.update().filter_by(company=company, name=name).values(version=0, synced=None, layout={}))
    db.execute(drafts.delete().filter_by(company=company, name=draft))
    for edition in (tables.documents.c.edition, tables.documents.c.wanted):
        own = sa.select(edition).filter_by(company=company, app=name)
        db.execute(tables.passages.delete().filter_by(company=company).where(tables.passages.c.edition.in_(own)))
    for table in (revisions, tables.documents, tables.saved):
        db.execute(table.delete().filter_by(company=company).where(table.c.app.in_((name, draft))))
    of_mail = tables.saved.c.app.startswith(f"{name}/", autoescape=True)
    db.execute(tables.saved.delete().filter_by(company=company).where(of_mail))


def waiting_sessions(db: sa.Connection, company: str, app: str) -> list[tuple[str, int]]:
    """Unfinished runs, and conversations that wait for an operator or have one. Each with its last `seq`."""
    session, event = tables.sessions.c, tables.events.c
    asking = sa.select(tables.approvals.c.session).filter_by(company=company, status="pending")
    last = sa.select(sa.func.max(event.seq)).where(event.company == company, event.session == session.id)
    query = sa.select(session.id, sa.func.coalesce(last.scalar_subquery(), 0))
    query = query.where(session.company == company, session.app == app, session.outcome.is_(None))
    query = query.where((session.channel == RUN) | session.operator.is_not(None) | session.id.in_(asking))
    return [(session_id, seq) for session_id, seq in db.execute(query)]


def is_deleted(db: sa.Connection, company: str, name: str) -> bool:
    return db.execute(sa.select(apps.c.version).filter_by(company=company, name=name)).scalar() == 0


def read_revisions(db: sa.Connection, company: str, app: str, *, up_to: int | None, limit: int) -> list[Revision]:
    """Newest first."""
    query = sa.select(*_revision).filter_by(company=company, app=app).order_by(revisions.c.number.desc()).limit(limit)
    return [_as_revision(row) for row in db.execute(query.where(revisions.c.number <= up_to) if up_to else query)]


def read_variables(db: sa.Connection, company: str) -> list[Variable]:
    rows = db.execute(variables.select().filter_by(company=company).order_by(variables.c.name))
    return [Variable(row.name, row.value, row.secret, in_utc(row.updated_at)) for row in rows]


def write_variable(db: sa.Connection, company: str, variable: Variable) -> None:
    upsert(db, variables, vars(variable) | {"company": company})


def _as_revision(row: sa.Row[*tuple[object, ...]]) -> Revision:
    return Revision(row.number, row.definition, row.author, row.note, in_utc(row.created_at))
