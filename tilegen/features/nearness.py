"""Which places lie beside which courses, at a cost that follows how much they meet.

Two long lines that cross share most of their boxes, but only a few points. So runs of points are
compared first, as circles, and only the places that pass are measured.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..memo import OwnedMemo
from ..numerics.arrays import Array
from ..numerics.polylines import Beside, beside
from .course import Course

_RUN_POINTS, _MOST_RUNS = 16, 1000
_MOST_PAIRS = 1_000_000
"""Of single points, beyond which comparing them would cost more than it saves."""
_SLACK = 0.1
"""Metres, for distances that are measured in single precision."""


class _Runs(NamedTuple):
    indices: Array
    """A row of points' indices for each run. The last is filled up with its last point."""
    centres: Array
    radii: Array


def _split_into_runs(points: Array) -> _Runs:
    size = max(_RUN_POINTS, len(points) // _MOST_RUNS)
    indices = np.minimum(
        np.arange(0, len(points), size)[:, None] + np.arange(size), len(points) - 1
    )
    centres = (rows := points[indices]).mean(axis=1)
    return _Runs(indices, centres, np.abs(rows - centres[:, None]).max(axis=1))


def _measure_course(course: Course) -> tuple[_Runs, float]:
    """Return its runs, and how far its edge may be from the nearest of its points."""
    step = np.abs(np.diff(course.line)).max(initial=0)
    return _split_into_runs(course.line), float(course["half"].max() + step / 2 + _SLACK)


_MEASURED = OwnedMemo[tuple[_Runs, float]]()


def _mark_within(apart: Array, reach: Array | float) -> Array:
    return np.square(apart.real) + np.square(apart.imag) <= np.square(reach)


def _find_candidates(places: Array, runs: _Runs, course: Course, margin: float) -> Array:
    """Return the indices of all places within `margin` of a course's edge, and of a few more."""
    own, half = _MEASURED.recall(course, None, partial(_measure_course, course))
    reach = max(half + margin, 0)
    apart = runs.centres[:, None] - own.centres
    ours, theirs = np.nonzero(_mark_within(apart, runs.radii[:, None] + (own.radii + reach)))
    if not len(ours):
        return ours
    at, points = runs.indices[ours], course.line[own.indices[theirs]]
    if at.size * points.shape[1] <= _MOST_PAIRS:
        at = at[_mark_within(places[at][..., None] - points[:, None], reach).any(axis=2)]
    return np.unique(at)


def find_beside(
    places: Array, courses: Iterable[Course], margin: float
) -> Iterator[tuple[Course, Array, Beside]]:
    """Yield each course that has any of a flat list of places within `margin` of its edge.

    With it come the indices of those places, and where they lie.
    """
    runs = None
    for course in courses:
        runs = runs or _split_into_runs(places)
        if len(at := _find_candidates(places, runs, course, margin)):
            near = beside(places[at], course.line, course["half"] + margin)
            if (is_near := np.isfinite(near.distance)).any():
                yield course, at[is_near], Beside(*(each[is_near] for each in near))
