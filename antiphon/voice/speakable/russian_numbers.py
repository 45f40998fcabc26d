"""Puts a Russian number in the case and gender that its neighbours ask for."""

import re
from dataclasses import dataclass
from typing import Literal

from antiphon.voice.speakable.spelling import Spelling

Case = Literal["", "genitive", "dative", "accusative", "ablative", "locative"]
"""CLDR's names, in which the nominative has none and the instrumental is the ablative."""
Gender = Literal["masculine", "feminine", "neuter", "plural"]

SPELL = Spelling("ru", {"@": "собака", ".": "точка", "_": "подчёркивание", "-": "дефис", "+": "плюс", "/": "слэш"})

_GOVERNORS: dict[Case, str] = {
    "genitive": "до|от|со?|из|около|более|менее|больше|меньше|свыше|после|без|для|кроме|вместо|порядка|течение"
    "|позднее|позже|ранее|раньше|начал[аеоу]|кон(?:ец|ц[аеу])",
    "dative": "ко?",
    "accusative": "во?|на|за|через|по",
    "locative": "об?|при",
}
_GOVERNED = {case: re.compile(rf"(?i)\b(?:{words}) (?:минус |плюс )?$") for case, words in _GOVERNORS.items()}
_PLURAL_ENDINGS: dict[Case, str] = {"ablative": "[аяь]ми", "locative": "[ая]х", "dative": "(?<!гр)[ая]м"}


@dataclass(frozen=True)
class Noun:
    one: str
    few: str
    """After two to four, which is also the genitive singular."""
    many: str
    gender: Gender = "masculine"


def case_after(before: str) -> Case:
    return next((case for case, governed in _GOVERNED.items() if governed.search(before)), "")


def ordinal(value: int, gender: Gender, case: Case) -> str:
    return _spelt(value, f"ordinal-{gender}-{case}")


def cardinal(written: str, case: Case = "", gender: Gender = "masculine") -> str:
    whole, _, fraction = written.replace(" ", "").replace(".", ",").partition(",")
    if len(fraction) > 3:
        return f"{cardinal(whole, case)} запятая {SPELL.digits(fraction)}"
    if fraction:
        stem = ("десят", "сот", "тысячн")[len(fraction) - 1]
        return f"{_parts(whole, 'цел', case)} {_parts(fraction, stem, case)}"
    return _spelt(int(whole), f"cardinal-{gender}-{case}")


def counted(written: str, noun: Noun, case: Case) -> str:
    """Cases that need more of the noun than its three forms are read as the nominative."""
    case = case if case in ("genitive", "accusative") else ""
    if not (digits := written.replace(" ", "")).isdecimal():
        form = noun.few
    elif _ends_in_one(int(digits)):
        accusative = re.sub("а$", "у", noun.one) if noun.gender == "feminine" else noun.one
        form = {"genitive": noun.few, "accusative": accusative}.get(case, noun.one)
    else:
        few = int(digits) % 10 in (2, 3, 4) and int(digits) % 100 // 10 != 1
        form = noun.few if few and case != "genitive" else noun.many
    return f"{cardinal(written, case, noun.gender)} {form}"


def agreeing(written: str, following: str, case: Case) -> str:
    """Before a word that is spelt out already, whose ending is the only guide to its gender."""
    for plural_case, ending in _PLURAL_ENDINGS.items():
        if case and re.search(f"{ending}$", following):
            return cardinal(written, plural_case)
    if case == "genitive":
        return cardinal(written, case, "feminine" if following.endswith(("ы", "и")) else "masculine")
    if following in ("или", "это", "уже", "для", "при"):
        return cardinal(written, case)
    if written.endswith("2"):
        feminine = following.endswith(("ы", "и", "ые", "ие"))
    elif following.endswith(("о", "ие", "ое")):
        return cardinal(written, case, "neuter")
    else:
        feminine = following.endswith(("а", "я", "у", "ю", "чь")) and case != "dative"
        case = case or ("accusative" if following.endswith(("у", "ю")) else "")
    return cardinal(written, case, "feminine" if feminine else "masculine")


def _spelt(value: int, form: str) -> str:
    # CLDR writes these without their dots, and the voice would say them so.
    return re.sub(
        r"(?<=\bтр)е(?=х|м\b|мс)|(?<=четыр)е(?=х|м)|(?<=четв)е(?=рт)", "ё", SPELL.number(value, form.rstrip("-"))
    )


def _parts(digits: str, stem: str, case: Case) -> str:
    singular = {"": "ая", "accusative": "ую"}.get(case, "ой")
    plural = {"dative": "ым", "ablative": "ыми"}.get(case, "ых")
    return f"{cardinal(digits, case, 'feminine')} {stem}{singular if _ends_in_one(int(digits)) else plural}"


def _ends_in_one(value: int) -> bool:
    return value % 10 == 1 and value % 100 != 11
