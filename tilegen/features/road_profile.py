"""A road's long profile: as near to the ground as its grade allows.

The grade is kept as a `climb`, the most metres that the road may have risen from its start to each
point. Between any two points, the heights may then differ by no more than the climbs do.
"""

import numpy as np

from ..numerics.arrays import Array
from ..numerics.polylines import above_cones, distances, greatest_near, smoothed

_USED_GRADE, _USED_GRADE_AT_JUNCTIONS = 0.92, 0.97
"""The shares of the greatest grade that are used. The mesh's quads add a little in bends."""
_MOST_LOST_IN_BENDS, _MOST_LOST_IN_HAIRPINS, _LEFT_BESIDE_FLATS = 0.6, 0.96, 0.15
"""Shares of the grade."""
_HAIRPIN_LAGS = (2, 3, 5, 8, 12, 18, 26, 38)
"""A hairpin is looked for between the points that are so many before and after each point."""
_HAIRPIN_GAP, _STRAIGHT = 2.3, 0.97
"""They make one if they are nearer than so many half-widths of the bed, and than this share of the
road's length between them.
"""
_ROUNDS, _PULL = 14, 0.7
"""Each round moves the profile by this share of its smoothed distance from the ground."""


def _sum_rises(rises: Array) -> Array:
    return np.concatenate([[0], np.cumsum(rises)])


def compute_climb(line: Array, half_bed: Array, grade: float) -> Array:
    """Return the metres that the road may have climbed by each point.

    It climbs less in a bend, whose inner edge is steeper than its middle. Where it doubles back
    within the width of its own bed, it must stay nearly flat.
    """
    stations, share, direction = distances(line), np.ones(len(line)), np.gradient(line)
    turns = np.abs(np.angle(direction[2:] * np.conj(direction[:-2])))
    if len(curvature := turns / (stations[2:] - stations[:-2] + 1e-9)):
        lost = 0.7 * half_bed[1:-1] * greatest_near(curvature, 3)
        share[1:-1] = 1 - np.minimum(lost, _MOST_LOST_IN_BENDS)
    for lag in (n for n in _HAIRPIN_LAGS if 2 * n < len(line)):
        chord = np.abs(line[2 * lag :] - line[: -2 * lag])
        arc = stations[2 * lag :] - stations[: -2 * lag]
        crowded = np.clip(_HAIRPIN_GAP - chord / half_bed[lag:-lag], 0, 1)
        bent = np.clip(5 * (_STRAIGHT - chord / (arc + 1e-9)), 0, 1)
        hairpin = greatest_near(np.pad(crowded * bent, lag), lag)
        share = np.minimum(share, 1 - _MOST_LOST_IN_HAIRPINS * hairpin)
    share = np.minimum(share, smoothed(share, 2, keep_ends=False))
    return _sum_rises(_USED_GRADE * grade * np.diff(stations) * np.minimum(share[1:], share[:-1]))


def fit_junctions(
    wanted: Array, climb: Array, stations: Array, grade: float
) -> tuple[Array, Array]:
    """Return the heights nearest those `wanted` that keep the grade, and a climb to allow them.

    Points with NaN want nothing. `stations` are the points' distances along the road.
    """
    known = np.isfinite(wanted)
    within = known[1:] & known[:-1]
    rises = np.where(within, _USED_GRADE_AT_JUNCTIONS * grade * np.diff(stations), np.diff(climb))
    # It eases onto flat ground, as the bed's quads cannot follow a kink.
    flatness = smoothed((np.abs(np.diff(wanted)) < 1e-6) * 1.0, 2.5, keep_ends=False)
    eased = np.where(within, 1, np.maximum(1 - 2 * flatness, _LEFT_BESIDE_FLATS))
    climb = _sum_rises(rises * eased)
    up, down = (above_cones(np.where(known, each, -1e9), climb) for each in (wanted, -wanted))
    return np.where(known, (up - down) / 2, np.nan), climb


def _steepen_to_reach(climb: Array, fixed: Array) -> Array:
    """Return the climb, made steeper between any two fixed heights that it cannot join."""
    if len(at := np.flatnonzero(np.isfinite(fixed))) < 2:
        return climb
    needed = np.abs(np.diff(fixed[at])) / (np.diff(climb[at]) + 1e-9)
    rises = np.diff(climb)
    rises[at[0] : at[-1]] *= np.maximum(needed, 1).repeat(np.diff(at))
    return _sum_rises(rises)


def compute_highest(fixed: Array, climb: Array) -> Array:
    """Return how high a road can be at each point, given the fixed heights that are not NaN."""
    return -above_cones(np.where(np.isfinite(fixed), -fixed, -np.inf), climb)


def solve_profile(
    ground: Array, lowest: Array, fixed: Array, climb: Array, usual_fill: float
) -> Array:
    """Return heights that keep to `climb`, above `lowest`, and equal to any that are `fixed`.

    Each round draws the line towards the ground. It then takes the mean of the nearest profiles
    above and below it that keep the grade. A fill of more than `usual_fill` metres pulls no harder,
    as it is a bridge. If the fixed heights cannot be joined, they win, and the check finds the road
    too steep.
    """
    known, climb = np.isfinite(fixed), _steepen_to_reach(climb, fixed)
    low, high = above_cones(np.where(known, fixed, lowest), climb), compute_highest(fixed, climb)

    def limit_grade(z: Array) -> Array:
        z = (above_cones(z, climb) - above_cones(-z, climb)) / 2
        compromise = (low + np.minimum(high, low)) / 2
        return np.where(low <= high, np.minimum(np.maximum(z, low), high), compromise)

    z = limit_grade(smoothed(np.maximum(ground, lowest), 6))
    for done in range(_ROUNDS):
        pull = np.clip(ground - z, -usual_fill, 3 * usual_fill)
        z = limit_grade(smoothed(z, 3) + _PULL * smoothed(pull, 14 - done / 2, keep_ends=False))
    return np.where(known, fixed, limit_grade(smoothed(z, 4)))
