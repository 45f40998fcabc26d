"""Which session a chat is in, and whether its user can be written to."""

import asyncio
import itertools
import weakref
from datetime import UTC, datetime, timedelta

from antiphon.agents import events as logged
from antiphon.agents.app.messengers import Chats as ChatSettings
from antiphon.agents.app.messengers import user_id
from antiphon.agents.errors import AntiphonError
from antiphon.agents.jobs import telling
from antiphon.agents.models.protocol import Json
from antiphon.agents.session import Session
from antiphon.agents.store import Job
from antiphon.agents.tools.confirmation import is_late
from antiphon.channels.served import Served
from antiphon.server.database.chats import HELD_FOR, ChatRows, thread_of


class Chats:
    def __init__(self, rows: ChatRows) -> None:
        self.rows = rows
        self._locks: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()

    def lock(self, thread: str) -> asyncio.Lock:
        """One node does all deliveries, so this need not be in the database."""
        return self._locks.setdefault(thread, asyncio.Lock())

    async def current(self, served: Served, thread: str) -> Session | None:
        """It may have ended."""
        return await served.sessions.resume(chat.session, None) if (chat := await self.rows.chat(thread)) else None

    async def session(
        self, served: Served, channel: str, thread: str, user: Json, new_id: str, *, anew: bool = False
    ) -> Session:
        """The one in which the chat goes on. If it has to be a new one, `new_id` keeps a retry from opening two."""
        async with self.lock(thread):
            if last := await self.current(served, thread):
                stale = _is_stale(last, getattr(served.app.channels, channel))
                if not last.ended and (last.id == new_id or not (anew or stale)):
                    return last
                await last.end("restarted" if anew else "expired")
                # A person stays the same user, whichever of their addresses the platform shows.
                user = last.record.user | user | {key: last.record.user[key] for key in ("id", "chat")}
            try:
                session, _ = await served.sessions.open(channel, user, session_id=new_id)
            except AntiphonError as error:
                if error.code != "session_conflict":
                    raise
                if (session := await served.sessions.resume(new_id, None)).ended:
                    session, _ = await served.sessions.open(channel, user)
            await self.rows.link(thread, session.id)
            return session

    async def session_with(
        self, served: Served, channel: str, chat: str, new_id: str, *, anew: bool = False
    ) -> Session:
        """For someone other than the user who has something to say in that chat."""
        user = {"id": user_id(channel, chat), "chat": chat}
        user |= {"phone": f"+{chat}"} if channel == "whatsapp" and chat.isdecimal() else {}
        return await self.session(served, channel, thread_of(served.app.name, channel, chat), user, new_id, anew=anew)

    async def heard(self, served: Served, thread: str, at: datetime, alias: str | None) -> int:
        """The user has written. Returns how many messages were being held for that, which are now on their way."""
        async with self.lock(thread):
            chat, jobs = await self.rows.chat(thread), await self.held(served, thread)
            at = max(at, chat.heard_at or at) if chat else at
            await self.rows.release(thread, jobs, heard_at=at, **{"alias": alias} if alias else {})
            return len(jobs)

    async def held(self, served: Served, thread: str) -> list[Job]:
        jobs, since = [], datetime.now(UTC) - HELD_FOR
        for sent in await self.rows.sent(thread=thread, status="held"):
            session = await served.sessions.resume(sent.session, None)
            if (event := session.log.events[sent.seq - 1]).at > since:
                jobs.append(telling(session.record, event))
        return sorted(set(jobs), key=lambda job: (job.stamp, job.seq))


def thread_in(session: Session) -> str:
    return thread_of(session.record.app, session.record.channel, session.record.user["chat"])


def _is_stale(session: Session, settings: ChatSettings) -> bool:
    """A session keeps the agents that it began with, and its history only grows, so a chat cannot stay in one."""
    events, standing, pause = session.log.events, session.log.standing, session.log.standing.place.pause
    silence = (now := datetime.now(UTC)) - (events[-1].at if events else session.record.created_at)
    if not settings.fresh_after_s or silence < timedelta(seconds=settings.fresh_after_s):
        return False
    since_user = itertools.takewhile(lambda event: not isinstance(event, logged.UserSaid), reversed(events))
    awaits_answer = any(
        isinstance(event, logged.Approached | logged.TakenOver) or getattr(event, "status", None) == "held"
        for event in since_user
    )
    # No job marks the end of a question to the user, so one that has lapsed may still be open.
    awaits_call = standing.open and not (standing.question and is_late(standing.question, now))
    return not (awaits_answer or awaits_call or standing.takeover or (pause and pause.until))
