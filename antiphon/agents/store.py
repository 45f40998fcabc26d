"""What sessions need from a database."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, Protocol

from pydantic import JsonValue

from antiphon.agents.events import Attachment, Event
from antiphon.agents.models.protocol import Json


@dataclass(frozen=True, kw_only=True)
class SessionRecord:
    id: str
    app: str
    app_version: str
    channel: str
    token_hash: str
    user: Json
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    outcome: str | None = None
    """Why it had ended when this was read."""
    operator: str | None = None
    """Who had taken it over when this was read. Empty if one had only been asked for."""
    callback: Json | None = field(default=None, repr=False)
    """Where a run reports, as `url` and `secret`."""


@dataclass(frozen=True)
class Job:
    """It holds nothing that a user wrote, so that deleting the session deletes all of that."""

    kind: Literal[
        "start", "resume", "advance", "send", "report", "callback", "notify", "receive", "tell", "card", "copy"
    ]
    """The first two are a run's, and wait for a place among those that work. `advance` is a conversation's.

    The last four are the messengers': from a chat, to a chat, to operators and to the CRM.
    """
    session: str
    """For `receive`, the chat's thread."""
    seq: int = 0
    """The event that it is about."""
    stamp: float = 0
    """That event's time, since a run that is deleted frees its id."""
    at: datetime | None = None
    """When it is due, if not at once."""
    lane: str = ""
    """What is sent in one lane keeps its order. By default each kind of each session has its own."""


class Store(Protocol):
    """A write is durable once it returns. Each method raises `AntiphonError` with `storage_failed` if it cannot."""

    async def save_app(self, company: str, name: str, definition: Json) -> str:
        """Return its version, which is the same for the same definition."""

    async def load_app(self, company: str, version: str) -> Json: ...

    async def create_session(
        self,
        company: str,
        record: SessionRecord,
        events: Sequence[Event],
        jobs: Sequence[Job] = (),
        files: Sequence[tuple[Attachment, bytes]] = (),
        *,
        held: bool = False,
    ) -> None:
        """With its first events and files, and `held` by this node. A taken id is a `session_conflict`."""

    async def load_session(self, company: str, session: str) -> SessionRecord | None: ...

    async def list_sessions(
        self, company: str, *, app: str | None, user: str | None, before: tuple[datetime, str] | None, limit: int
    ) -> list[SessionRecord]:
        """Newest first. `user` is a user's id, and None stands for everyone."""

    async def delete_session(self, company: str, session: str) -> None:
        """With its events and files. Its usage stays, under no session."""

    async def append(
        self, company: str, session: str, events: Sequence[Event], jobs: Sequence[Job] = (), holder: int | None = None
    ) -> None:
        """Store all or none. Raises with `session_conflict` if another writer has taken a `seq`, or a `Saved` key.

        With a `holder`, raises `HoldLostError` unless that node still holds the session.
        """

    async def read_saved(self, company: str, app: str, key: str) -> JsonValue: ...

    async def find_conversation(self, company: str, app: str, user: str, *, unclaimed: bool = False) -> str | None:
        """That user's latest on the web that has not ended; or the oldest that has no token yet, ended or not."""

    async def claim_session(self, company: str, session: str, token_hash: str) -> bool:
        """Give it its token, unless it has one."""

    async def read(self, company: str, session: str, after: int = 0) -> list[Event]: ...

    async def add_file(self, company: str, session: str, file: Attachment, content: bytes) -> None: ...

    async def list_files(self, company: str, session: str) -> list[Attachment]: ...

    async def read_file(self, company: str, file: str) -> bytes:
        """Raises with `unknown_file` if it has been deleted."""
