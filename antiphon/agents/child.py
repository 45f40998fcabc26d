"""Child processes that run one of our modules and never outlive the server."""

import asyncio
import contextlib
import logging
import os
import sys
import threading
from asyncio.subprocess import PIPE
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TextIO

log = logging.getLogger(__name__)

errors_are_logged = False
"""Otherwise children write straight to this process's standard error."""
_LONGEST_LINE = 16_000


@dataclass(frozen=True)
class Child:
    """The child must exit when its standard input closes, which is how it learns that the server was killed."""

    process: asyncio.subprocess.Process
    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader

    @classmethod
    async def start(cls, module: str, *arguments: str, environment: Mapping[str, str] | None = None) -> "Child":
        """`environment` holds defaults: the server's own variables win."""
        # -P keeps files in the working folder from shadowing modules, and its own session keeps Ctrl-C from it.
        command = (sys.executable, "-P", "-m", module, *arguments)
        variables = {**(environment or {}), **os.environ}
        with errors_of(module) as errors:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=errors, env=variables, start_new_session=True
            )
        assert process.stdin
        assert process.stdout
        return cls(process, process.stdin, process.stdout)

    async def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()
        self.stdin.close()
        await self.process.communicate()


@contextlib.contextmanager
def errors_of(child: str) -> Iterator[TextIO | None]:
    """The standard error for a process that is started meanwhile."""
    if not errors_are_logged:
        yield None
        return
    ours, theirs = os.pipe()

    def pass_on() -> None:
        with os.fdopen(ours, "rb") as pipe:
            while line := pipe.readline(_LONGEST_LINE):
                if text := line.decode(errors="replace").rstrip().rpartition("\r")[2]:  # A progress bar's last state.
                    log.warning("%s: %s", child, text)

    threading.Thread(target=pass_on, daemon=True).start()
    with os.fdopen(theirs, "w") as errors:
        yield errors


def claim_stdout() -> int:
    """In a child: a descriptor that reaches the parent. What a library prints goes to standard error from now on."""
    parent = os.dup(1)
    os.dup2(2, 1)
    return parent


def exit_with_parent() -> None:
    """Call this in a child that does not otherwise read its standard input."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
