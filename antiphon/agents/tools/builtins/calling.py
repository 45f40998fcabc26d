"""What the built-in tools share: their call's settings, files and deadline, and a way to send work to a process."""

import asyncio
import contextlib
import json
import pickle
import weakref
from collections.abc import AsyncIterator
from typing import Any

from antiphon.agents.app.builtins import Builtin
from antiphon.agents.app.settings import suggestion
from antiphon.agents.child import Child
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment
from antiphon.agents.files.file import File
from antiphon.agents.models.protocol import Json
from antiphon.agents.tools.builtins import errands
from antiphon.agents.tools.protocol import ToolContext, ToolError, backstage

_AT_ONCE = 4
_SHARE_OF_TIMEOUT = 0.9
# A second thread would reserve address space, which is what the limit on memory counts.
_ONE_ARENA = {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1"}
_places: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = weakref.WeakKeyDictionary()


def settings_of(context: ToolContext) -> Builtin:
    builtin = backstage(context).settings.builtin
    assert builtin
    return builtin


def by_step(context: ToolContext) -> bool:
    """Whether a `tool` step made the call, and not a model."""
    return bool(backstage(context).log.standing.calls[context.call].batch.request.step)


def deadline_of(context: ToolContext) -> float:
    """A little before the tool's own, at which it would be run a second time and the model told no cause."""
    return asyncio.get_running_loop().time() + _SHARE_OF_TIMEOUT * backstage(context).settings.timeout_s


def find_file(context: ToolContext, name: str) -> Attachment:
    files = backstage(context).log.standing.files
    if name not in files:
        raise ToolError(f"the conversation has no file `{name}`; {suggestion(name, files)}")
    return files[name]


async def content_of(context: ToolContext, file: Attachment) -> bytes:
    assert context._read_file
    return await context._read_file(file.name)


async def send_file(context: ToolContext, name: str, content: bytes) -> str:
    """The name that it gets. It is stored here, so that a failure is the tool's; storing it again changes nothing."""
    try:
        stored = await backstage(context).log.folder.add(name, content, for_model=False)
    except AntiphonError as error:
        raise ToolError(error.message) from None
    context._for_user.append(File(name, content))
    return stored.name


@contextlib.asynccontextmanager
async def turn_for_process(deadline: float) -> AsyncIterator[None]:
    """Only a few run at once, as each may take much memory. Raises `TimeoutError` if the work outlasts the deadline."""
    places = _places.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(_AT_ONCE))
    # Work that began later than this would be stopped, and blamed, for the time that others had taken.
    latest_start = (asyncio.get_running_loop().time() + deadline) / 2
    try:
        async with asyncio.timeout_at(latest_start):
            await places.acquire()
    except TimeoutError:
        raise ToolError("the server is busy with other such work; try again shortly") from None
    try:
        async with asyncio.timeout_at(deadline):
            yield
    finally:
        places.release()


async def errand(function: str, arguments: Json, deadline: float) -> Any:
    """Calls `module:function` of `errands`. Raises `ToolError`. Cancelling is safe, and kills the process."""
    try:
        async with turn_for_process(deadline):
            order = f"{errands.__name__}.{function}", str(deadline - asyncio.get_running_loop().time())
            child = await Child.start(errands.__name__, *order, environment=_ONE_ARENA)
            try:
                with contextlib.suppress(ConnectionError):
                    child.stdin.write(pickle.dumps(arguments))
                    await child.stdin.drain()
                written = await child.stdout.read()
            finally:
                await child.stop()
    except TimeoutError:
        raise ToolError(errands.TOO_SLOW) from None
    try:
        answer = json.loads(written)
    except ValueError:
        raise ToolError("its process crashed, perhaps for lack of memory; ask for less") from None
    if "error" in answer:
        raise ToolError(answer["error"])
    return answer["value"]
