"""Coasts: waves cut high ground back to a cliff, and leave sand in the coves.

No waves are simulated. The shore retreats by a distance that varies as the rock does, and leaves
a shore platform with a cliff behind it (Sunamura 1992). Lengths, and the constants' heights, are in
tiles. A point's shelter is the share of land around it.
"""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, smoothstep, soft_min
from ...numerics.filters import bilinear_at, blur
from ...numerics.sample_grid import SampleGrid
from ..blend.blended_maps import BlendedMaps
from ..blend.bounds import find_carvable
from ..patterns import Noise

_SHORE_BLUR, _SHELTER_BLUR, _HEIGHT_BLUR = 0.2, 0.5, 0.25
_COAST_WIDTH, _LAND_FADE, _SEA_FADE = 0.75, (0.7, 0.42), (-0.4, -0.15)  # distances inland
_SOFT_ROCK, _COVE_SOFTNESS = Noise(81, wavelength=0.95, octaves=5, gain=0.45), (0.1, 1.3)
_STRETCHES, _CALM_STRETCH = Noise(82, wavelength=2.9), (-1.6, 0)  # where waves do no work
_CLIFF_HEIGHT, _ISLET_SHELTER, _BAY_SHELTER = (0.004, 0.03), (0.1, 0.35), (0.5, 0.65)
_RETREAT, _SOFT_ROCK_RETREAT, _COVE_RETREAT, _FULL_RETREAT = 0.12, 0.035, 0.13, 0.04
_CLIFF_SLOPE, _BEACH_SLOPE, _CLIFF_ROUNDING = 2.2, 0.07, 0.004
_BEACH_WIDTH, _PLATFORM_WIDTH = 0.1, 0.015  # dry sand, and drowned rock, before the cliff
_SHALLOWS_DEPTH, _SHALLOWS_FADE = 0.003, (-0.25, -0.05)


def _estimate_inland(is_land: Array, grid: SampleGrid) -> Array:
    """Return roughly the tiles from the shore, negative at sea. A headland counts as nearer."""
    share = blur(is_land, _SHORE_BLUR / grid.cell).clip(1e-4, 1 - 1e-4)
    return 0.55 * _SHORE_BLUR * np.log(share / (1 - share))  # the inverse of a blurred edge


def _step_to_shore(inland: Array, cells: Array) -> tuple[Array, Array]:
    """Return the columns and rows of places three quarters of the way from cells to the shore."""
    south, east = (gradient.take(cells) for gradient in np.gradient(inland))
    squared = south * south + east * east
    steps = 0.75 * inland.take(cells) / (squared + 0.1 * squared.mean() + 1e-12)
    rows, columns = np.divmod(cells, inland.shape[1])
    return columns - steps * east, rows - steps * south


def _find_most_retreat(world: World, grid: SampleGrid, inland: Array, cells: Array) -> Array:
    """Return a limit, in tiles, that spares the middle of each tile painted wholly above the sea.

    It is half the way from the shore at the middle, and more than any retreat at the tile's border.
    """
    rows, columns = np.divmod(cells, grid.shape[1])
    x, y = grid.x[columns], grid.y[rows]
    pixel = y.astype(int).clip(0, world.rows - 1), x.astype(int).clip(0, world.columns - 1)
    most = 0.5 * np.maximum(inland, 0) + 1.6 * ((x % 1 - 0.5) ** 2 + (y % 1 - 0.5) ** 2)
    return np.where((world.level - world.below)[pixel] > world.sea, most, 1).astype(np.float32)


def cut_coasts(world: World, maps: BlendedMaps, grid: SampleGrid, heights: Array) -> Array:
    """Return the heights with cliffs, coves and beaches along the sea's shore."""
    if (is_land := heights > world.sea).all() or not is_land.any():
        return heights
    size, seed, above_sea = world.settings.tile_size, world.settings.seed, heights - world.sea
    inland, shelter = _estimate_inland(is_land, grid), blur(is_land, _SHELTER_BLUR / grid.cell)
    cells = np.flatnonzero(np.abs(inland) < _COAST_WIDTH)
    # The rock is read near the shore, or a cove could be cut with no way in.
    softness = bilinear_at(_SOFT_ROCK.sample(grid, seed), *_step_to_shore(inland, cells))
    inland, shelter, ground = inland.take(cells), shelter.take(cells), above_sea.take(cells)
    # Low shores have no cliffs, and an islet must not be washed away.
    height = blur(np.maximum(above_sea, 0), _HEIGHT_BLUR / grid.cell).take(cells) / np.float32(size)
    exposure = smoothstep(*_CLIFF_HEIGHT, height) * smoothstep(*_ISLET_SHELTER, shelter)
    exposure = exposure * smoothstep(*_CALM_STRETCH, _STRETCHES.sample(grid, seed).take(cells))
    cove = smoothstep(*_COVE_SOFTNESS, softness)
    retreat = exposure * (_RETREAT + _SOFT_ROCK_RETREAT * softness + _COVE_RETREAT * cove)
    retreat = np.minimum(retreat, _find_most_retreat(world, grid, inland, cells))
    sand = np.maximum(cove, smoothstep(*_BAY_SHELTER, shelter))
    behind_cliff = (inland - retreat) * np.float32(size)
    platform = _BEACH_SLOPE * (behind_cliff + size * (_BEACH_WIDTH * sand - _PLATFORM_WIDTH))
    cliff = _CLIFF_SLOPE * np.maximum(behind_cliff, 0)
    cut = np.minimum(soft_min(ground, platform + cliff, _CLIFF_ROUNDING * size), ground)
    # Sand also fills the shallows off a beach.
    shallows = np.minimum(platform, -_SHALLOWS_DEPTH * size)
    cut += sand * smoothstep(*_SHALLOWS_FADE, inland) * np.maximum(shallows - cut, 0)
    erodible = maps.mix([kind.is_water or kind.drainage > 0 for kind in world.types])
    share = (erodible * find_carvable(world, grid)).take(cells)
    share *= smoothstep(0, _FULL_RETREAT, retreat)
    share *= smoothstep(*_LAND_FADE, inland) * smoothstep(*_SEA_FADE, inland)
    heights = heights.copy()
    heights.reshape(-1)[cells] += share * (cut - ground)
    return heights
