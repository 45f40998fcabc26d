"""Placeholders in JSON: schemas that let a model write them, and values that fit the real schema again."""

import contextlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jsonschema import ValidationError
from referencing.exceptions import Unresolvable

from antiphon.agents.json_text import read_json, unfenced
from antiphon.agents.limiting.meter import OverLimitError, metered
from antiphon.agents.limiting.validation import validator_of
from antiphon.agents.models.protocol import Json
from antiphon.agents.pseudonyms.numbers import CUE
from antiphon.agents.pseudonyms.placeholders import Placeholders

_Path = tuple[str | int, ...]

_PROSE = ("description", "title", "enum", "const", "default", "examples")
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")
_SHORTEST, _LONGEST = 13, 24
_IDENTIFIER = re.compile(r"(?i:number|(?:\b|_)(?:id|no|num|ref|code|from|to))\Z|[a-z](?:Id|No|Code)\Z")
# A placeholder that was written in the place of a number. A string may be cut off, and is still read only once.
_UNQUOTED = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(\[(?:PHONE|CARD|ACCOUNT|NUMBER)_\w+(?::\w+)?\])')


def strings_changed(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case dict():
            return {key: strings_changed(each, change) for key, each in value.items()}
        case list() | tuple():
            return [strings_changed(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def shown(schema: Any, hide: Callable[[str], str], name: str = "") -> Any:
    """A provider that enforces a pattern or a type would make the model invent a value, so those become advice."""
    if isinstance(schema, list):
        return [shown(each, hide, name) for each in schema]
    if not isinstance(schema, dict):
        return schema
    result: Json = {}
    for key, each in schema.items():
        if key in _BY_NAME and isinstance(each, dict):
            result[key] = {field: shown(part, hide, field) for field, part in each.items()}
        else:
            result[key] = shown(each, hide, name) if key in _NESTED else each
            result[key] = strings_changed(each, hide) if key in _PROSE else result[key]
    too_strict = {
        "pattern": True,
        "format": result.get("format") in ("email", "idn-email"),
        "minLength": isinstance(least := result.get("minLength"), int) and least > _SHORTEST,
        "maxLength": isinstance(most := result.get("maxLength"), int) and most < _LONGEST,
    }
    if advice := [f"{key} {result.pop(key)}" for key, strict in too_strict.items() if strict and key in result]:
        result["description"] = f"{result.get('description', '')} (A placeholder, or: {', '.join(advice)})".lstrip()
    if result.get("type") in ("integer", "number") and (CUE.search(name) or _IDENTIFIER.search(name)):
        result["type"] = [result["type"], "string"]
    return result


def restored(text: str, schema: Json, placeholders: Placeholders) -> tuple[str, list[str]]:
    """The JSON with the values in it, each written in a way that the schema takes; and the stray placeholders."""
    try:
        quoted = _UNQUOTED.sub(lambda token: f'"{token[1]}"' if token[1] else token[0], unfenced(text))
        strays: list[str] = []
        options: dict[_Path, Iterator[str | int]] = {}
        root = [_restored(written := read_json(quoted), (), placeholders, strays, options)]
    except (ValueError, RecursionError):
        # Whoever reads it will say that it is not JSON, and show it to the model again, by way of hiding.
        return placeholders.restore(text)[0], []
    if root[0] == written and not strays:
        return text, []
    with contextlib.suppress(Unresolvable, OverLimitError, OverflowError, RecursionError), metered():
        _fit(root, schema, options)
    return json.dumps(root[0], ensure_ascii=False), strays


def _restored(
    value: Any, path: _Path, placeholders: Placeholders, strays: list[str], options: dict[_Path, Iterator[str | int]]
) -> Any:
    def text(written: str) -> str:
        whole, lost = placeholders.restore(written)
        strays.extend([*lost, *placeholders.remnants(written)])
        return whole

    match value:
        case dict():
            named = ((text(key), each) for key, each in value.items())
            return {key: _restored(each, (*path, key), placeholders, strays, options) for key, each in named}
        case list():
            return [_restored(each, (*path, at), placeholders, strays, options) for at, each in enumerate(value)]
        case str():
            whole = text(value)
            if alternatives := placeholders.alternatives(value):
                options[path] = iter([*alternatives, whole])  # If none fits, the fault is told of the first.
            return whole
    return value


def _fit(root: list[Any], schema: Json, options: dict[_Path, Iterator[str | int]]) -> None:
    """The model cannot reformat what it cannot see."""
    validator = validator_of(schema)
    while faulty := options and options.keys() & set(_paths(validator.iter_errors(root[0]))):
        for path in faulty:
            if (option := next(options[path], None)) is None:
                del options[path]
                continue
            holder: Any = root
            *outer, last = (0, *path)
            for key in outer:
                holder = holder[key]
            holder[last] = option


def _paths(errors: Iterable[ValidationError]) -> Iterator[_Path]:
    for error in errors:
        yield tuple(error.absolute_path)
        yield from _paths(error.context or ())
