"""Puts, gets and deletes the objects in a folder or a bucket."""

import asyncio
import contextlib
import logging
import os
from collections.abc import AsyncGenerator, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from antiphon.agents.errors import AntiphonError
from antiphon.server.storage.settings import StorageSettings

log = logging.getLogger(__name__)

_PART_BYTES, _CHUNK_BYTES = 32 * 2**20, 256 * 2**10
_PUT_S = 900
RETRIES = 3


class Objects:
    """A fault is logged and raised as `storage_failed`, and a missing object as `unknown_file`."""

    def __init__(self, settings: StorageSettings) -> None:
        """This blocks, but contacts nobody."""
        self._folder = Path(settings.folder) if settings.folder else None
        try:
            self._store = _open_folder(self._folder) if self._folder else _open_bucket(settings)
        except (BaseError, OSError, ValueError) as error:
            raise AntiphonError("bad_settings", f"`storage` cannot be opened: {_cause(error)}") from None

    async def check(self) -> None:
        with _faults_named():
            await self._store.list_with_delimiter_async("-")

    async def put(self, key: str, content: bytes | Path) -> None:
        """It is durable once this returns."""
        with _faults_named():
            async with asyncio.timeout(_PUT_S):
                await self._store.put_async(key, content, chunk_size=_PART_BYTES, max_concurrency=1)
                if self._folder:
                    await asyncio.to_thread(_sync, self._folder, key)

    async def read(self, key: str) -> bytes:
        with _faults_named(missing_ok=True):
            return await asyncio.to_thread(bytes, await (await self._store.get_async(key)).bytes_async())

    async def has(self, key: str) -> bool:
        with _faults_named(), contextlib.suppress(FileNotFoundError):
            return bool(await self._store.head_async(key))
        return False

    async def size(self, key: str) -> int:
        with _faults_named(missing_ok=True):
            return (await self._store.head_async(key))["size"]

    async def stream(self, key: str, start: int, stop: int) -> AsyncGenerator[memoryview]:
        with _faults_named(missing_ok=True):
            result = await self._store.get_async(key, options={"range": (start, stop)})
            async for chunk in result.stream(_CHUNK_BYTES):
                yield memoryview(chunk)

    async def delete(self, key: str) -> None:
        with _faults_named(), contextlib.suppress(FileNotFoundError):
            if self._folder:
                await asyncio.to_thread(_delete_remains, self._folder / key)
            await self._store.delete_async(key)


def _open_folder(folder: Path) -> LocalStore:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return LocalStore(folder, automatic_cleanup=True)


def _open_bucket(settings: StorageSettings) -> S3Store:
    endpoint = (settings.endpoint or f"https://s3.{settings.region}.amazonaws.com").rstrip("/")
    # The library reads the AWS_ variables too, so whatever could lead it elsewhere is given here.
    config: Any = {"region": settings.region, "endpoint": endpoint, "aws_endpoint_url_s3": endpoint}
    config |= {"virtual_hosted_style_request": False, "s3_express": False, "skip_signature": False}
    config |= {"disable_bulk_delete": True}  # Not every service has it.
    return S3Store(
        settings.bucket,
        prefix=settings.prefix,
        config=config,
        credential_provider=None if settings.host_credentials else lambda: _keys(settings),
        client_options={"allow_http": endpoint.startswith("http:"), "connect_timeout": "5s", "timeout": "300s"},
        retry_config={"max_retries": RETRIES, "retry_timeout": timedelta(seconds=10)},
    )


def _keys(settings: StorageSettings) -> Any:
    return settings.model_dump(include={"access_key_id", "secret_access_key"}) | {"token": None, "expires_at": None}


def _sync(folder: Path, key: str) -> None:
    """The library leaves a file and its name to the page cache."""
    for path in (Path(key), *Path(key).parents):
        descriptor = os.open(folder / path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _delete_remains(path: Path) -> None:
    """The library writes `NAME#1` and renames it, so a crash can leave that."""
    for each in path.parent.glob(f"{path.name}#*"):
        each.unlink()


@contextlib.contextmanager
def _faults_named(*, missing_ok: bool = False) -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        if missing_ok and isinstance(error, FileNotFoundError):
            raise AntiphonError("unknown_file", "That is not in the storage.") from None
        log.error("The storage failed: %s", _cause(error))
        raise AntiphonError("storage_failed", "The storage failed; the server's log has the cause.") from None


def _cause(error: Exception) -> str:
    return " ".join(str(error).partition("Debug source")[0].split())[:500] or "it did not answer in time"
