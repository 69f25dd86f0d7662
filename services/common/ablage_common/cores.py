"""How many cores this process can really use."""

import math
import os
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")


def usable(cgroup: Path = CGROUP) -> int:
    """The cores that it may run on, or its container's CPU quota, rounded up, where that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if (limit := cgroup / "cpu.max").exists():
        quota, period = limit.read_text().split()
        if quota != "max":
            return min(cores, math.ceil(int(quota) / int(period)))
    return cores
