"""What was seen from outside the servers, and what they had stored at the end."""

import math
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Execution:
    """One request that reached the ledger."""

    call: str
    tool: str
    arguments: Json
    at: float


@dataclass(frozen=True)
class Decision:
    """A confirmation as a client was shown it, and what the client then sent."""

    arguments: Json
    approved: bool
    at: float


@dataclass
class Record:
    frames: list[tuple[str, Json]] = field(default_factory=list)
    """Each stored frame that a client was sent, with its session."""
    messages: list[tuple[str, str]] = field(default_factory=list)
    """The session and id of each that was sent until it was acknowledged."""
    decisions: dict[str, Decision] = field(default_factory=dict)
    executions: list[Execution] = field(default_factory=list)
    runs: dict[str, set[str]] = field(default_factory=dict)
    """The ids that each idempotency key was answered with."""
    ticks_owed: list[float] = field(default_factory=list)
    refusals: int = 0
    """How often a client was told `storage_failed`."""
    stuck: list[str] = field(default_factory=list)
    sessions: dict[str, Json] = field(default_factory=dict)
    """Every transcript, at the end."""
    read_at: float = math.inf
    """When their reading began. The schedule goes on, so a later tick may be missing from them."""


def answer_to(message: str) -> str:
    return f"That is all for {message}."
