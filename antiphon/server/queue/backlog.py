"""Reads what is in the queue straight from DBOS's tables, since its client cannot count and is slow to import."""

import json
from dataclasses import dataclass

import sqlalchemy as sa

from antiphon.server.queue import DELIVERIES, RUNS, SCHEMA
from antiphon.server.queue.feeding import Queue

_STATES = {"ENQUEUED": "waiting", "PENDING": "working", "DELAYED": "later", "SUSPENDED": "later"}


@dataclass(frozen=True)
class Pile:
    jobs: int = 0
    since: float = 0
    """When the oldest was due, in seconds since the epoch."""


def piles(db: sa.Connection) -> dict[tuple[str, str], Pile]:
    """By queue and state."""
    found = {(queue, state): Pile() for queue in (RUNS, DELIVERIES) for state in _STATES.values()}
    if Queue.exists(db):
        job = _jobs(db).c
        state = sa.case(_STATES, value=job.status).label("state")
        since = sa.func.min(sa.func.coalesce(job.delay_until_epoch_ms, job.created_at))
        query = sa.select(job.queue_name, state, sa.func.count(), since).group_by(job.queue_name, sa.text("state"))
        rows = db.execute(query.where(job.status.in_(_STATES), job.queue_name.in_((RUNS, DELIVERIES))))
        found |= {(queue, state): Pile(jobs, since_ms / 1000) for queue, state, jobs, since_ms in rows}
    return found


def with_deliveries(db: sa.Connection) -> set[str]:
    """The sessions of which something has yet to be sent: a webhook, a callback or a message."""
    if not Queue.exists(db):
        return set()
    jobs, inputs = _jobs(db), _table(db, "workflow_input", "workflow_uuid", "inputs")
    query = sa.select(inputs.c.inputs).join(jobs, jobs.c.workflow_uuid == inputs.c.workflow_uuid)
    query = query.where(jobs.c.status.in_(_STATES), jobs.c.name == DELIVERIES)  # Not its queue's, which has ticks too.
    given = (json.loads(text)["positionalArgs"][0] for text in db.execute(query).scalars())
    return {job["session"] for job in given if job["kind"] != "advance"}


def _jobs(db: sa.Connection) -> sa.TableClause:
    columns = "workflow_uuid", "name", "queue_name", "status", "created_at", "delay_until_epoch_ms"
    return _table(db, "workflow_status", *columns)


def _table(db: sa.Connection, name: str, *columns: str) -> sa.TableClause:
    return sa.table(name, *map(sa.column, columns), schema=None if db.dialect.name == "sqlite" else SCHEMA)
