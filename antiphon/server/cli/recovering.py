"""What the server's owner can do from its host when the console cannot help."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.server.accounts import tokens
from antiphon.server.accounts.entrance import link_at
from antiphon.server.database import sealing
from antiphon.server.database.engine import parse_url
from antiphon.server.database.store import SqlStore
from antiphon.server.vault import Vault

T = TypeVar("T")


def set_up_link(db: str, root: str) -> str:
    return link_at(root, _in_database(db, lambda connection, _: tokens.new_set_up_link(connection)))


def forget_key(db: str) -> int:
    return _in_database(db, sealing.forget_lost)


def _in_database(db: str, work: Callable[[sa.Connection, Vault], T]) -> T:
    url = parse_url(db)
    if url.drivername == "sqlite" and not Path(url.database or "").is_file():
        raise AntiphonError("bad_settings", f"There is no database at {db}. Give the server's own with --db.")

    async def run() -> T:
        store = await SqlStore.open(db, Vault.from_environment())
        try:
            return await store.run(lambda connection: work(connection, store.vault))
        finally:
            await store.close()

    return asyncio.run(run())
