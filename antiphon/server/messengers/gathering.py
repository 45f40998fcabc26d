"""Gives a chat's messages to its session: those that follow each other quickly as one turn."""

import asyncio
import contextlib
import logging
import weakref
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Event
from antiphon.agents.flow.standing import Move
from antiphon.agents.session import MAX_MESSAGE_CHARACTERS, Session
from antiphon.agents.templates import render
from antiphon.channels.messengers.arrivals import Message
from antiphon.channels.messengers.messenger import Messenger
from antiphon.channels.served import Served
from antiphon.server.database.chats import Waiting, thread_of
from antiphon.server.messengers.chats import Chats
from antiphon.server.messengers.indicator import Typing
from antiphon.server.messengers.reading import Reader, Reading, as_turn, turn_away

log = logging.getLogger(__name__)

# Someone who never pauses is answered all the same.
_LONGEST = timedelta(seconds=15)


class Gathering:
    def __init__(self, chats: Chats, reader: Reader, typing: Typing) -> None:
        self._chats, self._rows, self._reader, self._typing = chats, chats.rows, reader, typing
        self._stirred: weakref.WeakValueDictionary[str, asyncio.Event] = weakref.WeakValueDictionary()

    def stir(self, thread: str) -> None:
        """More has come. Without this it is found when the wait is over."""
        if stirred := self._stirred.get(thread):
            stirred.set()

    async def take(self, served: Served, messenger: Messenger, thread: str, first: Waiting, tries: int) -> None:
        """That message, and those that join it."""
        message = first.arrival
        assert isinstance(message, Message)
        user, anew = message.user | {"chat": message.chat}, message.purpose == "start"
        session = await self._chats.session(served, first.channel, thread, user, first.key, anew=anew)
        released = await self._hear(served, messenger, thread, first)
        if (released and message.purpose == "open") or (anew and message.text == "/start" and await _opens(session)):
            await self._rows.take(first)
        elif released and session.log.standing.awaited_answer:
            await turn_away(session, first, None, "It cannot answer a question that was being held.", message.text)
            await self._rows.take(first)
        else:
            async with session.listening():
                await greet(session)
                self._typing.show(messenger, thread, session, message)
                await self._gather(served, messenger, thread, session, first, tries)

    async def _gather(
        self, served: Served, messenger: Messenger, thread: str, session: Session, first: Waiting, tries: int
    ) -> None:
        """The model begins at once, as on a call, so that the wait for more costs little or nothing."""
        stirred, readings = self._stirred.setdefault(thread, asyncio.Event()), dict[str, Reading]()
        gap, drafted = timedelta(milliseconds=messenger.settings.gather_ms), 0
        draft: Draft | None = None
        try:
            while True:
                stirred.clear()
                has_room = await self._read_on(served, messenger, thread, session, first, readings, tries)
                if not (taken := list(readings.values())):
                    return
                turn, last = as_turn(session, taken), taken[-1].waiting
                left = min(last.at + gap, first.at + _LONGEST) - datetime.now(UTC)
                if drafted != len(taken):
                    if draft:
                        draft.stop()
                    draft, drafted = session.draft(turn), len(taken)
                if left <= timedelta() or not has_room:
                    break
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(left.total_seconds()):
                        await stirred.wait()
            if last.key != first.key:
                await self._hear(served, messenger, thread, last)
                self._typing.show(messenger, thread, session, taken[-1].message)  # WhatsApp marks it as read.
            await session.take(turn, draft)
            draft = None
        finally:
            if draft:
                draft.stop()

    async def _read_on(
        self,
        served: Served,
        messenger: Messenger,
        thread: str,
        session: Session,
        first: Waiting,
        readings: dict[str, Reading],
        tries: int,
    ) -> bool:
        """Add what waits to `readings`, and return whether more could still join them."""
        for each in await self._rows.waiting(thread):
            if each.key in readings:
                continue
            if each.key != first.key and not _joins(each):
                return False
            if not (reading := await self._reader.read(served, messenger, session, each, tries)):
                await self._rows.take(each)
            elif _length([*readings.values(), reading]) > MAX_MESSAGE_CHARACTERS:
                return False
            else:
                readings[each.key] = reading
        return True

    async def _hear(self, served: Served, messenger: Messenger, thread: str, waiting: Waiting) -> int:
        if not messenger.window_s:
            return 0
        arrival = waiting.arrival
        assert isinstance(arrival, Message)
        alias = arrival.alias and thread_of(waiting.app, waiting.channel, arrival.alias)
        return await self._chats.heard(served, thread, arrival.sent_at, alias)


async def greet(session: Session) -> None:
    """While it is listening. The flow then starts with the user's message, and cannot take that for an answer."""
    standing = session.log.standing

    def greeting() -> list[Event]:
        if standing.move is not Move.GREET or standing.approach:
            return []
        text = render(session.app.greeting_text, standing.scope)
        return [AgentSaid(reply=session.id, agent=standing.place.agent, text=text)]

    try:
        await session.intervene(greeting)
    except AntiphonError as error:
        if error.code != "template_failed":
            raise
        log.warning("Session %s: %s", session.id, error)


async def _opens(session: Session) -> bool:
    """Whether it speaks first, or is over. If not, the agent has to be given something to answer."""
    await session.settle()
    return bool(session.log.standing.dialogue or session.ended)


def _joins(waiting: Waiting) -> bool:
    return isinstance(waiting.arrival, Message) and waiting.arrival.purpose == "talk"


def _length(readings: Sequence[Reading]) -> int:
    return sum(len(each.text) + 1 for each in readings) - 1
