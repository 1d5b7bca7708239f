"""Where a road meets earlier roads, pads and itself, and the heights that it must have there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..numerics.polylines import (
    along,
    beside,
    closed,
    distances,
    encloses,
    greatest_near,
    lefts,
    runs,
)
from ..scatter.points import close_pairs
from .course import Course, select_kind
from .nearness import find_places_beside
from .road_axis import compute_lift, find_surface
from .works import QUAD_DIAGONAL

OVER_ROAD = 0.9
"""A deck's height over another road, in widths."""
_RAISED_FROM = 0.7
"""A road that already has this share of that height is raised to pass over."""
_JUNCTION_DIP = 0.15
"""The lifts by which a road is lower than one that it joins, so that they do not flicker."""
_MOST_CROSSINGS, _EASING_POINTS = 50, 12


class Junctions(NamedTuple):
    """What pads and earlier roads ask of a road's points; NaN where they ask nothing."""

    z: Array
    tilt: Array
    road_below: Array
    """The height of a road that passes under it."""


def _find_self_crossings(line: Array, half: Array, free_z: Array, margin: float) -> Array:
    """Return the height of a flat junction wherever the road meets itself; else NaN."""
    places, stations = np.stack([line.real, line.imag], axis=-1), distances(line)
    one, other = close_pairs(places, places, float(half.max()))
    is_loop = stations[other] - stations[one] > 8 * margin  # or it is only a tight bend
    crossings, z = line[one[is_loop]], np.full(len(line), np.nan)
    for _ in range(_MOST_CROSSINGS):
        if not len(crossings):
            break
        near = np.abs(line - crossings[0]) < half.max() + 1.5 * margin
        z[near] = np.nanmean(z[near]) if np.isfinite(z[near]).any() else free_z[near].mean()
        crossings = crossings[np.abs(crossings - crossings[0]) > half.max()]
    return z


def find_junctions(
    line: Array, half: Array, free_z: Array, earlier: Sequence[Course], cell: float
) -> Junctions:
    """Meet each pad and road at its height, unless this road passes well over or under that one.

    `free_z` are the heights that the road would have if it met nothing.
    """
    z, tilt, road_below = np.full((3, len(line)), np.nan)
    margin, headroom = half.max() + 2 * QUAD_DIAGONAL * cell, OVER_ROAD * 2 * half.max()
    edges, lift = line + half * lefts(line) * np.array([[1], [-1]]), compute_lift(cell)
    for other, at, near in find_places_beside(line, reversed(select_kind(earlier, "road")), margin):
        position = np.full(len(line), np.nan)
        position[at] = near.position
        for run in runs(np.isfinite(position)):
            reach = other["half"] + margin + 2 * half.max()
            left, right = find_surface(other, edges[:, run].ravel(), reach).reshape(2, -1)
            above = free_z[run] - (left + right) / 2
            crosses = run.start > 0 and run.stop < len(line)
            is_spanned = along(other["span"], position[run]).min() == 1
            if crosses and above.min() > _RAISED_FROM * headroom:
                road_below[run] = np.fmax(left, right)
            elif not (crosses and is_spanned and above.max() < -headroom):
                z[run] = (left + right) / 2 - _JUNCTION_DIP * lift
                tilt[run] = (left - right) / (2 * half[run])
    for pad in select_kind(earlier, "pad"):
        on_rim = np.isfinite(beside(line, closed(pad.feature.line), margin).distance)
        on_pad = (on_rim | encloses(pad.feature.line, line)) & np.isnan(z)
        z[on_pad], tilt[on_pad] = pad["z"][0] + lift, 0
    crossing_z = _find_self_crossings(line, half, free_z, margin)
    on_crossing = np.isfinite(crossing_z) & np.isnan(z)
    z[on_crossing], tilt[on_crossing] = crossing_z[on_crossing], 0
    return Junctions(z, tilt, road_below)


def ease_tilt(tilt: Array) -> Array:
    """Return a tilt for every point: the junctions' own, which falls to none away from them."""
    if not (known := np.flatnonzero(np.isfinite(tilt))).size:
        return np.zeros_like(tilt)
    untilted = np.flatnonzero(greatest_near(np.isfinite(tilt), _EASING_POINTS) == 0)
    given = np.sort(np.concatenate([known, untilted]))
    return np.interp(np.arange(len(tilt)), given, np.nan_to_num(tilt[given]))
