"""Sessions are stored and resumed, the same on SQLite and on PostgreSQL."""

import asyncio
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from antiphon import Agent, AntiphonError, Server
from antiphon.agents.events import UserSaid
from antiphon.agents.files.folder import Folder
from antiphon.server.database import tables
from antiphon.server.database.approvals import find_approvals
from antiphon.server.database.engine import open_engine, parse_url
from antiphon.server.database.store import SqlStore
from antiphon.testing import ScriptedModel
from tests.apps import ask, dialogue, parrot, shop, transcript
from tests.postgresql import new_database


@pytest.fixture
def migrated_once():
    """Here every database goes through the migrations, as it does for users."""


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/antiphon.db"
    return new_database(request.getfixturevalue("cluster"), empty=True)


def test_the_migrations_arrive_at_todays_tables(db):
    engine = open_engine(parse_url(db))
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "antiphon_version"})
        assert compare_metadata(context, tables.metadata) == []
    engine.dispose()


def test_a_database_from_a_later_version_is_refused(db):
    engine = open_engine(parse_url(db))
    with engine.begin() as connection:
        connection.execute(sa.text("UPDATE antiphon_version SET version_num = '9999'"))
    engine.dispose()

    with pytest.raises(AntiphonError, match="a newer version of Antiphon"):
        open_engine(parse_url(db))


async def test_a_conversation_carries_on_after_a_restart(db):
    awkward = "Nul \0, quote ', emoji 🙂 and Привет"
    async with Server([shop()], db=db) as server:
        session = await server.session("shop")
        await ask(session, awkward)

    async with Server([shop(model := parrot())], db=db) as server:
        resumed = await server.session("shop", id=session.id)
        assert resumed.history == session.history
        await ask(resumed, "More")

    assert dialogue(model.requests[0]) == [("user", awkward), ("assistant", f"You said: {awkward}"), ("user", "More")]


async def test_a_message_that_was_acknowledged_but_not_answered_is_answered_after_a_restart(serve):
    running = await serve(shop(ScriptedModel(asyncio.Event())))
    client = await running.connect()
    await client.send("message", id="m1", text="Hello")
    seen = (await client.next("user"))["seq"]
    await asyncio.gather(running.stop(), client.socket.receive())

    again = await (await serve(shop())).connect(**client.resumption, after=seen)

    assert (await again.next("agent"))["text"] == "You said: Hello"


async def test_a_session_keeps_the_agents_that_it_began_with(db):
    async with Server([shop(agents={"old": Agent(goal="Sell hats")})], db=db) as server:
        session = await server.session("shop")

    async with Server([shop(model := parrot(), agents={"new": Agent(goal="Sell shoes")})], db=db) as server:
        await ask(await server.session("shop", id=session.id), "Hello")
        await ask(await server.session("shop"), "Hello")

    assert ["hats" in request.messages[0]["content"] for request in model.requests] == [True, False]


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
async def test_on_sqlite_a_second_writer_is_refused_and_catches_up(db):
    async with Server([shop()], db=db) as one, Server([shop()], db=db) as other:
        first = await one.session("shop")
        second = await other.session("shop", id=first.id)
        await ask(first, "A")

        with pytest.raises(AntiphonError, match="Another server"):
            await ask(second, "B")
        await ask(second, "B")

        assert [text for _, text in transcript(second)] == ["A", "You said: A", "B", "You said: B"]


async def test_events_are_stored_all_or_none_and_only_for_their_company(db):
    async with Server([shop()], db=db) as server:
        session = await server.session("shop")
    store = await SqlStore.open(db)
    first, second = (UserSaid(seq=seq, id=str(seq), text="Hi") for seq in (1, 2))
    await store.append("default", session.id, [first])

    with pytest.raises(AntiphonError):
        await store.append("default", session.id, [second, first])

    assert await store.read("default", session.id) == [first]
    assert await store.read("other", session.id) == []
    assert await store.load_session("other", session.id) is None
    await store.close()


async def test_a_database_of_the_first_version_is_migrated_whole(db):
    engine = sa.create_engine(parse_url(db))
    said = {"at": "2026-01-01T00:00:00Z", "id": "m1", "text": "Hello"}
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "antiphon.server.database:migrations")
        command.upgrade(config, "0001")
        own = {"company": "default"}
        connection.execute(tables.app_versions.insert(), own | {"version": "v", "name": "shop", "definition": {}})
        for name in "abc":
            row = {"id": name, "app": "shop", "app_version": "v", "channel": "web", "token_hash": "h"}
            connection.execute(tables.sessions.insert(), own | row | {"user": {} if name == "c" else {"id": 42}})
        event = {"session": "a", "seq": 1, "version": 1, "type": "user", "data": said}
        ended = event | {"session": "b", "type": "ended", "data": {"at": said["at"], "reason": "hung_up"}}
        asked = {"at": said["at"], "tool": "pay", "text": "Pay?", "arguments": {}, "by": "operator"}
        decided = {"at": said["at"], "call": "old", "approved": True, "by": "operator", "who": "day", "via": "confirm"}
        later = [
            ("confirmation", asked | {"call": call, "expires_at": "2099-01-01T00:00:00Z"}) for call in ("old", "new")
        ]
        rows = [
            event | {"session": "c", "seq": seq, "type": kind, "data": data}
            for seq, (kind, data) in enumerate([*later, ("decided", decided)], 1)
        ]
        connection.execute(tables.events.insert(), [own | row for row in (event, ended, *rows)])
    engine.dispose()

    store = await SqlStore.open(db)
    [newest] = await store.list_sessions("default", app=None, user="42", before=None, limit=1)
    rest = await store.list_sessions("default", app=None, user="42", before=(newest.created_at, newest.id), limit=9)

    assert [newest.id, *(each.id for each in rest)] == ["b", "a"]
    assert (newest.outcome, rest[0].outcome) == ("hung_up", None)
    assert sorted(await store.open_sessions("default", "shop", quiet_since=datetime.now(UTC))) == ["a", "c"]
    assert await store.read("default", "a") == [UserSaid(seq=1, **said)]
    approvals = await store.run(lambda db: find_approvals(db, "default", limit=9))
    assert [(each.asked.call, each.status, each.decided and each.decided.who) for each in approvals] == [
        ("new", "pending", None),
        ("old", "approved", "day"),
    ]
    await store.close()


async def test_a_session_is_deleted_with_its_events_and_files_and_only_by_its_company(db):
    async with Server([shop()], db=db) as server:
        session, other = await server.session("shop", user={"id": "\0"}), await server.session("shop")
        await ask(session, "Hello")
        await ask(other, "Hello")
    store = await SqlStore.open(db)
    file = await Folder(store, "default", session.id).add("a.txt", b"nul \0 and text", for_model=True)

    await store.delete_session("other", session.id)
    assert await store.list_files("default", session.id) == [file]
    assert await store.read_file("default", file.id) == b"nul \0 and text"
    await store.delete_session("default", session.id)

    assert await store.read("default", session.id) == await store.list_files("default", session.id) == []
    assert await store.load_session("default", session.id) is None
    assert await store.read("default", other.id) == other.history
    await store.close()
