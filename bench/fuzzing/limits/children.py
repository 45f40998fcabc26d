"""Limits on the memory, the time and the answers of child processes, which are real, as is their time."""

import functools
import json
import os
import pickle
import tempfile
from pathlib import Path
from unittest import mock

from antiphon.agents.child import Child
from antiphon.agents.knowledge import reading
from antiphon.agents.tools.builtins import errands
from bench.fuzzing import ballast
from bench.fuzzing.edge import Limit
from bench.fuzzing.site import RefusedError, Site, opened

_MIB = 2**20
# A child does not import from the working folder.
_with_ballast = mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[3]))


@_with_ballast
async def _errand(_: Site, size: int) -> None:
    child = await Child.start(errands.__name__, f"{ballast.__name__}:grow_to", "20")
    child.stdin.write(pickle.dumps({"size": size}))
    answer = json.loads(await child.stdout.read())
    await child.stop()
    if "error" in answer:
        raise RefusedError(answer["error"])


@_with_ballast
async def _document(size: int = 0, seconds: int = 0) -> None:
    with mock.patch.object(reading, "_WORKER", ballast.__name__):
        await reading.text_of_document("a.txt", json.dumps([size, seconds]).encode())


async def _untrusted(function: str, **arguments: int) -> None:
    tool = {"python": f"{ballast.__file__}:{function}", "untrusted": {"read": ["/proc"]}, "confirm": False}
    with tempfile.TemporaryDirectory() as folder:
        async with opened(Path(folder), untrusted=tool) as site:
            await site.call("untrusted", **arguments)  # type: ignore[arg-type]


_child = functools.partial(Limit, slow=True, tried_at=(-_MIB, _MIB))
LIMITS = [
    _child("the memory of a query or a workbook", 512 * _MIB, "too much memory", _errand),
    _child("an untrusted tool's memory", 512 * _MIB, "512 MB", lambda _, n: _untrusted("grow_to", size=n)),
    _child(
        "an untrusted tool's answer",
        16 * _MIB,
        "16 MB",
        lambda _, n: _untrusted("letters", count=n),
        tried_at=(-100, 1),
    ),
    _child("the memory for reading a document", 2 * 10**9, "2 GB", lambda _, n: _document(size=n)),
    _child("the time for reading a document", 120, "120 s", lambda _, n: _document(seconds=n), tried_at=(-1, 1)),
]
