"""How many cores this process may really use."""

import os
from contextlib import suppress
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")
# cgroup v2 keeps the quota and its period in one file, and v1 in two.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def usable_cpus(cgroup: Path = CGROUP) -> int:
    """A container sees all of its host's cores, and is throttled if it uses more than its quota."""
    limits = [os.process_cpu_count() or 1]
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or a quota of "max"
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if int(quota) > 0:
                limits.append(max(1, int(quota) // int(period)))
    return min(limits)
