"""Signing keys and callbacks at rest."""

import asyncio
import base64

import pytest
from click.testing import CliRunner

from antiphon import AntiphonError
from antiphon.server import cli
from tests.apps import shop
from tests.background.test_runs import on_both_databases

SECRET = base64.b64encode(b"what signs this run's callback").decode()
RUN = {"callback": {"url": "http://127.0.0.1:9/hook", "secret": SECRET}}


async def submit(site, key):
    """The same key again is accepted only if the stored callback reads back the same."""
    return await site.program("key")("POST", "/apps/shop/runs", RUN, headers={"Idempotency-Key": key})


async def in_the_clear(site):
    """How many callbacks, and how many signing keys."""
    store = site.server._archive.store
    queries = ("SELECT callback FROM sessions", "SELECT private_key FROM signing_keys")
    callbacks, keys = await store.run(lambda db: [db.exec_driver_sql(each).scalars().all() for each in queries])
    return sum(SECRET in str(each) for each in callbacks), sum(len(each) == 32 for each in keys)


@on_both_databases
async def test_a_database_needs_no_key_until_the_console_is_set_up_and_then_old_rows_are_sealed_too(start, tmp_path):
    site = await start(shop(), api_key="key")
    old, published = await submit(site, "old"), await site.browser()("GET", "/jwks.json")
    assert (await in_the_clear(site), list(tmp_path.glob("*.key"))) == ((1, 1), [])

    await site.set_up()
    new = await submit(site, "new")

    assert await in_the_clear(site) == (0, 0)
    assert not any(SECRET.encode() in file.read_bytes() for file in tmp_path.glob("*.db*"))
    restarted = await start(shop(), api_key="key")
    assert [await submit(restarted, key) for key in ("old", "new")] == [old, new]
    assert await restarted.browser()("GET", "/jwks.json") == published


async def test_without_the_right_key_the_server_says_so_and_starts_only_once_told_to_forget_it(start, monkeypatch, db):
    await submit(first := await start(shop(), api_key="key"), "old")
    await first.stack.aclose()
    monkeypatch.setenv("ANTIPHON_SECRET_KEY", "k" * 32)
    keyed = await start()
    assert await in_the_clear(keyed) == (0, 0)
    await keyed.stack.aclose()

    for key, advice in (("x" * 32, "encrypted with another key"), ("", r"antiphon\.db\.key, cannot be used")):
        monkeypatch.setenv("ANTIPHON_SECRET_KEY", key)
        with pytest.raises(AntiphonError, match=f"{advice}.*ANTIPHON_SECRET_KEY.*forget-key"):
            await start()

    forgotten = await asyncio.to_thread(CliRunner().invoke, cli.main, ["forget-key", "--db", db], input="y\n")
    assert forgotten.exit_code == 0
    assert len((await (await start(api_key="key")).program("key")("GET", "/sessions"))["sessions"]) == 1
