"""Reads what a person typed for a constant, or says what is wrong with it."""

import re
import unicodedata
import zoneinfo
from collections.abc import Callable, Mapping
from typing import Any

from antiphon.agents.app.phone import NUMBER, plain_number
from antiphon.agents.app.settings import is_http_url, suggestion
from antiphon.agents.errors import AntiphonError
from antiphon.server.catalogue.definition import Constant, Language, Template, holds

MAX_CHARACTERS = 2000
_DASH = re.compile(r" ?[-‐-―] ?")
_COMMA = re.compile(r" ?[,;] ?")
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3])(?:[:.]([0-5][0-9]))?")
_WEEK = (
    ("mon", "monday", "пн", "понедельник"),
    ("tue", "tuesday", "вт", "вторник"),
    ("wed", "wednesday", "ср", "среда"),
    ("thu", "thursday", "чт", "четверг"),
    ("fri", "friday", "пт", "пятница"),
    ("sat", "saturday", "сб", "суббота"),
    ("sun", "sunday", "вс", "воскресенье"),
)
_DAYS = {name: number for number, names in enumerate(_WEEK, 1) for name in names}

Ask = Callable[[str, Constant], str]


def read_answers(
    template: Template, language: Language, typed: Mapping[str, str], ask: Ask | None = None
) -> dict[str, Any]:
    """The value of each constant that applies. One that was not typed is asked for, or else has its default.

    Raises `AntiphonError` with a line for each mistake: in what was typed, before anything is asked.
    """
    constants, values, mistakes = template.constants, dict[str, Any](), list[str]()
    for name, text in typed.items():
        if name not in constants:
            mistakes.append(f"`{template.name}` has no constant `{name}`; {suggestion(name, constants)}")
            continue
        try:
            read_answer(constants[name], text, language)
        except ValueError as error:
            mistakes.append(f"`{name}` {error}.")
    for name, constant in {} if mistakes else constants.items():
        condition = constant.condition
        if not holds(constant.only_if, values):
            mistakes += [f"`{name}` is used only if {condition}; set that too."] * (name in typed)
        elif name in typed or ask or constant.default is not None:
            text = ask(name, constant) if ask and name not in typed else typed.get(name, "")
            values[name] = read_answer(constant, text, language)
        else:
            mistakes.append(f"`{name}` is needed{condition and f', as {condition}'}: {constant.question[language]}")
    if mistakes:
        raise AntiphonError("bad_settings", "\n".join(mistakes))
    return values


def read_answer(constant: Constant, typed: str, language: Language) -> Any:
    """A blank one is the default. Raises `ValueError` with the rest of a sentence about the constant."""
    if len(typed) > MAX_CHARACTERS:
        raise ValueError(f"may have {MAX_CHARACTERS:,} characters")
    text = (typed.strip() if constant.secret else " ".join(typed.split())) or constant.default_in(language)
    if text is None:
        raise ValueError("needs an answer")
    if any(unicodedata.category(each) in ("Cc", "Cs") or each in "\ufffe\uffff" for each in text):
        raise ValueError("holds a control character, or bytes that are not UTF-8")
    if text and constant.pattern and not re.fullmatch(constant.pattern, text):
        raise ValueError(f"should be like {constant.example}")
    return _typed(constant, text)


def _typed(constant: Constant, text: str) -> Any:
    match constant.type:
        case "number":
            least, most = constant.within
            if not (text.isdecimal() and least <= int(text) <= most):
                raise ValueError(f"should be a whole number from {least} to {most}")
            return int(text)
        case "choice":
            if text.lower() not in constant.choices:
                raise ValueError(f"should be one of {', '.join(f'`{each}`' for each in constant.choices)}")
            return text.lower()
        case "url" if not is_http_url(text) or re.search(r"[\s{}]", text):
            raise ValueError("should be an address that starts with https:// or http://, with no spaces or braces")
        case "phone":
            if not NUMBER.fullmatch(number := plain_number(text)):
                raise ValueError("should be a telephone number, such as +1 555 0100")
            return number
        case "timezone":
            if not (zone := {each.lower(): each for each in zoneinfo.available_timezones()}.get(text.lower())):
                raise ValueError("should be a time zone's name, such as Europe/London or Europe/Moscow")
            return zone
        case "time":
            return _minutes(text)
        case "hours":
            return _hours(text)
        case "weekdays":
            return _weekdays(text)
    return text


def _minutes(text: str) -> int:
    """Since midnight."""
    if not (clock := _CLOCK.fullmatch(text)):
        raise ValueError("should use the 24-hour clock, as in 9:00 or 17:30")
    return int(clock[1]) * 60 + int(clock[2] or 0)


def _hours(text: str) -> list[list[int]]:
    spans = sorted([_minutes(each) for each in _DASH.split(span)] for span in _COMMA.split(text))
    edges = [edge for span in spans for edge in span]
    if any(len(span) != 2 for span in spans) or edges != sorted(edges):
        raise ValueError("should be spans within a day that do not overlap, such as 9:00-13:00, 14:00-17:00")
    return spans


def _weekdays(text: str) -> list[int]:
    """Monday is 1. A span may pass Sunday."""
    days = set[int]()
    for span in re.findall(r"[^ ,;]+", _DASH.sub("-", text.lower())) or [""]:
        ends = [_DAYS.get(each, 0) for each in span.split("-")]
        if not all(ends) or len(ends) > 2:
            raise ValueError("should be days of the week, such as mon-fri, or пн, ср, пт")
        days.update((ends[0] - 1 + step) % 7 + 1 for step in range((ends[-1] - ends[0]) % 7 + 1))
    return sorted(days)
