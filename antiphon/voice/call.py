"""The driver of one call: it feeds the turn machine, and carries out its commands on the line and the session."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import CallState, Ended, Event, Idle, Notice, ToolChanged, Trouble
from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.voice.engines import Engines
from antiphon.voice.frames import Frames
from antiphon.voice.hearing import Hearing
from antiphon.voice.line import Line, Played
from antiphon.voice.playout import Playout
from antiphon.voice.turns import Agent, Command, Commit, Order, Recognise, Recognised, Sense, Signal, StartDraft, Turns
from antiphon.voice.utterance import Utterance

log = logging.getLogger(__name__)

# A line that sends nothing for this long is taken to be silent: it was muted, or suppresses silence.
_STARVED_S = 0.4
_RECOGNITION_S = 30.0

_STATES = {
    Agent.IDLE: CallState("listening"),
    Agent.HELD: CallState("listening"),
    Agent.WORKING: CallState("thinking"),
    Agent.PLAYING: CallState("speaking"),
}


class Call:
    def __init__(self, session: Session, line: Line, engines: Engines) -> None:
        self._session, self._line, self._engines = session, line, engines
        self._loop = asyncio.get_running_loop()
        self._tasks = Tasks()
        self._turns = Turns()
        self._hearing = Hearing(engines.recogniser, session.log.events, self._tasks)
        self._playout = Playout(line)
        self._timer: asyncio.TimerHandle | None = None
        self._recognition: asyncio.Task[None] | None = None
        self._draft: Draft | None = None
        self._drafted: Utterance | None = None
        self._speaking: Utterance | None = None
        # What touches the session waits for the disk, so it is done apart, in the order in which it was commanded.
        self._errands: asyncio.Queue[Callable[[], Awaitable[None]]] = asyncio.Queue()

    async def run(self) -> None:
        """Until either side hangs up. A reply then ends at the last word heard, or with none goes on in text."""
        session = self._session
        with session.log.followed_by(self._follow):
            session.speaker = self
            session.log.announce(_STATES[self._turns.agent])
            self._errands.put_nowait(session.advance)
            for work in (self._listen(), self._run_errands()):
                self._tasks.start(work).add_done_callback(lambda _: self._line.hang_up())
            try:
                await self._line.closed.wait()
            finally:
                session.speaker = None
                self._line.hang_up()
                self._set_timer(None)
                if begun := self._speaking and self._playout.heard(self._loop.time()):
                    self._stop_speaking()
                elif self._speaking:
                    self._speaking.leave()
                await asyncio.gather(self._tasks.close(), session.interrupt() if begun else session.advance())
                self._drop_draft()

    async def speak(self, draft: Draft) -> int | None:
        if self._line.closed.is_set():
            return None
        if self._drafted and self._drafted.draft is draft:
            self._speaking, self._drafted, self._draft = self._drafted, None, None
        else:
            self._speaking = self._utter(draft)
        self._playout = Playout(self._line, echoes=self._playout.echoes)
        self._signal(Sense.AGENT_WORKING)
        try:
            return await self._speaking.play(self._playout, lambda: self._signal(Sense.AGENT_AUDIBLE))
        finally:
            self._speaking = None

    async def _listen(self) -> None:
        frames, is_speech = Frames(self._line.rate), self._engines.detector.listen()
        while True:
            try:
                async with asyncio.timeout(_STARVED_S):
                    arrived = await self._line.receive()
            except TimeoutError:
                arrived = bytes(round(_STARVED_S * self._line.rate) * 2)
            if isinstance(arrived, Played):
                self._playout.played(arrived.mark, self._loop.time())
                self._wake_speech()
                continue
            for frame in frames.add(arrived):
                speech = await is_speech(frame)
                self._hearing.add(frame, speech)
                self._signal(Sense.SPEECH if speech else Sense.SILENCE)

    def _follow(self, item: Event | Notice) -> None:
        if isinstance(item, Idle):
            self._signal(Sense.AGENT_IDLE)
        elif isinstance(item, ToolChanged) and item.status == "running" and not (self._speaking or self._session.idle):
            self._signal(Sense.AGENT_WORKING)
        elif isinstance(item, Ended):
            self._line.hang_up()

    def _signal(self, signal: Signal) -> None:
        if self._line.closed.is_set():
            return
        state, deadline = _STATES[self._turns.agent], self._turns.deadline
        for command in self._turns.step(signal, self._loop.time()):
            self._obey(command)
        if self._turns.deadline != deadline or signal is Sense.DEADLINE:
            self._set_timer(self._turns.deadline)
        if _STATES[self._turns.agent] != state:
            self._session.log.announce(_STATES[self._turns.agent])

    def _obey(self, command: Command) -> None:
        match command:
            case Order.HOLD:
                self._playout.hold(self._loop.time())
            case Order.RESUME:
                self._playout.resume()
                self._wake_speech()
            case Order.CUT:
                self._stop_speaking()
                self._errands.put_nowait(self._session.interrupt)
            case Recognise(take):
                self._recognition = self._tasks.start(self._recognise(take, self._hearing.take()))
            case StartDraft(text):
                self._errands.put_nowait(lambda: self._begin_draft(text))
            case Order.RETRACT:
                if self._recognition:
                    self._recognition.cancel()
                self._hearing.retract()
                self._errands.put_nowait(self._retract)
            case Order.DISCARD:
                self._hearing.release()
            case Commit(text):
                self._hearing.release()
                self._errands.put_nowait(lambda: self._commit(text))

    async def _recognise(self, take: int, words: Callable[[], Awaitable[str]]) -> None:
        text = ""
        try:
            async with asyncio.timeout(_RECOGNITION_S):
                text = await words()
        except Exception as error:
            log.exception("Session %s: the recogniser failed", self._session.id)
            cause = f"it took more than {_RECOGNITION_S:g} s" if isinstance(error, TimeoutError) else "it failed"
            self._session.log.announce(Trouble("speech_failed", f"The recogniser gave no words: {cause}."))
        self._signal(Recognised(take, text))

    async def _run_errands(self) -> None:
        while True:
            errand = await self._errands.get()
            try:
                await errand()
            except AntiphonError as error:
                self._session.log.announce(Trouble(error.code, error.message))
                self._drop_draft()
                self._signal(Sense.AGENT_IDLE)

    async def _begin_draft(self, text: str) -> None:
        self._drop_draft()
        self._draft = self._session.draft(text)
        if self._draft and self._session.app.agents[self._draft.agent].speaks:
            self._drafted = self._utter(self._draft)

    async def _retract(self) -> None:
        self._drop_draft()

    async def _commit(self, text: str) -> None:
        draft, self._draft = self._draft, None  # It is the session's from here.
        await self._session.accept(text, spoken=True, draft=draft)

    def _utter(self, draft: Draft) -> Utterance:
        return Utterance(
            draft, self._engines.synthesiser, self._session.app.language_code, self._line.rate, self._tasks
        )

    def _drop_draft(self) -> None:
        if self._draft:
            self._draft.stop()
        self._draft = self._drafted = None

    def _stop_speaking(self) -> None:
        if self._speaking:
            self._speaking.draft.stop()

    def _wake_speech(self) -> None:
        if self._speaking:
            self._speaking.wake()

    def _set_timer(self, deadline: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None if deadline is None else self._loop.call_at(deadline, self._signal, Sense.DEADLINE)
