"""The ready-made tools that an app can choose, and their settings."""

import inspect
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from antiphon.agents.app.forms import form, picks, shown
from antiphon.agents.app.settings import Mistake, Outgoing, Secret, Text, checked, refuse, suggestion
from antiphon.agents.tools.builtins import function_for

SEARCH_KNOWLEDGE = "search_knowledge"

BuiltinName = Literal[
    "current_time",
    "resolve_period",
    "calculate",
    "database_schema",
    "sql_query",
    "list_files",
    "read_file",
    "create_file",
    "edit_file",
    "export_excel",
    "look_at_file",
    "recent_errors",
    "show_chart",
    "show_diagram",
    "search_knowledge",
]
BUILTINS: tuple[str, ...] = get_args(BuiltinName)
NEEDING_URL = ("database_schema", "sql_query")

_TAKEN_BY = {
    "url": NEEDING_URL,
    "max_rows": ("sql_query",),
    "max_exported_rows": ("sql_query",),
    "model": ("look_at_file",),
    "week_starts": ("resolve_period",),
}
_DATABASE = re.compile(r"sqlite:///(?!:memory:)[^?]+$|postgres(ql)?(\+\w+)?://")
_DatabaseUrl = Annotated[Secret, checked(_DATABASE.match, "should be sqlite:///PATH or postgresql://USER@HOST/NAME")]


def _taken(key: str) -> Any:
    return shown(when={"name": list(_TAKEN_BY[key])})


class Builtin(Outgoing):
    """Its name alone will do, if it has no settings."""

    model_config = form(shorthand="name")

    name: BuiltinName
    """Which tool it is."""
    url: Annotated[_DatabaseUrl | None, _taken("url")] = Field(default=None, repr=False)
    """The database of `sql_query` or `database_schema`, which is treated as a secret: `sqlite:///PATH`, from the app's
    folder, or `postgresql://USER:PASSWORD@HOST/NAME`."""
    max_rows: Annotated[int, _taken("max_rows")] = Field(default=100, ge=1, le=10_000)
    """The most that `sql_query` returns, whatever the query's own `LIMIT`."""
    max_exported_rows: Annotated[int, _taken("max_exported_rows")] = Field(default=10_000, ge=1, le=100_000)
    """The most that `export_excel` takes from a query of this `sql_query`."""
    model: Annotated[Text | None, _taken("model"), picks("models")] = None
    """The one of the app's models with which `look_at_file` looks: by default the calling agent's."""
    week_starts: Annotated[Literal["monday", "sunday"], _taken("week_starts")] = "monday"
    """For `resolve_period`."""

    @property
    def defaults(self) -> dict[str, Any]:
        """For the keys that every tool has. A tool that only sends the user a file changes nothing that exists."""
        return {"read_only": True} | ({"timeout_s": 50} if self.name == "look_at_file" else {})

    @property
    def parameter_names(self) -> list[str]:
        return [name for name in inspect.signature(function_for(self)).parameters if name != "context"]

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        data = {"name": data} if isinstance(data, str) else data
        if isinstance(data, dict) and isinstance(name := data.get("name"), str) and name not in BUILTINS:
            refuse([((), f"there is no built-in tool `{name}`; {suggestion(name, BUILTINS)}")])
        return data

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        refuse(self._mistakes())
        return self

    def _mistakes(self) -> Iterator[Mistake]:
        for key, names in _TAKEN_BY.items():
            if self.name not in names and getattr(self, key) != Builtin.model_fields[key].default:
                yield (key,), f"`{key}` is for {' and '.join(f'`{name}`' for name in names)}; remove it"
