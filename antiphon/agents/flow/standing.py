"""Where a conversation stands, and what is due next: a fold of its app and its log, with no effects."""

import copy
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any, Self

from antiphon.agents import events as logged
from antiphon.agents.app.definition import App
from antiphon.agents.events import AgentSaid, ConfirmationAsked, Event, QuestionCut, StepFinished, Summarised, UserSaid
from antiphon.agents.expressions import TIMEZONE
from antiphon.agents.flow.calls import Batch, Call, Outcome, Phase, copies_of
from antiphon.agents.flow.place import Place
from antiphon.agents.models.protocol import Json
from antiphon.agents.templates import TRUSTED

_FALSE_START_WORDS = 4

Said = UserSaid | AgentSaid | ConfirmationAsked | QuestionCut
_ASIDE = logged.VarsGiven | logged.Triggered | logged.Dialled | logged.TurnedAway | logged.Receipt
_OfCall = (
    logged.ToolChanged | ConfirmationAsked | logged.Decided | logged.QuestionHeard | QuestionCut | logged.QuestionMissed
)
_OfStep = StepFinished | logged.HandedOff | logged.StepRetried | logged.Paused | logged.LoopBegun | logged.PassBegun


class Move(Enum):
    GREET = auto()
    """Say the greeting, or the message with which the user is approached."""
    ASK = auto()
    """Put the question of the first call that is unasked."""
    WAIT = auto()
    """For tools."""
    ACT = auto()
    """Take the current step."""
    FINISH = auto()
    """End a run that has no steps left."""


class Standing:
    def __init__(self, app: App, user: Json, events: Iterable[Event] = ()) -> None:
        self.app, self.user = app, user
        self.seq = 0
        self.ended = False
        self.called_off = False
        """Whether it ended in such a way that a call which has not started must not."""
        self.place = Place(app)
        self.is_run = self.queued = app._for_runs
        self.vars: Json = app.first_vars
        self.trigger: Json = {}
        self.dialogue: list[Said] = []
        self.files: dict[str, logged.Attachment] = {}
        """Those that the user or a tool has sent, by name."""
        self.attached: tuple[logged.Attachment, ...] = ()
        """The user's, oldest first."""
        self.summaries: dict[str, Summarised] = {}
        self.batches: list[Batch] = []
        self.calls: dict[str, Call] = {}
        self.open: dict[str, Call] = {}
        self.refused: list[Call] = []
        """The calls that a person has refused since the user last spoke."""
        self.vetoed: set[tuple[str, str, str]] = set()
        """The source, target and digest of each call that an operator has refused."""
        self._news, self._seen = 0, -1
        self.hushed = False
        """Whether the agent was stopped, or failed, and no person has acted since."""
        self.approach: logged.Approached | None = None
        """Its message is still to be said."""
        self.takeover: logged.TakenOver | None = None
        """Its time is that of the operator's last word."""
        self.handback: logged.HandedBack | None = None
        self._unanswered: UserSaid | None = None
        """By the operator who has the conversation."""
        self._begun = False
        for event in events:
            self.apply(event)

    @property
    def move(self) -> Move | None:
        """None when only a person, or a tool that nobody waits for, can move things on."""
        if self.ended or self.queued or self.takeover:
            return None
        if self.approach or (not self._begun and self.app.greeting):
            return Move.GREET
        if any(self.in_phase(Phase.ANSWERED, Phase.WITHDRAWN)):
            return Move.WAIT
        if not self.question and any(self.in_phase(Phase.UNASKED)):
            return Move.ASK
        if any(call.working and not (call.batch.parent or call.batch.overtaken) for call in self.open.values()):
            return Move.WAIT
        agent = self.app.agents.get(self.place.step or "")
        if self.open and agent and not agent.speaks:  # It has one answer to give, which needs every result.
            return Move.WAIT if not self.hushed and self.working else None
        if self.is_run and self.place.step is None:
            return Move.FINISH
        # While a question stands nothing else is said, so that a "yes" can mean only one thing.
        due = self.has_news(self._seen) and not (self.question or self.place.needs_user or self.place.is_waiting)
        return Move.ACT if due else None

    @property
    def working(self) -> bool:
        """Whether any call is getting on without a person."""
        return any(call.working for call in self.open.values())

    @property
    def question(self) -> Call | None:
        """The call that the user's next message answers."""
        return next((call for call in self.in_phase(Phase.ASKED) if call.request.confirm_by != "operator"), None)

    @property
    def awaited_answer(self) -> str | None:
        """The question, of an `ask` step or of `ask_user`, that stands."""
        if self.question and self.question.request.kind == "question":
            return str(self.question.request.arguments["question"])
        return self.place.pause.question if self.place.pause else None

    @property
    def scope(self) -> dict[str, Any]:
        """What templates can read."""
        place = self.place
        known: Json = {"steps": place.outputs, "vars": self.vars, "user": self.user, "trigger": self.trigger}
        latest = {"message": place.message and place.message.text, "previous": place.previous and place.previous.output}
        known |= {TIMEZONE: self.app.timezone, TRUSTED: not self.app._edited}
        known |= {"item": place.loops[-1].item} if place.loops else {}
        return known | {name: value for name, value in latest.items() if value is not None}

    def in_phase(self, *phases: Phase) -> Iterator[Call]:
        return (call for call in self.open.values() if call.phase in phases)

    def has_news(self, seen: int) -> bool:
        """Whether something that calls for an answer came after that event."""
        return self._news > seen

    def supposing(self, said: UserSaid) -> Self:
        """Where it would stand after that message, which changes nothing here. It is for reading, and only at once.

        What no message changes is shared, so the log is not folded again.
        """
        after, (calls, batches) = copy.copy(self), copies_of(self.open.values())
        after.dialogue, after.files = list(self.dialogue), dict(self.files)
        after.place = self.place.for_a_message(calls)
        if calls:
            after.open = {key: calls[call] for key, call in self.open.items()}
            after.calls = self.calls | {call.request.id: call for call in calls.values()}
            after.batches = [batches.get(batch, batch) for batch in self.batches]
        after.apply(said)
        return after

    def apply(self, event: Event) -> None:
        self.seq = event.seq
        if isinstance(event, UserSaid):
            self._user_said(event)
        elif isinstance(event, AgentSaid):
            self._agent_said(event)
        elif isinstance(event, logged.ToolsRequested):
            self._requested(event)
        elif isinstance(event, _OfCall):
            self._apply_to_call(self.calls[event.call], event)
        elif isinstance(event, _OfStep):
            self._apply_to_step(event)
        else:
            self._apply_to_session(event)
        self._begun = self._begun or not isinstance(event, _ASIDE)

    def _apply_to_call(self, call: Call, event: _OfCall) -> None:
        match event:
            case logged.ToolChanged(status="running"):
                call.started = event.seq
            case logged.ToolChanged():
                self.files.update((file.name, file) for file in event.files)
                self._change(event.vars)
                self._finish(call, Outcome(event.status, event.result, event.seq, event.value))
            case ConfirmationAsked():
                call.asked, call.put, call.heard = event, True, not event.spoken
                if event.by == "user" and call.heard:
                    self.dialogue.append(event)
            case logged.QuestionHeard():
                if call.asked and call.asked.by == "user" and not call.heard:
                    self.dialogue.append(call.asked)
                call.heard = True
            case QuestionCut():
                call.cut = event
                if event.text and call.request.confirm_by != "operator":
                    self.dialogue.append(event)
            case logged.QuestionMissed():
                call.put, call.answer = False, None
            case logged.Decided():
                call.decided = event
                self._return_to(call)
                if call.was_refused:
                    self.refused.append(call)
                if call.was_refused and event.by == "operator":
                    self.vetoed.add((call.request.source, call.request.target, call.request.digest))

    def _apply_to_step(self, event: _OfStep) -> None:
        match event:
            case StepFinished():
                self._change(event.vars)
                self.place.finish(event)
                self._news = event.seq
                if event.status == "failed":
                    self._overtake(abandon=True)
            case logged.HandedOff():
                self.place.hand_to(event)
            case logged.StepRetried():
                self.place.retry(event)
                self._news = event.seq
            case logged.Paused():
                self.place.begun = event
            case logged.LoopBegun():
                self.place.begin_loop(event)
            case logged.PassBegun():
                self.place.begin_pass(event)
                self.refused = []  # The next item is another matter.

    def _apply_to_session(self, event: Event) -> None:
        match event:
            case logged.VarsGiven():
                self.vars = self.vars | event.vars
            case logged.Triggered():
                self.trigger, self.place.step = event.trigger, event.start or self.place.step
            case logged.Started():
                self.queued = False
            case logged.Approached():
                self._approached(event)
            case logged.TakenOver():
                self.takeover, self.handback = event, None
                self._withdraw_questions()
            case logged.HandedBack():
                self.takeover, self.handback, said, self._unanswered = None, event, self._unanswered, None
                if said:
                    self.hushed, self._news = False, event.seq
                    self.place.take(said)
            case Summarised():
                self.summaries[event.agent] = event
            case logged.Stopped() | logged.Failed():
                self._seen, self.hushed, self.approach = event.seq, True, None
                self._overtake(abandon=isinstance(event, logged.Failed))
            case logged.Ended():
                self.ended, self.called_off = True, event.reason in ("timeout", "cancelled", "app_changed")

    def _change(self, changes: Json) -> None:
        if changes:
            self.vars = {name: value for name, value in (self.vars | changes).items() if value is not None}

    def _approached(self, event: logged.Approached) -> None:
        self.approach = event
        self._withdraw_questions()
        self._change(event.vars)
        if event.start or not self._begun:  # A message alone sets no flow going.
            self.place.start_at(event.start, event.seq)
            self.hushed, self._news = False, event.seq

    def _withdraw_questions(self) -> None:
        """Someone else is about to speak, and a yes to them must not be taken for a yes to one of these."""
        self._overtake()
        for call in self.open.values():
            if call.request.confirm_by != "operator":
                call.put, call.answer = False, None
        if self.place.pause and not self.place.pause.until:
            self.place.begun = None

    def _agent_said(self, said: AgentSaid) -> None:
        self.dialogue.append(said)
        if said.operator:
            self._unanswered = None
            self.takeover = self.takeover and self.takeover.model_copy(update={"at": said.at})
            self._seen = said.seq if self.place.step in self.app.agents else self._seen
            return
        self.approach = None
        if said.asks:
            self.calls[said.asks].put = True
        if said.seen is not None:
            self._seen = said.seen
            self.place.acted(replied=bool(said.text))

    def _user_said(self, said: UserSaid) -> None:
        self.files.update((file.name, file) for file in said.files)
        self.attached += said.files
        if self.takeover:
            self.dialogue.append(said)
            self._unanswered = said
            return
        last = self.dialogue[-1] if self.dialogue else None
        cut = isinstance(last, QuestionCut) or (isinstance(last, AgentSaid) and last.interrupted)
        if said.continues and last and cut and len(last.text.split()) <= _FALSE_START_WORDS:
            self.dialogue.pop()  # It answered half a request, so the model gets the whole in its place.
        half = said.continues and self.dialogue and isinstance(self.dialogue[-1], UserSaid) and self.place.message
        self.dialogue.append(said)
        self.hushed, self._news = False, said.seq
        if not (call := self.question) or not call.asked:
            self.refused = []
        if not call:
            self._overtake()
            if said.continues and (cut or isinstance(last, UserSaid)):
                self.place.go_on(said)
            self.place.take(said.model_copy(update={"text": f"{half.text} {said.text}"}) if half else said)
            return
        call.answer = said
        self._return_to(call)
        if call.request.kind == "question":
            self._finish(call, Outcome("done", f"The user answered: {said.text}", said.seq))

    def _requested(self, event: logged.ToolsRequested) -> None:
        self.batches.append(batch := Batch(event, self.calls[event.parent] if event.parent else None))
        if batch.parent:
            batch.parent.batches.append(batch)
        else:
            self._seen, self.hushed = event.seen, False
            if not event.step:
                self.place.acted(replied=False)
                self.place.rounds += 1
        for request in event.calls:
            batch.calls.append(call := Call(request, batch, self.calls[request.twin] if request.twin else None))
            self.calls[request.id] = self.open[request.id] = call
        if event.step:
            [self.place.begun] = batch.calls
        for call in batch.calls:
            if call.request.kind == "settled":
                self._finish(call, Outcome("done", call.request.result, event.seq))

    def _finish(self, call: Call, outcome: Outcome) -> None:
        call.outcome = outcome
        self.open.pop(call.request.id, None)
        if all(each.outcome for each in call.batch.calls):
            call.batch.finished = outcome.seq
        # A user who has stopped the agent is still told what was changed in their name.
        if call.batch.finished and not call.batch.parent and (not self.hushed or call.batch.wrote):
            self._news = outcome.seq

    def _overtake(self, *, abandon: bool = False) -> None:
        for call in self.open.values():
            call.batch.overtaken = True
            call.batch.abandoned |= abandon

    def _return_to(self, call: Call) -> None:
        """A person has answered: the agent waits for that call again, and its limits start afresh."""
        self.hushed, self.place.rounds, self.place.taken = False, 0, 0
        for batch in call.batch.lineage():
            batch.overtaken = batch.abandoned = False
