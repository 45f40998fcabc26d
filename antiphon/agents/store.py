"""What sessions need from a database."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from antiphon.agents.events import Event
from antiphon.agents.models.protocol import Json, Usage


@dataclass(frozen=True, kw_only=True)
class SessionRecord:
    id: str
    app: str
    app_version: str
    channel: str
    token_hash: str
    user: Json


class Store(Protocol):
    """A write is durable once it returns. Each method raises `AntiphonError` with `storage_failed` if it cannot."""

    async def save_app(self, company: str, name: str, definition: Json) -> str:
        """Return its version, which is the same for the same definition."""

    async def load_app(self, company: str, version: str) -> Json: ...

    async def create_session(self, company: str, record: SessionRecord) -> None: ...

    async def load_session(self, company: str, session: str) -> SessionRecord | None: ...

    async def append(self, company: str, session: str, events: Sequence[Event]) -> None:
        """Store all or none. Raises with `session_conflict` if another writer has taken a `seq`."""

    async def read(self, company: str, session: str, after: int = 0) -> list[Event]: ...

    async def add_usage(self, company: str, session: str, model: str, usage: Usage) -> None: ...
