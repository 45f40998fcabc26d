"""What is to be said on a call, and what a caller has said."""

import functools

from antiphon.agents.flow import questions
from antiphon.agents.knowledge.library import Question
from antiphon.agents.knowledge.questions import queries_for
from antiphon.agents.tools import consent
from antiphon.channels.telephone.voicemail import is_voicemail
from antiphon.server.watching import wording
from antiphon.voice.clauses import Clauses, clauses_of
from antiphon.voice.endings import wait_after
from bench.fuzzing.mutation import pieces_of
from bench.fuzzing.trial import Target


def _clauses(language: str, text: str) -> None:
    """The cuts are in order and do not depend on the stream, and no clause has the brackets that Piper obeys."""
    whole, clauses = clauses_of(text, language), Clauses(language)
    assert [*(each for piece in pieces_of(text) for each in clauses.add(piece)), *clauses.finish()] == whole
    edges = [0, *(edge for each in whole for edge in (each.start, each.end)), len(text)]
    assert edges == sorted(edges)
    assert all("[" not in each.words and each.words.isprintable() for each in whole)


def _consent(text: str) -> None:
    """Nothing is a plain yes once it asks a question, has a number or goes on with "but"."""
    consent.is_nod(text)
    consent.opening_answer("Cancel it?", text)
    assert not any(consent.plain_answer("Pay?", text + more) for more in ("?", " 50", " but"))


def _heard(text: str) -> None:
    assert 0 < wait_after(text) <= 1.5
    is_voicemail(text)
    queries_for(Question(text), "en")


def _search(text: str) -> None:
    """What was said is found by its own words."""
    words = wording.words_of([text])
    assert all(term in words for term in wording.terms_of(text[:200]) if len(text) <= 200)
    assert len(wording.excerpt(text, wording.terms_of(text[-20:]))) <= 202


def _question(text: str) -> None:
    assert text.startswith(questions.opening_before(text, len(text) // 2))


_ENGLISH = [
    "Dr. Lee of 12 Main St. is free on Mon, Mar 3rd, 2026 at 9:05 p.m., or 2026-03-04T10:00:30Z, or 13/02/2026.",
    "It costs $1,200.50-$1.5k (or 30 EUR/month), weighs 1/2 kg at -5°C, and dates from the 1990s, i.e. 4 of May.",
    "Call +1 (555) 010-0199 ext. 204 or a.b@shop.example.com about order No. 0012345, card ending 4242, ref XK-2041.",
    "# Steps\n1. **Open** [this](https://a.example/b_(c)), 😀\n- `two` <think>no</think>\n```\ncode\n```\n| a | b |",
]
_RUSSIAN = [
    "С 1 по 15 марта 2026 г. в 9:05, т.е. до 03.04.2026, на ул. Мира, д. 2, кв. 21 к 21:00 в 2025 году.",
    "Это 1 200,50 руб. или $3,5 млн за 2 кг/мес, около 21 минуты, с 3-го раза, в 90-х, версия 1.2.3 и 0,125 л.",
    "Звоните +7 (912) 345-67-89, доб. 204, заказ № 0012345, карта оканчивается на 4242, почта a@b.ru.",
]
_SAID = [
    "Yes please, go ahead. Thanks!",
    "No, don't do it",
    "Да, конечно, подтверждаю",
    "uh huh, mm hmm",
    "My number is five five five 0 1 and",
    "You have reached the voicemail of the shop. Please leave a message after the tone.",
]
TARGETS = [
    Target("English clauses", functools.partial(_clauses, "en"), _ENGLISH, longest=4000, slowness=10),
    Target("Russian clauses", functools.partial(_clauses, "ru"), _RUSSIAN, longest=4000, slowness=10),
    Target(
        "other languages' clauses",
        functools.partial(_clauses, "zh"),
        ["你好，世界。A. B！", *_ENGLISH],
        longest=4000,
        slowness=20,
    ),
    Target("consent", _consent, _SAID, longest=16_000),
    Target("callers' words", _heard, _SAID, longest=16_000),
    Target("searches", _search, ["+1 (555) 010-0199", "Ёлка ﬁne", *_SAID], longest=16_000),
    Target("confirmations' questions", _question, ["Pay Dr. Lee 30 (today). Is that right? Да!"]),
]
