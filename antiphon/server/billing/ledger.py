"""Writes entries, and keeps the totals from which reports and limits are read."""

import collections
import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from antiphon.agents.app.prices import written_out
from antiphon.server.billing import prompts
from antiphon.server.billing.amounts import PARTS, as_parts, from_parts, part_columns
from antiphon.server.billing.entries import CHARGED, Entry
from antiphon.server.database import tables
from antiphon.server.database.companies import companies
from antiphon.server.database.inserting import insert_into

QUARTER_S = 900
"""Every time zone's days and hours begin at a quarter of an hour."""
MEASURES = ("count", "milliseconds", "input_tokens", "output_tokens", "dropped_tokens", "estimated_tokens")
LATENCIES = ("first_token", "first_audio")
"""Each has a row for every bin, so they are kept by the hour."""
_BIN_RATIO = 1.05
_NO_DETAILS: dict[str, Any] = {"model": "", "estimated": False} | dict.fromkeys(
    ("agent", "purpose", "status", "seq", "first_token_ms")
)

# What has no price has no currency. A latency's `name` is its bin, in milliseconds.
totals = sa.Table(
    "usage_totals",
    tables.metadata,
    sa.Column("company", sa.String, primary_key=True),
    sa.Column("quarter", sa.Integer, primary_key=True, autoincrement=False),
    *(sa.Column(name, sa.String, primary_key=True) for name in ("app", "kind", "name", "currency")),
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in MEASURES),
    *part_columns(),
    sqlite_with_rowid=False,
)
spending = sa.Table(
    "spending",
    tables.metadata,
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("company", sa.String, primary_key=True),
    sa.Column("currency", sa.String, primary_key=True),
    *part_columns(),
)

Spent = dict[tuple[date, str], Decimal]
"""By day in UTC, and currency."""
_Sums = collections.defaultdict[tuple[Any, ...], collections.Counter[str]]


def write(db: sa.Connection, entries: Sequence[Entry], asked: Mapping[str, prompts.Prompt]) -> None:
    """`asked` is by key. A company or a session may have been deleted since they were recorded."""
    owners = _present(db, companies.c.name, {each.company for each in entries})
    sessions = _present(db, tables.sessions.c.id, {each.session for each in entries})
    entries = list({(each.company, each.key): each for each in entries if each.company in owners}.values())
    rows = [_row(each, each.session in sessions) for each in entries if each.kind in CHARGED]
    insert = insert_into(db, tables.usage).on_conflict_do_nothing().returning(tables.usage.c.key)
    new = set(db.execute(insert, rows).scalars()) if rows else set()
    by_quarter: _Sums = collections.defaultdict(collections.Counter)
    by_day: _Sums = collections.defaultdict(collections.Counter)
    kept = []
    for entry in (each for each in entries if each.kind not in CHARGED or each.key in new):
        for key, amounts in _additions(entry):
            at = entry.at.replace(minute=0) if key[0] in LATENCIES else entry.at
            by_quarter[entry.company, quarter_of(at), entry.app, *key].update(amounts)
        if entry.cost:
            by_day[entry.at.date(), entry.company, entry.currency].update(as_parts(entry.cost))
        if entry.key in asked and entry.session in sessions:
            kept.append((entry.company, entry.session, entry.key, asked[entry.key]))
    prompts.write(db, kept)
    _add(db, totals, by_quarter)
    _add(db, spending, by_day)


def read_spent(db: sa.Connection, today: date) -> dict[str, Spent]:
    """This month's, by company. The days before today are summed under the month's first."""
    spent = collections.defaultdict[str, Spent](dict)
    for since, before in ((today.replace(day=1), today), (today, today + timedelta(days=1))):
        for company, currency, amount in _spent_in(db, since, before):
            spent[company][since, currency] = amount
    return spent


def read_month(db: sa.Connection, first: date) -> dict[str, dict[str, Decimal]]:
    """By company and currency."""
    spent = collections.defaultdict[str, dict[str, Decimal]](dict)
    for company, currency, amount in _spent_in(db, first, next_month(first)):
        spent[company][currency] = amount
    return spent


def next_month(day: date) -> date:
    return (day.replace(day=1) + timedelta(days=31)).replace(day=1)


def quarter_of(at: datetime) -> int:
    return int(at.timestamp()) // QUARTER_S


def _spent_in(db: sa.Connection, since: date, before: date) -> Iterator[tuple[str, str, Decimal]]:
    row = spending.c
    query = sa.select(row.company, row.currency, *(sa.func.sum(row[name]) for name in PARTS))
    query = query.where(row.day >= since, row.day < before).group_by(row.company, row.currency)
    return ((company, currency, from_parts(parts)) for company, currency, *parts in db.execute(query))


def _present(db: sa.Connection, column: sa.Column[str], wanted: set[str]) -> set[str]:
    """They stay so until this transaction is over."""
    query = sa.select(column).where(column.in_(wanted)).with_for_update(read=True, key_share=True)
    return set(db.execute(query).scalars())


def _row(entry: Entry, has_session: bool) -> dict[str, Any]:
    same = ("company", "app", "kind", "name", "key", "milliseconds", "input_tokens", "output_tokens")
    return (
        {name: getattr(entry, name) for name in same}
        | _NO_DETAILS
        | entry.details
        | {
            "session": entry.session if has_session else "",
            "created_at": entry.attempt.at if entry.attempt else entry.at,
            "cost": None if entry.cost is None else written_out(entry.cost),
            "currency": None if entry.cost is None else entry.currency,
        }
    )


def _additions(entry: Entry) -> Iterator[tuple[tuple[str, str, str], dict[str, int]]]:
    if entry.kind == "first_audio":
        yield (entry.kind, _bin(entry.milliseconds), ""), {"count": 1}
        return
    tokens, details = entry.input_tokens + entry.output_tokens, _NO_DETAILS | entry.details
    amounts = {
        "count": 1,
        "milliseconds": entry.milliseconds,
        "input_tokens": entry.input_tokens,
        "output_tokens": entry.output_tokens,
        "dropped_tokens": tokens if details["status"] == "dropped" else 0,
        "estimated_tokens": tokens if details["estimated"] else 0,
    }
    currency = "" if entry.cost is None else entry.currency
    yield (entry.kind, entry.name, currency), amounts | as_parts(entry.cost or Decimal(0))
    waited_for = details["purpose"] == "reply" and details["status"] in ("used", "interrupted")
    if waited_for and details["first_token_ms"] is not None:
        yield ("first_token", _bin(details["first_token_ms"]), ""), {"count": 1}


def _bin(milliseconds: int) -> str:
    return str(round(_BIN_RATIO ** round(math.log(milliseconds, _BIN_RATIO))) if milliseconds > 0 else 0)


def _add(db: sa.Connection, table: sa.Table, sums: _Sums) -> None:
    keys, insert = [column.name for column in table.primary_key], insert_into(db, table)
    summed = [column.name for column in table.c if not column.primary_key]
    adding = {name: table.c[name] + insert.excluded[name] for name in summed}
    # In one order, so that two nodes cannot deadlock.
    rows = [dict(zip(keys, key, strict=True)) | {name: sums[key][name] for name in summed} for key in sorted(sums)]
    if rows:
        db.execute(insert.on_conflict_do_update(index_elements=keys, set_=adding), rows)
