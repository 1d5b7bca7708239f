"""The bounds: no vertex may leave the range of the 3 x 3 tiles around it."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...maps.world import World
from ...numerics.arrays import Array, clamped, smoothstep, soft_max, soft_min
from ...numerics.filters import bilinear, blur, grow
from ...numerics.sample_grid import SampleGrid
from .cliffs import Cliffs
from .drawn_land import widen_bounds
from .kernel import CORNER_WEIGHT, spread_tiles

_SHIFT_GAIN = 1.4  # blurring lowers the excess, so more than it is subtracted


def _limit_corners(tops: Array) -> Array:
    """Return at each tile corner the least of its four tiles' 3 x 3 maxima."""
    of_tiles = np.pad(grow(tops), 1, mode="edge")
    return sliding_window_view(of_tiles, (2, 2)).min(axis=(2, 3)).astype(np.float32)


@lru_cache(maxsize=2)
def _find_corner_bounds(world: World) -> tuple[Array, Array]:
    bottoms, tops = world.tile_bounds
    return -_limit_corners(-bottoms), _limit_corners(tops)


def find_bounds(world: World, grid: SampleGrid) -> tuple[Array, Array]:
    """Return the lowest and highest allowed height at each point, in metres.

    They are interpolated smoothly between tile corners, so that clamping to them leaves no crease.
    """
    low, high = _find_corner_bounds(world)
    if world.sharp.any():
        return widen_bounds(world, grid, *Cliffs(world, grid).merge_bounds(low, high))
    x, y = (np.floor(axis) + smoothstep(0, 1, axis % 1) for axis in (grid.x, grid.y))
    return widen_bounds(world, grid, bilinear(low, x, y), bilinear(high, x, y))


def find_carvable(world: World, grid: SampleGrid) -> Array:
    """Return a weight that is exactly 0 on tiles without dispersion, and 1 away from them."""
    return smoothstep(CORNER_WEIGHT, 0, spread_tiles(np.add(*world.spread) == 0, grid))


def clamp_softly(heights: Array, low: Array, high: Array, knee: Any) -> Array:
    """Clamp heights to their bounds, rounding off over `knee` metres instead of cutting flat."""
    return clamped(soft_max(soft_min(heights, high, knee), low, knee), low, high)


def shift_into_bounds(heights: Array, low: Array, high: Array, reach: float, free: Array) -> Array:
    """Shift whole hills and hollows towards their bounds, by subtracting the blurred excess.

    Clamping alone would leave featureless spots. `reach` is the blur's deviation in cells, and
    `free`, from 0 to 1, scales the shift. Some excess may remain.
    """
    for _ in range(3):
        excess = heights - clamped(heights, low, high)
        if not excess.any():
            break
        heights = heights - _SHIFT_GAIN * free * blur(excess, reach)
    return heights
