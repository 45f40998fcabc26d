"""The server's side of a confined process. Whatever that process says is checked, as input from outside is."""

import asyncio
import base64
import contextlib
import functools
import logging
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Self

from pydantic import Base64Bytes, BaseModel, JsonValue
from pydantic_core import to_json

from antiphon.agents.app.tools import Untrusted
from antiphon.agents.child import errors_of
from antiphon.agents.models.protocol import Json
from antiphon.agents.tools.protocol import OutcomeUnknownError, ToolError

log = logging.getLogger(__name__)

MAX_ANSWER_MB = 16
_PASSED_ON = ("PATH", "LANG", "LC_ALL", "TZ", "PYTHONPATH", "LD_LIBRARY_PATH")
# Each thread reserves address space, which is what the limit on memory counts.
_FEW_THREADS = {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class Answer(BaseModel):
    files_hidden: bool | None = None
    read: str | None = None
    error: str | None = None
    unknown: str | None = None
    exhausted: bool = False
    value: JsonValue = None
    files: list[tuple[str, Base64Bytes]] = []
    description: str = ""
    parameters: Json = {}
    defaults: Json = {}
    options: list[str] = []


@dataclass(frozen=True)
class Process:
    """It has loaded our own modules, and waits for its one order."""

    _process: asyncio.subprocess.Process
    _reader: asyncio.StreamReader
    _writer: asyncio.StreamWriter

    @classmethod
    async def start(cls) -> Self:
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | _FEW_THREADS
        command = (sys.executable, "-P", "-B", "-m", "antiphon.agents.tools.untrusted.child")
        # With pipes, asyncio would wait for every process that the tool has started and that still holds one.
        ours, theirs = socket.socketpair()
        with theirs, errors_of("An untrusted tool") as errors:
            reader, writer = await asyncio.open_connection(sock=ours, limit=MAX_ANSWER_MB * 2**20)
            try:
                process = await asyncio.create_subprocess_exec(
                    *command,
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=errors,
                    env=environment,
                    start_new_session=True,
                )
            except BaseException:
                writer.close()
                raise
        return cls(process, reader, writer)

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    async def obey(
        self, order: Json, settings: Untrusted, read_file: Callable[[str], Awaitable[bytes]] | None = None
    ) -> Answer:
        """It is gone afterwards, with its folder. Raises `OutcomeUnknownError` or `ToolError`. Cancelling is safe."""
        home = None
        try:
            home = await asyncio.to_thread(tempfile.TemporaryDirectory, prefix="antiphon-", ignore_cleanup_errors=True)
            self._writer.write(to_json(order | dict(settings) | {"home": home.name, "path": sys.path}) + b"\n")
            if not (await self._next()).files_hidden:
                _warn_of_open_files()
            while (answer := await self._next()).read is not None and read_file:
                self._writer.write(base64.b64encode(await read_file(answer.read)) + b"\n")
                await self._writer.drain()
        except OSError as error:
            if not home:
                raise ToolError(f"its folder could not be made ({error.strerror})") from None
            raise OutcomeUnknownError("its process ended without an answer") from None
        finally:
            await self.stop()
            if home:
                await asyncio.to_thread(home.cleanup)
        if answer.exhausted:
            raise OutcomeUnknownError(f"it needed more than {settings.memory_mb} MB of memory")
        return answer

    async def stop(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._writer.transport.abort()
        await self._process.wait()

    async def _next(self) -> Answer:
        try:
            return Answer.model_validate_json(await self._reader.readuntil())
        except asyncio.IncompleteReadError:
            raise OutcomeUnknownError("its process ended without an answer") from None
        except asyncio.LimitOverrunError:
            raise OutcomeUnknownError(f"its answer was larger than {MAX_ANSWER_MB} MB") from None
        except ValueError:
            raise OutcomeUnknownError("its answer could not be read") from None


@functools.cache
def _warn_of_open_files() -> None:
    log.warning("This system has no Landlock, so untrusted tools can read the server's files, and its secrets in them")
