"""The hollows of a survey.

A cell's mean lies above the floor of a narrow valley, so averaging has dammed those. Such dams are
cut through. A hollow that is too deep for that is real, and holds a lake.
"""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.filters import blur, edge_mask, grow, measure_gradient
from ...numerics.sample_grid import SampleGrid
from ..blend.kernel import spread_tiles
from .domain import CarveDomain
from .envelope import ReliefEnvelope
from .flow import route_water

_DAM_CELLS = 0.8  # a dam may be as high as the valley's sides rise within this many cells
_STEEPEST_SIDE = 0.7  # Between cliffs, the cells would have shown a gap.
_STREAM_CELLS = 2  # that drain through a stream
_GORGE_BLUR_QUADS, _GORGE_GAIN = 0.9, 1.7
_LEAST_LAKE_METRES = 2


def count_quads(world: World, grid: SampleGrid) -> float:
    """Return how many of the grid's quads lie along one of the survey's cells."""
    assert world.survey
    return 1 / (world.survey.density * grid.cell)


def open_dams(world: World, domain: CarveDomain, heights: Array) -> Array:
    """Cut through whatever dams a valley, if the cells are too coarse to have shown a gap in it."""
    grid, quads = domain.grid, max(count_quads(world, domain.grid), 1)
    outlets = edge_mask(grid.shape) | (heights <= world.sea) | domain.drawn_rivers
    flow = route_water(heights, outlets, grid, world.settings.seed)
    spill = flow.find_highest_downstream(heights)
    sides = grow(blur(measure_gradient(heights), quads), round(2 * quads))
    sides = np.minimum(sides, _STEEPEST_SIDE * grid.cell * world.settings.tile_size)
    sides *= spread_tiles(world.surveyed_water, grid) < 0.1  # a painted lake keeps its dam
    floors = np.maximum(heights, spill - _DAM_CELLS * quads * sides * domain.silt_weight)
    is_stream = flow.accumulate(np.ones_like(heights)) > _STREAM_CELLS * quads**2
    cut = np.maximum(heights - flow.find_lowest_upstream(floors, is_stream & ~outlets), 0)
    return heights - np.maximum(cut, _GORGE_GAIN * blur(cut, _GORGE_BLUR_QUADS))


def mark_basins(envelope: ReliefEnvelope, grid: SampleGrid, heights: Array) -> Array:
    """Return a mask of the lakes' beds: those that the levels ask for, or a survey's own."""
    world, painted = envelope.world, envelope.mark_lake_beds(grid)
    if not world.survey:
        return painted
    outlets = edge_mask(grid.shape) | (heights <= world.sea)
    flow = route_water(heights, outlets, grid, world.settings.seed)
    depth = blur(flow.find_highest_downstream(heights) - heights, count_quads(world, grid))
    is_deep = depth > _LEAST_LAKE_METRES * world.settings.landscape_scale
    return is_deep | painted & (spread_tiles(world.still_water, grid) > 0)
