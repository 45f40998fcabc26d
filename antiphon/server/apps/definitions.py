"""An app's definition as JSON and as YAML, its mistakes, and the secrets that are typed into it."""

import copy
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from antiphon.agents.app.definition import App
from antiphon.agents.app.file import explained, values_in
from antiphon.agents.app.settings import MASK, REFERENCE, Mistake, Place
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json

_MOST_MISTAKES = 100
_PLAIN_HEADERS = ("accept", "accept-language", "content-type", "user-agent")


class MistakesError(AntiphonError):
    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = found = list(mistakes)[:_MOST_MISTAKES]
        lines = (f"{'.'.join(map(str, place))}: {text}" if place else text for place, text in found)
        super().__init__("bad_settings", "\n".join(lines))
        self.details = {"mistakes": listed(found)}

    @classmethod
    def of(cls, refusal: ValidationError) -> "MistakesError":
        return cls((error["loc"], explained(error)) for error in refusal.errors())


def listed(mistakes: Iterable[Mistake]) -> list[Json]:
    return [{"path": list(place), "message": text} for place, text in mistakes]


def definition_of(written: App) -> Json:
    return written.model_dump(mode="json", exclude_unset=True)


def from_yaml(text: str) -> Json:
    """As a file would be read. Raises `AntiphonError`, with the line of each mistake."""
    return values_in(App, "app.yaml", text.encode(errors="replace"))


def as_yaml(definition: Json) -> str:
    yaml = YAML()
    yaml.width = 2**20
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(_readable(definition), text := io.StringIO())
    return text.getvalue()


def variables_in(definition: Any) -> set[str]:
    if isinstance(definition, dict | list):
        return set().union(*map(variables_in, definition.values() if isinstance(definition, dict) else definition))
    return set(filter(None, REFERENCE.findall(definition))) if isinstance(definition, str) else set()


def variable_names(words: str) -> Iterator[str]:
    """For a new variable: those words, and then with each number after them."""
    yield (stem := re.sub(r"^(?=\d)|\W+", "_", words, flags=re.ASCII).upper()[:100])
    yield from (f"{stem}_{number}" for number in itertools.count(2))


def without_secrets(definition: Json, written: App, taken: Mapping[str, str | None]) -> tuple[Json, dict[str, str]]:
    """With a reference in place of each secret that is written out, and the new variables that those name.

    `taken` has the names that are in use, with the value of each that is a secret of the company's.
    """
    definition, new = copy.deepcopy(definition), dict[str, str]()
    for holder, place in _secrets(definition, definition_of(written), ()):
        value = holder[str(place[-1])].replace("$${", "${")
        words = (
            each for each in (written.name, *place[len(place) > 2 :]) if each not in ("http", "mcp", "auth", "headers")
        )
        known = {**taken, **new}  # An earlier version may read the earlier value.
        name = next(each for each in variable_names("_".join(map(str, words))) if known.get(each, value) == value)
        holder[str(place[-1])] = f"${{{name}}}"
        new |= {} if name in taken else {name: value}
    return definition, new


def _secrets(given: Any, dumped: Any, place: Place) -> Iterator[tuple[Json, Place]]:
    if isinstance(given, dict) and isinstance(dumped, dict):
        for key, value in given.items():
            if dumped.get(key) != MASK:
                yield from _secrets(value, dumped.get(key), (*place, key))
            elif value not in (MASK, "") and not (variables_in(value) or _is_plain_header((*place, key), value)):
                yield given, (*place, key)


def _is_plain_header(place: Place, value: str) -> bool:
    is_template = place[-3:-1] == ("http", "headers") and "{{" in value
    return is_template or (place[-2:-1] == ("headers",) and str(place[-1]).lower() in _PLAIN_HEADERS)


def _readable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_readable(key): _readable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_readable(each) for each in value]
    if not isinstance(value, str) or value.isprintable():
        return value
    as_block = value[0].strip() and value.replace("\n", "").isprintable()
    return LiteralScalarString(value) if as_block else DoubleQuotedScalarString(value)
