"""What the synthetic callers say, drawn from a seeded generator."""

from dataclasses import dataclass
from random import Random

_OPENINGS = ["Could I have", "I would like", "Please make me", "I'll take", "May I order", "Let me get"]
_SIZES = ["small", "medium", "large", "twelve ounce", "sixteen ounce", "twenty ounce"]
_DRINKS = ["latte", "cappuccino", "flat white", "hot chocolate", "green tea", "cold brew", "black coffee"]
_MILKS = ["oat milk", "whole milk", "coconut milk", "almond milk", "whipped cream"]
_EXTRAS = ["honey", "cinnamon", "vanilla syrup", "an extra shot", "no sugar", "plenty of ice"]
_DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
BACKCHANNELS = ["Uh-huh.", "Okay.", "Yeah.", "Right."]


@dataclass(frozen=True)
class Request:
    """The caller pauses between the parts."""

    parts: list[str]
    says: list[str]


def order(random: Random) -> Request:
    size, drink = random.choice(_SIZES), random.choice(_DRINKS)
    additions = [random.choice(_MILKS), random.choice(_EXTRAS)][: random.randint(0, 2)]
    rest = f" with {' and '.join(additions)}" if additions else ""
    return Request([f"{random.choice(_OPENINGS)} a {size} {drink}{rest}."], [size, drink, *additions])


def hesitation(random: Random) -> Request:
    """The pause falls anywhere: some first parts could pass for a whole order, and some could not."""
    size, drink, milk, extra = (random.choice(each) for each in (_SIZES, _DRINKS, _MILKS, _EXTRAS))
    pieces = [f"{random.choice(_OPENINGS)} a {size}", drink, "with", milk, "and", extra]
    cut = random.randrange(1, len(pieces))
    # The comma keeps the voice from falling as it does at the end of a sentence.
    return Request([" ".join(pieces[:cut]) + ",", " ".join(pieces[cut:]) + "."], [size, drink, milk, extra])


def digit(number: int) -> Request:
    word = _DIGITS[number % len(_DIGITS)]
    return Request([f"{word.capitalize()}."], [word])
