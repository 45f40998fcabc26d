"""What a caller's words say about the turn: whether they only show attention, and whether more is likely to come."""

import re

from antiphon.agents.tools.consent import plain_answer

_SHORT_ANSWER_S = 0.25
# Fewer than 1 in 100 spoken requests hold a pause this long. The reply is drafted meanwhile, so the wait is free.
USUAL_S = 0.45
_DOUBTFUL_S = 0.9
_UNFINISHED_S = 1.5

_NOD = re.compile(
    r"(?:(?:[ua]h ?huh|a+h+a*|m+ ?h+m*|h+m+|m+|o+h+|u+h+|u+m+|huh|ok|okay|yeah|yes|yep|yup|right|alright|all right|sure"
    r"|i see|got it|cool|great|good|nice|wow|true|exactly"
    r"|да|ага|угу|а+|о+|э+|м+|хм+|так|ну|ясно|понятно|понял|поняла|хорошо|ладно|ок|окей|верно|точно|конечно) ){1,3}"
)
# Words with which a request does not end. English questions end in prepositions, so those are told apart by the mark.
_OPEN = re.compile(
    r"and|or|but|because|if|although|unless|the|a|an|my|your|our|their|u+h+|u+m+|e+r+m?|plus|with|without|of|some"
    r"|for|to|from|at|about|into|is|are|was|i|i'm|i'd|i'll|it's|like|want|need|have|get|also|then|than"
    r"|и|или|но|а|если|чтобы|что|потому|когда|э+|м+|ну|в|на|с|со|для|по|из|к|от|без|до|у|о|про|мой|моя|мое|мне|хочу|я"
)
_DIGIT_WORDS = (
    "zero|oh|one|two|three|four|five|six|seven|eight|nine|ноль|один|два|три|четыре|пять|шесть|семь|восемь|девять"
)
_DICTATION = re.compile(rf"(?:\b(?:{_DIGIT_WORDS}) |\d ?){{2,}}$")
_WHOLE_NUMBER_DIGITS = (10, 11, 16)  # Telephone and card numbers.


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.casefold().replace("’", "'").replace("ё", "е"))


def is_backchannel(text: str) -> bool:
    return not text.endswith("?") and bool(_NOD.fullmatch("".join(f"{word} " for word in _words(text)[:8])))


def wait_after(text: str, *, decisive: bool = False) -> float:
    """How long a silence after these words has to last for the turn to be over. A `decisive` yes runs a tool."""
    if not (words := _words(text[-200:])):
        return USUAL_S
    if text.endswith(("...", "…", ",", "-", "—")) or (_OPEN.fullmatch(words[-1]) and not text.endswith("?")):
        return _UNFINISHED_S
    if decisive and plain_answer("", text) is not False:
        return _DOUBTFUL_S  # "Yes… but make it fifty."
    if plain_answer("", text) is not None:
        return _SHORT_ANSWER_S
    if dictated := _DICTATION.search(f"{' '.join(words)} "):
        digits = len(re.findall(rf"\d|{_DIGIT_WORDS}", dictated[0]))
        if digits > 2 and digits not in _WHOLE_NUMBER_DIGITS:
            return _DOUBTFUL_S
    return USUAL_S
