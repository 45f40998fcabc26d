"""A draft on its way to being spoken: synthesised clause by clause, a little ahead of the caller's ear."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Callable

from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.tasks import Tasks
from antiphon.voice.clauses import Clause, Clauses
from antiphon.voice.engines import Synthesiser
from antiphon.voice.playout import Playout

log = logging.getLogger(__name__)

# Audio made further ahead is wasted by a barge-in, and delays other calls.
_AHEAD_S = 3.0
_SYNTHESIS_S = 15.0


class Utterance:
    """Its first clause is synthesised at once. Nothing more is, and nothing is sent, until `play`."""

    def __init__(self, draft: Draft, synthesiser: Synthesiser, language: str, rate: int, tasks: Tasks) -> None:
        self.draft, self._language = draft, language
        self._synthesiser, self._rate, self._tasks = synthesiser, rate, tasks
        self._changed = asyncio.Event()
        self._clauses = self._read_clauses()
        self._spans: list[tuple[Clause, float, float]] = []
        self._voicing: asyncio.Task[tuple[Clause, bytes] | None] | None = None
        self._failed = self._left = self.all_voiced = False
        self._voice_next(within=0)
        draft.stopped.add_done_callback(self._abandon)

    def wake(self) -> None:
        """Call this after changing the playout."""
        self._changed.set()

    def leave(self) -> None:
        """Make `play` return None, and leave the draft as it is."""
        self._left = True
        self.wake()

    async def play(self, playout: Playout, audible: Callable[[], None]) -> int | None:
        """Return how many of the draft's characters were heard. `audible` is called while audio is going out."""
        loop = asyncio.get_running_loop()
        while not self.draft.stopped.done():
            if self._left:
                return None
            self._changed.clear()
            if self._voicing and self._voicing.done():
                voiced, self._voicing = self._voicing.result(), None
                self.all_voiced = voiced is None
                if voiced:
                    self._queue(playout, *voiced)
            again = playout.pump(loop.time())
            unheard = playout.length - playout.heard(loop.time())
            if again:
                audible()
            if self.all_voiced and unheard <= 0:
                break
            if not self.all_voiced and not self._voicing and unheard < _AHEAD_S:
                self._voice_next(within=unheard)
            timer = loop.call_at(again, self.wake) if again else None
            await self._changed.wait()
            if timer:
                timer.cancel()
        playout.hold(loop.time())
        heard = playout.heard(loop.time())
        whole = self.all_voiced and heard >= playout.length and not self._failed
        return len(self.draft.text) if whole else self.characters_before(heard)

    def _queue(self, playout: Playout, clause: Clause, pcm: bytes) -> None:
        start = playout.length
        playout.add(pcm)
        self._spans.append((clause, start, playout.length))

    def question_ends(self, *, whole: bool) -> list[float]:
        """Where its questions end in the audio. With `whole`, all of it is one."""
        ends = [end for clause, _, end in self._spans if clause.words.endswith("?")]
        return [end for *_, end in self._spans[-1:] if self.all_voiced] if whole else ends

    def clause_at(self, position: float) -> str:
        return next((clause.written for clause, start, _ in reversed(self._spans) if start <= position), "")

    def characters_before(self, position: float) -> int:
        """Within a clause, time is shared out by letters, and a word counts once most of it has been said."""
        heard = 0
        for clause, start, end in self._spans:
            reached = (position - start) / (end - start) * (clause.end - clause.start)
            for word in re.finditer(r"\S+", self.draft.text[clause.start : clause.end]):
                if reached < (word.start() + 2 * word.end()) / 3:
                    return heard
                heard = clause.start + word.end()
        return heard

    def _voice_next(self, within: float) -> None:
        self._voicing = self._tasks.start(self._voice(asyncio.get_running_loop().time() + within))
        self._voicing.add_done_callback(lambda _: self.wake())

    async def _voice(self, due: float) -> tuple[Clause, bytes] | None:
        """None at the end of the text, or when the synthesiser has failed."""
        if not (clause := await anext(self._clauses, None)):
            return None
        try:
            async with asyncio.timeout(_SYNTHESIS_S):
                began = asyncio.get_running_loop().time()
                audio = await self._synthesiser.synthesise(clause.words, within=max(due - began, 0))
            self.draft.voiced = self.draft.voiced or (began, asyncio.get_running_loop().time())
            if audio.pcm:
                return clause, audio.at_rate(self._rate).pcm
            cause = "it returned no audio"
        except TimeoutError:
            cause = f"it took more than {_SYNTHESIS_S:g} s"
        except Exception as error:
            log.exception("The synthesiser failed")
            cause = f"it raised {type(error).__name__}"
        self._failed = True
        self.draft.fail(AntiphonError("speech_failed", f"The reply could not be synthesised: {cause}."))
        return None

    async def _read_clauses(self) -> AsyncIterator[Clause]:
        clauses = Clauses(self._language, verbatim=self.draft.verbatim)
        async for piece in self.draft.pieces():
            for clause in clauses.add(piece):
                yield clause
        for clause in clauses.finish():
            yield clause

    def _abandon(self, _: object) -> None:
        if self._voicing:
            self._voicing.cancel()
        self.wake()
