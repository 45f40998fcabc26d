"""The audit trail of a session or a run: what ran, with what, with which result, and who decided."""

from collections.abc import Sequence
from typing import Any

from antiphon.agents import events as logged
from antiphon.agents.events import Event
from antiphon.agents.tools.builtin import ASK_USER
from antiphon.server.api.bodies import Decided, Entry


def audit_of(events: Sequence[Event]) -> list[Entry]:
    """A call or a message has one entry, at the place where it was made, which its later events complete."""
    entries: list[Entry] = []
    calls, messages = dict[str, Entry](), dict[int, Entry]()

    def add(event: Event, kind: Any, **fields: Any) -> Entry:
        entries.append(Entry(seq=event.seq, at=event.at, kind=kind, **fields))
        return entries[-1]

    for event in events:
        match event:
            case logged.StepFinished(status="failed", output=dict() as failure):
                add(event, "step", name=event.step, status="failed", input=event.input, error=failure["error"])
            case logged.StepFinished():
                status = "skipped" if event.status == "skipped" else "done"
                add(event, "step", name=event.step, status=status, input=event.input, output=event.output)
            case logged.StepRetried():
                add(event, "step", name=event.step, status="retried", error=event.error)
            case logged.ToolsRequested():
                for call in (each for each in event.calls if each.kind != "settled"):
                    made = {
                        "name": call.name,
                        "input": call.arguments,
                        "call": call.id,
                        "by": event.step or event.agent,
                    }
                    calls[call.id] = add(event, "tool", status="waiting", **made)
            case logged.Decided():
                calls[event.call].decision = Decided.model_validate(event)
            case logged.ToolChanged() if entry := calls.get(event.call):
                entry.status = event.status
                if event.status == "done":
                    entry.output = event.result or event.value
                else:
                    entry.error = event.result or None
            case logged.UserSaid():
                for entry in [each for each in calls.values() if (each.name, each.status) == (ASK_USER, "waiting")][:1]:
                    entry.status, entry.output = "done", event.text
            case logged.Posted():
                given = {"to": event.to, "text": event.text}
                messages[event.seq] = add(event, "message", name=event.channel, status="queued", input=given)
            case logged.Delivered():
                entry = messages[event.posted]
                entry.status, entry.output, entry.error = (
                    "failed" if event.error else "sent",
                    event.session,
                    event.error,
                )
            case logged.Receipt() if event.status != "sent" or event.about in messages:
                told = getattr(events[event.about - 1], "text", None)
                entry = messages.get(event.about) or add(event, "message", input={"text": told})
                entry.status, entry.error, messages[event.about] = event.status, event.cause or None, entry
            case logged.TurnedAway():
                add(event, "error", status="turned_away", input=event.written or None, error=event.cause)
            case logged.HandedOff():
                add(event, "handoff", name=event.agent)
            case logged.TakenOver():
                add(event, "takeover", by=event.operator, input=event.reason or None)
            case logged.HandedBack():
                add(event, "handback", by=event.operator, input=event.note or None)
            case logged.Failed():
                add(event, "error", status=event.code, error=event.cause or event.message)
            case logged.Ended():
                add(event, "end", status=event.reason)
    return entries
