"""What the builder can put on its canvas, taken from the settings' own declarations."""

import asyncio
import functools
import inspect
from collections.abc import Iterator
from typing import Any

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field

from antiphon.agents.app.builtins import BUILTINS, NEEDING_URL, Builtin
from antiphon.agents.app.definition import App
from antiphon.agents.app.steps import Step
from antiphon.agents.tools.builtin import ASK_USER, END_CALL, HAND_TO_OPERATOR, TRANSFER_CALL
from antiphon.agents.tools.builtins import function_for
from antiphon.server.api.operations import Operation

_SECTIONS = ("agents", "steps", "tools", "tool_groups", "knowledge", "triggers")
_ACTIONS = {
    ASK_USER: "Put a question to the user, and wait for the answer.",
    END_CALL: "Hang up, or end the chat.",
    HAND_TO_OPERATOR: "Pass the conversation to a member of staff.",
    TRANSFER_CALL: "Put a caller through to one of the telephone's transfers.",
}


class _Described(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, serialize_by_alias=True, validate_by_name=True)


class NodeKind(_Described):
    section: str
    """The key of the app under which it goes."""
    key: str | None
    """The setting by which it is told from the section's other kinds."""
    settings: str
    """Its schema's name in `$defs`."""
    title: str
    description: str
    icon: str
    name: str
    """What a new one is called."""
    start: dict[str, Any]
    """The settings of a new one."""
    file_only: bool


class ProvidedTool(_Described):
    name: str
    description: str
    needs_settings: bool = False
    """Whether it has to be declared among the app's `tools`."""


class Palette(_Described):
    app_schema: dict[str, Any] = Field(alias="schema")
    """The JSON Schema of an app. Its `x-` keywords say how each setting is shown."""
    kinds: list[NodeKind]
    builtins: list[ProvidedTool]
    actions: list[ProvidedTool]
    """Tools that act on the conversation itself, which only an agent can list."""


def operations() -> list[Operation]:
    return [Operation("GET", "/palette", read_palette, Palette, needs="review")]


async def read_palette(_: web.Request) -> Palette:
    """Read the kinds of step, tool and trigger, the built-in tools, and the JSON Schema of an app."""
    return await asyncio.to_thread(palette_of, App)


@functools.cache
def palette_of(app: type[App]) -> Palette:
    """Slow the first time, since it imports every built-in tool."""
    schema = app.model_json_schema()
    return Palette(
        schema=schema,
        kinds=[kind for section in _SECTIONS for kind in _kinds_in(section, schema)],
        builtins=[
            ProvidedTool(name=name, description=_about(name), needs_settings=name in NEEDING_URL) for name in BUILTINS
        ],
        actions=[ProvidedTool(name=name, description=text) for name, text in _ACTIONS.items()],
    )


def _about(builtin: str) -> str:
    return (inspect.getdoc(function_for(Builtin.model_validate(builtin))) or "").partition("\n\n")[0]


def _kinds_in(section: str, schema: dict[str, Any]) -> Iterator[NodeKind]:
    entry = schema["properties"][section]["additionalProperties"]
    for reference in entry.get("anyOf", [entry]):
        settings = reference["$ref"].rpartition("/")[2]
        own = schema["$defs"][settings]
        first = next(key for key in own["properties"] if key not in Step.model_fields)
        undeclared = {"title": settings, "description": own.get("description", ""), "start": {first: ""}}
        for declared in (kinds := own.get("x-kinds", [undeclared])):
            kind = {"icon": "box", "name": "", "file_only": False} | declared
            key = first if "anyOf" in entry else kind["keys"][0] if len(kinds) > 1 else None
            kind |= {"section": section, "settings": settings, "key": key, "name": kind["name"] or key}
            yield NodeKind.model_validate(kind)
