"""What a session's log can hold, and the passing notices that are sent beside it but never stored."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from antiphon.agents.errors import Code
from antiphon.agents.models.protocol import Json, ToolCall

# Stored with each event. A change that older events cannot be read under takes a new number and a migration.
VERSION = 1


class Logged(BaseModel):
    model_config = ConfigDict(frozen=True)

    seq: int = 0
    """Its place in the log, from 1. The log sets it."""
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class UserSaid(Logged):
    type: Literal["user"] = "user"
    id: str
    text: str
    spoken: bool = False


class AgentSaid(Logged):
    """The text of an interrupted reply ends where the user stopped reading or hearing it, and may be empty."""

    type: Literal["agent"] = "agent"
    reply: str
    agent: str
    text: str
    interrupted: bool = False
    extra: Json = {}


class ToolsRequested(Logged):
    type: Literal["tools_requested"] = "tools_requested"
    reply: str
    agent: str
    calls: tuple[ToolCall, ...]
    extra: Json = {}


class ToolFinished(Logged):
    type: Literal["tool_finished"] = "tool_finished"
    call: str
    status: Literal["done", "failed"]
    result: str


class HandedOff(Logged):
    type: Literal["handoff"] = "handoff"
    agent: str


class Failed(Logged):
    """The reply that was owed will not come."""

    type: Literal["error"] = "error"
    code: Code
    message: str


class Ended(Logged):
    type: Literal["ended"] = "ended"
    reason: str


Event = Annotated[
    UserSaid | AgentSaid | ToolsRequested | ToolFinished | HandedOff | Failed | Ended, Field(discriminator="type")
]


@dataclass(frozen=True)
class Delta:
    reply: str
    text: str
    type: Literal["delta"] = "delta"


@dataclass(frozen=True)
class Idle:
    type: Literal["idle"] = "idle"


@dataclass(frozen=True)
class CallState:
    state: Literal["listening", "thinking", "speaking"]
    type: Literal["state"] = "state"


@dataclass(frozen=True)
class Trouble:
    """An error that leaves the log as it was."""

    code: Code
    message: str
    type: Literal["error"] = "error"


Notice = Delta | Idle | CallState | Trouble
