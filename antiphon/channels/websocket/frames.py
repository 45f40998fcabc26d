"""The frames of the WebSocket protocol: those a client may send, and those it is sent."""

import dataclasses
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, TypeAdapter, ValidationError
from pydantic_core import from_json

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import (
    AgentSaid,
    ConfirmationAsked,
    Decided,
    Ended,
    Event,
    Failed,
    HandedOff,
    Logged,
    Notice,
    ToolChanged,
    UserSaid,
)
from antiphon.agents.models.protocol import Json

MAX_ID_CHARACTERS = 128
_Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_CHARACTERS)]


class _Frame(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Hello(_Frame):
    type: Literal["hello"]
    session: _Id | None = None
    token: str | None = None
    vars: Json | None = None
    after: Annotated[int, Field(ge=0)] | None = None


class Message(_Frame):
    type: Literal["message"]
    id: _Id | None = None
    text: str


class Confirm(_Frame):
    type: Literal["confirm"]
    call: _Id
    approve: StrictBool


class Interrupt(_Frame):
    type: Literal["interrupt"]


class AudioStart(_Frame):
    type: Literal["audio_start"]
    rate: int = Field(ge=8000, le=48000)


class AudioStop(_Frame):
    type: Literal["audio_stop"]


class AudioMark(_Frame):
    type: Literal["audio_mark"]
    id: _Id


ClientFrame = Hello | Message | Confirm | Interrupt | AudioStart | AudioStop | AudioMark
_client_frame: TypeAdapter[ClientFrame] = TypeAdapter(Annotated[ClientFrame, Field(discriminator="type")])

# Whatever else an event holds stays on the server, as do the events that are not listed.
_SHOWN: dict[type, set[str]] = {
    UserSaid: {"id", "text"},
    AgentSaid: {"reply", "agent", "text", "interrupted"},
    ToolChanged: {"call", "name", "status"},
    ConfirmationAsked: {"call", "tool", "text", "arguments", "by", "expires_at"},
    Decided: {"call", "approved"},
    HandedOff: {"agent"},
    Failed: {"code", "message"},
    Ended: set(),
}


def decode(text: str | bytes) -> Json:
    try:
        fields = from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise AntiphonError("bad_frame", f"This is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise AntiphonError("bad_frame", "This should be a JSON object.")
    return fields


def parse(fields: Json) -> ClientFrame:
    try:
        return _client_frame.validate_python(fields)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"]:
            raise AntiphonError("bad_frame", f"`{first['loc'][-1]}` of `{first['loc'][0]}`: {first['msg']}.") from None
        known = first.get("ctx", {}).get("expected_tags")
        raise AntiphonError(
            "bad_frame", f"`type` should be one of {known}." if known else "`type` is missing."
        ) from None


def frame_for(item: Event | Notice) -> Json | None:
    if not isinstance(item, Logged):
        return dataclasses.asdict(item)
    shown = _SHOWN.get(type(item))
    return None if shown is None else item.model_dump(mode="json", include={"type", "seq", *shown})


def error_frame(error: AntiphonError, culprit: object = None) -> Json:
    """`culprit` is the `id` of the frame at fault, if it had one."""
    named = isinstance(culprit, str | int) and len(str(culprit)) <= MAX_ID_CHARACTERS
    return {"type": "error", "code": error.code, "message": error.message} | ({"id": str(culprit)} if named else {})
