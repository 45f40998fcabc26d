"""The API's operations on the caller's own account."""

from aiohttp import web

from antiphon.server.api.access import Scope, caller_of
from antiphon.server.api.bodies import Answer
from antiphon.server.api.operations import Operation
from antiphon.server.companies.company import Company
from antiphon.server.companies.directory import Companies


class CompanyName(Answer):
    name: str
    title: str


class Me(Answer):
    name: str
    email: str | None
    role: str | None
    """This and `email` are null for a key."""
    scopes: list[Scope]
    company: CompanyName
    several_companies: bool


class MeApi:
    def __init__(self, company: Company, companies: Companies) -> None:
        self._company, self._companies = company, companies

    def operations(self) -> list[Operation]:
        return [Operation("GET", "/me", self.read_me, Me, needs="caller")]

    async def read_me(self, request: web.Request) -> Me:
        """Say who is calling, and what they may do."""
        caller, company = caller_of(request), self._company.record
        return Me(
            name=caller.name,
            email=None,
            role=None,
            scopes=sorted(caller.scopes),
            company=CompanyName(name=company.name, title=company.title),
            several_companies=len(self._companies) > 1,
        )
