"""Prices each use as it is recorded."""

import asyncio
import dataclasses
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from antiphon.agents.meter import Asked, Called, Counted, Sounded, Use, Waited
from antiphon.agents.models.attempts import Attempt
from antiphon.agents.models.protocol import Json
from antiphon.server.billing.amounts import at_rate, total
from antiphon.server.billing.plans import Terms

CHARGED = ("model", "audio", "tool")
"""The kinds that have a row of their own. The others are only counted."""
_LONGEST_NAME = 200


@dataclass(frozen=True, kw_only=True)
class Entry:
    company: str
    app: str
    session: str
    at: datetime
    currency: str
    kind: str = ""
    name: str = ""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Of all the entries of a company with one key, only the first is stored."""
    cost: Decimal | None = None
    milliseconds: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    details: Json = field(default_factory=dict)
    """The other columns of a model request."""
    attempt: Attempt | None = None


def priced(blank: Entry, use: Use, terms: Terms) -> Entry:
    match use:
        case Asked():
            return _request(blank, use, terms)
        case Sounded(what, milliseconds):
            cost = None if terms.audio_minute is None else at_rate(terms.audio_minute, milliseconds, 60_000)
            return dataclasses.replace(blank, kind="audio", name=what, milliseconds=milliseconds, cost=cost)
        case Called(call, tool, cost):
            return dataclasses.replace(blank, kind="tool", name=_storable(tool), key=call, cost=cost)
        case Counted(what):
            return dataclasses.replace(blank, kind=what)
        case Waited(milliseconds):
            return dataclasses.replace(blank, kind="first_audio", milliseconds=milliseconds)


def _request(blank: Entry, asked: Asked, terms: Terms) -> Entry:
    attempt = asked.attempt
    (read, written, estimated), price = attempt.tokens(), terms.price_of(attempt.known_as, attempt.price)
    ended = asyncio.get_running_loop().time() if attempt.ended is None else attempt.ended
    details = {
        "model": _storable(attempt.model),
        "agent": _storable(asked.agent),
        "purpose": asked.purpose,
        "status": asked.fate,
        "seq": asked.seq,
        "estimated": estimated,
        "first_token_ms": None
        if attempt.first_output is None
        else round(1000 * (attempt.first_output - attempt.began)),
    }
    return dataclasses.replace(
        blank,
        kind="model",
        name=_storable(attempt.known_as),
        cost=total([at_rate(price.input, read, 10**6), at_rate(price.output, written, 10**6)]) if price else None,
        milliseconds=round(1000 * (ended - attempt.began)),
        input_tokens=read,
        output_tokens=written,
        details=details,
        attempt=attempt,
    )


def _storable(name: str) -> str:
    """One row that the database refused would hold up every company's."""
    return "".join(filter(str.isprintable, name[:_LONGEST_NAME]))
