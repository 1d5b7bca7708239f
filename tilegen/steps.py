"""Long-running work as generators that yield progress and return a result.

The caller can show progress or cancel between yields, so no thread outlives a step.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    """The current task's label, and the fraction of the work that is done, from 0 to 1."""

    task: str
    fraction: float
    sight: object = None
    """Something from which the unfinished work could be pictured. Offering it must cost nothing."""


@dataclass
class Audience:
    """Flags by which the interface steers work that can be previewed and stopped early."""

    present: bool = False
    """Whether someone is watching, so that intermediate results are worth showing."""
    has_seen_enough: bool = False
    """Set to make the work stop early and keep what it has done so far."""
    awaits_redraw: bool = False
    """Set by the work when it has something new to show."""


Steps = Generator[Progress, None, T]


def finish(steps: Steps[T], watch: Callable[[Progress], None] | None = None) -> T:
    """Run the steps to their end and return their result."""
    while True:
        try:
            progress = next(steps)
        except StopIteration as end:
            return end.value
        if watch:
            watch(progress)


def as_part(steps: Steps[T], start: float, end: float) -> Steps[T]:
    """Run the steps, rescaling their progress to the range `start` to `end` of a larger job."""
    with closing(steps):
        while True:
            try:
                task, fraction, sight = next(steps)
            except StopIteration as stop:
                return stop.value
            yield Progress(task, start + (end - start) * fraction, sight)


def each_part(parts: Sequence[Steps[T]]) -> Steps[list[T]]:
    """Run the parts in order, giving each an equal share of the progress. Return their results."""
    results, count = [], len(parts)
    for done, steps in enumerate(parts):
        results.append((yield from as_part(steps, done / count, (done + 1) / count)))
    return results
