"""`--jobs` alone starts no more workers than fit."""

import os
import sys

import pytest

from tilegen.cli import capacity
from tilegen.cli.capacity import count_workers

GB = 2**30
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")


@pytest.fixture
def container(tmp_path, monkeypatch):
    """The limits' folder, on a machine of 32 cores and 64 GB."""
    monkeypatch.setattr(capacity, "_CONTAINER", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32))
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 2**24, "SC_PAGE_SIZE": 4096}.get)
    return tmp_path


def test_this_machines_memory_is_found():
    assert GB < capacity._memory_bytes() < 2**14 * GB
    assert 1 <= count_workers(0, 64) <= os.cpu_count()


@linux_only
def test_a_process_that_is_tied_to_one_core_starts_one_worker():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert (count_workers(0, 64), count_workers(3, 64)) == (1, 3)
    finally:
        os.sched_setaffinity(0, cores)


@linux_only
@pytest.mark.parametrize(
    ("cpu", "memory", "resolution", "workers"),
    [
        ("max 100000", "max", 64, 32),
        ("max 100000", "max", 512, 15),
        ("250000 100000", "max", 64, 3),
        ("max 100000", 8 * GB, 64, 7),
        ("max 100000", GB // 2, 64, 1),
    ],
)
def test_a_containers_limits_count(container, cpu, memory, resolution, workers):
    (container / "cpu.max").write_text(f"{cpu}\n")
    (container / "memory.max").write_text(f"{memory}\n")
    assert count_workers(0, resolution) == workers
