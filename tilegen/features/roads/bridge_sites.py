"""What bridges of every make have in common: where they, their piers and their railings stand."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...numerics.arrays import Array
from ...numerics.polylines import distances, greatest_near, runs
from ...scatter.points import close_pairs
from ..common.course import Course, select_kind
from ..common.nearness import find_places_beside
from .axis import SIDES, Axis, find_underfoot
from .design import find_design

_FOOTING, _LEAST_FOOTING = 2.0, 6
"""A foundation's depth in widths, and in metres. It need not follow ground that is eroded later."""
_PIER_TO_ROAD, _UNDERPASS = 0.6, 2
"""A pier keeps so many widths clear of a road that is at least so many metres lower."""
_SAME_EDGE = 0.085
"""The widths within which its edge counts as lying on another road."""


def get_natural(axis: Axis) -> Array:
    return axis.columns.get("natural", axis.columns["ground"])


def list_bridges(axis: Axis, earlier: Sequence[Course]) -> list[slice]:
    """Return the runs of points on bridges. On an earlier road, it shares that one's."""
    if not (marked := axis.columns["bridge"] > 0).any():
        return []
    shared, at = np.zeros_like(marked), greatest_near(marked, 1)
    edges = axis.find_edge(axis.stations[at, None], 0, SIDES)
    shared[at] = np.isfinite(find_underfoot(earlier, *edges, _SAME_EDGE * axis.width).lowest).all(1)
    return [run for run in runs(marked & greatest_near(~shared, 1)) if run.stop - run.start > 1]


def find_foot(axis: Axis, run: slice, others: Sequence[Course]) -> float:
    """Return the height of a bridge's foundations."""
    depth = max((each.feature["depth"] for each in others if each.kind == "river"), default=0)
    lowest = min(get_natural(axis)[run].min(), axis.columns["z"][run].min())
    return float(lowest - depth - max(_FOOTING * axis.width, _LEAST_FOOTING))


def place_piers(
    axis: Axis, start: float, end: float, apart: float, others: Sequence[Course]
) -> Array:
    """Return the stations of a span's ends and piers. None stands on a road, or deep in a gorge."""
    stations = np.linspace(start, end, max(round((end - start) / apart), 1) + 1)
    if len(piers := stations[1:-1]) == 0:
        return stations
    z, free = axis.interpolate("z", piers), np.ones(len(stations), bool)
    if "natural" in axis.columns:
        is_exempt = axis.interpolate("given", piers) + axis.interpolate("wet", piers) > 0
        tallest = find_design(axis.course.feature).tallest_pier + axis.width / 2
        free[1:-1] = is_exempt | (z - axis.interpolate("natural", piers) < tallest)
    places = axis.find_places(piers, 0 * piers)
    roads, margin = select_kind((*others, axis.course), "road"), _PIER_TO_ROAD * axis.width
    for road, _, _ in find_places_beside(places, roads, margin):
        reach = road["half"] + margin + np.abs(np.gradient(road.line))
        pier, point = close_pairs(
            np.column_stack([places.real, places.imag]), road.points[:, :2], reach
        )
        is_lower = road["z"][point] < z[pier] - _UNDERPASS
        # Its own slope is no road under it.
        is_lower &= (road is not axis.course) | (
            np.abs(distances(road.line)[point] - piers[pier]) > 2 * reach[point]
        )
        free[pier[is_lower] + 1] = False
    return stations[free]


def list_railings(
    axis: Axis, stretches: Sequence[slice], others: Sequence[Course]
) -> Iterator[tuple[int, list[Array]]]:
    """Yield each side, with the stations of its railings. They break off where a road joins."""
    decks = [axis.subdivide_run(run) for run in stretches]
    edges = axis.find_edge(np.concatenate(decks)[:, None], _SAME_EDGE, SIDES)
    roads = select_kind(others, "road")
    are_free = np.isinf(find_underfoot(roads, *edges, 0).lowest)
    for side, free in zip((-1, 1), are_free.T, strict=True):
        parts = zip(decks, np.split(free, np.cumsum(list(map(len, decks)))[:-1]), strict=True)
        if unbroken := [d[r] for d, marks in parts for r in runs(marks) if r.stop - r.start > 1]:
            yield side, unbroken
