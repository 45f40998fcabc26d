"""Compares two definitions of an app, and merges a file's changes with the console's."""

import json
from collections.abc import Iterator
from typing import Any

from antiphon.agents.app.settings import Place
from antiphon.agents.models.protocol import Json

_ABSENT: Any = object()


def same(one: object, other: object) -> bool:
    """In order too, since the first agent is where a flow starts; and 1 is not true."""
    return one is other or (_ABSENT not in (one, other) and json.dumps(one) == json.dumps(other))


def changes(before: Any, after: Any, path: Place = ()) -> Iterator[Json]:
    """Each has `path`, `before` and `after`, which are null for a key that is not there. A list is one value."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from changes(before.get(key, _ABSENT), after.get(key, _ABSENT), (*path, key))
    elif not same(before, after):
        yield {"path": list(path), "before": _shown(before), "after": _shown(after)}


def merge(base: Json, console: Json, file: Json) -> tuple[Json, list[Json]]:
    """And the conflicts: where both have changed a field of `base` in different ways, the file wins."""
    conflicts: list[Json] = []

    def merged(base: Any, console: Any, file: Any, path: Place) -> Any:
        if same(base, file):
            return console
        if same(base, console) or same(console, file):
            return file
        if not (isinstance(console, dict) and isinstance(file, dict)):
            conflicts.append(conflict(path, console, file))
            return file
        base = base if isinstance(base, dict) else {}
        reordered = [key for key in base if key in file] != [key for key in file if key in base]
        values = {
            key: merged(base.get(key, _ABSENT), console.get(key, _ABSENT), file.get(key, _ABSENT), (*path, key))
            for key in (file | console if reordered or _has_new_first(base, file) else console | file)
        }
        return {key: value for key, value in values.items() if value is not _ABSENT}

    return merged(base, console, file, ()), conflicts


def conflict(path: Place, console: object, file: object, reason: str | None = None) -> Json:
    return {"path": list(path), "console": _shown(console), "file": _shown(file), "reason": reason}


def _has_new_first(base: Json, file: Json) -> bool:
    return any(key not in base for key in list(file)[:1])


def _shown(value: object) -> object:
    return None if value is _ABSENT else value
