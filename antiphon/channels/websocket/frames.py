"""Reads a client's frames, and makes those that it is sent from a session's events."""

from pydantic import ValidationError

from antiphon.agents import events
from antiphon.agents.errors import AntiphonError
from antiphon.agents.json_text import read_json
from antiphon.agents.models.protocol import Json
from antiphon.channels import wire

# Whatever else an event holds stays on the server, as do the events that are not listed.
_SHOWN: dict[type, type[wire.Frame]] = {
    events.UserSaid: wire.User,
    events.AgentSaid: wire.Agent,
    events.ToolChanged: wire.Tool,
    events.ConfirmationAsked: wire.Confirmation,
    events.Decided: wire.Decided,
    events.HandedOff: wire.Handoff,
    events.TakenOver: wire.Takeover,
    events.HandedBack: wire.Handback,
    events.Failed: wire.Error,
    events.Ended: wire.Ended,
    events.Delta: wire.Delta,
    events.Idle: wire.Idle,
    events.CallState: wire.State,
    events.Caption: wire.Caption,
    events.Trouble: wire.Error,
}


def decode(text: str | bytes) -> Json:
    try:
        fields = read_json(text)
    except ValueError as error:
        raise AntiphonError("bad_frame", f"This is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise AntiphonError("bad_frame", "This should be a JSON object.")
    return fields


def parse(fields: Json) -> wire.ClientFrame:
    try:
        return wire.client_frame.validate_python(fields)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"]:
            raise AntiphonError("bad_frame", f"`{first['loc'][1]}` of `{first['loc'][0]}`: {first['msg']}.") from None
        known = first.get("ctx", {}).get("expected_tags")
        raise AntiphonError(
            "bad_frame", f"`type` should be one of {known}." if known else "`type` is missing."
        ) from None


def frame_for(item: events.Event | events.Notice) -> wire.Frame | None:
    shown = _SHOWN.get(type(item))
    return shown.model_validate(item, from_attributes=True) if shown else None


def frame_for_user(item: events.Event | events.Notice) -> wire.Frame | None:
    frame = frame_for(item)
    if frame and isinstance(item, events.AgentSaid | events.TakenOver) and item.shown_as:
        return frame.model_copy(update={"agent" if isinstance(frame, wire.Agent) else "operator": item.shown_as})
    return frame


def error_frame(error: AntiphonError, culprit: object = None) -> wire.Error:
    """`culprit` is the `id` of the frame at fault, if it had one."""
    named = isinstance(culprit, str | int) and len(str(culprit)) <= wire.MAX_ID_CHARACTERS
    at_fault = str(culprit) if named else None
    return wire.Error(code=error.code, message=error.message, id=at_fault, retry_after=error.retry_after)
