"""An operation of the API, declared once for both its route and the OpenAPI document."""

import asyncio
import contextlib
import inspect
import itertools
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Literal

from aiohttp import hdrs, web
from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.channels import http, wire
from antiphon.server.api.access import CALLER, Caller, Scope
from antiphon.server.api.bodies import Refusal

ROOT = "/api/v1"
EVENT_STREAM, BYTES, WAV, YAML = "text/event-stream", "application/octet-stream", "audio/wav", "application/yaml"
CSV = "text/csv"
IDEMPOTENCY_KEY = "Idempotency-Key"
COOKIE, CONSOLE_HEADER = "antiphon", "Antiphon-Console"
_RECHECK_S = 5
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


@dataclass(frozen=True)
class Operation:
    """The handler takes the request, and `body` and `query` if they are declared. Its docstring describes it."""

    method: str
    path: str
    handler: Callable[..., Awaitable[BaseModel | web.StreamResponse]]
    answer: type[BaseModel] | None = None
    status: int = 200
    body: type[BaseModel] | None = None
    query: type[BaseModel] | None = None
    takes: str | None = None
    gives: str | None = None
    """This and `takes` are media types other than JSON."""
    keyed: Literal["required", "optional"] | None = None
    """Whether it takes an idempotency key."""
    needs: Scope | Literal["caller"] | None = field(kw_only=True)
    """`caller` for any user or key of the company, and None if it is open to anyone."""
    most_bytes: int = http.MAX_JSON_BYTES
    """Of its JSON body."""

    @property
    def is_plain_get(self) -> bool:
        """Whether a link, an `<audio>` or an `EventSource` may ask for it, none of which can send a header."""
        return self.method == "GET" and self.gives is not None


def routes(
    operations: Sequence[Operation],
    own_operations: Callable[[web.Request], Sequence[Operation]],
    identify: Callable[[web.Request, Operation], Awaitable[Caller]],
    prefix: str,
) -> list[web.RouteDef]:
    """`own_operations` gives the same ones, in the same order, of the company that a request is for."""

    async def openapi(_: web.Request) -> web.Response:
        return web.json_response(await asyncio.to_thread(document, operations))

    async def protocol(_: web.Request) -> web.Response:
        return web.json_response(wire.json_schema())

    async def unknown(request: web.Request) -> web.Response:
        message = f"There is no such `{request.method}` operation; {ROOT}/openapi.json lists them."
        return http.refusal(AntiphonError("unknown_route", message))

    async def admit(request: web.Request, operation: Operation) -> Caller:
        caller = await identify(request, operation)
        if operation.needs and operation.needs != "caller":
            caller.require(operation.needs)
        return caller

    @contextlib.asynccontextmanager
    async def while_admitted(request: web.Request, operation: Operation) -> AsyncIterator[None]:
        """Or a stream would outlast the sign-in or the key that opened it."""

        async def recheck() -> None:
            with contextlib.suppress(AntiphonError):
                while True:
                    await asyncio.sleep(_RECHECK_S)
                    await admit(request, operation)
            if request.transport:
                request.transport.close()

        rechecking = asyncio.create_task(recheck())
        try:
            yield
        finally:
            rechecking.cancel()
            await asyncio.wait([rechecking])

    def route(index: int, declared: Operation) -> web.RouteDef:
        async def handle(request: web.Request) -> web.StreamResponse:
            try:
                if (operation := own_operations(request)[index]).needs:
                    request[CALLER] = await admit(request, operation)
                if operation.keyed == "required" and not request.headers.get(IDEMPOTENCY_KEY):
                    raise AntiphonError(
                        "bad_frame", f"Send an `{IDEMPOTENCY_KEY}` header, and the same one on a retry."
                    )
                given: dict[str, BaseModel] = {}
                if operation.query:
                    given["query"] = http.validated(operation.query, dict(request.query))
                if operation.body:
                    given["body"] = await http.read_json(request, operation.body, operation.most_bytes)
                is_endless = operation.is_plain_get and operation.gives == EVENT_STREAM
                async with while_admitted(request, operation) if is_endless else contextlib.nullcontext():
                    answer = await operation.handler(request, **given)
            except AntiphonError as error:
                return http.refusal(error)
            if isinstance(answer, BaseModel):
                answer = web.json_response(text=answer.model_dump_json(), status=operation.status)
            if operation.needs and not answer.prepared:  # A proxy may cache what a cookie was given, unlike a key.
                answer.headers.setdefault(hdrs.CACHE_CONTROL, "no-store")
            return answer

        return web.route(declared.method, prefix + ROOT + declared.path, handle)

    described = [web.get(f"{prefix}{ROOT}/openapi.json", openapi), web.get(f"{prefix}{ROOT}/protocol.json", protocol)]
    return [
        *described,
        *itertools.starmap(route, enumerate(operations)),
        web.route("*", f"{prefix}{ROOT}/{{rest:.*}}", unknown),
    ]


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
