"""Describes the API's operations as an OpenAPI document."""

import inspect
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from antiphon.agents.models.protocol import Json
from antiphon.server.api.bodies import Refusal
from antiphon.server.api.operations import (
    BYTES,
    CONSOLE_HEADER,
    COOKIE,
    CSV,
    EVENT_STREAM,
    IDEMPOTENCY_KEY,
    WAV,
    YAML,
    Operation,
)

_SECURITY = {
    "key": {"type": "http", "scheme": "bearer"},
    "cookie": {
        "type": "apiKey",
        "in": "cookie",
        "name": COOKIE,
        "description": f"Set by signing in, and named `{COOKIE}-COMPANY` for a company other than the default one. "
        f"It counts only with the header `{CONSOLE_HEADER}: 1`, except in a GET of a file or a stream.",
    },
}
_OTHER_CONTENT = {
    BYTES: {},
    WAV: {},
    YAML: {},
    EVENT_STREAM: {"schema": {"type": "string", "description": "Each event is JSON, and is named by its type."}},
    CSV: {},
}


def document(operations: Sequence[Operation]) -> Json:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(Refusal, "serialization")]
    models += [(each.body, "validation") for each in operations if each.body]
    models += [(each.answer, "serialization") for each in operations if each.answer]
    references, shared = models_json_schema(list(dict.fromkeys(models)), ref_template="#/components/schemas/{model}")

    def content(model: type[BaseModel] | None, mode: JsonSchemaMode, other: str | None = None) -> dict[str, Any]:
        as_json = {"application/json": {"schema": references[model, mode]}} if model else {}
        return as_json | ({other: _OTHER_CONTENT[other]} if other else {})

    paths: Json = {}
    for each in operations:
        summary, _, more = (inspect.getdoc(each.handler) or "").partition("\n\n")
        answered, taken = (
            content(each.answer, "serialization", each.gives),
            content(each.body, "validation", each.takes),
        )
        paths.setdefault(each.path, {})[each.method.lower()] = (
            {
                "operationId": each.handler.__name__,
                "summary": summary,
                "description": more,
                "parameters": _parameters(each),
                "responses": {
                    str(each.status): {"description": "Done.", "content": answered},
                    "default": {"description": "Refused.", "content": content(Refusal, "serialization")},
                },
            }
            | ({"requestBody": {"required": True, "content": taken}} if taken else {})
            | ({"security": [{way: [each.needs] * (each.needs != "caller")} for way in _SECURITY if each.needs]})
        )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Antiphon", "version": version("antiphon")},
        "servers": [{"url": "."}],
        "security": [{"key": []}],
        "paths": paths,
        "components": {"schemas": shared["$defs"], "securitySchemes": _SECURITY},
    }


def _parameters(operation: Operation) -> list[Json]:
    query = operation.query.model_json_schema() if operation.query else {}
    texts = dict.fromkeys(re.findall(r"\{(\w+)\}", operation.path), "path")
    texts |= {IDEMPOTENCY_KEY: "header"} if operation.keyed else {}
    return [
        {
            "name": name,
            "in": place,
            "required": place == "path" or operation.keyed == "required",
            "schema": {"type": "string"},
        }
        for name, place in texts.items()
    ] + [
        {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
        for name, schema in query.get("properties", {}).items()
    ]
