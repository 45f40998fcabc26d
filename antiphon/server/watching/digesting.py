"""Works out a session's digest, and its new words, from the events that have come since the last."""

from antiphon.agents import events as logged
from antiphon.agents.events import Event
from antiphon.agents.models.protocol import Json
from antiphon.agents.sessions import RUN
from antiphon.server.archive import trigger_of
from antiphon.server.background.runs import run_of
from antiphon.server.database.digests import Digest, Kind, Lag
from antiphon.server.watching import wording

_SPEECH = (logged.UserSaid, logged.AgentSaid, logged.ConfirmationAsked)
_ACTIVITY = (*_SPEECH, logged.TakenOver, logged.HandedBack, logged.Decided, logged.Failed, logged.TurnedAway)
_MORE_THAN_A_VISIT = (logged.UserSaid, logged.TurnedAway, logged.Approached, logged.Triggered, logged.TakenOver)


def digest_of(lag: Lag) -> tuple[Digest, str]:
    record, earlier, events = lag.record, lag.digest, lag.events
    through = events[-1].seq if events else earlier.through if earlier else 0
    own: Json = {"session": record.id, "company": lag.company, "app": record.app, "channel": record.channel}
    if record.channel == RUN:
        run, trigger = run_of(record, events), trigger_of(events)
        about = run.model_dump(mode="json", include={"ended_at"})
        about |= {"trigger": {"type": trigger.get("type", "api"), "name": trigger.get("name")}}
        return Digest(**own, through=through, kind="run", state=run.status, at=record.created_at, shown=about), ""

    lines = [line for event in events if (line := line_of(event))]
    waits = record.operator == "" or lag.awaits_approval
    state = "ended" if record.outcome else "waiting" if waits else "taken_over" if record.operator else "open"
    visit = (not earlier or earlier.kind == "visit") and not any(isinstance(e, _MORE_THAN_A_VISIT) for e in events)
    kind: Kind = "visit" if visit and not waits else "conversation"
    times = [earlier.at if earlier else record.created_at, *(e.at for e in events if isinstance(e, _ACTIVITY))]
    shown = lines[-1] | {"text": wording.excerpt(lines[-1]["text"])} if lines else earlier.shown if earlier else {}
    texts = [*([] if earlier else [record.id, *wording.names_of(record.user)]), *(line["text"] for line in lines)]
    return Digest(**own, through=through, kind=kind, state=state, at=max(times), shown=shown), wording.words_of(texts)


def line_of(event: Event) -> Json | None:
    if not isinstance(event, _SPEECH):
        return None
    if isinstance(event, logged.UserSaid):
        return {"by": "user", "text": " ".join([event.text, *(file.name for file in event.files)])}
    by = "operator" if getattr(event, "operator", False) else "agent"
    return {"by": by, "text": event.text} if event.text else None
