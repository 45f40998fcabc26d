"""The work that events leave for the durable queue. It is stored with them, so a crash cannot part the two."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal

from antiphon.agents import events as logged
from antiphon.agents.app.messengers import CHATS
from antiphon.agents.deadlines import lapse_of, timeout_of
from antiphon.agents.events import Event
from antiphon.agents.flow.standing import Standing
from antiphon.agents.store import Job, SessionRecord


def first_jobs(record: SessionRecord, standing: Standing) -> list[Job]:
    deadline = timeout_of(record, standing)
    return [
        *[Job("start", record.id)] * standing.is_run,
        *([Job(_advancing(standing), record.id, at=deadline)] if deadline else []),
    ]


def jobs_for(record: SessionRecord, standing: Standing, events: Sequence[Event]) -> Iterator[Job]:
    """`standing` is as it was before those events."""
    for event in events:
        about = record.id, event.seq, event.at.timestamp()
        if wakes_at := _wakes_at(record, standing, event):
            yield Job(_advancing(standing), *about, wakes_at)
        if isinstance(event, logged.Posted):
            yield Job("send", *about, lane=f"{record.app}/{event.channel}/{event.to}")
        if isinstance(event, logged.Ended) and standing.app.webhook:
            yield Job("report", *about)
        if record.callback and _changes_run(event):
            yield Job("callback", *about)
        if standing.app.operator_webhook and _concerns_operators(standing, event):
            yield Job("notify", *about)
        yield from _for_messengers(record, standing, event)


def telling(record: SessionRecord, event: Event) -> Job:
    """A chat keeps its order from one session to the next."""
    return Job("tell", record.id, event.seq, event.at.timestamp(), lane=_chat_lane(record))


def is_told(event: Event) -> bool:
    """Whether a user in a messenger gets a message for it."""
    match event:
        case logged.AgentSaid():
            return bool(event.text.strip())
        case logged.ToolChanged():
            return bool(event.files)
        case logged.TakenOver():
            return not event.operator
        case logged.Failed():
            return event.code not in ("timeout", "app_changed", "cancelled")  # These answer no message.
    return isinstance(event, logged.ConfirmationAsked | logged.TurnedAway)


def _for_messengers(record: SessionRecord, standing: Standing, event: Event) -> Iterator[Job]:
    about, channels = (record.id, event.seq, event.at.timestamp()), standing.app.channels
    closed = _closed_question(standing, event)
    if record.channel in CHATS and (is_told(event) or (closed and closed.by == "user")):
        yield telling(record, event)
    question = event if isinstance(event, logged.ConfirmationAsked) else closed
    if channels.telegram and channels.telegram.operators and question and question.by == "operator":
        yield Job("card", *about)
    if channels.amocrm and record.channel in channels.amocrm.channels and _is_copied(standing, event):
        yield Job("copy", *about, lane=_chat_lane(record) if record.channel in CHATS else "")


def _chat_lane(record: SessionRecord) -> str:
    return f"{record.app}/{record.channel}/{record.user['chat']}"


def _closed_question(standing: Standing, event: Event) -> logged.ConfirmationAsked | None:
    call = standing.calls.get(event.call) if isinstance(event, logged.Decided | logged.ToolChanged) else None
    return call.asked if call and not call.decided else None


def _is_copied(standing: Standing, event: Event) -> bool:
    """A greeting that nobody answers is no lead."""
    if isinstance(event, logged.UserSaid):
        return not event.keyed  # It may be a PIN.
    pressed = isinstance(event, logged.Decided) and event.via == "confirm"
    if not (is_told(event) or pressed or isinstance(event, logged.Receipt | logged.HandedBack)):
        return False
    return bool(standing.approach or standing.takeover) or any(
        isinstance(each, logged.UserSaid) for each in standing.dialogue
    )


def _advancing(standing: Standing) -> Literal["resume", "advance"]:
    return "resume" if standing.is_run else "advance"


def _wakes_at(record: SessionRecord, standing: Standing, event: Event) -> datetime | None:
    """Only where no user is there whose return would take the session up again."""
    match event:
        case logged.Paused():
            return event.until
        case logged.TakenOver():
            return lapse_of(event, standing)
        case logged.AgentSaid(operator=True) if standing.takeover and standing.takeover.lapses_s:
            return event.at + timedelta(seconds=standing.takeover.lapses_s)
        case logged.ConfirmationAsked() if standing.is_run or event.by == "operator":
            return event.expires_at
        case logged.Decided(by="operator") | logged.HandedBack():
            return event.at
        case logged.Decided() | logged.UserSaid() if standing.is_run or record.channel in CHATS:
            return event.at
    return None


def _changes_run(event: Event) -> bool:
    asks = isinstance(event, logged.AgentSaid) and event.asks
    return bool(asks or getattr(event, "question", None)) or isinstance(event, logged.ConfirmationAsked | logged.Ended)


def _concerns_operators(standing: Standing, event: Event) -> bool:
    match event:
        case logged.ConfirmationAsked() | logged.Decided():
            return event.by == "operator"
        case logged.ToolChanged(status="expired"):
            call = standing.calls[event.call]
            return bool(call.asked and call.asked.by == "operator" and not call.decided)
        case logged.UserSaid() | logged.Ended():
            return standing.takeover is not None
    return isinstance(event, logged.TakenOver | logged.HandedBack)
