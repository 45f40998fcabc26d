"""The rows of users, and of who they are to a provider of sign-in."""

import re
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.server.api.access import ROLES, SCOPES, Role, Scope
from antiphon.server.database import tables
from antiphon.server.database.companies import companies
from antiphon.server.database.store import in_utc

users = sa.Table(
    "users",
    tables.metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("company", sa.String, nullable=False),
    sa.Column("email", sa.String, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("role", sa.String, nullable=False),
    sa.Column("owner", sa.Boolean, nullable=False),
    sa.Column("password_hash", sa.String),
    sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    sa.Column("signed_in_at", sa.DateTime(timezone=True)),
    sa.Index("users_by_email", "company", "email", unique=True),
)
identities = sa.Table(
    "identities",
    tables.metadata,
    sa.Column("user", sa.String, sa.ForeignKey("users.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("issuer", sa.String, primary_key=True),
    sa.Column("subject", sa.String, nullable=False),
)


@dataclass(frozen=True)
class User:
    company: str
    email: str
    """In lower case. It never changes, since it is what is recorded of them."""
    role: Role
    owner: bool = False
    name: str = ""
    password_hash: str | None = field(default=None, repr=False)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    signed_in_at: datetime | None = None

    @property
    def scopes(self) -> frozenset[Scope]:
        return SCOPES if self.owner else ROLES[self.role]


def is_email(text: str) -> bool:
    return len(text) <= 254 and text.isprintable() and bool(re.fullmatch(r"[^\s@<>,:;]+@[^\s@<>,:;]+", text))


def fields_of(row: sa.Row[*tuple[Any, ...]]) -> dict[str, Any]:
    return {name: in_utc(value) if isinstance(value, datetime) else value for name, value in row._asdict().items()}


def where(db: sa.Connection, *conditions: sa.ColumnElement[bool], **equal: object) -> list[User]:
    rows = db.execute(users.select().filter_by(**equal).where(*conditions).order_by(users.c.email))
    return [User(**fields_of(row)) for row in rows]


def find(db: sa.Connection, *conditions: sa.ColumnElement[bool], **equal: object) -> User | None:
    return next(iter(where(db, *conditions, **equal)), None)


def hold(db: sa.Connection, company: str) -> None:
    """Makes other changes to the company's accounts wait for this transaction, on any node."""
    if not db.execute(companies.update().filter_by(name=company).values(name=company)).rowcount:
        raise AntiphonError("not_found", f"There is no company `{company}`.")


def add(db: sa.Connection, user: User) -> User:
    hold(db, user.company)
    if find(db, company=user.company, email=user.email):
        raise AntiphonError("name_taken", f"{user.email} has been added already.")
    db.execute(users.insert(), vars(user))
    return user


def change(db: sa.Connection, user: str, **values: object) -> None:
    db.execute(users.update().filter_by(id=user).values(values))


def keep_someone_in_charge(db: sa.Connection, was: User, becomes: User | None) -> None:
    """Somebody who has never signed in is no successor to somebody who has."""
    others = [each for each in where(db, company=was.company, role="admin") if each.id != was.id]
    others = [each for each in others if each.signed_in_at or not was.signed_in_at]
    if was.owner and not (becomes and becomes.owner) and not any(each.owner for each in others):
        raise AntiphonError("in_use", f"{was.email} is the last owner. Another has to be added and sign in first.")
    if was.role == "admin" and not (becomes and becomes.role == "admin") and not others:
        raise AntiphonError("in_use", f"{was.email} is the last admin. Another has to be added and sign in first.")
