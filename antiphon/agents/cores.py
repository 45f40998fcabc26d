"""How many of the processor's cores this process has."""

import math
import os
import sys
from pathlib import Path

_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def allowed_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def cores() -> int:
    """Those that it may run on, or fewer if its container has a quota. This blocks."""
    allowed = allowed_cores()
    quota, period = _QUOTA.read_text().split() if _QUOTA.exists() else ("max", "")
    return allowed if quota == "max" else min(allowed, math.ceil(int(quota) / int(period)))
