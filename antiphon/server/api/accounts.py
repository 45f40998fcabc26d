"""What the API's operations on accounts share: their fields, and the company that they are for."""

import abc
from collections.abc import Callable
from typing import Annotated, TypeVar

import sqlalchemy as sa
from aiohttp import web
from pydantic import AfterValidator, Field, StringConstraints
from yarl import URL

from antiphon.agents.app.settings import checked
from antiphon.server.accounts import browsers, passwords
from antiphon.server.accounts.callers import Callers
from antiphon.server.accounts.entrance import Entrance
from antiphon.server.accounts.users import is_email
from antiphon.server.api.operations import Operation
from antiphon.server.companies.company import Company
from antiphon.server.companies.directory import Companies
from antiphon.server.database.companies import DEFAULT

T = TypeVar("T")

Email = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=254),
    AfterValidator(str.lower),
    checked(is_email, "should be an e-mail address, such as name@example.com"),
]
Line = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=80), checked(str.isprintable, "should be one line of text")
]
Title = Annotated[Line, checked(bool, "should not be empty")]
Password = Annotated[str, Field(max_length=passwords.LONGEST, repr=False)]


class AccountsApi(abc.ABC):
    def __init__(self, company: Company, companies: Companies, callers: Callers, entrance: Entrance) -> None:
        self._company, self._companies, self._callers, self._entrance = company, companies, callers, entrance
        self._host = company.host

    @abc.abstractmethod
    def operations(self) -> list[Operation]: ...

    async def _run(self, work: Callable[[sa.Connection], T]) -> T:
        return await self._company.archive.store.run(work)

    def _root(self, request: web.Request) -> URL:
        return browsers.root_of(request, self._host.public_url)

    def _address(self, request: web.Request, company: Company) -> URL:
        """To be handed to other people."""
        root = self._root(request)
        return self._companies.own_url(company) or (root if company.name == DEFAULT else root / "c" / company.name)

    def _signed_in(self, request: web.Request, company: str, token: str) -> web.Response:
        response = web.Response(status=204)
        browsers.keep(response, self._root(request), browsers.cookie_of(company), token, self._entrance.lasts)
        return response
