"""Key phrases are matched as a listener would match them."""

import pytest

from bench.phrases import count_heard


@pytest.mark.parametrize(
    ("phrases", "transcript", "heard"),
    [
        (["twelve ounce", "light roast"], "A 12-oz, Light Roast!", 2),
        (["sixteen ounce"], "16 ounces", 1),
        (["seven"], "7.", 1),
        (["one"], "someone phoned", 0),
        (["soy milk", "mocha"], "a mocha with milk, soy", 1),
        (["latte"], "", 0),
    ],
)
def test_only_whole_phrases_count_however_they_are_written(phrases, transcript, heard):
    assert count_heard(phrases, transcript) == heard
