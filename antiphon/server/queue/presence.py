"""A worker among the others on its database: the lock that shows that it lives, and whose jobs it may recover."""

import os
import secrets
import sqlite3
import sys

import sqlalchemy as sa
from filelock import FileLock

from antiphon.server.queue import SCHEMA, SILENCE_S

LONE = "local"
"""DBOS's name for an executor that is given none. On PostgreSQL, a release before nodes left its jobs under it."""
_LONE_LOCK = 0x616E7471
_DEAD = sa.text(f"""
    SELECT executor_id FROM (SELECT DISTINCT executor_id FROM {SCHEMA}.workflow_status WHERE status = 'PENDING') working
    WHERE CASE executor_id
        WHEN :own THEN false
        WHEN '{LONE}' THEN pg_try_advisory_xact_lock_shared({_LONE_LOCK})
        ELSE pg_try_advisory_xact_lock_shared(executor_id::bigint)
    END
""")
_SQLITE_FAULTS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
# The connection, resources such as the disk, a shutdown, and the system.
_POSTGRESQL_FAULTS = ("08", "53", "57P", "58")


class Lone:
    """On SQLite, where DBOS takes whatever was in progress at its launch for a crash's remains."""

    id = LONE

    def __init__(self, url: sa.URL) -> None:
        """It waits until no other worker has the database."""
        self._lock = FileLock(f"{url.database}-queue.lock")
        self._lock.acquire()


class Peer:
    """On PostgreSQL. Its id is the key of an advisory lock, so its jobs are free as soon as it ends, for any reason."""

    def __init__(self, url: sa.URL) -> None:
        self.id = str(key := 2**62 + secrets.randbits(62))  # Above any node's id.
        self._db = sa.create_engine(url, isolation_level="AUTOCOMMIT").connect()
        self._db.execute(sa.select(sa.func.set_config("idle_session_timeout", f"{SILENCE_S}s", False)))
        self._db.execute(sa.select(sa.func.pg_advisory_lock(key)))

    def dead(self) -> list[str]:
        """The workers that have ended with jobs in hand. Asking is also what keeps the lock."""
        return list(self._db.execute(_DEAD, {"own": self.id}).scalars())


def end_at_a_fault() -> None:
    """The next worker starts from what is stored.

    Left to itself, DBOS strands a job whose end it cannot write on SQLite, and pauses for up to 90 s on PostgreSQL.
    """

    @sa.event.listens_for(sa.Engine, "handle_error")
    def end(context: sa.engine.ExceptionContext) -> None:
        if not context.is_pre_ping and _is_fault(context):
            cause = str(context.original_exception).partition("\n")[0]
            print(f"The database failed the queue's process: {cause}", file=sys.stderr, flush=True)
            os._exit(1)


def _is_fault(context: sa.engine.ExceptionContext) -> bool:
    if isinstance(error := context.original_exception, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_FAULTS
    state = getattr(error, "sqlstate", None)
    return state.startswith(_POSTGRESQL_FAULTS) if state else context.is_disconnect or context.connection is None
