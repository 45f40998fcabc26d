"""Playout knows how much of a reply has been heard."""

from pytest import approx  # noqa: PT013

from antiphon.voice.echo import Echo
from antiphon.voice.line import Line
from antiphon.voice.playout import Playout


class Wire(Line):
    def __init__(self):
        super().__init__(8000)
        self.sent, self.marks, self.cleared = bytearray(), [], 0

    def play(self, pcm):
        self.sent += pcm

    def mark(self, name):
        self.marks.append(name)

    def clear(self):
        self.cleared += 1
        self.sent.clear()


def playing(until):
    """Three seconds of audio in which each sample holds its own number."""
    playout = Playout(wire := Wire(), Echo())
    playout.add(b"".join(number.to_bytes(2, "little") for number in range(24_000)))
    for tick in range(round(until * 10) + 1):
        playout.pump(tick / 10)
    return playout, wire


def test_audio_is_sent_only_a_little_ahead_of_the_ear():
    playout, wire = playing(until=1)

    assert 1.3 < len(wire.sent) / 16_000 < 1.7
    assert playout.heard(1) == approx(1)


def test_a_carrier_that_plays_late_is_believed():
    playout, wire = playing(until=1)
    playout.played(wire.marks[2], now=1)

    assert playout.heard(1) == approx(0.6)


def test_a_held_reply_resumes_at_the_first_sample_not_heard():
    playout, wire = playing(until=1)
    playout.hold(1)
    playout.resume()
    playout.pump(5)

    assert wire.cleared == 1
    assert int.from_bytes(wire.sent[:2], "little") == 8000


def test_marks_that_a_carrier_echoes_after_a_clear_do_not_count_as_heard():
    playout, wire = playing(until=1)
    playout.hold(1)
    for mark in wire.marks:
        playout.played(mark, now=1.05)

    assert playout.heard(2) == approx(1)
