"""Runs the `antiphon` command."""

import asyncio
import contextlib
import os
import sys
from asyncio.subprocess import PIPE


async def start(*arguments, folder, **variables):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    command = (sys.executable, "-m", "antiphon", *map(str, arguments))
    return await asyncio.create_subprocess_exec(
        *command, cwd=folder, env=clean | variables, stdin=PIPE, stdout=PIPE, stderr=PIPE
    )


async def run(*arguments, folder, typed="", **variables):
    """The exit status, the output and the errors."""
    process = await start(*arguments, folder=folder, **variables)
    output, errors = await process.communicate(typed.encode())
    return process.returncode, output.decode(), errors.decode()


@contextlib.asynccontextmanager
async def serving(*arguments, folder, **variables):
    """Yields the process, and the address that it prints."""
    process = await start(*arguments, folder=folder, ANTIPHON_PORT="0", **variables)
    try:
        printed = await process.stdout.readline()
        assert printed, await process.stderr.read()
        yield process, printed.decode().split()[-1]
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
