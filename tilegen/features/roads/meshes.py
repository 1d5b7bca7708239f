"""A road's meshes: its ribbon, the stones under its edges, a trail's steps, bridges and tunnels."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry.strips import Strips, make_strip
from ...geometry.sweeps import make_box_section, sweep_section
from ...look.coverings import (
    BRIDGES,
    CONCRETE,
    DRY_STONE,
    LOGS,
    MASONRY,
    ROADS,
    TIMBER,
    TREADS,
    TUNNELS,
)
from ...numerics.noise import point_random
from ...numerics.polylines import distances, greatest_near, runs
from ..common.course import Course, select_kind
from ..common.works import QUAD_DIAGONAL
from .arch_bridges import build_arch_bridges
from .axis import Axis
from .beam_bridges import build_concrete_bridges, build_timber_bridges
from .bridge_sites import list_bridges
from .design import compute_lift, find_design
from .meetings import measure_undercut
from .profile import measure_curvature
from .ribbon import build_ribbon
from .tunnel_meshes import build_tunnels

_BRIDGE_BUILDERS = {
    MASONRY: build_arch_bridges,
    CONCRETE: build_concrete_bridges,
    TIMBER: build_timber_bridges,
}
_FOOTING_SLOPE, _FOOTING_CELLS, _STONES = 2.2, 0.7, 2.2
"""Its rise over run, its depth, and the metres that one picture of it covers."""
_STEPS_FROM, _RISER, _LOG, _MOST_STEPS = 0.25, 0.22, 0.055, 50_000
"""The grade from which a trail has steps, and the metres of a step and of half a log."""


def _build_footings(axis: Axis, others: Sequence[Course], cell: float) -> Iterator[Strips]:
    """Yield stonework under the edges that the bed's quads may leave in the air.

    Those are the outer edge of a trail on a slope, the inner one of a hairpin, and both where a
    lower road runs close by.
    """
    road, lift = axis.course, compute_lift(cell)
    half_bed, own = road["half"] + QUAD_DIAGONAL * cell, distances(road.line)
    tight = measure_curvature(road.line) * half_bed
    undercut = greatest_near(measure_undercut(road, others, float(half_bed.max()) + 1.5 * cell), 3)
    for side in (-1, 1):
        needed = (side * tight > 0.4) | (side * road.get_column("bench") * road["half"] < -lift)
        needed = greatest_near(needed, 3) | (undercut > road["half"] / 2)
        for run in (e for e in runs(needed & (road["span"] == 0)) if e.stop - e.start > 1):
            stations = axis.subdivide(*own[run][[0, -1]].tolist())[:, None]
            depth, half = 1 + _FOOTING_CELLS * cell, axis.interpolate("half", stations)
            down = lift * np.array([0.5, 1.2, 0, 0]) + depth * np.array([0, 0, 1, 1])
            down = down + np.interp(stations, own, undercut) * [0, 0, 0, 1]
            out = depth / _FOOTING_SLOPE * np.array([0, 0, 1, 1])
            offsets = side * (half * [0.8, 1.08, 1.08, 1.08] + out)
            z = axis.find_heights(stations, side * half) - down
            uvs = stations / _STONES, (np.abs(offsets) + down) / _STONES
            yield make_strip(axis.find_places(stations, offsets), z, *uvs, side < 0)


def _build_steps(axis: Axis, lift: float) -> Iterator[Strips]:
    """Yield a log across a trail for each step where it is steep, and the earth behind."""
    z, lengths = axis.columns["z"], np.diff(axis.stations)
    is_steep = (np.abs(np.diff(z)) > _STEPS_FROM * lengths) & (axis.columns["bridge"][1:] == 0)
    climbed = np.concatenate([[0], np.cumsum(np.abs(np.diff(z)) * is_steep)])
    levels = np.arange(_RISER / 2, climbed[-1], max(_RISER, climbed[-1] / _MOST_STEPS))
    if not len(levels):
        return
    luck = np.array([point_random(np.arange(len(levels)), seed) - 0.5 for seed in range(5)])
    levels = levels + 0.3 * _RISER * luck[0]
    risers = np.interp(levels, climbed + 1e-9 * axis.stations, axis.stations)
    grade = (np.diff(z) / lengths)[(np.searchsorted(axis.stations, risers) - 1).clip(0)]
    top, half = axis.interpolate("z", risers) + 0.8 * _RISER, axis.interpolate("half", risers)
    stations = (risers[:, None] + np.array([0, 0.9 * _RISER]) / grade[:, None])[..., None]
    across = np.array([-1.25, -1, 1, 1.25])
    offsets = half[:, None, None] * across
    heights = top[:, None, None] - (np.abs(across) > 1) * (_RISER + lift)
    treads = axis.find_places(stations, offsets), heights, 0.5 - 0.3 * across
    for is_downhill in (False, True):
        at = (grade < 0) == is_downhill
        if at.any():
            own = treads[0][at], treads[1][at], treads[2], stations[at] / axis.width
            yield make_strip(*own, is_downhill).paint(TREADS.name)
    askew, lengths = 0.12 * luck[1:3].T, np.array([-1, 1]) + 0.3 * luck[3:].T
    ends = axis.find_places(risers[:, None] + askew, half[:, None] * lengths)
    onward = 1j * np.diff(ends) / (np.abs(np.diff(ends)) + 1e-9) + 0 * ends
    log = make_box_section(_LOG, -_RISER - 0.1, 0.015)
    yield from (part.paint(LOGS.name) for part in sweep_section(ends, onward, top[:, None], log, 2))


def build_road_meshes(
    road: Course, earlier: Sequence[Course], later: Sequence[Course], cell: float
) -> dict[str, list[Strips]]:
    """Return the parts of a road and of its bridges and tunnels, by their mesh's name."""
    if len((axis := Axis(road)).stations) < 2:
        return {}
    design, lift, under = (
        find_design(road.feature),
        compute_lift(cell),
        select_kind(earlier, "road"),
    )
    parts = list(build_ribbon(axis, under, over := select_kind(later, "road"), lift))
    parts += (each.paint(DRY_STONE.name) for each in _build_footings(axis, [*under, *over], cell))
    parts += _build_steps(axis, lift) if design.is_trail else ()
    stretches, build_bridges = list_bridges(axis, under), _BRIDGE_BUILDERS[design.surface.bridge]
    bridges = build_bridges(axis, stretches, [*earlier, *later]) if stretches else ()
    return {ROADS: parts, BRIDGES: list(bridges), TUNNELS: build_tunnels(axis, [*under, *over])}
