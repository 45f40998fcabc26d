"""How settings are shown in the builder, said as `x-` keywords of their JSON Schema. None of it affects validation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pydantic import ConfigDict, Field

Look = Literal["next", "error", "branch", "loop", "handoff", "uses"]
Control = Literal["prompt", "expression", "fields", "confirm", "functions", "timezone", "colour", "money"]

_UNITS = {"s": "(seconds)", "ms": "(milliseconds)", "mb": "(MB)"}
_CAPITALS = {"api", "ca", "http", "imap", "llm", "mcp", "sid", "sip", "srtp", "tls", "url"}


@dataclass(frozen=True)
class Kind:
    """One of the things that a group of settings can be. A step's, a tool's or a trigger's is in the palette."""

    title: str
    description: str = ""
    icon: str = "box"
    """A Lucide icon's name."""
    start: Mapping[str, Any] = field(default_factory=dict)
    """The settings of a new one."""
    keys: Sequence[str] = ()
    """The settings that only this kind has."""
    name: str = ""
    """What a new one is called: by default its first setting."""
    file_only: bool = False


def form(
    first: str = "",
    *,
    kinds: Sequence[Kind] = (),
    titles: Mapping[str, str] = {},
    hidden: Sequence[str] = (),
    **more: Any,
) -> ConfigDict:
    """The settings that `first` names are shown in that order, and the others are folded. With none, all are shown."""
    hints = {"first": first.split(), "kinds": [asdict(kind) for kind in kinds], "hidden": list(hidden), **more}

    def annotate(schema: dict[str, Any]) -> None:
        schema |= _keywords(hints)
        for key, title in titles.items():
            schema["properties"][key]["title"] = title

    return ConfigDict(json_schema_extra=annotate)


def shown(control: Control | None = None, **more: Any) -> Any:
    """For `Annotated`. docs/builder.md lists the keywords."""
    return Field(json_schema_extra=_keywords({"control": control} | more))


def picks(*sections: str, way: Look | None = None) -> Any:
    """For text that names an entry in one of those sections of the app. With `way`, the canvas draws it as an edge."""
    return shown(names=list(sections), way=way)


def leads(way: Look = "next") -> Any:
    return picks("agents", "steps", way=way)


def title_of(key: str, _: object) -> str:
    words = [_UNITS.get(word) or (word.upper() if word in _CAPITALS else word) for word in key.split("_")]
    return (title := " ".join(words))[0].upper() + title[1:]


def _keywords(hints: Mapping[str, Any]) -> dict[str, Any]:
    return {f"x-{key.replace('_', '-')}": value for key, value in hints.items() if value}


FILE_ONLY = shown(file_only=True)
"""It reaches the host, so the builder does not offer it."""
