"""The API's operations on plans, and on what companies have spent."""

import re
from datetime import date

from aiohttp import web
from pydantic import Field

from antiphon.agents.app.prices import Money
from antiphon.server.api.bodies import Answer, Given
from antiphon.server.api.operations import Operation
from antiphon.server.billing import books, ledger, plans
from antiphon.server.billing.books import Allowance, Books
from antiphon.server.billing.plans import Plan, Terms
from antiphon.server.companies.company import Company
from antiphon.server.companies.directory import Companies


class Budget(Answer):
    plan: Plan | None
    currency: str
    allowances: list[Allowance]
    """This month's and today's, in UTC."""
    limit_reached: str | None
    """Which, if its apps are being refused."""


class ListedPlan(Plan):
    companies: list[str]


class PlanList(Answer):
    plans: list[ListedPlan]


class Subscription(Given):
    plan: str | None = Field(pattern=plans.NAME)
    """Null for none, which has no limit."""


class Month(Given):
    month: str | None = Field(default=None, pattern="^2[0-9]{3}-(0[1-9]|1[0-2])$")
    """Such as 2027-01, in UTC: by default this one."""


class CompanySpending(Answer):
    name: str
    title: str
    spent: dict[str, Money]
    """In that month, by currency."""
    budget: Budget
    """As it is now."""


class Spending(Answer):
    month: str
    companies: list[CompanySpending]


class PlansApi:
    def __init__(self, company: Company, companies: Companies) -> None:
        self._company, self._companies, self._books = company, companies, company.host.books

    def operations(self) -> list[Operation]:
        return [
            Operation("GET", "/budget", self.read_budget, Budget, needs="review"),
            Operation("GET", "/plans", self.list_plans, PlanList, needs="host"),
            Operation("POST", "/plans", self.create_plan, Plan, 201, Plan, needs="host"),
            Operation("PUT", "/plans/{name}", self.change_plan, Plan, body=Terms, needs="host"),
            Operation("DELETE", "/plans/{name}", self.delete_plan, status=204, needs="host"),
            Operation("PUT", "/companies/{name}/plan", self.set_plan, Budget, body=Subscription, needs="host"),
            Operation("GET", "/spending", self.list_spending, Spending, query=Month, needs="host"),
        ]

    async def read_budget(self, _: web.Request) -> Budget:
        """Read the company's own plan, and what it has spent against its limits."""
        return budget_of(self._books, self._company.name)

    async def list_plans(self, _: web.Request) -> PlanList:
        """List the plans, each with the companies that are on it."""
        await self._books.flush()
        on = {each.name: self._books.plan_of(each.name) for each in self._companies}
        return PlanList(
            plans=[
                ListedPlan(**dict(plan), companies=[name for name in on if on[name] is plan])
                for plan in self._books.plans.values()
            ]
        )

    async def create_plan(self, _: web.Request, body: Plan) -> Plan:
        """Add a plan."""
        await self._books.change(lambda db: plans.add_plan(db, body))
        return body

    async def change_plan(self, request: web.Request, body: Terms) -> Plan:
        """Replace a plan's terms.

        Its limits hold at once. What has been used keeps the price that it had.
        """
        name = _name(request)
        await self._books.change(lambda db: plans.change_plan(db, name, body))
        return Plan(name=name, **dict(body))

    async def delete_plan(self, request: web.Request) -> web.Response:
        """Delete a plan that no company is on."""
        name = _name(request)
        await self._books.change(lambda db: plans.delete_plan(db, name))
        return web.Response(status=204)

    async def set_plan(self, request: web.Request, body: Subscription) -> Budget:
        """Put a company on a plan.

        What it has spent this month in that plan's currency counts towards the limit.
        """
        company = self._companies.named(request.match_info["name"]).name
        await self._books.change(lambda db: plans.subscribe(db, company, body.plan))
        return budget_of(self._books, company)

    async def list_spending(self, _: web.Request, query: Month) -> Spending:
        """List what each company has spent in a month."""
        month = query.month or f"{books.now():%Y-%m}"
        await self._books.flush()
        spent = await self._company.archive.store.run(
            lambda db: ledger.read_month(db, date.fromisoformat(f"{month}-01"))
        )
        companies = [
            CompanySpending(
                name=each.name,
                title=each.record.title,
                spent=spent.get(each.name, {}),
                budget=budget_of(self._books, each.name),
            )
            for each in self._companies
        ]
        return Spending(month=month, companies=companies)


def budget_of(kept: Books, company: str) -> Budget:
    return Budget(
        plan=kept.plan_of(company),
        currency=kept.terms_of(company).currency,
        allowances=kept.allowances(company),
        limit_reached=kept.limit_reached(company),
    )


def _name(request: web.Request) -> str:
    if not re.fullmatch(plans.NAME, name := request.match_info["name"]):
        raise plans.no_such_plan()
    return name
