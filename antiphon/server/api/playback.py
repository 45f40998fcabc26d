"""Sends a recording from wherever it is, whole or the range of it that a player asks for."""

import asyncio

from aiohttp import hdrs, web

from antiphon.agents.errors import AntiphonError
from antiphon.server.api import streams
from antiphon.server.api.operations import WAV
from antiphon.server.recordings import Recording
from antiphon.server.storage.keeping import Storage

_HEADERS = {"Content-Type": WAV, "Cache-Control": "no-store", "Accept-Ranges": "bytes"}


async def play(request: web.Request, recording: Recording, storage: Storage | None) -> web.StreamResponse:
    if not storage or await asyncio.to_thread(recording.path.exists):
        return web.FileResponse(recording.path, headers=_HEADERS)
    try:
        size = await storage.objects.size(recording.key)
    except AntiphonError as error:
        if error.code == "unknown_file":
            raise AntiphonError("unknown_file", "This recording has not come from its call's node yet.") from None
        raise
    try:
        start, stop, _ = request.http_range.indices(size)
    except ValueError:
        start = stop = 0
    if start >= stop and hdrs.RANGE in request.headers:
        return web.Response(status=416, headers={hdrs.CONTENT_RANGE: f"bytes */{size}"})
    response = web.StreamResponse(headers=_HEADERS)
    response.content_length = stop - start
    if hdrs.RANGE in request.headers:
        response.set_status(206)
        response.headers[hdrs.CONTENT_RANGE] = f"bytes {start}-{stop - 1}/{size}"
    try:
        await streams.send(request, response, storage.objects.stream(recording.key, start, stop))
    except AntiphonError:  # A player asks again for the rest.
        streams.drop(request)
    return response
