"""A speech model in a child process, which does one job at a time, the most pressing first."""

import asyncio
import contextlib
import json
import os
import signal
import struct
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO

from antiphon.agents.child import Child
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.agents.tasks import Tasks

Message = tuple[Json, bytes]
Handler = Callable[[Json, bytes, Callable[[], bool]], Message]
"""Takes a job's fields, its payload, and a function that says whether it has been called off."""

_SIZES = struct.Struct("<II")
_LOAD_S = 300
_JOB_S = 60
_ENVIRONMENT = {
    # NumPy's threads spin after each product, and take a core from the model that runs next.
    "OPENBLAS_NUM_THREADS": "1",
    # Inference is bound by memory, and huge pages make that quicker.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


@dataclass(frozen=True)
class _Job:
    due: float
    message: Message
    answer: asyncio.Future[Message]


class Worker:
    def __init__(self, name: str, module: str, *arguments: str) -> None:
        self._name, self._command = name, (module, *arguments)
        self._child: Child | None = None
        self._waiting: list[_Job] = []
        self._submitted = asyncio.Event()
        self._tasks = Tasks()

    async def start(self) -> Json:
        """Return what the child says of its model once that has loaded."""
        facts = await self._spawn()
        self._tasks.start(self._work())
        return facts

    async def run(self, fields: Json, payload: bytes = b"", *, within: float = 0) -> Message:
        """Cancelling is safe: a job that waits is skipped, and one that runs is told that it may give up."""
        loop = asyncio.get_running_loop()
        job = _Job(loop.time() + within, (fields, payload), loop.create_future())
        self._waiting.append(job)
        self._submitted.set()
        return await job.answer

    async def close(self) -> None:
        await self._tasks.close()
        await self._stop_child()

    async def _work(self) -> None:
        while True:
            self._waiting = [job for job in self._waiting if not job.answer.done()]
            if not self._waiting:
                self._submitted.clear()
                await self._submitted.wait()
                continue
            job = min(self._waiting, key=lambda job: job.due)
            # Once the caller has cancelled, there is nobody to give the outcome to.
            with contextlib.suppress(asyncio.InvalidStateError):
                try:
                    job.answer.set_result(await self._do(job))
                except AntiphonError as error:
                    job.answer.set_exception(error)

    async def _do(self, job: _Job) -> Message:
        if not self._child or self._child.process.returncode is not None:
            await self._spawn()
        child = self._child
        assert child

        def call_off(answer: asyncio.Future[Message]) -> None:
            if answer.cancelled():
                with contextlib.suppress(ProcessLookupError):
                    child.process.send_signal(signal.SIGUSR1)

        child.stdin.write(_pack(job.message))
        job.answer.add_done_callback(call_off)
        try:
            return await self._receive(child, _JOB_S)
        finally:
            job.answer.remove_done_callback(call_off)

    async def _spawn(self) -> Json:
        await self._stop_child()
        self._child = await Child.start(*self._command, environment=_ENVIRONMENT)
        try:
            facts, _ = await self._receive(self._child, _LOAD_S)
        except BaseException:
            await self._stop_child()
            raise
        return facts

    async def _receive(self, child: Child, seconds: float) -> Message:
        try:
            async with asyncio.timeout(seconds):
                sizes = _SIZES.unpack(await child.stdout.readexactly(_SIZES.size))
                fields, payload = [await child.stdout.readexactly(size) for size in sizes]
        except (TimeoutError, asyncio.IncompleteReadError) as error:
            await self._stop_child()
            fate = "hung" if isinstance(error, TimeoutError) else "crashed"
            raise AntiphonError("speech_failed", f"{self._name} {fate}.") from None
        if "error" in (answer := json.loads(fields)):
            raise AntiphonError("speech_failed", f"{self._name} failed: {answer['error']}")
        return answer, payload

    async def _stop_child(self) -> None:
        child, self._child = self._child, None
        if child:
            await child.stop()


def processors() -> int:
    """How many threads a model gets. These small ones gain nothing from more than four."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(allowed, 4)


def serve(load: Callable[[], tuple[Json, Handler]]) -> None:
    """The child's side. `load` returns facts about the model, and what does its jobs."""
    jobs, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    called_off: list[Any] = []
    signal.signal(signal.SIGUSR1, lambda *signalled: called_off.append(signalled))
    try:
        facts, do = load()
    except Exception as error:
        _answer(answers, ({"error": f"{type(error).__name__}: {error}"}, b""))
        return
    _answer(answers, (facts, b""))
    while header := jobs.read(_SIZES.size):
        fields, payload = [jobs.read(size) for size in _SIZES.unpack(header)]
        called_off.clear()
        try:
            answer = do(json.loads(fields), payload, lambda: bool(called_off))
        except Exception as error:
            traceback.print_exc()
            answer = {"error": type(error).__name__}, b""
        _answer(answers, answer)


def _answer(answers: BinaryIO, message: Message) -> None:
    answers.write(_pack(message))
    answers.flush()


def _pack(message: Message) -> bytes:
    fields, payload = json.dumps(message[0]).encode(), message[1]
    return _SIZES.pack(len(fields), len(payload)) + fields + payload
