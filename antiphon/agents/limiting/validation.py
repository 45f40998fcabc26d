"""JSON Schema validators that answer to a meter, and match patterns in linear time where that can be done."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from pydantic_core import SchemaError, SchemaValidator, core_schema
from referencing import Registry

from antiphon.agents.limiting.meter import current
from antiphon.agents.models.protocol import Json

# jsonschema does the work of these by itself, out of the meter's sight.
_UNMETERED = ("patternProperties", "unevaluatedProperties", "unevaluatedItems")


def validator_of(schema: Json) -> Any:
    """Use it inside `metered()`."""
    kind = _metered(validators.validator_for(schema, Draft202012Validator))
    # A `$ref` back to `$schema` would bring back the plain validator. With an empty registry, a `$ref` fetches nothing.
    return kind({key: each for key, each in schema.items() if key != "$schema"}, registry=Registry())


def bounded(schema: Json) -> Json:
    """Without the rules that a meter could not stop. It blocks while it compiles patterns."""

    def kept(value: Any) -> Any:
        if isinstance(value, list):
            return [kept(each) for each in value]
        if not isinstance(value, dict):
            return value
        dropped = {*_UNMETERED, "$schema"} | ({"additionalProperties"} if "patternProperties" in value else set())
        if isinstance(pattern := value.get("pattern"), str) and not _linear(pattern):
            dropped.add("pattern")
        return {key: kept(each) for key, each in value.items() if key not in dropped}

    return dict(kept(schema)) | {key: each for key, each in schema.items() if key == "$schema"}


@functools.lru_cache(128)
def _linear(pattern: str) -> SchemaValidator | None:
    """Python's own engine backtracks, for years on some patterns. Pydantic's does not, and so takes fewer."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError:
        return None


@functools.cache
def _metered(kind: Any) -> Any:
    def ticking(keyword: str, check: Callable[..., Any]) -> Callable[..., Any]:
        def run(validator: Any, rule: Any, value: Any, schema: Json) -> Iterator[ValidationError]:
            current.get().tick()
            if keyword == "pattern" and isinstance(value, str) and (linear := _linear(rule)):
                if not linear.isinstance_python(value):
                    yield ValidationError(f"{value!r} does not match {rule!r}")
            else:
                yield from check(validator, rule, value, schema) or ()

        return run

    checks = {keyword: ticking(keyword, check) for keyword, check in kind.VALIDATORS.items()}
    return validators.extend(kind, checks)  # type: ignore[no-untyped-call]
