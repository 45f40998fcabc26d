"""The tools that read an app's own database."""

import asyncio
import time

from antiphon.agents.app.builtins import Builtin
from antiphon.agents.app.settings import suggestion
from antiphon.agents.models.protocol import Json
from antiphon.agents.tools.builtins.calling import by_step, deadline_of, errand, settings_of
from antiphon.agents.tools.builtins.errands.databases import Database, Query
from antiphon.agents.tools.protocol import ToolContext, ToolError, backstage

Value = str | int | float | bool | None


async def database_schema(context: ToolContext, tables: tuple[str, ...] = ()) -> str:
    """The database's SQL dialect, tables and columns.

    Args:
        tables: By default all.
    """
    deadline = deadline_of(context)
    database = database_of(context, settings_of(context), deadline)
    dialect, found = await errand("databases:describe", {"database": database}, deadline)
    lines = {_plain(name): name + columns for name, columns in found}
    for name in tables:
        if _plain(name) not in lines:
            raise ToolError(f"there is no table `{name}`; {suggestion(name, lines)}")
    chosen = dict.fromkeys(lines[_plain(name)] for name in tables) or [name + columns for name, columns in found]
    whole = "\n".join([dialect, *(chosen or ["There are no tables that can be read."])])
    if tables or len(whole) <= context._max_characters:
        return whole
    return f"{dialect}\nToo long to show; give `tables` for their columns:\n{', '.join(name for name, _ in found)}"


async def sql_query(sql: str, context: ToolContext, values: tuple[Value, ...] = ()) -> Json:
    """Run one SELECT on the database, which is read-only. Only the first rows are returned.

    Args:
        values: For $1, $2 and so on in `sql`.
    """
    settings, deadline, characters = settings_of(context), deadline_of(context), context._max_characters
    if not sql.strip() or "\0" in sql:
        raise ToolError("`sql` is blank or holds U+0000")
    query = Query(database_of(context, settings, deadline), sql, values, settings.max_rows)
    arguments = {"query": query, "characters": characters, "long_cells": by_step(context)}
    return dict(await errand("databases:select", arguments, deadline))


def database_of(context: ToolContext, settings: Builtin, deadline: float) -> Database:
    app, until = backstage(context).cast.app, time.time() + deadline - asyncio.get_running_loop().time()
    assert settings.url
    return Database(settings.url, app._folder, app.timezone, until, settings._fence)


def _plain(table: str) -> str:
    return table.replace('"', "").casefold().removeprefix("public.")
