"""The host's plans, and which company is on which."""

from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from antiphon.agents.app.prices import Amount, Price
from antiphon.agents.errors import AntiphonError
from antiphon.server.database import tables
from antiphon.server.database.writing import upsert

ANY_MODEL = "*"
NAME = "^[a-z0-9][a-z0-9-]{0,62}$"
Currency = Annotated[str, Field(pattern="^[A-Z]{3}$")]
_Line = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]

plans = sa.Table(
    "plans",
    tables.metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("terms", sa.JSON, nullable=False),
)
subscriptions = sa.Table(
    "subscriptions",
    tables.metadata,
    sa.Column("company", sa.String, primary_key=True),
    sa.Column("plan", sa.String, sa.ForeignKey("plans.name", name="subscriptions_plan"), nullable=False),
)


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    title: _Line = ""
    currency: Currency = "USD"
    monthly_limit: Amount | None = None
    """For a calendar month in UTC."""
    daily_limit: Amount | None = None
    models: dict[Annotated[_Line, Field(min_length=1)], Price] = Field(default={}, max_length=500)
    """By the provider's name for each. `*` is for any other."""
    audio_minute: Amount | None = None

    def price_of(self, model: str, own: Price | None) -> Price | None:
        """The app's own price comes last, so that a company cannot lower what the host has set."""
        return self.models.get(model) or self.models.get(ANY_MODEL) or own


class Plan(Terms):
    name: str = Field(pattern=NAME)


def read_plans(db: sa.Connection) -> dict[str, Plan]:
    return {row.name: Plan(name=row.name, **row.terms) for row in db.execute(plans.select().order_by(plans.c.name))}


def read_subscriptions(db: sa.Connection) -> dict[str, str]:
    return {row.company: row.plan for row in db.execute(subscriptions.select())}


def add_plan(db: sa.Connection, plan: Plan) -> None:
    try:
        db.execute(plans.insert().values(name=plan.name, terms=plan.model_dump(mode="json", exclude={"name"})))
    except sa.exc.IntegrityError:
        raise AntiphonError("name_taken", f"There is a plan `{plan.name}` already.") from None


def change_plan(db: sa.Connection, name: str, terms: Terms) -> None:
    if not db.execute(plans.update().filter_by(name=name).values(terms=terms.model_dump(mode="json"))).rowcount:
        raise no_such_plan()


def delete_plan(db: sa.Connection, name: str) -> None:
    try:
        if not db.execute(plans.delete().filter_by(name=name)).rowcount:
            raise no_such_plan()
    except sa.exc.IntegrityError:
        raise AntiphonError("in_use", f"A company is on the plan `{name}`; put it on another first.") from None


def subscribe(db: sa.Connection, company: str, plan: str | None) -> None:
    try:
        if plan is None:
            db.execute(subscriptions.delete().filter_by(company=company))
        else:
            upsert(db, subscriptions, {"company": company, "plan": plan})
    except sa.exc.IntegrityError:
        raise no_such_plan() from None


def no_such_plan() -> AntiphonError:
    return AntiphonError("not_found", "There is no plan with that name.")
