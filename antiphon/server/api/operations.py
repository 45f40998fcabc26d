"""An operation of the API, declared once for both its route and the OpenAPI document."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from aiohttp import web
from pydantic import BaseModel

from antiphon.channels import http
from antiphon.server.api.access import Scope

ROOT = "/api/v1"
EVENT_STREAM, BYTES, WAV, YAML = "text/event-stream", "application/octet-stream", "audio/wav", "application/yaml"
CSV = "text/csv"
IDEMPOTENCY_KEY = "Idempotency-Key"
COOKIE, CONSOLE_HEADER = "antiphon", "Antiphon-Console"


@dataclass(frozen=True)
class Operation:
    """The handler takes the request, and `body` and `query` if they are declared. Its docstring describes it."""

    method: str
    path: str
    handler: Callable[..., Awaitable[BaseModel | web.StreamResponse]]
    answer: type[BaseModel] | None = None
    status: int = 200
    body: type[BaseModel] | None = None
    query: type[BaseModel] | None = None
    takes: str | None = None
    gives: str | None = None
    """This and `takes` are media types other than JSON."""
    keyed: Literal["required", "optional"] | None = None
    """Whether it takes an idempotency key."""
    needs: Scope | Literal["caller"] | None = field(kw_only=True)
    """`caller` for any user or key of the company, and None if it is open to anyone."""
    most_bytes: int = http.MAX_JSON_BYTES
    """Of its JSON body."""

    @property
    def is_plain_get(self) -> bool:
        """Whether a link, an `<audio>` or an `EventSource` may ask for it, none of which can send a header."""
        return self.method == "GET" and self.gives is not None
