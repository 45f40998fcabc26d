"""Whatever the signals, the turn machine keeps its promises."""

from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.voice.turns import Agent, Commit, Order, Quiet, Recognise, Recognised, Sense, Turns

SENSES = [Sense.SPEECH, Sense.SILENCE, Sense.SILENCE, Sense.AGENT_WORKING, Sense.AGENT_AUDIBLE, Sense.AGENT_IDLE]
STEPS = st.lists(st.tuples(st.sampled_from([*SENSES, "", "a latte"]), st.sampled_from([0, 0.03, 0.3, 1, 200])))


class Driver:
    def __init__(self, steps):
        self.turns, self.now, self.awaited, self.commands = Turns(), 0.0, None, []
        for what, wait in steps:
            self.wait(wait)
            self.send(what)

    def send(self, what):
        if isinstance(what, str):
            what, self.awaited = Recognised(self.awaited or 0, what), None
        for command in self.turns.step(what, self.now):
            self.commands.append(command)
            if isinstance(command, Recognise):
                self.awaited = command.take

    def wait(self, seconds):
        end = self.now + seconds
        while self.turns.deadline is not None and self.turns.deadline <= end:
            self.now = max(self.now, self.turns.deadline)
            self.send(Sense.DEADLINE)
        self.now = end


@settings(derandomize=True, max_examples=300, deadline=None)
@given(STEPS)
def test_no_state_is_without_a_way_out(steps):
    driver = Driver(steps)
    driver.send(Sense.SILENCE)
    driver.send("")
    driver.wait(5)

    assert driver.turns.user == Quiet()
    assert driver.turns.agent is not Agent.HELD


@settings(derandomize=True, max_examples=300, deadline=None)
@given(STEPS)
def test_the_agent_never_has_the_floor_while_the_caller_does(steps):
    turns = Driver(steps).turns

    assert turns.user == Quiet() or turns.agent in (Agent.IDLE, Agent.HELD)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(STEPS)
def test_each_recognition_is_settled_once_before_the_next(steps):
    settling = [
        c for c in Driver(steps).commands if isinstance(c, Recognise | Commit) or c in (Order.RETRACT, Order.DISCARD)
    ]

    assert [isinstance(command, Recognise) for command in settling] == [i % 2 == 0 for i in range(len(settling))]


def test_words_that_arrive_for_an_earlier_pause_are_ignored():
    driver = Driver([(Sense.SPEECH, 0), (Sense.SILENCE, 1), (Sense.SPEECH, 0.1), (Sense.SILENCE, 1)])

    assert driver.turns.step(Recognised(1, "stale"), 5) == []
    assert driver.turns.step(Recognised(2, "fresh"), 5)[-1] == Commit("fresh")
