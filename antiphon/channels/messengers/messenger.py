"""What the server needs of a platform in which people chat with the agents, and what it sends there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from antiphon.agents.app.messengers import LiveChats
from antiphon.agents.events import Attachment
from antiphon.channels.messengers.arrivals import Media, Message, Press
from antiphon.channels.messengers.client import Leaving
from antiphon.channels.messengers.text import Rich


@dataclass(frozen=True)
class Button:
    label: str
    data: str


@dataclass(frozen=True)
class Text:
    rich: Rich
    buttons: Sequence[Button] = ()


@dataclass(frozen=True)
class Document:
    file: Attachment
    content: bytes


@dataclass(frozen=True)
class VoiceNote:
    ogg: bytes


@dataclass(frozen=True)
class Rewrite:
    """Of an earlier message, which loses its buttons."""

    remote: str
    rich: Rich


@dataclass(frozen=True)
class Knock:
    """The template that asks a user to write."""

    parameters: Sequence[str]


Part = Text | Document | VoiceNote | Rewrite | Knock


class Messenger(Protocol):
    """Its coroutines raise `PlatformError`."""

    channel: str
    most_in_text: int
    most_with_buttons: int
    rewrites: bool
    """Whether it takes a `Rewrite`."""
    typing_s: float
    """How often the typing indicator has to be shown again."""
    window_s: float | None
    """For how long after their last message a user can be written to."""

    @property
    def settings(self) -> LiveChats: ...

    def size(self, rich: Rich) -> int: ...

    def takes(self, file: Attachment) -> bool: ...

    async def send(self, chat: str, part: Part, leaving: Leaving) -> str:
        """Wait for room within the rate limits, send it once, and return the platform's id for it."""

    async def fetch(self, media: Media, most: int) -> bytes:
        """Raises with `too_large` past that many bytes."""

    async def show_typing(self, message: Message | Press) -> None: ...

    async def acknowledge(self, press: Press, words: str) -> bool:
        """Return whether the user has been shown those words."""

    async def close(self) -> None: ...
