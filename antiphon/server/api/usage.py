"""The API's reports of what a company has used."""

import asyncio
import itertools
from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from aiohttp import hdrs, web
from pydantic import Field

from antiphon.agents.app.settings import Timezone
from antiphon.agents.errors import AntiphonError
from antiphon.server.api.bodies import Answer, Given, Name
from antiphon.server.api.operations import CSV, Operation
from antiphon.server.api.plans import Budget, budget_of
from antiphon.server.archive import Archive
from antiphon.server.billing import books, report
from antiphon.server.billing.report import Figures, Item, Step, Sum

_MOST_DAYS: dict[Step, int] = {"day": 366, "hour": 31}
_Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 1, 1))]


class Period(Given):
    since: _Day | None = None
    """The first day: by default the first of the last one's month."""
    until: _Day | None = None
    """The last day: by default today."""
    timezone: Annotated[Timezone, Field(pattern=r"^[\w/+-]+$")] = "UTC"
    by: Step = "day"
    app: Name | None = None


class Interval(Figures):
    start: datetime


class AppUsage(Figures):
    app: str
    """Empty for sessions that were deleted before usage was kept by app."""


class Usage(Answer):
    currency: str
    """The company's at present. What was priced in another is only in `items`."""
    totals: Figures
    series: list[Interval]
    apps: list[AppUsage]
    items: list[Item]
    budget: Budget
    """The whole company's, now, whatever the period and the app."""


class UsageApi:
    def __init__(self, archive: Archive, kept: books.Books) -> None:
        self._archive, self._books = archive, kept

    def operations(self) -> list[Operation]:
        return [
            Operation("GET", "/usage", self.read_usage, Usage, query=Period, needs="review"),
            Operation("GET", "/usage.csv", self.export_usage, query=Period, gives=CSV, needs="review"),
        ]

    async def read_usage(self, _: web.Request, query: Period) -> Usage:
        """Report cost, volume and latency, for up to 366 days by day or 31 by hour."""
        edges, periods = await self._read(query)
        return await asyncio.to_thread(_usage, edges, periods, budget_of(self._books, self._archive.company))

    async def export_usage(self, _: web.Request, query: Period) -> web.Response:
        """Export usage, with a row for each day or hour, app, and thing used."""
        edges, periods = await self._read(query)
        name = f"usage-{edges[0].date()}-{edges[-2].date()}.csv"
        return web.Response(
            body=await asyncio.to_thread(report.as_csv, edges, periods),
            content_type=CSV,
            charset="utf-8",
            headers={hdrs.CONTENT_DISPOSITION: f'attachment; filename="{name}"'},
        )

    async def _read(self, query: Period) -> tuple[list[datetime], list[list[Sum]]]:
        zone, most = ZoneInfo(query.timezone), _MOST_DAYS[query.by]
        last = query.until or books.now().astimezone(zone).date()
        if (first := query.since or last.replace(day=1)) > last:
            raise AntiphonError("bad_frame", "The period ends before it begins.")
        if (last - first).days >= most:
            raise AntiphonError("too_large", f"A report by {query.by} may cover {most} days.")
        await self._books.flush()
        edges = report.edges_of(first, last, zone, query.by)
        return edges, await report.read_sums(self._archive.store, self._archive.company, query.app, edges)


def _usage(edges: Sequence[datetime], periods: Sequence[Sequence[Sum]], budget: Budget) -> Usage:
    currency, whole = budget.currency, list(itertools.chain(*periods))
    return Usage(
        currency=currency,
        totals=report.figures_of(whole, currency),
        series=[
            Interval(start=start, **dict(report.figures_of(sums, currency)))
            for start, sums in zip(edges, periods, strict=False)
        ],
        apps=[AppUsage(app=app, **dict(figures)) for app, figures in report.by_app(whole, currency).items()],
        items=report.items_of(whole),
        budget=budget,
    )
