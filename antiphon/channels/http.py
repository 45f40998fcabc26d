"""Request bodies within limits, and refusals, for every HTTP route."""

import asyncio
import math
from typing import TypeVar

from aiohttp import hdrs, web
from aiohttp.http_exceptions import HttpProcessingError
from pydantic import BaseModel, ValidationError

from antiphon.agents.errors import AntiphonError, Code
from antiphon.channels.websocket import frames

M = TypeVar("M", bound=BaseModel)

TRANSFER_S = 300
MAX_JSON_BYTES = 256_000
_STATUS: dict[Code, int] = {
    "unauthorised": 401,
    "spending_limit": 402,
    "forbidden": 403,
    "unknown_app": 404,
    "unknown_approval": 404,
    "unknown_file": 404,
    "unknown_route": 404,
    "unknown_session": 404,
    "not_found": 404,
    "in_use": 409,
    "key_reused": 409,
    "name_taken": 409,
    "version_conflict": 409,
    "not_pending": 409,
    "session_conflict": 409,
    "session_ended": 409,
    "too_large": 413,
    "rate_limited": 429,
    "model_unavailable": 503,
    "server_full": 503,
    "speech_unavailable": 503,
    "storage_failed": 503,
}


def refusal(error: AntiphonError) -> web.Response:
    body = frames.error_frame(error).model_dump(exclude={"type"}) | error.details
    response = web.json_response(body, status=_STATUS.get(error.code, 400))
    if error.retry_after:
        response.headers[hdrs.RETRY_AFTER] = str(math.ceil(error.retry_after))
    if error.code == "unauthorised":
        response.headers[hdrs.WWW_AUTHENTICATE] = "Bearer"
    return response


def bearer(request: web.Request) -> str:
    scheme, _, token = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def check_size(size: int, most: int, what: str) -> None:
    if size > most:
        limit = f"{most / 10**6:g} MB" if most >= 10**6 else f"{most / 1000:g} kB"
        limit = limit if most % 2**20 else f"{most // 2**20} MiB"
        raise AntiphonError("too_large", f"{what} may hold {limit}.")


async def read_body(request: web.Request, most: int, what: str) -> bytes:
    check_size(request.content_length or 0, most, what)
    if request.headers.get(hdrs.CONTENT_ENCODING, "identity") != "identity":
        raise AntiphonError("bad_frame", f"{what} should be sent without `Content-Encoding`.")
    body = bytearray()
    try:
        async with asyncio.timeout(TRANSFER_S):
            async for chunk in request.content.iter_any():
                body += chunk
                check_size(len(body), most, what)
    except (OSError, HttpProcessingError, web.RequestPayloadError):
        raise AntiphonError("bad_frame", f"{what} was cut off, or took more than {TRANSFER_S} s.") from None
    return bytes(body)


async def read_json(request: web.Request, model: type[M], most: int = MAX_JSON_BYTES) -> M:
    """An empty body is an empty object."""
    return validated(model, frames.decode(await read_body(request, most, "A request") or b"{}"))


def validated(model: type[M], fields: object) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        faults = [f"`{'.'.join(map(str, each['loc']))[:100] or 'body'}`: {each['msg']}." for each in error.errors()[:3]]
        raise AntiphonError("bad_frame", " ".join(faults)) from None
