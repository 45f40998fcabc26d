"""Follows a session, whether it is in memory, only stored or on another server, and sets nothing in motion."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator
from typing import Any

from antiphon.agents import events as logged
from antiphon.agents.events import Event, Notice
from antiphon.agents.models.protocol import Json
from antiphon.agents.session import Session
from antiphon.channels.websocket.frames import frame_for
from antiphon.server.archive import Archive

_LOOK_EVERY_S = 2
_CALL = {"__all__": {"id", "name", "arguments", "kind"}}
_FILES = {"__all__": {"id", "name", "type", "size"}}


def _fields(*names: str, **nested: Any) -> dict[str, Any]:
    return dict.fromkeys(("type", "seq", "at", *names), True) | nested


# Bound arguments, what a tool prepared, and whatever else is not listed stay on the server.
_SHOWN: dict[type, dict[str, Any]] = {
    logged.UserSaid: _fields("text", "spoken", "keyed", files=_FILES),
    logged.AgentSaid: _fields("reply", "agent", "text", "interrupted", "operator", "sources", "timing"),
    logged.ToolsRequested: _fields("agent", "parent", "step", calls=_CALL),
    logged.ConfirmationAsked: _fields("call", "tool", "text", "arguments", "by", "expires_at"),
    logged.QuestionHeard: _fields("call", "timing"),
    logged.QuestionCut: _fields("call", "timing"),
    logged.Decided: _fields("call", "approved", "by", "who", "via"),
    logged.ToolChanged: _fields("call", "name", "status", "result", "value", "cards", "sources", files=_FILES),
    logged.HandedOff: _fields("agent"),
    logged.StepFinished: _fields("step", "status"),
    logged.TakenOver: _fields("operator", "reason"),
    logged.HandedBack: _fields("operator", "note"),
    logged.Dialled: _fields("outcome", "cause"),
    logged.TurnedAway: _fields("text", "cause", "written"),
    logged.Receipt: _fields("about", "status", "cause"),
    logged.Stopped: _fields(),
    logged.Failed: _fields("code", "message", "cause"),
    logged.Ended: _fields("reason"),
}


async def follow(archive: Archive, session_id: str, after: int, stop: asyncio.Event) -> AsyncGenerator[list[Json]]:
    """What has happened since that event, then what happens; and an empty list every few seconds if nothing does.

    Raises with `unknown_session` once it has been deleted.
    """
    loop, stirred, news = asyncio.get_running_loop(), asyncio.Event(), list[Event | Notice]()
    followed: Session | None = None
    on_call, look_at = None, 0.0

    def hear(item: Event | Notice) -> None:
        news.append(item)
        stirred.set()

    def written(session: str) -> None:
        """A write means that it has come into memory, and that a reply may follow."""
        if session == session_id and not followed:
            stirred.set()

    with contextlib.ExitStack() as always, contextlib.ExitStack() as in_memory:
        archive.store.followers.add(written)
        always.callback(archive.store.followers.discard, written)
        (stopping := asyncio.create_task(stop.wait())).add_done_callback(lambda _: stirred.set())
        always.callback(stopping.cancel)
        while not stop.is_set():
            stirred.clear()
            stored: list[Event] = []
            if loop.time() >= look_at or not archive.live(session_id):
                look_at = loop.time() + _LOOK_EVERY_S
                await archive.record(session_id)
                if not (archive.live(session_id) and not followed):
                    stored = await archive.store.read(archive.company, session_id, after)
            if (live := archive.live(session_id)) is not followed:
                in_memory.close()
                if followed := live:
                    news[:] = followed.replay(after)
                    in_memory.enter_context(followed.log.followed_by(hear))
            shown: list[Json] = []
            for item in [*news, *stored]:
                if isinstance(item, logged.Logged):
                    if item.seq != after + 1:  # It has been given; or it follows a gap, which the store will fill.
                        continue
                    after = item.seq
                shown += _shown(item)
            news.clear()
            if on_call != (on_call := bool(followed and followed.speaker)):
                shown.append({"type": "presence", "on_call": on_call})
            yield shown
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(look_at):
                    await stirred.wait()


def _shown(item: Event | Notice) -> list[Json]:
    if isinstance(item, logged.Logged):
        return [item.model_dump(mode="json", include=fields)] if (fields := _SHOWN.get(type(item))) else []
    return [frame.model_dump(mode="json")] if (frame := frame_for(item)) else []
