"""Markdown as styled text, its cuts, and the pace of sending."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.channels.messengers.pace import Pace
from antiphon.channels.messengers.text import from_markdown, plain, spans, split, units, verbatim
from antiphon.channels.messengers.whatsapp.markup import marked


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("# **Hours**\nUntil *six*, ~~seven~~.", "*Hours*\n\nUntil _six_, ~seven~."),
        ("**one\ntwo** and **a `b` c**", "*one*\n*two* and *a* `b` *c*"),
        ("***both*** snake_case_name 2 * 3", "*_both_* snake_case_name 2 * 3"),
        ("Do:\n3. this\n\n3. that\n   - deep\n4. last\n\nDone", "Do:\n3. this\n\n3. that\n  • deep\n4. last\n\nDone"),
        ("> said\n>\n> twice\n\nnot", "> said\n\n> twice\n\nnot"),
        ("```py\n  x = **1**\n```", "```  x = **1**```"),
        ("| a | b |\n| - | - |\n| | 2 |\n| 3 | 4 |", "*a* | *b*\n | 2\n3 | 4"),
        (
            "[bank.example](https://evil.example) <https://a.example>",
            "bank.example (https://evil.example) https://a.example",
        ),
        (
            "![A cat](https://a.example/c.png) [a@b.example](mailto:a@b.example)",
            "A cat (https://a.example/c.png) a@b.example",
        ),
        ("<b>bold</b> &amp; \\*stars\\*", "<b>bold</b> & *stars*"),
        ("---", "---"),
        ("1980.", "1980."),
    ],
)
def test_markdown_is_shown_with_whatsapp_s_marks(markdown, shown):
    assert marked(from_markdown(markdown)) == shown


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("One two three\n\nfour\nfive six", ["One two three", "four\nfive six"]),
        ("One two three. Four five six", ["One two three.", "Four five six"]),
        ("Hi. One two three four five", ["Hi. One two three", "four five"]),
        ("a" + "😀" * 12, ["a" + "😀" * 9, "😀" * 3]),
    ],
)
def test_a_cut_falls_at_the_best_place_that_fills_half_a_message(text, pieces):
    assert [plain(piece) for piece in split(verbatim(text), 20)] == pieces


_BITS = [
    "**",
    "*",
    "_",
    "`",
    "```",
    "~~",
    "\n",
    "\n\n",
    " ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "[",
    "](x)",
    "|",
    "word",
    "😀",
    "я.",
]


@settings(deadline=None, derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(_BITS), max_size=80).map("".join), st.integers(20, 60))
def test_any_reply_is_cut_within_the_limit_with_nothing_lost(markdown, most):
    rich = from_markdown(markdown)

    pieces = split(rich, most, lambda piece: units(marked(piece)))

    assert "".join("".join(map(plain, pieces)).split()) == "".join(plain(rich).split())
    for piece in pieces:
        assert 0 < units(marked(piece)) <= most
        assert all(0 <= start < end <= units(plain(piece)) for _, start, end in spans(piece, units))


def test_a_long_styled_reply_is_measured_only_a_few_times_over():
    rich, measured = from_markdown("**a** _b_ " * 1500), []

    def size(piece):
        measured.append(len(plain(piece)))
        return units(marked(piece))

    pieces = split(rich, 1000, size)

    assert all(900 < units(marked(piece)) <= 1000 for piece in pieces[:-1])
    assert sum(measured) < 5 * len(plain(rich))


def test_a_pace_allows_its_burst_and_then_its_rate_for_each_key():
    pace = Pace(1.05, burst=2)

    assert [pace.reserve("ann", now=0) for _ in range(4)] == [0, 0, 1, 2]
    assert (pace.reserve("bob", now=0), pace.reserve("ann", now=10)) == (0, 0)
