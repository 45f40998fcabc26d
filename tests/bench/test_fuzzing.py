"""A short run of the fuzzer, and the limits that are quick to reach."""

import pytest

from bench.fuzzing import site
from bench.fuzzing.edge import try_edge
from bench.fuzzing.limits import LIMITS
from bench.fuzzing.targets import TARGETS, requests
from bench.fuzzing.trial import Target, damage

# SQL's limit on memory would hold for the whole process.
IN_PROCESS = [each for each in TARGETS if each.name != "SQL"]
QUICK = [each for each in LIMITS if not each.slow]


@pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")
@pytest.mark.parametrize("target", IN_PROCESS, ids=lambda target: target.name)
async def test_a_parser_takes_its_samples_and_survives_damaged_ones(target):
    faults, _ = await damage(target, seed=0, count=100)

    assert not faults, "\n".join(map(str, faults))


async def test_the_fuzzer_finds_a_fault_and_the_same_one_again():
    unguarded = Target("ports", lambda text: int(text) if text.isdigit() else None, ["80"])

    [fault], _ = await damage(unguarded, seed=0, count=2000)

    assert "ValueError" in fault.cause
    assert (await damage(unguarded, seed=0, count=2000))[0] == [fault]


async def test_a_server_takes_what_is_at_each_limit_refuses_more_and_survives_damaged_requests(tmp_path):
    async with site.opened(tmp_path) as running:
        wrong = {each.name: (await try_edge(running, each))[0] for each in QUICK if not each.stops_clock}
        wrong |= {each.name: (await damage(each, seed=0, count=200))[0] for each in requests.on(running)}

    assert {name: fault for name, fault in wrong.items() if fault} == {}


@pytest.mark.parametrize("limit", [each for each in QUICK if each.stops_clock], ids=lambda limit: limit.name)
async def test_a_deadline_that_needs_no_server_falls_when_the_manual_says(limit):
    fault, _, _ = await try_edge(None, limit)

    assert fault is None
