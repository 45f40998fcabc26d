"""The process in which DBOS runs. It hands each job to the server as a line of JSON, and waits for the answer."""

import asyncio
import itertools
import json
import os
import sqlite3
import sys
import threading
import time
import traceback
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta
from queue import SimpleQueue
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from croniter import croniter
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, ScheduleInput
from filelock import FileLock

from antiphon.agents.child import claim_stdout
from antiphon.server.queue import DELIVERIES, NAME, RUNS, SCHEMA

Json = dict[str, Any]

_POLL_S, _SCHEDULES_POLL_S = 0.5, 1
_SWEEP_S, _SWEEP_JOBS = 60, 500
_WORKER_LOCK = 0x616E7471
# A job's end is stored just after it returns, and only then is there room for the next.
_STORED_WITHIN_S = (0.01, 0.05)

_server = os.fdopen(claim_stdout(), "wb", buffering=0) if __name__ == "__main__" else sys.stdout.buffer
_answers: dict[int, Future[float | None]] = {}
_tickets = itertools.count()
_launched = threading.Event()
_schedules = SimpleQueue[dict[str, list[Json]]]()


async def _hand_over(job: Json) -> float | None:
    _answers[ticket := next(_tickets)] = answer = Future[float | None]()
    _server.write(json.dumps({"ticket": ticket, "job": job}).encode() + b"\n")
    return await asyncio.wrap_future(answer)


def _wake(*queues: str) -> None:
    for name in queues if _launched.is_set() else ():
        DBOS.wake_queue(name)


def _make_room(queue: str) -> None:
    for seconds in _STORED_WITHIN_S:
        asyncio.get_running_loop().call_later(seconds, _wake, queue)


@DBOS.workflow(name=RUNS, max_recovery_attempts=None)
async def advance(job: Json) -> None:
    """It has no steps: the session's log says what has been done. One that has to wait gives up its place."""
    if again_s := await _hand_over(job):
        await DBOS.enqueue_workflow_with_options_async(
            {"queue_name": RUNS, "workflow_name": RUNS, "delay_seconds": again_s}, job
        )
    _make_room(RUNS)


@DBOS.workflow(name=DELIVERIES, max_recovery_attempts=None)
async def deliver(job: Json) -> None:
    """It keeps its place while it waits, and so holds back the rest of its lane."""
    for tries in itertools.count():
        if not (again_s := await DBOS.run_step_async({"name": "attempt"}, _hand_over, job | {"tries": tries})):
            break
        await DBOS.sleep_async(again_s)
    _make_room(DELIVERIES)


@DBOS.workflow(name="schedule", max_recovery_attempts=None)
async def fire(due: datetime | str, trigger: Json) -> None:
    job = trigger | {"kind": "schedule", "time": due if isinstance(due, str) else due.isoformat()}
    while again_s := await _hand_over(job):  # noqa: ASYNC110
        await asyncio.sleep(again_s)


def _apply_schedules(by_app: dict[str, list[Json]]) -> None:
    """Those of other apps stay paused. Of the times that were missed while no server listened, the last is made up."""
    now, wanted = datetime.now(UTC), dict[str, ScheduleInput]()
    for owner, schedules in by_app.items():
        for each in schedules:
            name = f"{owner}/{each['trigger']}"
            wanted[name] = {
                "schedule_name": name,
                "workflow_fn": fire,
                "schedule": each["cron"],
                "cron_timezone": each["timezone"],
                "context": {key: each[key] for key in ("company", "app", "trigger")} | {"since": now.isoformat()},
            }
    for old in DBOS.list_schedules():
        new = wanted.get(name := old["schedule_name"])
        if new and (old["schedule"], old["cron_timezone"]) == (new["schedule"], new["cron_timezone"]):
            local = now.astimezone(ZoneInfo(old["cron_timezone"] or "UTC"))
            last = croniter(old["schedule"], local, second_at_beginning=True).get_prev(datetime).astimezone(UTC)
            if last > max(datetime.fromisoformat(at) for at in (old["context"]["since"], old["last_fired_at"]) if at):
                DBOS.backfill_schedule(name, last - timedelta(seconds=1), last + timedelta(milliseconds=500))
        # Made anew rather than resumed, or DBOS might make up every tick of the last 30 s.
        if name.partition("/")[0] in by_app:
            DBOS.delete_schedule(name)
    DBOS.apply_schedules(list(wanted.values()))
    time.sleep(2 * _SCHEDULES_POLL_S if wanted else 0)
    for name in wanted:  # DBOS counts ticks only from when it notices a schedule.
        DBOS.backfill_schedule(name, now, datetime.now(UTC))


def _keep_schedules() -> None:
    try:
        while True:
            by_app = _schedules.get()
            while not _schedules.empty():
                by_app |= _schedules.get()
            _apply_schedules(by_app)
    except Exception:  # The server starts another worker, which tries again.
        traceback.print_exc()
        os._exit(1)


def _be_the_only_worker(url: sa.URL) -> object:
    """A second would take the first one's jobs for a crash's remains. What is returned holds the lock."""
    if url.drivername == "sqlite":
        (lock := FileLock(f"{url.database}-queue.lock")).acquire()
        return lock
    connection = sa.create_engine(url, isolation_level="AUTOCOMMIT").connect()
    connection.execute(sa.select(sa.func.pg_advisory_lock(_WORKER_LOCK)))
    return connection


@sa.event.listens_for(sa.Pool, "connect")
def _spare_the_disk(connection: object, _: object) -> None:
    """What a power cut loses here only has a job done again, which is safe."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous=NORMAL")


def _work(settings: Json) -> None:
    url, serializer = settings["url"], DBOSPortableJSONSerializer()
    standing_by = threading.Timer(1, _server.write, [b"{}\n"])
    standing_by.start()
    _lock = _be_the_only_worker(sa.make_url(url))
    standing_by.cancel()
    # Before the launch, after which a new queue would be noticed only a second later.
    client = DBOSClient(
        system_database_url=url, dbos_system_schema=SCHEMA, application_name=NAME, serializer=serializer
    )
    for queue, limit in (
        (RUNS, {"worker_concurrency": settings["concurrency"]}),
        (DELIVERIES, {"partition_concurrency": 1}),
    ):
        client.register_queue(queue, polling_interval_sec=_POLL_S, on_conflict="always_update", **limit)
    for schedule in client.list_schedules():  # Until the server listens, which it may never do.
        client.pause_schedule(schedule["schedule_name"])
    client.destroy()
    DBOS(
        config={
            "name": NAME,
            "application_version": NAME,  # Or an upgrade would strand the jobs that wait.
            "system_database_url": url,
            "dbos_system_schema": SCHEMA,
            "serializer": serializer,
            "sys_db_pool_size": 4,
            "use_listen_notify": False,
            "scheduler_polling_interval_sec": _SCHEDULES_POLL_S,
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    _launched.set()
    _wake(RUNS, DELIVERIES)
    threading.Thread(target=_keep_schedules, daemon=True).start()
    _server.write(b"{}\n")
    while True:
        done = DBOS.list_workflows(status="SUCCESS", limit=_SWEEP_JOBS, load_input=False, load_output=False)
        DBOS.delete_workflows([each.workflow_id for each in done])
        time.sleep(1 if len(done) == _SWEEP_JOBS else _SWEEP_S)


def _listen() -> None:
    for line in sys.stdin.buffer:
        if "ticket" in (message := json.loads(line)):
            _answers.pop(message["ticket"]).set_result(message["again_s"])
        elif "schedules" in message:
            _schedules.put(message["schedules"])
        else:
            _wake(RUNS, DELIVERIES)
    os._exit(0)


if __name__ == "__main__":
    try:
        given = json.loads(sys.stdin.buffer.readline() or "null")
        threading.Thread(target=_listen, daemon=True).start()
        if given:
            _work(given)
    except Exception:
        traceback.print_exc()
    os._exit(1)
