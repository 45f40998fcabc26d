"""What a messenger can deliver, in the form in which it waits in the inbox."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from antiphon.agents.models.protocol import Json


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class _Arrival(_Stored):
    id: str
    """The same when it is delivered again."""
    chat: str
    """Those of one chat are taken in order."""
    alias: str | None = None
    """Another address of the same chat, by which it is known when the platform hides the first."""


class Media(_Stored):
    id: str
    name: str
    voice: bool = False


class Message(_Arrival):
    type: Literal["message"] = "message"
    user: Json
    """As templates read it, with `id`."""
    sent_at: datetime
    """By the platform's clock, in whole seconds."""
    place: int = 0
    """Orders those of the same second."""
    text: str = ""
    media: Media | None = None
    """A message with neither this nor text is of a kind that cannot be read."""
    purpose: Literal["talk", "start", "open"] = "talk"
    """`start` asks for a new conversation, and `open` for the messages that are being held."""
    answer_to: str | None = None
    """Where the one answer that it waits for is to go."""


class Press(_Arrival):
    type: Literal["press"] = "press"
    user: Json
    sent_at: datetime
    data: str
    """Anyone can make this up."""


class Bounce(_Arrival):
    """A message that the platform accepted has not been delivered."""

    type: Literal["bounce"] = "bounce"
    remote: str
    cause: str
    closed: bool
    """Whether that is because the user has not written for too long."""


class ManagerMessage(_Arrival):
    """Written in the CRM. Its `chat` is the name under which a conversation was copied there."""

    type: Literal["manager"] = "manager"
    name: str
    text: str


Arrival = Annotated[Message | Press | Bounce | ManagerMessage, Field(discriminator="type")]


def location(latitude: float, longitude: float, *about: str | None) -> str:
    return f"[Location: {', '.join(filter(None, (*about, str(latitude), str(longitude))))}]"


def contact(*about: str | None) -> str:
    return f"[Contact: {', '.join(filter(None, about))}]"
