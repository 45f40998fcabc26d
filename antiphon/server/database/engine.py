"""Opens a database from its URL and brings its tables up to date."""

import tempfile
import threading
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.server.nodes.node import SILENCE_S

POSTGRESQL_CONNECTIONS = 8
_WAIT_S = 10
_MIGRATION_LOCK = 0x616E7469
_MIGRATIONS = Path(__file__).with_name("migrations")
_alembic = threading.Lock()  # Alembic keeps the migration in progress in module globals.


class _NewerError(Exception):
    pass


def parse_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
        if url.drivername == "sqlite" and not url.host:
            return url
        if url.drivername in ("postgresql", "postgres", "postgresql+psycopg"):
            return url.set(drivername="postgresql+psycopg")
    except (sa.exc.ArgumentError, ValueError):
        pass
    raise AntiphonError("bad_settings", "The database should be sqlite:///PATH or postgresql://USER@HOST/NAME.")


def open_engine(url: sa.URL, connections: int = POSTGRESQL_CONNECTIONS) -> sa.Engine:
    engine = _sqlite(url) if url.drivername == "sqlite" else _postgresql(url, connections)
    try:
        with _alembic, engine.begin() as connection:
            _migrate(connection)
    except (sa.exc.DBAPIError, _NewerError) as error:
        engine.dispose()
        cause = error.orig if isinstance(error, sa.exc.DBAPIError) else "a newer version of Antiphon has written to it"
        raise AntiphonError("storage_failed", f"The database {url.set(query={})} cannot be opened: {cause}") from None
    return engine


def _sqlite(url: sa.URL) -> sa.Engine:
    # The queue's process could not reach a database in memory, so a file that goes with the engine stands in.
    folder = tempfile.TemporaryDirectory(prefix="antiphon-") if url.database in (None, "", ":memory:") else None
    path = Path(folder.name, "antiphon.db") if folder else Path(url.database or "").absolute()
    url = url if "uri" in url.query else url.set(database=str(path))
    engine = sa.create_engine(url, poolclass=sa.StaticPool, connect_args={"timeout": _WAIT_S})
    if folder:
        sa.event.listen(engine, "engine_disposed", lambda _: folder.cleanup())

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # FULL syncs every commit, so that an acknowledged message survives a power cut too.
        synchronous = "OFF" if folder else "FULL"
        connection.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous={synchronous}; PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA secure_delete=ON")  # Or a deleted session could still be read in the file.

    return engine


def _postgresql(url: sa.URL, connections: int) -> sa.Engine:
    deadlines = {"connect_timeout": _WAIT_S, "tcp_user_timeout": _WAIT_S * 1000}
    engine = sa.create_engine(
        url,
        pool_size=connections,
        pool_pre_ping=True,
        connect_args={name: value for name, value in deadlines.items() if name not in url.query},
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # Or a node that froze in a write would keep its session's row locked against the node that takes it up.
        connection.execute(f"SET idle_in_transaction_session_timeout = '{SILENCE_S}s'")
        connection.commit()

    return engine


def _migrate(connection: sa.Connection) -> None:
    """In one transaction and under a lock, so that neither a crash nor a second server leaves it half done."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    latest = max(each.name.partition("_")[0] for each in _MIGRATIONS.glob("versions/[0-9]*.py"))
    migrated = sa.inspect(connection).has_table("antiphon_version")
    if not (migrated and connection.exec_driver_sql("SELECT version_num FROM antiphon_version").scalar() == latest):
        _upgrade(connection)


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command, util  # It is slow to import and large, and most starts have nothing to migrate.
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except util.CommandError:
        raise _NewerError from None
