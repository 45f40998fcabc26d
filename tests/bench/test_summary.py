"""The table compares like with like, and doubtful figures carry a warning."""

from bench.summary import lag_warning, table


def timed(agent, median, **more):
    return {"agent": agent, "trial": "barge_in", "turns": 10, "p50_ms": median, "p95_ms": 2000} | more


def test_the_ratio_is_to_the_fastest_peer():
    results = [timed("antiphon", 600, answered=10), timed("slow", 1500, answered=9), timed("quick", 1200, answered=8)]
    assert table(results, "antiphon").splitlines() == [
        "| Trial | antiphon | slow | quick | antiphon / fastest peer |",
        "| --- | --- | --- | --- | --- |",
        "| `barge_in`, median / p95 in ms | 600 / 2000 | 1500 / 2000 | 1200 / 2000 | 0.50 (quick) |",
        "| `barge_in`, answered | 10 of 10 | 9 of 10 | 8 of 10 |  |",
    ]


def test_there_is_no_ratio_without_both_medians():
    assert "fastest peer" not in table([timed("antiphon", 600)], "antiphon")
    assert table([timed("antiphon", None), timed("peer", 900)], "antiphon").endswith("| none | 900 / 2000 |  |")


def test_a_trial_that_an_agent_did_not_finish_is_left_blank():
    echo = {"agent": "peer", "trial": "echo", "turns": 4, "carried_on": 3, "longest_pause_ms": 80}
    assert "| `echo`, carried on |  | 3 of 4 |  |" in table([timed("antiphon", 600), echo], "antiphon")


def test_a_rig_that_fell_behind_is_warned_of():
    assert lag_warning(timed("antiphon", 600, rig_lag_ms=100)) is None
    assert "101 ms behind" in lag_warning(timed("antiphon", 600, rig_lag_ms=101))
