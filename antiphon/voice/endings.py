"""What a caller's words say about whether more is likely to come."""

import re

from antiphon.agents.tools.consent import plain_answer, words_in

_SHORT_ANSWER_S = 0.25
# Fewer than 1 in 100 spoken requests hold a pause this long. The reply is drafted meanwhile, so the wait is free.
USUAL_S = 0.45
_DOUBTFUL_S = 0.9
_UNFINISHED_S = 1.5

# Words with which a request does not end. English questions end in prepositions, so those are told apart by the mark.
_OPEN = re.compile(
    r"and|or|but|because|if|although|unless|the|a|an|my|your|our|their|u+h+|u+m+|e+r+m?|plus|with|without|of|some"
    r"|for|to|from|at|about|into|is|are|was|i|i'm|i'd|i'll|it's|like|want|need|have|get|also|then|than"
    r"|и|или|но|а|если|чтобы|что|потому|когда|э+|м+|ну|в|на|с|со|для|по|из|к|от|без|до|у|о|про|мой|моя|мое|мне|хочу|я"
)
# Short answers that are whole in spite of their last word.
_CLOSED = re.compile(
    r"(?:yes|yeah|no|ok|okay|alright|right|да|нет) "
    r"(?:(?:i|it|we|they|that|there) (?:is|are|was|have)|then|(?:не )?хочу)"
    r"|.*\b(?:what|all) (?:i|we) (?:want|need|have)|(?:да )?это я"
)
_DIGIT_WORDS = (
    "zero|oh|one|two|three|four|five|six|seven|eight|nine|ноль|один|два|три|четыре|пять|шесть|семь|восемь|девять"
)
_DICTATION = re.compile(rf"(?:\b(?:{_DIGIT_WORDS}) |\d ?){{2,}}$")
_WHOLE_NUMBER_DIGITS = (10, 11, 16)  # Telephone and card numbers.


def wait_after(text: str, *, decisive: bool = False) -> float:
    """How long a silence after these words has to last for the turn to be over. A `decisive` yes runs a tool."""
    if not (words := words_in(text[-200:])):
        return USUAL_S
    left_open = _OPEN.fullmatch(words[-1]) and not text.endswith("?") and not _CLOSED.fullmatch(" ".join(words))
    if left_open or text.endswith(("...", "…", ",", "-", "—")):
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
