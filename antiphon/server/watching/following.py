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
from antiphon.server.host import Host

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


async def follow(archive: Archive, session_id: str, after: int, host: Host) -> AsyncGenerator[list[Json]]:
    """What has happened since that event, then what happens; and an empty list every few seconds if nothing does.

    Raises with `unknown_session` once it has been deleted.
    """
    loop, stirred, news = asyncio.get_running_loop(), asyncio.Event(), list[Event | Notice]()
    followed: Session | None = None
    showing, look_at, is_held, on_call_elsewhere = _Showing(after), 0.0, False, False

    def hear(item: Event | Notice) -> None:
        """The notices of another node come by the ear, whether or not the session is in memory."""
        if isinstance(item, logged.Logged) or (followed and followed.log.hold.mine):
            news.append(item)
            stirred.set()

    def written(session: str) -> None:
        """A write means that it has come into memory, and that a reply may follow."""
        if session == session_id and not followed:
            stirred.set()

    with contextlib.ExitStack() as always, contextlib.ExitStack() as in_memory:
        archive.store.followers.add(written)
        always.callback(archive.store.followers.discard, written)
        (stopping := asyncio.create_task(host.stopping.wait())).add_done_callback(lambda _: stirred.set())
        always.callback(stopping.cancel)
        ear = always.enter_context(host.overhearing.of(session_id, stirred.set))
        while not host.stopping.is_set():
            stirred.clear()
            stored, overheard = list[Event](), ear.take()
            was_held = is_held = is_held or ear.has_news or bool(overheard)
            is_behind = any(seq > showing.after for seq, _ in overheard)
            if loop.time() >= look_at or ear.has_news or is_behind or not (overheard or archive.live(session_id)):
                look_at, ear.has_news = loop.time() + _LOOK_EVERY_S, False
                await archive.record(session_id)
                if archive.store.node.id:
                    ear.ask()
                    is_held, on_call_elsewhere = await host.presence.of(session_id)
                if archive.store.node.id or not (archive.live(session_id) and not followed):
                    stored = await archive.store.read(archive.company, session_id, showing.after)
            if (live := archive.live(session_id)) is not followed:
                in_memory.close()
                news.clear()
                if followed := live:
                    for item in followed.replay(showing.after):
                        hear(item)
                    in_memory.enter_context(followed.log.followed_by(hear))
            shown = showing.of([*news, *stored], overheard)
            news.clear()
            if was_held and not (is_held or (followed and followed.replying)):
                shown.append({"type": "idle"})
            yield shown + showing.presence(on_call_elsewhere or bool(followed and followed.speaker))
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(look_at):
                    await stirred.wait()


class _Showing:
    """What a watcher has been shown, so that each thing comes once and in its place."""

    def __init__(self, after: int) -> None:
        self.after, self._said = after, ""
        self._on_call: bool | None = None

    def of(self, items: list[Event | Notice], overheard: list[tuple[int, Json]]) -> list[Json]:
        shown = self._following(overheard, self.after)
        for item in items:
            if not isinstance(item, logged.Logged):
                shown += _shown(item)
            elif item.seq == self.after + 1:  # Any other has been given; or follows a gap, which the store will fill.
                self.after, self._said = item.seq, item.reply if isinstance(item, logged.AgentSaid) else self._said
                shown += _shown(item) + self._following(overheard, item.seq)
        return shown

    def presence(self, on_call: bool) -> list[Json]:
        was, self._on_call = self._on_call, on_call
        return [{"type": "presence", "on_call": on_call}] * (was != on_call)

    def _following(self, overheard: list[tuple[int, Json]], seq: int) -> list[Json]:
        """Words that come after the whole of their reply are left out."""
        due = [frame for at, frame in overheard if at <= seq]
        del overheard[: len(due)]
        return [frame for frame in due if frame.get("reply") != self._said]


def _shown(item: Event | Notice) -> list[Json]:
    if isinstance(item, logged.Logged):
        return [item.model_dump(mode="json", include=fields)] if (fields := _SHOWN.get(type(item))) else []
    return [frame.model_dump(mode="json")] if (frame := frame_for(item)) else []
