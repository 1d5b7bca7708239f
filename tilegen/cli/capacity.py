"""How many worker processes this machine has the cores and the memory for."""

import ctypes
import math
import os
import sys
from pathlib import Path

_GB = 2**30
_CONTAINER = Path("/sys/fs/cgroup")
"""Where Linux gives a container's limits. Python reports the whole machine's."""
_MOST_ON_WINDOWS = 61
"""`ProcessPoolExecutor` refuses more there."""


def _container_limit(name: str) -> list[int]:
    """Return the numbers in a limit's file, or none if there is no limit."""
    try:
        return [int(word) for word in (_CONTAINER / name).read_bytes().split()]
    except (OSError, ValueError):  # no limit is written as "max"
        return []


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if limit := _container_limit("cpu.max"):
        allowed_time, period = limit
        return min(cores, math.ceil(allowed_time / period))
    return cores


def _memory_bytes() -> int:
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # a MEMORYSTATUSEX: its own size, then the memory's
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return status[1]
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *_container_limit("memory.max")])


def count_workers(wanted: int, resolution: int) -> int:
    """Return how many processes to start: those `wanted`, or for 0 as many as fit.

    A worker takes up to 1 GB at resolution 64 and 4 GB at 512. The calling process needs as much.
    """
    worker_bytes = max(_GB, 4 * _GB * resolution // 512)
    count = wanted or max(1, min(_cores(), _memory_bytes() // worker_bytes - 1))
    return min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
