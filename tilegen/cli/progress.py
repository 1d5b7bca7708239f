"""A progress bar on standard error."""

import sys

from ..steps import Progress, Steps, T, finish

_WIDTH = 24


def _draw_bar(task: str, fraction: float, end: str) -> None:
    start = "\r" if sys.stderr.isatty() else ""
    bar = f"{task:<18}[{'#' * round(fraction * _WIDTH):<{_WIDTH}}] {fraction:4.0%}"
    print(start + bar, end=end, file=sys.stderr, flush=True)


def finish_with_bar(steps: Steps[T]) -> T:
    """Run the steps with a bar, and return their result. A log gets only each task's full bar."""
    task = ""

    def show(progress: Progress) -> None:
        nonlocal task
        if task and task != progress.task:
            _draw_bar(task, 1, "\n")
        task = progress.task
        if sys.stderr.isatty():
            _draw_bar(task, progress.fraction, "")

    result = finish(steps, show)
    if task:
        _draw_bar(task, 1, "\n")
    return result
