"""A reply is cut for synthesis in the same places however it streams."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.voice.clauses import Clauses, clauses_of

FRAGMENTS = [
    *[" "] * 12, "\n", "\r\n", "\xa0", ".", ",", ":", "?", "(", ")", "[", "](", "|", "**", "_", "-", "–", "#", "```",
    "<think>", "</think>", "https://a.example/b", "a@b.com", "🎉", "。", "，", "$", "₽", "%", "+", "/", "0", "1", "1.",
    "2", "30", "000", "2030", "9" * 20, "٣", "3:05", "2030-01-05", "Dr.", "p.m.", "St.", "May", "kg", "and", "ending",
    "Word", "x" * 199, "руб.", "тыс.", "г.", "мая", "до", "к", "-го", "Слово",
]  # fmt: skip


def said(text, language="en"):
    return [clause.words for clause in clauses_of(text, language)]


def streamed(pieces, language="en"):
    clauses = Clauses(language)
    return [clause for piece in pieces for clause in clauses.add(piece)] + clauses.finish()


def cut_everywhere(text):
    return [list(text), *([text[:cut], text[cut:]] for cut in range(len(text)))]


def test_titles_money_and_years_give_the_same_speech_wherever_the_tokens_end():
    for pieces in cut_everywhere("Dr. Lee paid $3.50 in 1980. (Really.) Next."):
        assert [clause.words for clause in streamed(pieces)] == [
            "Doctor Lee paid three dollars and fifty cents",
            "in nineteen eighty.",
            "(Really.)",
            "Next.",
        ]


def test_markup_split_across_tokens_is_not_spoken_and_stays_in_the_text():
    text = "<think>Hm. A list?</think> **Yes**, see [the list](https://a.example/b.c):\n- one\n- two"
    for pieces in cut_everywhere(text):
        assert [(clause.words, text[clause.start : clause.end].strip()) for clause in streamed(pieces)] == [
            ("Yes,", "**Yes**,"),
            ("see the list:", "see [the list](https://a.example/b.c):"),
            ("one.", "one"),
            ("two", "two"),
        ]


@settings(deadline=None, derandomize=True, max_examples=300)
@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.characters(), min_size=8, max_size=40).map("".join),
    st.sampled_from(["en", "ru", "de"]),
    st.lists(st.integers(0, 200)).map(sorted),
)
def test_streaming_never_changes_the_result(text, language, cuts):
    whole = clauses_of(text, language)

    assert streamed(text, language) == whole
    assert streamed([text[start:end] for start, end in itertools.pairwise([0, *cuts, None])], language) == whole
    edges = [0, *(edge for clause in whole for edge in (clause.start, clause.end)), len(text)]
    assert edges == sorted(edges)
    assert all(clause.start < clause.end and clause.words and "[" not in clause.words for clause in whole)


def test_the_opening_is_short_and_the_rest_keeps_its_phrases():
    assert said("The parcel left our depot on Monday and should reach you by Friday.") == [
        "The parcel left our depot",
        "on Monday and should reach you by Friday.",
    ]


@pytest.mark.parametrize(
    ("language", "opening"),
    [("en", "Sure,"), ("en", "No. "), ("en", "It is $3.50. "), ("en", "At 9 a.m. C"), ("ru", "С вас 500 руб. С")],
)
def test_the_first_clause_comes_with_the_character_that_settles_it(language, opening):
    clauses = Clauses(language)

    assert [len(clauses.add(piece)) for piece in (opening[:-1], opening[-1])] == [0, 1]


@pytest.mark.parametrize(
    ("language", "text", "count"),
    [
        ("en", "Ask Dr. Lee. It was 3.5 metres.", 2),
        ("en", "At 3 p.m. we close. At 9 a.m. We open.", 3),
        ("en", "So am I. Ask J. Smith.", 2),
        ("ru", "Это я. Живу в г. Омске. Нужно 5 тыс. руб. наличными.", 3),
        ("ru", "Чай и т. д. Автор А. С. Пушкин.", 2),
    ],
)
def test_an_abbreviation_ends_a_clause_only_at_the_end_of_a_sentence(language, text, count):
    assert len(said(text, language)) == count


@pytest.mark.parametrize(
    ("language", "expression"),
    [
        *(("en", each) for each in ("+1 (555) 123-4567", "January 5, 2030", "5th of May", "2.5 million USD", "3 p.m.")),
        *(("en", each) for each in ("4111 1111 1111 1111", "ending in 1234", "5 – 10 kg")),
        *(("ru", each) for each in ("1 234 567 руб.", "5 млн руб.", "5 мая 2030 г.", "с 5 по 10 мая", "40 кв. м")),
    ],
)
def test_an_expression_is_not_cut_wherever_it_falls(language, expression):
    [alone] = said(expression, language)
    for lead in range(12):
        assert any(alone in clause for clause in said("la " * lead + expression, language))


@pytest.mark.parametrize("unit", ["a", "1 ", "Dr. "])
def test_text_with_no_place_to_breathe_is_still_cut(unit):
    assert max(clause.end - clause.start for clause in clauses_of(unit * 2000, "en")) <= 400
