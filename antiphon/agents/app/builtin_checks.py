"""Finds what keeps an app's built-in tools from working, where one tool's own settings cannot show it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from antiphon.agents.app.builtins import NEEDING_URL, Builtin
from antiphon.agents.app.fixed_steps import CallTool
from antiphon.agents.app.models import ModelSettings
from antiphon.agents.app.settings import REFERENCE, Mistake, Place, suggestion
from antiphon.agents.templates import is_expression
from antiphon.agents.tools.builtins.errands.databases import sqlite_file

if TYPE_CHECKING:
    from antiphon.agents.app.definition import App


def mistakes_in_builtins(app: "App") -> Iterator[Mistake]:
    models = app.models or ["default"]
    for key, builtin in _builtins(app):
        if builtin.name in NEEDING_URL and not builtin.url:
            example = f'{key}: {{builtin: {{name: {builtin.name}, url: "sqlite:///shop.db"}}}}'
            yield _place_of(key, app), f"`{builtin.name}` needs a database; under the app's `tools`, write `{example}`"
        if (model := builtin.model) and model not in models and not REFERENCE.search(model):
            yield ("tools", key, "builtin", "model"), f"there is no model `{model}`; {suggestion(model, models)}"


def risks_in_builtins(app: "App", folder: Path) -> Iterator[Mistake]:
    """`app` is resolved."""
    for key, builtin in _builtins(app):
        if builtin.url and (file := sqlite_file(builtin.url, folder)) and not file.is_file():
            yield ("tools", key, "builtin", "url"), f"there is no file {file}; the path starts at the app's folder"
        if builtin.name == "sql_query":
            yield from _spliced_sql(app, key)
        elif builtin.name == "look_at_file":
            yield from _blind_models(app, key, builtin.model)


def _builtins(app: "App") -> Iterator[tuple[str, Builtin]]:
    return ((key, tool.builtin) for key, tool in app.all_tools.items() if tool.builtin)


def _place_of(key: str, app: "App") -> Place:
    """Where it is declared, or else first named."""
    places: list[Place] = [("tools", key)] if key in app.tools else []
    places += [("agents", name, "tools") for name, agent in app.agents.items() if key in agent.tool_names]
    places += [("tool_groups", name, "tools") for name, group in app.tool_groups.items() if key in group.sources]
    places += [("steps", name, "tool") for name, step in _tool_steps(app) if step.tool == key]
    return places[0]


def _tool_steps(app: "App") -> Iterator[tuple[str, CallTool]]:
    return ((name, step) for name, step in app.steps.items() if isinstance(step, CallTool))


def _spliced_sql(app: "App", key: str) -> Iterator[Mistake]:
    """A template that is all of `sql` passes on a query that something else wrote, and is left alone."""
    given = {("steps", name, "args"): step.args for name, step in _tool_steps(app) if step.tool == key}
    for place, arguments in (given | {("tools", key, "bind"): app.all_tools[key].bind}).items():
        if "{{" in (sql := str(arguments.get("sql"))) and not is_expression(sql):
            yield (
                (*place, "sql"),
                "a value put into `sql` can rewrite the query; write $1 there, and list it in `values`",
            )


def _blind_models(app: "App", key: str, own: str | None) -> Iterator[Mistake]:
    advice = f"name one with `vision: true` in `{key}: {{builtin: {{name: look_at_file, model: NAME}}}}`"
    looking: dict[Place, str] = {("tools", key, "builtin", "model"): own} if own else {}
    if not own:
        looking = {
            ("agents", name, "tools"): each.model for name, each in app.agents.items() if key in app.tools_of(name)
        }
        steps = (name for name, step in _tool_steps(app) if step.tool == key)
        yield from (
            (("steps", name, "tool"), f"a step has no model of its own to look with; {advice}") for name in steps
        )
    for place, name in looking.items():
        if isinstance(model := app.models_in_use()[name], ModelSettings) and not model.vision:
            yield place, f"`{key}` would look with the model `{name}`, which lacks `vision: true`; set it, or {advice}"
