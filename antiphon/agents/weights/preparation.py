"""Runs a download or conversion in a child process, which can be stopped and gives its memory back."""

import asyncio
import contextlib
import json
import os
import pkgutil
import sys
from pathlib import Path

from antiphon.agents.child import Child, claim_stdout, exit_with_parent
from antiphon.agents.errors import AntiphonError
from antiphon.agents.weights import cache


async def prepare(function: str, source: str) -> Path:
    """The result of `function`, named as `module:name`, for `source`: an absolute path, or a name on the hub.

    The result for a name is remembered, so that later starts do not contact the hub. Cancelling is safe.
    """
    note = None if Path(source).is_absolute() else await asyncio.to_thread(cache.entry, "prepared", function, source)
    if note and (path := await asyncio.to_thread(_recall, note)):
        return path
    child = await Child.start(__name__, function, source)
    try:
        printed = await child.stdout.read()
        await child.process.wait()  # Killing a process that has just ended makes asyncio log a warning.
    finally:
        await child.stop()
    outcome = json.loads(printed) if printed else {"error": "the process that prepares it died"}
    if "error" in outcome:
        raise AntiphonError("bad_settings", f"`{source}` could not be loaded: {outcome['error']}")
    if note:
        await asyncio.to_thread(_remember, note, outcome["path"])
    return Path(outcome["path"])


def _recall(note: Path) -> Path | None:
    return note.readlink() if note.exists() else None


def _remember(note: Path, path: str) -> None:
    note.parent.mkdir(parents=True, exist_ok=True)
    note.unlink(missing_ok=True)
    with contextlib.suppress(FileExistsError):  # Another server has just prepared the same files.
        note.symlink_to(path)


if __name__ == "__main__":
    exit_with_parent()
    parent = os.fdopen(claim_stdout(), "w")
    try:
        result = {"path": str(pkgutil.resolve_name(sys.argv[1])(sys.argv[2]))}
    except AntiphonError as error:
        result = {"error": error.message}
    except Exception as error:
        result = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(result), file=parent, flush=True)
