"""Decides a confirmation by its button, if the right person has pressed it."""

import contextlib
from dataclasses import dataclass

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import ConfirmationAsked
from antiphon.agents.phrases import Phrase
from antiphon.agents.session import Session
from antiphon.channels.messengers import telling
from antiphon.channels.messengers.arrivals import Press
from antiphon.channels.messengers.client import PlatformError
from antiphon.channels.messengers.messenger import Messenger
from antiphon.channels.served import Served
from antiphon.server.database.chats import Waiting
from antiphon.server.messengers.chats import Chats, thread_in
from antiphon.server.messengers.indicator import Typing
from antiphon.server.messengers.reading import TOO_LATE, turn_away


@dataclass(frozen=True)
class Presses:
    chats: Chats
    typing: Typing

    async def take(self, served: Served, messenger: Messenger, thread: str, waiting: Waiting) -> None:
        press = waiting.arrival
        assert isinstance(press, Press)
        if messenger.window_s:
            await self.chats.heard(served, thread, press.sent_at, None)
        try:
            apology = await self._decide(served, messenger, thread, waiting, press)
        except AntiphonError as error:
            if error.code not in ("unknown_session", "not_pending"):
                raise
            apology = "closed"
        shown = True
        with contextlib.suppress(PlatformError):  # Telegram takes an answer only for a few seconds.
            shown = await messenger.acknowledge(press, served.app.phrase(apology) if apology else "")
        if apology and not shown and (session := await self.chats.current(served, thread)):
            await turn_away(session, waiting, apology, "A button was pressed that decides nothing.")
        await self.chats.rows.take(waiting)

    async def _decide(
        self, served: Served, messenger: Messenger, thread: str, waiting: Waiting, press: Press
    ) -> Phrase | None:
        if not (button := telling.read_button(press.data)) or waiting.at - press.sent_at > TOO_LATE:
            return "closed"
        approve, session_id, seq = button
        session = await served.sessions.resume(session_id, None)
        if not isinstance(asked := next(iter(session.log.events[seq - 1 : seq]), None), ConfirmationAsked):
            return "closed"
        operator = _operator(served, press) if asked.by == "operator" else None
        if not (operator if asked.by == "operator" else _is_its_user(session, waiting.channel, thread, press)):
            return "not_yours"
        if not telling.is_current(session.log.standing.calls[asked.call], asked):
            return "closed"
        await session.confirm(asked.call, approve, operator)
        if not operator:
            self.typing.show(messenger, thread, session, press)
        return None


def _operator(served: Served, press: Press) -> str | None:
    operators = telegram.operators if (telegram := served.app.channels.telegram) else {}
    return next((name for name, known in operators.items() if press.user["id"] == f"telegram:{known}"), None)


def _is_its_user(session: Session, channel: str, thread: str, press: Press) -> bool:
    record = session.record
    return record.channel == channel and (record.user["id"] == press.user["id"] or thread_in(session) == thread)
