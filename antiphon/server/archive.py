"""Finds, reads and deletes sessions. It sets nothing in motion."""

import asyncio
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from antiphon.agents import events as logged
from antiphon.agents.app.settings import suggestion
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event
from antiphon.agents.models.protocol import Json
from antiphon.agents.session import Session
from antiphon.agents.sessions import ID
from antiphon.agents.store import SessionRecord
from antiphon.agents.tools.notary import Notary
from antiphon.channels import wire
from antiphon.channels.served import Served
from antiphon.channels.websocket.frames import frame_for
from antiphon.server.api import bodies
from antiphon.server.billing.books import Books
from antiphon.server.database.approvals import StoredApproval, find_approvals
from antiphon.server.database.sealing import open_callback
from antiphon.server.database.store import SqlStore
from antiphon.server.recordings import Recordings


class Archive:
    def __init__(self, apps: dict[str, Served], company: str, recordings: Recordings) -> None:
        self.apps, self.company, self.recordings = apps, company, recordings
        self.opened: SqlStore | None = None
        self.notary: Notary
        self.books: Books
        """These two are set when the store is opened."""

    @property
    def store(self) -> SqlStore:
        if not self.opened:
            raise AntiphonError("storage_failed", "The server is not running.")
        return self.opened

    def served(self, name: str) -> Served:
        if name not in self.apps:
            raise AntiphonError("unknown_app", f"There is no app `{name}`; {suggestion(name, self.apps)}")
        return self.apps[name]

    def live(self, session_id: str) -> Session | None:
        return next((live for served in self.apps.values() if (live := served.sessions.live(session_id))), None)

    async def record(self, session_id: str) -> SessionRecord:
        if not ID.fullmatch(session_id) or not (record := await self.store.load_session(self.company, session_id)):
            raise AntiphonError("unknown_session", "There is no session with that id.")
        return record

    async def callback_of(self, record: SessionRecord) -> Json | None:
        return record.callback and await asyncio.to_thread(open_callback, self.store.vault, record.callback)

    async def session(self, session_id: str) -> Session:
        """Brought into memory, for something to be done in it."""
        live = self.live(session_id)
        app = (live.record if live else await self.record(session_id)).app
        session = await self.served(app).sessions.resume(session_id, None)
        if session.log.standing.trigger.get("type") != "call":
            return session
        if session.log.hold.mine:
            ringing: object = live and not (live.speaker or live.ended)
        else:
            ringing = (call := call_of(session_id, session.log.events)) and call.status == "dialling"
        if ringing:
            raise AntiphonError("no_call", "This session's telephone call has not been answered yet.")
        return session

    async def approvals(self, **wanted: Any) -> list[bodies.Approval]:
        return [_approval(each) for each in await self.store.run(lambda db: find_approvals(db, self.company, **wanted))]

    async def approval(self, call: str) -> bodies.Approval:
        if not (ID.fullmatch(call.removeprefix("call_")) and (found := await self.approvals(call=call))):
            raise AntiphonError("unknown_approval", "No operator has been asked about that call.")
        return found[0]

    async def signed_record(self, approval: bodies.Approval) -> str | None:
        """From the log alone, since its app may be gone."""
        request, asked, decided = None, None, None
        for event in await self.store.read(self.company, approval.session):
            match event:
                case logged.ToolsRequested():
                    request = next((each for each in event.calls if each.id == approval.call), request)
                case logged.ConfirmationAsked(call=approval.call):
                    asked = event
                case logged.Decided(call=approval.call):
                    decided = event
        return self.notary.record_of(approval.app, approval.session, request, asked, decided) if request else None

    async def transcript(self, session_id: str, after: int = 0) -> bodies.Transcript:
        record = await self.record(session_id)
        events = await self.store.read(self.company, session_id)
        outcome = next((event.reason for event in events if isinstance(event, logged.Ended)), None)
        return bodies.Transcript(
            **bodies.Session.model_validate(record).model_dump(exclude={"outcome"}),
            outcome=outcome,
            trigger=trigger_of(events),
            vars=_variables(events),
            events=_shown(events[after:]),
            confirmations=waiting(events),
            ended=outcome is not None,
            call=call_of(session_id, events),
            recordings=[bodies.Recording.model_validate(each) for each in await self.recordings.of(session_id)],
        )

    async def delete(self, session_id: str) -> None:
        await self.record(session_id)
        await self.recordings.delete(session_id)  # First, so that a failure here can be tried again.
        await self.books.flush()  # Or a later run with this id could be given its prompts.
        if not self.live(session_id):
            await self.store.delete_session(self.company, session_id)
        if live := self.live(session_id):  # Also if it was resumed meanwhile.
            await live.erase()
            if call := self.apps[live.record.app].calls.hang_up(live):
                await asyncio.wait([call])
            await self.recordings.delete(session_id)


def waiting(events: Sequence[Event]) -> list[wire.Confirmation]:
    asked: dict[str, logged.ConfirmationAsked] = {}
    for event in events:
        if isinstance(event, logged.ConfirmationAsked):
            asked[event.call] = event
        elif isinstance(event, logged.Decided | logged.ToolChanged):
            asked.pop(event.call, None)
        elif isinstance(event, logged.Ended):
            return []
    return _shown(each for each in asked.values() if each.expires_at > datetime.now(UTC))


def trigger_of(events: Sequence[Event]) -> Json:
    return next((event.trigger for event in events if isinstance(event, logged.Triggered)), {})


def call_of(session_id: str, events: Sequence[Event]) -> bodies.Call | None:
    """None unless the session is an outbound call's."""
    if (trigger := trigger_of(events)).get("direction") != "outbound":
        return None
    dialled = next((event for event in reversed(events) if isinstance(event, logged.Dialled)), None)
    if ended := any(isinstance(event, logged.Ended) for event in events):
        dialled = dialled or logged.Dialled(outcome="unknown", cause="The server stopped while it was dialling.")
    return bodies.Call(
        id=session_id,
        to=trigger["to"],
        status="ended" if ended else "in_progress" if dialled else "dialling",
        outcome=dialled.outcome if dialled else None,
        cause=dialled.cause or None if dialled else None,
    )


def _approval(stored: StoredApproval) -> bodies.Approval:
    decided = stored.decided
    return bodies.Approval(
        **stored.asked.model_dump(include={"call", "tool", "text", "arguments", "expires_at"}),
        **{name: getattr(stored, name) for name in ("session", "app", "channel", "user", "status")},
        asked_at=stored.asked.at,
        operator=decided.who if decided else None,
        decided_at=decided.at if decided else None,
    )


def _shown(events: Iterable[Event]) -> list[Any]:
    return [frame for event in events if (frame := frame_for(event))]


def _variables(events: Sequence[Event]) -> Json:
    changing = logged.VarsGiven | logged.ToolChanged | logged.StepFinished | logged.Approached
    changes = (event.vars for event in events if isinstance(event, changing))
    latest = {name: value for change in changes for name, value in change.items()}
    return {name: value for name, value in latest.items() if value is not None}
