import asyncio
import ctypes
import os
import signal
import time
from pathlib import Path

import pytest

from antiphon.agents.errors import AntiphonError
from antiphon.agents.weights import cache
from antiphon.agents.weights import hub as hub_client
from antiphon.agents.weights.preparation import prepare
from tests.agents.fake_hub import fake_hub
from tests.client import eventually

SHOUTED = f"{__name__}:shouted"


def shouted(source):
    """A preparation that stays half done while the file named by HOLD exists, and notes each run beside it."""

    def convert(folder, target):
        hold, words = Path(os.environ["HOLD"]), (folder / "words.txt").read_text().upper()
        (target / "words.txt").write_text(words[:2])
        with hold.with_name("runs").open("a") as runs:
            print(os.getpid(), file=runs)
        while hold.exists():
            time.sleep(0.01)
        (target / "words.txt").write_text(words)

    folder = hub_client.fetch(source, hub_client.list_files(source))
    Path(os.environ["HOLD"]).with_name(f"fetched-{os.getpid()}").touch()
    return cache.converted(folder, "shouted", convert) / "words.txt"


def talkative(source):
    ctypes.CDLL(None).puts(b"What a native library prints is written out as the process ends.")
    return source


@pytest.fixture
async def hub(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setenv("HOLD", str(tmp_path / "hold"))
    (tmp_path / "runs").touch()
    async with fake_hub(monkeypatch, tmp_path) as hub:
        hub.repositories["acme/words"] = {"words.txt": b"good morning"}
        yield hub


def runs(folder):
    return [int(line) for line in (folder / "runs").read_text().split()]


def found(folder, pattern):
    return list(folder.rglob(pattern))


async def test_a_second_start_does_not_contact_the_hub(hub):
    first = await prepare(SHOUTED, "acme/words")
    hub.requests.clear()
    assert await prepare(SHOUTED, "acme/words") == first
    assert first.read_text() == "GOOD MORNING"
    assert hub.requests == []


async def test_a_result_that_was_deleted_is_made_again_without_a_second_download(hub):
    first = await prepare(SHOUTED, "acme/words")
    first.unlink()
    first.parent.rmdir()
    assert (await prepare(SHOUTED, "acme/words")).read_text() == "GOOD MORNING"
    assert hub.downloads == ["words.txt"]


async def test_an_interrupted_download_is_repeated_and_its_remains_are_removed(hub, tmp_path):
    hub.stalled.add("words.txt")
    interrupted = asyncio.create_task(prepare(SHOUTED, "acme/words"))
    await hub.half_sent.wait()
    interrupted.cancel()
    await asyncio.wait([interrupted])
    assert found(tmp_path, "*.incomplete")

    hub.stalled.clear()
    assert (await prepare(SHOUTED, "acme/words")).read_text() == "GOOD MORNING"
    assert not found(tmp_path, "*.incomplete")


async def test_a_download_in_progress_is_not_taken_for_an_abandoned_one(hub, tmp_path):
    hub.repositories["acme/words"] = {"large.bin": b"large"}
    hub.stalled.add("large.bin")
    slow = asyncio.create_task(prepare(SHOUTED, "acme/words"))
    await hub.half_sent.wait()
    hub.repositories["acme/words"] = {"words.txt": b"good morning"}
    await prepare(SHOUTED, "acme/words")
    assert found(tmp_path, "*.incomplete")
    slow.cancel()
    await asyncio.wait([slow])


async def test_a_killed_conversion_is_reported_and_the_next_start_does_it_whole(hub, tmp_path):
    (tmp_path / "hold").touch()
    killed = asyncio.create_task(prepare(SHOUTED, "acme/words"))
    await eventually(lambda: runs(tmp_path), within=90)
    os.kill(runs(tmp_path)[0], signal.SIGKILL)
    with pytest.raises(AntiphonError, match="the process that prepares it died"):
        await killed

    (tmp_path / "hold").unlink()
    assert (await prepare(SHOUTED, "acme/words")).read_text() == "GOOD MORNING"
    assert not found(tmp_path, "*.partial")


async def test_two_servers_that_start_together_convert_once(hub, tmp_path):
    (tmp_path / "hold").touch()
    both = asyncio.gather(prepare(SHOUTED, "acme/words"), prepare(SHOUTED, "acme/words"))
    await eventually(lambda: len(found(tmp_path, "fetched-*")) == 2 and runs(tmp_path), within=90)
    (tmp_path / "hold").unlink()
    assert [path.read_text() for path in await both] == ["GOOD MORNING"] * 2
    assert len(runs(tmp_path)) == 1


async def test_a_folder_is_converted_again_only_once_it_has_changed(hub, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "words.txt").write_text("hello")
    assert await prepare(SHOUTED, str(folder)) == await prepare(SHOUTED, str(folder))
    (folder / "words.txt").write_text("goodbye")
    assert (await prepare(SHOUTED, str(folder))).read_text() == "GOODBYE"
    assert len(runs(tmp_path)) == 2
    assert hub.requests == []


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("acme/wrods", "the hub answered 401; check the name"),
        ("models/mine/words", "neither a path that exists nor a name like `owner/model`"),
        ("acme/words", "it is gated; accept its terms"),
    ],
)
async def test_a_source_that_the_hub_refuses_is_named_with_the_cause(hub, source, cause):
    hub.gated.add("acme/words")
    with pytest.raises(AntiphonError, match=f"`{source}` could not be loaded: .*{cause}"):
        await prepare(SHOUTED, source)


async def test_what_a_library_prints_is_not_taken_for_the_result(hub, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)

    assert await prepare(f"{__name__}:talkative", str(tmp_path)) == tmp_path


async def test_an_unreachable_hub_is_named_as_the_cause(hub):
    await hub.server.close()
    with pytest.raises(AntiphonError, match="the hub could not be reached"):
        await prepare(SHOUTED, "acme/words")
