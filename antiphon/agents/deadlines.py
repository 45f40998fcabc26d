"""What time alone does to a session: its timeout, the end of a `wait` step, and a takeover that lapses."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from antiphon.agents.events import Ended, Event, Failed, HandedBack, StepFinished, TakenOver
from antiphon.agents.flow.standing import Standing
from antiphon.agents.store import SessionRecord


def timeout_of(record: SessionRecord, standing: Standing) -> datetime | None:
    seconds = standing.app.timeout_s
    return record.created_at + timedelta(seconds=seconds) if seconds else None


def lapse_of(takeover: TakenOver, standing: Standing) -> datetime | None:
    seconds = takeover.lapses_s if takeover.operator else standing.app.operator_wait_s
    return takeover.at + timedelta(seconds=seconds) if seconds else None


def next_deadline(record: SessionRecord, standing: Standing) -> datetime | None:
    return min((at for at, _ in _deadlines(record, standing)), default=None)


def overdue(record: SessionRecord, standing: Standing) -> list[Event]:
    """What is to be stored now. The timeout goes first."""
    return next((events for at, events in _deadlines(record, standing) if at <= datetime.now(UTC)), [])


def _deadlines(record: SessionRecord, standing: Standing) -> Iterator[tuple[datetime, list[Event]]]:
    if standing.ended:
        return
    if at := timeout_of(record, standing):
        message = f"The time limit of {standing.app.timeout_s:g} s has been reached."
        yield at, [Failed(code="timeout", message=message), Ended(reason="timeout")]
    if (pause := standing.place.pause) and pause.until:
        until, following = pause.until.isoformat(timespec="seconds"), standing.app.steps[pause.step].next
        yield pause.until, [StepFinished(step=pause.step, status="done", output=until, next=following)]
    if standing.takeover and (at := lapse_of(standing.takeover, standing)):
        yield at, [HandedBack(operator=standing.takeover.operator)]
