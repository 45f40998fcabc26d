"""Gives each of Salesbot's requests its one answer, which holds all that has not been told yet."""

import asyncio
import contextlib
from dataclasses import dataclass

from antiphon.agents.events import Event, Receipt, ToolChanged
from antiphon.agents.jobs import is_told
from antiphon.agents.session import Session
from antiphon.channels.messengers import telling
from antiphon.channels.messengers.arrivals import Message
from antiphon.channels.messengers.client import Leaving
from antiphon.channels.messengers.text import plain
from antiphon.channels.served import Served
from antiphon.server.database.chats import Waiting
from antiphon.server.messengers.chats import Chats
from antiphon.server.messengers.gathering import greet
from antiphon.server.messengers.platforms import Platforms
from antiphon.server.messengers.posting import answering, note, post
from antiphon.server.messengers.reading import Reader, as_turn, stored_as

_REPLY_S = 120


@dataclass(frozen=True)
class Salesbot:
    chats: Chats
    platforms: Platforms
    reader: Reader

    async def take(self, served: Served, thread: str, waiting: Waiting) -> None:
        """Raises `LaterError`. The bot in the CRM stays paused until it is answered, so it always is."""
        scenario, message = self.platforms.salesbot(served), waiting.arrival
        assert isinstance(message, Message)
        session = await self.chats.current(served, thread)
        if not (session and stored_as(session, waiting)):
            session = await self._accept(served, thread, waiting, message)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_REPLY_S):
                await session.settle()
        told = {each.about for each in session.log.events if isinstance(each, Receipt)}
        untold = [each for each in session.log.events if is_told(each) and each.seq not in told]
        reply = "\n\n".join(filter(None, (_words(session, each) for each in untold)))
        status = _status(session, reply)

        async def send(leaving: Leaving) -> str:
            assert message.answer_to
            with answering(waiting):
                return await scenario.resume(message.answer_to, reply, status, leaving)

        stored = stored_as(session, waiting)
        assert stored
        outcomes = await post(self.chats.rows, session, stored.seq, thread, [send])
        for event in untold:
            if event.at <= outcomes[0].at:  # After a crash, there may be more than was sent.
                await note(session, event, outcomes, always=True)
        await self.chats.rows.take(waiting)

    async def _accept(self, served: Served, thread: str, waiting: Waiting, message: Message) -> Session:
        user = message.user | {"chat": message.chat}
        session = await self.chats.session(served, waiting.channel, thread, user, waiting.key)
        async with session.listening():
            await greet(session)
            if reading := await self.reader.read(served, None, session, waiting, 0):
                # It stays in the inbox until it has been answered.
                await session.take(as_turn(session, [reading]).model_copy(update={"arrivals": ()}), None)
        return session


def _words(session: Session, event: Event) -> str:
    files = event.files if isinstance(event, ToolChanged) else ()
    unsent = [f"{session.app.phrase('file_not_sent')} {file.name}" for file in files]
    return "\n".join(unsent) or plain(telling.words_for(session, event))


def _status(session: Session, reply: str) -> str:
    if session.ended or session.log.standing.takeover:
        return "ended" if session.ended else "operator"
    return "ok" if reply else "silent"
