"""A confirmation's question, as it is read out and as the model sees it."""

import re
from typing import Any

from antiphon.agents.events import ConfirmationAsked
from antiphon.agents.phrases import yes_or_no
from antiphon.agents.templates import as_text

# A stop after a short word, as in "Dr. Lee" and «ул. Мира», or one before a small letter is an abbreviation's.
_BETWEEN_SENTENCES = re.compile(
    r"(?:(?<=[!?])|(?<=[\d)]\.)|(?<=[^\W\dA-ZА-ЯЁ]{4}\.)|(?<=\s[a-z]{3}\.))\s+(?=[^\sa-zа-яё\d])"
)


def worded(asked: ConfirmationAsked, language: str) -> str:
    """The question as a sentence, with the arguments that its text leaves out. They come before the last words."""
    said = _bare(asked.text)
    unsaid = [
        f"{name.replace('_', ' ')}: {words}"
        for name, value in asked.arguments.items()
        if (words := _in_words(value, language)) and _bare(as_text(value)) not in said
    ]
    *opening, last = _BETWEEN_SENTENCES.split(asked.text)
    return " ".join([*opening, f"({'; '.join(unsaid)}).", last]) if unsaid else asked.text


def opening_before(question: str, position: int) -> str:
    """The sentences that end by there, short of the last."""
    ends = (gap.end() for gap in _BETWEEN_SENTENCES.finditer(question) if gap.start() <= position)
    return question[: max(ends, default=0)]


def _bare(text: str) -> str:
    return " ".join(["", *(word.strip('.,;:!?()"') for word in text.split()), ""])


def _in_words(value: Any, language: str) -> str:
    match value:
        case bool():
            return yes_or_no(value, language)
        case list():
            return ", ".join(filter(None, (_in_words(each, language) for each in value)))
        case dict():
            fields = ((name.replace("_", " "), _in_words(each, language)) for name, each in value.items())
            return ", ".join(f"{name} {words}" for name, words in fields if words)
    return as_text(value)
