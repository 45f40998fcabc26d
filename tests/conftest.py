"""Fixtures that start a server on loopback, and connect clients to it."""

import asyncio
import contextlib
import sqlite3
from dataclasses import dataclass

import aiohttp
import pytest
import sqlalchemy as sa

from antiphon import Server
from antiphon.server.database import engine
from tests.client import Client
from tests.endpoint import FakeEndpoint
from tests.postgresql import new_database, postgresql

pytest_plugins = ["tests.scheduling"]


@dataclass
class Running:
    server: Server
    url: str
    """The first app's, ending in a slash."""
    http: aiohttp.ClientSession
    stop: object

    @property
    def root(self):
        return self.url.split("/apps/")[0]

    async def socket(self, **options):
        return Client(await self.http.ws_connect(f"{self.url}ws", max_msg_size=0, **options))

    async def connect(self, **hello):
        """A client that has said hello and been told `ready`."""
        client = await self.socket()
        await client.send("hello", **hello)
        client.ready = await client.next("ready")
        return client


@pytest.fixture(autouse=True)
def queue_on_demand(monkeypatch):
    """A server with an API key would start the queue's process at once, which takes seconds of a core."""
    monkeypatch.setattr(Server, "_prepare_for_runs", lambda _: None)


@pytest.fixture(scope="session")
def migrated():
    """An SQLite database in memory that has been through the migrations."""
    with contextlib.closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        with sa.create_engine("sqlite://", creator=lambda: database, poolclass=sa.StaticPool).begin() as connection:
            engine._migrate(connection)
        yield database


@pytest.fixture(autouse=True)
def migrated_once(migrated, monkeypatch):
    """An empty SQLite database becomes a copy of `migrated`. Migrating is a third of a short test's work."""
    migrate = engine._migrate

    def copy_or_migrate(connection):
        if connection.dialect.name == "sqlite" and not sa.inspect(connection).get_table_names():
            migrated.backup(connection.connection.driver_connection)
        else:
            migrate(connection)

    monkeypatch.setattr(engine, "_migrate", copy_or_migrate)


@pytest.fixture(scope="session")
def cluster():
    with postgresql() as url:
        yield url


@pytest.fixture
def db(request, tmp_path):
    """On SQLite, unless it is given "postgresql" as an indirect parameter."""
    if getattr(request, "param", "sqlite") == "postgresql":
        return new_database(request.getfixturevalue("cluster"))
    return f"sqlite:///{tmp_path}/antiphon.db"


@pytest.fixture
async def serve(db):
    """`await serve(app)` starts a server. All those of one test share a database."""
    async with contextlib.AsyncExitStack() as stack:
        http = await stack.enter_async_context(aiohttp.ClientSession())

        async def start(app, **options):
            own = await stack.enter_async_context(contextlib.AsyncExitStack())
            server = await own.enter_async_context(Server([app], db=db, **options))
            return Running(server, f"{await server.listen(port=0)}/apps/{app.name}/", http, own.aclose)

        yield start


@pytest.fixture
async def endpoint():
    async with FakeEndpoint() as fake:
        yield fake


@pytest.fixture
def stored(tmp_path):
    """`await stored(sql)` gives rows from the `db` fixture's database."""

    def select(sql):
        with contextlib.closing(sqlite3.connect(tmp_path / "antiphon.db")) as connection:
            return connection.execute(sql).fetchall()

    return lambda sql: asyncio.to_thread(select, sql)
