"""Asks SQLite or PostgreSQL for rows, or for its tables, over a connection on which it refuses to write."""

import importlib
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

from antiphon.agents.fence import Fence

ONLY_SELECT = "only one SELECT statement can be run"
_CELL_CHARACTERS = 2000
_ROOM_FOR_NOTE = 200

Rows = tuple[list[str], Iterator[Sequence[Any]]]


@dataclass(frozen=True)
class Database:
    url: str
    folder: Path
    timezone: str
    until: float
    """By `time.time()`, as it is read in another process."""
    fence: Fence | None = None


@dataclass(frozen=True)
class Query:
    database: Database
    sql: str
    values: Sequence[Any]
    max_rows: int

    def run(self) -> Rows:
        """With one row over the limit, if there is one, to tell that there are more."""
        return _driver(self.database).select(self.database, self.sql, self.values, self.max_rows + 1)


class _Driver(Protocol):
    def select(self, database: Database, sql: str, values: Sequence[Any], most: int) -> Rows: ...

    def tables(self, database: Database) -> tuple[str, list[tuple[str, str]]]:
        """The dialect, and each table's name and description."""


def select(query: Query, characters: int, long_cells: bool) -> dict[str, Any]:
    """Whole rows, as many as fit in that many characters of JSON."""
    columns, found = query.run()
    longest = characters if long_cells else min(_CELL_CHARACTERS, characters // (2 * len(columns) or 1))
    room, rows, limit = characters - _ROOM_FOR_NOTE - _length(columns), list[Any](), ""
    for row in found:
        if len(rows) == query.max_rows:
            limit = "that is the limit"
        elif (room := room - _length(cells := [_as_json(cell, max(longest, 40)) for cell in row])) < 0:
            limit = "no more fit"
        if limit:
            note = f"There are more than these {len(rows)} rows, but {limit}. Filter, or count and add up in SQL."
            return {"columns": columns, "rows": rows, "complete": False, "note": note}
        rows.append(cells)
    return {"columns": columns, "rows": rows, "complete": True}


def describe(database: Database) -> tuple[str, list[tuple[str, str]]]:
    return _driver(database).tables(database)


def sqlite_file(url: str, folder: Path) -> Path | None:
    """None for PostgreSQL."""
    path = url.removeprefix("sqlite:///")
    return (folder / path).absolute() if path != url else None


def binary(size: int) -> str:
    return f"[{size:,} bytes]"


def _driver(database: Database) -> _Driver:
    kind = "sqlite" if database.url.startswith("sqlite") else "postgresql"
    return importlib.import_module(f"{__package__}.{kind}")


def _as_json(cell: Any, longest: int) -> Any:
    """A number that JSON's would change is given as text."""
    match cell:
        case bytes():
            return binary(len(cell))
        case Decimal() if cell.is_finite() and cell == cell.to_integral_value() and cell.adjusted() < 100:
            return int(cell)
        case Decimal():
            return float(cell) if cell.is_finite() and Decimal(repr(float(cell))) == cell else f"{cell:f}"[:longest]
        case float() if not math.isfinite(cell):
            return str(cell)
        case str() if len(cell) > longest:
            return f"{cell[:longest]}… [cut from {len(cell):,} characters]"
    return cell


def _length(cells: list[Any]) -> int:
    return len(json.dumps(cells, ensure_ascii=False)) + len(", ")
