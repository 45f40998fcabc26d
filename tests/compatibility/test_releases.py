"""What earlier releases stored is still served, and what they named is still there."""

import asyncio
import contextlib
import json
import sqlite3
from pathlib import Path

import aiohttp
import psycopg
import pytest

from antiphon import Server
from tests.compatibility import script
from tests.compatibility.client import Client
from tests.compatibility.outside import Outside
from tests.compatibility.surface import surface
from tests.postgresql import new_database

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("releases/*/*.sql")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def release(request, tmp_path):
    """The URL of its database, and what its client kept."""
    if request.param.stem == "sqlite":
        db, connection = f"sqlite:///{tmp_path}/antiphon.db", sqlite3.connect(tmp_path / "antiphon.db")
        restore = connection.executescript
    else:
        connection = psycopg.connect(
            db := new_database(request.getfixturevalue("cluster"), empty=True), autocommit=True
        )
        restore = connection.execute
    with contextlib.closing(connection):
        restore(request.param.read_text())
    return db, json.loads(request.param.with_suffix(".json").read_text())


async def test_a_client_of_an_earlier_release_carries_on_with_its_database(release, monkeypatch):
    db, kept = release
    async with Outside().serving() as outside:
        for name, value in outside.variables.items():
            monkeypatch.setenv(name, value)
        apps = [HERE / f"apps/{app}.yaml" for app in kept["apps"]]
        async with (
            Server(apps, db=db, config={"console": script.OPENED}) as server,
            aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as http,
            asyncio.timeout(120),
        ):
            client = Client(http, await server.listen(port=0), outside.variables["ANTIPHON_API_KEY"])
            await server.ready()

            await script.carry_on_conversations(client, outside, kept)
            await script.carry_on_runs(client, outside, kept["runs"])
            if "console" in kept:
                await script.carry_on_chat(client, outside, kept["chat"])
                await script.carry_on_console(client, kept["console"])


async def test_every_name_flag_route_field_and_key_of_an_earlier_release_is_still_there():
    today, earlier = await surface(), json.loads((HERE / "names.json").read_text())

    assert {group: gone for group, names in earlier.items() if (gone := set(names) - today.get(group, set()))} == {}
