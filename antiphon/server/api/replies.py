"""What follows a person's message or decision, whole or as server-sent events."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator
from typing import Any

from aiohttp import hdrs, web

from antiphon.agents.events import Decided, Event, Idle, Notice, UserSaid
from antiphon.agents.session import Session
from antiphon.channels import wire
from antiphon.channels.websocket.frames import frame_for
from antiphon.server.api import streams
from antiphon.server.api.bodies import Reply
from antiphon.server.api.operations import EVENT_STREAM
from antiphon.server.archive import waiting

_KEEP_ALIVE_S = 15


async def answer(request: web.Request, session: Session, act: Event, *, stream: bool) -> Reply | web.StreamResponse:
    if stream or EVENT_STREAM in request.headers.get(hdrs.ACCEPT, ""):
        return await streams.send_events(request, _events(session, act.seq))
    return await whole(session, act.seq)


async def whole(session: Session, first: int) -> Reply:
    told: list[Any] = [frame async for frame in _following(session, first) if frame]
    frames = [frame for frame in told if getattr(frame, "seq", None)]
    last_words = told[-2:-1]  # A failure of the database is told, and cannot be stored.
    asked = [call.asked for call in session.log.standing.open.values() if call.asked and not call.decided]
    return Reply(
        text="\n\n".join(frame.text for frame in frames if isinstance(frame, wire.Agent) and frame.text),
        events=frames,
        confirmations=[] if session.ended else waiting(asked),
        error=next((frame for frame in reversed(frames + last_words) if isinstance(frame, wire.Error)), None),
        ended=session.ended,
    )


async def _events(session: Session, first: int) -> AsyncGenerator[bytes]:
    """The reply goes on if their reader leaves."""
    async with contextlib.aclosing(_following(session, first)) as frames:
        async for frame in frames:
            yield (
                streams.event(dict(frame)["type"], frame.model_dump_json(ensure_ascii=True)) if frame else streams.LULL
            )


async def _following(session: Session, first: int) -> AsyncGenerator[wire.Frame | None]:
    """From that event until the agent waits or a person acts again, so that a retry gets the same. None is a lull."""
    arrivals: asyncio.Queue[Event | Notice] = asyncio.Queue()
    for missed in [*session.replay(first - 1), *[Idle()] * session.idle]:
        arrivals.put_nowait(missed)
    with session.log.followed_by(arrivals.put_nowait):
        await session.advance()
        while True:
            try:
                async with asyncio.timeout(_KEEP_ALIVE_S):
                    item = await arrivals.get()
            except TimeoutError:
                yield None
                continue
            by_person = isinstance(item, UserSaid) or (isinstance(item, Decided) and item.via == "confirm")
            if isinstance(item, Idle) or (by_person and getattr(item, "seq", first) > first):
                yield wire.Idle()
                return
            if frame := frame_for(item):
                yield frame
