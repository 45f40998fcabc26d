"""Tells a session's events to its user in a messenger, and its approvals to operators in Telegram."""

import asyncio
import functools
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TypeGuard

from antiphon.agents import events as logged
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment, ConfirmationAsked, Event
from antiphon.agents.flow.calls import Call, Phase
from antiphon.agents.session import Session
from antiphon.channels.messengers import telling, voice_notes
from antiphon.channels.messengers.client import LaterError, Leaving
from antiphon.channels.messengers.messenger import Document, Messenger, Part, Rewrite, Text, VoiceNote
from antiphon.channels.messengers.text import Rich, Run, split, verbatim
from antiphon.channels.served import Served
from antiphon.server.database.chats import thread_of
from antiphon.server.messengers.chats import Chats, thread_in
from antiphon.server.messengers.platforms import Platforms
from antiphon.server.messengers.posting import Send, note, post
from antiphon.server.messengers.window import Window, held_before

log = logging.getLogger(__name__)

_REWRITE = -1
_SYNTHESIS_S = 90


class Outbox:
    """Its coroutines raise `LaterError`, and can be called again for the same event."""

    def __init__(self, chats: Chats, platforms: Platforms, window: Window) -> None:
        self._rows, self._platforms, self._window = chats.rows, platforms, window

    async def tell(self, served: Served, session: Session, event: Event) -> None:
        messenger, chat = self._platforms.messenger(served, session.record.channel), session.record.user["chat"]
        if isinstance(event, logged.Decided | logged.ToolChanged):
            await self._close(messenger, session, session.log.standing.calls[event.call], "user", chat)
        parts = await self._parts(served, messenger, session, event, chat)
        if not parts or await self._window.holds(served, messenger, session, event):
            return
        # Their own jobs were queued when the user wrote, and so may be behind this one.
        for held in held_before(session, event) if messenger.window_s else ():
            await self._send(
                served, messenger, session, held, await self._parts(served, messenger, session, held, chat)
            )
        await self._send(served, messenger, session, event, parts)

    async def card(self, served: Served, session: Session, event: Event) -> None:
        """One operator's trouble does not keep it from the others."""
        assert isinstance(event, ConfirmationAsked | logged.Decided | logged.ToolChanged)
        bot, later = self._platforms.telegram(served), None
        for chat in [bot.settings.operators_chat] if bot.settings.operators_chat else bot.settings.operators.values():
            try:
                if isinstance(event, ConfirmationAsked):
                    parts = self._question(bot, session, event, chat)
                    await post(self._rows, session, event.seq, _thread(session, bot, event, chat), parts, whole=True)
                else:
                    await self._close(bot, session, session.log.standing.calls[event.call], "operator", chat)
            except LaterError as error:
                later = error
        if later:
            raise later

    async def _parts(
        self, served: Served, messenger: Messenger, session: Session, event: Event, chat: str
    ) -> list[Send]:
        if _asks_user(event):
            return self._question(messenger, session, event, chat)
        return await self._statement(served, messenger, session, event, chat)

    async def _send(
        self, served: Served, messenger: Messenger, session: Session, event: Event, parts: Sequence[Send]
    ) -> None:
        outcomes = await post(self._rows, session, event.seq, thread_in(session), parts, whole=_asks_user(event))
        await note(session, event, outcomes)
        if outcomes and outcomes[-1].status == "held":
            await self._window.shut(served, messenger, session, outcomes[-1])

    def _question(self, messenger: Messenger, session: Session, asked: ConfirmationAsked, chat: str) -> list[Send]:
        """Nothing if it has been settled, or put again, while it waited."""
        call = session.log.standing.calls[asked.call]
        if call.asked is not asked or call.phase not in (Phase.ASKED, Phase.ANSWERED) or _has_lapsed(asked):
            return []
        *opening, last = _pieces(messenger, session, asked)
        parts = [*map(Text, opening), Text(last, telling.buttons_for(session, asked))]
        return [functools.partial(messenger.send, chat, part) for part in parts]

    async def _close(self, messenger: Messenger, session: Session, call: Call, by: str, chat: str) -> None:
        """Replace the buttons of each time that it was asked by what came of it."""
        if not (messenger.rewrites and call.asked and call.asked.by == by):
            return
        for asked in session.log.events[call.batch.request.seq :]:
            if isinstance(asked, ConfirmationAsked) and asked.call == call.request.id:
                thread, pieces = _thread(session, messenger, asked, chat), _pieces(messenger, session, asked)
                for card in await self._rows.sent(
                    session=session.id, seq=asked.seq, thread=thread, part=len(pieces) - 1, status="sent"
                ):
                    outcome = Run(f"\n\n{telling.outcome_of(session.app, call, asked)[:100]}", frozenset({"italic"}))
                    send = functools.partial(messenger.send, chat, Rewrite(str(card.remote), (*pieces[-1], outcome)))
                    await post(self._rows, session, asked.seq, thread, [send], first=_REWRITE)

    async def _statement(
        self, served: Served, messenger: Messenger, session: Session, event: Event, chat: str
    ) -> list[Send]:
        async def send_file(file: Attachment, leaving: Leaving) -> str:
            part: Part = Text(verbatim(f"{session.app.phrase('file_not_sent')} {file.name}"))
            if messenger.takes(file):
                part = Document(file, await session.log.folder.read(file))
            return await messenger.send(chat, part, leaving)

        async def send_voice(said: logged.AgentSaid, leaving: Leaving) -> str:
            try:
                async with asyncio.timeout(_SYNTHESIS_S):
                    ogg = await voice_notes.spoken(said, await served.engines(), session)
            except (AntiphonError, TimeoutError) as error:
                log.warning("Session %s: a reply is sent as text alone: %r", session.id, error)
                return ""
            return await messenger.send(chat, VoiceNote(ogg), leaving) if ogg else ""

        pieces = await asyncio.to_thread(
            lambda: split(telling.words_for(session, event), messenger.most_in_text, messenger.size)
        )
        parts: list[Send] = [functools.partial(messenger.send, chat, Text(piece)) for piece in pieces]
        if isinstance(event, logged.ToolChanged):
            parts += [functools.partial(send_file, file) for file in event.files]
        if isinstance(event, logged.AgentSaid) and _is_spoken(messenger, session, event):
            parts.append(functools.partial(send_voice, event))
        return parts


def _asks_user(event: Event) -> TypeGuard[ConfirmationAsked]:
    return isinstance(event, ConfirmationAsked) and event.by == "user"


def _thread(session: Session, messenger: Messenger, asked: ConfirmationAsked, chat: str) -> str:
    """An operator may be the user too, and then gets two things for one event."""
    return thread_of(session.record.app, messenger.channel, chat if asked.by == "user" else f"{chat}/cards")


def _pieces(messenger: Messenger, session: Session, asked: ConfirmationAsked) -> Sequence[Rich]:
    words = telling.words_for(session, asked) if asked.by == "user" else telling.card_for(session, asked)
    return split(words, messenger.most_with_buttons, messenger.size)


def _has_lapsed(asked: ConfirmationAsked) -> bool:
    return asked.expires_at <= datetime.now(UTC)


def _is_spoken(messenger: Messenger, session: Session, said: logged.AgentSaid) -> bool:
    if (when := messenger.settings.voice_replies) == "never" or said.operator:
        return False
    earlier = (each for each in reversed(session.log.standing.dialogue) if each.seq < said.seq)
    in_kind = next((each.spoken for each in earlier if isinstance(each, logged.UserSaid)), False)
    return (in_kind or when == "always") and len(said.text) <= voice_notes.MAX_SPOKEN_CHARACTERS
