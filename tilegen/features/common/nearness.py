"""Which places lie beside which courses, at a cost that follows how much they meet.

Two long lines that cross share most of their boxes, but only a few points. So runs of points are
compared first, as circles, and only the places that pass are measured.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...memo import OwnedMemo
from ...numerics.arrays import Array
from ...numerics.polylines import Beside, beside, distances
from ...scatter.points import close_pairs
from .course import Course

_RUN_POINTS, _MOST_RUNS = 16, 1000
_MOST_PAIRS = 1_000_000
"""Of single points, beyond which comparing them would cost more than it saves."""
_RETURN_RATIO = math.pi / 2
"""Of the way along a line to that straight across, in half a circle."""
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


class _Outline(NamedTuple):
    """What bounds a course: its runs, its greatest half-width and its longest segment."""

    runs: _Runs
    half: float
    step: float

    @classmethod
    def of(cls, course: Course) -> "_Outline":
        step = float(np.abs(np.diff(course.line)).max(initial=0))
        return cls(_split_into_runs(course.line), float(course["half"].max()), step)

    def find_reach(self, margin: float) -> float:
        """Return how far from its nearest point a place within `margin` of its edge can be."""
        return math.hypot(self.half + margin, self.step / 2) + _SLACK


_OUTLINES = OwnedMemo[_Outline]()


def _mark_within(apart: Array, reach: Array | float) -> Array:
    return np.square(apart.real) + np.square(apart.imag) <= np.square(reach)


def _list_passing(places: Array, lines: Sequence[_Runs], reach: float) -> list[int]:
    """Return the indices of the lines that come within reach of one circle around all places."""
    centres = np.concatenate([each.centres for each in lines])
    radii = np.concatenate([each.radii for each in lines])
    owners = np.repeat(np.arange(len(lines)), [len(each.radii) for each in lines])
    radius = np.abs(places - (middle := places.mean())).max() + reach
    return list(np.unique(owners[_mark_within(centres - middle, radii + radius)]))


def _find_candidates(places: Array, runs: _Runs, line: Array, own: _Runs, reach: float) -> Array:
    """Return the indices of all places within reach of a line's points, and maybe of others."""
    apart = runs.centres[:, None] - own.centres
    ours, theirs = np.nonzero(_mark_within(apart, runs.radii[:, None] + (own.radii + reach)))
    if not len(ours):
        return ours
    at, points = runs.indices[ours], line[own.indices[theirs]]
    if at.size * points.shape[1] <= _MOST_PAIRS:
        at = at[_mark_within(places[at][..., None] - points[:, None], reach).any(axis=2)]
    return np.unique(at)


def find_places_beside(
    places: Array, courses: Iterable[Course], margin: float
) -> Iterator[tuple[Course, Array, Beside]]:
    """Yield each course that has any of a flat list of places within `margin` of its edge.

    With it come the indices of those places, and where they lie.
    """
    if not (courses := list(courses)):
        return
    runs = _split_into_runs(places)
    outlines = [_OUTLINES.recall(each, None, partial(_Outline.of, each)) for each in courses]
    reaches = [each.find_reach(margin) for each in outlines]
    for n in _list_passing(places, [each.runs for each in outlines], max(reaches)):
        course = courses[n]
        if len(at := _find_candidates(places, runs, course.line, outlines[n].runs, reaches[n])):
            near = beside(places[at], course.line, course["half"] + margin)
            if (is_near := np.isfinite(near.distance)).any():
                yield course, at[is_near], Beside(*(each[is_near] for each in near))


def find_own_returns(course: Course, margin: float) -> tuple[Array, Array]:
    """Return the points that come back to a course, and the earlier point that each is nearest.

    They are within `margin` of its edge. A bend is no return, nor is the seam of a loop.
    """
    line, reach = course.line, float(course["half"].max()) + margin
    places, stations = np.stack([line.real, line.imag], axis=-1), distances(line)
    later, before = close_pairs(places, places, reach)
    apart, between = np.abs(line[later] - line[before]), stations[later] - stations[before]
    if line[0] == line[-1]:
        between = np.minimum(between, stations[-1] - between)
    back = np.flatnonzero(between > _RETURN_RATIO * apart + _SLACK)
    back = back[np.lexsort((apart[back], later[back]))]
    nearest = back[np.unique(later[back], return_index=True)[1]]
    return later[nearest], before[nearest]
