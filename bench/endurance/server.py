"""The `antiphon` command, which on SIGUSR1 writes how many tasks it has to the file `tasks`."""

import asyncio
import signal
from pathlib import Path

from antiphon.server.cli import main


def _count_tasks(*_: object) -> None:
    Path("tasks").write_text(f"{len(asyncio.all_tasks())}\n")


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, _count_tasks)
    main(prog_name="antiphon")
