"""A speech worker takes the most pressing job first, and outlives its child."""

import asyncio
from pathlib import Path

import pytest

from antiphon import AntiphonError
from antiphon.voice.worker import Worker


@pytest.fixture
async def worker(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setattr("antiphon.voice.worker.lanes", lambda: 1)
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


async def test_a_job_may_take_several_cores_until_two_have_met(worker):
    async def alone():
        return (await worker.run({"do": "tell"}))[0]["alone"]

    assert [await alone(), await alone()] == [True, True]
    await asyncio.gather(alone(), alone())
    assert not await alone()


async def test_a_child_that_hangs_is_replaced(worker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("antiphon.voice.worker._JOB_S", 0.1)
        with pytest.raises(AntiphonError, match="Echo hung"):
            await worker.run({"do": "hang"})

    assert await worker.run({"n": 2}) == ({"n": 2}, b"")


@pytest.mark.parametrize(("fault", "message"), [("crash", "Echo crashed"), ("raise", "Echo failed: ValueError")])
async def test_a_fault_costs_one_job(worker, fault, message):
    with pytest.raises(AntiphonError, match=message):
        await worker.run({"do": fault})

    assert await worker.run({"n": 2}) == ({"n": 2}, b"")


async def test_a_child_that_cannot_be_started_costs_one_job(worker, monkeypatch):
    with pytest.raises(AntiphonError, match="crashed"):
        await worker.run({"do": "crash"})
    with monkeypatch.context() as patch:
        patch.setattr("sys.executable", "/nowhere/python")
        with pytest.raises(AntiphonError, match="Echo could not be started: No such file"):
            await worker.run({})

    assert await worker.run({"n": 2}) == ({"n": 2}, b"")


async def test_what_a_library_prints_does_not_garble_the_answer(worker):
    assert await worker.run({"do": "print"}) == ({"do": "print"}, b"")
