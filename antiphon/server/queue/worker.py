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
from datetime import datetime
from queue import SimpleQueue
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer

from antiphon.agents.child import claim_stdout
from antiphon.server.queue import BEAT_S, DELIVERIES, NAME, RUNS, SCHEMA, SILENCE_S, presence, ticking

Json = dict[str, Any]

_POLL_S, _REACH_AGAIN_S = 0.5, 0.5
_SWEEP_S, _SWEEP_JOBS = 60, 500
# A job's end is stored just after it returns, and only then is there room for the next.
_STORED_WITHIN_S = (0.01, 0.05)

_server = os.fdopen(claim_stdout(), "wb", buffering=0) if __name__ == "__main__" else sys.stdout.buffer
_telling = threading.Lock()
_answers: dict[int, Future[float | None]] = {}
_tickets = itertools.count()
_launched = threading.Event()
_schedules = SimpleQueue[dict[str, list[Json]]]()


class _Orders:
    """The queues that the server wants worked. DBOS takes them once, so a later change ends this process."""

    def __init__(self) -> None:
        self.queues, self.given_at = list[str](), time.monotonic()
        self._taken, self._changing = False, threading.Lock()

    def give(self, queues: list[str]) -> None:
        with self._changing:
            if self._taken and queues != self.queues:
                os._exit(0)
            self.queues, self.given_at = queues, time.monotonic()

    def take(self) -> list[str]:
        while True:
            with self._changing:
                if self.queues:
                    self._taken = True
                    return self.queues
            time.sleep(_REACH_AGAIN_S)


_orders = _Orders()


def _tell(message: Json | None) -> None:
    """A job; `{}`, to say that this process is at work; or a beat."""
    try:
        with _telling:
            _server.write(json.dumps(message).encode() + b"\n")
    except BrokenPipeError:  # The server has died. DBOS would store the error as a job's end, and never try it again.
        os._exit(1)


async def _hand_over(job: Json) -> float | None:
    _answers[ticket := next(_tickets)] = answer = Future[float | None]()
    _tell({"ticket": ticket, "job": job})
    return await asyncio.wrap_future(answer)


def _wake(*queues: str) -> None:
    for name in queues if _launched.is_set() else ():
        if name in _orders.queues:
            DBOS.wake_queue(name)


def _make_room(queue: str) -> None:
    for seconds in _STORED_WITHIN_S:
        asyncio.get_running_loop().call_later(seconds, _wake, queue)


@DBOS.workflow(name=RUNS, max_recovery_attempts=None)
async def advance(job: Json) -> None:
    """It has no steps: the session's log says what has been done. One that has to wait gives up its place."""
    if again_s := await _hand_over(job):
        await DBOS.enqueue_workflow_with_options_async(
            {"queue_name": RUNS, "workflow_name": RUNS, "delay_seconds": again_s},
            job | {"tries": job.get("tries", 0) + 1},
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
    for tries in itertools.count():
        if not (again_s := await _hand_over(job | {"tries": tries})):
            break
        await asyncio.sleep(again_s)
    _make_room(DELIVERIES)


def _keep_schedules() -> None:
    while True:
        by_app = _schedules.get()
        while not _schedules.empty():
            by_app |= _schedules.get()
        ticking.apply_schedules(by_app, fire)


def _keep_recovering(peer: presence.Peer) -> None:
    """If the server has frozen, this process would otherwise go on taking jobs that nobody does."""
    while time.monotonic() < _orders.given_at + SILENCE_S:
        if dead := peer.dead():
            DBOS.recover_workflows(dead)
            _wake(RUNS, DELIVERIES)
        time.sleep(BEAT_S / 2)
    os._exit(1)


def _keep_beating() -> None:
    while True:
        _tell(None)
        time.sleep(BEAT_S)


def _keep_sweeping() -> None:
    while True:
        done = DBOS.list_workflows(status="SUCCESS", limit=_SWEEP_JOBS, load_input=False, load_output=False)
        DBOS.delete_workflows([each.workflow_id for each in done])
        time.sleep(1 if len(done) == _SWEEP_JOBS else _SWEEP_S)


def _end(fault: threading.ExceptHookArgs) -> None:
    """The server starts another worker, which tries again."""
    traceback.print_exception(fault.exc_value)
    os._exit(1)


@sa.event.listens_for(sa.Pool, "connect")
def _spare_the_disk(connection: object, _: object) -> None:
    """What a power cut loses here only has a job done again, which is safe."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous=NORMAL")


def _register(client: DBOSClient, concurrency: int) -> None:
    """Before the launch, after which a new queue would be noticed only a second later. It waits out an outage."""
    limits: dict[str, Json] = {RUNS: {"worker_concurrency": concurrency}, DELIVERIES: {"partition_concurrency": 1}}
    for tries in itertools.count():
        try:
            for queue, limit in limits.items():
                client.register_queue(queue, polling_interval_sec=_POLL_S, on_conflict="always_update", **limit)
            return
        except sa.exc.DBAPIError as error:
            if not tries:
                print(f"The queue waits for the database: {error.orig}", file=sys.stderr, flush=True)
            time.sleep(_REACH_AGAIN_S)


def _work(settings: Json) -> None:
    url, serializer = settings["url"], DBOSPortableJSONSerializer()
    parsed, lone = sa.make_url(url), None
    if parsed.drivername == "sqlite":
        (standing_by := threading.Timer(1, _tell, [{}])).start()
        lone = presence.Lone(parsed)
        standing_by.cancel()
    client = DBOSClient(
        system_database_url=url,
        dbos_system_schema=SCHEMA,
        application_name=NAME,
        serializer=serializer,
        lazy=True,
        retry_connection_errors=False,
    )
    _register(client, settings["concurrency"])
    presence.end_at_a_fault()
    leads = DELIVERIES in (queues := _orders.take())
    for schedule in client.list_schedules() if leads else ():  # Until the server listens, which it may never do.
        client.pause_schedule(schedule["schedule_name"])
    client.destroy()
    executor = lone or presence.Peer(parsed)
    DBOS(
        config={
            "name": NAME,
            "application_version": NAME,  # Or an upgrade would strand the jobs that wait.
            "executor_id": executor.id,
            "system_database_url": url,
            "dbos_system_schema": SCHEMA,
            "serializer": serializer,
            "sys_db_pool_size": 4,
            "sys_db_idle_transaction_timeout_sec": SILENCE_S,
            "use_listen_notify": False,
            "scheduler_polling_interval_sec": ticking.POLL_S,
            "log_level": "ERROR",
        }
    )
    DBOS.listen_queues(queues)
    DBOS.launch()
    _launched.set()
    _wake(*queues)
    for chore in (_keep_schedules, _keep_sweeping) if leads else ():
        threading.Thread(target=chore, daemon=True).start()
    _tell({})
    if isinstance(executor, presence.Peer):
        _keep_recovering(executor)
    threading.Event().wait()


def _listen() -> None:
    for line in sys.stdin.buffer:
        if "ticket" in (message := json.loads(line)):
            _answers.pop(message["ticket"]).set_result(message["again_s"])
        elif "schedules" in message:
            _schedules.put(message["schedules"])
        elif "queues" in message:
            _orders.give(message["queues"])
        else:
            _wake(*message["wake"])
    os._exit(0)


if __name__ == "__main__":
    threading.excepthook = _end
    try:
        given = json.loads(sys.stdin.buffer.readline() or "null")
        for chore in (_listen, _keep_beating):
            threading.Thread(target=chore, daemon=True).start()
        if given:
            _work(given)
    except Exception:
        traceback.print_exc()
    os._exit(1)
