"""The API's operations for those who watch conversations: the list, the search, and one as it happens."""

import contextlib
from collections.abc import AsyncGenerator
from datetime import UTC, datetime, timedelta
from typing import Literal

from aiohttp import web
from pydantic import Field
from pydantic_core import to_json

from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.agents.store import SessionRecord
from antiphon.server.api import bodies, cursors, streams
from antiphon.server.api.operations import EVENT_STREAM, Operation
from antiphon.server.archive import Archive
from antiphon.server.database.digests import Digest, Wanted
from antiphon.server.host import Host
from antiphon.server.watching import wording
from antiphon.server.watching.following import follow

State = Literal["open", "waiting", "taken_over", "ended"]
_LIVE = timedelta(minutes=5)
_UNENDED = ("open", "waiting", "taken_over")
_LAST_SEQ = 2**31 - 1


class ConversationSearch(bodies.Listing):
    channel: bodies.Name | None = None
    state: State | Literal["live"] | None = None
    search: str = Field(default="", max_length=200)
    """Each of its words has to be part of what was said, of one of the user's fields, or of the session's id."""
    silent: bool = False
    """Whether to list only the visits in which the user said nothing. Otherwise they are left out."""


class Line(bodies.Answer):
    by: Literal["user", "agent", "operator"]
    text: str
    """Cut short."""


class Conversation(bodies.Session):
    active_at: datetime
    state: State
    """`waiting` is for a person: an agent has asked for one, or a call needs an approval."""
    live: bool
    """Whether it has not ended, and is on a call or has been active in the last five minutes."""
    on_call: bool
    last: Line | None
    match: Line | None
    """What the search found, if that was in what was said."""


class Conversations(bodies.Answer):
    conversations: list[Conversation]
    next: str | None
    """The `cursor` for earlier ones, if there are any."""
    indexing: bool
    """While this is true, as it is for a while after an upgrade, older ones may be missing."""


class ConversationsApi:
    def __init__(self, archive: Archive, host: Host) -> None:
        self._archive, self._host = archive, host

    def operations(self) -> list[Operation]:
        watch = "/sessions/{session}/watch"
        return [
            Operation(
                "GET", "/conversations", self.list_conversations, Conversations, query=ConversationSearch, needs="read"
            ),
            Operation("GET", watch, self.watch_session, query=bodies.Since, gives=EVENT_STREAM, needs="read"),
        ]

    async def list_conversations(self, _: web.Request, query: ConversationSearch) -> Conversations:
        """List or search the conversations of every channel, the last active first."""
        index, company, terms = self._host.index, self._archive.company, wording.terms_of(query.search)
        wanted = Wanted(
            company=company,
            kind="visit" if query.silent else "conversation",
            app=query.app,
            channel=query.channel,
            states=_UNENDED if query.state == "live" else [query.state] if query.state else (),
            since=datetime.now(UTC) - _LIVE if query.state == "live" else None,
            terms=terms,
        )
        found = await index.find(wanted, cursors.read(query.cursor), query.limit + 1)
        found, cursor = cursors.page(found, query.limit, lambda each: (each[1].at, each[1].session))
        ids = [record.id for record, _ in found]
        matches = await index.matches(company, ids, terms) if terms else [None] * len(ids)
        elsewhere = await self._host.presence.elsewhere(ids)
        listed = [self._conversation(*each, match, elsewhere) for each, match in zip(found, matches, strict=True)]
        return Conversations(conversations=listed, next=cursor, indexing=index.is_filling)

    async def watch_session(self, request: web.Request, query: bodies.Since) -> web.StreamResponse:
        """Follow a session as server-sent events, without taking part in it.

        It gives what has happened, then `presence`, then what happens. Events hold more than a client's frames do,
        such as tools' arguments and results. It ends with `closed` if the session is deleted, and without it if the
        key is revoked or the server stops.
        """
        record = await self._archive.record(request.match_info["session"])
        news = follow(self._archive, record.id, min(query.after, _LAST_SEQ), self._host)
        return await streams.send_events(request, _events(news))

    def _conversation(
        self, record: SessionRecord, digest: Digest, match: Json | None, elsewhere: set[str]
    ) -> Conversation:
        on_call = record.id in self._host.calls or record.id in elsewhere
        return Conversation.model_validate(
            dict(bodies.Session.model_validate(record))
            | {"active_at": digest.at, "state": digest.state, "last": digest.shown or None, "match": match}
            | {"on_call": on_call, "live": not record.outcome and (on_call or datetime.now(UTC) - digest.at < _LIVE)}
        )


async def _events(news: AsyncGenerator[list[Json]]) -> AsyncGenerator[bytes]:
    try:
        async with contextlib.aclosing(news):
            async for items in news:
                yield b"".join(map(_event, items)) or streams.LULL
    except AntiphonError as error:
        yield _event({"type": "closed", "code": error.code, "message": error.message})


def _event(item: Json) -> bytes:
    return streams.event(item["type"], to_json(item, ensure_ascii=True, inf_nan_mode="null").decode())
