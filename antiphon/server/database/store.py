"""The `Store` in SQL, run on threads of its own."""

import asyncio
import contextlib
import dataclasses
import hashlib
import json
import uuid
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import sqlalchemy as sa
from pydantic import JsonValue, TypeAdapter

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment, Event
from antiphon.agents.models.protocol import Json
from antiphon.agents.store import Job, SessionRecord
from antiphon.server.database import holders, tables
from antiphon.server.database.engine import POSTGRESQL_CONNECTIONS, open_engine, parse_url
from antiphon.server.database.failing import failure
from antiphon.server.database.inserting import insert_into
from antiphon.server.database.sealing import seal_callback
from antiphon.server.database.writing import insert_new, write_events
from antiphon.server.nodes.node import Node
from antiphon.server.queue.feeding import Queue
from antiphon.server.storage import ledger
from antiphon.server.storage.keeping import Storage
from antiphon.server.vault import Vault

T = TypeVar("T")
TOPIC = "session"
_event: TypeAdapter[Event] = TypeAdapter(Event)
_RECORDED = [field.name for field in dataclasses.fields(SessionRecord)]
_records = sa.select(*(tables.sessions.c[name] for name in _RECORDED))
_events_after = (
    sa.select(tables.events.c.seq, tables.events.c.type, tables.events.c.data)
    .filter_by(company=sa.bindparam("company"), session=sa.bindparam("session"))
    .where(tables.events.c.seq > sa.bindparam("after"))
    .order_by(tables.events.c.seq)
)


class SqlStore:
    def __init__(self, engine: sa.Engine, threads: ThreadPoolExecutor, vault: Vault) -> None:
        self.engine, self._threads, self.vault = engine, threads, vault
        self._untransacted = engine
        if engine.dialect.name == "sqlite":
            vault.path = Path(f"{engine.url.database}.key")
        else:
            self._untransacted = engine.execution_options(isolation_level="AUTOCOMMIT")
        self.node = Node()
        self.queue: Queue | None = None
        """Without one, jobs are dropped."""
        self.storage: Storage | None = None
        """Without one, files are kept in their rows."""
        self.followers: set[Callable[[str], None]] = set()
        """Each is given a session's id once something has been added to its log. It must not block."""

    @classmethod
    async def open(cls, url: str, vault: Vault | None = None, connections: int = POSTGRESQL_CONNECTIONS) -> Self:
        parsed = parse_url(url)
        threads = ThreadPoolExecutor(1 if parsed.drivername == "sqlite" else connections, "database")
        engine = await asyncio.wrap_future(threads.submit(open_engine, parsed, connections))
        return cls(engine, threads, vault or Vault(""))

    async def close(self) -> None:
        await self.node.leave()
        await asyncio.wrap_future(self._threads.submit(self.engine.dispose))
        await asyncio.to_thread(self._threads.shutdown)

    async def save_app(self, company: str, name: str, definition: Json) -> str:
        # Not sorted: the order of agents decides which comes first.
        version = hashlib.sha256(json.dumps(definition).encode()).hexdigest()[:32]
        row = {"company": company, "version": version, "name": name, "definition": definition}
        await self.run(lambda db: db.execute(insert_into(db, tables.app_versions).on_conflict_do_nothing(), row))
        return version

    async def load_app(self, company: str, version: str) -> Json:
        query = sa.select(tables.app_versions.c.definition).filter_by(company=company, version=version)
        return dict(await self.run(lambda db: db.execute(query).scalar_one()))

    async def create_session(
        self,
        company: str,
        record: SessionRecord,
        events: Sequence[Event],
        jobs: Sequence[Job] = (),
        files: Sequence[tuple[Attachment, bytes]] = (),
        *,
        held: bool = False,
    ) -> None:
        row = dataclasses.asdict(record) | {"company": company, "user_key": _user_key(record.user.get("id"))}
        row |= {"active_at": record.created_at, "holder": (held and self.node.id) or None}

        def insert(db: sa.Connection) -> None:
            callback = record.callback and seal_callback(self.vault, record.callback)
            insert_new(db, tables.sessions, [row | {"callback": callback}])
            write_events(db, company, record.id, events)
            _insert_files(db, file_rows)

        async with self._file_rows(company, record.id, files) as file_rows:
            await self._run_with(company, jobs, insert)
        self.node.tell(TOPIC, record.id, "changed")
        self._announce(record.id)

    async def load_session(self, company: str, session: str) -> SessionRecord | None:
        row = await self.run_singly(lambda db: db.execute(_records.filter_by(company=company, id=session)).first())
        return None if row is None else record_of(row)

    async def list_sessions(
        self,
        company: str,
        *,
        app: str | None,
        user: str | None,
        before: tuple[datetime, str] | None,
        limit: int,
        channel: str | None = None,
        taken_over: bool | None = None,
    ) -> list[SessionRecord]:
        """Newest first. `user` is a user's id, and `before` the `created_at` and `id` of the last one seen."""
        wanted = {"company": company, "app": app, "channel": channel, "user_key": _user_key(user)}
        order = tables.sessions.c.created_at, tables.sessions.c.id
        query = _records.filter_by(**{name: value for name, value in wanted.items() if value is not None})
        if taken_over is not None:
            operator = tables.sessions.c.operator
            query = query.where(operator.is_not(None) if taken_over else operator.is_(None))
        query = query.where(sa.tuple_(*order) < before) if before else query
        query = query.order_by(*(column.desc() for column in order)).limit(limit)
        return [record_of(row) for row in await self.run(lambda db: db.execute(query).all())]

    async def delete_session(self, company: str, session: str) -> None:
        def delete(db: sa.Connection) -> None:
            db.execute(tables.sessions.delete().filter_by(company=company, id=session))
            db.execute(tables.usage.update().filter_by(company=company, session=session).values(session=""))

        await self.run(delete)
        self.node.tell(TOPIC, session, "erased")
        await self.drop_copies()

    async def drop_copies(self) -> None:
        """SQLite's write-ahead log holds what has been deleted or overwritten, and so may the storage."""
        if self.storage:
            self.storage.sweep_now()
        if self.engine.dialect.name == "sqlite":
            await self.run(lambda db: db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all())

    async def append(
        self, company: str, session: str, events: Sequence[Event], jobs: Sequence[Job] = (), holder: int | None = None
    ) -> None:
        def write(db: sa.Connection) -> None:
            if self.node.id:
                holders.lock(db, session, holder)
            write_events(db, company, session, events)

        await self._run_with(company, jobs, write)
        self.node.tell(TOPIC, session, "changed")
        self._announce(session)

    def _announce(self, session: str) -> None:
        for follower in self.followers:
            follower(session)

    async def open_sessions(
        self, company: str, app: str, *, quiet_since: datetime, channels: Collection[str] | None = None
    ) -> list[str]:
        """Those that have not ended, and whose users have seen them and done nothing since then."""
        session = tables.sessions.c
        query = sa.select(session.id).filter_by(company=company, app=app, outcome=None)
        query = query.where(
            session.token_hash != "",
            session.active_at <= quiet_since,
            sa.true() if channels is None else session.channel.in_(channels),
        )
        return await self.run(lambda db: list(db.execute(query).scalars()))

    async def find_conversation(self, company: str, app: str, user: str, *, unclaimed: bool = False) -> str | None:
        session = tables.sessions.c
        query = sa.select(session.id).filter_by(company=company, app=app, user_key=_user_key(user))
        if unclaimed:
            query = query.filter_by(token_hash="").order_by(session.created_at)
        else:
            query = query.filter_by(outcome=None).where(session.channel.in_(("web", "api", "python")))
            query = query.order_by(session.created_at.desc())
        return await self.run(lambda db: db.execute(query.limit(1)).scalar())

    async def claim_session(self, company: str, session: str, token_hash: str) -> bool:
        update = tables.sessions.update().filter_by(company=company, id=session, token_hash="")
        update = update.values(token_hash=token_hash, active_at=datetime.now(UTC))
        return await self.run(lambda db: bool(db.execute(update).rowcount))

    async def approached_session(self, company: str, approach: str) -> str | None:
        query = sa.select(tables.approaches.c.session).filter_by(company=company, id=approach)
        return await self.run(lambda db: db.execute(query).scalar())

    async def read_saved(self, company: str, app: str, key: str) -> JsonValue:
        query = sa.select(tables.saved.c.value).filter_by(company=company, app=app, key=key)
        text = await self.run(lambda db: db.execute(query).scalar())
        return None if text is None else json.loads(text)

    async def read(self, company: str, session: str, after: int = 0) -> list[Event]:
        return await self.run_singly(lambda db: read_events(db, company, session, after))

    async def add_file(self, company: str, session: str, file: Attachment, content: bytes) -> None:
        def insert(db: sa.Connection) -> None:
            if not has_session(db, company, session):
                raise AntiphonError("unknown_session", "The session has been deleted.")
            _insert_files(db, rows)

        async with self._file_rows(company, session, [(file, content)]) as rows:
            await self.run(insert)

    async def list_files(self, company: str, session: str) -> list[Attachment]:
        query = sa.select(tables.files.c.id, tables.files.c.about).filter_by(company=company, session=session)
        return await self.run(lambda db: [Attachment(id=row.id, **row.about) for row in db.execute(query)])

    async def read_file(self, company: str, file: str) -> bytes:
        query = sa.select(tables.files.c.content, tables.files.c.object).filter_by(company=company, id=file)
        if not (row := await self.run(lambda db: db.execute(query).first())):
            raise AntiphonError("unknown_file", "That file has been deleted.")
        if not row.object:
            return bytes(row.content)
        if not self.storage:
            raise AntiphonError("storage_failed", "That file is in a `storage`, and this server's settings name none.")
        return await self.storage.objects.read(row.object)

    @contextlib.asynccontextmanager
    async def _file_rows(
        self, company: str, session: str, files: Sequence[tuple[Attachment, bytes]]
    ) -> AsyncIterator[list[dict[str, Any]]]:
        """To be inserted within the block. Each try has keys of its own, so a failed one's sweeping spares the next."""
        rows = [_file_row(company, session, *each) for each in files]
        if not (self.storage and rows):
            yield rows
            return
        contents = {f"{company}/{session}/{uuid.uuid4().hex}": row["content"] for row in rows}
        async with self.storage.putting(contents):
            yield [row | {"content": b"", "object": key} for row, key in zip(rows, contents, strict=True)]

    async def run_for_jobs(self, company: str, work: Callable[[sa.Connection], Sequence[Job]]) -> Sequence[Job]:
        """The jobs that it returns are added in the same transaction."""
        if not (queue := self.queue):
            return await self.run(work)
        await queue.open()

        def both(db: sa.Connection) -> Sequence[Job]:
            queue.add(db, company, jobs := work(db))
            return jobs

        if jobs := await self.run(both):
            queue.wake(jobs)
        return jobs

    async def _run_with(self, company: str, jobs: Sequence[Job], work: Callable[[sa.Connection], None]) -> None:
        def leaving_jobs(db: sa.Connection) -> Sequence[Job]:
            work(db)
            return jobs

        await (self.run_for_jobs(company, leaving_jobs) if jobs else self.run(work))

    async def run(self, work: Callable[[sa.Connection], T]) -> T:
        """In one transaction."""
        return await self._run_on(self.engine, work)

    async def run_singly(self, work: Callable[[sa.Connection], T]) -> T:
        """For statements that need no transaction round them, which takes PostgreSQL two more round trips."""
        return await self._run_on(self._untransacted, work)

    async def _run_on(self, engine: sa.Engine, work: Callable[[sa.Connection], T]) -> T:
        def transaction() -> T:
            with engine.begin() as connection:
                return work(connection)

        try:
            return await asyncio.wrap_future(self._threads.submit(transaction))
        except sa.exc.DBAPIError as error:
            raise failure(error.orig) from None


def read_events(db: sa.Connection, company: str, session: str, after: int) -> list[Event]:
    rows = db.execute(_events_after, {"company": company, "session": session, "after": after})
    return [event_of(row) for row in rows]


def event_of(row: Any) -> Event:
    return _event.validate_python(row.data | {"seq": row.seq, "type": row.type})


def has_session(db: sa.Connection, company: str, session: str) -> bool:
    return bool(db.execute(sa.select(tables.sessions.c.id).filter_by(company=company, id=session)).first())


def _insert_files(db: sa.Connection, rows: list[dict[str, Any]]) -> None:
    insert_new(db, tables.files, rows)
    for row in rows:
        if "object" in row:
            ledger.give(db, row["object"], row["session"])


def _file_row(company: str, session: str, file: Attachment, content: bytes) -> dict[str, Any]:
    about = file.model_dump(exclude={"id"})
    return {"company": company, "id": file.id, "session": session, "about": about, "content": content}


def _user_key(user_id: object) -> str | None:
    return None if user_id is None else hashlib.sha256(str(user_id).encode()).hexdigest()[:32]


def record_of(row: Any) -> SessionRecord:
    fields = {name: getattr(row, name) for name in _RECORDED}
    fields["created_at"] = in_utc(row.created_at)
    return SessionRecord(**fields)


def in_utc(at: datetime) -> datetime:
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
