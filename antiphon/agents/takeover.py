"""An operator's part in a conversation: taking it over, replying, and handing it back."""

import uuid

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Event, HandedBack, TakenOver
from antiphon.agents.session import Session


async def take_over(
    session: Session, operator: str, lapses_s: float | None = None, *, shown_as: str | None = None
) -> None:
    """It stops the agent's reply. Another operator may take over in turn."""

    def events() -> list[Event]:
        _check_open(session)
        takeover = session.log.standing.takeover
        return [] if takeover and takeover.operator == operator else [_taking(session, operator, shown_as, lapses_s)]

    await session.intervene(events, stop=True)


async def reply(
    session: Session, operator: str, text: str, message_id: str | None, *, shown_as: str | None = None
) -> None:
    """A known id does nothing. The first reply claims a conversation that an agent has passed on."""
    reply_id = f"operator_{message_id or uuid.uuid4().hex}"
    said = AgentSaid(reply=reply_id, agent=operator, shown_as=shown_as, text=text, operator=True)
    is_new = False

    def events() -> list[Event]:
        nonlocal is_new
        if any(getattr(each, "reply", None) == said.reply for each in session.log.standing.dialogue):
            return []
        _check_open(session)
        if not (takeover := session.log.standing.takeover):
            raise AntiphonError("not_pending", "An agent has this conversation; take it over first.")
        is_new = True
        return [said] if takeover.operator else [_taking(session, operator, shown_as), said]

    await session.intervene(events)
    if is_new:
        session.read_aloud(text)


async def hand_back(session: Session, operator: str, note: str) -> None:
    def events() -> list[Event]:
        _check_open(session)
        return [HandedBack(operator=operator, note=note)] if session.log.standing.takeover else []

    await session.intervene(events)


def _taking(session: Session, operator: str, shown_as: str | None, lapses_s: float | None = None) -> TakenOver:
    takeover = session.log.standing.takeover
    return TakenOver(
        operator=operator, shown_as=shown_as, reason=takeover.reason if takeover else "", lapses_s=lapses_s
    )


def _check_open(session: Session) -> None:
    if session.log.standing.is_run:
        raise AntiphonError("forbidden", "A run has no user to talk to.")
    if session.ended:
        raise AntiphonError("session_ended", "This session has ended.")
