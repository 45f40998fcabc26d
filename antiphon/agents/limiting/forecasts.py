"""Tells beforehand what an operation would take, where that can be far more than what it is given."""

import re
from collections.abc import Sequence, Sized
from typing import Any

from antiphon.agents.limiting.meter import ELEMENT, TOO_MANY_BITS, Meter, OverLimitError

# How many characters are copied or compared in the time that it takes to handle one in Python.
_BULK = 1000
_BY_CHARACTER = {"list", "sort", "unique", "groupby", "min", "max", "title", "wordcount", "urlencode", "pprint"}
_WIDTHS = re.compile(r"[%)][-#0 +]*+(\d*)\.?(\d*)")


def of_call(meter: Meter, name: str, subject: Any, arguments: Sequence[Any]) -> int:
    """For a filter, a method or a function of that name."""
    own, others = meter.size(subject), sum(map(meter.size, arguments))
    number = max((abs(each) for each in arguments if isinstance(each, int)), default=0)
    text = subject if isinstance(subject, str) else None
    match name:
        case "center" | "ljust" | "rjust" | "zfill" | "to_bytes":
            return own + number
        case "batch" | "slice":
            return own * (ELEMENT if text else 1) + number * others
        case "round":
            return number * _BULK
        case "lipsum":
            return max(number, 100) ** 2 * 100
        case "indent":
            return own + (number + others) * (len(text.splitlines()) + 1 if text else own)
        case "expandtabs":
            return own + number * (text.count("\t") if text else own)
        case "tojson":
            return own + own * max(number, others - ELEMENT) // 2
        case "replace":
            old, new = arguments[:2] if len(arguments) == 2 else (None, None)
            times = text.count(old) if text and isinstance(old, str) else own + 1
            return own + times * (others if new is None else meter.size(new))
        case "translate":
            return own * (1 + others)
        case "join":
            return own + others * (len(subject) if isinstance(subject, Sized) else 1) + (own * ELEMENT if text else 0)
        case "format":
            return of_percent(meter, str(subject), arguments)
        case "sum" if any(isinstance(each, list | tuple) for each in arguments):
            return own + (own + others) * len(subject) // _BULK
        case "striptags":
            return own + own * (text.count("<") if text else own) // _BULK
        case "wordwrap" | "urlize":
            longest = max(map(len, re.split(r"\s", text, flags=re.ASCII))) if text else own
            return own * (20 + others) + longest**2 // (10 if name == "urlize" else _BULK)
        case "encode" | "decode":
            return own * (own if re.search("puny|idna", str(arguments).lower()) else 20)
        case "fromjson":
            return own + others + 3 * sum(len(each) for each in (subject, *arguments) if isinstance(each, str))
        case _ if name in ("dict", "fromkeys") or isinstance(subject, set):
            return own + others + _hashing(arguments)
        case "dateformat":
            return others * _BULK
    if name in _BY_CHARACTER and (text or name == "pprint"):
        return own * 20
    return own + others + (own * others // _BULK if isinstance(subject, str | bytes) else 0)


def of_operator(meter: Meter, operator: str, left: Any, right: Any) -> int:
    sizes = meter.size(left), meter.size(right)
    match operator, left, right:
        case "**", int(), int() if (abs(left).bit_length() - 1) * right > meter.most_bits:
            raise OverLimitError(TOO_MANY_BITS)
        case "*", str() | bytes() | list() | tuple(), int():
            return sizes[0] * right
        case "*", int(), str() | bytes() | list() | tuple():
            return sizes[1] * left
        case "-", _, _:
            return sum(sizes) + _hashing([left, right])
        case "%", str() | bytes(), _:
            pattern = left if isinstance(left, str) else left.decode("latin-1")
            return of_percent(meter, pattern, right if isinstance(right, tuple) else [right])
    return sum(sizes)


def _hashing(values: Sequence[Any]) -> int:
    """Numbers can be chosen so that all have one hash."""
    return sum(len(each) ** 2 for each in values if isinstance(each, list | tuple | range)) // 10


def of_percent(meter: Meter, pattern: str, values: Sequence[Any]) -> int:
    meter.expect(ELEMENT * (pattern.count("%") + pattern.count(")")))
    widths = sum(int(digits[:20] or 0) for pair in _WIDTHS.findall(pattern) for digits in pair)
    if "*" in pattern:
        widths += sum(abs(each) for each in values if isinstance(each, int))
    return len(pattern) + widths + sum(map(meter.size, values)) * (pattern.count("%(") + 1)
