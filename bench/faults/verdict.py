"""Holds what clients and the ledger saw against what the servers stored."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

from bench.faults.record import Json, Record, answer_to

CONFIRMED = ("pay", "transfer")
_SAID = ("seq", "type", "id", "text", "call", "status", "approved", "arguments")


def breaches(record: Record) -> list[str]:
    return [*record.stuck, *_of_messages(record), *_of_writes(record), *_of_runs(record), *_of_ticks(record)]


def outcomes(record: Record) -> dict[str, str]:
    """Each call's last status."""
    frames = (frame for session in record.sessions.values() for frame in session["events"])
    return {frame["call"]: frame["status"] for frame in frames if frame["type"] == "tool"}


def ticks(record: Record) -> Counter[float]:
    triggers = (session["trigger"] for session in record.sessions.values())
    return Counter(datetime.fromisoformat(each["time"]).timestamp() for each in triggers if "time" in each)


def _of_messages(record: Record) -> Iterator[str]:
    def log_of(session: str) -> list[Json]:
        return list(record.sessions.get(session, {}).get("events", []))

    for session, frame in record.frames:
        if not any(all(each.get(key) == frame.get(key) for key in _SAID) for each in log_of(session)):
            yield f"lost: session {session} was sent {frame}, which its log does not hold"
    for session, message in record.messages:
        if (stored := sum(each["type"] == "user" and each["id"] == message for each in log_of(session))) != 1:
            yield f"stored {stored} times: message {message} of session {session}"
        answers = (each for each in log_of(session) if each["type"] == "agent" and not each["interrupted"])
        if (answered := sum(each["text"] == answer_to(message) for each in answers)) != 1:
            yield f"answered {answered} times: message {message} of session {session}"


def _of_writes(record: Record) -> Iterator[str]:
    statuses, ran = outcomes(record), {each.call for each in record.executions}
    # By what was asked for rather than by call, so that a second call for the same thing counts too.
    for (tool, ref), times in Counter((each.tool, each.arguments["ref"]) for each in record.executions).items():
        if times > 1:
            yield f"run {times} times: `{tool}` for {ref}"
    for each in record.executions:
        decision = record.decisions.get(each.call)
        if each.tool in CONFIRMED and not (decision and decision.approved and decision.at <= each.at):
            yield f"run unconfirmed: {each}"
        elif decision and decision.arguments != each.arguments:
            yield f"run with other arguments than {decision.arguments}: {each}"
        is_later = each.tool == "tick" and each.at > record.read_at
        if statuses.get(each.call) not in ("done", "unknown") and not is_later:
            yield f"run, but logged as {statuses.get(each.call)}: {each}"
    for call, status in statuses.items():
        if status == "running" or (status == "done" and call not in ran):
            yield f"logged as {status}, wrongly: call {call}"
    for call, decision in record.decisions.items():
        if statuses.get(call) not in (("done", "unknown") if decision.approved else ("declined",)):
            yield f"{'approved' if decision.approved else 'refused'}, but logged as {statuses.get(call)}: call {call}"


def _of_runs(record: Record) -> Iterator[str]:
    stored = defaultdict[str, set[str]](set)
    for run, session in record.sessions.items():
        if session["trigger"].get("type") == "api":
            stored[session["trigger"]["input"]["ref"]].add(run)
        if session["channel"] == "run" and not session["ended"]:
            yield f"not ended: run {run}"
    for key, told in record.runs.items():
        if len(told) != 1 or stored[key] != told:
            yield f"not one run: the key {key} gave {sorted(told)}, and {sorted(stored[key])} are stored"


def _of_ticks(record: Record) -> Iterator[str]:
    fired = ticks(record)
    for tick in sorted({*fired, *record.ticks_owed}):
        if fired[tick] != 1:
            yield f"fired {fired[tick]} times: the tick at {tick:.0f}"
