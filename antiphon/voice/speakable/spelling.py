"""Spells numbers, and reads phone numbers, codes and addresses a character at a time."""

import re
from collections.abc import Mapping

from unicode_rbnf import RbnfEngine

from antiphon.voice.speakable.language import END, START, Match, Rule, rule

_LARGEST = 10**15 - 1
_PHONES = (
    r"\+\d(?:[ ()-]{0,2}\d){7,14}",
    r"\d{4}(?:[ -]\d{4}){2,4}",
    r"(?:[178][ -]?)?(?:\(\d{3,4}\) ?|\d{3}[ .-])\d{3}(?:[ .-]\d{4}|[ -]\d\d[ -]\d\d)",
    r"\d{3}-\d\d-\d{2,4}",
    r"(?!\d\d0-\d{3}0)\d{3}-\d{4}",  # Round numbers are more likely a range.
    r"(?<!\d )0\d{2,4}(?:[ -]\d{3,6}){1,3}",
)


class Spelling:
    def __init__(self, language: str, signs: Mapping[str, str]) -> None:
        """It reads a file, so make it at import and not on the event loop."""
        self._engine, self._signs = RbnfEngine.for_language(language), signs
        self._digits = [self.number(digit, "numbering") for digit in range(10)]

    def number(self, value: int, form: str) -> str:
        """`form` names a CLDR rule set, such as `ordinal-neuter`."""
        if value > _LARGEST:
            return self.digits(str(value))
        return self._engine.format_number(value, ruleset_names=[f"spellout-{form}"]).text

    def digits(self, text: str) -> str:
        """With a pause between groups: those written, or threes and fours of a long run."""
        groups: list[str] = []
        for run in re.findall(r"\d+", text):
            size = len(run) if len(run) <= 6 else 3 if len(run) % 4 else 4
            groups += re.findall(rf"\d{{{size}}}(?:\d$)?|\d+", run)
        return ", ".join(" ".join(self._digits[int(digit)] for digit in group) for group in groups)

    def address_rules(self) -> list[Rule]:
        return [
            rule(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", self._address),
            rule(r"(?<![\w.-])(?:[\w-]+\.)+(?:com|org|net|gov|edu|io|uk|ru|рф)\b(?:/[\w/-]*)?", self._address),
        ]

    def phone_rule(self) -> Rule:
        def phone(match: Match, _: str) -> str:
            return f"{self._signs['+']} " * match[0].startswith("+") + self.digits(match[0])

        return rule(rf"{START}(?:{'|'.join(_PHONES)}){END}", phone)

    def code_rules(self, cue: str, short_cue: str, counted: str) -> list[Rule]:
        """A cue says that four or more digits name something, or three if short. `counted` says that they do not."""
        cued = re.compile(rf"(?i)(?<![^\W_])(?:{cue}|(?P<short>{short_cue}))(?: is)?[ :—–№\"«]*$")

        def code(match: Match, before: str) -> str | None:
            first, found = match[1], cued.search(before)
            named = found and len(first) >= (3 if found["short"] else 4)
            padded = first.startswith("0") and not re.search(r"\d $", before)
            no_amount = padded or (len(first) >= 7 and not first.endswith("000"))
            return self.digits(match[0]) if named or no_amount else None

        def reference(match: Match, _: str) -> str:
            parts = re.findall(r"\d+|[^\W\d]+", match[0])
            return ", ".join(self.digits(part) if part.isdecimal() else "-".join(part) for part in parts)

        return [
            rule(r"\b[A-ZА-Я]{1,3}-?\d{3,}[A-ZА-Я]{0,3}\b", reference),
            rule(rf"{START}(\d{{2,}})(?:[ -]\d{{3,}})*{END}(?! (?:{counted}))", code),
        ]

    def _address(self, match: Match, _: str) -> str:
        parts = re.findall(r"\d+|[^\W\d_]+|.", match[0].rstrip("/"))
        return " ".join(self.digits(part) if part.isdecimal() else self._signs.get(part, part) for part in parts)
