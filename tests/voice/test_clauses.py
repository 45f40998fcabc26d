"""A reply is cut for synthesis in the same places however it streams."""

import pytest

from antiphon.voice.clauses import Clauses, clauses_of


def said(text):
    return [clause.words for clause in clauses_of(text, "en")]


@pytest.mark.parametrize(
    "text",
    ["Dr. Lee paid $3.50 in 1980. (Really.) Next.", "**Yes**, see [the list](https://a.example/b.c):\n- one\n- two"],
)
def test_the_cuts_do_not_depend_on_the_tokens(text):
    for cut in range(len(text)):
        clauses = Clauses("en")
        assert clauses.add(text[:cut]) + clauses.add(text[cut:]) + clauses.finish() == clauses_of(text, "en")


def test_titles_and_decimals_do_not_end_a_clause():
    assert said("Ask Dr. Lee. It was 3.5 metres.") == ["Ask Dr. Lee.", "It was 3.5 metres."]


def test_the_opening_is_short_and_the_rest_keeps_its_phrases():
    assert said("The parcel left our depot on Monday and should reach you by Friday.") == [
        "The parcel left our depot",
        "on Monday and should reach you by Friday.",
    ]


def test_marks_and_emoji_are_not_read_out():
    assert said("**Done** 🎉. See [the list](https://a.example).") == ["Done .", "See the list."]
    assert said("🙂 … 👍") == []


def test_text_with_no_spaces_is_still_cut():
    assert max(map(len, said("a" * 5000))) <= 400
