"""Work for the server's child processes that takes exactly so much. As a program, it is the reader of documents."""

import json
import re
import runpy
import time
from collections.abc import Iterator
from pathlib import Path

from antiphon.agents.knowledge.formats import plain
from antiphon.agents.knowledge.formats.blocks import Block


def grow_to(size: int, kind: str = "VmSize") -> None:
    """Bring the process's memory of that kind to so many bytes. The pages are never touched, so they cost nothing."""
    [kibibytes] = re.findall(rf"{kind}:\s+(\d+)", Path("/proc/self/status").read_text())
    bytes(max(size - 1024 * int(kibibytes), 0))


def letters(count: int) -> str:
    """So many letters."""
    return "a" * count


def _costly(content: bytes) -> Iterator[Block]:
    """The document says what it takes to read."""
    size, seconds = json.loads(content)
    grow_to(size, "VmData")
    time.sleep(seconds)
    yield Block("Read.")


if __name__ == "__main__":
    plain.text = _costly
    runpy.run_module("antiphon.agents.knowledge.formats.worker", run_name="__main__")
