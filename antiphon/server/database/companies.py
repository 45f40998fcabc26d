"""The rows of companies."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.server.database import tables
from antiphon.server.database.store import in_utc

DEFAULT = "default"

companies = sa.Table(
    "companies",
    tables.metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("title", sa.String, nullable=False),
    sa.Column("subdomain", sa.String),
    sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    sa.Column("stamp", sa.BigInteger, nullable=False, server_default="0"),
    sa.Index("companies_by_subdomain", "subdomain", unique=True),
)


@dataclass(frozen=True)
class CompanyRecord:
    name: str
    """Part of its URLs."""
    title: str
    subdomain: str | None = None
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))


def read_companies(db: sa.Connection) -> list[CompanyRecord]:
    rows = db.execute(companies.select().order_by(companies.c.created_at))
    return [CompanyRecord(row.name, row.title, row.subdomain, in_utc(row.created_at)) for row in rows]


def write_company(db: sa.Connection, record: CompanyRecord, *, is_new: bool) -> None:
    try:
        db.execute(
            (companies.insert() if is_new else companies.update().filter_by(name=record.name)).values(vars(record))
        )
    except sa.exc.IntegrityError:
        raise AntiphonError("name_taken", "Another company has that name or that subdomain.") from None


def delete_company(db: sa.Connection, name: str) -> None:
    """With all that it owns. Another node's change to its apps comes wholly before, or fails."""
    db.execute(sa.select(companies.c.name).filter_by(name=name).with_for_update())
    for table in reversed(tables.metadata.sorted_tables):
        if "company" in table.c:
            db.execute(table.delete().filter_by(company=name))
    db.execute(companies.delete().filter_by(name=name))
