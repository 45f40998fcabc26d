"""The agents' turn: all that is said, and every step that is taken, until the conversation waits for a person."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import JsonValue

from antiphon.agents.app.builtins import SEARCH_KNOWLEDGE
from antiphon.agents.app.fixed_steps import CallTool
from antiphon.agents.app.messengers import MESSENGERS
from antiphon.agents.cast import Cast
from antiphon.agents.delivery import Delivery, Speaker
from antiphon.agents.draft import TIMEOUT, Draft
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import (
    ConfirmationAsked,
    Ended,
    Event,
    QuestionCut,
    QuestionHeard,
    Source,
    StepFinished,
    StepRetried,
    Trouble,
)
from antiphon.agents.flow import failures
from antiphon.agents.flow.calls import Call, Phase
from antiphon.agents.flow.questions import opening_before, worded
from antiphon.agents.flow.standing import Move
from antiphon.agents.hold import HoldLostError
from antiphon.agents.knowledge.sources import behind_answer
from antiphon.agents.log import Log
from antiphon.agents.models.protocol import Completion
from antiphon.agents.phrases import apology_for
from antiphon.agents.steps import FixedStep
from antiphon.agents.stopwatch import Stopwatch
from antiphon.agents.templates import render
from antiphon.agents.tools.builtin import END_CALL
from antiphon.agents.tools.confirmation import question_for
from antiphon.agents.tools.requests import Requests
from antiphon.agents.unspoken import think

logger = logging.getLogger(__name__)
T = TypeVar("T")

# A tool that is nearly done when the user speaks is waited for, so that one reply does for both.
_GRACE_S = 1.0


@dataclass(frozen=True)
class Remark:
    text: str
    last: bool
    interruptible: bool
    stored: bool = False
    """Whether it is in the log already, and is only to be spoken."""


class _RunawayError(AntiphonError):
    """No step's `on_error` is for this, since that may be the cycle."""


class _StoppedError(Exception):
    pass


class Reply:
    """It is ended by `stop`, not by cancelling, so that what the user got always reaches the log."""

    def __init__(
        self, cast: Cast, log: Log, stopwatch: Stopwatch, speaker: Callable[[], Speaker | None], offered: Draft | None
    ) -> None:
        """`offered` is a draft that was begun early, and is used if it still fits."""
        self._cast, self._app, self._log, self._standing = cast, cast.app, log, log.standing
        self._stopwatch, self._speaker, self._offered = stopwatch, speaker, offered
        self.delivery = Delivery(log, stopwatch, speaker)
        self.is_owed = False
        """Whether it could not be stored, and is to be given again. On a call it has been heard, and is not."""

    def stop(self) -> None:
        self.delivery.stop()

    async def run(self, remark: Remark | None) -> None:
        going_on = True
        try:
            while going_on and not self.delivery.stopped.done() and (move := remark or self._standing.move):
                going_on, remark = not (remark and remark.last), None
                in_step = move in (Move.ACT, Move.WAIT)
                try:
                    await (self._remark(move) if isinstance(move, Remark) else self._make(move))
                except _StoppedError:
                    pass
                except AntiphonError as error:
                    going_on = await self._fail(error, in_step=in_step and not isinstance(error, _RunawayError))
                except Exception:
                    logger.exception("Session %s: a reply failed", self._log.session)
                    cause = "The reply failed; the server's log has the cause."
                    going_on = await self._fail(AntiphonError("internal", cause), in_step=False)
        finally:
            if self._offered:
                self._offered.stop()

    @property
    def _agent(self) -> str:
        return self._standing.place.agent

    async def _remark(self, remark: Remark) -> None:
        if remark.stored:
            await self.delivery.speak_only(Draft.fixed(self._agent, remark.text))
        elif not (call := self._standing.question) or remark.last:
            await self._log.append(
                await self.delivery.say(self._agent, remark.text, interruptible=remark.interruptible)
            )
        elif not call.asked:
            await self.delivery.speak_only(Draft.fixed(self._agent, call.request.arguments["question"]))
        else:
            await self._read_out(call, worded(call.asked, self._app.language_code))

    async def _make(self, move: Move) -> None:
        standing = self._standing
        if self._cast.spends_next(standing) or (move is Move.GREET and self._speaker() and not standing.approach):
            self._log.tab.check()
        if move is Move.GREET:
            await self._greet()
        elif move is Move.ASK:
            await self._ask(next(standing.in_phase(Phase.UNASKED)))
        elif move is Move.WAIT:
            agent = self._app.agents.get(standing.place.step or "")
            seconds = self._stopwatch.left_for(agent) if agent else None
            if not await self._wait(lambda: standing.move is not Move.WAIT, seconds):
                raise AntiphonError("limit_exceeded", TIMEOUT)
        elif move is Move.FINISH:
            await self._log.append(Ended(reason="done"))
        elif standing.place.taken >= (most := self._app.max_steps):
            raise _RunawayError("limit_exceeded", f"The flow took {most} steps without needing the user.")
        else:
            taken = standing.place.taken
            await self._take_step()
            if standing.place.taken != taken:
                self._stopwatch.restart()

    async def _greet(self) -> None:
        if approach := self._standing.approach:
            text, interruptible = approach.text, not approach.last
        else:
            text = render(self._app.greeting_text, self._standing.scope)
            interruptible = getattr(self._app.greeting, "interruptible", True)
        said = await self.delivery.say(self._agent, text, interruptible=interruptible)
        await self._log.append(said, *[Ended(reason="end")] * bool(approach and approach.last))

    async def _take_step(self) -> None:
        name, step = self._standing.place.step, self._app.step(self._standing.place.step)
        assert name
        assert step
        if not step.enabled:
            await self._log.append(StepFinished(step=name, status="skipped", output=None, next=step.next))
        elif name in self._app.agents:
            await self._answer(name)
        else:
            if isinstance(step, CallTool):
                await self._unless_stopped(self._cast.toolbox.ready([step.tool.partition(".")[0]]))
            await FixedStep(self._cast, self._log, self.delivery, name).take()

    async def _ask(self, call: Call) -> None:
        if call.request.kind == "question":
            said = await self.delivery.say(call.batch.request.agent, call.request.arguments["question"])
            await self._log.append(said.model_copy(update={"asks": call.request.id if said.text else None}))
            return
        event = await self._unless_stopped(question_for(self._cast, self._log, call))
        if isinstance(event, ConfirmationAsked):
            event = event.model_copy(update={"spoken": self._speaker() is not None})
        await self._log.commit(lambda: [event] if call.phase is Phase.UNASKED else [])
        if isinstance(event, ConfirmationAsked) and event.spoken and call.put:
            words = worded(event, self._app.language_code) if event.by == "user" else self._app.phrase("operator")
            await self._read_out(call, words, self._opening_heard(call, words))

    def _opening_heard(self, call: Call, question: str) -> str:
        """Nothing if that was on an earlier call, or if `prepare`, which has run again, changed it."""
        cut, speaker = call.cut, self._speaker()
        if not (cut and speaker and cut.seq > speaker.joined and question.startswith(cut.text)):
            return ""
        return opening_before(question, len(cut.text))

    async def _read_out(self, call: Call, question: str, known: str = "") -> None:
        (draft := Draft.fixed(self._agent, question[len(known) :])).verbatim = True
        heard = len(known) + await self.delivery.speak_only(draft)
        if heard >= len(question):
            await self._log.append(QuestionHeard(call=call.request.id, timing=draft.timing))
        elif not call.heard:
            await self._log.append(
                QuestionCut(call=call.request.id, text=question[:heard].rstrip(), timing=draft.timing)
            )

    async def _answer(self, name: str) -> None:
        cast, standing, agent = self._cast, self._standing, self._app.agents[name]
        if not cast.toolbox.is_ready(self._app, name):
            await self._unless_stopped(cast.toolbox.ready(self._app.tools_of(name)))
        if standing.working:
            await self._wait(lambda: not standing.working, _GRACE_S)
            if standing.move is not Move.ACT:
                return
        seen, draft = standing.seq, self._draft(name)
        draft.adopt()
        self._log.witness.answering(draft)
        if (speaker := self._speaker()) and (allowed_ms := agent.voice.llm_timeout_ms):
            draft.expect_output_by(lambda: max(draft.began, speaker.filler_start or 0) + allowed_ms / 1000)
        output: JsonValue
        if agent.speaks:
            text, completion, said = await self._give(draft, seen)
            output, passed_on = text, tuple[Source, ...]()
        else:
            output, completion = await self._unless_stopped(think(cast, draft))
            text, said, passed_on = "", [], behind_answer(self._log, name, draft.sources)
        failure = draft.outcome if isinstance(draft.outcome, AntiphonError) else None

        def events() -> list[Event]:
            nonlocal failure
            if completion and completion.calls:
                requests = Requests(cast, standing, name, seen)
                failure = requests.over_limit(completion.calls)
                return said if failure else [*said, *requests.events(completion, text)]
            # The step lasts until its late results have been told, and what follows it counts on a whole answer.
            unfinished = standing.open or standing.has_news(seen) or (agent.next and not completion)
            if failure or unfinished or (agent.speaks and not text) or agent.dialogue:
                return said
            asked = render(agent.query, standing.scope) if agent.query else standing.scope.get("message")
            return [*said, StepFinished(step=name, input=asked, output=output, next=agent.next, sources=passed_on)]

        await self._log.commit(events)
        if failure:
            raise failure
        if agent.speaks and not (text or self.delivery.stopped.done() or (completion and completion.calls)):
            raise AntiphonError("empty_reply", "The model's answer was empty.")

    async def _give(self, draft: Draft, seen: int) -> tuple[str, Completion | None, list[Event]]:
        """The text that reached the user, the rest of the answer if that was all of it, and what to store as said."""
        text, completion = await self.delivery.give(draft)
        if not completion and self._log.channel in MESSENGERS:  # A messenger shows a whole message or none of it.
            self.delivery.forget()
            text = ""
        if completion and not text and (goodbye := self._parting_words(draft.agent, completion)):
            parting = await self.delivery.say(draft.agent, goodbye)
            return text, None if self.delivery.stopped.done() else completion, [parting]
        if not self.delivery.so_far:
            return text, completion, []
        # "Let me look that up" is no answer.
        searching = completion and any(call.name == SEARCH_KNOWLEDGE for call in completion.calls)
        sources = () if searching else behind_answer(self._log, draft.agent, draft.sources)
        return text, completion, [self.delivery.as_event(draft, text, completion, seen, sources)]

    def _parting_words(self, name: str, completion: Completion) -> str | None:
        """For a model that ends or transfers the call without a word."""
        if len(completion.calls) != 1 or (tool := completion.calls[0].name) not in self._app.agents[name].tools:
            return None
        if self._cast.toolbox.is_transfer(tool) and self._speaker():
            return self._app.phrase("transferring")
        return self._app.phrase("goodbye") if tool == END_CALL else None

    def _draft(self, name: str) -> Draft:
        request, offered = self._cast.prompt(self._standing, name).request(), self._offered
        self._offered = None
        if offered and (offered.agent, offered.request) == (name, request) and not offered.stopped.done():
            return offered
        if offered:
            offered.stop()
        agent = self._app.agents[name]
        report = self._log.tab.report(name, "reply" if agent.speaks else "step", self._standing.seq)
        return self._cast.draft(name, request, self._stopwatch.left_for(agent), report)

    async def _fail(self, error: AntiphonError, *, in_step: bool) -> bool:
        """Return whether there is something new to go on with."""
        logger.warning("Session %s: %s%s", self._log.session, error, f" {error.__cause__}" if error.__cause__ else "")
        self._log.witness.failed(error)
        self.delivery.forget()
        standing = self._standing
        if isinstance(error, HoldLostError):
            return False  # Whoever holds it next gives the reply, so the user is not to send anything again.
        if standing.is_run and error.code in failures.NO_STEPS_FAULT:
            return False  # Its job takes it up again.
        recovery = failures.recovery(standing, error) if in_step else None
        failure, events = failures.giving_up(standing, error, in_step=in_step)
        if error.code == "storage_failed" and not self._speaker():
            self.is_owed = True
            self._log.announce(Trouble(error.code, error.message))
            return False
        try:
            await self._log.append(*[recovery] if recovery else events)
            stored = True
        except AntiphonError:
            stored = False
            self._log.announce(Trouble(failure.code, failure.message))
        # A call that can end at the limit has last words of its own.
        unsaid = error.code == "model_timeout" or (error.code == "spending_limit" and not standing.open)
        if isinstance(recovery, StepRetried):
            await asyncio.wait([self.delivery.stopped], timeout=failures.pause_before_retry(standing))
        elif not (recovery or unsaid):
            with contextlib.suppress(AntiphonError):
                apology = self._app.phrase(apology_for(error.code))
                await self.delivery.speak_only(Draft.fixed(self._agent, apology))
        self._stopwatch.restart()
        return stored and bool(recovery or standing.move is not Move.WAIT)

    async def _wait(self, condition: Callable[[], object], seconds: float | None) -> bool:
        try:
            async with asyncio.timeout(seconds):
                await self._unless_stopped(self._log.until(condition))
        except TimeoutError:
            return False
        return True

    async def _unless_stopped(self, work: Coroutine[Any, Any, T]) -> T:
        task: asyncio.Future[Any] = asyncio.ensure_future(work)
        try:
            await asyncio.wait([task, self.delivery.stopped], return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        if self.delivery.stopped.done():
            await asyncio.gather(task, return_exceptions=True)
            raise _StoppedError
        return task.result()  # type: ignore[no-any-return]
