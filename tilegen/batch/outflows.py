"""Letting a region's lakes out at the places that the coarse pass found, and nowhere else."""

import numpy as np

from ..land.drainage.flow import Flow, route_water
from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.filters import cones, find_lowest_beside, grow
from ..numerics.sample_grid import SampleGrid

_SAME_LAKE_METRES, _LOW_SHORE_TILES = 0.01, 0.5
_DAM_SLOPE, _DAM_TILES, _FREEBOARD_METRES = 0.15, 0.25, 0.1


def dam_low_shores(world: World, grid: SampleGrid, heights: Array, lakes: Array) -> Array:
    """Return the ground raised where it is lower than a lake, of these depths, that ends beside it.

    The coarse pass found the lake's outline, on a grid that lacked such gaps in its shore.
    """
    settings, beside = world.settings, find_lowest_beside(heights + lakes, lakes > 0)
    is_gap = (lakes == 0) & grow(lakes > 0) & (heights < beside) & (heights > world.sea)
    if not is_gap.any():
        return heights
    crest = np.where(is_gap, beside + _FREEBOARD_METRES * settings.landscape_scale, -np.inf)
    fall, rings = _DAM_SLOPE * grid.cell * settings.tile_size, round(_DAM_TILES / grid.cell) + 1
    crest = crest.astype(np.float32)
    # On a hillside it lies on the slope, or it would stand out as a shelf.
    dam = np.minimum(cones(crest, fall, rings), heights + cones(crest - heights, fall, rings))
    return np.where((lakes == 0) & (heights > world.sea), np.maximum(heights, dam), heights)


def lead_away_from_lakes(
    flow: Flow, heights: Array, lakes: Array, sources: Array, grid: SampleGrid, seed: int
) -> Flow:
    """Return the flow with no river running back into the lake that it came out of.

    It would where this grid has a sill that the coarser grid, which found the lake, lacked. `lakes`
    and `sources` are the heights of the lakes, and of those that rivers come out of, or else -inf.
    """
    ends_as_high = flow.take_at_outlet(lakes) > sources - _SAME_LAKE_METRES
    if not (returning := np.isfinite(sources) & ends_as_high).any():
        return flow
    lowest = sources[returning].min() - _SAME_LAKE_METRES
    lake = lakes > lowest
    # Where the lake crosses the grid's edge, its low shore is no way out.
    exits = flow.outlets & (heights < lowest) & ~grow(lake, round(_LOW_SHORE_TILES / grid.cell))
    if not exits.any():
        return flow
    onward = route_water(np.where(lake, heights.max(), heights), exits, grid, seed)
    channel = (onward.accumulate(returning) > 0) & ~flow.outlets
    return Flow.along(np.where(channel.ravel(), onward.receiver, flow.receiver), flow.outlets)


def lead_along_trails(flow: Flow, trails: Array) -> Flow:
    """Return the flow with water running down each trail, through any sill, to its last cell.

    `trails` is (steps, trails) flat indices, each the same cell as the last or a neighbour of it.
    """
    ends = np.zeros(flow.outlets.shape, bool)
    ends.put(trails[-1], True)
    # A cell that lies below an end keeps its way, or the water would run in a circle.
    is_led = (trails[:-1] != trails[1:]) & (flow.accumulate(ends) == 0).take(trails[:-1])
    receiver, outlets = flow.receiver.copy(), flow.outlets.copy()
    receiver[trails[:-1][is_led]] = trails[1:][is_led]
    outlets.put(trails[:-1][is_led], False)
    return Flow.along(receiver, outlets)
