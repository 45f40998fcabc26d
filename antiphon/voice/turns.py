"""Who may speak: a machine with no I/O and no clock, which turns signals into commands."""

from dataclasses import dataclass, replace
from enum import Enum, auto

# Fewer than 1 in 100 spoken requests hold a pause this long. The reply is drafted meanwhile, so the wait is free.
END_OF_TURN_S = 0.45
LONGEST_TURN_S = 180.0


class Sense(Enum):
    """The signals that carry no data. A frame of the caller's audio is either `SPEECH` or `SILENCE`."""

    SPEECH = auto()
    SILENCE = auto()
    DEADLINE = auto()
    AGENT_WORKING = auto()
    AGENT_AUDIBLE = auto()
    AGENT_IDLE = auto()


@dataclass(frozen=True)
class Recognised:
    take: int
    text: str


Signal = Sense | Recognised


class Order(Enum):
    """The commands that carry no data."""

    HOLD = auto()
    """Fall silent, and keep the place in the reply."""
    RESUME = auto()
    CUT = auto()
    """End the reply where it was held."""
    RETRACT = auto()
    """The caller carries on: drop the recognition and the draft, and keep the audio."""
    DISCARD = auto()
    """The sound held no words: drop its audio."""


@dataclass(frozen=True)
class Recognise:
    take: int


@dataclass(frozen=True)
class StartDraft:
    text: str


@dataclass(frozen=True)
class Commit:
    text: str


Command = Order | Recognise | StartDraft | Commit


@dataclass(frozen=True)
class Quiet:
    pass


@dataclass(frozen=True)
class Speaking:
    began: float


@dataclass(frozen=True)
class Pausing:
    began: float
    """When the turn did, not the pause."""
    ends: float
    take: int
    text: str | None = None


class Agent(Enum):
    IDLE = auto()
    WORKING = auto()
    PLAYING = auto()
    HELD = auto()


class Turns:
    def __init__(self) -> None:
        self.user: Quiet | Speaking | Pausing = Quiet()
        self.agent = Agent.IDLE
        self._takes = 0
        self._words = ""

    @property
    def deadline(self) -> float | None:
        """When to send `DEADLINE`. While words are being recognised there is none: `Recognised` always comes."""
        match self.user:
            case Speaking(began):
                return began + LONGEST_TURN_S
            case Pausing(ends=ends, text=str()):
                return ends
        return None

    def step(self, signal: Signal, now: float) -> list[Command]:
        commands = self._react(signal, now)
        if self.deadline is not None and now >= self.deadline:
            commands += self._end_turn(now)
        return commands

    def _react(self, signal: Signal, now: float) -> list[Command]:
        match signal, self.user:
            case Sense.SPEECH, Quiet():
                self.user, self._words = Speaking(now), ""
                return self._hold()
            case Sense.SPEECH, Pausing(began) if now < began + LONGEST_TURN_S:
                self.user = Speaking(began)
                return [Order.RETRACT]
            case Sense.SILENCE, Speaking(began):
                return self._pause(began, now + END_OF_TURN_S)
            case Recognised(take, text), Pausing(text=None) as pause if take == pause.take:
                # Earlier words have cut the reply, so a longer take in which none are found must not lose them.
                self._words = text = text or self._words
                self.user = replace(pause, text=text)
                return [*self._cut(), StartDraft(text)] if text else []
            case Sense.AGENT_WORKING, user:
                self.agent = Agent.WORKING
                return [] if isinstance(user, Quiet) else self._hold()
            case Sense.AGENT_AUDIBLE, _ if self.agent is Agent.WORKING:
                self.agent = Agent.PLAYING
            case Sense.AGENT_IDLE, _:
                self.agent = Agent.IDLE
        return []

    def _pause(self, began: float, ends: float) -> list[Command]:
        self._takes += 1
        self.user = Pausing(began, ends, self._takes)
        return [Recognise(self._takes)]

    def _end_turn(self, now: float) -> list[Command]:
        match self.user:
            case Speaking(began):
                return self._pause(began, now)
            case Pausing(text=text) if text:
                commands = [*self._cut(), Commit(text)]
                self.user, self.agent = Quiet(), Agent.WORKING
                return commands
        self.user = Quiet()
        if self.agent is not Agent.HELD:
            return [Order.DISCARD]
        self.agent = Agent.WORKING
        return [Order.DISCARD, Order.RESUME]

    def _hold(self) -> list[Command]:
        if self.agent is Agent.IDLE:
            return []
        self.agent = Agent.HELD
        return [Order.HOLD]

    def _cut(self) -> list[Command]:
        if self.agent is not Agent.HELD:
            return []
        self.agent = Agent.IDLE
        return [Order.CUT]
