"""Decides which of a clip's key phrases a transcript holds, however it writes numbers and punctuation."""

import re

_NUMBERS = dict(enumerate(["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]))
_NUMBERS |= {12: "twelve", 16: "sixteen", 20: "twenty"}


def count_heard(phrases: list[str], transcript: str) -> int:
    return sum(_plain(phrase) in _plain(transcript) for phrase in phrases)


def _plain(text: str) -> str:
    """The spaces at each end make a phrase match whole words only."""
    words = re.findall(r"[a-z]+|\d+", text.lower())
    words = [_NUMBERS.get(int(word), word) if word.isdigit() else word for word in words]
    return " " + " ".join("ounce" if word in ("oz", "ounces") else word for word in words) + " "
