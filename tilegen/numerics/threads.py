"""Using every core. numpy lets other threads run while it works on a large array.

Threads are joined before each call returns and before each step is yielded, since Blender allows
none to outlive the code that it called. No job may use bpy. Callers split their work in the same
way on any machine, so results are the same to the bit on any number of threads.
"""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import call
from typing import Any, TypeVar

from ..steps import Progress, Steps

T = TypeVar("T")
U = TypeVar("U")

THREADS = "TILEGEN_THREADS"
"""The environment variable that limits them."""
_MOST_THREADS = 8  # more would mostly wait for Python's lock, and each takes memory
_STEP_SECONDS = 0.07  # after which parts stop at their next step, so that Esc is heard
_MOST_PARTS = 2  # at once in `step_together`. Each needs tens of megabytes.
_LEAST_CELLS = 100_000
_own = threading.local()


def count_threads() -> int:
    """Return how many threads a job may use: only its own, if it is one of several already."""
    if getattr(_own, "is_busy", False):
        return 1
    given = os.environ.get(THREADS, "")
    return max(int(given), 1) if given.isdecimal() else min(os.cpu_count() or 1, _MOST_THREADS)


def map_threads(work: Callable[[T], U], items: Iterable[T], most: float = math.inf) -> list[U]:
    """Return the result of the work for each item, in their order. Put the longest first."""
    waiting = deque(enumerate(items))
    if (threads := int(min(count_threads(), len(waiting), most))) < 2:
        return [work(item) for _, item in waiting]
    results: list[Any] = [None] * len(waiting)

    def take_items(*taken: tuple[int, T]) -> None:
        _own.is_busy = True
        try:
            for number, item in taken:
                results[number] = work(item)
            while True:
                try:
                    number, item = waiting.popleft()
                except IndexError:
                    return
                results[number] = work(item)
        finally:
            _own.is_busy = False
            waiting.clear()  # after an error, nothing more is begun

    # The longest job also needs the most memory. What this thread frees serves all later work,
    # whereas glibc keeps what another thread frees for other threads.
    first = waiting.popleft()
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(take_items) for _ in range(threads - 1)]
        take_items(first)
    for other in others:
        other.result()
    return results


def run_together(cells: int, *jobs: Callable[[], Any]) -> list[Any]:
    """Return the results of some jobs on so many cells. On few, threads would only slow them."""
    return map_threads(call, jobs) if cells >= _LEAST_CELLS else [job() for job in jobs]


def step_together(cells: int, parts: Sequence[Steps[Any]]) -> Steps[list[Any]]:
    """Run independent parts side by side, and return their results. Put the longest first."""
    results: dict[int, Any] = {}
    seen: dict[int, Progress] = {}

    def advance(deadline: float, number: int) -> None:
        while time.perf_counter() < deadline:
            try:
                seen[number] = next(parts[number])
            except StopIteration as end:
                results[number] = end.value
                return

    while unfinished := [number for number in range(len(parts)) if number not in results]:
        deadline = time.perf_counter() + _STEP_SECONDS
        most = _MOST_PARTS if cells >= _LEAST_CELLS else 1
        map_threads(partial(advance, deadline), unfinished, most)
        if seen:
            yield Progress(seen[min(seen)].task, len(results) / len(parts))
    return [results[number] for number in range(len(parts))]


def map_in_steps(
    task: str, cells: int, work: Callable[[T], U], items: Sequence[T]
) -> Steps[list[U]]:
    """Return what `map_threads` does, with a step every so often."""

    def do_item(number: int) -> Steps[U]:
        yield Progress(task, number / len(items))
        return work(items[number])

    yield Progress(task, 0)
    return (yield from step_together(cells, [*map(do_item, range(len(items)))]))
