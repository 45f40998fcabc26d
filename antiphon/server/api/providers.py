"""The API's operations for signing in through a provider.

A provider has to be told each address that it may send people back to. So all companies share one, which passes its
answer on to the console that asked, and the console brings it to where its cookie is.
"""

import asyncio
import secrets
from datetime import timedelta
from typing import TYPE_CHECKING

from aiohttp import hdrs, web
from pydantic import ConfigDict, Field
from yarl import URL

from antiphon.agents.errors import AntiphonError
from antiphon.agents.sessions import hash_of
from antiphon.server.accounts import browsers
from antiphon.server.accounts.settings import ProviderSettings
from antiphon.server.api.accounts import AccountsApi
from antiphon.server.api.bodies import Answer, Given
from antiphon.server.api.operations import COOKIE, ROOT, Operation
from antiphon.server.database.companies import DEFAULT

if TYPE_CHECKING:
    from antiphon.server.accounts.providers import Provider

_CALLBACK = "/sign-in/callback"
_PENDING, _PENDING_LASTS = f"{COOKIE}_pending", timedelta(minutes=15)
_BY_PATH, _BY_HOST = "path", "host"


class Departure(Answer):
    url: str
    """Where to send the browser."""


class ProviderAnswer(Given):
    model_config = ConfigDict(extra="ignore")

    state: str = Field(max_length=300)
    code: str = Field(default="", max_length=4000, repr=False)
    error: str = Field(default="", max_length=100)


class ProvidersApi(AccountsApi):
    def operations(self) -> list[Operation]:
        return [
            Operation("POST", "/sign-in/providers/{provider}", self.begin_sign_in, Departure, needs=None),
            Operation("GET", _CALLBACK, self.return_to_console, status=302, query=ProviderAnswer, needs=None),
            Operation("POST", _CALLBACK, self.finish_sign_in, status=204, body=ProviderAnswer, needs=None),
        ]

    async def begin_sign_in(self, request: web.Request) -> web.Response:
        """Begin to sign in through a provider.

        Only this browser can finish, within 15 minutes.
        """
        browsers.require_console(request)
        self._host.limits.count_sign_in(request)
        name, secret, root = request.match_info["provider"], secrets.token_urlsafe(32), self._root(request)
        provider, own = await self._provider(name), self._companies.own_url(self._company)
        place = _BY_HOST if own and self._company.record.subdomain and own.host == root.host else _BY_PATH
        state = ".".join((self._company.name, place, name, hash_of(secret)))
        response = web.json_response({"url": await provider.begin(self._callback(request), state, secret)})
        browsers.keep(response, root, _PENDING, secret, _PENDING_LASTS)
        return response

    async def return_to_console(self, _: web.Request, query: ProviderAnswer) -> web.Response:
        """Where a provider sends the browser back to. It is sent on to its company's console."""
        name, place, _provider, _proof = _parts(query.state)
        company = self._companies.named(name)
        own = self._companies.own_url(company) if place == _BY_HOST else None
        root = str(own).rstrip("/") if own else "../../.." if name == DEFAULT else f"../../../c/{name}"
        answer = URL().with_query(query.model_dump(exclude_defaults=True)).raw_query_string
        return web.Response(status=302, headers={hdrs.LOCATION: f"{root}/console/#/return?{answer}"})

    async def finish_sign_in(self, request: web.Request, body: ProviderAnswer) -> web.Response:
        """Finish signing in with what the provider answered, and get the cookie."""
        browsers.require_console(request)
        company, _place, name, proof = _parts(body.state)
        secret = request.cookies.get(_PENDING)
        if not secret or (company, proof) != (self._company.name, hash_of(secret)):
            raise AntiphonError("unauthorised", "This sign-in was begun elsewhere, or too long ago. Try again.")
        settings = self._settings(name)
        if not body.code:
            raise AntiphonError("unauthorised", f"{settings.title_or(name)} did not let you in.")
        self._host.limits.count_sign_in(request)
        vouched = await (await self._provider(name)).finish(self._callback(request), body.code, secret)
        token = await self._entrance.by_provider(company, vouched, settings.role_of(vouched.email, company))
        browsers.drop(response := self._signed_in(request, company, token), self._root(request), _PENDING)
        return response

    def _callback(self, request: web.Request) -> str:
        return str(self._host.public_url or self._root(request)).rstrip("/") + ROOT + _CALLBACK

    def _settings(self, name: str) -> ProviderSettings:
        if not (settings := self._host.config.sign_in.offered(self._company.name).get(name)):
            raise AntiphonError("not_found", "There is no such provider of sign-in.")
        return settings

    async def _provider(self, name: str) -> "Provider":
        known, settings = self._entrance.providers, self._settings(name)
        if name not in known:
            known[name] = await asyncio.to_thread(_load, name, settings)
        return known[name]


def _load(name: str, settings: ProviderSettings) -> "Provider":
    """Authlib is slow to import, and most servers never need it."""
    from antiphon.server.accounts.providers import Provider

    return Provider(name, settings)


def _parts(state: str) -> list[str]:
    if len(parts := state.split(".")) != 4:
        raise AntiphonError("bad_frame", "That `state` is not this server's.")
    return parts
