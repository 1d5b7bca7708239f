"""Laying the rivers again where regions fade into each other, since each took its own course.

That is done in windows that reach a tile to each side of a border, and whose rims stay as they are.
Regions that share a window lay it from the same grids, so they agree to the last bit.
"""

from itertools import pairwise, product

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.landscape import Land
from ..land.rework.water import rewater_within
from ..numerics.arrays import Array
from ..numerics.filters import grow
from ..steps import finish
from .regions import FADE_TILES, RegionLayout


def _list_spans(count: int, side: int) -> list[tuple[int, int]]:
    """Return the starts and ends of the windows along an axis: across each border, and between."""
    cuts = {border + step for border in range(side, count, side) for step in (-1, 1)}
    return list(pairwise(sorted({0, count, *cuts})))


def _mark_faded(axis: Array, count: int, side: int) -> Array:
    borders = np.arange(side, count, side)
    return (np.abs(axis[:, None] - borders) < FADE_TILES).any(axis=1)


def lay_border_water(layout: RegionLayout, land: Land) -> Land:
    """Return the cross-faded land of a region and the tiles around it, with its rivers joined."""
    world, side, land = layout.world, layout.side, land.copy()
    if water := land.water:  # a course that has faded out keeps no trace of water
        water.river_depth[(water.river <= 0.5) | (water.lake_depth > 0)] = 0
    keys = set(land.rect.keys)
    spans = (_list_spans(count, side) for count in (world.columns, world.rows))
    for (west, east), (north, south) in product(*spans) if land.water else ():
        window = TileRect(west, north, east - west, south - north, land.rect.resolution)
        if not {(west, north), (east - 1, south - 1)} <= keys:
            continue
        part, grid = land.part(window), window.grid
        assert part.water
        is_faded = _mark_faded(grid.y, world.rows, side)[:, None]
        is_faded = is_faded | _mark_faded(grid.x, world.columns, side)
        if (stale := is_faded & grow(part.water.river_depth > 0, 2)).any():
            land.take_tiles(finish(rewater_within(world, part, stale)), window.keys)
    return land
