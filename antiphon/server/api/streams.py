"""Answers that are sent a piece at a time, to a reader who may leave or stop reading."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator

from aiohttp import web

from antiphon.channels.outbox import SEND_S
from antiphon.server.api.operations import EVENT_STREAM

LULL = b":\n\n"
"""A comment among events. Proxies close a response that stays silent."""


async def send(
    request: web.Request, response: web.StreamResponse, pieces: AsyncGenerator[bytes | memoryview]
) -> web.StreamResponse:
    try:
        await response.prepare(request)
        async with contextlib.aclosing(pieces):
            async for piece in pieces:
                async with asyncio.timeout(SEND_S):
                    await response.write(piece)
    except OSError:  # The reader has gone, or has stopped reading.
        drop(request)
    return response


async def send_events(request: web.Request, events: AsyncGenerator[bytes]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
    response.content_type, response.charset = EVENT_STREAM, "utf-8"
    return await send(request, response, events)


def event(kind: str, ascii_json: str) -> bytes:
    """In ASCII, since common readers also break lines at U+2028 and U+0085."""
    return f"event: {kind}\ndata: {ascii_json}\n\n".encode()


def drop(request: web.Request) -> None:
    if request.transport:
        request.transport.abort()
