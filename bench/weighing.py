"""What a server takes of this machine, with all the processes that it has started. Linux only."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Weight:
    processes: int = 0
    threads: int = 0
    descriptors: int = 0
    megabytes: float = 0
    """Resident. A page that two processes share counts twice."""
    cpu_s: float = 0


def weigh(pid: int) -> Weight:
    family = list(_family(Path(f"/proc/{pid}")))
    stats = [(each / "stat").read_text().rpartition(")")[2].split() for each in family]
    return Weight(
        processes=len(family),
        threads=sum(int(fields[17]) for fields in stats),
        descriptors=sum(len(list((each / "fd").iterdir())) for each in family),
        megabytes=sum(int(fields[21]) for fields in stats) * os.sysconf("SC_PAGE_SIZE") / 10**6,
        cpu_s=sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK"),
    )


def _family(process: Path) -> Iterator[Path]:
    yield process
    for task in (process / "task").iterdir():
        try:
            children = (task / "children").read_text().split()
        except (FileNotFoundError, ProcessLookupError):  # The thread has ended.
            continue
        for child in children:
            yield from _family(process.with_name(child))
