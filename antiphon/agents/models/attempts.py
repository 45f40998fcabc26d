"""Notes each request that really goes to a model. With retries and fallbacks, one answer may take several."""

import contextlib
import json
import math
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime

from antiphon.agents.app.prices import Price
from antiphon.agents.models.protocol import Completion, ModelRequest

_BYTES_PER_TOKEN, _TOKENS_PER_MESSAGE, _TOKENS_PER_PICTURE = 4, 4, 1000
_MOST_TOKENS = 10**8


@dataclass(kw_only=True)
class Attempt:
    """Its request and its text are as the model saw and wrote them. `began` and the like are by the loop's clock."""

    model: str
    """The app's name for it."""
    known_as: str
    """Its provider's."""
    price: Price | None
    base_url: str | None = None
    request: ModelRequest
    began: float
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    first_output: float | None = None
    ended: float | None = None
    pieces: list[str] = field(default_factory=list)
    completion: Completion | None = None
    pictures: int = 0
    fault: str | None = None
    """The code or the class of what it raised."""

    @property
    def failed(self) -> bool:
        return self.fault is not None

    def tokens(self) -> tuple[int, int, bool]:
        """Those in, those out, and whether they are an estimate."""
        if usage := self.completion and self.completion.usage:
            counts = usage.input_tokens, usage.output_tokens
            if any(counts) and all(type(each) is int and 0 <= each <= _MOST_TOKENS for each in counts):
                return *counts, False
        if self.failed and self.first_output is None:  # It was refused, or never arrived.
            return 0, 0, True
        read = [each.get(key) for each in self.request.messages for key in ("content", "tool_calls")]
        calls = [call.name + call.arguments for call in self.completion.calls] if self.completion else []
        framing = _TOKENS_PER_MESSAGE * len(self.request.messages) + _TOKENS_PER_PICTURE * self.pictures
        return framing + _estimate(*read, self.request.tools), _estimate("".join(self.pieces), *calls), True


_attempts: ContextVar[list[Attempt]] = ContextVar("attempts")


@contextlib.contextmanager
def attempts_noted() -> Iterator[list[Attempt]]:
    """Those made meanwhile, by this task and by any that it starts."""
    token = _attempts.set(attempts := list[Attempt]())
    try:
        yield attempts
    finally:
        _attempts.reset(token)


def note(attempt: Attempt) -> None:
    _attempts.get([]).append(attempt)


def note_pictures(count: int) -> None:
    """They are being added to the request in hand."""
    for attempt in _attempts.get([])[-1:]:
        attempt.pictures += count


def _estimate(*values: object) -> int:
    texts = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in values if each)
    return math.ceil(sum(len(text.encode(errors="replace")) for text in texts) / _BYTES_PER_TOKEN)
