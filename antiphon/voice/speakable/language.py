"""What has to be known of a language to cut its sentences and read them aloud."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

Match = re.Match[str]
Reader = Callable[[Match, str], str | None]
"""Given a match and the text before it, returns the words for it, or None to leave it."""
Rule = tuple[re.Pattern[str], Reader]

CONTEXT = 60
"""How many characters before a match can bear on how it is read."""
DOT = r"(?:\.(?!$))?"
"""An abbreviation's dot, unless it also ends the clause."""
START, END = r"(?<!\w)(?<!\d[.,:])", r"(?!\w|[.,:]\d)"
"""The edges of a number."""
ISO_DATE = rf"{START}(?P<year>\d{{4}})-(?P<month>0[1-9]|1[0-2])-(?P<day>0[1-9]|[12]\d|3[01])(?:T(?=\d)|{END})"
CLOCK = r"(?P<hour>[01]?\d|2[0-4])(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)?)"
INITIALS = r"(?<![\w°.])(?!I\.$)(?:[A-ZА-ЯЁ]\.)+"


@dataclass(frozen=True)
class Language:
    """Each pattern but `joint` is tried on the end of the clause so far. The defaults suit an unknown language."""

    joint: str = "(?!)"
    """Words that open a phrase, before which a speaker could breathe."""
    unfinished: str = r"(?<![\w°])[^\W\d]\."
    """Its last stop is not a pause, as in "Dr."."""
    unsure: str = "(?!)"
    """Its last stop ends a sentence only if a capital follows, as in "etc."."""
    bound: str = "(?!)"
    """Its last two words are read together."""
    rules: Sequence[Rule] = ()
    """Applied in order. Each spells its digits, which hides them from the rest."""

    def read(self, text: str, earlier: str) -> str:
        for pattern, reader in self.rules:
            text = _apply(pattern, reader, text, earlier)
        return " ".join(text.replace("_", " ").split())


def rule(pattern: str, reader: Reader | str) -> Rule:
    return re.compile(pattern), (lambda match, _: match.expand(reader)) if isinstance(reader, str) else reader


def one_of(choices: Mapping[str, object] | Sequence[str]) -> str:
    return "|".join(map(re.escape, sorted(choices, key=len, reverse=True)))


def expansions(words: Mapping[str, str]) -> Rule:
    """For abbreviations that are written with a dot, which the keys leave off."""
    pattern = rf"(?i)(?<![\w.])({one_of(words)})(?:\.(?!$)|(?=\.$))"
    return rule(pattern, lambda match, _: words.get(match[1].lower()))


def _apply(pattern: re.Pattern[str], reader: Reader, text: str, earlier: str) -> str:
    def replace(match: Match) -> str:
        words = reader(match, f"{earlier} {text[: match.start()]}"[-CONTEXT:])
        if words is None:
            return match[0]
        return words.rstrip() + " " * bool(re.match(r"[\w$£€]", text[match.end() :]))

    return pattern.sub(replace, text)
