"""Bridges of beams on piers: concrete under asphalt, and timber for trails. Lengths are metres."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry.strips import Strips
from ...geometry.sweeps import build_posts, make_box_section, sweep_section
from ...look.coverings import CONCRETE, MASONRY, STEEL, TIMBER
from ...numerics.arrays import Array
from ...numerics.polylines import runs
from ..common.course import Course
from .axis import Axis
from .bridge_sites import find_foot, list_railings, place_piers
from .design import find_design

_CONCRETE_SCALE, _TIMBER_SCALE, _STONE_SCALE = 4, 2, 3
_UNDER_SURFACE = 0.04
_BARRIER = np.array([0.1 - 0.3j, 0.1 + 0.1j, 0.25 + 0.3j, 0.3 + 0.85j, 0.5 + 0.85j, 0.5 - 0.3j])
"""Its section, as outwards from the road's edge + i upwards."""
_POST_SPACING, _HANDRAIL = 1.8, 1.05


def _sweep_along(
    axis: Axis, stations: Array, section: Array, scale: float, flip: bool = False
) -> Iterator[Strips]:
    """Sweep a section, whose sides are metres from the middle, so that it leans with the road."""
    leaning = section + 1j * axis.interpolate("tilt", stations)[:, None] * section.real
    frames, z = axis.find_frames(stations), axis.interpolate("z", stations)
    return sweep_section(*frames, z, leaning, scale, flip)


def _sweep_edge(
    axis: Axis, stations: Array, side: int, section: Array, scale: float
) -> Iterator[Strips]:
    half = axis.interpolate("half", stations)[:, None]
    outwards = side * (half + section.real) + 1j * section.imag
    return _sweep_along(axis, stations, outwards, scale, flip=side < 0)


def _build_supports(
    axis: Axis,
    stations: Array,
    offset: Array | float,
    heights: tuple[float, float],
    halves: tuple[float, float],
    scale: float,
) -> Iterator[Strips]:
    """Yield boxes from a foot up to so many metres over the surface."""
    (places, left), (foot, top) = axis.find_frames(stations), heights
    tops = axis.find_heights(stations, offset + 0 * stations) + top
    return build_posts(places + left * offset, left, (foot, tops), halves, scale)


def _build_abutments(
    axis: Axis, run: slice, foot: float, deck: float, scale: float
) -> Iterator[Strips]:
    """Yield solid blocks under the parts of a bridge that have no span."""
    for solid in runs(axis.columns["span"][run] == 0):
        at = np.clip([solid.start - 1, solid.stop], 0, run.stop - run.start - 1) + run.start
        stations = axis.subdivide(*axis.stations[at].tolist())
        half, z = (axis.interpolate(name, stations)[:, None] for name in ("half", "z"))
        up = np.where([False, True, True, False], -deck / 2, foot - z)
        yield from _sweep_along(axis, stations, (half + 0.1) * [-1, -1, 1, 1] + 1j * up, scale)


def _list_piers(axis: Axis, run: slice, apart: float, others: Sequence[Course]) -> Array:
    ends = (axis.stations[run][span][[0, -1]] for span in runs(axis.columns["span"][run] > 0))
    piers = (place_piers(axis, start, end, apart, others)[1:-1] for start, end in ends)
    return np.concatenate([np.empty(0), *piers])


def _build_concrete_body(axis: Axis, run: slice, others: Sequence[Course]) -> Iterator[Strips]:
    deck, foot = find_design(axis.course.feature).deck, find_foot(axis, run, others)
    stations = axis.subdivide_run(run)
    half = axis.interpolate("half", stations)[:, None] + 0.5
    across = np.array([-0.55, -1, -1, 1, 1, 0.55, -0.55])
    down = np.array([deck, 0.35, _UNDER_SURFACE, _UNDER_SURFACE, 0.35, deck, deck])
    yield from _sweep_along(axis, stations, half * across - 1j * down, _CONCRETE_SCALE)
    yield from _build_abutments(axis, run, foot, deck, _CONCRETE_SCALE)
    if len(piers := _list_piers(axis, run, min(max(2.5 * axis.width, 15), 35), others)):
        halves = 0.3 + 0.025 * axis.width, 0.22 * axis.width
        yield from _build_supports(axis, piers, 0, (foot, -deck / 2), halves, _CONCRETE_SCALE)


def build_concrete_bridges(
    axis: Axis, stretches: Sequence[slice], others: Sequence[Course]
) -> Iterator[Strips]:
    for run in stretches:
        yield from (part.paint(CONCRETE.name) for part in _build_concrete_body(axis, run, others))
    rail = make_box_section(0.05, 1.0, 1.1, 0.4)
    for side, unbroken in list_railings(axis, stretches, others):
        for stations in unbroken:
            barrier = _sweep_edge(axis, stations, side, _BARRIER, _CONCRETE_SCALE)
            yield from (part.paint(CONCRETE.name) for part in barrier)
            steel = (
                *_sweep_edge(axis, stations, side, rail, 1),
                *_build_balusters(axis, stations, side, 0.4, 0.03),
            )
            yield from (part.paint(STEEL.name) for part in steel)


def _build_balusters(
    axis: Axis, stations: Array, side: int, out: float, half: float
) -> Iterator[Strips]:
    count = math.ceil((stations[-1] - stations[0]) / _POST_SPACING) + 1
    at = np.linspace(stations[0] + half, stations[-1] - half, count)
    offset = side * (axis.interpolate("half", at) + out)
    (places, left), z = axis.find_frames(at), axis.find_heights(at, offset)
    return build_posts(
        places + left * offset, left, (z - 0.3, z + _HANDRAIL), (half, half), _TIMBER_SCALE
    )


def _build_timbers(
    axis: Axis, stretches: Sequence[slice], others: Sequence[Course]
) -> Iterator[Strips]:
    for run in stretches:
        stations = axis.subdivide_run(run)
        piers, foot = _list_piers(axis, run, 4.5, others), find_foot(axis, run, others)
        half = axis.interpolate("half", stations)[:, None]
        boards = half * [-1, -1, 1, 1, -1] - 1j * _UNDER_SURFACE * np.array([2, 1, 1, 2, 2])
        yield from _sweep_along(axis, stations, boards, _TIMBER_SCALE)
        for side in (-1, 1):
            yield from _sweep_edge(
                axis, stations, side, make_box_section(0.09, -0.32, 0.03), _TIMBER_SCALE
            )
            if len(piers):
                offset = side * (axis.interpolate("half", piers) - 0.05)
                yield from _build_supports(
                    axis, piers, offset, (foot, -0.1), (0.11, 0.11), _TIMBER_SCALE
                )
    for side, unbroken in list_railings(axis, stretches, others):
        for stations in unbroken:
            yield from _build_balusters(axis, stations, side, 0.12, 0.045)
            for top in (0.6, _HANDRAIL + 0.02):
                rail = make_box_section(0.03, top - 0.11, top, 0.05)
                yield from _sweep_edge(axis, stations, side, rail, _TIMBER_SCALE)


def build_timber_bridges(
    axis: Axis, stretches: Sequence[slice], others: Sequence[Course]
) -> Iterator[Strips]:
    for run in stretches:
        stones = _build_abutments(axis, run, find_foot(axis, run, others), 0.3, _STONE_SCALE)
        yield from (part.paint(MASONRY.name) for part in stones)
    yield from (part.paint(TIMBER.name) for part in _build_timbers(axis, stretches, others))
