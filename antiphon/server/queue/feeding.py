"""The server's side of the queue: it adds jobs, keeps the worker alive, and does what the worker hands back."""

import asyncio
import contextlib
import hashlib
import json
import logging
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import sqlalchemy as sa
import sqlalchemy.orm  # Or DBOS imports it on a thread, and a query meanwhile finds it half made.

from antiphon.agents.child import Child
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.agents.store import Job
from antiphon.agents.tasks import Tasks
from antiphon.server.database.failing import failure
from antiphon.server.nodes.node import Node
from antiphon.server.queue import DELIVERIES, NAME, RUNS, SCHEMA, SILENCE_S
from antiphon.server.queue.share import Share

if TYPE_CHECKING:
    from dbos import DBOSClient, EnqueueOptions

log = logging.getLogger(__name__)

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 5
_AFTER_FAULT_S, _AFTER_BUG_S = 5, 30
_LOOK_S = _WIND_UP_S = 5
_START_S = 120
_TOPIC = "queue"

Handler = Callable[[Json], Awaitable[float | None]]
"""Takes a job's fields, and returns in how many seconds to do it again, if at all."""


class Queue:
    def __init__(self, engine: sa.Engine, node: Node, handle: Handler, settings: Json, tasks: Tasks) -> None:
        """`settings` are the worker's: `concurrency`."""
        self._engine, self._node, self._handle, self._tasks = engine, node, handle, tasks
        self._url = engine.url.render_as_string(hide_password=False)
        self._settings = settings | {"url": self._url}
        self._opening: asyncio.Task[DBOSClient] | None = None
        self._child: Child | None = None
        self._last_id = 0
        self._schedules: dict[str, list[Json]] = {}
        self._kept_since: dict[str, str] = {}
        self._share, self._has_share = Share(node, self._pass_on_share), asyncio.Event()
        self._delivering: set[asyncio.Task[None]] = set()
        self._draining = self._winding_up = False
        node.listen(_TOPIC, self._hear_of_jobs)
        self.pending = False
        """Whether it is wanted, and has yet to work or keeps failing."""

    @staticmethod
    def exists(db: sa.Connection) -> bool:
        """Whether this database has ever had one, and so may hold jobs."""
        return sa.inspect(db).has_table("workflow_status", None if db.dialect.name == "sqlite" else SCHEMA)

    def start(self) -> None:
        opening = self._opening
        if not self._tasks.closed and (not opening or (opening.done() and opening.exception())):
            self.pending, self._opening = True, self._tasks.start(self._open())

    def serve(self, exists: Callable[[], Awaitable[bool]]) -> None:
        """The server listens, so it takes its share of all nodes' jobs, from when any of them opens the queue."""

        async def stand_by() -> None:
            while not self._is_open and (self._opening or self._node.id):
                await asyncio.sleep(_LOOK_S)
                with contextlib.suppress(AntiphonError):  # The store has logged it.
                    if self._opening or await exists():
                        self.start()

        self._share.listens = not self._draining
        self._pass_on_share()
        self._tasks.start(stand_by())

    def drain(self) -> None:
        """Begin no more runs. Deliveries go on here only until another node wants them, as calls may need them."""
        self._draining, self._share.listens = True, False
        self._pass_on_share()

    async def wind_up(self) -> None:
        """Begin no more deliveries, and wait a little for those in hand: one that is cut off has an unknown outcome."""
        self._winding_up = True
        if self._delivering:
            await asyncio.wait(self._delivering, timeout=_WIND_UP_S)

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
            self._schedules[owner], self._kept_since[owner] = own, datetime.now(UTC).isoformat()
            self._tell_schedules(owner)

    def wake(self, jobs: Sequence[Job]) -> None:
        """They have been added."""
        queues = sorted({_queue_of(job.kind) for job in jobs})
        self._tell({"wake": queues})
        self._node.tell(_TOPIC, *queues)

    @property
    def _is_open(self) -> bool:
        opening = self._opening
        return bool(opening and opening.done() and not (opening.cancelled() or opening.exception()))

    def _hear_of_jobs(self, *queues: str) -> None:
        if self._share.listens:
            self.start()
        self._tell({"wake": queues})

    def _tell_schedules(self, *owners: str) -> None:
        own = {
            name: [each | {"kept_since": self._kept_since[name]} for each in self._schedules[name]] for name in owners
        }
        if own:
            self._tell({"schedules": own})

    def _pass_on_share(self) -> None:
        queues = self._share.queues
        self._tell({"queues": queues})
        self._winding_up &= DELIVERIES in queues
        if queues:
            self._has_share.set()
        else:
            self._has_share.clear()

    def _options(self, company: str, job: Job) -> "EnqueueOptions":
        queue = _queue_of(job.kind)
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
            raise failure(getattr(error, "orig", error), "The queue could not be opened") from None
        self._tasks.start(self._keep_worker())
        return client

    async def _keep_worker(self) -> None:
        loop, pause, failed = asyncio.get_running_loop(), _FIRST_PAUSE_S, False
        self._tasks.start(self._share.keep(self.wind_up))
        self._pass_on_share()
        while True:
            await self._has_share.wait()
            began = loop.time()
            worked, status = await self._run_worker()
            if status:
                # A node that can still add jobs stays ready while one worker gives way to the next.
                self.pending = self.pending or (failed and not worked)
                pause = _FIRST_PAUSE_S if loop.time() > began + _LONGEST_PAUSE_S else min(2 * pause, _LONGEST_PAUSE_S)
                log.error("The queue's process has stopped, and is started again in %g s", pause)
                await asyncio.sleep(pause)
            failed = bool(status)

    async def _run_worker(self) -> tuple[bool, int]:
        """Returns whether it came to work, and its exit status, which is 0 if its share has changed."""
        self._child = child = await Child.start("antiphon.server.queue.worker")
        jobs, worked = Tasks(), False
        try:
            self._tell(self._settings)
            self._pass_on_share()
            self._tell_schedules(*self._schedules)
            async with asyncio.timeout(_START_S) as silence:
                async for line in child.stdout:
                    silence.reschedule(asyncio.get_running_loop().time() + SILENCE_S)
                    if message := json.loads(line):
                        self._take(jobs, **message)
                    elif message is not None:  # Null is only a beat.
                        self.pending, worked = False, True
                return worked, await child.process.wait()
        except TimeoutError:
            log.error("The queue's process does not answer")
            return worked, 1
        finally:
            self._child = None
            await asyncio.gather(child.stop(), jobs.close())

    def _take(self, jobs: Tasks, ticket: int, job: Json) -> None:
        """One that is not begun stays this worker's, and the next worker on any node recovers it."""
        if _queue_of(job["kind"]) == RUNS:
            if not self._draining:
                jobs.start(self._do(ticket, job))
        elif job["kind"] == "schedule" or (DELIVERIES in self._share.queues and not self._winding_up):
            self._delivering.add(task := jobs.start(self._do(ticket, job)))
            task.add_done_callback(self._delivering.discard)

    async def _do(self, ticket: int, job: Json) -> None:
        try:
            again_s = await self._handle(job)
        except AntiphonError:  # The database failed, which the store has logged.
            again_s = _AFTER_FAULT_S
        except Exception:
            log.exception("A job failed: %s", job)
            again_s = _AFTER_BUG_S
        self._tell({"ticket": ticket, "again_s": again_s})

    def _tell(self, message: Json) -> None:
        if self._child and not self._child.stdin.is_closing():
            self._child.stdin.write(json.dumps(message).encode() + b"\n")


def _queue_of(kind: str) -> str:
    return RUNS if kind in ("start", "resume") else DELIVERIES
