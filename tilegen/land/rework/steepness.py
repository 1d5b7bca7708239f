"""Keeping updated ground no steeper than the land was, or than Generate would make it.

A town that is painted into a mountain would otherwise get a wall. Running Generate to compare would
be too slow, so its steepness is estimated. A step is the difference in height between two
neighbouring vertices, in metres.
"""

import math

import numpy as np

from ...numerics.arrays import Array, clamped
from ...numerics.filters import cones, grow
from ..drainage.domain import CarveDomain

_CARVED_SLOPE = 0.9  # max reliefs per tile; fitted to Generate's steepest steps over 400 repaints
_MOST_RINGS = 32  # of vertices, over which a step is spread out


def _measure_steps(heights: Array, among: Array) -> Array:
    """Return each vertex's greater step to the south or east, counting only marked vertices."""
    down = np.abs(np.diff(heights, axis=0)) * (among[1:] & among[:-1])
    across = np.abs(np.diff(heights, axis=1)) * (among[:, 1:] & among[:, :-1])
    return np.maximum(down[:, :-1], across[:-1])


def find_steepest_step(heights: Array, among: Array) -> float:
    """Return the greatest step between two vertices that are both marked."""
    return float(_measure_steps(heights, among).max())


def estimate_carved_step(domain: CarveDomain, among: Array) -> float:
    """Estimate the steepest step that Generate would give: the base level's, plus the valleys'."""
    valleys = _CARVED_SLOPE * domain.grid.cell * (domain.max_relief * among)[:-1, :-1]
    return float((_measure_steps(domain.base_level, among) + valleys).max())


def limit_steps(heights: Array, free: Array, max_step: float, may_rise: bool) -> Array:
    """Move the free vertices until no step exceeds `max_step`, as far as the held ones allow.

    A slope that is too steep can be mended by cutting its top down, or by filling its foot up. If
    the ground `may_rise` it gets the mean of the two. Otherwise it is only cut. If
    no step is too steep, the result is `heights` itself.
    """
    near = grow(free)
    if (steepest := find_steepest_step(heights, near)) <= max_step:
        return heights
    rings = min(math.ceil(3 * steepest / max_step) + 4, _MOST_RINGS)

    def fill_below(tops: Array, among: Array) -> Array:
        """Return the lowest ground that reaches the marked tops with no step that is too steep."""
        return cones(np.where(among, tops, np.float32(-np.inf)), max_step, rings)

    eased = np.where(near, -fill_below(-heights, near), heights)  # upside down, filling is cutting
    if may_rise:
        eased = (eased + np.where(near, fill_below(heights, near), heights)) / 2
    rim = near & ~free
    eased = clamped(eased, fill_below(heights, rim), -fill_below(-heights, rim))
    return np.where(free, eased if may_rise else np.minimum(eased, heights), heights)
