"""How much memory this process may use."""

import math
import os
import sys
from pathlib import Path

# Where a container finds its own limit, under versions 2 and 1 of Linux's cgroups.
_CONTAINER_LIMITS = ["memory.max", "memory/memory.limit_in_bytes"]
_CGROUPS = Path("/sys/fs/cgroup")


def memory_limit() -> float:
    """Return the bytes that the machine, the process and its container all allow."""
    if sys.platform == "win32":  # it refuses an allocation rather than overcommit
        return math.inf
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for kind in resource.RLIMIT_AS, resource.RLIMIT_DATA:
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(limit)
    for path in map(_CGROUPS.joinpath, _CONTAINER_LIMITS):
        if path.exists() and (text := path.read_text().strip()) != "max":
            limits.append(int(text))
    return min(limits)
