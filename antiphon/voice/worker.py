"""A speech model in a child process, which does the most pressing jobs first."""

import asyncio
import contextlib
import itertools
import json
import math
from dataclasses import dataclass

from antiphon.agents.child import Child
from antiphon.agents.errors import AntiphonError
from antiphon.agents.models.protocol import Json
from antiphon.agents.tasks import Tasks
from antiphon.voice.jobs import SIZES, Message, lanes, pack

_LOAD_S = 300
_JOB_S = 60
# Once two jobs have met, more are likely to, and each keeps to one core for this long.
_CROWDED_S = 10
_ENVIRONMENT = {
    # NumPy's and CTranslate2's threads spin while they wait, and take a core from the model that runs next.
    "OPENBLAS_NUM_THREADS": "1",
    "GOMP_SPINCOUNT": "3000",
    # Inference is bound by memory, and huge pages make that quicker.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    # oneDNN would keep a kernel for each length of speech that it meets, and save no time.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "8",
}


@dataclass(frozen=True)
class _Job:
    number: int
    due: float
    message: Message
    answer: asyncio.Future[Message]


class Worker:
    def __init__(self, name: str, module: str, *arguments: str) -> None:
        self._name, self._command = name, (module, *arguments)
        self._child: Child | None = None
        self._spawning = asyncio.Lock()
        self._waiting: asyncio.PriorityQueue[tuple[float, int, _Job]] = asyncio.PriorityQueue()
        self._replies: dict[int, asyncio.Future[Message]] = {}
        self._numbers = itertools.count()
        self._wanted = 0
        self._crowded_until = -math.inf
        self._tasks = Tasks()

    async def start(self) -> Json:
        """Return what the child says of its model once that has loaded."""
        facts = await self._spawn()
        for _ in range(lanes()):
            self._tasks.start(self._work())
        return facts

    async def run(self, fields: Json, payload: bytes = b"", *, within: float = 0) -> Message:
        """Cancelling is safe: a job that waits is skipped, and one that runs is told that it may give up."""
        loop = asyncio.get_running_loop()
        job = _Job(next(self._numbers), loop.time() + within, (fields, payload), loop.create_future())
        if self._wanted:
            self._crowded_until = loop.time() + _CROWDED_S
        self._waiting.put_nowait((job.due, job.number, job))
        self._wanted += 1
        try:
            return await job.answer
        finally:
            self._wanted -= 1

    async def close(self) -> None:
        await self._tasks.close()
        if self._child:
            await self._child.stop()

    async def _work(self) -> None:
        while True:
            *_, job = await self._waiting.get()
            if job.answer.done():
                continue
            # Once the caller has cancelled, there is nobody to give the outcome to.
            with contextlib.suppress(asyncio.InvalidStateError):
                try:
                    job.answer.set_result(await self._do(job))
                except AntiphonError as error:
                    job.answer.set_exception(error)

    async def _do(self, job: _Job) -> Message:
        async with self._spawning:
            if not self._child:
                await self._spawn()
        child, loop = self._child, asyncio.get_running_loop()
        assert child
        reply = self._replies[job.number] = loop.create_future()
        fields, payload = job.message
        alone = loop.time() > self._crowded_until
        child.stdin.write(pack(({"number": job.number, "job": fields, "alone": alone}, payload)))
        job.answer.add_done_callback(
            lambda _: None if reply.done() else child.stdin.write(pack(({"call_off": job.number}, b"")))
        )
        if not (await asyncio.wait([reply], timeout=_JOB_S))[0]:
            child.process.kill()
            await asyncio.gather(reply, return_exceptions=True)
            raise self._failure("hung")
        return self._opened(reply.result())

    async def _spawn(self) -> Json:
        try:
            child = await Child.start(*self._command, environment=_ENVIRONMENT)
        except OSError as error:
            raise self._failure(f"could not be started: {error.strerror}") from None
        try:
            async with asyncio.timeout(_LOAD_S):
                facts, _ = self._opened(await _receive(child))
        except BaseException as error:
            await child.stop()
            if isinstance(error, TimeoutError | asyncio.IncompleteReadError):
                raise self._failure("hung" if isinstance(error, TimeoutError) else "crashed") from None
            raise
        self._child = child
        self._tasks.start(self._collect(child))
        return facts

    async def _collect(self, child: Child) -> None:
        with contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                message = await _receive(child)
                self._replies.pop(message[0]["number"]).set_result(message)
        self._child = None
        while self._replies:
            self._replies.popitem()[1].set_exception(self._failure("crashed"))
        await child.stop()

    def _opened(self, message: Message) -> Message:
        fields, payload = message
        if "error" in fields:
            raise self._failure(f"failed: {fields['error']}")
        return fields["answer"], payload

    def _failure(self, fate: str) -> AntiphonError:
        return AntiphonError("speech_failed", f"{self._name} {fate}.")


async def _receive(child: Child) -> Message:
    sizes = SIZES.unpack(await child.stdout.readexactly(SIZES.size))
    fields, payload = [await child.stdout.readexactly(size) for size in sizes]
    return json.loads(fields), payload
