"""Checks values against JSON Schemas."""

from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from antiphon.agents.models.protocol import Json


def fault_in_schema(schema: Json) -> str | None:
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        return f"{error.json_path}: {error.message}"
    return None


def fault_in(value: Any, schema: Json) -> str | None:
    # With an empty registry, a `$ref` to another address is not fetched.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable as missing:
        return f"the schema refers to `{missing.ref}`, which it does not hold"
    if not error:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"`{place}`: {error.message[:300]}" if place else error.message[:300]
