"""Makes the API's operations into routes, which admit a caller and check a request before its handler gets it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from aiohttp import hdrs, web
from pydantic import BaseModel

from antiphon.agents.errors import AntiphonError
from antiphon.channels import http, wire
from antiphon.server.api.access import CALLER, Caller
from antiphon.server.api.openapi import document
from antiphon.server.api.operations import EVENT_STREAM, IDEMPOTENCY_KEY, ROOT, Operation

_RECHECK_S = 5

Identify = Callable[[web.Request, Operation], Awaitable[Caller]]


def routes(
    operations: Sequence[Operation],
    own_operations: Callable[[web.Request], Sequence[Operation]],
    identify: Identify,
    prefix: str,
) -> list[web.RouteDef]:
    """`own_operations` gives the same ones, in the same order, of the company that a request is for."""

    async def openapi(_: web.Request) -> web.Response:
        return web.json_response(await asyncio.to_thread(document, operations))

    def route(index: int, declared: Operation) -> web.RouteDef:
        async def handle(request: web.Request) -> web.StreamResponse:
            try:
                return await _answer(request, own_operations(request)[index], identify)
            except AntiphonError as error:
                return http.refusal(error)

        return web.route(declared.method, prefix + ROOT + declared.path, handle)

    return [
        web.get(f"{prefix}{ROOT}/openapi.json", openapi),
        web.get(f"{prefix}{ROOT}/protocol.json", _protocol),
        *(route(index, declared) for index, declared in enumerate(operations)),
        web.route("*", f"{prefix}{ROOT}/{{rest:.*}}", _unknown),
    ]


async def _protocol(_: web.Request) -> web.Response:
    return web.json_response(wire.json_schema())


async def _unknown(request: web.Request) -> web.Response:
    message = f"There is no such `{request.method}` operation; {ROOT}/openapi.json lists them."
    return http.refusal(AntiphonError("unknown_route", message))


async def _answer(request: web.Request, operation: Operation, identify: Identify) -> web.StreamResponse:
    if operation.needs:
        request[CALLER] = await _admit(request, operation, identify)
    given = await _read(request, operation)
    is_endless = operation.is_plain_get and operation.gives == EVENT_STREAM
    async with _while_admitted(request, operation, identify) if is_endless else contextlib.nullcontext():
        answer = await operation.handler(request, **given)
    if isinstance(answer, BaseModel):
        answer = web.json_response(text=answer.model_dump_json(), status=operation.status)
    if operation.needs and not answer.prepared:  # A proxy may cache what a cookie was given, unlike a key.
        answer.headers.setdefault(hdrs.CACHE_CONTROL, "no-store")
    return answer


async def _read(request: web.Request, operation: Operation) -> dict[str, BaseModel]:
    if operation.keyed == "required" and not request.headers.get(IDEMPOTENCY_KEY):
        raise AntiphonError("bad_frame", f"Send an `{IDEMPOTENCY_KEY}` header, and the same one on a retry.")
    given: dict[str, BaseModel] = {}
    if operation.query:
        given["query"] = http.validated(operation.query, dict(request.query))
    if operation.body:
        given["body"] = await http.read_json(request, operation.body, operation.most_bytes)
    return given


async def _admit(request: web.Request, operation: Operation, identify: Identify) -> Caller:
    caller = await identify(request, operation)
    if operation.needs and operation.needs != "caller":
        caller.require(operation.needs)
    return caller


@contextlib.asynccontextmanager
async def _while_admitted(request: web.Request, operation: Operation, identify: Identify) -> AsyncIterator[None]:
    """Or a stream would outlast the sign-in or the key that opened it."""

    async def recheck() -> None:
        with contextlib.suppress(AntiphonError):
            while True:
                await asyncio.sleep(_RECHECK_S)
                await _admit(request, operation, identify)
        if request.transport:
            request.transport.close()

    rechecking = asyncio.create_task(recheck())
    try:
        yield
    finally:
        rechecking.cancel()
        await asyncio.wait([rechecking])
