"""Describes and calls an untrusted function, which the server itself need never import."""

import asyncio
import functools
import inspect
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from antiphon.agents import schemas
from antiphon.agents.app.tools import ToolSettings, Untrusted
from antiphon.agents.app.values import name_of
from antiphon.agents.cores import allowed_cores
from antiphon.agents.files.file import File
from antiphon.agents.models.protocol import Json
from antiphon.agents.tools.protocol import OutcomeUnknownError, Run, ToolContext, ToolError
from antiphon.agents.tools.untrusted.processes import Answer, Process

_IMPORT_S = 30


class Unimported:
    """Stands in an app's settings for the function that they name."""

    def __init__(self, reference: str, folder: Path, settings: Untrusted) -> None:
        """Raises `ImportError` with a message for the app's author. This blocks."""
        self.reference, self.folder, self.__name__ = reference, folder.absolute(), reference.rpartition(":")[2]
        file = folder / reference.rpartition(":")[0]
        version = file.stat().st_mtime_ns if file.is_file() else 0
        answer = _described(reference, self.folder, json.dumps(dict(settings)), version)
        self.description, self.parameters, self.options = answer.description, answer.parameters, answer.options
        self.defaults = answer.defaults
        names = (inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in self.parameters["properties"])
        self.__signature__ = inspect.Signature(list(names))

    def __call__(self) -> None:
        raise TypeError("An untrusted function runs only in a process of its own.")


@functools.lru_cache(256)
def _described(reference: str, folder: Path, settings: str, version: int) -> Answer:
    """An app is resolved several times as it loads, and a process is slow to start."""

    async def ask() -> Answer:
        async with asyncio.timeout(_IMPORT_S):
            order = {"reference": reference, "folder": folder, "seconds": _IMPORT_S}
            return await (await Process.start()).obey(order, Untrusted.model_validate_json(settings))

    try:
        with ThreadPoolExecutor(1) as thread:  # This one may be running a loop.
            answer = thread.submit(asyncio.run, ask()).result()
    except (OutcomeUnknownError, ToolError, TimeoutError) as error:
        raise ImportError(f"`{reference}` could not be imported: {str(error) or f'it took {_IMPORT_S} s'}") from None
    if answer.error:
        raise ImportError(answer.error)
    names = answer.parameters.get("properties")
    if schemas.fault_in_schema(answer.parameters) or names is None or not all(map(str.isidentifier, names)):
        raise ImportError(f"`{reference}` has no valid list of parameters")
    return answer


class Isolation:
    """Runs an app's untrusted calls. One process waits in advance, since starting one takes longer than most calls."""

    def __init__(self) -> None:
        self._spare: asyncio.Task[Process] | None = None
        self._places = asyncio.Semaphore(max(4, 2 * allowed_cores()))
        self._closed = False

    def runner(self, function: Callable[..., Any], settings: ToolSettings) -> Run:
        """Raises `TypeError` if another process could not import that function."""
        reference, folder = _whereabouts(function)
        confined = settings.untrusted
        assert isinstance(confined, Untrusted)
        self._keep_spare()

        async def run(arguments: Json, context: ToolContext) -> Any:
            known = {key: getattr(context, key) for key in ("session", "call", "user", "vars", "prepared", "approval")}
            order = {"reference": reference, "folder": folder, "seconds": settings.timeout_s}
            async with self._places:
                try:
                    process = await self._take()
                    order |= {"arguments": arguments, "context": known}
                    answer = await process.obey(order, confined, context._read_file)
                finally:
                    self._keep_spare()
            if answer.unknown is not None:
                raise OutcomeUnknownError(answer.unknown)
            if answer.error is not None:
                raise ToolError(answer.error)
            context._for_user.extend(File(name, content) for name, content in answer.files)
            return answer.value

        return run

    async def close(self) -> None:
        self._closed = True
        if self._spare:
            await (await self._take()).stop()

    async def _take(self) -> Process:
        spare, self._spare = self._spare, None
        try:
            return process if spare and (process := await spare).alive else await Process.start()
        except OSError as error:
            raise ToolError(f"its process could not be started ({error.strerror})") from None

    def _keep_spare(self) -> None:
        if not (self._spare or self._closed):
            self._spare = asyncio.create_task(Process.start())


def _whereabouts(function: Callable[..., Any]) -> tuple[str, Path]:
    if isinstance(function, Unimported):
        return function.reference, function.folder
    module, name = inspect.getmodule(function), getattr(function, "__qualname__", "")
    if not (module and (file := getattr(module, "__file__", None)) and getattr(module, name, None) is function):
        raise TypeError(f"`{name_of(function)}` is untrusted, so it has to be defined at the top level of a file")
    # Under `python -m`, only the spec has the module's real name.
    source = module.__spec__.name if module.__package__ and module.__spec__ else Path(file).name
    return f"{source}:{name}", Path(file).absolute().parent
