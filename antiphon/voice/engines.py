"""What a call needs from the speech engines."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from antiphon.voice.audio import Audio

FRAME_SAMPLES = 512
"""A detector judges 32 ms at a time."""


class Detector(Protocol):
    def listen(self) -> Callable[[Audio], Awaitable[bool]]:
        """A function for one call, which is given each frame in turn and says whether it is speech."""


class Recogniser(Protocol):
    async def recognise(self, speech: Audio, *, context: str) -> str:
        """The words in at most 20 s of audio at 16 kHz, or "" if there are none.

        It is asked at each short pause about all of the turn so far, and cancelled if the caller carries on.
        `context` is the last that was said before, by either side, and may be ignored.
        """


class Synthesiser(Protocol):
    async def synthesise(self, text: str, *, within: float) -> Audio:
        """One clause of plain text, at any rate. The caller hears silence if it takes more than `within` seconds."""


@dataclass(frozen=True)
class Engines:
    detector: Detector
    recogniser: Recogniser
    synthesiser: Synthesiser
    own_voices: Mapping[str, Synthesiser] = field(default_factory=dict)
    """Of the agents that have one."""
