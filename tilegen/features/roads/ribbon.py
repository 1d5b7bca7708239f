"""A road's surface: a ribbon with verges, which flares where it comes to an earlier road.

u runs from 0 to 1 between the verges' feet, and v is in widths.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry.strips import Strips, make_strip
from ...look.coverings import TIMBER, VERGE, name_paint
from ...numerics.arrays import Array
from ...numerics.polylines import distances, greatest_near
from ..common.course import Course
from ..common.nearness import find_own_returns
from .axis import SIDES, Axis, find_underfoot
from .design import find_design

_ACROSS = np.array([-1, -1, -1, -1, -0.8, 0, 0.8, 1, 1, 1, 1])
"""The ribbon's columns, in half widths."""
_OUT = np.array([-1, -0.9, -0.8, 0, 0, 0, 0, 0, 0.8, 0.9, 1])
_DOWN = np.array([5, 1.3, 1.1, 0, 0, 0, 0, 0, 1.1, 1.3, 5])
"""Its verges: outwards in verges, and down in lifts. They end deeper than a bed may sag."""
_NOSE = np.array([[0.3, 0.55, 0.8, 0.95, 1], [0.97, 0.86, 0.62, 0.35, 0.3], [0, 0.1, 0.6, 1.2, 5]])
"""The rows of a rounded end: onwards in half widths, their share of the width, down in lifts."""
_TRAIL_VERGE, _TRAIL_DOWN = 0.7, np.array([6, 1.9, 1.6, 0.3, 0, 0, 0, 0.3, 1.6, 1.9, 6])
"""A trail is so narrow that it needs wider and deeper verges, in half widths and in lifts."""
_VERGE_ON_BRIDGES = 0.25
"""The share of a verge that is left there, so that it ends within the parapet."""
_DIP, _OVERLAP = 0.35, 0.05
"""It passes so many lifts under a road that it joins, and ends so many widths within it."""
KERB_RADIUS = 0.8
"""Of the corners of a junction, in widths of the narrower road."""
_FLARE_ROWS = 10


def _has_nose(axis: Axis, end: int, others: Sequence[Course]) -> bool:
    """Return whether an end is rounded. It is not on a bridge, or in another road."""
    if axis.course.is_loop or axis.columns["bridge"][end]:
        return False
    half = axis.columns["half"][end]
    stations = axis.stations[end] + (1 if end else -1) * half * np.array([[0, 0, 0], [0.6] * 3])
    offsets = half * np.array([-0.7, 0, 0.7])
    probes = axis.find_places(stations, offsets), axis.find_heights(stations, offsets)
    is_on_road = np.isfinite(find_underfoot(others, *probes, 0.2 * half).away)
    return not is_on_road.all(axis=1).any()


def _measure_edges(axis: Axis, stations: Array, earlier: Sequence[Course], reach: float) -> Array:
    """Return how far the right and the left edge are beyond the side of an earlier road."""
    return find_underfoot(earlier, *axis.find_edge(stations[:, None], 0, SIDES), reach).away


def _flare(axis: Axis, earlier: Sequence[Course]) -> tuple[Array, Array]:
    """Return the ribbon's stations, and the metres by which each side is wider there."""
    stations, radius = axis.subdivide(0, axis.stations[-1]), KERB_RADIUS * axis.width
    radius = min([radius, *(KERB_RADIUS * 2 * float(e["half"].max()) for e in earlier)])
    is_near = np.isfinite(_measure_edges(axis, stations, earlier, radius)).any(axis=1)
    if not is_near.any():
        return stations, np.zeros((len(stations), 2))
    is_near = greatest_near(is_near, 1)
    parts = np.where(is_near[:-1], np.ceil(np.diff(stations) * _FLARE_ROWS / radius), 1)
    counts = np.concatenate([[0], np.cumsum(parts)])
    stations = np.interp(np.arange(counts[-1] + 1), counts, stations)
    away = _measure_edges(axis, stations, earlier, 1.1 * radius)
    # It flares only where it comes at the other, and not where it runs along it.
    squareness = np.abs(np.gradient(np.minimum(away, 1.1 * radius), stations, axis=0))
    squareness = np.stack([greatest_near(each, 2) for each in squareness.T], axis=-1).clip(0, 1)
    left = np.clip(1 - away / radius, 0, 1)
    flare = radius * (1 - np.sqrt(1 - np.square(0.97 * left))) * np.square(squareness)
    # Within the other road it narrows again, or it would show on the far side.
    flare *= np.clip(1 + away / (0.3 * radius), 0, 1)
    for from_end in (stations, stations[-1] - stations):  # nor does an end that sticks out flare
        within = np.where(from_end < 3 * axis.width, away.min(axis=1), np.inf)
        flare[from_end < from_end[within.argmin()] * (within.min() < 0)] = 0
    return stations, flare * (1 - axis.interpolate("bridge", stations))[:, None]


def _mark_second_passes(axis: Axis, stations: Array) -> Array:
    """Return up to 1 where a road lies on an earlier part of itself."""
    road = axis.course
    if not road.get_column("asked").any():
        return np.zeros_like(stations)
    later, before = find_own_returns(road, float(road["half"].max()))
    again = np.zeros(len(road.line))
    again[later[np.abs(road["z"][later] - road["z"][before]) < axis.width / 4]] = 1
    return np.interp(stations, distances(road.line), again * (road["asked"] != 0))


def build_ribbon(
    axis: Axis, earlier: Sequence[Course], later: Sequence[Course], lift: float
) -> Iterator[Strips]:
    length, (onward, narrowing, sunk) = axis.stations[-1], _NOSE
    first, last = (len(onward) * _has_nose(axis, end, [*earlier, *later]) for end in (0, -1))
    (body, flare), end_halves = _flare(axis, earlier), axis.columns["half"][[0, -1]]

    def add_noses(before: Array, middle: Array, after: Array) -> Array:
        return np.concatenate([before[:first][::-1], middle, after[:last]])[:, None]

    stations = add_noses(-onward * end_halves[0], body, length + onward * end_halves[1])
    full_half = axis.interpolate("half", stations)
    half = full_half * add_noses(narrowing, np.ones_like(body), narrowing)
    design, bridge = find_design(axis.course.feature), axis.interpolate("bridge", stations)
    verge, section = (
        (_TRAIL_VERGE, _TRAIL_DOWN) if design.is_trail else (VERGE / (0.5 - VERGE), _DOWN)
    )
    across = _ACROSS + _OUT * verge * (1 - (1 - _VERGE_ON_BRIDGES) * bridge)
    flare = np.pad(flare, ((first, last), (0, 0)))
    offsets = half * across + np.sign(across) * flare[:, (across[0] > 0).astype(int)]
    down = np.maximum(section * (1 - bridge), add_noses(sunk, np.zeros_like(body), sunk))
    places, z = (
        axis.find_places(stations, offsets),
        axis.find_heights(stations, offsets) - lift * down,
    )
    # It passes under a road that it joins, and under itself, so that no two lie in one plane.
    z = np.minimum(z, find_underfoot(earlier, places, z, 0).lowest - _DIP * lift)
    z -= _DIP * lift * _mark_second_passes(axis, stations)
    covering, v = design.surface.covering, stations / axis.width
    if axis.course.is_loop:  # its picture must meet itself
        v *= max(round(v[-1, 0] / covering.spans[1]), 1) * covering.spans[1] / v[-1, 0]
    ribbon = make_strip(places, z, 0.5 - 0.5 / (1 + verge) * across * half / full_half, v)
    overlap = _OVERLAP * axis.width
    hidden = find_underfoot(earlier, places, z, -overlap).away.ravel() < -overlap
    shows = ~hidden[ribbon.faces].all(axis=1)
    on_boards = (0 * z + bridge).ravel()[ribbon.faces].min(axis=1) * design.is_trail == 1
    yield ribbon.select_faces(shows & ~on_boards).paint(
        name_paint(covering, design.feature["material"])
    )
    yield ribbon.select_faces(shows & on_boards).paint(TIMBER.name)
