"""Settings that hold more than text: templates, JSON Schemas and Python functions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import jinja2
from pydantic import AfterValidator, GetJsonSchemaHandler, JsonValue, PlainSerializer, PlainValidator
from pydantic_core import CoreSchema, PydanticCustomError

from antiphon.agents.app.forms import shown
from antiphon.agents.app.readings import texts_in
from antiphon.agents.app.settings import suggestion
from antiphon.agents.schemas import fault_in_schema
from antiphon.agents.templates import NAMES, names_in

_OPTIONS = "__antiphon_tool__"


def broken_rule(text: str) -> PydanticCustomError:
    return PydanticCustomError("rule", "{text}", {"text": text})


@dataclass(frozen=True)
class _Templated(AfterValidator):
    reads: tuple[str, ...]

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return handler(schema) | {"x-reads": list(self.reads)}


def templated(*more_names: str) -> AfterValidator:
    """Every text in the value is a template over the usual names and these."""
    known = (*NAMES, *more_names)

    def check(value: Any) -> Any:
        for _, text in texts_in(value, ()):
            try:
                unknown = sorted(names_in(text).difference(known))
            except jinja2.TemplateSyntaxError as error:
                raise broken_rule(f"is not a valid template: {error.message}") from None
            except RecursionError:
                raise broken_rule("is nested too deeply") from None
            if "secrets" in unknown:
                raise broken_rule("cannot read `secrets`, since it is stored or shown; only a tool's `http` can")
            if unknown and (hyphened := re.search(rf"\.((?:\w+-)+{unknown[0]})\b", text)):
                raise broken_rule(
                    f"reads the `-` in `{hyphened[1]}` as a minus; write ['{hyphened[1]}'] for .{hyphened[1]}"
                )
            if unknown:
                raise broken_rule(f"uses the unknown name `{unknown[0]}`; {suggestion(unknown[0], known)}")
        return value

    return _Templated(check, known)


def _valid_schema(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if fault := fault_in_schema(schema):
        raise broken_rule(f"is not a valid JSON Schema: {fault}")
    return schema


def options_of(function: object) -> dict[str, Any]:
    """What `@tool` was given."""
    return dict(getattr(function, _OPTIONS, {}))


def set_options(function: object, options: dict[str, Any]) -> None:
    setattr(function, _OPTIONS, options)


def name_of(entry: str | Callable[..., Any]) -> str:
    if isinstance(entry, str):
        return entry
    return str(options_of(entry).get("name") or getattr(entry, "__name__", type(entry).__name__))


def _text_or_function(value: Any) -> Any:
    if isinstance(value, str) or callable(value):
        return value
    raise broken_rule("should be a name")


Template = Annotated[str, templated()]
Schema = Annotated[dict[str, JsonValue], AfterValidator(_valid_schema), shown("fields")]
NameOrFunction = Annotated[
    str | Callable[..., Any],
    PlainValidator(_text_or_function, json_schema_input_type=str),
    PlainSerializer(name_of, when_used="json"),
]
