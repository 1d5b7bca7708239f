"""Painted basins: hollows in the levels, which drainage must leave for lakes."""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.filters import edge_mask, grow
from ...numerics.sample_grid import SampleGrid
from ..blend.blending import BlendedMaps
from ..blend.kernel import spread
from .flow import Flow
from .rivers_and_lakes import hollows
from .stream_power import jitter


def route(world: World, grid: SampleGrid, heights: Array) -> Flow:
    """Route water over the heights, to the grid's edge or the sea."""
    outlets = edge_mask(grid.shape) | (heights <= world.sea)
    return Flow.over(heights, outlets, jitter(grid, world.settings.seed))


def basin_depth(
    world: World, grid: SampleGrid, maps: BlendedMaps, heights: Array
) -> tuple[Array, Array]:
    """Return the level with painted water's beds sunk into it, and its basins' filled depth.

    Both are in metres. The depth is 0 outside the basins that should become lakes.
    """
    painted_water = maps.water_share(world)
    beds = painted_water * np.minimum(heights - maps.level, 0)
    level = maps.level + beds
    # The warp makes hollows by accident, so look for basins in the unwarped levels.
    painted = spread(world.level, grid) + beds
    full = route(world, grid, painted).highest_downstream(painted) - painted
    rounding = 1e-5 * np.abs(world.level).max()
    # A town stays dry as long as a valley through its neighbours could drain it.
    built_on = spread(grow(world.holds_level) * grow(world.below), grid)
    # Rivers cut gorges through a rim that their valleys are deep enough for.
    too_shallow = 0.6 * spread(grow(world.below), grid)
    shallowest = np.maximum(too_shallow, built_on)
    wanted = full > shallowest * (painted_water < 0.5) + rounding
    if not wanted.any():
        return level, np.zeros_like(level)
    depth = hollows(route(world, grid, level), level, wanted)
    return level, depth * (depth > rounding)
