"""The API keys that companies make: their rows, and a memory of those in use."""

import asyncio
import contextlib
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from antiphon.agents.errors import AntiphonError
from antiphon.agents.sessions import hash_of
from antiphon.agents.tasks import Tasks
from antiphon.server.accounts import users
from antiphon.server.api.access import Scope
from antiphon.server.archive import Archive
from antiphon.server.database import tables

PREFIX = "ak_"
REMEMBERED_S = 2
"""How long a node that has missed the word may go on accepting a key that has been revoked."""
_TOPIC = "keys"
_USE_NOTED_EVERY = timedelta(minutes=1)

api_keys = sa.Table(
    "api_keys",
    tables.metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("company", sa.String, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("token_hash", sa.String, nullable=False),
    sa.Column("ending", sa.String, nullable=False),
    sa.Column("scopes", sa.JSON, nullable=False),
    sa.Column("created_by", sa.String, nullable=False),
    sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    sa.Column("used_at", sa.DateTime(timezone=True)),
    sa.Index("api_keys_by_token", "token_hash", unique=True),
    sa.Index("api_keys_by_name", "company", "name", unique=True),
)


@dataclass(frozen=True)
class Key:
    company: str
    name: str
    token_hash: str
    ending: str
    scopes: list[Scope]
    created_by: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    used_at: datetime | None = None


def where(db: sa.Connection, **equal: object) -> list[Key]:
    rows = db.execute(api_keys.select().filter_by(**equal).order_by(api_keys.c.created_at))
    return [Key(**users.fields_of(row)) for row in rows]


def add(db: sa.Connection, key: Key) -> None:
    users.hold(db, key.company)
    if where(db, company=key.company, name=key.name):
        raise AntiphonError("name_taken", f"There is already a key named `{key.name}`.")
    db.execute(api_keys.insert(), vars(key))


class KeysInUse:
    def __init__(self, archive: Archive, tasks: Tasks) -> None:
        self._archive, self._tasks = archive, tasks
        self._known: dict[str, tuple[Key, float]] = {}

    async def find(self, token: str) -> Key | None:
        if not token.startswith(PREFIX):
            return None
        # What is read while a key is being revoked goes into the memory that `_forget` has dropped.
        known, token_hash, now = self._known, hash_of(token), asyncio.get_running_loop().time()
        key, until = known.get(token_hash, (None, now))
        if until <= now:
            key = next(iter(await self._archive.store.run(lambda db: where(db, token_hash=token_hash))), None)
            if key:
                known[token_hash] = key, now + REMEMBERED_S
                if not key.used_at or datetime.now(UTC) - key.used_at > _USE_NOTED_EVERY:
                    self._tasks.start(self._note_use(key))
        return key

    def follow_other_nodes(self) -> None:
        self._archive.store.node.listen(_TOPIC, self._forget)

    def forget(self) -> None:
        """On every node."""
        self._forget()
        self._archive.store.node.tell(_TOPIC)

    def _forget(self) -> None:
        self._known = {}

    async def _note_use(self, key: Key) -> None:
        noting = api_keys.update().filter_by(id=key.id).values(used_at=datetime.now(UTC))
        with contextlib.suppress(AntiphonError):  # The store has logged it, and the next use tries again.
            await self._archive.store.run(lambda db: db.execute(noting))
