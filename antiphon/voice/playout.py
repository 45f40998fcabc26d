"""Sends one reply's audio down a line in real time, and knows how much of it the caller has heard."""

import uuid

import numpy as np

from antiphon.voice.audio import Audio
from antiphon.voice.echo import Echo
from antiphon.voice.line import Line

# Enough to ride out a busy moment here or on the network. A barge-in clears it, so it costs no time.
_LEAD_S = 0.6
_CHUNK_S = 0.2
_LATEST_ECHO_S = 3.0
_GAP_S, _WORD_S = 0.02, 0.3


class Playout:
    """Time is an argument, and positions are in seconds from the start of the reply's audio."""

    def __init__(self, line: Line, echo: Echo, *, echoes: bool = False) -> None:
        self.echoes = echoes
        """Whether the line has ever echoed a mark. Until it does, it is taken to play in real time."""
        self.held = False
        self.waiting = False
        """Whether something else is still playing on the line."""
        self._line, self._echo = line, echo
        self._pcm = bytearray()
        self._sent = 0.0
        self._certain = 0.0
        self._dry_at = 0.0
        self._lateness = 0.0
        self._marks: dict[str, tuple[float, float]] = {}

    @property
    def length(self) -> float:
        return len(self._pcm) / 2 / self._line.rate

    def add(self, pcm: bytes) -> None:
        self._pcm += pcm

    def heard(self, now: float) -> float:
        """What was sent, less what is still buffered downstream."""
        position = self._sent - max(self._dry_at + self._lateness - now, 0)
        if self.echoes and self._marks and now < self._dry_at + _LATEST_ECHO_S:
            first_awaited, _ = next(iter(self._marks.values()))
            position = min(position, first_awaited - 0.001)
        return max(position, self._certain)

    def pump(self, now: float) -> float | None:
        """Send what is due. Returns when to call again, or None if only new audio or `resume` can change anything."""
        if self.held or self.waiting:
            return None
        while self._sent < self.length and self._dry_at - now <= _LEAD_S - _CHUNK_S:
            end = min(self._sent + _CHUNK_S, self.length)
            self._line.play(pcm := bytes(self._pcm[self._offset(self._sent) : self._offset(end)]))
            self._echo.played(Audio(pcm, self._line.rate))
            self._sent, self._dry_at = end, max(self._dry_at, now) + end - self._sent
            self._marks[name := uuid.uuid4().hex[:12]] = end, self._dry_at
            self._line.mark(name)
        return None if self.heard(now) >= self.length else now + _CHUNK_S / 2

    def played(self, mark: str, now: float) -> None:
        """Marks sent before a `clear` are unknown here, which matters: carriers echo them as if they had played."""
        if mark in self._marks:
            self._certain, due = self._marks[mark]
            self._marks = {name: at for name, at in self._marks.items() if at[0] > self._certain}
            self._lateness = min(max(now - due, 0), _LATEST_ECHO_S)
            self.echoes = True

    def hold(self, now: float) -> None:
        """Fall silent at once, and go back to the first sample not heard."""
        heard = self.heard(now)
        if heard < self._sent:
            self._line.clear()
            self._echo.cleared()
        self._sent = self._certain = heard
        self._dry_at, self._lateness, self._marks, self.held = 0, 0, {}, True

    def until_gap(self, now: float) -> float:
        """How long it is to the quietest moment just ahead, which is likely to lie between two words."""
        heard, size = self.heard(now), round(_GAP_S * self._line.rate)
        ahead = Audio(bytes(self._pcm[self._offset(heard) : self._offset(heard + _WORD_S)]), self._line.rate).samples
        if not heard or len(ahead) < size:
            return 0
        return float(np.square(ahead[: len(ahead) // size * size]).reshape(-1, size).sum(axis=1).argmin()) * _GAP_S

    def resume(self) -> None:
        self.held = False

    def _offset(self, position: float) -> int:
        return round(position * self._line.rate) * 2
