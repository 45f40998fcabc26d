"""The API's operations on companies, for the server's owners."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Annotated

import sqlalchemy as sa
from aiohttp import web

from antiphon.agents.app.settings import checked
from antiphon.agents.errors import AntiphonError
from antiphon.server.accounts import tokens, users
from antiphon.server.accounts.entrance import link_at
from antiphon.server.accounts.users import User
from antiphon.server.api.accounts import AccountsApi, Email, Title
from antiphon.server.api.bodies import Answer, Given
from antiphon.server.api.operations import Operation
from antiphon.server.apps.drafts import SUFFIX
from antiphon.server.companies.company import Company
from antiphon.server.database.companies import CompanyRecord

_Label = Annotated[
    str,
    checked(
        re.compile("[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?").fullmatch,
        "should be up to 40 small Latin letters, digits and hyphens, with no hyphen at either end",
    ),
]


class NewCompany(Given):
    name: _Label
    """Its routes are under `/c/NAME`. It cannot be changed."""
    title: Title
    subdomain: _Label | None = None
    """Of the public URL's host."""
    admin: Email
    """The address of its first admin."""


class CompanyChange(Given):
    title: Title | None = None
    subdomain: _Label | None = None
    """Null takes it away."""


class ShownCompany(Answer):
    name: str
    title: str
    subdomain: str | None
    url: str
    """Where its routes begin."""
    users: int
    apps: int
    """Those that are running."""
    created_at: datetime


class MadeCompany(ShownCompany):
    link: str
    """For you to hand to its admin. It sets their password once, within seven days."""


class CompanyList(Answer):
    companies: list[ShownCompany]
    domain: str | None
    """What subdomains are of. Null if the server has no public URL with a name."""


class CompaniesApi(AccountsApi):
    def operations(self) -> list[Operation]:
        one = "/companies/{name}"
        return [
            Operation("GET", "/companies", self.list_companies, CompanyList, needs="host"),
            Operation("POST", "/companies", self.create_company, MadeCompany, 201, body=NewCompany, needs="host"),
            Operation("PATCH", one, self.change_company, ShownCompany, body=CompanyChange, needs="host"),
            Operation("DELETE", one, self.delete_company, status=204, needs="host"),
        ]

    async def list_companies(self, request: web.Request) -> CompanyList:
        """List the server's companies."""
        return CompanyList(companies=await self._shown(request, *self._companies), domain=self._domain())

    async def create_company(self, request: web.Request, body: NewCompany) -> MadeCompany:
        """Create a company, and get a one-time link for its first admin."""
        company = await self._companies.create(self._checked(CompanyRecord(body.name, body.title, body.subdomain)))
        token = await self._run(lambda db: tokens.new_link(db, users.add(db, User(body.name, body.admin, "admin")).id))
        [shown] = await self._shown(request, company)
        return MadeCompany(**dict(shown), link=link_at(shown.url, token))

    async def change_company(self, request: web.Request, body: CompanyChange) -> ShownCompany:
        """Change a company's title or subdomain."""
        company = self._companies.named(request.match_info["name"])
        record = replace(company.record, title=body.title or company.record.title)
        if "subdomain" in body.model_fields_set:
            record = self._checked(replace(record, subdomain=body.subdomain))
        await self._companies.change(record)
        return (await self._shown(request, company))[0]

    async def delete_company(self, request: web.Request) -> web.Response:
        """Delete a company, with its apps, conversations, knowledge, variables, users and keys."""
        await self._companies.delete(request.match_info["name"])
        self._callers.keys.forget()
        return web.Response(status=204)

    async def _shown(self, request: web.Request, *companies: Company) -> list[ShownCompany]:
        counting = sa.select(users.users.c.company, sa.func.count()).group_by(users.users.c.company)
        counts = await self._companies.default.archive.store.run(lambda db: dict(db.execute(counting).all()))
        return [
            ShownCompany(
                **vars(each.record),
                url=str(self._address(request, each)).rstrip("/"),
                users=counts.get(each.name, 0),
                apps=sum(not name.endswith(SUFFIX) for name in each.archive.apps),
            )
            for each in companies
        ]

    def _domain(self) -> str | None:
        host = self._host.public_url.host if self._host.public_url else None
        return None if not host or ":" in host or host.replace(".", "").isdigit() else host

    def _checked(self, record: CompanyRecord) -> CompanyRecord:
        if record.subdomain and not self._domain():
            raise AntiphonError("bad_settings", "A subdomain needs the server to have a public URL with a domain name.")
        return record
