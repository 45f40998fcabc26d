"""Only what changed is indexed, uploads last, and nodes agree: the same on SQLite and on PostgreSQL."""

import asyncio
import io
import os
import sys

import pytest
import sqlalchemy as sa
from aiohttp import web

from antiphon import AntiphonError, Server
from antiphon.server.database import tables
from antiphon.server.knowledge import base
from antiphon.server.knowledge.folders import Folders
from tests.apps import shop
from tests.knowledge.samples import HANDBOOK, embeddings, pdf, write
from tests.server.api_client import connect
from tests.server.test_storage import db  # noqa: F401

BASE = "/apps/shop/knowledge/handbook"
on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


@pytest.fixture
async def fake():
    async with embeddings() as fake:
        yield fake


@pytest.fixture
def start(serve, fake, tmp_path):
    async def start(files=None, *, ready=True, **settings):
        paths = [write(tmp_path / "docs", files)] if files is not None else []
        api = await connect(
            serve, shop(knowledge={"handbook": {"paths": paths, "embeddings": fake.settings | settings}})
        )
        if ready:
            await api.running.server.ready()
        return api

    return start


async def search(api, query):
    return [each["text"] for each in (await api("POST", f"{BASE}/search", json={"query": query}))["passages"]]


async def listed(api, **query):
    return {each["name"]: each for each in (await api("GET", f"{BASE}/documents", params=query))["documents"]}


async def upload(api, name, content, status=202, wait="true"):
    return await api("POST", f"{BASE}/documents", status, params={"name": name, "wait": wait}, data=content)


async def stored_passages(api):
    count = sa.select(sa.func.count()).select_from(tables.passages)
    return await api.running.server._archive.store.run(lambda connection: connection.scalar(count))


async def until(condition):
    async with asyncio.timeout(30):
        while not await condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_search_is_hybrid_and_only_what_changed_is_embedded_again(start, fake, tmp_path):
    api = await start(HANDBOOK)
    assert len(fake.texts) == 3
    by_meaning, by_stem = await search(api, "automobile"), await search(api, "refunded")
    assert (by_meaning, by_stem) == (["Staff park behind the bakery."], ["Return goods within 30 days."])
    await api.running.stop()

    fake.texts.clear()
    (tmp_path / "docs/staff/parking.txt").unlink()
    api = await start({"shop.md": HANDBOOK["shop.md"].replace("30", "14")})
    assert fake.texts == ["Shop › Refunds\nReturn goods within 14 days."]
    assert (await search(api, "refunds"), await search(api, "parking")) == (["Return goods within 14 days."], [])
    assert await stored_passages(api) == 2
    await api.running.stop()

    fake.texts.clear()
    await start({}, model="another")
    assert len(fake.texts) == 2


async def test_an_upload_is_found_on_every_node_until_it_is_replaced_or_deleted(start, monkeypatch):
    monkeypatch.setattr(base, "POLL_S", 0.05)
    first, second = await start(), await start()

    added = await upload(first, "Прайс.pdf", pdf(*(f"Lantern {number}" for number in range(300))))
    assert (added["status"], added["progress"], added["passages"]) == ("ready", 1, 300)
    await until(lambda: search(second, "lantern"))
    assert (await search(second, "lantern 299"))[0] == "Lantern 299"
    await first.running.stop()

    refused = await upload(second, "Прайс.pdf", pdf(None), 400)
    assert refused["message"].startswith("`Прайс.pdf` cannot be read. It holds only pictures")
    restarted = await start()
    assert await search(restarted, "lantern")

    assert (await upload(second, "Прайс.pdf", pdf("Candle")))["id"] == added["id"]
    assert (await search(second, "candle"), await search(second, "lantern")) == (["Candle"], [])
    await second("DELETE", f"{BASE}/documents/{added['id']}", 204)
    assert (await search(second, "candle"), await listed(restarted), await stored_passages(second)) == ([], {}, 0)


@on_sqlite
async def test_an_unreadable_file_is_named_and_the_rest_go_on(start, fake, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := type("Terminal", (io.StringIO,), {"isatty": lambda _: True})())
    fake.instead = lambda texts: (
        web.json_response({"error": {"message": "Too long"}}, status=400) if "Tome" in texts[0] else None
    )
    api = await start(HANDBOOK | {"broken.docx": "x", "old.xls": "x", "~$a.docx": "x", ".env": "x", "tome.txt": "Tome"})

    failed = await listed(api, status="failed")
    assert list(failed) == ["broken.docx", "old.xls", "tome.txt"]
    assert failed["tome.txt"]["error"] == "The embeddings endpoint answered 400: Too long"
    assert "`broken.docx` cannot be read. It is damaged" in caplog.text
    assert "left out: ~$a.docx" in caplog.text
    assert "Indexing handbook 100%" in terminal.getvalue()
    assert str(tmp_path) not in str(await listed(api))
    page = await api("GET", f"{BASE}/documents", params={"limit": 3})
    assert list(await listed(api, cursor=page["next"])) == ["staff/parking.txt", "tome.txt"]

    fake.instead = lambda _: None
    summary = {"name": "handbook", "ready": 3, "pending": 0, "failed": 2, "passages": 4, "error": None}
    assert await api("POST", f"{BASE}/sync") == summary
    assert await api("GET", "/apps/shop/knowledge") == {"bases": [summary]}
    await upload(api, "shop.md", b"Mine", 403)
    assert "not a form" in (await upload(api, "form.md", {"file": io.BytesIO(b"Mine")}, 400))["message"]
    await api("DELETE", f"{BASE}/documents/{failed['old.xls']['id']}", 403)
    await api("GET", f"{BASE}/documents/none", 404)
    await api("GET", "/apps/shop/knowledge/other/documents", 404)


@on_sqlite
async def test_a_file_that_changes_is_picked_up_and_its_old_passages_answer_meanwhile(
    start, fake, tmp_path, monkeypatch
):
    monkeypatch.setattr(base, "POLL_S", 0.05)
    api = await start({"a.txt": "Lanterns cost 5."})
    assert await search(api, "lanterns") == ["Lanterns cost 5."]
    fake.open.clear()

    write(tmp_path / "docs", {"a.txt": "Lanterns cost 6."})
    await until(lambda: listed(api, status="indexing"))
    assert await search(api, "lanterns") == ["Lanterns cost 5."]
    fake.open.set()
    await until(lambda: listed(api, status="ready"))
    assert await search(api, "lanterns") == ["Lanterns cost 6."]


@on_sqlite
async def test_a_folder_that_goes_missing_while_the_server_runs_loses_nothing(start, fake, tmp_path, caplog):
    api = await start(HANDBOOK)

    (tmp_path / "docs").rename(tmp_path / "away")
    assert (await api("POST", f"{BASE}/sync"))["ready"] == 2
    assert "docs is gone" in caplog.text
    assert await search(api, "refunded") == ["Return goods within 30 days."]

    fake.texts.clear()
    (tmp_path / "away/shop.md").unlink()
    (tmp_path / "away").rename(tmp_path / "docs")
    await api("POST", f"{BASE}/sync")
    assert (list(await listed(api)), fake.texts) == (["staff/parking.txt"], [])


@on_sqlite
async def test_a_file_takes_the_place_of_a_deleted_upload_of_its_name(start, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(base, "POLL_S", 0.05)
    (tmp_path / "docs").mkdir()
    api = await start({})
    added = await upload(api, "a.txt", b"Candles")
    write(tmp_path / "docs", {"a.txt": "Lanterns"})
    await api("POST", f"{BASE}/sync")
    assert "An upload of that name is used" in caplog.text

    await api("DELETE", f"{BASE}/documents/{added['id']}", 204)

    await until(lambda: search(api, "lanterns"))


@on_sqlite
async def test_indexing_that_an_endpoint_holds_up_goes_on_where_it_stopped(start, fake):
    fake.instead = lambda _: web.Response(status=401) if len(fake.texts) > 32 else None
    api = await start({"a.md": "".join(f"# {number}\nText\n" for number in range(40))}, ready=False)
    with pytest.raises(AntiphonError, match="refused the API key"):
        await api.running.server.ready()
    assert (await api.running.http.get(f"{api.running.root}/readyz")).status == 503
    await api.running.stop()

    fake.texts.clear()
    assert (await listed(await start({})))["a.md"]["passages"] == 40
    assert len(fake.texts) == 8


async def test_a_path_that_is_not_there_stops_the_start():
    with pytest.raises(AntiphonError, match=r"knowledge.handbook.paths: there is no file or folder /.*/dosc"):
        await Server([shop(knowledge={"handbook": {"paths": "dosc"}})], db="sqlite://").__aenter__()


def test_links_stay_inside_their_folder_and_names_are_told_apart(tmp_path):
    write(tmp_path, {"secret.txt": "x", "one/a.txt": "1", "one/.data/b.txt": "b", "two/a.txt": "2"})
    for link, target in {"out.txt": "../secret.txt", "b.txt": ".data/b.txt", "loop": ".", "gone.md": "no.md"}.items():
        (tmp_path / "one" / link).symlink_to(target)
    os.mkfifo(tmp_path / "one/pipe.txt")

    files = Folders([tmp_path / "one", tmp_path / "two", tmp_path / "one/a.txt"]).list().files

    assert {name: (file.fault or "")[:17] for name, file in files.items()} == {
        "a.txt": "",
        "b.txt": "",
        "gone.md": "It cannot be open",
        "out.txt": "It is a link that",
        "pipe.txt": "It is not an ordi",
        "two/a.txt": "",
    }
