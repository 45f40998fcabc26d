"""Finds where Whisper has begun to repeat itself."""

from collections.abc import Sequence


def loop_start(tokens: Sequence[int]) -> int | None:
    """Where the repeats begin, if the tokens end in a phrase said over and over.

    People say "no, no, no" and "five five five", so a short phrase has to come back more often than a long one.
    """
    for period in range(1, len(tokens) // 2 + 1):
        repeated = 0
        while repeated + period < len(tokens) and tokens[-1 - repeated] == tokens[-1 - repeated - period]:
            repeated += 1
        if repeated >= max(period, 10):
            return len(tokens) - repeated
    return None


def is_repetition(text: str) -> bool:
    """Whether all of it is the same words twice or more. People do say that, so it is only a reason to look again."""
    words = text.split()
    return any(words == words[:size] * (len(words) // size) for size in range(1, len(words) // 2 + 1))
