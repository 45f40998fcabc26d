"""Holds messages for a user who has not written for too long, and asks them to with a template."""

import dataclasses
import functools
import logging
from datetime import UTC, datetime, timedelta

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event, Receipt
from antiphon.agents.session import Session
from antiphon.agents.templates import render
from antiphon.channels.messengers import telling
from antiphon.channels.messengers.arrivals import Bounce
from antiphon.channels.messengers.client import Leaving, RefusedError
from antiphon.channels.messengers.messenger import Knock, Messenger
from antiphon.channels.messengers.text import plain
from antiphon.channels.served import Served
from antiphon.server.database.chats import HELD_FOR, Sent
from antiphon.server.messengers.chats import Chats, thread_in
from antiphon.server.messengers.posting import note_receipt, post

log = logging.getLogger(__name__)

_KNOCK = -2
_HELD = "It waits for the user to write, as they have not for 24 hours"


class Window:
    def __init__(self, chats: Chats) -> None:
        self._chats, self._rows = chats, chats.rows

    async def holds(self, served: Served, messenger: Messenger, session: Session, event: Event) -> bool:
        """Whether it has to wait, in which case it has been put by."""
        if not messenger.window_s:
            return False
        async with self._chats.lock(thread := thread_in(session)):
            chat, now = await self._rows.chat(thread), datetime.now(UTC)
            if chat and chat.heard_at and now < chat.heard_at + timedelta(seconds=messenger.window_s):
                return False
            gone = await self._rows.sent(session=session.id, seq=event.seq, thread=thread)
            part = 1 + max((each.part for each in gone if each.part >= 0 and each.status != "held"), default=-1)
            await self._rows.write(Sent(session.id, event.seq, thread, part, now, "held", cause=_HELD))
        await self._knock(served, messenger, session, event)
        return True

    async def shut(self, served: Served, messenger: Messenger, session: Session, sent: Sent) -> None:
        """The platform has refused that part, by its own count of the hours."""
        async with self._chats.lock(sent.thread):
            await self._rows.write(dataclasses.replace(sent, status="held"))
            if (chat := await self._rows.chat(sent.thread)) and chat.heard_at and chat.heard_at > sent.at:
                await self._rows.release(
                    sent.thread, await self._chats.held(served, sent.thread), heard_at=chat.heard_at
                )
                return
            await self._rows.change(sent.thread, heard_at=None)
        await self._knock(served, messenger, session, session.log.events[sent.seq - 1])

    async def bounce(self, served: Served, messenger: Messenger, sent: Sent, bounce: Bounce) -> None:
        session = await served.sessions.resume(sent.session, None)
        event, sent = session.log.events[sent.seq - 1], dataclasses.replace(sent, cause=bounce.cause)
        log.warning("Session %s: %s", session.id, bounce.cause)
        if bounce.closed and sent.part != _KNOCK:
            await self.shut(served, messenger, session, sent)
            return
        await self._rows.write(dataclasses.replace(sent, status="failed"))
        if sent.part == _KNOCK:
            await self._rows.change(sent.thread, knocked_at=None)
            await _note_held(session, event, f"The template failed: {bounce.cause}")
        else:
            await note_receipt(session, event, Receipt(about=event.seq, status="failed", cause=bounce.cause))

    async def _knock(self, served: Served, messenger: Messenger, session: Session, event: Event) -> None:
        """At most once a window, since each is charged for."""
        template, trouble = getattr(messenger.settings, "template", None), "The app has no `template` to ask them to"
        if template:
            async with self._chats.lock(f"{thread_in(session)}/knock"):
                trouble = await self._knock_once(messenger, session, event, template.parameters)
        await _note_held(session, event, trouble)

    async def _knock_once(self, messenger: Messenger, session: Session, event: Event, parameters: list[str]) -> str:
        chat, now = await self._rows.chat(thread := thread_in(session)), datetime.now(UTC)
        if chat and chat.knocked_at and now < chat.knocked_at + timedelta(seconds=messenger.window_s or 0):
            return ""
        send = functools.partial(_send_template, messenger, session, event, parameters)
        [sent] = await post(self._rows, session, event.seq, thread, [send], first=_KNOCK)
        if sent.status in ("failed", "held"):
            return f"The template failed: {sent.cause}"
        await self._rows.change(thread, knocked_at=now)
        return ""


def held_before(session: Session, event: Event) -> list[Event]:
    """Its session's earlier messages that were held, and have neither gone since nor become too old."""
    events, since = session.log.events, datetime.now(UTC) - HELD_FOR
    latest = {each.about: each.status for each in events if isinstance(each, Receipt)}
    held = (events[seq - 1] for seq in sorted(latest) if latest[seq] == "held" and seq < event.seq)
    return [each for each in held if each.at > since]


async def _send_template(
    messenger: Messenger, session: Session, event: Event, parameters: list[str], leaving: Leaving
) -> str:
    scope = session.log.standing.scope | {"text": plain(telling.words_for(session, event))}
    try:
        knock = Knock([render(each, scope) for each in parameters])
    except AntiphonError as error:
        raise RefusedError(error.message) from None
    return await messenger.send(session.record.user["chat"], knock, leaving)


async def _note_held(session: Session, event: Event, trouble: str) -> None:
    if trouble:
        log.warning("Session %s: a message is held until the user writes. %s", session.id, trouble)
    cause = f"{_HELD}. {trouble}" if trouble else _HELD
    await note_receipt(session, event, Receipt(about=event.seq, status="held", cause=cause))
