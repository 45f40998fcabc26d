"""Describes this machine, without which a figure cannot be compared."""

import os
import platform
import re
import subprocess
from pathlib import Path


def describe() -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    gpus = _output("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").splitlines() or ["no NVIDIA GPU"]
    system = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    return ", ".join([_processor(), f"{cores} logical cores", f"{memory:.0f} GiB", *gpus, system])


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    if info.exists() and (model := re.search(r"^model name\s*: (.+)", info.read_text(), re.MULTILINE)):
        return model[1]
    return _output("sysctl", "-n", "machdep.cpu.brand_string") or "an unnamed processor"


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=10).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return ""
