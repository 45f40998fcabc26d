"""The driver of one call: it feeds the turn machine, and carries out its commands on the line and the session."""

import asyncio
import contextlib
import dataclasses
import logging
from collections.abc import Awaitable, Callable
from typing import Literal

from antiphon.agents import events
from antiphon.agents.draft import Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import CallState, Caption, Event, Notice, Timing, Trouble
from antiphon.agents.phrases import Phrase
from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.consent import is_nod
from antiphon.agents.tools.protocol import ToolError
from antiphon.voice import endings
from antiphon.voice.echo import Echo
from antiphon.voice.engines import Engines
from antiphon.voice.frames import Frames
from antiphon.voice.hearing import Hearing
from antiphon.voice.keypad import Keypad
from antiphon.voice.line import Line, OnHold, Played, Pressed
from antiphon.voice.manners import fillers_for, has_sequel, manner_for, voice_for
from antiphon.voice.mouth import Mouth
from antiphon.voice.signals import Command, Commit, Manner, Order, Recognise, Recognised, Sense, Signal, StartDraft
from antiphon.voice.turns import Playing, Quiet, Turns, Working

log = logging.getLogger(__name__)

# A line that sends nothing for this long is taken to be silent: it was muted, or suppresses silence.
_STARVED_S = 0.4
_RECOGNITION_S = 15.0
_LAST_WORDS_S = 30
_LIMIT_CHECK_S = 0.25

_Away = Literal["on_hold", "keying", "transferring"]


class Call:
    def __init__(self, session: Session, line: Line, engines: Engines) -> None:
        self._session, self._standing, self._line, self._engines = session, session.log.standing, line, engines
        self.joined, self._witness = self._standing.seq, session.log.witness
        self._loop = asyncio.get_running_loop()
        self._tasks = Tasks()
        self._turns = Turns(self._loop.time())
        self._echo = Echo()
        self._hearing = Hearing(engines.recogniser, session.log.events, self._tasks)
        self._mouth = Mouth(self._standing, line, engines, self._echo, self._tasks)
        self._keypad = Keypad(session.app.phone.keypad_pause_ms / 1000, self._keys_entered)
        # While there is a reason here, the agent neither speaks nor listens.
        self._away: set[_Away] = set()
        self._state: CallState | None = None
        self._caption = Caption("agent", "")
        self._timer: asyncio.TimerHandle | None = None
        self._recognition: asyncio.Task[None] | None = None
        self._draft: Draft | None = None
        self._committing = 0
        self._remarking = False
        self._stages: dict[str, float] = {}
        # What touches the session waits for the disk, so it is done apart, in the order in which it was commanded.
        self._errands: asyncio.Queue[Callable[[], Awaitable[None]]] = asyncio.Queue()

    @property
    def filler_start(self) -> float | None:
        return self._turns.filler_start

    async def run(self) -> None:
        """Until either side hangs up. A reply then ends at the last word heard, or with none may go on in text."""
        session = self._session
        with session.log.followed_by(self._follow):
            session.speaker = self
            self._signal(manner_for(self._standing))
            self._errands.put_nowait(session.advance)
            for work in (self._listen(), self._run_errands(), self._keep_time(), self._keep_to_limit()):
                self._tasks.start(work).add_done_callback(lambda _: self._line.hang_up())
            try:
                await self._line.closed.wait()
            finally:
                session.speaker = None
                self._line.hang_up()
                self._set_timer(None)
                self._keypad.close()
                settling = session.interrupt() if self._mouth.close() else session.advance()
                await asyncio.gather(self._tasks.close(), settling)
                self._drop_draft()

    async def speak(self, draft: Draft) -> int | None:
        def tell(sense: Sense) -> None:
            self._show(Caption("agent", self._mouth.clause if sense is Sense.AGENT_AUDIBLE else ""))
            if sense is Sense.AGENT_WORKING:
                self._signal(manner_for(self._standing, draft))
            elif sense is Sense.AGENT_AUDIBLE and "end_of_turn" in self._stages:
                stages, self._stages = self._stages | {"first_audio": self._loop.time()}, {}
                stages |= {"first_token": draft.first_output} if draft.first_output else {}
                since = self._turns.turn_ended
                draft.timing = Timing(**{f"{stage}_ms": round((at - since) * 1000) for stage, at in stages.items()})
                self._witness.became_audible(draft, since)
            elif sense is Sense.AGENT_QUIET and has_sequel(self._standing, draft):
                sense = Sense.AGENT_BREATHING
            self._signal(sense)

        return None if self._line.closed.is_set() else await self._mouth.speak(draft, tell)

    async def transfer(self, to: str) -> None:
        if "transferring" in self._away or self._line.closed.is_set():
            raise ToolError("the call is over, or is being transferred already")
        self._set_away("transferring", True)
        attempt, closed = asyncio.create_task(self._line.transfer(to)), asyncio.create_task(self._line.closed.wait())
        try:
            await asyncio.wait([attempt, closed], return_when=asyncio.FIRST_COMPLETED)
            if not attempt.done():
                raise ToolError("the caller hung up")
            attempt.result()
            await self._session.end("transferred")
        finally:
            attempt.cancel()
            closed.cancel()
            await asyncio.gather(attempt, closed, return_exceptions=True)
            self._set_away("transferring", False)

    async def _listen(self) -> None:
        frames, is_speech = Frames(self._line.rate), self._engines.detector.listen()
        while True:
            try:
                async with asyncio.timeout(_STARVED_S):
                    arrived = await self._line.receive()
            except TimeoutError:
                arrived = bytes(round(_STARVED_S * self._line.rate) * 2)
            if not isinstance(arrived, bytes):
                self._note(arrived)
                continue
            for each in frames.add(bytes(len(arrived)) if self._away else arrived):
                frame, speech = self._echo.sift(each, await is_speech(each))
                if speech:
                    self._mouth.hush_filler()
                    if isinstance(self._turns.user, Quiet):
                        self._mouth.caller_began()
                self._hearing.add(frame, speech)
                self._signal(Sense.SPEECH if speech else Sense.SILENCE)
                await asyncio.sleep(0)  # A backlog must not hold up other calls.

    def _note(self, arrived: Played | Pressed | OnHold) -> None:
        draft, question = self._mouth.draft, self._standing.question
        match arrived:
            case Played(mark):
                self._mouth.played(mark)
            case OnHold(held):
                self._set_away("on_hold", held)
            case Pressed(key) if self._keypad.is_late_ending(key):
                pass
            case Pressed(key) if self._away <= {"keying"} and (not draft or draft.interruptible):
                if not self._keypad.keys:
                    self._mouth.caller_began()
                self._set_away("keying", True)
                self._keypad.press(key, deciding=bool(question and question.asked))

    def _keys_entered(self, keys: str) -> None:
        async def accept() -> None:
            try:
                self._mouth.cut()
                await self._session.accept(keys, keyed=True)
            finally:
                self._set_away("keying", bool(self._keypad.keys))

        self._errands.put_nowait(accept)

    def _set_away(self, reason: _Away, holds: bool) -> None:
        self._away = self._away | {reason} if holds else self._away - {reason}
        if not self._line.closed.is_set():
            self._mouth.pause(bool(self._away))
            self._note_if_idle()  # First, so that the time away does not count as silence.
            self._signal(manner_for(self._standing, self._mouth.draft))

    async def _keep_time(self) -> None:
        began = self._loop.time()
        with contextlib.suppress(TimeoutError):
            while True:  # A handoff may change the limit.
                async with asyncio.timeout_at(began + voice_for(self._standing).longest_call_s):
                    await self._session.log.growth()
        await self._session.interrupt()
        await self._say_last("too_long")

    async def _keep_to_limit(self) -> None:
        """Past the spending limit the call ends at the first lull in which nothing is open and no operator has it."""
        session, standing = self._session, self._standing
        while not (session.log.tab.is_spent and self._in_a_lull):  # noqa: ASYNC110 (any node may reach the limit)
            await asyncio.sleep(_LIMIT_CHECK_S)
        if standing.trigger.get("type") == "call" and (overflow := session.app.phone.overflow):
            await self._say_last("transferring")
            with contextlib.suppress(ToolError):
                await self.transfer(overflow)
        await self._say_last("spending_limit")

    @property
    def _in_a_lull(self) -> bool:
        busy = self._committing or self._away or self._standing.open or self._standing.takeover
        return self._session.parked and isinstance(self._turns.user, Quiet) and not busy

    async def _say_last(self, phrase: Phrase) -> None:
        with contextlib.suppress(TimeoutError):  # A caller who has the call on hold would never hear them.
            async with asyncio.timeout(_LAST_WORDS_S):
                await self._session.remark(self._session.app.phrase(phrase), last=True, interruptible=False)

    def _follow(self, item: Event | Notice) -> None:
        match item:
            case events.Ended():
                self._line.hang_up()
            case events.UserSaid(spoken=False) | events.Decided(via="confirm"):
                self._signal(Sense.TYPED)
            # The end of the reply that a turn has cut says nothing of the one that the turn is owed.
            case events.Idle() if not self._committing:
                self._stages.pop("end_of_turn", None)
                self._signal(Sense.AGENT_IDLE)
                self._signal(manner_for(self._standing))
            case events.TakenOver() | events.HandedBack() if not self._mouth.draft:
                self._note_if_idle()
            case events.ToolChanged() | events.HandedOff() | events.StepFinished() if not self._mouth.draft:
                self._signal(manner_for(self._standing))
                if self._session.replying:
                    self._signal(Sense.AGENT_WORKING)

    def _signal(self, signal: Signal) -> None:
        if self._line.closed.is_set():
            return
        if isinstance(signal, Manner) and self._away:
            signal = dataclasses.replace(signal, filler_after_s=None, idle_s=None)
        deadline = self._turns.deadline
        for command in self._turns.step(signal, self._loop.time()):
            self._obey(command)
        if self._turns.deadline != deadline or signal is Sense.DEADLINE:
            self._set_timer(self._turns.deadline)
        agent = self._turns.agent
        state = CallState(
            "speaking" if isinstance(agent, Playing) else "thinking" if isinstance(agent, Working) else "listening"
        )
        # Most replies are over as soon as they have been stored, which is not worth showing.
        passing = isinstance(agent, Working) and agent.spoke and self._loop.time() < agent.silent_since + 0.2
        if state != self._state and not passing:
            self._state = state
            self._session.log.announce(state)

    def _obey(self, command: Command) -> None:
        match command:
            case Order.HOLD:
                self._mouth.hold()
            case Order.RESUME:
                self._mouth.resume()
            case Order.CUT:
                self._witness.barged_in(audible=bool(self._mouth.clause))
                self._mouth.cut()
                self._errands.put_nowait(self._session.interrupt)
            case Recognise(take):
                self._recognition = self._tasks.start(self._recognise(take, self._hearing.take()))
            case StartDraft():
                self._show(Caption("user", command.text))
                self._errands.put_nowait(lambda: self._begin_draft(command))
            case Order.RETRACT:
                if self._recognition:
                    self._recognition.cancel()
                self._hearing.retract()
                self._errands.put_nowait(self._retract)
            case Order.DISCARD:
                self._hearing.release()
                self._show(Caption("user", ""))
            case Commit():
                self._show(Caption("user", command.text))
                self._hearing.release()
                self._committing, self._stages["end_of_turn"] = self._committing + 1, self._loop.time()
                self._witness.turn_ended(self._turns.turn_ended)
                self._errands.put_nowait(lambda: self._commit(command))
            case Order.FILL if fillers := fillers_for(self._standing):
                self._mouth.fill(fillers.phrases)
            case Order.PROMPT:
                self._tasks.start(
                    self._remark(voice_for(self._standing).idle.prompt or self._session.app.phrase("idle"))
                )
            case Order.TAKE_LEAVE:
                goodbye = voice_for(self._standing).idle.goodbye or self._session.app.phrase("goodbye")
                self._tasks.start(self._remark(goodbye, last=True))

    async def _remark(self, text: str, *, last: bool = False) -> None:
        self._remarking = last or not self._standing.question  # Any word answers "Are you still there?".
        heard = await self._session.remark(text, last=last)
        self._remarking = False
        if heard and last:
            self._line.hang_up()
        self._note_if_idle()

    async def _recognise(self, take: int, words: Callable[[], Awaitable[str]]) -> None:
        text = ""
        try:
            async with asyncio.timeout(_RECOGNITION_S):
                text = await words()
        except Exception as error:
            log.exception("Session %s: the recogniser failed", self._session.id)
            cause = f"it took more than {_RECOGNITION_S:g} s" if isinstance(error, TimeoutError) else "it failed"
            self._session.log.announce(Trouble("speech_failed", f"The recogniser gave no words: {cause}."))
            self._tasks.start(self._remark(self._session.app.phrase("failed")))
        self._stages["recognition"] = self._loop.time()
        wait_s = endings.wait_after(text, decisive=self._standing.question is not None)
        brisk, wait_s = wait_s < endings.USUAL_S, wait_s * voice_for(self._standing).patience
        nod = is_nod(text) and not (self._mouth.was_asking or self._remarking)
        self._signal(Recognised(take, text, endings.USUAL_S if nod and self._mouth.draft else wait_s, nod, brisk))

    async def _run_errands(self) -> None:
        while True:
            errand = await self._errands.get()
            try:
                await errand()
            except AntiphonError as error:
                self._session.log.announce(Trouble(error.code, error.message))
                self._drop_draft()
                self._note_if_idle()

    async def _begin_draft(self, start: StartDraft) -> None:
        self._drop_draft()
        self._draft = self._session.draft(
            events.UserSaid(id="", text=start.text, spoken=True, continues=start.continues)
        )
        if self._draft:
            self._witness.drafted(self._draft)
        if self._draft and self._session.app.agents[self._draft.agent].speaks:
            self._mouth.prepare(self._draft)

    async def _retract(self) -> None:
        self._drop_draft()

    async def _commit(self, commit: Commit) -> None:
        draft, self._draft = self._draft, None  # It is the session's from here.
        try:
            await self._session.accept(commit.text, spoken=True, continues=commit.continues, draft=draft)
        finally:
            self._committing -= 1
        self._note_if_idle()

    def _show(self, caption: Caption) -> None:
        """A speaker can clear only their own."""
        if caption != self._caption and (caption.text or caption.speaker == self._caption.speaker):
            self._caption = caption
            self._session.log.announce(caption)

    def _note_if_idle(self) -> None:
        if not self._session.replying:
            self._follow(events.Idle())

    def _drop_draft(self) -> None:
        if self._draft:
            self._draft.stop()
        self._draft = None

    def _set_timer(self, deadline: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None if deadline is None else self._loop.call_at(deadline, self._signal, Sense.DEADLINE)
