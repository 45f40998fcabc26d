"""Makes damaged inputs, and very long ones, from valid samples."""

import contextlib
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

# What parsers give a meaning to, and characters that pass for digits, letters or spaces only in some respects.
_PIECES = (
    *" \n\r\t\0\\/\"'`*_~-+=#%&@$^|,.:;!?<>()[]{}0a1Aя",
    *"²٣①½ßİǆ\xa0\x85\x1c\u0301\u200b\u2028\u202e\ufeff\uffff😀。",
    *("\r\n", "\n\n", "  ", "1 ", "a ", "A. ", "1,", "1.", "a-", "a.", "- ", "> ", "```", "{{", "}}", "{%", "${", "]("),
    *("<a>", "</", "%00", "%ff", "&#0;", "\\u0000", "\\ud83d", "00", "-1", "1e999", "9" * 20, "9" * 5000, ".nan"),
    *("; a=b", ".a", "\\UFFFFFFFF", "0x" + "f" * 5000),
)
_VALUES: tuple[Any, ...] = (None, True, 0, -1, 0.5, 2**31, 2**63, 10**400, 1e308, "", " ", "\0", "\ud83d", [], {})
_VALUES += ([None], [[]], {"a": 1}, "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", math.nan, math.inf)
_TOKEN = re.compile(r"\w+|\W")


def mutated(samples: Sequence[str], chance: Random, *, raw: bool) -> str:
    """With `raw` it may hold bytes that are not UTF-8, as surrogates. JSON mostly stays JSON."""
    text = chance.choice(samples)
    if text.startswith("{") and chance.random() < 0.8:
        with contextlib.suppress(ValueError):
            return json.dumps(_with_other_values(json.loads(text), samples, chance)).replace("Infinity", "1e999")
    for _ in range(chance.choice((1, 1, 2, 3, 8))):
        text = _edited(text, chance.choice(samples), chance, raw=raw)
    return text


def stretched(samples: Sequence[str], chance: Random) -> Callable[[int], str]:
    """One input at any length: a sample in which a short piece repeats, with or without what came after it."""
    text = chance.choice(samples)
    start, end = _stretch_of(text, chance)
    unit = chance.choice((text[start:end][:40], chance.choice(_PIECES)[:6])) or " "
    before, after = text[:start], chance.choice((text[start:], text[start:], "", "?"))
    return lambda length: before + unit * (max(length - len(before + after), 0) // len(unit)) + after


def pieces_of(text: str) -> list[str]:
    """Cut in places that depend only on the text, as a stream might cut it."""
    chance, pieces, at = Random(text.encode(errors="replace")), [], 0
    while at < len(text):
        pieces.append(text[at : (at := at + chance.choice((1, 1, 2, 3, 5, 20)))])
    return pieces


def _stretch_of(text: str, chance: Random) -> tuple[int, int]:
    """A few words and signs."""
    edges = [0, *(token.end() for token in _TOKEN.finditer(text))]
    first = chance.randrange(len(edges))
    return edges[first], edges[min(first + chance.choice((1, 1, 2, 4, 12)), len(edges) - 1)]


def _edited(text: str, other: str, chance: Random, *, raw: bool) -> str:
    (start, end), borrowed = _stretch_of(text, chance), other[slice(*_stretch_of(other, chance))]
    own, odd, at = text[start:end], chance.choice(_PIECES), chance.randint(0, len(text))
    if chance.random() < 0.2:
        return text[:at] + (chr(chance.randrange(0xDC80, 0xDD00)) if raw else odd) + text[at + chance.randint(0, 1) :]
    number = str(chance.randrange(10 ** chance.randint(1, 5)))
    new = chance.choice(("", odd, odd + own, borrowed, borrowed, borrowed + own, number, own * 3, own[:9] * 300))
    return text[:start] + new + text[end:] * (chance.random() < 0.95)


def _with_other_values(whole: Any, samples: Sequence[str], chance: Random) -> Any:
    for _ in range(chance.choice((1, 1, 2, 3))):
        if not (places := list(_places_in(whole))):
            break
        (holder, key), (donor, other) = chance.choice(places), chance.choice(places)
        if (kind := chance.random()) < 0.1:
            del holder[key]
        elif kind < 0.5 and isinstance(holder[key], str):
            holder[key] = _edited(holder[key], chance.choice(samples), chance, raw=False)
        else:
            holder[key] = json.loads(json.dumps(donor[other] if kind > 0.8 else chance.choice(_VALUES)))
    return whole


def _places_in(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places_in(value[key])
