"""Writes docs/settings.md, from the models that check the app file and `server.yaml`. `make docs` runs it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from antiphon import App
from antiphon.server.config import ServerConfig

Json = dict[str, Any]

_DOCS = Path(__file__).parents[1] / "docs"
_HEAD = """\
<!-- `make docs` writes this page from the docstrings of the settings. Change those, and not this. -->
# Settings

Every key of [the app file](#the-app-file) and of [`server.yaml`](#serveryaml). `NAME` is a name of your own, and `N` a
place in a list. A key's ending gives its unit: `_s` seconds, `_ms` milliseconds and `_mb` megabytes. Text may hold
[`${NAME}`](app.md#variables-and-paths), and a *template* also [`{{ … }}`](flows.md#templates).
"""
_TYPES = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}
# The page that explains each group. A group within it needs an entry only if it has another page.
_PAGES = {
    "app": {
        "": "app.md",
        "models.NAME": "models.md",
        "models.NAME.price": "billing.md",
        "speech": "voice.md",
        "agents.NAME": "agents.md",
        "agents.NAME.voice": "turns.md",
        "tools.NAME": "tools.md",
        "tools.NAME.mcp": "mcp.md",
        "tools.NAME.builtin": "builtins.md",
        "tools.NAME.untrusted": "toolbox.md",
        "tools.NAME.confirm": "confirmation.md",
        "tool_groups.NAME": "toolbox.md",
        "knowledge.NAME": "knowledge.md",
        "pseudonymise": "pseudonyms.md",
        "steps.NAME": "flows.md",
        "triggers.NAME": "triggers.md",
        "channels.web": "widget.md",
        "channels.salesbot": "amocrm.md",
        "phone": "telephone.md",
        "recording": "records.md",
        "webhook": "records.md",
        **{
            f"channels.{name}": f"{name}.md" for name in ("twilio", "sip", "asterisk", "telegram", "whatsapp", "amocrm")
        },
    },
    "server": {
        "": "server.md",
        "limits": "server.md",
        "storage": "files.md",
        "operators.NAME": "operators.md",
        "console": "confinement.md",
        "sign_in": "accounts.md",
        "sip": "sip.md",
        "asterisk": "asterisk.md",
    },
}


class Reference:
    """One file's keys. Each group of them has one section, under the first path that leads to it."""

    def __init__(self, schema: Json, pages: dict[str, str], headings: list[str]) -> None:
        """`headings` are those that the page has so far, and grow."""
        self._root = schema
        self._groups: Json = schema["$defs"]
        self._pages, self._headings = pages, headings
        self._anchors: dict[str, str] = {}
        self._waiting: list[tuple[str, str, list[Json]]] = []

    def sections(self, title: str) -> Iterator[str]:
        return self._section(f"## {title}", "", [self._root])

    def _section(self, heading: str, path: str, kinds: list[Json]) -> Iterator[str]:
        """With several kinds, the keys that they share come first, and then each one's own."""
        keys = [{key: (kind, each) for key, each in kind["properties"].items()} for kind in kinds]
        shared = {key: each for key, each in keys[0].items() if all(key in other for other in keys)}
        about = [_line(kinds[0].get("description", ""))] if len(kinds) == 1 else []
        if page := self._pages.get(path):
            title = (_DOCS / page).read_text("utf-8").partition("\n")[0].removeprefix("# ")
            about.append(f"See [{title}]({page}).")
        yield from (heading, " ".join(about).strip(), self._table(path, shared))
        for own in ({key: each for key, each in kind.items() if key not in shared} for kind in keys):
            yield from (f"With `{next(iter(own))}`:", self._table(path, own)) if own else ()
        within, self._waiting = self._waiting, []
        for each in within:
            yield from self._section(*each)

    def _table(self, path: str, keys: dict[str, tuple[Json, Json]]) -> str:
        rows = ["| Key | Type | Default | Meaning |", "| --- | --- | --- | --- |"]
        for key, (group, schema) in keys.items():
            place = f"{path}.{key}".lstrip(".")
            if not (meaning := _line(schema.get("description", ""))):
                raise ValueError(f"`{place}` has no description: give that field of {group['title']} a docstring.")
            default = "required" if key in group.get("required", ()) else _default(schema)
            rows.append(f"| `{key}` | {self._type(schema, place)} | {default} | {meaning} |")
        return "\n".join(rows)

    def _type(self, schema: Json, path: str) -> str:
        ways = [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]
        if len(ways) > 1 and all("$ref" in each for each in ways):
            return self._link(path, *ways)
        if ways:
            return ", or ".join(dict.fromkeys(self._type(each | _marks(schema), path) for each in ways))
        match schema:
            case {"$ref": reference} if "properties" in self._groups[reference.rpartition("/")[2]]:
                return self._link(path, schema)
            case {"enum": choices}:
                return " or ".join(", ".join(map(_code, choices)).rsplit(", ", 1))
            case {"const": only}:
                return _code(only)
            case {"x-control": "fields"}:
                return "JSON Schema"
            case {"type": "array", "items": item}:
                return f"list of {self._type(item, f'{path}.N')}"
            case {"type": "object", "additionalProperties": dict(value)}:
                choices = schema.get("propertyNames", {}).get("enum")
                keys = f"[{path}](app.md#{path})" if choices else "names"
                return f"{keys}, each with {self._type(value | _marks(schema), f'{path}.NAME')}"
            case {"type": "string", "x-reads": _}:
                return "template"
            case {"x-reads": _}:
                return "any value, with templates"
            case {"type": "string", "x-secret": _}:
                return "secret text"
            case {"type": kind} if kind in _TYPES:
                return _TYPES[kind] + _bounds(schema)
        return "any value"

    def _link(self, path: str, *references: Json) -> str:
        names = [each["$ref"].rpartition("/")[2] for each in references]
        if names[0] not in self._anchors:
            anchor = path.replace(".", "").lower()
            assert anchor not in self._headings, f"Both files have `{path}`, and one link cannot lead to both."
            self._headings.append(anchor)
            self._anchors[names[0]] = anchor
            self._waiting.append((f"### `{path}`", path, [self._groups[name] for name in names]))
        return f"[keys](#{self._anchors[names[0]]})"


def _marks(schema: Json) -> Json:
    """The builder's keywords, which also hold for what is within it."""
    return {key: value for key, value in schema.items() if key.startswith("x-")}


def _line(docstring: str) -> str:
    return " ".join(docstring.split()).replace("|", "\\|")


def _code(value: object) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}`"


def _default(schema: Json) -> str:
    """A group's defaults are in its own section."""
    default = schema.get("default")
    return "" if default in (None, "", []) or isinstance(default, dict) else _code(default)


def _bounds(schema: Json) -> str:
    words = {"minimum": "from", "exclusiveMinimum": "over", "maximum": "up to", "exclusiveMaximum": "under"}
    return ",".join(f" {word} {schema[key]:,.15g}" for key, word in words.items() if key in schema)


def page() -> str:
    headings: list[str] = []
    parts = [
        *Reference(App.model_json_schema(), _PAGES["app"], headings).sections("The app file"),
        *Reference(ServerConfig.model_json_schema(), _PAGES["server"], headings).sections("`server.yaml`"),
    ]
    return _HEAD + "".join(f"\n{part}\n" for part in parts if part)


if __name__ == "__main__":
    (_DOCS / "settings.md").write_text(page(), "utf-8")
