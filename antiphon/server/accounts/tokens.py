"""The rows of sign-ins and of one-time links. Each has a random token, of which only a hash is kept."""

import secrets
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.agents.sessions import hash_of
from antiphon.server.accounts import users
from antiphon.server.accounts.users import User
from antiphon.server.database import tables
from antiphon.server.database.companies import DEFAULT

LINK_LASTS, SET_UP_LASTS = timedelta(days=7), timedelta(days=1)


def _table(name: str, *, needs_user: bool) -> sa.Table:
    return sa.Table(
        name,
        tables.metadata,
        sa.Column("token_hash", sa.String, primary_key=True),
        sa.Column("user", sa.String, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=not needs_user),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )


sign_ins = _table("sign_ins", needs_user=True)
links = _table("sign_in_links", needs_user=False)  # One with no user sets up an owner.


def sign_in(db: sa.Connection, user: str, lasts: timedelta) -> str:
    users.change(db, user, signed_in_at=datetime.now(UTC))
    return _issue(db, sign_ins, user, lasts)


def signed_in(db: sa.Connection, company: str, token: str) -> User | None:
    return users.find(db, users.users.c.id.in_(_holder(sign_ins, token)), company=company)


def sign_out(db: sa.Connection, *tokens: str) -> None:
    db.execute(sign_ins.delete().where(sign_ins.c.token_hash.in_([hash_of(each) for each in tokens])))


def set_password(db: sa.Connection, user: str, password_hash: str) -> None:
    """Whatever let anybody in as that user before no longer does."""
    users.change(db, user, password_hash=password_hash)
    for table in (sign_ins, links, users.identities):
        db.execute(table.delete().filter_by(user=user))


def new_link(db: sa.Connection, user: str) -> str:
    withdraw_links(db, user)
    return _issue(db, links, user, LINK_LASTS)


def new_set_up_link(db: sa.Connection) -> str:
    """Earlier ones stay good until one is used, since each node prints its own."""
    return _issue(db, links, None, SET_UP_LASTS)


def withdraw_links(db: sa.Connection, user: str | None) -> None:
    db.execute(links.delete().filter_by(user=user))


def linked(db: sa.Connection, company: str, token: str) -> User | None:
    """None for a set-up link."""
    if row := db.execute(_holder(links, token)).first():
        if row.user is None and company == DEFAULT:
            return None
        if user := users.find(db, company=company, id=row.user):
            return user
    raise AntiphonError("unauthorised", "This link has been used, or has expired.")


def _holder(table: sa.Table, token: str) -> sa.Select[str]:
    return sa.select(table.c.user).filter_by(token_hash=hash_of(token)).where(table.c.expires_at > datetime.now(UTC))


def _issue(db: sa.Connection, table: sa.Table, user: str | None, lasts: timedelta) -> str:
    token, now = secrets.token_urlsafe(32), datetime.now(UTC)
    db.execute(table.delete().where(table.c.expires_at <= now))
    db.execute(table.insert(), {"token_hash": hash_of(token), "user": user, "expires_at": now + lasts})
    return token
