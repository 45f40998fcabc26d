"""A conversation's place in its app's flow."""

import copy
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from pydantic import JsonValue

from antiphon.agents.app.definition import App
from antiphon.agents.app.fixed_steps import Ask, Branch, CallTool, Save, Say, Send
from antiphon.agents.events import HandedOff, LoopBegun, PassBegun, Paused, StepFinished, StepRetried, UserSaid
from antiphon.agents.flow.calls import Call


@dataclass
class Loop:
    step: str
    items: list[JsonValue]
    taken_before: int
    results: list[JsonValue] = field(default_factory=list)
    """The last answer of each pass that has begun."""

    @property
    def item(self) -> JsonValue:
        return self.items[len(self.results) - 1] if self.results else None


@dataclass
class Turn:
    """What the flow has done since the user's message. It settles whether the next agent waits for another."""

    finished: Counter[str] = field(default_factory=Counter)
    """How many answers each step has given."""
    handed_to: set[str] = field(default_factory=set)
    passed_on: set[str] = field(default_factory=set)
    """The agents that have handed off."""
    answered: bool = False
    """The message has been dealt with: by an agent's words, the end of a dialogue or an `ask` step."""
    replied: bool = False
    """An agent has spoken, and has not handed off since."""
    told: bool = False
    """A `say` step has spoken."""
    opened: bool = False
    """The last agent, `ask` or `say` step to finish was a `say` step."""
    branched: bool = False


class Place:
    def __init__(self, app: App) -> None:
        self._app = app
        self.step: str | None = app.first_step
        """None once the flow has run out."""
        self._last_agent = app.first_agent
        self.entered = 0
        """The event with which that step began on its present message."""
        self.begun: Call | Paused | None = None
        """What a fixed step has set going."""
        self.answer: UserSaid | None = None
        """To an `ask` step."""
        self.tries: list[Call | Paused | None] = []
        """What the step had begun at each of its failures."""
        self.loops: list[Loop] = []
        self.outputs: dict[str, JsonValue] = {}
        self.previous: StepFinished | None = None
        """The last step that gave an answer, or failed."""
        self.led_to: str | None = None
        """The step that the last to finish passed on to."""
        self._finished_at = -1
        self.message: UserSaid | None = None
        """The user's last, leaving out answers to a tool's questions."""
        self.rounds = 0
        """The step's rounds of tool calls since a person last spoke or decided."""
        self.taken = 0
        """The steps since then."""
        self._unread = False
        """Whether the message has yet to reach a step that reads it."""
        self._has_acted = False
        """Whether this time through, a step has done what should not be done twice."""
        self.turn = Turn()

    @property
    def agent(self) -> str:
        """The one that has the conversation, or else the last that had it."""
        return self.step if self.step and self.step in self._app.agents else self._last_agent

    @property
    def pause(self) -> Paused | None:
        return self.begun if isinstance(self.begun, Paused) and not self.answer else None

    @property
    def is_waiting(self) -> bool:
        """For a time, an answer, or the call of a `tool` step."""
        return bool(self.pause or (isinstance(self.begun, Call) and not self.begun.outcome))

    @property
    def needs_user(self) -> bool:
        if self.step is None:
            return True
        agent = self._app.agents.get(self.step)
        if not (agent and agent.enabled and agent.reads_message) or self._app._for_runs:
            return False
        if self.loops and not agent.dialogue:
            return False
        turn = self.turn
        if self._finished_at == self.entered:  # The flow has come round to it.
            times = turn.finished[self.step] + (self.step in turn.passed_on)
            # A cycle that a branch closes is meant, and goes on for as long as the user has been told nothing.
            if times >= 1 if turn.replied or turn.told else times >= 2 and not turn.branched:
                return True
        # The `say` step before a dialogue is its opening line, unless the user is still owed an answer.
        opened = agent.dialogue and turn.answered and turn.opened
        return self.step not in turn.handed_to and (not self.message or opened)

    def for_a_message(self, copies: Mapping[Call, Call]) -> Self:
        """A copy on which `take` and `go_on` leave this one as it is, with those copies in place of its calls."""
        place = copy.copy(self)
        place.outputs = dict(self.outputs)
        place.begun = copies.get(self.begun, self.begun) if isinstance(self.begun, Call) else self.begun
        return place

    def take(self, message: UserSaid) -> None:
        if self.pause and not self.pause.until:
            self.answer = message
        self.message, self._unread = message, self.step is not None and not self._app._for_runs
        self._has_acted &= self.step is not None
        self.tries = self.tries if self.step in self._app.steps else []
        self.turn, self.taken = Turn(), 0
        self._enter(self.step or self._app.first_step, message.seq)

    def go_on(self, rest: UserSaid) -> None:
        """The caller only paused, so this is more of their last answer, and none to the question that they cut."""
        if self.pause and not self.pause.until:
            self.begun = None
        last = self.previous
        if last and last.seq == self._finished_at and isinstance(self._app.step(last.step), Ask):
            self.previous = last.model_copy(update={"output": f"{last.output} {rest.text}"})
            self.outputs[last.step] = self.previous.output

    def start_at(self, step: str | None, seq: int) -> None:
        self.message, self._unread, self.loops = None, False, []
        self.turn, self.taken = Turn(), 0
        self._leave_for(step, seq)

    def acted(self, *, replied: bool) -> None:
        self.turn.answered |= replied
        self.turn.replied |= replied
        if (agent := self._app.agents.get(self.step or "")) and agent.reads_message:
            self._unread = False

    def hand_to(self, handoff: HandedOff) -> None:
        self.turn.handed_to.add(handoff.agent)
        self.turn.passed_on.add(self.step or "")
        self.turn.replied = False  # "Let me pass you on" is no answer.
        self.step, self.entered, self.tries = handoff.agent, handoff.seq, []

    def retry(self, event: StepRetried) -> None:
        self.tries.append(self.begun)
        self.begun, self.rounds = None, 0

    def begin_loop(self, event: LoopBegun) -> None:
        self.loops.append(Loop(event.step, event.items, self.taken))

    def begin_pass(self, event: PassBegun) -> None:
        (loop := self.loops[-1]).results.append(None)
        self.outputs[loop.step] = {"item": loop.item, "index": len(loop.results) - 1}
        self.previous = StepFinished(step=loop.step, output=loop.item, next=event.next)
        self.taken, self.led_to = loop.taken_before, event.next
        self._leave_for(event.next, event.seq)

    def finish(self, event: StepFinished) -> None:
        step = self._app.step(event.step)
        self.taken += 1
        if self.loops and self.loops[-1].step == event.step:
            self.taken = self.loops.pop().taken_before + 1
        if event.status != "skipped":
            self.outputs[event.step] = event.output
        if event.status in ("answered", "failed"):
            self.previous = event
            if self.loops:
                self.loops[-1].results[-1] = event.output
        if event.status == "answered":
            self._note_answer(event.step)
        self._has_acted |= isinstance(step, CallTool | Save | Send)
        self.turn.branched |= isinstance(step, Branch)
        self.led_to, self._finished_at = self._following(event), event.seq
        self._leave_for(self.led_to, event.seq)
        if self.step is None and self._unread and self.message and event.status != "failed":
            if self._has_acted and not getattr(self._app.step(self._app.first_step), "reads_message", False):
                return  # An impatient "hello?" is no request to do it all again.
            self.take(self.message)  # It came when no step was left that reads it.
            self.entered = event.seq

    def _note_answer(self, name: str) -> None:
        step, agent = self._app.step(name), self._app.agents.get(name)
        self.acted(replied=False)
        self.turn.finished[name] += 1
        self.turn.answered |= bool(agent and agent.dialogue) or isinstance(step, Ask)
        self._unread &= not isinstance(step, Ask)
        self.turn.told |= isinstance(step, Say)
        if agent or isinstance(step, Say | Ask):
            self.turn.opened = isinstance(step, Say)

    def _following(self, event: StepFinished) -> str | None:
        """A pass that runs out goes back to its loop. Going to a loop's `next` leaves it, as a failure leaves all."""
        if event.next is None:
            self.loops = [] if event.status == "failed" else self.loops
            return self.loops[-1].step if self.loops else None
        for depth, loop in reversed(list(enumerate(self.loops))):
            leaves = event.next == getattr(self._app.step(loop.step), "next", None)
            if leaves or event.next == loop.step:
                self.outputs |= {each.step: each.results for each in self.loops[depth + (not leaves) :]}
                del self.loops[depth + (not leaves) :]
        return event.next

    def _leave_for(self, step: str | None, seq: int) -> None:
        self.begun, self.answer, self.tries = None, None, []
        self._enter(step, seq)

    def _enter(self, step: str | None, seq: int) -> None:
        self._last_agent = self.agent
        self.step, self.entered, self.rounds = step, seq, 0
