"""What a bucket answers, the settings that name one, and the names and ranges of recordings."""

import asyncio
import contextlib
import functools
import json
import re
from collections.abc import AsyncIterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

from aiohttp import web
from aiohttp.test_utils import RawTestServer, TestClient
from pydantic import ValidationError

from antiphon import AntiphonError
from antiphon.server import recordings
from antiphon.server.api.playback import play
from antiphon.server.storage import objects
from antiphon.server.storage.settings import StorageSettings
from bench.fuzzing.trial import REFUSED, Target, as_bytes

_NAME, _SOUND = "1700000000000-1800000000.wav", bytes(range(100))
_BUCKET = {"bucket": "calls", "prefix": "a/b.c", "region": "eu-1", "access_key_id": "A", "secret_access_key": "b"}
_ABOUT = 'ETag: "a"\r\nLast-Modified: Tue, 03 Mar 2026 09:30:00 GMT\r\nContent-Type: audio/wav\r\nContent-Length: 4'
_LISTING = (
    "<ListBucketResult><Contents><Key>a/b.c/-/d</Key><LastModified>2026-03-03T09:30:00Z</LastModified><Size>4</Size>"
    "</Contents><CommonPrefixes><Prefix>a/b.c/-/e/</Prefix></CommonPrefixes></ListBucketResult>"
)
# The first line is what was asked. None has a `Location`, so no request leaves loopback.
_ANSWERS = [
    f"check\nHTTP/1.1 200 OK\r\n\r\n{_LISTING}",
    'put\nHTTP/1.1 200 OK\r\nETag: "a"\r\nx-amz-version-id: 1\r\n\r\n',
    f"read\nHTTP/1.1 200 OK\r\n{_ABOUT}\r\nx-amz-meta-a: b\r\n\r\nRIFF",
    f"size\nHTTP/1.1 200 OK\r\n{_ABOUT}\r\n\r\n",
    f"stream\nHTTP/1.1 206 Partial Content\r\n{_ABOUT}\r\nContent-Range: bytes 2-5/9\r\n\r\nRIFF",
    "delete\nHTTP/1.1 404 Not Found\r\n\r\n<Error><Code>NoSuchKey</Code></Error>",
]


class _Bucket:
    answer = b""

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.IncompleteReadError):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(self.answer.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))


@contextlib.asynccontextmanager
async def targets(folder: Path) -> AsyncIterator[list[Target]]:
    kept = objects.Objects(StorageSettings(folder=str(folder / "storage")))
    [recording] = recordings._named([folder / "company" / "session" / _NAME])
    await kept.put(recording.key, _SOUND)
    storage: Any = SimpleNamespace(objects=kept)

    async def playing(request: Any) -> web.StreamResponse:
        return await play(request, recording, storage)

    listener = await asyncio.start_server((bucket := _Bucket()).serve, "127.0.0.1", 0)
    address = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/"
    player: TestClient[Any, Any] = TestClient(RawTestServer(playing))
    async with listener, player:
        with mock.patch.object(objects, "RETRIES", 0):
            remote = objects.Objects(StorageSettings.model_validate(_BUCKET | {"endpoint": address}))
            yield [
                Target("a bucket's answers", functools.partial(_answer, bucket, remote), _ANSWERS, REFUSED, raw=True),
                Target(
                    "a bucket's settings",
                    functools.partial(_settings, bucket, address),
                    [json.dumps(_BUCKET | {"endpoint": "s3"})],
                    (AntiphonError, ValidationError, json.JSONDecodeError),
                    slowness=5,
                ),
                Target("names of recordings", _name, [_NAME], raw=True),
                Target(
                    "ranges of recordings",
                    functools.partial(_range, player),
                    ["bytes=2-9", "bytes=-5", "bytes=90-"],
                    longest=8000,
                    slowness=5,
                ),
            ]


async def _answer(bucket: _Bucket, remote: objects.Objects, text: str) -> None:
    asked, _, answer = text.partition("\n")
    bucket.answer = as_bytes(answer)
    match asked:
        case "check":
            await remote.check()
        case "put":
            await remote.put("a", b"")
        case "read":
            assert await remote.read("a") in bucket.answer
        case "size":
            assert await remote.size("a") >= 0
        case "stream":
            assert b"".join([each async for each in remote.stream("a", 2, 6)]) in bucket.answer
        case _:
            await remote.delete("a")


async def _settings(bucket: _Bucket, address: str, text: str) -> None:
    """Those that are accepted make a request. `endpoint` is only the path at our own address, and `host_credentials`,
    with which a metadata service would be asked, is never passed on."""
    if not isinstance(given := json.loads(text), dict):
        return
    bucket.answer = b"HTTP/1.1 200 OK\r\n\r\n<ListBucketResult/>"
    own = {key: given[key] for key in _BUCKET if key in given} | {"endpoint": f"{address}{given.get('endpoint')}"}
    await objects.Objects(StorageSettings.model_validate(own)).check()


def _name(text: str) -> None:
    for recording in recordings._named([Path("company/session", text)]):
        assert recording.key.endswith(f"{recording.id}-{recording.expires_at.timestamp():010.0f}.wav")


async def _range(player: TestClient[Any, Any], text: str) -> None:
    """What is sent is what the answer says that it is."""
    if text.isprintable() and len(text.encode()) < 8100:  # No other header reaches a handler.
        async with player.get("/", headers={"Range": text}) as answer:
            assert answer.status in (206, 416), answer.status
            if answer.status == 206:
                first, last, _ = map(int, re.findall(r"\d+", answer.headers["Content-Range"]))
                assert await answer.read() == _SOUND[first : last + 1]
