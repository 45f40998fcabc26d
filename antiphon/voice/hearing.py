"""Keeps the audio of the caller's turn, and has it recognised in parts that a recogniser can take."""

import asyncio
import functools
import itertools
from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from antiphon.agents.events import AgentSaid, Event, UserSaid
from antiphon.agents.tasks import Tasks
from antiphon.voice.audio import HEARING_RATE, Audio
from antiphon.voice.engines import FRAME_SAMPLES, Recogniser

_FRAME_S = FRAME_SAMPLES / HEARING_RATE
# A detector fires only once a word is under way, and misses a soft one altogether.
_LEAD_IN_FRAMES = round(0.5 / _FRAME_S)
_PART_FRAMES = round(16 / _FRAME_S)
_SPLIT_FROM_FRAME = round(9 / _FRAME_S)
_GAP_FRAMES = 4
_CONTEXT_MESSAGES, _CONTEXT_CHARACTERS = 4, 1000


class Hearing:
    def __init__(self, recogniser: Recogniser, events: Sequence[Event], tasks: Tasks) -> None:
        """`events` is the session's log, which goes on growing."""
        self._recogniser, self._events, self._tasks = recogniser, events, tasks
        self._earlier: list[asyncio.Task[str]] = []
        self._frames: list[tuple[Audio, bool]] = []
        self._in_turn = False
        self._taken: int | None = None

    def add(self, frame: Audio, speech: bool) -> None:
        self._frames.append((frame, speech))
        self._in_turn |= speech
        if not self._in_turn:
            del self._frames[:-_LEAD_IN_FRAMES]
        elif len(self._frames) >= _PART_FRAMES and self._taken is None:
            self._settle_part()

    async def keep_up(self) -> None:
        """For audio that comes faster than it was spoken, whose parts would otherwise all queue ahead of callers'."""
        if self._earlier and not self._earlier[-1].done():
            await asyncio.wait(self._earlier[-1:])

    def take(self) -> Callable[[], Awaitable[str]]:
        """A function that gives the words of the turn so far. Follow it with `retract` or `release`."""
        self._taken = len(self._frames)
        return functools.partial(self._words, self._earlier[:], self._frames[:])

    def retract(self) -> None:
        """The turn goes on."""
        self._taken = None

    def release(self) -> None:
        """The turn is over. What came after it was taken belongs to the next."""
        del self._frames[: self._taken]
        self._earlier, self._taken = [], None
        self._in_turn = any(speech for _, speech in self._frames)

    def _settle_part(self) -> None:
        """Recognise the start of a long turn now, up to its quietest moment, where no word is cut in two."""
        power = [np.square(frame.samples).mean() for frame, _ in self._frames[_SPLIT_FROM_FRAME:_PART_FRAMES]]
        split = _SPLIT_FROM_FRAME + int(np.convolve(power, np.ones(_GAP_FRAMES), "valid").argmin()) + _GAP_FRAMES // 2
        self._earlier.append(self._tasks.start(self._recognise(self._frames[:split])))
        del self._frames[:split]

    async def _words(self, earlier: list[asyncio.Task[str]], frames: list[tuple[Audio, bool]]) -> str:
        last = await self._recognise(frames)
        return " ".join(filter(None, [*[await asyncio.shield(part) for part in earlier], last]))

    async def _recognise(self, frames: list[tuple[Audio, bool]]) -> str:
        if not any(speech for _, speech in frames):
            return ""
        speech = Audio(b"".join(frame.pcm for frame, _ in frames), HEARING_RATE)
        return (await self._recogniser.recognise(speech, context=self._context())).strip()

    def _context(self) -> str:
        said = (event.text for event in reversed(self._events) if isinstance(event, UserSaid | AgentSaid))
        latest = list(itertools.islice(filter(None, said), _CONTEXT_MESSAGES))
        return " ".join(reversed(latest))[-_CONTEXT_CHARACTERS:]
