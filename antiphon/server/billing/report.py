"""Sums a company's usage over a period, from the ledger's totals."""

import collections
import csv
import functools
import io
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict

from antiphon.agents.app.prices import Money, written_out
from antiphon.server.billing.amounts import PARTS, from_parts, total
from antiphon.server.billing.entries import CHARGED
from antiphon.server.billing.ledger import LATENCIES, MEASURES, quarter_of, totals
from antiphon.server.database.store import SqlStore

Step = Literal["day", "hour"]


class Sum(NamedTuple):
    app: str
    kind: str
    name: str
    currency: str
    times: int
    milliseconds: int
    input_tokens: int
    output_tokens: int
    dropped_tokens: int
    estimated_tokens: int
    cost: Decimal


class _Shown(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Latency(_Shown):
    """Right to within 3 %."""

    count: int
    median_ms: int | None
    p95_ms: int | None


class Figures(_Shown):
    cost: Money
    """In the report's currency, as are its three parts."""
    model_cost: Money
    audio_cost: Money
    tool_cost: Money
    conversations: int
    messages: int
    runs: int
    call_seconds: int
    requests: int
    input_tokens: int
    output_tokens: int
    dropped_tokens: int
    """Of drafts that nobody needed."""
    estimated_tokens: int
    unpriced_tokens: int
    unpriced_seconds: int
    first_token: Latency
    """From the request, for replies."""
    first_audio: Latency
    """From when the caller was found to be silent."""


class Item(_Shown):
    """What was used of one thing in one currency, or with no price."""

    kind: Literal["model", "audio", "tool"]
    name: str
    count: int
    input_tokens: int
    output_tokens: int
    estimated_tokens: int
    seconds: int
    cost: Money | None
    currency: str | None


def edges_of(first: date, last: date, zone: ZoneInfo, step: Step) -> list[datetime]:
    """The start of each day or hour, and the end of the last."""
    days = [datetime.combine(first + timedelta(days=each), time(), zone) for each in range((last - first).days + 2)]
    start, end = days[0].astimezone(UTC), days[-1].astimezone(UTC)
    if step == "day":
        return days
    hours = range(math.ceil((end - start) / timedelta(hours=1)))
    return [*((start + timedelta(hours=each)).astimezone(zone) for each in hours), days[-1]]


async def read_sums(store: SqlStore, company: str, app: str | None, edges: Sequence[datetime]) -> list[list[Sum]]:
    """Between each two edges. Each is a query of its own, so that on SQLite no reply waits for the whole."""
    row, keys = totals.c, ("app", "kind", "name", "currency")
    query = sa.select(*row[keys], *(sa.func.sum(row[name]) for name in (*MEASURES, *PARTS))).group_by(*row[keys])
    query = query.filter_by(company=company, **{} if app is None else {"app": app})
    query = query.where(row.quarter >= sa.bindparam("start"), row.quarter < sa.bindparam("end"))

    def read(start: int, end: int, db: sa.Connection) -> list[Sum]:
        rows = db.execute(query, {"start": start, "end": end})
        return [Sum._make([*each[:4], *map(int, each[4:-3]), from_parts(each[-3:])]) for each in rows]

    return [await store.run(functools.partial(read, *each)) for each in itertools.pairwise(map(quarter_of, edges))]


def figures_of(sums: Iterable[Sum], currency: str) -> Figures:
    of = _grouped(sums, "kind")
    models, audio = of["model",], of["audio",]
    costs = {kind: total(each.cost for each in of[kind,] if each.currency == currency) for kind in CHARGED}
    tokens = ("input_tokens", "output_tokens", "dropped_tokens", "estimated_tokens")
    return Figures.model_validate(
        {f"{kind}_cost": cost for kind, cost in costs.items()}
        | {f"{kind}s": sum(each.times for each in of[kind,]) for kind in ("conversation", "message", "run")}
        | {name: sum(getattr(each, name) for each in models) for name in tokens}
        | {kind: _latency(of[kind,]) for kind in LATENCIES}
        | {
            "cost": total(costs.values()),
            "requests": sum(each.times for each in models),
            "call_seconds": _seconds(each for each in audio if each.name == "call"),
            "unpriced_tokens": sum(each.input_tokens + each.output_tokens for each in models if not each.currency),
            "unpriced_seconds": _seconds(each for each in audio if not each.currency),
        }
    )


def by_app(sums: Iterable[Sum], currency: str) -> Mapping[str, Figures]:
    """The dearest first."""
    apps = [(app, figures_of(own, currency)) for (app,), own in _grouped(sums, "app").items()]
    return dict(sorted(apps, key=lambda each: (-each[1].cost, each[0])))


def items_of(sums: Iterable[Sum]) -> list[Item]:
    """The dearest first."""
    charged = _grouped((each for each in sums if each.kind in CHARGED), "kind", "name", "currency")
    items = [
        Item.model_validate(
            {key: sum(getattr(each, key) for each in own) for key in Item.model_fields if key.endswith("tokens")}
            | {"kind": kind, "name": name, "currency": currency or None, "count": sum(each.times for each in own)}
            | {"seconds": _seconds(own) if kind == "audio" else 0}
            | {"cost": total(each.cost for each in own) if currency else None}
        )
        for (kind, name, currency), own in charged.items()
    ]
    return sorted(items, key=lambda each: (-(each.cost or 0), each.name))


def as_csv(edges: Sequence[datetime], periods: Sequence[Sequence[Sum]]) -> bytes:
    """With the mark by which a spreadsheet knows UTF-8."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["start", "app", "kind", "name", "count", "seconds", *MEASURES[2:], "cost", "currency"])
    for start, sums in zip(edges, periods, strict=False):
        for each in sorted(each for each in sums if each.kind not in LATENCIES):
            seconds = written_out(Decimal(each.milliseconds).scaleb(-3)) if each.kind == "audio" else ""
            tokens = each[6:10] if each.kind == "model" else [""] * 4
            named = start.isoformat(), _no_formula(each.app), each.kind, _no_formula(each.name)
            count, cost = "" if each.kind == "audio" else each.times, written_out(each.cost) if each.currency else ""
            writer.writerow([*named, count, seconds, *tokens, cost, each.currency])
    return text.getvalue().encode("utf-8-sig")


def _no_formula(text: str) -> str:
    """A spreadsheet that splits at semicolons would find another cell after one."""
    return ";".join("'" * part.lstrip(' "').startswith(tuple("=+-@")) + part for part in text.split(";"))


def _grouped(sums: Iterable[Sum], *keys: str) -> dict[tuple[str, ...], list[Sum]]:
    groups = collections.defaultdict(list)
    for each in sums:
        groups[tuple(getattr(each, key) for key in keys)].append(each)
    return groups


def _seconds(sums: Iterable[Sum]) -> int:
    return round(sum(each.milliseconds for each in sums) / 1000)


def _latency(sums: Sequence[Sum]) -> Latency:
    bins = sorted((int(each.name), each.times) for each in sums)
    below = list(itertools.accumulate(times for _, times in bins))

    def at(percent: int) -> int | None:
        return next(
            (ms for (ms, _), times in zip(bins, below, strict=True) if 100 * times >= percent * below[-1]), None
        )

    return Latency(count=below[-1] if below else 0, median_ms=at(50), p95_ms=at(95))
