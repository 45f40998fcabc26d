"""The frames of the WebSocket protocol. The server, the Python client and the JSON Schema all come from these."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, OnErrorOmit, StrictBool, TypeAdapter

from antiphon.agents.cards import Card

MAX_FRAME_BYTES = 4 * 1024 * 1024
MAX_ID_CHARACTERS = 128
MAX_FILES_PER_MESSAGE = 5
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_CHARACTERS)]


class Frame(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


def _absent(value: object) -> bool:
    return value is None or value == ()


class Hello(Frame):
    """The first frame. With `session` and `token` it resumes that session, and otherwise it opens one."""

    type: Literal["hello"]
    session: Id | None = None
    token: str | None = None
    user_token: str | None = None
    """A JWT signed with the app's `user_secret`."""
    vars: dict[str, Any] | None = None
    after: Annotated[int, Field(ge=0)] | None = None
    """The last `seq` seen. The rest is replayed."""


class Message(Frame):
    """A repeated `id` is acknowledged but not answered again."""

    type: Literal["message"]
    id: Id | None = None
    text: str = ""
    files: tuple[Id, ...] = Field(default=(), max_length=MAX_FILES_PER_MESSAGE)
    """The ids of uploaded files. A message needs these or text."""


class Confirm(Frame):
    type: Literal["confirm"]
    call: Id
    approve: StrictBool


class Interrupt(Frame):
    type: Literal["interrupt"]


class Ping(Frame):
    type: Literal["ping"]


class AudioStart(Frame):
    """Until `audio_stop`, binary frames carry 16-bit little-endian mono PCM at `rate`, both ways."""

    type: Literal["audio_start"]
    rate: int = Field(ge=8000, le=48000)


class AudioStop(Frame):
    """From the server, it says that the call on this socket is over."""

    type: Literal["audio_stop"]


class AudioMark(Frame):
    """The client echoes it once the audio before it has been played."""

    type: Literal["audio_mark"]
    id: Id


class Ready(Frame):
    type: Literal["ready"] = "ready"
    session: str
    token: str = Field(repr=False)
    app: str
    ice_servers: list[dict[str, Any]] = Field(repr=False)


class Attachment(Frame):
    id: str
    name: str
    type: str
    """Its media type."""
    size: int
    """In bytes."""


class Source(Frame):
    """A passage of a knowledge base that the agent was given."""

    base: str
    document: str
    place: str
    """Its headings, page, or sheet and rows. May be empty."""
    excerpt: str


class _Stored(Frame):
    type: str
    seq: int
    """Its place in the session. The numbers rise, with gaps."""
    at: datetime


class User(_Stored):
    """A message's acknowledgement, or what was recognised."""

    type: Literal["user"] = "user"
    id: str
    text: str
    spoken: bool = False
    files: tuple[Attachment, ...] = Field(default=(), exclude_if=_absent)


class Delta(Frame):
    """More of a reply. A client that resumes first gets all of it so far."""

    type: Literal["delta"] = "delta"
    reply: str
    text: str


class Agent(_Stored):
    """Its text replaces the reply's deltas."""

    type: Literal["agent"] = "agent"
    reply: str
    agent: str
    text: str
    interrupted: bool
    operator: bool = Field(default=False, exclude_if=lambda by_person: not by_person)
    """Whether a person wrote it, whose name is then `agent`."""
    sources: tuple[Source, ...] = Field(default=(), exclude_if=_absent)


class Tool(_Stored):
    type: Literal["tool"] = "tool"
    call: str
    name: str
    status: Literal["running", "done", "failed", "declined", "expired", "unknown"]
    files: tuple[Attachment, ...] = Field(default=(), exclude_if=_absent)
    """What the tool sent to the user."""
    cards: tuple[OnErrorOmit[Card], ...] = Field(default=(), exclude_if=_absent)
    """What it showed them. Skip a card whose type you do not know."""


class Confirmation(_Stored):
    """It stands until its call has a `decided` or a `tool` frame, or the session ends."""

    type: Literal["confirmation"] = "confirmation"
    call: str
    tool: str
    text: str
    arguments: dict[str, Any]
    by: Literal["user", "operator"]
    expires_at: datetime


class Decided(_Stored):
    type: Literal["decided"] = "decided"
    call: str
    approved: bool


class Handoff(_Stored):
    type: Literal["handoff"] = "handoff"
    agent: str


class Takeover(_Stored):
    """A person has the conversation, or has been asked for. No agent answers until `handback`."""

    type: Literal["takeover"] = "takeover"
    operator: str | None


class Handback(_Stored):
    type: Literal["handback"] = "handback"


class Ended(_Stored):
    type: Literal["ended"] = "ended"


class Error(Frame):
    type: Literal["error"] = "error"
    code: str
    message: str
    id: str | None = Field(default=None, exclude_if=_absent)
    """Of the frame at fault."""
    retry_after: float | None = Field(default=None, exclude_if=_absent)
    """In seconds."""
    seq: int | None = Field(default=None, exclude_if=_absent)
    """Present if a reply failed, which is stored."""
    at: datetime | None = Field(default=None, exclude_if=_absent)


class State(Frame):
    type: Literal["state"] = "state"
    state: Literal["listening", "thinking", "speaking"]


class Caption(Frame):
    """What is being said on a call. Each replaces the last, and empty text clears it."""

    type: Literal["caption"] = "caption"
    speaker: Literal["user", "agent"]
    text: str


class AudioClear(Frame):
    """Drop the audio that has not been played."""

    type: Literal["audio_clear"] = "audio_clear"


class Idle(Frame):
    """The agent waits for the user."""

    type: Literal["idle"] = "idle"


class Pong(Frame):
    type: Literal["pong"] = "pong"


ClientFrame = Annotated[
    Hello | Message | Confirm | Interrupt | Ping | AudioStart | AudioStop | AudioMark, Field(discriminator="type")
]
Mirror = User | Agent | Tool | Confirmation | Decided | Handoff | Takeover | Handback | Error | Ended
"""Of an event in the log, if it has a `seq`."""
StoredFrame = Annotated[Mirror, Field(discriminator="type")]
ServerFrame = Annotated[
    Mirror | Ready | Delta | State | Caption | AudioMark | AudioClear | AudioStop | Idle | Pong,
    Field(discriminator="type"),
]

client_frame: TypeAdapter[ClientFrame] = TypeAdapter(ClientFrame)
server_frame: TypeAdapter[ServerFrame] = TypeAdapter(ServerFrame)


def json_schema() -> dict[str, Any]:
    sides, shared = TypeAdapter.json_schemas(
        [("ClientFrame", "validation", client_frame), ("ServerFrame", "serialization", server_frame)]
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Antiphon's WebSocket frames",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name, _ in sides],
        "$defs": shared["$defs"] | {name: schema for (name, _), schema in sides.items()},
    }
