"""Runs a server for the length of a block, and then stops it with everything that it started."""

import asyncio
import contextlib
import os
import signal
import socket
from asyncio.subprocess import DEVNULL, STDOUT, Process
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from bench.errors import BenchError

_START_S = 300
_STOP_S = 10


@dataclass(frozen=True)
class Server:
    process: Process
    log: Path

    def failure(self, reason: str) -> BenchError:
        """The reason, with the end of the server's log."""
        tail = self.log.read_text(errors="replace").splitlines()[-20:]
        return BenchError("\n    ".join([reason, *tail]))


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.asynccontextmanager
async def serving(
    command: Sequence[str], environment: Mapping[str, str], folder: Path, ready_url: str
) -> AsyncIterator[Server]:
    """The block begins once `ready_url` answers 200. The server runs, and keeps its log, in `folder`."""
    log = folder / "server.log"
    with log.open("wb") as output:
        process = await asyncio.create_subprocess_exec(
            *command, cwd=folder, env=environment, stdin=DEVNULL, stdout=output, stderr=STDOUT, start_new_session=True
        )
    server = Server(process, log)
    try:
        await _wait_until_ready(server, ready_url)
        yield server
    finally:
        await _stop(process)


async def _wait_until_ready(server: Server, url: str) -> None:
    try:
        async with asyncio.timeout(_START_S), aiohttp.ClientSession() as http:
            while True:
                if (status := server.process.returncode) is not None:
                    raise server.failure(f"it exited with status {status} before it was ready")
                with contextlib.suppress(aiohttp.ClientError):
                    async with http.get(url) as response:
                        if response.status == 200:
                            return
                await asyncio.sleep(0.1)
    except TimeoutError:
        raise server.failure(f"it was not ready after {_START_S} s") from None


async def _stop(process: Process) -> None:
    try:
        _signal_group(process, signal.SIGTERM)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), _STOP_S)
    finally:
        _signal_group(process, signal.SIGKILL)  # Its children may outlive it, and would slow the next contestant.
        await process.wait()


def _signal_group(process: Process, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, number)
