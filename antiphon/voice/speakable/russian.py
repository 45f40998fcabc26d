"""Reads Russian aloud. Every number is spelt, as the voice knows nothing of case or gender."""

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
from antiphon.voice.speakable.russian_numbers import (
    SPELL,
    Case,
    Gender,
    Noun,
    agreeing,
    cardinal,
    case_after,
    counted,
    ordinal,
)


def _regular(stem: str, rest: str = "") -> Noun:
    return Noun(f"{stem}{rest}", f"{stem}а{rest}", f"{stem}ов{rest}")


def _feminine(stem: str) -> Noun:
    return Noun(f"{stem}а", stem + ("и" if stem[-1] in "кч" else "ы"), stem, "feminine")


_MONTHS = ["января", "февраля", "марта", "апреля", "мая", "июня"]
_MONTHS += ["июля", "августа", "сентября", "октября", "ноября", "декабря"]
_ROUBLE = Noun("рубль", "рубля", "рублей"), Noun("копейка", "копейки", "копеек", "feminine")
_DOLLAR, _EURO = (_regular("доллар"), _regular("цент")), (Noun("евро", "евро", "евро"), _regular("цент"))
_CURRENCIES = {"₽": _ROUBLE, "руб": _ROUBLE, "р": _ROUBLE, "RUB": _ROUBLE, "$": _DOLLAR, "USD": _DOLLAR}
_CURRENCIES |= {"долл": _DOLLAR, "€": _EURO, "EUR": _EURO, "£": (_regular("фунт"), _regular("пенс"))}
_SCALES = {"тыс": _feminine("тысяч"), "млн": _regular("миллион"), "млрд": _regular("миллиард")}
_HOUR, _SECOND = _regular("час"), _feminine("секунд")
_UNITS = {
    "%": _regular("процент"), "°": _regular("градус"), "коп": _ROUBLE[1], "шт": _feminine("штук"),
    "°C": _regular("градус", " Цельсия"), "°С": _regular("градус", " Цельсия"),
    "мг": _regular("миллиграмм"), "г": _regular("грамм"), "кг": _regular("килограмм"),
    "мм": _regular("миллиметр"), "см": _regular("сантиметр"), "м": _regular("метр"), "км": _regular("километр"),
    "мл": _regular("миллилитр"), "л": _regular("литр"), "км/ч": _regular("километр", " в час"),
    "сек": _SECOND, "мин": _feminine("минут"), "ч": _HOUR, "дн": Noun("день", "дня", "дней"),
    "мес": Noun("месяц", "месяца", "месяцев"), "МБ": _regular("мегабайт"), "ГБ": _regular("гигабайт"),
    **dict.fromkeys(("м²", "кв. м"), Noun("квадратный метр", "квадратных метра", "квадратных метров")),
}  # fmt: skip
_MEASURES = _UNITS | {written: whole for written, (whole, _) in _CURRENCIES.items()}
_LEADING = {
    "т.е": "то есть", "т. е": "то есть", "т.к": "так как", "т. к": "так как", "т.ч": "том числе",
    "т. ч": "том числе", "напр": "например", "ул": "улица", "просп": "проспект", "пер": "переулок",
    "корп": "корпус", "кв": "квартира", "каб": "кабинет", "тел": "телефон", "доб": "добавочный", "проф": "профессор",
}  # fmt: skip
_TRAILING = {"т.д": "так далее", "т. д": "так далее", "т.п": "тому подобное", "т. п": "тому подобное", "др": "другие"}
_RATES = {"мес": "в месяц", "год": "в год", "ч": "в час", "мин": "в минуту", "кг": "за килограмм", "шт": "за штуку"}
_ENDINGS: dict[str, tuple[Gender, Case]] = {
    "й": ("masculine", ""), "го": ("masculine", "genitive"), "му": ("masculine", "dative"),
    "м": ("masculine", "locative"), "я": ("feminine", ""), "ю": ("feminine", "accusative"),
    "ой": ("feminine", "genitive"), "е": ("neuter", ""), "х": ("plural", "genitive"),
}  # fmt: skip
_YEAR_FORMS: dict[Case, str] = {"": "год", "genitive": "года", "locative": "году", "dative": "году"}

_NUMBER = r"(?:\d{1,3}(?: \d{3})+|\d+)(?:[.,]\d+)?"
_MONTH, _DAY, _YEAR = one_of(_MONTHS), r"0?[1-9]|[12]\d|3[01]", r"(?:1\d|20)\d\d"
_SCALE, _MEASURE = one_of(_SCALES), one_of(_MEASURES)
_YEAR_WORD = rf"(?: ?г\b{DOT}| года\b)"


def _day(written: str, before: str) -> str:
    case = case_after(before)
    named = case == "accusative" or re.search(r"(?i)(?:\bсегодня|\bзавтра|:) $", before)
    return ordinal(int(written), "neuter", "" if named else case or "genitive")


def _date(match: Match, before: str) -> str:
    month = _MONTHS[int(match["month"]) - 1] if match["month"].isdecimal() else match["month"]
    year = f" {ordinal(int(match['year']), 'masculine', 'genitive')} года" if match["year"] else ""
    return f"{_day(match['day'], before)} {month}{year}" + " в" * match[0].endswith("T")


def _year(match: Match, before: str) -> str | None:
    case = case_after(before)
    in_month = re.search(r"(?i)\b(?:\w+(?:ар|ал|ел|юн|юл|бр)[ьяе]|ма[йяе]|(?:март|август)[ае]?) $", before)
    if match[2] == "года" or in_month:
        case = "genitive"
    elif match[2] == "г" and not case and not match[1].startswith(("19", "20")):
        return None  # Grams.
    elif case != "dative" and (match[2] == "году" or re.search(r"(?i)\bв $", before)):
        case = "locative"
    case = case if case in _YEAR_FORMS and match[2] != "год" else ""
    return f"{ordinal(int(match[1]), 'masculine', case)} {_YEAR_FORMS[case]}"


def _time(match: Match, before: str) -> str:
    hour, minute, second = match.groups()
    case = case_after(before)
    if minute != "00":
        words = f"{cardinal(hour, case)} {'ноль ' * minute.startswith('0')}{cardinal(minute, case, 'feminine')}"
    elif case == "dative":
        words = f"{cardinal(hour, case)} {'часу' if int(hour) in (1, 21) else 'часам'}"
    else:
        words = counted(hour, _HOUR, case)
    return f"{words} и {counted(second, _SECOND, case)}" if int(second or 0) else words


def _amount(match: Match, before: str) -> str | None:
    written, scale, measure = match.groups()
    case = case_after(before)
    if scale:
        return f"{counted(written, _SCALES[scale], case)} {_MEASURES[measure].many if measure else ''}"
    if not measure:
        return None
    if measure in _CURRENCIES and (price := re.fullmatch(r"([\d ]+)[.,](\d\d?)", written)):
        parts = zip((price[1], price[2].ljust(2, "0")), _CURRENCIES[measure], strict=True)
        said = [counted(part, noun, case) for part, noun in parts if part.strip("0")]
        return " ".join(said) or counted("0", _MEASURES[measure], case)
    return counted(written, _MEASURES[measure], case)


def _suffixed(match: Match, _: str) -> str:
    value, ending = int(match[1]), match[2]
    if ending in ("ти", "ми") or (ending == "х" and value % 10):
        return cardinal(match[1], "genitive")
    return ordinal(value, *(_ENDINGS.get(ending) or _ENDINGS.get(ending[1:], ("masculine", ""))))


RUSSIAN = Language(
    joint="и|но|а|или|чтобы|если|когда|котор(?:ый|ая|ое|ые)|в|на|с|для|по|из|до|после",
    unfinished=rf"{INITIALS}|(?<![\w.])(?i:{one_of(_LEADING)})\.|(?<![\w./])(?<!\d )(?<!т\. )[гдт]\.",
    unsure=rf"\b(?:{one_of(_TRAILING)})\.|(?:\d|{_SCALE})\.? ?(?:{_SCALE}|руб|р|коп|долл|г|шт|сек|мин|ч|дн|мес)\.",
    bound=rf"канчива\w+ на|(?:канчива\w+ на|{_MONTH}) \d\S*|(?:{_SCALE}|кв)\.? \S+|\b(?:с|со) \d\d? (?:по|до)",
    rules=[
        *SPELL.address_rules(),
        rule(ISO_DATE, _date),
        rule(r"(?<=:\d\d)(?:Z|\+00:00)\b", " по всемирному времени"),
        rule(rf"{START}(?P<day>{_DAY})[./](?P<month>0[1-9]|1[0-2])[./](?P<year>{_YEAR})(?:{_YEAR_WORD}|{END})", _date),
        SPELL.phone_rule(),
        rule(r"(?<![^\s(])-(?=[$€£]?\d)", "минус"),
        rule(r"(?<![^\s(])\+(?=\d)", "плюс"),
        rule(
            rf"{START}(?:{_DAY})(?=(?: (?:по|до|и|или) |[-–])\d\d? (?:{_MONTH})\b)",
            lambda match, before: _day(match[0], before),
        ),
        rule(
            rf"{START}(?P<day>{_DAY}) (?P<month>{_MONTH})\b(?: (?P<year>{_YEAR})(?:{_YEAR_WORD}|{END}))?",
            _date,
        ),
        rule(rf"{START}({_YEAR}) ?(год[ау]?|г)\b{DOT}", _year),
        rule(rf"{START}{CLOCK}{END}", _time),
        rule(rf"{START}(\d{{1,4}})-([ыиоаеу]?(?:{one_of(_ENDINGS)})|ти|ми)\b", _suffixed),
        rule(rf"([$€£]) ?({_NUMBER}(?: (?:{_SCALE})\b{DOT})?)", r"\2 \1"),
        rule(rf"{START}({_NUMBER})(?: ?({_SCALE})\b{DOT})?(?: ?({_MEASURE})(?!\w){DOT})?", _amount),
        rule(rf"/({one_of(_RATES)})\b{DOT}", lambda match, _: f" {_RATES[match[1]]}"),
        rule(r"№ ?", " номер"),
        *SPELL.code_rules(
            cue=r"\w+канчива\w+ на|last[ _]?4|цифр\w*|номер\w*|карт[аыуо]й?|заказ[аеу]?|сч[её]т|индекс|id",
            short_cue=r"код\w*|пин|телефон\w*|добавочный|доб\.",
            counted="руб|доллар|евро|балл|бонус|штук",
        ),
        rule(r"\d+(?:\.\d+){2,}", lambda match, _: " точка ".join(map(cardinal, match[0].split(".")))),
        rule(
            rf"({_NUMBER})(?!\d)(?=(?: [а-яё]+[ыи]х)? ([а-яё]{{3,}})|)",
            lambda match, before: " " * before[-1].isalpha() + agreeing(match[1], match[2] or "", case_after(before)),
        ),
        rule(r"\bг\.(?= ?[А-ЯЁ])", "город"),
        rule(r"(?<!т\. )(?<![\w.])д\.(?!$)", "дом"),
        expansions(_LEADING | _TRAILING),
    ],
)
