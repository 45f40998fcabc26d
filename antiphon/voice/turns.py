"""Who may speak: a machine with no I/O and no clock, which turns signals into commands."""

import math
from dataclasses import dataclass, replace

from antiphon.voice.pace import Pace
from antiphon.voice.signals import Command, Commit, Manner, Order, Recognise, Recognised, Sense, Signal, StartDraft

LONGEST_TURN_S = 180.0
# A caller who speaks again this soon has not yet taken in any reply.
_CONTINUES_WITHIN_S = 1.6
# A reply that has been spoken takes a moment to be known as over, and wants no filler meanwhile.
_SETTLING_S = 0.5


@dataclass(frozen=True)
class Quiet:
    pass


@dataclass(frozen=True)
class Speaking:
    began: float
    words: str = ""
    """What the turn held at its last pause, if that was taken for a turn."""


@dataclass(frozen=True)
class Pausing:
    turn: Speaking
    since: float
    take: int
    heard: Recognised | None = None
    drafted: bool = False


@dataclass(frozen=True)
class Idle:
    since: float


@dataclass(frozen=True)
class Working:
    silent_since: float
    spoke: bool = False
    filled: float | None = None
    """When this silence was broken."""
    goes_on: bool = False


@dataclass(frozen=True)
class Playing:
    since: float


@dataclass(frozen=True)
class Held:
    was: Working | Playing


class Turns:
    def __init__(self, now: float) -> None:
        self.user: Quiet | Speaking | Pausing = Quiet()
        self.agent: Idle | Working | Playing | Held = Idle(now)
        self.manner = Manner()
        self.turn_ended = -math.inf
        """When the caller fell silent at the end of their last turn."""
        self._pace = Pace()
        self._takes = 0
        self._prompted = False
        self._now = now

    @property
    def deadline(self) -> float | None:
        """When to send `DEADLINE`. While words are being recognised, `Recognised` is sure to come."""
        times = [self._silence_ends()]
        if isinstance(self.user, Speaking):
            times.append(self.user.began + LONGEST_TURN_S)
        if isinstance(self.user, Pausing):
            times.append(self._turn_ends(self.user))
        if not isinstance(self.user, Quiet):
            times.append(self._protected_until())
        return min((time for time in times if self._now < time < math.inf), default=None)

    @property
    def filler_start(self) -> float | None:
        """When the present silence's filler started, or else the soonest that it can."""
        if self.manner.filler_after_s is None:
            return None
        if not isinstance(busy := self._busy, Working):
            return self._now + self.manner.filler_after_s
        return busy.filled or max(self._filler_due(busy), self._now)

    def step(self, signal: Signal, now: float) -> list[Command]:
        self._now = now
        return [*self._react(signal), *self._give_way(), *self._weigh_pause(), *self._break_silence()]

    def _react(self, signal: Signal) -> list[Command]:
        now, busy = self._now, self._busy
        match signal, self.user:
            case Sense.SPEECH, Quiet():
                self.user = Speaking(now)
            case Sense.SPEECH, Pausing(turn) as pause if now < turn.began + LONGEST_TURN_S:
                if not pause.heard or self._is_turn(pause):
                    self._pace.carried_on(now - pause.since, allowed=pause.heard.wait_s if pause.heard else 0)
                self.user = turn
                return [Order.RETRACT]
            case Recognised(take) as heard, Pausing(turn, heard=None) as pause if take == pause.take:
                # Earlier words have cut the reply, so a longer take in which none are found must not lose them.
                self.user = replace(pause, heard=replace(heard, text=heard.text or turn.words))
            case Manner() as manner, _:
                self.manner = manner
            case Sense.TYPED, _:
                self._prompted = False
            case Sense.AGENT_WORKING, _:
                self.agent = busy if isinstance(busy, Working) else Working(now, spoke=busy is not None)
            case Sense.AGENT_AUDIBLE, _ if isinstance(self.agent, Working):
                self.agent = Playing(now)
            case Sense.AGENT_QUIET | Sense.AGENT_BREATHING, _ if isinstance(busy, Playing):
                self.agent = Working(now, spoke=True, goes_on=signal is Sense.AGENT_BREATHING)
            case Sense.AGENT_IDLE, _:
                self.agent = Idle(now)
        if isinstance(self.user, Speaking) and (signal is Sense.SILENCE or now >= self.user.began + LONGEST_TURN_S):
            self._takes += 1
            self.user = Pausing(self.user, now, self._takes, Recognised(self._takes, "") if self._deaf else None)
            return [] if self._deaf else [Recognise(self._takes)]
        return []

    def _give_way(self) -> list[Command]:
        agent, user = self.agent, self.user
        if isinstance(user, Quiet) or self._deaf or not isinstance(agent, Working | Playing):
            return []
        if isinstance(user, Pausing) and user.heard and not self._is_turn(user):
            return []
        if isinstance(agent, Playing) and (self.manner.barge_in != "speech_start" or self._protected):
            return []
        began = user.turn.began if isinstance(user, Pausing) else user.began
        talked_over = isinstance(agent, Working) and agent.goes_on and began < agent.silent_since
        if talked_over and self.manner.barge_in == "ignore":
            return []
        self.agent = Held(agent)
        return [Order.HOLD]

    def _weigh_pause(self) -> list[Command]:
        pause = self.user
        if not isinstance(pause, Pausing) or not pause.heard:
            return []
        over, text = self._now >= self._turn_ends(pause), pause.heard.text
        if not self._is_turn(pause):
            return self._discard() if over else []
        silent = isinstance(self.agent, Idle | Held)
        if not (silent or (over and not self._protected and not self._deaf)):
            return []
        commands: list[Command] = [] if isinstance(self.agent, Idle) else [Order.CUT]
        continues = pause.turn.began - self.turn_ended < _CONTINUES_WITHIN_S
        if commands:
            self._pace.carried_on(pause.turn.began - self.turn_ended)
        if over:
            self._pace.turn_ended()
            self.user, self.agent = Quiet(), Working(pause.since)
            self.turn_ended, self._prompted = pause.since, False
            return [*commands, Commit(text, continues)]
        self.agent = self.agent if isinstance(self.agent, Idle) else Idle(self._now)
        self.user = replace(pause, turn=replace(pause.turn, words=text), drafted=True)
        return commands if pause.drafted else [*commands, StartDraft(text, continues)]

    def _discard(self) -> list[Command]:
        self.user = Quiet()
        if not isinstance(self.agent, Held):
            return [Order.DISCARD]
        self.agent = self.agent.was
        return [Order.DISCARD, Order.RESUME]

    def _break_silence(self) -> list[Command]:
        if self._now < self._silence_ends():
            return []
        if isinstance(self.agent, Working):
            self.agent = replace(self.agent, filled=self._now)
            return [Order.FILL]
        self.agent = Working(self._now, filled=self._now)
        prompted, self._prompted = self._prompted, True
        return [Order.TAKE_LEAVE if prompted else Order.PROMPT]

    def _silence_ends(self) -> float:
        match self.user, self.agent:
            case Quiet(), Working(filled=None) as agent:
                return self._filler_due(agent)
            case Quiet(), Idle(since) if self.manner.idle_s is not None:
                return since + self.manner.idle_s
        return math.inf

    def _filler_due(self, agent: Working) -> float:
        after = self.manner.filler_after_s
        return math.inf if after is None else agent.silent_since + max(after, _SETTLING_S if agent.spoke else 0)

    def _turn_ends(self, pause: Pausing) -> float:
        if not (heard := pause.heard):
            return math.inf
        wait_s = max(heard.wait_s, self._pace.wait_s if self._is_turn(pause) and not heard.brisk else 0)
        return min(pause.since + wait_s, pause.turn.began + LONGEST_TURN_S)

    def _is_turn(self, pause: Pausing) -> bool:
        busy, heard = self._busy, pause.heard
        listening_to_agent = isinstance(busy, Playing) or (busy is not None and (busy.spoke or busy.filled))
        return bool(heard and heard.text and not (heard.backchannel and listening_to_agent and not pause.turn.words))

    def _protected_until(self) -> float:
        return self.agent.since + self.manner.protected_s if isinstance(self.agent, Playing) else -math.inf

    @property
    def _protected(self) -> bool:
        return self._now < self._protected_until()

    @property
    def _busy(self) -> Working | Playing | None:
        return self.agent.was if isinstance(self.agent, Held) else None if isinstance(self.agent, Idle) else self.agent

    @property
    def _deaf(self) -> bool:
        if isinstance(self.agent, Playing) and self.manner.barge_in == "ignore":
            return True
        return self.manner.insists and isinstance(self.agent, Working | Playing)
