"""The API's operations on what a session has asked of models."""

import asyncio
import re
from datetime import datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from aiohttp import web

from antiphon.agents.app.prices import Money
from antiphon.agents.errors import AntiphonError
from antiphon.agents.meter import Fate, Purpose
from antiphon.server.api.bodies import Answer
from antiphon.server.api.operations import Operation
from antiphon.server.archive import Archive
from antiphon.server.billing import prompts
from antiphon.server.billing.amounts import total
from antiphon.server.billing.books import Books
from antiphon.server.database.store import in_utc
from antiphon.server.database.tables import usage

_ID = re.compile("[0-9a-f]{1,32}")


class ModelRequest(Answer):
    id: str
    seq: int
    """The last event of the log that it knew. A draft that was begun early counts the message that it answers."""
    at: datetime
    agent: str
    model: str
    """Its provider's name for it."""
    purpose: Purpose
    status: Fate
    input_tokens: int
    output_tokens: int
    estimated: bool
    """Whether the provider gave no count."""
    cost: Money | None
    """Null if the model had no price."""
    currency: str | None
    first_token_ms: int | None
    total_ms: int


class ModelRequests(Answer):
    requests: list[ModelRequest]
    cost: Money
    """Of the whole session: its requests, its audio and its tools."""
    currency: str
    audio_seconds: int


class ModelCall(Answer):
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it."""


class ModelAnswer(Answer):
    text: str = ""
    calls: list[ModelCall] = []


class WholeRequest(ModelRequest):
    messages: list[dict[str, Any]] = []
    """In the form of OpenAI's chat API, without pictures."""
    tools: list[str] = []
    answer: ModelAnswer = ModelAnswer()


class RequestsApi:
    def __init__(self, archive: Archive, books: Books) -> None:
        self._archive, self._books = archive, books

    def operations(self) -> list[Operation]:
        return [
            Operation("GET", "/sessions/{session}/requests", self.list_requests, ModelRequests, needs="review"),
            Operation("GET", "/sessions/{session}/requests/{id}", self.read_request, WholeRequest, needs="review"),
        ]

    async def list_requests(self, request: web.Request) -> ModelRequests:
        """List a session's model requests, oldest first, with what the session has cost."""
        query = usage.select().filter_by(**await self._session(request)).order_by(usage.c.created_at, usage.c.id)
        rows = await self._archive.store.run(lambda db: db.execute(query).all())
        usual = self._books.terms_of(self._archive.company).currency
        currency = next((row.currency for row in reversed(rows) if row.currency), usual)
        return ModelRequests(
            requests=[ModelRequest(**_fields(row)) for row in rows if row.kind == "model"],
            cost=total(Decimal(row.cost) for row in rows if row.currency == currency),
            currency=currency,
            audio_seconds=round(sum(row.milliseconds for row in rows if row.kind == "audio") / 1000),
        )

    async def read_request(self, request: web.Request) -> WholeRequest:
        """Read a request as the model got it, and the answer as the model wrote it.

        With `pseudonymise`, both hold placeholders.
        """
        own, key, store = await self._session(request), request.match_info["id"], self._archive.store
        query = usage.select().filter_by(**own, key=key, kind="model")
        if not (_ID.fullmatch(key) and (row := await store.run(lambda db: db.execute(query).first()))):
            raise AntiphonError("not_found", "This session has no request with that id.")
        stored = await store.run(lambda db: prompts.read(db, **own, key=key))
        return WholeRequest(**_fields(row), **await asyncio.to_thread(prompts.rebuilt, *stored) if stored else {})

    async def _session(self, request: web.Request) -> dict[str, str]:
        record = await self._archive.record(request.match_info["session"])
        await self._books.flush()
        return {"company": self._archive.company, "session": record.id}


def _fields(row: sa.Row[Any]) -> dict[str, Any]:
    """A row from before requests were told apart has only its model and its tokens."""
    return row._asdict() | {
        "id": row.key,
        "at": in_utc(row.created_at),
        "model": row.name,
        "total_ms": row.milliseconds,
        "seq": row.seq or 0,
        "agent": row.agent or "",
        "purpose": row.purpose or "reply",
        "status": row.status or "used",
    }
