"""The ways in: a password, a one-time link, or a provider's word. Each gives the token of a new sign-in."""

import logging
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.server.accounts import tokens, users
from antiphon.server.accounts.passwords import Passwords
from antiphon.server.accounts.users import User, identities
from antiphon.server.api.access import Role
from antiphon.server.archive import Archive
from antiphon.server.database.companies import DEFAULT
from antiphon.server.nodes.sealing import begin_sealing

if TYPE_CHECKING:
    from antiphon.server.accounts.providers import Provider

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Vouched:
    """What a provider says of somebody."""

    issuer: str
    subject: str
    email: str | None
    """Only if it is verified."""
    name: str


def link_at(root: object, token: str) -> str:
    """A browser keeps the fragment to itself, so the token is in no proxy's log."""
    return f"{str(root).rstrip('/')}/console/#/link/{token}"


def set_up_token(db: sa.Connection) -> str | None:
    return None if users.find(db, owner=True) else tokens.new_set_up_link(db)


class Entrance:
    def __init__(self, archive: Archive, lasts: timedelta) -> None:
        self._archive, self.lasts, self._passwords = archive, lasts, Passwords()
        self.providers: dict[str, Provider] = {}
        """Those that have been used, by name."""

    async def by_password(self, company: str, email: str, password: str) -> str:
        user = await self._archive.store.run(lambda db: users.find(db, company=company, email=email))
        known = user.password_hash if user else None
        right = await self._passwords.matches(password, known, account=f"{company} {email}")
        wrong = AntiphonError("unauthorised", "The e-mail address or the password is wrong.")
        if not (user and right):
            raise wrong

        def enter(db: sa.Connection) -> str:
            if not _is_unchanged(db, user):
                raise wrong
            return tokens.sign_in(db, user.id, self.lasts)

        return await self._archive.store.run(enter)

    async def by_link(self, company: str, token: str, password: str, *, email: str | None, name: str) -> str:
        """`email` is for a set-up link, which makes an owner of that address, whether or not it has been added."""
        invited = await self._archive.store.run(lambda db: tokens.linked(db, company, token))
        if not (address := invited.email if invited else email):
            raise AntiphonError("bad_frame", "Setting up needs an `email`.")
        password_hash = await self._passwords.hash_new(password, address)

        def enter(db: sa.Connection) -> str:
            users.hold(db, company)
            if not (user := tokens.linked(db, company, token)):
                user = users.find(db, company=DEFAULT, email=address) or users.add(db, User(DEFAULT, address, "admin"))
                users.change(db, user.id, role="admin", owner=True)
                tokens.withdraw_links(db, None)
            users.change(db, user.id, name=name or user.name)
            tokens.set_password(db, user.id, password_hash)
            return tokens.sign_in(db, user.id, self.lasts)

        signed_in = await self._archive.store.run(enter)
        if not invited:
            await self._begin_sealing()
        return signed_in

    async def by_provider(self, company: str, vouched: Vouched, joins_as: Role | None) -> str:
        """The address finds a user only the first time, since it may pass to somebody else."""

        def enter(db: sa.Connection) -> str:
            users.hold(db, company)
            known = sa.select(identities.c.user).filter_by(issuer=vouched.issuer, subject=vouched.subject)
            user = users.find(db, users.users.c.id.in_(known), company=company) or _meet(db, company, vouched, joins_as)
            return tokens.sign_in(db, user.id, self.lasts)

        return await self._archive.store.run(enter)

    async def change_password(self, user: User, current: str, new: str) -> str:
        if not user.password_hash:
            raise AntiphonError("forbidden", "You sign in through a provider. An admin's link can set a password.")
        wrong = AntiphonError("forbidden", "The current password is wrong.")
        if not await self._passwords.matches(current, user.password_hash, account=f"{user.company} {user.email}"):
            raise wrong
        password_hash = await self._passwords.hash_new(new, user.email)

        def change(db: sa.Connection) -> str:
            if not _is_unchanged(db, user):
                raise wrong
            tokens.set_password(db, user.id, password_hash)
            return tokens.sign_in(db, user.id, self.lasts)

        return await self._archive.store.run(change)

    async def _begin_sealing(self) -> None:
        store = self._archive.store
        try:
            await begin_sealing(store)
            await store.drop_copies()
        except AntiphonError as error:
            log.error("Secrets are not being encrypted. %s", error)


def _is_unchanged(db: sa.Connection, user: User) -> bool:
    """Their password may have been reset while it was being checked."""
    users.hold(db, user.company)
    return users.find(db, id=user.id, password_hash=user.password_hash) is not None


def _meet(db: sa.Connection, company: str, vouched: Vouched, joins_as: Role | None) -> User:
    if not vouched.email:
        raise AntiphonError("forbidden", "The provider has not verified your e-mail address.")
    if not (user := users.find(db, company=company, email=vouched.email)):
        if not joins_as:
            raise AntiphonError("forbidden", f"{vouched.email} has not been added here. Ask an admin to add you.")
        user = users.add(db, User(company, vouched.email, joins_as))
    if db.execute(identities.select().filter_by(user=user.id, issuer=vouched.issuer)).first():
        raise AntiphonError("forbidden", f"{user.email} signs in with another account there. Ask an admin for a link.")
    db.execute(identities.insert(), {"user": user.id, "issuer": vouched.issuer, "subject": vouched.subject})
    users.change(db, user.id, name=user.name or vouched.name)
    tokens.withdraw_links(db, user.id)
    return user
