"""Joining the rivers of regions that were carved apart."""

import math
from dataclasses import replace

import numpy as np

from ..land.drainage.flow import Flow, route_water
from ..land.drainage.water_site import FILM_METRES
from ..land.landscape import Water
from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.filters import blur, cones, grow
from ..numerics.sample_grid import SampleGrid

_SAME_LAKE_METRES, _LOW_SHORE_TILES = 0.01, 0.5
_LINK_HALF_WIDTH_TILES, _WIDEST_LINK_TILES = 0.0075, 0.07  # the first is times the area's root
_LINK_START_AREA, _LEAST_LINK_COVER = 1.6, 0.6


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


def add_river_links(world: World, water: Water, area: Array, links: Array, cell: float) -> Water:
    """Return the water with a film of river over the `links`, which join the loose ends of rivers.

    They get no bed, since a region may not cut ground that its neighbour has written.
    """
    half_width = _LINK_HALF_WIDTH_TILES * np.sqrt(np.maximum(area - _LINK_START_AREA, 0))
    half_width = np.where(links, np.minimum(half_width, _WIDEST_LINK_TILES) / cell, np.float32(-2))
    cells_inside = cones(half_width, 1, math.ceil(float(half_width.max())) + 1)
    cover = blur(np.clip(0.5 * cells_inside + 0.75, 0, 1), 0.7)
    cover = np.maximum(cover, links * np.float32(_LEAST_LINK_COVER))
    film = np.float32(FILM_METRES * world.settings.landscape_scale)
    depth = np.where(grow(links) & (water.depth == 0), film, water.river_depth)
    return replace(water, river=np.maximum(water.river, cover), river_depth=depth)
