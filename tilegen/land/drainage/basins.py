"""Painted basins: hollows in the tiles' levels, which drainage must leave for lakes."""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.filters import edge_mask, grow
from ...numerics.sample_grid import SampleGrid
from ..blend.blended_maps import BlendedMaps
from ..blend.kernel import spread_tiles
from .flow import Flow, route_water
from .rivers_and_lakes import fill_hollows

_GORGE_SHARE = 0.6  # of the dispersion below. Rivers cut a gorge out of any shallower basin.


def route_to_sea(world: World, grid: SampleGrid, heights: Array) -> Flow:
    """Route water over the heights, to the sea or the grid's edge."""
    outlets = edge_mask(grid.shape) | (heights <= world.sea)
    return route_water(heights, outlets, grid, world.settings.seed)


def find_basins(
    world: World, grid: SampleGrid, maps: BlendedMaps, heights: Array
) -> tuple[Array, Array]:
    """Return the level with painted water's beds sunk into it, and its basins' filled depth.

    Both are in metres. The depth is 0 outside the basins that should become lakes.
    """
    painted_water = maps.sum_water_weights(world)
    beds = painted_water * np.minimum(heights - maps.level, 0)
    level = maps.level + beds
    # The warp makes hollows by accident, so look for basins in the unwarped levels.
    painted = spread_tiles(world.level, grid) + beds
    full_depth = route_to_sea(world, grid, painted).find_highest_downstream(painted) - painted
    rounding = 1e-5 * np.abs(world.level).max()
    # A town stays dry as long as a valley through its neighbours could drain it.
    near_towns = spread_tiles(grow(world.holds_level) * grow(world.below), grid)
    shallowest = np.maximum(_GORGE_SHARE * spread_tiles(grow(world.below), grid), near_towns)
    wanted = full_depth > shallowest * (painted_water < 0.5) + rounding
    if not wanted.any():
        return level, np.zeros_like(level)
    depth = fill_hollows(route_to_sea(world, grid, level), level, wanted)
    return level, depth * (depth > rounding)
