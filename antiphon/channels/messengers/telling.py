"""The words in which a session's events are told to a user or an operator who has only a messenger."""

import json
import re

from antiphon.agents import events as logged
from antiphon.agents.app.definition import App
from antiphon.agents.events import ConfirmationAsked, Event
from antiphon.agents.flow.calls import Call
from antiphon.agents.flow.questions import worded
from antiphon.agents.phrases import apology_for
from antiphon.agents.session import Session
from antiphon.channels.messengers.messenger import Button
from antiphon.channels.messengers.text import Rich, Run, from_markdown, verbatim

_BUTTON = re.compile("([yn]):([0-9a-f]{32}):([1-9][0-9]{0,8})")


def words_for(session: Session, event: Event) -> Rich:
    """Only an agent's own words are read as Markdown. Empty if there is nothing to say."""
    app = session.app
    match event:
        case logged.AgentSaid(operator=False):
            return from_markdown(event.text)
        case logged.AgentSaid() | logged.TurnedAway():
            return verbatim(event.text)
        case ConfirmationAsked():
            return verbatim(worded(event, app.language_code) if event.by == "user" else app.phrase("operator"))
        case logged.TakenOver(operator=None):
            before = [each for each in session.log.standing.dialogue if each.seq < event.seq][-1:]
            agent_said_so = before and isinstance(before[0], logged.AgentSaid)
            return () if agent_said_so else verbatim(app.phrase("person_wanted"))
        case logged.Failed():
            return verbatim(event.message if event.cause else app.phrase(apology_for(event.code)))
    return ()


def card_for(session: Session, asked: ConfirmationAsked) -> Rich:
    """For an operator. The arguments are JSON, so that no value can pass for another line of the card."""
    user = session.record.user
    about = [session.record.app, asked.tool, *(str(user[key]) for key in ("name", "id", "phone") if user.get(key))]
    arguments = json.dumps(asked.arguments, ensure_ascii=False, indent=1)
    return (
        Run(" ".join(" · ".join(about).split()), frozenset({"bold"})),
        Run(f"\n{asked.text}\n"),
        *[Run(arguments, frozenset({"pre"}))] * bool(asked.arguments),
    )


def outcome_of(app: App, call: Call, asked: ConfirmationAsked) -> str:
    if not (decided := call.decided) or decided.via == "unclear" or not is_current(call, asked):
        return app.phrase("closed")
    if decided.by == "user":
        return f"{'✓' if decided.approved else '✗'} {app.phrase('yes' if decided.approved else 'no')}"
    return (
        f"{'✓' if decided.approved else '✗'} {app.phrase('approved' if decided.approved else 'refused')}: {decided.who}"
    )


def is_current(call: Call, asked: ConfirmationAsked) -> bool:
    """A question that is put again may have changed, and the first one's buttons are then not for it."""
    return bool(call.asked and (call.asked.text, call.asked.prepared) == (asked.text, asked.prepared))


def buttons_for(session: Session, asked: ConfirmationAsked) -> tuple[Button, Button]:
    app, by_user = session.app, asked.by == "user"
    yes, no = app.phrase("yes" if by_user else "approve"), app.phrase("no" if by_user else "refuse")
    return Button(yes, f"y:{session.id}:{asked.seq}"), Button(no, f"n:{session.id}:{asked.seq}")


def read_button(data: str) -> tuple[bool, str, int] | None:
    """Whether it approves, its session, and the `seq` of its question."""
    found = _BUTTON.fullmatch(data)
    return (found[1] == "y", found[2], int(found[3])) if found else None
