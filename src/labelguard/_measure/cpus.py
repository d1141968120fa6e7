"""How many CPUs this process may really use."""

import math
import os
from contextlib import suppress
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_MAX_DEFAULT_JOBS = 16


def default_jobs() -> int:
    """Return how many processes to use when the user gives no number."""
    allowed = _allowed_cpus()
    return min(allowed, cpu_quota() or allowed, _MAX_DEFAULT_JOBS)


def _allowed_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def cpu_quota(cgroup: Path = _CGROUP) -> int | None:
    """Return the cgroup's quota in CPUs, rounded up, or None if it has none.

    A container sees every core of its host, but gets only its quota of their time.
    """
    # Version 2 of cgroups keeps the quota and the period in one file, and version 1 in two.
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError, ZeroDivisionError):
            text = " ".join((cgroup / name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0:
                return math.ceil(quota / period)
    return None
