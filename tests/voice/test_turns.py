"""Whatever the signals, the turn machine keeps its promises."""

from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.voice.signals import Commit, Manner, Order, Recognise, Recognised, Sense, StartDraft
from antiphon.voice.turns import Held, Idle, Playing, Quiet, Speaking, Turns

SENSES = [each for each in Sense if each is not Sense.DEADLINE] + [Sense.SPEECH, Sense.SILENCE, Sense.SILENCE]
MOVES = (Sense.AGENT_WORKING, Sense.AGENT_QUIET, Sense.AGENT_BREATHING, Sense.AGENT_IDLE)
MANNERS = st.builds(
    Manner,
    barge_in=st.sampled_from(["speech_start", "phrase_end", "ignore"]),
    protected_s=st.sampled_from([0, 1.5]),
    insists=st.sampled_from([False, False, True]),
    filler_after_s=st.sampled_from([None, 0, 2]),
    idle_s=st.sampled_from([None, 10]),
)
SIGNALS = st.sampled_from([*SENSES, "", "okay", "a latte", "a latte"])
WAITS = st.sampled_from([0, 0.03, 0.3, 1, 200])
STEPS = st.lists(st.tuples(st.one_of(SIGNALS, SIGNALS, SIGNALS, MANNERS), WAITS), min_size=10)
SEEDED = settings(derandomize=True, max_examples=300, deadline=None)


class Driver:
    """`record` holds each command with the time, the manner, and the agent's state before it."""

    def __init__(self, steps):
        self.turns, self.now, self.awaited, self.record = Turns(0), 0.0, None, []
        for what, wait in steps:
            self.wait(wait)
            self.send(what)

    def send(self, what):
        if isinstance(what, str):
            what, self.awaited = Recognised(self.awaited or 0, what, backchannel=what == "okay"), None
        before = self.turns.agent if what not in MOVES else None
        for command in self.turns.step(what, self.now):
            self.record.append((command, self.now, self.turns.manner, before, self.turns.user))
            if isinstance(command, Recognise):
                self.awaited = command.take

    def wait(self, seconds):
        end = self.now + seconds
        while self.turns.deadline is not None and self.turns.deadline <= end:
            self.now = self.turns.deadline
            self.send(Sense.DEADLINE)
        self.now = end


@SEEDED
@given(STEPS)
def test_no_state_is_without_a_way_out(steps):
    driver = Driver(steps)
    driver.send(Sense.SILENCE)
    driver.send("")
    driver.wait(5)
    assert not isinstance(driver.turns.agent, Held)

    driver.send(Sense.AGENT_IDLE)
    assert driver.turns.user == Quiet()


@SEEDED
@given(st.lists(st.tuples(SIGNALS, WAITS), min_size=10))
def test_by_default_the_agent_never_has_the_floor_while_the_caller_speaks(steps):
    turns = Driver(steps).turns

    assert not isinstance(turns.user, Speaking) or isinstance(turns.agent, Idle | Held)


@SEEDED
@given(STEPS)
def test_a_protected_or_deaf_reply_is_never_stopped_and_nothing_unasked_is_said_over_the_caller(steps):
    for command, now, manner, agent, user in Driver(steps).record:
        if command in (Order.HOLD, Order.CUT) and isinstance(agent, Playing):
            assert now >= agent.since + manner.protected_s
            assert manner.barge_in != "ignore"
            assert not manner.insists
        if command in (Order.FILL, Order.PROMPT, Order.TAKE_LEAVE):
            assert user == Quiet()


@SEEDED
@given(STEPS)
def test_each_recognition_and_each_draft_is_settled_before_the_next(steps):
    unsettled = set()
    for command, *_ in Driver(steps).record:
        if isinstance(command, Recognise | StartDraft):
            assert type(command) not in unsettled
            unsettled.add(type(command))
        elif isinstance(command, Commit) or command in (Order.RETRACT, Order.DISCARD):
            assert not (command is Order.DISCARD and StartDraft in unsettled)
            unsettled.clear()


def test_words_that_arrive_for_an_earlier_pause_are_ignored():
    driver = Driver([(Sense.SPEECH, 0), (Sense.SILENCE, 1), (Sense.SPEECH, 0.1), (Sense.SILENCE, 1)])

    assert driver.turns.step(Recognised(1, "stale"), 5) == []
    assert driver.turns.step(Recognised(2, "fresh"), 5)[-1] == Commit("fresh")


def test_words_that_cut_a_reply_are_answered_even_if_a_longer_take_holds_none():
    first = [(Sense.AGENT_WORKING, 0), (Sense.SPEECH, 0), (Sense.SILENCE, 1), ("a latte", 0.1)]
    driver = Driver([*first, (Sense.SPEECH, 0.1), (Sense.SILENCE, 1), ("", 1)])

    assert driver.record[-1][0] == Commit("a latte")
