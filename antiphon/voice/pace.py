"""Learns how long this caller pauses in the middle of a request."""

from collections import deque

_TURNS = 4
_MARGIN_S = 0.2
# After a longer silence the caller has thought of something else, or is answering a short reply.
_LONGEST_PAUSE_S = 1.2


class Pace:
    def __init__(self) -> None:
        self._waits = deque([0.0], maxlen=_TURNS + 1)

    @property
    def wait_s(self) -> float:
        """A silence that outlasts the pauses of the present turn and the last few."""
        return max(self._waits)

    def carried_on(self, pause_s: float, *, allowed: float = 0) -> None:
        """A pause for which the words before it had `allowed`, such as one after "and", says nothing of the caller."""
        if allowed - _MARGIN_S < pause_s <= _LONGEST_PAUSE_S:
            self._waits[-1] = max(self._waits[-1], pause_s + _MARGIN_S)

    def turn_ended(self) -> None:
        self._waits.append(0)
