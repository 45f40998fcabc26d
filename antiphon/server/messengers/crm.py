"""Copies conversations into amoCRM, and lets a manager's reply there take one over."""

import contextlib
import functools

from antiphon.agents import events as logged
from antiphon.agents import takeover
from antiphon.agents.app.messengers import CHATS
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment, Event
from antiphon.agents.session import Session
from antiphon.channels.messengers import telling
from antiphon.channels.messengers.amocrm.chats_api import MOST_IN_TEXT, ChatsApi
from antiphon.channels.messengers.arrivals import ManagerMessage
from antiphon.channels.messengers.client import RefusedError
from antiphon.channels.messengers.text import Rich, plain, split, verbatim
from antiphon.channels.served import Served
from antiphon.server.database.chats import Waiting, thread_of
from antiphon.server.messengers.chats import Chats
from antiphon.server.messengers.links import link_to
from antiphon.server.messengers.platforms import Platforms
from antiphon.server.messengers.posting import answering, post

_FROM_CRM = "amocrm_"


class Crm:
    """Its coroutines raise `LaterError`, and can be called again for the same thing."""

    def __init__(self, chats: Chats, platforms: Platforms) -> None:
        self._chats, self._platforms = chats, platforms

    async def copy(self, served: Served, session: Session, event: Event) -> None:
        api, record = self._platforms.amocrm(served), session.record
        about = session.log.events[event.about - 1] if isinstance(event, logged.Receipt) else event
        if own := _id_in_crm(about):
            if isinstance(event, logged.Receipt) and event.status != "unknown":
                await _report(api, own, None if event.status == "sent" else event.cause)
            elif record.channel not in CHATS:
                await _report(api, own, None)
            return
        author, words = _as_written(session, event)
        contents: list[str | tuple[Attachment, str]] = [plain(piece) for piece in split(words, MOST_IN_TEXT)]
        for file in getattr(event, "files", ()):
            link = link_to(served, session, file)
            contents.append((file, link) if link else f"📎 {file.name}")
        conversation = f"{record.channel}:{record.user['chat']}" if record.channel in CHATS else session.id
        parts = [
            functools.partial(
                api.copy,
                conversation,
                record.user,
                f"{session.id}-{event.seq}-{number}",
                event.at,
                content,
                author=author,
                silent=not _wants_a_manager(session, event),
            )
            for number, content in enumerate(contents)
        ]
        await post(self._chats.rows, session, event.seq, thread_of(record.app, "amocrm", conversation), parts)

    async def take(self, served: Served, waiting: Waiting) -> None:
        api, message, fault = self._platforms.amocrm(served), waiting.arrival, None
        assert isinstance(message, ManagerMessage)
        hands_back = message.text.strip().casefold() == api.settings.hand_back.strip().casefold()
        try:
            new_id = waiting.key if message.text.strip() and not hands_back else None
            session = await self._session(served, api, message.chat, new_id)
            if hands_back:
                await takeover.hand_back(session, message.name, "")
            elif not message.text.strip():
                fault = "Only text and files can be sent to this user."
            else:
                await takeover.take_over(session, message.name, api.settings.hand_back_after_s)
                await takeover.reply(session, message.name, message.text, _FROM_CRM + message.id)
        except AntiphonError as error:
            if error.code not in ("unknown_session", "session_ended"):
                raise
            fault = "This conversation has ended, or did not begin in this channel."
        if fault or hands_back:  # Any other is reported once it has been sent on.
            with contextlib.suppress(RefusedError), answering(waiting):
                await api.report(message.id, fault)
        await self._chats.rows.take(waiting)

    async def _session(self, served: Served, api: ChatsApi, conversation: str, new_id: str | None) -> Session:
        """With no `new_id` none is begun, since that would greet the user."""
        channel, _, chat = conversation.partition(":")
        known = channel in CHATS and await self._chats.rows.chat(thread_of(served.app.name, channel, chat))
        if known and getattr(served.app.channels, channel):
            session = await (
                self._chats.session_with(served, channel, chat, new_id)
                if new_id
                else served.sessions.resume(known.session, None)
            )
        else:
            session = await served.sessions.resume(conversation, None)
        if session.record.channel not in api.settings.channels:
            raise AntiphonError("unknown_session", "That conversation is not copied.")
        return session


async def _report(api: ChatsApi, message_id: str, fault: str | None) -> None:
    with contextlib.suppress(RefusedError):  # The message has been deleted there.
        await api.report(message_id, fault)


def _id_in_crm(event: Event) -> str | None:
    prefix, reply = f"operator_{_FROM_CRM}", event.reply if isinstance(event, logged.AgentSaid) else ""
    return reply.removeprefix(prefix) if reply.startswith(prefix) else None


def _as_written(session: Session, event: Event) -> tuple[str | None, Rich]:
    """Its author, unless that is the user, and its words. Those in brackets are for the manager alone."""
    app = session.app
    match event:
        case logged.UserSaid():
            return None, verbatim(event.text)
        case logged.Decided(by="user"):
            return None, verbatim(app.phrase("yes" if event.approved else "no"))
        case logged.AgentSaid():
            return event.agent or app.name, telling.words_for(session, event)
        case logged.TakenOver():
            return app.name, verbatim(f"[{app.phrase('person_wanted')} {event.reason}".rstrip() + "]")
        case logged.HandedBack():
            return app.name, verbatim(f"[{app.phrase('handed_back')}]")
        case logged.Receipt(status="failed" | "held"):
            return app.name, verbatim(f"[{app.phrase('not_delivered')} {event.cause}]")
    return app.name, telling.words_for(session, event)


def _wants_a_manager(session: Session, event: Event) -> bool:
    """Only these notify: a conversation's first message, a request for a person, and what is written to a person."""
    if not isinstance(event, logged.UserSaid):
        return isinstance(event, logged.TakenOver)
    earlier = session.log.events[: event.seq - 1]
    turns = (each for each in reversed(earlier) if isinstance(each, logged.TakenOver | logged.HandedBack))
    return isinstance(next(turns, None), logged.TakenOver) or not any(
        isinstance(each, logged.UserSaid) for each in earlier
    )
