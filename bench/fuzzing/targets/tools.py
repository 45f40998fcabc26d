"""What a model gives the built-in tools, and what a tool gives back."""

import base64
import contextlib
import functools
import json
import sqlite3
import tempfile
from datetime import date
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from antiphon.agents.knowledge.formats.excel import xlsx
from antiphon.agents.tools.builtins import arithmetic, cards, files
from antiphon.agents.tools.builtins.errands import ErrandError, databases, workbook
from antiphon.agents.tools.builtins.periods import Calendar
from antiphon.agents.tools.concealment import concealed
from antiphon.agents.tools.protocol import ToolError
from bench.fuzzing.trial import Target

_SECRET = 'p@ss "wörd"/1'
_REFUSED = (ToolError,)


def _arithmetic(text: str) -> None:
    """An exact result is read back as itself."""
    answer = arithmetic.calculate(text)
    if answer["exact"]:
        assert Fraction(arithmetic.calculate(answer["result"])["result"]) == Fraction(answer["result"])


def _period(text: str) -> None:
    for future in (False, True):
        span = Calendar(date(2028, 2, 29), future=future).resolve(text)
        assert span.first <= span.last


async def _diagram(text: str) -> None:
    stage = SimpleNamespace(log=SimpleNamespace(channel="web"), cards=[])
    context: Any = SimpleNamespace(_backstage=stage)
    await cards.show_diagram(context, "Title", text)
    assert stage.cards[0].source in text


def _edit(text: str) -> None:
    """A change to a file that holds the text touches nothing else in it."""
    edited = files._edited("a.txt", f"{text}<old>{text}".encode(), [{"old": "<old>", "new": "<new>"}])
    assert edited.decode() == f"{text}<new>{text}"


def _cells(text: str) -> None:
    """Whatever they hold, the workbook opens."""
    cells = text.split("|")[:20]
    made = workbook.from_rows([f"c{index}" for index in range(len(cells))], [list(cells)], "Asia/Tokyo")
    assert list(xlsx(base64.b64decode(made["content"])))


@functools.cache
def _shop() -> tuple[tempfile.TemporaryDirectory[str], bytes]:
    folder = tempfile.TemporaryDirectory()
    with contextlib.closing(sqlite3.connect(path := Path(folder.name, "shop.db"))) as database:
        database.executescript("CREATE TABLE items (id, name); INSERT INTO items VALUES (1, 'tea'), (2, x'ff')")
    return folder, path.read_bytes()


def _sql(text: str) -> None:
    """Nothing changes the database."""
    folder, before = _shop()
    query = databases.Query(databases.Database("sqlite:///shop.db", Path(folder.name), "UTC", 0), text, [1], 10)
    with contextlib.suppress(ErrandError):
        json.dumps(databases.select(query, 8000, long_cells=False), allow_nan=False)
    assert [each.read_bytes() for each in Path(folder.name).iterdir()] == [before]


def _secrets(text: str) -> None:
    assert _SECRET not in concealed(text + _SECRET + text, [_SECRET])


_SUMS = [
    "15% of 80 + 2^-3 × (1.5e3 - 7 // 2)",
    "round(sqrt(2) / 3, 4) + max(1, 2², abs(-3)) % 5",
    "sum(floor(.5), 0^0)",
]
_PERIODS = [
    *("the last 7 days", "Q3 2025 to date", "1 to 15 March", "since 2026-03-01", "between May and next friday"),
    *("first half of last month", "week 53 2026", "tuesday 29 February 2028", "in three weeks", "rest of the year"),
    *("за предыдущие три месяца", "с 01.02.26 по конец апреля", "двадцать первое мая", "week of 13/02", "last May"),
]
_DIAGRAMS = ['```mermaid\n---\ntitle: a\n---\n%%{init: {}}%%\n%% b\nflowchart TD\nA["c"] --> B\n```']
_QUERIES = [
    "WITH a AS (SELECT * FROM items WHERE id >= $1) SELECT name, 1e999, count(*) FROM a GROUP BY 1 -- b",
    "INSERT INTO items VALUES (3, 'a') RETURNING id; DROP TABLE items",
    "PRAGMA table_info(items); PRAGMA query_only = OFF; UPDATE items SET id = 0",
]
TARGETS = [
    Target("arithmetic", _arithmetic, _SUMS, _REFUSED, longest=2000),
    Target("periods", _period, _PERIODS, _REFUSED, longest=200),
    Target("diagrams", _diagram, _DIAGRAMS, _REFUSED, longest=5000),
    Target("edits of files", _edit, ["\ufeffa\r\nb\rc\n\xa0й"], _REFUSED),
    Target("formulas in tables", lambda text: files._refuse_formulas(text, ""), ['a;"b,c"\n-1.5e3,+7\t\'=1'], _REFUSED),
    Target(
        "workbooks' cells",
        _cells,
        ["=1+1|007|-1.50|2026-03-31T09:30:00+03:00|1900-03-01|<r>a</r>|_x000D_"],
        slowness=20,
    ),
    Target("SQL", _sql, _QUERIES),
    Target("secrets in results", _secrets, ['p%40ss+\\"w\\u00f6rd&quot;\\/1']),
]
