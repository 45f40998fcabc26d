"""How far each tool call has got."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from pydantic import JsonValue

from antiphon.agents.events import (
    ConfirmationAsked,
    Decided,
    QuestionCut,
    Requested,
    Status,
    ToolChanged,
    ToolsRequested,
    UserSaid,
)


class Phase(Enum):
    UNASKED = auto()
    """It needs a person's answer, and the question has not been put."""
    WITHDRAWN = auto()
    """The conversation moved on before the question was put."""
    ASKED = auto()
    ANSWERED = auto()
    """The user has answered in words, which are still to be judged."""
    READY = auto()
    RUNNING = auto()
    FINISHED = auto()


@dataclass(frozen=True)
class Outcome:
    status: Status
    result: str
    seq: int
    value: JsonValue = None


@dataclass(eq=False)
class Call:
    request: Requested
    batch: "Batch"
    twin: "Call | None" = None
    asked: ConfirmationAsked | None = None
    put: bool = False
    """Whether its question, of either kind, stands."""
    heard: bool = False
    cut: QuestionCut | None = None
    answer: UserSaid | None = None
    decided: Decided | None = None
    started: int | None = None
    outcome: Outcome | None = None
    batches: list["Batch"] = field(default_factory=list)
    """A sub-agent's own calls."""

    @property
    def phase(self) -> Phase:
        if self.outcome:
            return Phase.FINISHED
        if self.started:
            return Phase.RUNNING
        if self.decided:
            return Phase.READY if self.decided.approved else Phase.WITHDRAWN
        if self.request.kind != "question" and not self.request.confirm_by:
            return Phase.READY
        if self.put:
            return Phase.ANSWERED if self.answer else Phase.ASKED
        twin_refused = self.twin and self.twin.decided and not self.twin.decided.approved
        return Phase.WITHDRAWN if self.batch.overtaken or twin_refused else Phase.UNASKED

    @property
    def open_batch(self) -> "Batch | None":
        return self.batches[-1] if self.batches and self.batches[-1].finished is None else None

    @property
    def working(self) -> bool:
        """Whether it gets on without a person."""
        if inner := self.open_batch:
            return inner.working
        return self.phase not in (Phase.UNASKED, Phase.ASKED, Phase.FINISHED)

    @property
    def was_refused(self) -> bool:
        return bool(self.decided and not self.decided.approved and self.decided.via != "unclear")

    @property
    def wrote(self) -> bool:
        return bool(self.started and self.request.writes) or any(batch.wrote for batch in self.batches)

    def became(self, status: Status, result: str = "") -> ToolChanged:
        return ToolChanged(call=self.request.id, name=self.request.name, status=status, result=result)


@dataclass(eq=False)
class Batch:
    """The calls of one answer of a model. The model is asked again once all have finished."""

    request: ToolsRequested
    parent: Call | None
    calls: list[Call] = field(default_factory=list)
    overtaken: bool = False
    """Whether the conversation has gone on without waiting for it."""
    abandoned: bool = False
    """Whether the reply that it was for has failed."""
    finished: int | None = None
    """The event with which the last of its calls did."""

    @property
    def working(self) -> bool:
        return any(call.working for call in self.calls)

    @property
    def wrote(self) -> bool:
        return any(call.wrote for call in self.calls)

    def lineage(self) -> Iterator["Batch"]:
        """Itself, then those that it runs under."""
        yield self
        if self.parent:
            yield from self.parent.batch.lineage()


def copies_of(open_calls: Iterable[Call]) -> tuple[dict[Call, Call], dict[Batch, Batch]]:
    """Of all that can change with those calls, by the originals. The copies refer to each other."""
    batches = {batch: replace(batch) for call in open_calls for batch in call.batch.lineage()}
    calls = {call: replace(call, batch=copy) for batch, copy in batches.items() for call in batch.calls}
    for batch in batches.values():
        batch.calls, batch.parent = [calls[call] for call in batch.calls], batch.parent and calls[batch.parent]
    for call in calls.values():
        call.batches = [batches.get(batch, batch) for batch in call.batches]
        call.twin = call.twin and calls.get(call.twin, call.twin)
    return calls, batches
