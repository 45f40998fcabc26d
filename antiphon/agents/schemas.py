"""Checks values against JSON Schemas."""

import json
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from jsonschema.exceptions import best_match
from referencing.exceptions import Unresolvable

from antiphon.agents.limiting.meter import OverLimitError, metered
from antiphon.agents.limiting.validation import validator_of
from antiphon.agents.models.protocol import Json


def fault_in_schema(schema: Json) -> str | None:
    if not isinstance(schema.get("$schema", ""), str):
        return "`$schema` should be the address of a draft"
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        return f"{error.json_path}: {error.message}"
    return None


def fault_in(value: Any, schema: Json) -> str | None:
    try:
        with metered():
            error = best_match(validator_of(schema).iter_errors(value))
    except (OverLimitError, RecursionError):
        return "it takes too long to check against the schema"
    except OverflowError:
        return "a number in it is too large"
    except Unresolvable as missing:
        return f"the schema refers to `{missing.ref}`, which it does not hold"
    if not error:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"`{place}`: {error.message[:300]}" if place else error.message[:300]


def normalised(arguments: Json, properties: Json) -> Json:
    """With the defaults filled in, without nulls, and with 5.0 as 5."""
    defaults = {name: each.get("default") for name, each in properties.items() if isinstance(each, dict)}
    given = {name: value for name, value in (defaults | arguments).items() if value is not None}
    return dict(json.loads(json.dumps(given), parse_float=lambda text: _whole_if_possible(float(text))))


def _whole_if_possible(number: float) -> float:
    return int(number) if number.is_integer() else number
