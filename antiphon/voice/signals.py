"""What the turn machine is told, and what it commands."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal


class Sense(Enum):
    """The signals that carry no data. A frame of the caller's audio is either `SPEECH` or `SILENCE`."""

    SPEECH = auto()
    SILENCE = auto()
    DEADLINE = auto()
    TYPED = auto()
    AGENT_WORKING = auto()
    AGENT_AUDIBLE = auto()
    AGENT_QUIET = auto()
    """It has said one thing, and may have more to do."""
    AGENT_BREATHING = auto()
    """The same, and it is known to have."""
    AGENT_IDLE = auto()


@dataclass(frozen=True, kw_only=True)
class Manner:
    """How the agent that has the conversation takes turns, from now on."""

    barge_in: Literal["speech_start", "phrase_end", "ignore"] = "speech_start"
    protected_s: float = 0
    insists: bool = False
    """Whether it is deaf even before it is audible."""
    filler_after_s: float | None = None
    idle_s: float | None = None


@dataclass(frozen=True)
class Recognised:
    take: int
    text: str
    wait_s: float = 0.45
    """How long a silence after these words ends the turn."""
    backchannel: bool = False
    brisk: bool = False
    """Whether that holds even for a caller who is given to pausing."""


Signal = Sense | Manner | Recognised


class Order(Enum):
    """The commands that carry no data."""

    HOLD = auto()
    """Fall silent, and keep the place in the reply."""
    RESUME = auto()
    CUT = auto()
    """End the reply at the last word that was heard."""
    RETRACT = auto()
    """The caller carries on: drop the recognition and the draft, and keep the audio."""
    DISCARD = auto()
    """The sound was no turn: drop its audio."""
    FILL = auto()
    PROMPT = auto()
    """Ask whether the caller is still there."""
    TAKE_LEAVE = auto()


@dataclass(frozen=True)
class Recognise:
    take: int


@dataclass(frozen=True)
class StartDraft:
    text: str
    continues: bool = False
    """Whether these words are the second half of the turn before."""


@dataclass(frozen=True)
class Commit:
    text: str
    continues: bool = False


Command = Order | Recognise | StartDraft | Commit
