"""The rows of messengers' chats, and of the messages that come from them and go to them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel

from antiphon.agents.store import Job
from antiphon.channels.messengers.arrivals import Arrival
from antiphon.server.database.fingerprints import fingerprint
from antiphon.server.database.inserting import insert_into
from antiphon.server.database.store import SqlStore, in_utc
from antiphon.server.database.tables import chats, inbox, outbox
from antiphon.server.database.writing import take_from_inbox, upsert

# WhatsApp delivers a message again for seven days.
_KEYS_KEPT = timedelta(days=8)
HELD_FOR = timedelta(days=7)
_READ_AT_ONCE = 100
# Mobile numbers in Mexico, Argentina and Brazil have a digit that WhatsApp shows or not, however they were dialled.
_SPARE_DIGIT = re.compile(r"(?<=^52)1(?=\d{10}$)|(?<=^54)9(?=\d{10}$)|(?<=^55\d\d)9(?=[6-9]\d{7}$)")

Status = Literal["sent", "held", "failed", "unknown"]


class Waiting(BaseModel):
    app: str
    channel: str
    arrival: Arrival
    at: datetime
    """When it was stored."""

    @property
    def key(self) -> str:
        return fingerprint(self.app, self.channel, self.arrival.type, self.arrival.id)


@dataclass(frozen=True)
class Chat:
    session: str
    heard_at: datetime | None
    knocked_at: datetime | None


@dataclass(frozen=True)
class Sent:
    session: str
    seq: int
    thread: str
    part: int
    at: datetime
    status: Status = "unknown"
    remote: str | None = None
    cause: str = ""


def thread_of(app: str, channel: str, chat: str) -> str:
    return fingerprint(app, channel, _SPARE_DIGIT.sub("", chat) if channel == "whatsapp" else chat)


class ChatRows:
    def __init__(self, store: Callable[[], SqlStore], company: str) -> None:
        self._store, self._own = store, {"company": company}

    async def receive(self, app: str, channel: str, arrivals: Sequence[Arrival]) -> list[str]:
        """Store those that are new, with a job for each of their threads, and return the threads."""

        def insert(db: sa.Connection) -> list[Job]:
            threads = []
            for arrival in arrivals:
                waiting = Waiting(app=app, channel=channel, arrival=arrival, at=datetime.now(UTC))
                row = {"key": waiting.key, "body": waiting.model_dump_json(), "at": waiting.at}
                thread = self._thread(db, waiting)
                new = insert_into(db, inbox).values(**self._own, **row, thread=thread).on_conflict_do_nothing()
                threads += [thread] * bool(db.execute(new.returning(inbox.c.number)).first())
            return [Job("receive", thread) for thread in dict.fromkeys(threads)]

        return (
            [job.session for job in await self._store().run_for_jobs(self._own["company"], insert)] if arrivals else []
        )

    async def waiting(self, thread: str) -> list[Waiting]:
        query = sa.select(inbox.c.body).filter_by(**self._own, thread=thread).order_by(inbox.c.number)
        bodies = await self._store().run(lambda db: db.execute(query.limit(_READ_AT_ONCE)).scalars().all())
        return [Waiting.model_validate_json(body) for body in bodies]

    async def take(self, *taken: Waiting) -> None:
        await self._store().run(lambda db: take_from_inbox(db, self._own["company"], [each.key for each in taken]))

    async def forget_old_keys(self) -> None:
        old = inbox.delete().filter_by(**self._own, thread=None).where(inbox.c.at < datetime.now(UTC) - _KEYS_KEPT)
        await self._store().run(lambda db: db.execute(old))

    async def chat(self, thread: str) -> Chat | None:
        query = sa.select(chats.c.session, chats.c.heard_at, chats.c.knocked_at).filter_by(**self._own, thread=thread)
        row = await self._store().run(lambda db: db.execute(query).first())
        return Chat(row.session, *(at and in_utc(at) for at in row[1:])) if row else None

    async def link(self, thread: str, session: str) -> None:
        await self._store().run(lambda db: upsert(db, chats, self._own | {"thread": thread, "session": session}))

    async def change(self, thread: str, **values: object) -> None:
        await self._store().run(lambda db: db.execute(chats.update().filter_by(**self._own, thread=thread), values))

    async def release(self, thread: str, jobs: Sequence[Job], **values: object) -> None:
        """Change the chat, and queue again the messages that were being held in it."""

        def update(db: sa.Connection) -> Sequence[Job]:
            db.execute(chats.update().filter_by(**self._own, thread=thread), values)
            db.execute(outbox.delete().filter_by(**self._own, thread=thread, status="held"))
            return jobs

        await self._store().run_for_jobs(self._own["company"], update)

    async def sent(self, **which: object) -> list[Sent]:
        """Oldest first."""
        columns = (column for column in outbox.c if column.name != "company")
        query = sa.select(*columns).filter_by(**self._own, **which).order_by(outbox.c.at)
        rows = await self._store().run(lambda db: db.execute(query).all())
        return [replace(Sent(**row._asdict()), at=in_utc(row.at)) for row in rows]

    async def write(self, sent: Sent) -> None:
        await self._store().run(lambda db: upsert(db, outbox, self._own | vars(sent)))

    async def erase(self, sent: Sent) -> None:
        which = {"session": sent.session, "seq": sent.seq, "thread": sent.thread, "part": sent.part}
        await self._store().run(lambda db: db.execute(outbox.delete().filter_by(**self._own, **which)))

    def _thread(self, db: sa.Connection, waiting: Waiting) -> str:
        own = thread_of(waiting.app, waiting.channel, waiting.arrival.chat)
        if not waiting.arrival.alias:
            return own
        known = (chats.c.thread == own) | (
            chats.c.alias == thread_of(waiting.app, waiting.channel, waiting.arrival.alias)
        )
        query = sa.select(chats.c.thread).filter_by(**self._own).where(known).order_by(chats.c.heard_at.desc())
        found = db.execute(query).scalars().all()
        return own if own in found or not found else str(found[0])
