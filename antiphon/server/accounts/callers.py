"""Finds who a request is from: a key that the server was started with, a company's key, or a user's cookie."""

import functools
import hmac
from collections.abc import Mapping

import sqlalchemy as sa
from aiohttp import web

from antiphon.agents.errors import AntiphonError
from antiphon.agents.tasks import Tasks
from antiphon.channels import http
from antiphon.server.accounts import browsers, keys, tokens, users
from antiphon.server.accounts.keys import KeysInUse
from antiphon.server.accounts.users import User
from antiphon.server.api.access import SCOPES, Caller
from antiphon.server.api.operations import Operation
from antiphon.server.archive import Archive
from antiphon.server.database.companies import DEFAULT

_SERVER_KEY, _COMPANY_KEY = "api", "key:"


class Callers:
    def __init__(self, api_key: str, operators: Mapping[str, str], archive: Archive, tasks: Tasks) -> None:
        """`operators` are their keys, by name."""
        self._api_key, self._operators, self._archive = api_key, operators, archive
        if len({api_key, *operators.values()}) <= len(operators):
            raise AntiphonError("bad_settings", "Each operator needs a key of their own, which is not the API key.")
        self.keys = KeysInUse(archive, tasks)

    async def any_key(self) -> bool:
        if self._api_key or self._operators:
            return True
        store, one = self._archive.opened, keys.api_keys.select().limit(1)
        return bool(store and await store.run(lambda db: db.execute(one).first()))

    async def identify(self, request: web.Request, company: str, operation: Operation) -> Caller:
        if token := http.bearer(request):
            if caller := await self._by_key(token, company):
                return caller
        elif browsers.is_console(request) or (operation.is_plain_get and browsers.is_own_page(request)):
            for user in (await self.sign_ins(request, company)).values():
                return Caller(user.email, user.scopes, user=user.id, shown_as=user.name or user.email.partition("@")[0])
            if browsers.is_console(request):
                raise AntiphonError("unauthorised", "You are not signed in.")
        where = "" if self._api_key else " Make one in the console, or start the server with ANTIPHON_API_KEY."
        raise AntiphonError("unauthorised", f"Send the API key as `Authorization: Bearer KEY`.{where}")

    async def sign_ins(self, request: web.Request, company: str) -> dict[str, User]:
        """By token, those that count here: that of a user of the company, and then an owner's."""
        given = {each: token for each in (company, DEFAULT) if (token := request.cookies.get(browsers.cookie_of(each)))}

        def read(db: sa.Connection) -> dict[str, User]:
            found = {token: tokens.signed_in(db, each, token) for each, token in given.items()}
            return {token: user for token, user in found.items() if user and (user.company == company or user.owner)}

        return await self._archive.store.run(read) if given else {}

    async def _by_key(self, token: str, company: str) -> Caller | None:
        if _same(token, self._api_key):
            return Caller(_SERVER_KEY, SCOPES, functools.partial(self._is_nobodys, company))
        for name, own in self._operators.items() if company == DEFAULT else ():
            if _same(token, own):
                return Caller(name, frozenset({"read", "operate"}))
        key = await self.keys.find(token)
        if not key or (key.company != company and "host" not in key.scopes):
            return None
        return Caller(_COMPANY_KEY + key.name, frozenset(key.scopes), functools.partial(self._is_like_nobodys, company))

    async def _is_nobodys(self, company: str, name: str) -> bool:
        """Whoever has a key or a sign-in of their own acts only by that."""
        if name in self._operators:
            return False
        return "@" not in name or _folded(name) not in {_folded(user.email) for user in await self._people(company)}

    async def _is_like_nobodys(self, company: str, name: str) -> bool:
        """Stricter, since no program is older than its company's key: nor a name that people know a caller by."""
        people = (each for user in await self._people(company) for each in (user.email, user.name))
        taken = {_folded(each) for each in (*people, *self._operators, _SERVER_KEY)}
        return _folded(name) not in taken and not _folded(name).startswith(_COMPANY_KEY)

    async def _people(self, company: str) -> list[User]:
        here = (users.users.c.company == company) | users.users.c.owner
        return await self._archive.store.run(lambda db: users.where(db, here))


def _same(given: str, known: str) -> bool:
    return hmac.compare_digest(given.encode(errors="surrogateescape"), known.encode(errors="surrogateescape"))


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
