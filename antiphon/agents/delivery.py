"""Gives drafts to the user, in text and on a call aloud, and knows how much of each arrived."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Delta, Source
from antiphon.agents.log import Log
from antiphon.agents.models.protocol import Completion
from antiphon.agents.stopwatch import Stopwatch

# A delta costs the same however short it is. So when many replies stream at once, each gathers its text between one
# delta and the next, and together they send about this many. A reply's first words and its end never wait.
_DELTAS_A_SECOND, _MOST_UNPACED, _LONGEST_PAUSE_S = 500, 10, 0.2
_streaming: set[Draft] = set()
"""In this process, whose one core they all share."""


class Speaker(Protocol):
    joined: int
    """The last event before its call began."""

    @property
    def filler_start(self) -> float | None:
        """When the filler for the present silence starts or started, by the loop's clock."""

    async def speak(self, draft: Draft) -> int | None:
        """Return how many characters were heard: at the draft's end, or at once when it is stopped.

        None means that the call was over before any were, and that the draft is left to go on in text.
        A speaker that cannot go on makes the draft fail.
        """

    async def transfer(self, to: str) -> None:
        """Put the caller through and end the session, or raise `ToolError` with the caller still here."""


class Delivery:
    def __init__(self, log: Log, stopwatch: Stopwatch, speaker: Callable[[], Speaker | None]) -> None:
        self._log, self._stopwatch, self._speaker = log, stopwatch, speaker
        self._loop = asyncio.get_running_loop()
        self.stopped: asyncio.Future[None] = self._loop.create_future()
        self._draft: Draft | None = None
        self._shown = 0

    @property
    def so_far(self) -> Delta | None:
        """The text that has been announced and is not yet in the log."""
        draft, dialogue = self._draft, self._log.standing.dialogue
        if not draft or not self._shown or (dialogue and getattr(dialogue[-1], "reply", None) == draft.id):
            return None
        return Delta(draft.id, draft.text[: self._shown])

    def stop(self) -> None:
        if not self.stopped.done():
            self.stopped.set_result(None)
        if self._draft:
            self._draft.stop()

    def forget(self) -> None:
        """Drop the draft in hand, and stay ready for another."""
        if self._draft:
            self._draft.stop()
        self._draft, self._shown = None, 0

    async def give(self, draft: Draft) -> tuple[str, Completion | None]:
        """The text that arrived, and the rest of the answer if that was all of it."""
        self._take(draft)
        heard = None
        if speaker := self._speaker():
            async with asyncio.TaskGroup() as group:
                shown = group.create_task(self._show(draft))
                heard = await speaker.speak(draft)
            self._stopwatch.leave_out(shown.result())
        else:
            await self._show(draft)
        if draft.stopped.done():
            self.stop()
        text = draft.text[: self._shown if heard is None else heard].rstrip()
        # Calls that the user stopped before they were stored do not run.
        whole = isinstance(draft.outcome, Completion) and text == draft.text.rstrip()
        stopped_calls = isinstance(draft.outcome, Completion) and draft.outcome.calls and self.stopped.done()
        return text, draft.outcome if whole and not stopped_calls and isinstance(draft.outcome, Completion) else None

    async def say(
        self, agent: str, text: str, *, interruptible: bool = True, sources: tuple[Source, ...] = ()
    ) -> AgentSaid:
        """Give a fixed text."""
        (draft := Draft.fixed(agent, text)).interruptible = interruptible
        said, completion = await self.give(draft)
        if isinstance(draft.outcome, AntiphonError):
            raise draft.outcome
        return self.as_event(draft, said, completion, None, sources)

    async def speak_only(self, draft: Draft) -> int:
        """Say aloud what clients in text get in another way. Return how many characters came before any answer."""
        if self.stopped.done() or not (speaker := self._speaker()):
            return 0
        self._take(draft)
        began, heard = self._loop.time(), await speaker.speak(draft)
        self._stopwatch.leave_out(began)
        if draft.stopped.done():
            self.stop()
        if isinstance(draft.outcome, AntiphonError):
            raise draft.outcome
        return (heard or 0) if draft.heeded is None else draft.heeded

    @staticmethod
    def as_event(
        draft: Draft, text: str, completion: Completion | None, seen: int | None, sources: tuple[Source, ...] = ()
    ) -> AgentSaid:
        extra = completion.extra if completion and not completion.calls else {}
        return AgentSaid(
            reply=draft.id,
            agent=draft.agent,
            text=text,
            interrupted=not completion,
            seen=seen,
            timing=draft.timing,
            extra=extra,
            sources=sources if text else (),
        )

    def _take(self, draft: Draft) -> None:
        self._draft, self._shown = draft, 0
        if self.stopped.done():
            draft.stop()

    async def _show(self, draft: Draft) -> float:
        """Return when the last of the text came."""
        try:
            async for text in draft.pieces():
                self._shown += len(text)
                self._log.announce(Delta(draft.id, text))
                _streaming.add(draft)
                if len(_streaming) > _MOST_UNPACED:
                    await draft.let_grow(min(len(_streaming) / _DELTAS_A_SECOND, _LONGEST_PAUSE_S))
        finally:
            _streaming.discard(draft)
        return self._loop.time()
