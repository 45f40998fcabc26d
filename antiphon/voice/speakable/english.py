"""Reads English aloud. Plain numbers and ordinals are left to the voice, which gets them right."""

import re

from antiphon.voice.speakable.language import (
    CLOCK,
    DOT,
    END,
    INITIALS,
    ISO_DATE,
    START,
    Language,
    Match,
    expansions,
    one_of,
    rule,
)
from antiphon.voice.speakable.spelling import Spelling

_SPELL = Spelling("en", {"@": "at", ".": "dot", "_": "underscore", "-": "dash", "+": "plus", "/": "slash"})

_MONTHS = ["January", "February", "March", "April", "May", "June"]
_MONTHS += ["July", "August", "September", "October", "November", "December"]
_MONTH_NAMES = {written: name for name in _MONTHS for written in (name, name[:3])} | {"Sept": "September"}
_DOLLAR, _POUND = ("dollar", "dollars", "cent", "cents"), ("pound", "pounds", "penny", "pence")
_EURO, _ROUBLE = ("euro", "euros", "cent", "cents"), ("rouble", "roubles", "kopeck", "kopecks")
_CURRENCIES = {"$": _DOLLAR, "US$": _DOLLAR, "USD": _DOLLAR, "£": _POUND, "GBP": _POUND, "€": _EURO, "EUR": _EURO}
_CURRENCIES |= {"₽": _ROUBLE, "RUB": _ROUBLE, "₹": ("rupee", "rupees", "paisa", "paise")}
_SCALES = {"k": "thousand", "K": "thousand", "m": "million", "M": "million", "bn": "billion", "B": "billion"}
_SCALES |= {f" {scale}": scale for scale in ("thousand", "million", "billion", "trillion")}
# A `~` stands for the plural's ending.
_UNITS = {
    "%": "percent", "¢": "cent~", "°": "degree~", "°C": "degree~ Celsius", "°F": "degree~ Fahrenheit",
    "mg": "milligram~", "g": "gram~", "kg": "kilogram~", "oz": "ounce~", "lb": "pound~", "lbs": "pound~",
    "mm": "millimetre~", "cm": "centimetre~", "m": "metre~", "km": "kilometre~", "mi": "mile~", "ft": "foot",
    "m²": "square metre~", "ml": "millilitre~", "mL": "millilitre~", "l": "litre~", "L": "litre~",
    "mph": "mile~ per hour", "km/h": "kilometre~ per hour", "kW": "kilowatt~", "kWh": "kilowatt hour~",
    "ms": "millisecond~", "sec": "second~", "min": "minute~", "mins": "minute~", "h": "hour~", "hr": "hour~",
    "hrs": "hour~", "KB": "kilobyte~", "MB": "megabyte~", "GB": "gigabyte~", "TB": "terabyte~",
    "Mbps": "megabit~ per second", "kcal": "kilocalorie~",
}  # fmt: skip
_LEADING = {
    "mr": "Mister", "mrs": "Missus", "ms": "Miz", "dr": "Doctor", "prof": "Professor", "mt": "Mount",
    "e.g": "for example", "i.e": "that is", "vs": "versus", "approx": "approximately", "apt": "apartment",
    "ext": "extension", "tel": "telephone",
}  # fmt: skip
_TRAILING = {
    "etc": "et cetera", "jr": "Junior", "sr": "Senior", "inc": "Incorporated", "ltd": "Limited", "ave": "Avenue",
    "rd": "Road", "blvd": "Boulevard", "dept": "department",
}  # fmt: skip
_DAYS = {"Mon": "Monday", "Tue": "Tuesday", "Wed": "Wednesday", "Thu": "Thursday", "Fri": "Friday"}
_DAYS |= {"Sat": "Saturday", "Sun": "Sunday"}
_FRACTIONS = {"1/2": "one half", "1/3": "one third", "2/3": "two thirds", "1/4": "one quarter", "3/4": "three quarters"}

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"
_MONTH, _DAY, _YEAR = one_of(_MONTH_NAMES), r"(?P<day>0?[1-9]|[12]\d|3[01])(?:st|nd|rd|th)?", r"(?:1\d|20)\d\d"
_CURRENCY, _SCALE, _UNIT = one_of(_CURRENCIES), one_of(_SCALES), one_of(_UNITS)
_HALF = rf" ?(?P<half>[AaPp])(?:[Mm]\b|\.[Mm]\b{DOT})"
_STREET = r"(?:\w [A-Z]\w+|\d(?:st|nd|rd|th)) "


def _number(written: str) -> str:
    whole, _, fraction = written.replace(",", "").partition(".")
    return _SPELL.number(int(whole), "cardinal") + (f" point {_SPELL.digits(fraction)}" if fraction else "")


def _year(written: str) -> str:
    return _SPELL.number(int(written), "numbering-year")


def _spoken_date(day: str, month: str, year: str | None) -> str:
    return f"{month} {_SPELL.number(int(day), 'ordinal')}" + (f", {_year(year)}" if year else "")


def _date(match: Match, _: str) -> str:
    month = _MONTH_NAMES.get(match["month"]) or _MONTHS[int(match["month"]) - 1]
    return _spoken_date(match["day"], month, match["year"]) + " at" * match[0].endswith("T")


def _day_first(match: Match, before: str) -> str:
    the = "" if before.lower().endswith("the ") else "the "
    year = f" {_year(match['year'])}" if match["year"] else ""
    return f"{the}{_SPELL.number(int(match['day']), 'ordinal')} of {_MONTH_NAMES[match['month']]}{year}"


def _slashed_date(match: Match, _: str) -> str:
    month, day = sorted((int(match[1]), int(match[2])))
    if 1 <= month <= 12 < day <= 31:
        return _spoken_date(str(day), _MONTHS[month - 1], match[3])
    # Britain and America would name different months.
    return f"{_number(match[1])}, {_number(match[2])}, {_year(match[3])}"


def _time(match: Match, _: str) -> str | None:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), match["half"]
    if not (half or match["minute"]):
        return None
    words = [_number(match["hour"])]
    if minute:
        words.append("oh " * (minute < 10) + _number(str(minute)))
    elif not half:
        words.append("o'clock" if 1 <= hour <= 12 else "hundred")
    if second := int(match["second"] or 0):
        words.append(f"and {_number(str(second))} second{'s' * (second > 1)}")
    return " ".join([*words, f"{half.upper()}M"] if half else words)


def _money(match: Match, _: str) -> str:
    one, many, cent, cents = _CURRENCIES[match["currency"]]
    whole, _, fraction = match["amount"].replace(",", "").partition(".")
    if match["scale"] or len(fraction) > 2:
        return f"{_number(match['amount'])} {_SCALES.get(match['scale'], '')} {many}"
    small = int(fraction.ljust(2, "0"))
    parts = [f"{_number(whole)} {one if int(whole) == 1 else many}"] if int(whole) or not small else []
    return " and ".join([*parts, f"{_number(str(small))} {cent if small == 1 else cents}"] if small else parts)


def _measure(match: Match, _: str) -> str:
    name = _UNITS[match[2]]
    name = name.replace("~", "") if match[1] == "1" else name.replace("~", "s").replace("foot", "feet")
    return f"{_number(match[1])} {name}"


def _part_measure(match: Match, _: str) -> str:
    return f"{_FRACTIONS[match[1]]} {_UNITS[match[2]].replace('~', '')}"


def _lone_year(match: Match, before: str) -> str | None:
    cue = rf"(?i)\b(?:in|since|until|till|year|before|after|during|early|late|{_MONTH})[,:]? $"
    return _year(match[0]) if re.search(cue, before) else None


ENGLISH = Language(
    joint="and|but|or|so|because|if|when|while|which|who|where|until|unless|although"
    "|to|for|with|from|at|in|on|by|about|after|before",
    unfinished=rf"{INITIALS}|(?<!\w)(?i:{one_of(_LEADING)})\.|(?:^|\b[a-z]+ |^\w+ )St\."
    rf"|\b(?:{_MONTH})\.? {_DAY}(?:[-–]\d\d?)?,|\d (?:{_MONTH}),",
    unsure=rf"\b(?i:{one_of(_TRAILING)}|st)\.|[\d ][AaPp]\.[Mm]\.|\w No\.|\bSept\."
    rf"|\b(?!May)(?:{_MONTH}|{one_of(_DAYS)})(?<=\b\w{{3}})\.",
    bound=rf"\b(?:ending|ends) (?:in|with)|(?:\bend(?:ing|s)(?: in| with)?|{_MONTH}|{_CURRENCY}) \d\S*"
    rf"|\d(?:st|nd|rd|th) of \S+|(?:{_SCALE}) (?:{_CURRENCY})\W*",
    rules=[
        *_SPELL.address_rules(),
        rule(ISO_DATE, _date),
        rule(r"(?<=:\d\d)(?:Z|\+00:00)\b", " UTC"),
        rule(rf"{START}(\d\d?)[/.](\d\d?)[/.]({_YEAR}){END}", _slashed_date),
        _SPELL.phone_rule(),
        rule(r"(?<![^\s(])-(?=[$£€]?\d)", "minus"),
        rule(rf"({_CURRENCY})({_NUMBER})[-–](?:{_CURRENCY})?({_NUMBER})", r"\2 to \1\3"),
        rule(rf"\b({_MONTH})\.? (\d\d?)[-–](\d\d?){END}", r"\1 \2 to \1 \3"),
        rule(r"(?<![\w.-])(\d[\d:.,]*(?:[ap]m)?)(?:-| ?– ?)(?=\d[\d:.,]*(?![\d-]))", r"\1 to"),
        rule(rf"\b(?P<month>{_MONTH})\.? {_DAY}(?:,? (?P<year>{_YEAR}))?{END}", _date),
        rule(rf"{START}{_DAY} (?:of )?(?P<month>{_MONTH})\b{DOT}(?:,? (?P<year>{_YEAR}){END})?", _day_first),
        rule(rf"{START}{CLOCK}?(?:{_HALF}|{END})", _time),
        rule(rf"(?<=[\w%])/(?=(?:{_UNIT}|hour|day|night|week|month|year|person)\b)(?<!km/)", " per"),
        rule(
            rf"(?P<currency>{_CURRENCY}) ?(?P<amount>{_NUMBER})(?P<scale>{_SCALE})?{END}(?: (?:USD|dollars)\b)?",
            _money,
        ),
        rule(rf"{START}(?P<amount>{_NUMBER})(?P<scale>{_SCALE})? ?(?P<currency>{_CURRENCY})(?!\w)", _money),
        rule(rf"{START}(?<!/)({one_of(_FRACTIONS)}) ?({_UNIT})(?![\w/])", _part_measure),
        rule(rf"{START}({_NUMBER}) ?({_UNIT})(?![\w/])", _measure),
        rule(rf"(?<=\bper )(?:{_UNIT})\b", lambda match, _: _UNITS[match[0]].replace("~", "")),
        rule(r"№ ?|\bNo\. (?=\d)", " number"),
        *_SPELL.code_rules(
            cue=r"end(?:ing|s)(?: in| with)?|last[ _]?(?:4|four)|digits|number|card|account|order|reference|id|zip",
            short_cue=r"code|pin|cvv|phone|call|dial|extension|ext\.",
            counted="dollar|pound|euro|point|unit|item|time|people",
        ),
        rule(rf"{START}{_YEAR}{END}(?! (?!is\b|was\b|as\b)[a-z]+s\b)", _lone_year),
        rule(rf"{START}({_YEAR})'?s\b", lambda match, _: re.sub("y$", "ie", _year(match[1])) + "s"),
        rule(r"\b24/7\b", "twenty-four seven"),
        rule(rf"(?<![\w/])(?:{one_of(_FRACTIONS)})(?![\w/])", lambda match, _: _FRACTIONS[match[0]]),
        rule(rf"({_STREET})St\b{DOT}", r"\1Street"),
        rule(r"\bSt\.(?= [A-Z])", "Saint"),
        rule(rf"(\d [A-Z]\w+ )Dr\b{DOT}(?!\.? [A-Z])", r"\1Drive"),
        rule(rf"(?<=\w[-–])({one_of(_DAYS)})\b(?= [a-z])", lambda match, _: _DAYS[match[1]]),
        rule(rf"(?<![Tt]he )\b({one_of(_DAYS)})\b{DOT}(?! [a-z])", lambda match, _: _DAYS[match[1]]),
        rule(r"(?<=day)[-–](?=[A-Z][a-z]+day)", " to"),
        expansions(_LEADING | _TRAILING),
    ],
)
