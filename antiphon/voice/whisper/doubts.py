"""When Whisper's words are to be doubted, whether it runs here or behind an endpoint."""

import re

NO_SPEECH_ABOVE = 0.6
SURE_ABOVE, GUESS_BELOW = -0.4, -1.0
"""Of a reading's score: the mean log-probability of its tokens."""
FEW_WORDS = 4
"""The most in a stock phrase, such as Whisper makes of a noise."""


def bare_words(text: str) -> str:
    """With a space on each side of each, so that `in` finds only whole ones."""
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])
