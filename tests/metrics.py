"""Judging a height grid, with none of tilegen's code."""

import numpy as np


def tile_of(heights, x, y, resolution):
    return heights[
        y * resolution : (y + 1) * resolution + 1, x * resolution : (x + 1) * resolution + 1
    ]


def grid_visibility(heights, resolution):
    """By what factor the curvature at the worst offset within a tile differs from the usual."""
    factors = []
    for lines in (heights.astype(float), heights.T.astype(float)):
        rows = np.arange(resolution // 2, len(lines) - 1 - (resolution + 1) // 2)
        for reach in (1, 2, 4, 8):
            bend = abs(lines[rows - reach] + lines[rows + reach] - 2 * lines[rows]).mean(axis=1)
            by_offset = np.bincount(rows % resolution, bend)
            factors += list(by_offset / np.median(by_offset))
    return max(max(factors), 1 / min(factors))


def overshoot(world, heights):
    """How far the worst vertex lies outside the bounds of the 3 x 3 tiles around it."""
    worst = 0.0
    for x, y in world.keys:
        near = np.s_[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        tile = tile_of(heights, x, y, world.settings.resolution)
        low, high = (world.level - world.below)[near].min(), (world.level + world.above)[near].max()
        worst = max(worst, low - tile.min(), tile.max() - high)
    return worst
