"""A speech worker takes the most pressing job first, and outlives its child."""

import asyncio
from pathlib import Path

import pytest

from antiphon import AntiphonError
from antiphon.voice.worker import Worker


@pytest.fixture
async def worker(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    worker = Worker("Echo", "echo_worker")
    await worker.start()
    yield worker
    await worker.close()


async def test_a_first_clause_goes_before_later_sentences(worker):
    done = []

    async def run(name, within):
        await worker.run({}, within=within)
        done.append(name)

    await asyncio.gather(run("third", 3), run("second", 1), run("first", 0))

    assert done == ["first", "second", "third"]


async def test_a_cancelled_job_is_called_off(worker):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(worker.run({"do": "wait"}), 1)

    assert await worker.run({"n": 2}, b"pcm") == ({"n": 2}, b"pcm")


@pytest.mark.parametrize(("fault", "message"), [("crash", "Echo crashed"), ("raise", "Echo failed: ValueError")])
async def test_a_fault_costs_one_job(worker, fault, message):
    with pytest.raises(AntiphonError, match=message):
        await worker.run({"do": fault})

    assert await worker.run({"n": 2}) == ({"n": 2}, b"")
