"""The server's side of the queue: it adds jobs, keeps the worker alive, and does what the worker hands back."""

import asyncio
import hashlib
import json
import logging
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import sqlalchemy as sa
import sqlalchemy.orm

from antiphon.agents.child import Child
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.agents.store import Job
from antiphon.agents.tasks import Tasks
from antiphon.server.queue import DELIVERIES, NAME, RUNS, SCHEMA

if TYPE_CHECKING:
    from dbos import DBOSClient, EnqueueOptions

log = logging.getLogger(__name__)

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 30
_AFTER_FAULT_S = 5

Handler = Callable[[Json], Awaitable[float | None]]
"""Takes a job's fields, and returns in how many seconds to do it again, if at all."""


class Queue:
    def __init__(self, engine: sa.Engine, handle: Handler, settings: Json, tasks: Tasks) -> None:
        """`settings` are the worker's: `concurrency`."""
        self._engine, self._handle, self._tasks = engine, handle, tasks
        self._url = engine.url.render_as_string(hide_password=False)
        self._settings = settings | {"url": self._url}
        self._opening: asyncio.Task[DBOSClient] | None = None
        self._child: Child | None = None
        self._last_id = 0
        self._schedules: dict[str, list[Json]] = {}
        self.pending = False
        """Whether it is wanted, and is not working yet."""

    @staticmethod
    def exists(db: sa.Connection) -> bool:
        """Whether this database has ever had one, and so may hold jobs."""
        return sa.inspect(db).has_table("workflow_status", None if db.dialect.name == "sqlite" else SCHEMA)

    def start(self) -> None:
        opening = self._opening
        if not self._tasks.closed and (not opening or (opening.done() and opening.exception())):
            self.pending, self._opening = True, self._tasks.start(self._open())

    async def open(self) -> None:
        """Return once jobs can be added, which does not need the worker. Cancelling is safe."""
        self.start()
        if self._opening and not self._opening.done():
            await asyncio.wait([self._opening])
        if not self._opening or self._opening.cancelled():
            raise AntiphonError("storage_failed", "The server is stopping.")
        self._opening.result()

    def add(self, db: sa.Connection, company: str, jobs: Sequence[Job]) -> None:
        assert self._opening
        for job in jobs:
            fields = {"kind": job.kind, "company": company, "session": job.session, "seq": job.seq}
            self._opening.result().enqueue_in_transaction(
                db, self._options(company, job), fields | {"stamp": job.stamp}
            )

    def keep_schedules(self, company: str, app: str, schedules: list[Json]) -> None:
        """None of an app's fires until this is called."""
        owner = app if company == "default" else f"{company}:{app}"
        if self._schedules.get(owner) != (own := [each | {"company": company, "app": app} for each in schedules]):
            self._schedules[owner] = own
            self._tell({"schedules": {owner: own}})

    def wake(self) -> None:
        self._tell({"wake": True})

    def _options(self, company: str, job: Job) -> "EnqueueOptions":
        queue = RUNS if job.kind in ("start", "resume") else DELIVERIES
        # DBOS orders jobs of the same millisecond by their ids.
        self._last_id = max(self._last_id + 1, time.time_ns())
        options: EnqueueOptions = {"queue_name": queue, "workflow_name": queue, "app_version": NAME}
        options["workflow_id"] = f"{self._last_id:020}-{uuid.uuid4().hex[:8]}"
        if queue == DELIVERIES:
            lane = f"{company}/{job.kind}/{job.lane or job.session}"
            options["queue_partition_key"] = hashlib.sha256(lane.encode()).hexdigest()[:32]
        else:
            options["priority"] = 2 if job.kind == "start" else 1  # What has begun goes first.
        if job.at and (delay := (job.at - datetime.now(UTC)).total_seconds()) > 0:
            options["delay_seconds"] = delay
        return options

    async def _open(self) -> "DBOSClient":
        def connect() -> "DBOSClient":
            from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer  # It is slow to import.

            DBOS.migrate(self._url, schema=SCHEMA)
            return DBOSClient(
                system_database_engine=self._engine,
                dbos_system_schema=SCHEMA,
                application_name=NAME,
                serializer=DBOSPortableJSONSerializer(),
                lazy=True,
                retry_connection_errors=False,
            )

        try:
            client = await asyncio.to_thread(connect)
        except Exception as error:
            log.error("The queue could not be opened: %s", getattr(error, "orig", error))
            raise AntiphonError("storage_failed", "The database failed; the server's log has the cause.") from None
        self._tasks.start(self._keep_worker())
        return client

    async def _keep_worker(self) -> None:
        loop, pause = asyncio.get_running_loop(), _FIRST_PAUSE_S
        while True:
            began, jobs = loop.time(), Tasks()
            self._child = child = await Child.start("antiphon.server.queue.worker")
            try:
                self._tell(self._settings)
                if self._schedules:
                    self._tell({"schedules": self._schedules})
                async for line in child.stdout:
                    if message := json.loads(line):
                        jobs.start(self._do(**message))
                    else:
                        self.pending = False
            finally:
                self.pending, self._child = True, None
                await asyncio.gather(child.stop(), jobs.close())
            pause = _FIRST_PAUSE_S if loop.time() > began + _LONGEST_PAUSE_S else min(2 * pause, _LONGEST_PAUSE_S)
            log.error("The queue's process has stopped, and is started again in %g s", pause)
            await asyncio.sleep(pause)

    async def _do(self, ticket: int, job: Json) -> None:
        try:
            again_s = await self._handle(job)
        except AntiphonError:  # The database failed, which the store has logged.
            again_s = _AFTER_FAULT_S
        except Exception:
            log.exception("A job failed: %s", job)
            again_s = _LONGEST_PAUSE_S
        self._tell({"ticket": ticket, "again_s": again_s})

    def _tell(self, message: Json) -> None:
        if self._child and not self._child.stdin.is_closing():
            self._child.stdin.write(json.dumps(message).encode() + b"\n")
