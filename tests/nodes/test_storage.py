"""Files and recordings in a folder or a bucket."""

import asyncio
import os
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from antiphon import AntiphonError, Server
from antiphon.agents.files.folder import NewFile, first_files
from antiphon.server import recordings
from antiphon.server.database.companies import CompanyRecord
from antiphon.server.storage import keeping, ledger
from antiphon.testing import ScriptedLine, ScriptedModel, ScriptedRecogniser
from tests.apps import shop
from tests.client import eventually
from tests.s3 import KEYS, S3, minio
from tests.server.api_client import connect
from tests.telephone.exchange import phone_shop


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(recordings, "MOVE_EVERY_S", 0.1)
    monkeypatch.setattr(keeping, "SWEEP_S", 0.2)
    monkeypatch.setattr("antiphon.server.storage.objects.RETRIES", 0)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with minio(folder := tmp_path_factory.mktemp("minio")) as port:
        yield folder, port


@pytest.fixture
async def s3(service):
    await (way := S3(*service)).connect()
    yield way
    await way.cut()


@pytest.fixture
def folder(tmp_path):
    return SimpleNamespace(root=tmp_path / "kept", settings={"folder": str(tmp_path / "kept")})


@pytest.fixture
def node(serve, tmp_path):
    """`await node(name, storage)` gives the API of a node that records, on a disk of that name."""

    async def start(name, storage=None, **changes):
        app = phone_shop(ScriptedModel(), ScriptedRecogniser(), recording={"keep_days": 1})
        config = {"recordings": str(tmp_path / name), "storage": storage and storage.settings | changes}
        api = await connect(serve, app, config=config)
        api.disk, api.server = tmp_path / name, api.running.server
        return api

    return start


def held(folder):
    return sorted(os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)  # noqa: PTH118


async def upload(api, session, content, status=201):
    answer = await api("POST", f"{session}/files", status, params={"name": "a.bin"}, data=content)
    return f"{session}/files/{answer['id']}" if status == 201 else answer


async def fetch(api, path, **headers):
    response = await api.request("GET", path, headers)
    return response.status, await response.read()


async def call(api):
    """The session's path, and a function that hangs up."""
    session, line = await api.server.session("shop"), ScriptedLine(ScriptedRecogniser())
    talking = asyncio.create_task(session.call(line))
    await eventually(lambda: held(api.disk))

    async def hang_up():
        line.hang_up()
        await talking

    return f"/sessions/{session.id}", hang_up


async def opens_everywhere_until_deleted(node, storage):
    one, other = await node("one", storage), await node("other", storage)
    session, hang_up = await call(one)
    file = await upload(one, session, b"\0bytes")
    [listed] = (await other("GET", session))["recordings"]
    recording = f"{session}/recordings/{listed['id']}"
    assert "has not come" in (await other("GET", recording, 404))["message"]
    await hang_up()
    await one.server.drain()

    assert (held(one.disk), len(held(storage.root))) == ([], 2)
    assert await fetch(other, file) == (200, b"\0bytes")
    status, whole = await fetch(other, recording)
    assert (status, whole[:4], int.from_bytes(whole[4:8], "little")) == (200, b"RIFF", len(whole) - 8)
    for asked, part in {"8-11": b"WAVE", "40-": whole[40:], "-7": whole[-7:], "0-99999999": whole}.items():
        assert await fetch(other, recording, Range=f"bytes={asked}") == (206, part)
    for asked in (f"bytes={len(whole)}-", "bytes=9-2", "lines=1"):
        assert await fetch(other, recording, Range=asked) == (416, b"")

    await other("DELETE", session, 204)
    await eventually(lambda: not held(storage.root))


async def test_what_one_node_puts_in_a_bucket_opens_on_another_until_it_is_deleted(node, s3, monkeypatch):
    for variable in ("AWS_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_METADATA_ENDPOINT"):
        monkeypatch.setenv(variable, "http://127.0.0.1:1")  # The settings alone count.
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", "true")

    await opens_everywhere_until_deleted(node, s3)


async def test_what_one_node_puts_in_a_folder_opens_on_another_until_it_is_deleted(node, folder):
    await opens_everywhere_until_deleted(node, folder)

    assert folder.root.stat().st_mode & 0o077 == 0


async def test_what_is_from_before_the_setting_or_left_by_a_crash_still_opens(node, folder):
    before = await node("one")
    session, hang_up = await call(before)
    file = await upload(before, session, b"early")
    await hang_up()
    await before.running.stop()
    (stranger := before.disk / "default" / ("a" * 32) / "1700000000000-4000000000.wav").parent.mkdir()
    stranger.touch()
    for path in held(before.disk):
        os.utime(path, (0, time.time() - recordings.LEFT_S - 1))

    _, other = await node("one", folder), await node("other", folder)

    await eventually(lambda: held(before.disk) == [str(stranger)])
    [listed] = (await other("GET", session))["recordings"]
    assert (await fetch(other, f"{session}/recordings/{listed['id']}"))[1][:4] == b"RIFF"
    assert await fetch(other, file) == (200, b"early")
    late = await upload(other, session, b"late")
    assert "name none" in (await (await node("plain"))("GET", late, 503))["message"]


async def test_an_outage_loses_no_recording_and_leaves_no_orphan(node, s3, caplog):
    api = await node("one", s3)
    await upload(api, doomed := await api.open(), b"old")
    session, hang_up = await call(api)

    await s3.cut()
    await hang_up()
    assert (await upload(api, session, b"new", 503))["code"] == "storage_failed"
    await api("DELETE", doomed, 204)
    [listed] = (await api("GET", session))["recordings"]
    assert (during := await fetch(api, recording := f"{session}/recordings/{listed['id']}"))[0] == 200
    await s3.connect()

    await eventually(lambda: not held(api.disk) and [".wav" in path for path in held(s3.root)] == [True])
    assert await fetch(api, recording) == during
    assert "The storage failed" in caplog.text


async def test_a_wrong_secret_is_named_in_the_log_at_the_start(node, s3, caplog):
    await node("one", s3, secret_access_key="mistyped")

    await eventually(lambda: "SignatureDoesNotMatch" in caplog.text)
    assert "mistyped" not in caplog.text


@pytest.mark.parametrize("is_stored", [True, False])
async def test_a_session_that_another_node_deletes_during_its_call_leaves_no_recording(node, folder, is_stored):
    one, other = [await node(name, folder if is_stored else None) for name in ("one", "other")]
    session, _ = await call(one)

    await other("DELETE", session, 204)

    await one.server.drain()
    assert held(one.disk) == held(folder.root) == []


async def test_objects_go_when_they_expire_when_their_put_was_cut_off_and_with_their_company(folder, monkeypatch):
    async with Server([shop()], db="sqlite://", config={"storage": folder.settings}) as server:
        store, session = server._archive.store, await server.session("shop")
        await server._companies.create(CompanyRecord("acme", "Acme"))
        record = await store.load_session("default", session.id)
        version = await store.save_app("acme", "shop", {})
        copy = type(record)(**vars(record) | {"id": "b" * 32, "app_version": version})
        files = first_files(copy.id, [NewFile("a.txt", b"theirs")])
        await store.create_session("acme", copy, [], files=files)
        with pytest.raises(AntiphonError, match="Another server"):
            await store.create_session("acme", copy, [], files=files)
        async with store.storage.putting({"default/expired": b"old"}):
            await store.run(lambda db: ledger.give(db, "default/expired", session.id, record.created_at))
        monkeypatch.setattr(ledger, "PUTTING", timedelta(seconds=0.3))
        await store.run(lambda db: ledger.begin_putting(db, ["cut"]))
        (folder.root / "cut#1").touch()

        await eventually(lambda: len(held(folder.root)) == 1)
        assert await store.read_file("acme", files[0][0].id) == b"theirs"

        await server._companies.delete("acme")
        await eventually(lambda: not held(folder.root))


@pytest.mark.parametrize(
    ("storage", "cause"),
    [
        ({}, "`storage` needs a `folder` or a `bucket`"),
        ({"bucket": "calls"}, "needs `access_key_id`, or `host_credentials: true`"),
        ({"folder": "kept", "region": "eu"}, "`region` is for a bucket"),
        ({"folder": "recordings"}, "should not be the folder of `recordings`"),
        ({"bucket": "calls", "prefix": "../up"} | KEYS, "storage.prefix: should be like"),
        ({"bucket": "calls", "endpoint": "http://127.0.0.1:9000/ "} | KEYS, "storage.endpoint: should be like"),
        ({"bucket": "calls"} | KEYS | {"access_key_id": "a\nb"}, "storage.access_key_id: holds a space, a line break"),
    ],
)
def test_a_mistake_in_the_setting_is_named(storage, cause):
    with pytest.raises(AntiphonError, match=cause):
        Server([], config={"storage": storage})
