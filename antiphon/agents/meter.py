"""What a session uses, as it is told to its company's meter. Nothing here waits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, Protocol

from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import AgentSaid, Event, QuestionCut, QuestionHeard, UserSaid
from antiphon.agents.models.attempts import Attempt
from antiphon.agents.witness import Witness

Purpose = Literal["reply", "step", "subagent", "judge", "summary", "vision", "check"]
"""`step` is an answer that only later steps get, and `check` asks a model that has failed whether it is up again."""
Fate = Literal["used", "dropped", "interrupted", "failed"]
Report = Callable[[Sequence[Attempt], Fate], None]
"""Takes the attempts at one answer, and what came of the last."""


@dataclass(frozen=True)
class Asked:
    attempt: Attempt
    agent: str
    purpose: Purpose
    fate: Fate
    seq: int


@dataclass(frozen=True)
class Sounded:
    what: Literal["call", "voice note heard", "voice note spoken"]
    milliseconds: int


@dataclass(frozen=True)
class Called:
    call: str
    """However often this id is told, it is charged once."""
    tool: str
    cost: Decimal


@dataclass(frozen=True)
class Counted:
    what: Literal["conversation", "run", "message"]


@dataclass(frozen=True)
class Waited:
    """A caller did, for the first audio of a reply."""

    milliseconds: int


Use = Asked | Sounded | Called | Counted | Waited


class Meter(Protocol):
    """A company's."""

    @property
    def limit_reached(self) -> str | None:
        """If it may spend no more, why, in words for its staff."""

    def record(self, app: str, session: str, use: Use) -> None: ...


@dataclass
class Tab:
    """The meter as one session sees it."""

    meter: Meter
    app: str
    session: str = ""
    """Empty for what belongs to no session, or to one that has been deleted."""
    witness: Witness = field(default_factory=Witness)

    @property
    def is_spent(self) -> bool:
        return self.meter.limit_reached is not None

    def check(self) -> None:
        if reason := self.meter.limit_reached:
            raise AntiphonError("spending_limit", reason)

    def add(self, use: Use) -> None:
        self.meter.record(self.app, self.session, use)
        self.witness.used(use)

    def add_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, UserSaid) or (isinstance(event, AgentSaid) and event.text):
                self.add(Counted("message"))
            if isinstance(event, AgentSaid | QuestionHeard | QuestionCut) and event.timing:
                self.add(Waited(event.timing.first_audio_ms))

    def report(self, agent: str, purpose: Purpose, seq: int) -> Report:
        def report(attempts: Sequence[Attempt], fate: Fate) -> None:
            for attempt in attempts:
                is_last = attempt is attempts[-1] and not attempt.failed
                self.add(Asked(attempt, agent, purpose, fate if is_last else "failed", seq))

        return report
