"""What a session's log can hold, and the passing notices that are sent beside it but never stored."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from antiphon.agents.cards import Card
from antiphon.agents.errors import Code
from antiphon.agents.models.protocol import Json

# Stored with each event. A change that older events cannot be read under takes a new number and a migration.
VERSION = 1


class Logged(BaseModel):
    model_config = ConfigDict(frozen=True)

    seq: int = 0
    """Its place in the log, from 1. The log sets it."""
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class VarsGiven(Logged):
    """By the client, as the session opened; or its mode, by the host at any time."""

    type: Literal["vars"] = "vars"
    vars: Json


class Triggered(Logged):
    """What began the session, if that was not the user's own client. Templates read it as `trigger`."""

    type: Literal["trigger"] = "trigger"
    trigger: Json
    start: str | None = None
    """Where the flow starts, if not where the app does."""


class Started(Logged):
    """A run has left the queue."""

    type: Literal["started"] = "started"


class Approached(Logged):
    """Another session's `send` step has a message for this one's user."""

    type: Literal["approached"] = "approached"
    id: str
    text: str
    start: str | None = None
    vars: Json = {}
    last: bool = False
    """Whether the session ends once it has been said."""


CallOutcome = Literal["answered", "busy", "no_answer", "voicemail", "failed", "unknown"]


class Dialled(Logged):
    """What came of an outbound call. `voicemail` may follow `answered`."""

    type: Literal["dialled"] = "dialled"
    outcome: CallOutcome
    cause: str = ""


class Attachment(BaseModel):
    """A file of the session, whose bytes are stored beside the log."""

    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    """No other file of the session has it."""
    type: str
    size: int
    excerpt: str | None = None
    """What a model is shown of a text that the user sent."""


class UserSaid(Logged):
    type: Literal["user"] = "user"
    id: str
    text: str
    spoken: bool = False
    keyed: bool = False
    """Whether it came from a telephone's keypad."""
    continues: bool = False
    """Whether the caller only paused between their last message and this."""
    files: tuple[Attachment, ...] = ()
    crossed: bool = False
    """Whether it was written before the confirmation that stands had reached the user."""
    arrivals: tuple[str, ...] = Field(default=(), exclude=True)
    """A messenger's messages that make it up. Storing it takes them out of the inbox."""


class TurnedAway(Logged):
    """Something that came by a messenger could not be taken. No agent sees this."""

    type: Literal["turned_away"] = "turned_away"
    id: str
    text: str
    """What the user is told, if anything."""
    cause: str
    written: str = ""
    """The words that it held."""


class Receipt(Logged):
    """What came of sending the event `about` to a messenger. An agent's words that simply arrive have none."""

    type: Literal["receipt"] = "receipt"
    about: int
    status: Literal["sent", "held", "failed", "unknown"]
    cause: str = ""


class Timing(BaseModel):
    """When each stage of a spoken turn was over, counted from when the caller was found to be silent."""

    recognition_ms: int | None = None
    end_of_turn_ms: int
    first_token_ms: int | None = None
    first_audio_ms: int


class Source(BaseModel):
    """A passage of a knowledge base, as a user is shown it."""

    model_config = ConfigDict(frozen=True)

    base: str
    document: str
    place: str = ""
    """Its headings, page, or sheet and rows."""
    excerpt: str = ""


class AgentSaid(Logged):
    """The text of an interrupted reply ends where the user stopped reading or hearing it, and may be empty."""

    type: Literal["agent"] = "agent"
    reply: str
    agent: str
    text: str
    interrupted: bool = False
    seen: int | None = None
    """The last event that the model knew of. None for a fixed text."""
    asks: str | None = None
    """The `ask_user` call whose question this is."""
    timing: Timing | None = None
    extra: Json = {}
    operator: bool = False
    """Whether a person wrote it, whose name is then `agent`."""
    shown_as: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """What the user is told in place of that name."""
    sources: tuple[Source, ...] = ()


class Requested(BaseModel):
    """One call, frozen: what runs is what is here."""

    model_config = ConfigDict(frozen=True)

    id: str
    """Unique everywhere, which a model's own ids are not."""
    model_id: str
    name: str
    arguments: Json = {}
    extra: Json = {}
    kind: Literal["tool", "agent", "question", "settled"] = "tool"
    result: str = ""
    """Of a `settled` call: a handoff or `finish`, which take effect with their request."""
    source: str = ""
    target: str = ""
    bound: Json = {}
    digest: str = ""
    """Of all its arguments, the same however the model spelt them."""
    writes: bool = False
    confirm_by: Literal["user", "operator"] | None = None
    twin: str | None = None
    """An identical write that was open, or of unknown outcome, as far as the model knew."""
    retry_of: str | None = None
    """The first call of a step that is being tried again, whose id the tool is given as its idempotency key."""


class ToolsRequested(Logged):
    type: Literal["tools_requested"] = "tools_requested"
    agent: str
    calls: tuple[Requested, ...]
    seen: int
    parent: str | None = None
    """The call in which `agent` runs as a sub-agent."""
    step: str | None = None
    """The `tool` step that makes the call, if no model does."""
    extra: Json = {}


class ConfirmationAsked(Logged):
    type: Literal["confirmation"] = "confirmation"
    call: str
    tool: str
    text: str
    arguments: Json
    by: Literal["user", "operator"]
    expires_at: datetime
    prepared: JsonValue = None
    spoken: bool = False


class QuestionHeard(Logged):
    """A spoken question was played to its end."""

    type: Literal["question_heard"] = "question_heard"
    call: str
    timing: Timing | None = None


class QuestionCut(Logged):
    """The caller broke into one, having heard this much of it."""

    type: Literal["question_cut"] = "question_cut"
    call: str
    text: str
    timing: Timing | None = None


class QuestionMissed(Logged):
    """The caller agreed to a question that they had not heard out, so the rest of it is to be put again."""

    type: Literal["question_missed"] = "question_missed"
    call: str


Via = Literal["confirm", "keypad", "words", "judged", "unclear"]


class Decided(Logged):
    type: Literal["decided"] = "decided"
    call: str
    approved: bool
    by: Literal["user", "operator"]
    who: str | None
    """The operator's name, or the user's id if there is one."""
    via: Via


Status = Literal["running", "done", "failed", "declined", "expired", "unknown"]


class ToolChanged(Logged):
    """`running` is stored before the tool runs. Any other status is final."""

    type: Literal["tool"] = "tool"
    call: str
    name: str
    status: Status
    result: str = ""
    value: JsonValue = None
    """What it returned to a `tool` step."""
    vars: Json = {}
    """The variables that it changed. None removes one."""
    files: tuple[Attachment, ...] = ()
    """What it sent to the user."""
    cards: tuple[Card, ...] = ()
    sources: tuple[Source, ...] = ()
    """What it found in knowledge bases."""


class HandedOff(Logged):
    type: Literal["handoff"] = "handoff"
    agent: str


class StepFinished(Logged):
    type: Literal["step_finished"] = "step_finished"
    step: str
    output: JsonValue
    next: str | None
    input: JsonValue = None
    vars: Json = {}
    """The variables that it changed. None removes one."""
    status: Literal["answered", "done", "skipped", "failed"] = "answered"
    """`done` is for a step with no answer to pass on. The output of a `failed` one holds `error` and `code`."""
    sources: tuple[Source, ...] = ()
    """Of an agent's answer that only later steps get."""


class StepRetried(Logged):
    type: Literal["step_retried"] = "step_retried"
    step: str
    error: str


class Paused(Logged):
    """A step waits until then; or, with no time, for the user's answer."""

    type: Literal["paused"] = "paused"
    step: str
    until: datetime | None = None
    question: str | None = None


class LoopBegun(Logged):
    type: Literal["loop"] = "loop"
    step: str
    items: list[JsonValue]


class PassBegun(Logged):
    """Of the innermost loop, over its next item."""

    type: Literal["pass"] = "pass"
    next: str


class Saved(Logged):
    """Storing this changes the app's key-value store, unless another session has changed that key since `was`."""

    type: Literal["saved"] = "saved"
    key: str
    value: JsonValue
    was: JsonValue = Field(default=None, exclude=True)


class Posted(Logged):
    """A `send` step's message has joined the queue."""

    type: Literal["posted"] = "posted"
    channel: str
    to: str
    text: str
    start: str | None = None
    vars: Json = {}


class Delivered(Logged):
    """What came of the message that the event `posted` holds: the session that got it, or an error."""

    type: Literal["delivered"] = "delivered"
    posted: int
    session: str | None = None
    error: str | None = None


class TakenOver(Logged):
    """A person has the conversation; or, with no `operator`, an agent has asked for one."""

    type: Literal["takeover"] = "takeover"
    operator: str | None = None
    shown_as: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """What the user is told in place of that name."""
    reason: str = ""
    lapses_s: float | None = None
    """It is handed back once the operator has written nothing for this long."""


class HandedBack(Logged):
    type: Literal["handback"] = "handback"
    operator: str | None
    """None if nobody came in time."""
    note: str = ""
    """For the agents."""


class Summarised(Logged):
    type: Literal["summarised"] = "summarised"
    agent: str
    text: str
    through: float
    """The place in the agent's history up to which it stands in."""


class Stopped(Logged):
    """The user stopped the agent's work, so it is not taken up again at the next resume."""

    type: Literal["stopped"] = "stopped"


class Failed(Logged):
    """The reply that was owed will not come."""

    type: Literal["error"] = "error"
    code: Code
    message: str
    cause: str | None = None
    """The server's own words, where `message` is the app's."""


class Ended(Logged):
    type: Literal["ended"] = "ended"
    reason: str


Event = Annotated[
    VarsGiven
    | Triggered
    | Started
    | Approached
    | Dialled
    | UserSaid
    | TurnedAway
    | Receipt
    | AgentSaid
    | ToolsRequested
    | ConfirmationAsked
    | QuestionHeard
    | QuestionCut
    | QuestionMissed
    | Decided
    | ToolChanged
    | HandedOff
    | StepFinished
    | StepRetried
    | Paused
    | LoopBegun
    | PassBegun
    | Saved
    | Posted
    | Delivered
    | TakenOver
    | HandedBack
    | Summarised
    | Stopped
    | Failed
    | Ended,
    Field(discriminator="type"),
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
class Caption:
    speaker: Literal["user", "agent"]
    text: str
    type: Literal["caption"] = "caption"


@dataclass(frozen=True)
class Trouble:
    """An error that leaves the log as it was."""

    code: Code
    message: str
    type: Literal["error"] = "error"


Notice = Delta | Idle | CallState | Caption | Trouble
