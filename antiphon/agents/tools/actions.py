"""Moves a session's open calls on. It works from the log alone, so it does the same after a restart."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from antiphon.agents.alarm import Alarm
from antiphon.agents.cast import Cast
from antiphon.agents.delivery import Speaker
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Event, QuestionMissed, Trouble, Via
from antiphon.agents.flow.calls import Call, Phase
from antiphon.agents.flow.questions import worded
from antiphon.agents.hold import HoldLostError
from antiphon.agents.log import Log
from antiphon.agents.stopwatch import Stopwatch
from antiphon.agents.templates import as_text
from antiphon.agents.tools import consent
from antiphon.agents.tools.confirmation import EXPIRED, decision, is_late
from antiphon.agents.tools.judging import judge
from antiphon.agents.tools.requests import Requests
from antiphon.agents.tools.running import GONE, charge, lost, may_run, run_tool, tool_for
from antiphon.agents.unspoken import think

logger = logging.getLogger(__name__)

_WITHDRAWN = "Not run: the user moved on before they had heard the question. Call it again if it is still wanted."
_HALTED = "Error: it was stopped before it had finished. What its tools had done by then stands."
_RETRY_S, _LONGEST_RETRY_S = 0.25, 10


class Actions:
    """Each call has at most one task, which nothing but the server's end cancels. A call that waits has none."""

    def __init__(self, cast: Cast, log: Log, stopwatch: Stopwatch, speaker: Callable[[], Speaker | None]) -> None:
        self._speaker = speaker
        self.cast, self._log, self._stopwatch, self._standing = cast, log, stopwatch, log.standing
        self._in_hand: set[Call] = set()
        self._expiry = Alarm(self.wake)

    def wake(self) -> None:
        if self.cast.tool_tasks.closed:
            return
        for call in self._standing.open.values():
            if call not in self._in_hand and self._is_due(call):
                if not self._log.hold.mine:
                    self._log.hold.seek()
                    continue
                self._in_hand.add(call)
                self.cast.tool_tasks.start(self._attend(call))
        waiting = [call for call in self._standing.in_phase(Phase.ASKED) if call not in self._in_hand]
        self._expiry.set(min((call.asked.expires_at for call in waiting if call.asked), default=None))

    @property
    def busy(self) -> bool:
        return bool(self._in_hand)

    @property
    def due(self) -> bool:
        """Whether a call is to be moved on, here or by the server that holds the session."""
        return any(self._is_due(call) for call in self._standing.open.values())

    def _is_due(self, call: Call) -> bool:
        if call.phase in (Phase.UNASKED, Phase.ASKED):
            return self._standing.ended or (call.phase is Phase.ASKED and is_late(call))
        return call.phase is not Phase.FINISHED and not call.open_batch

    async def _attend(self, call: Call) -> None:
        try:
            while self._is_due(call) and self._log.hold.mine:
                with self._log.witness.at_work():
                    await self._move_on(call)
        except Exception:
            logger.exception("Session %s: the call of `%s` failed", self._log.session, call.request.name)
            cause = "the server failed"
            failure = lost(call, cause) if call.started else call.became("failed", f"Error: {cause}")
            await self._record(call, call.phase, lambda: [] if call.outcome else [failure])
        self._in_hand.remove(call)
        self.wake()
        self._log.hold.review()

    async def _move_on(self, call: Call) -> None:
        match phase := call.phase:
            case Phase.UNASKED | Phase.ASKED:
                await self._record(call, phase, lambda: [call.became("expired", EXPIRED)])
            case Phase.WITHDRAWN:
                await self._record(call, phase, lambda: [call.became("declined", _WITHDRAWN)])
            case Phase.ANSWERED:
                await self._judge(call)
            case Phase.READY if call.request.kind == "agent":
                await self._record(call, phase, lambda: [call.became("running")])
            case Phase.RUNNING if call.request.kind == "agent":
                await self._consult(call)
            case Phase.READY:
                await self._start(call)
            case Phase.RUNNING:
                await self._recover(call)

    async def _start(self, call: Call) -> None:
        tool = await tool_for(self.cast, call)

        def events() -> list[Event]:
            if not (tool and may_run(tool, call, self._log)):
                return [call.became("failed", GONE)]
            too_late = is_late(call) or self._standing.called_off
            return [call.became("expired", EXPIRED) if too_late else call.became("running")]

        if await self._record(call, Phase.READY, events) and tool and call.phase is Phase.RUNNING:
            charge(tool, call, self._log)
            run = run_tool(self.cast, tool, call, self._log, in_doubt=False, speaker=self._speaker())
            outcome = await self._log.witness.running(call, run)
            await self._record(call, Phase.RUNNING, lambda: [outcome])

    async def _recover(self, call: Call) -> None:
        """It was started, and not by this process."""
        outcome = lost(call, "the server was interrupted while it ran")
        if tool := await tool_for(self.cast, call):
            charge(tool, call, self._log)  # The first charge may have been lost with that process.
        if tool and tool.repeatable and may_run(tool, call, self._log):
            outcome = await self._log.witness.running(call, run_tool(self.cast, tool, call, self._log, in_doubt=True))
        # A server that has taken the session over may be running it.
        await self._record(call, Phase.RUNNING, lambda: [outcome] * self._log.hold.mine)

    async def _judge(self, call: Call) -> None:
        asked, answer = call.asked, call.answer
        assert asked
        assert answer
        if is_late(call, answer.at):
            await self._record(call, Phase.ANSWERED, lambda: [call.became("expired", EXPIRED)])
            return
        question, agent = worded(asked, self.cast.app.language_code), call.batch.request.agent
        plain = consent.KEYS.get(answer.text) if answer.keyed else consent.plain_answer(question, answer.text)
        missed = answer.crossed or ((answer.spoken or answer.keyed) and not call.heard)
        # A flow with no agent has no model to judge words.
        in_words = answer.text.strip() and not answer.keyed and agent in self.cast.app.agents
        agreed = plain
        if plain is None and missed and consent.is_nod(answer.text):
            agreed = True  # Enough to have the question put again.
        elif plain is None and in_words and (not missed or consent.opening_answer(question, answer.text)):
            agreed = await judge(self.cast, self._log, agent, question, answer.text)

        def events() -> list[Event]:
            if missed and agreed is not False:
                return [QuestionMissed(call=call.request.id) if agreed else call.became("declined", _WITHDRAWN)]
            if agreed is None or (agreed and call.batch.overtaken):  # Or the user said more while it was judged.
                return decision(self._standing, call, False, "unclear")
            via: Via = "keypad" if answer.keyed else "judged" if plain is None else "words"
            return decision(self._standing, call, agreed, via)

        await self._record(call, Phase.ANSWERED, events)

    async def _consult(self, call: Call) -> None:
        """One answer of a sub-agent: its next calls, or its result."""
        cast, standing, name = self.cast, self._standing, call.request.target
        await cast.toolbox.ready(cast.app.tools_of(name))
        above = [name, *(batch.request.agent for batch in call.batch.lineage())]
        seconds, seen = min(self._stopwatch.left_for(cast.app.agents[each]) for each in above), standing.seq

        def stopping() -> list[Event]:
            halted = standing.ended or standing.hushed or bool(standing.takeover)
            halted = halted or any(batch.abandoned for batch in call.batch.lineage())
            return [call.became("failed", _HALTED)] if halted else []

        if stopping():
            await self._record(call, Phase.RUNNING, stopping)
            return
        try:
            report = self._log.tab.report(name, "subagent", seen)
            draft = cast.draft(name, cast.prompt(standing, name, call).request(), seconds, report)
            answer, completion = await think(cast, draft)
            if completion.calls and (error := Requests(cast, standing, name, seen, call).over_limit(completion.calls)):
                raise error
        except AntiphonError as error:
            failure = call.became("failed", f"Error: {error}")
            await self._record(call, Phase.RUNNING, lambda: [failure])
            return
        if completion.calls:
            await self._record(
                call, Phase.RUNNING, lambda: stopping() or Requests(cast, standing, name, seen, call).events(completion)
            )
        else:
            done = call.became("done", as_text(answer)).model_copy(update={"sources": draft.sources})
            await self._record(call, Phase.RUNNING, lambda: [done])

    async def _record(self, call: Call, phase: Phase, decide: Callable[[], Sequence[Event]]) -> bool:
        """Store what `decide` returns, unless the call has left that phase meanwhile, and say whether it was stored.

        A result exists nowhere else, so this keeps trying for as long as the database fails.
        """
        before, stored, pause = (phase, len(call.batches)), False, _RETRY_S

        def if_unchanged() -> Sequence[Event]:
            nonlocal stored
            is_result = phase is Phase.RUNNING and call.request.kind != "agent"
            stored = (call.phase, len(call.batches)) == before and (is_result or self._log.hold.mine)
            return decide() if stored else []

        while True:
            try:
                await self._log.commit(if_unchanged)
                return stored
            except AntiphonError as error:
                if pause == _RETRY_S and not isinstance(error, HoldLostError):
                    self._log.announce(Trouble(error.code, error.message))
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_RETRY_S)
