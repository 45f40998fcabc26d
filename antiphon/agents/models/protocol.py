"""What a language model is asked, and what it answers."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    """Messages and tools are in the form of OpenAI's chat API. `sampling` holds only what the agent sets."""

    messages: Sequence[Json]
    tools: Sequence[Json] = ()
    sampling: Mapping[str, float] = field(default_factory=dict)
    output: Json | None = None
    """A JSON Schema for the answer. The messages ask for it too, so a model may ignore this."""
    _pictures: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The ids of the user's pictures, oldest first, by the notes that stand for them in the messages."""
    _user: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The session's user, whose name and numbers the pseudonymiser hides even where it would not find them."""
    _background: Sequence[tuple[str, str]] = field(default=(), repr=False, compare=False)
    """The session's texts by role, oldest first. They are not sent, but what is found in them is hidden too."""


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    """`arguments` is JSON as the model wrote it. `extra` holds the fields that the provider wants sent back."""

    id: str
    name: str
    arguments: str = "{}"
    extra: Json = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Usage:
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True, kw_only=True)
class Completion:
    """What an answer holds besides its text. `extra` holds the message fields that the provider wants sent back."""

    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    extra: Json = field(default_factory=dict)


@runtime_checkable
class Model(Protocol):
    def stream(self, request: ModelRequest) -> AsyncIterator[str | Completion]:
        """Yield the answer's text piece by piece, then at most one `Completion`.

        Drafts that nobody will hear are requested too, and cancelled, so this must have no other effect.
        """
