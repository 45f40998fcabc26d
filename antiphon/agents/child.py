"""Child processes that run one of our modules and never outlive the server."""

import asyncio
import contextlib
import os
import sys
import threading
from asyncio.subprocess import PIPE
from dataclasses import dataclass


@dataclass(frozen=True)
class Child:
    """The child must exit when its standard input closes, which is how it learns that the server was killed."""

    process: asyncio.subprocess.Process
    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader

    @classmethod
    async def start(cls, module: str, *arguments: str) -> "Child":
        # -P keeps files in the working folder from shadowing modules, and its own session keeps Ctrl-C from it.
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", module, *arguments, stdin=PIPE, stdout=PIPE, start_new_session=True
        )
        assert process.stdin
        assert process.stdout
        return cls(process, process.stdin, process.stdout)

    async def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()
        self.stdin.close()
        await self.process.communicate()


def exit_with_parent() -> None:
    """Call this in a child that does not otherwise read its standard input."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
