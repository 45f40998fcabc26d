"""Tells from a user's words alone whether they are a plain yes or no, a qualified answer, or only a nod."""

import re


def _any_of(phrases: str) -> str:
    return "|".join(sorted(phrases.replace("\n", " ").split(", "), key=len, reverse=True))


_YES = _any_of("""yes, yeah, yep, yup, sure, ok, okay, alright, all right, correct, that's right, that's correct,
confirm, confirmed, i confirm, approve, approved, i agree, go ahead, do it, please do, proceed, of course, absolutely,
certainly, definitely, go for it, sounds good, that's fine, do that,
да, ага, давай, давайте, конечно, хорошо, ладно, ок, окей, верно, все верно, правильно,
подтверждаю, согласен, согласна, выполняйте, делайте""")
_NO = _any_of("""no, nope, nah, no way, don't, do not, don't do it, do not do it, cancel, cancel it, cancel that, stop,
not now, never mind, decline, нет, не, неа, да нет, не надо, не нужно, не хочу, не стоит, отмена, отмени, отмените,
стоп, не подтверждаю, не согласен, не согласна""")
_POLITE = _any_of("please, thanks, thank you, пожалуйста, спасибо")
_PLAIN_YES = re.compile(rf"(?:(?:{_POLITE}) )?(?:{_YES}) (?:(?:{_YES}|{_POLITE}) )*")
_PLAIN_NO = re.compile(rf"(?:(?:{_POLITE}) )?(?:{_NO}) (?:(?:{_NO}|{_POLITE}) )*")
_LONGEST_PLAIN = 80
KEYS = {"1": True, "2": False}
_NOD = re.compile(
    r"(?:(?:[ua]h ?huh|a+h+a*|a+h* ha+|m+ ?h+m*|h+m+|m+|o+h+|u+h+|u+m+|huh|ok|okay|yeah|yes|yep|yup|right"
    r"|alright|all right|sure|i see|got it|cool|great|good|nice|wow|true|exactly"
    r"|да|ага|угу|а+|о+|э+|м+|хм+|так|ну|ясно|понятно|понял|поняла|хорошо|ладно|ок|окей|верно|точно|конечно) ){1,3}"
)
_CONDITION = re.compile(
    r"\?|\b(?:{})\b".format(
        _any_of("""but, if, unless, instead, except, provided, as long as, wait, hold on, но, если, только, вместо,
кроме, при условии, подожди, подождите, погоди, погодите""")
    )
)
# "Cancel it" agrees to a cancellation.
_DEPENDS_ON_THE_QUESTION = re.compile("cancel|stop|declin|отмен")


def _folded(text: str) -> str:
    return text.casefold().replace("’", "'").replace("ё", "е")


def words_in(text: str) -> list[str]:
    return re.findall(r"[\w']+", _folded(text))


def is_nod(text: str) -> bool:
    """Whether it may show no more than attention."""
    return not text.endswith("?") and bool(_NOD.fullmatch("".join(f"{word} " for word in words_in(text)[:8])))


def opening_answer(question: str, answer: str) -> bool | None:
    return plain_answer(question, re.split("[,.!]", answer)[0])


def plain_answer(question: str, answer: str) -> bool | None:
    """None unless the whole of it is a yes or a no."""
    text = _folded(answer)
    words = "".join(f"{word} " for word in re.findall(r"[^\s.,!;…\"«»—–-]+", text[: _LONGEST_PLAIN + 1]))
    shared = set(_DEPENDS_ON_THE_QUESTION.findall(words)) & set(_DEPENDS_ON_THE_QUESTION.findall(question.casefold()))
    if len(text) > _LONGEST_PLAIN or shared:
        return None
    return True if _PLAIN_YES.fullmatch(words) else False if _PLAIN_NO.fullmatch(words) else None


def is_qualified(question: str, answer: str) -> bool:
    """Whether it has a condition, a question of its own, or a number that was not asked about."""
    new_numbers = set(re.findall(r"\d+", answer)) - set(re.findall(r"\d+", question))
    return bool(new_numbers or _CONDITION.search(answer.casefold()))
