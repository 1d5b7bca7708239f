"""Laying rivers again where they come to nothing, since two regions took them different ways.

That is done first in windows that reach a tile to each side of a border. Regions that share a
window lay it from the same grids, and its rim stays as it is, so they agree to the last bit. A
river that is still loose after that is led on by the one region in which it ends.
"""

from itertools import pairwise, product

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.drainage.flow import route_water
from ..land.landscape import Land
from ..land.rework.water import rewater_within
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..numerics.filters import edge_mask, grow, reached
from ..steps import finish
from .regions import FADE_TILES, RegionLayout

_ALLOWED_RISE_METRES = 0.04


def _list_spans(count: int, side: int) -> list[tuple[int, int]]:
    """Return the starts and ends of the windows along an axis: across each border, and between."""
    cuts = {border + step for border in range(side, count, side) for step in (-1, 1)}
    return list(pairwise(sorted({0, count, *cuts})))


def _mark_faded(layout: RegionLayout, rect: TileRect) -> Array:
    """Return a mask of the vertices at which regions fade into each other."""
    world, side = layout.world, layout.side
    down, across = (
        (np.abs(axis[:, None] - np.arange(side, count, side)) < FADE_TILES).any(axis=1)
        for axis, count in ((rect.grid.y, world.rows), (rect.grid.x, world.columns))
    )
    return down[:, None] | across


def _list_windows(layout: RegionLayout, within: TileRect) -> list[TileRect]:
    """Return the windows on borders that lie in a rectangle. No two overlap."""
    world, keys = layout.world, set(within.keys)
    spans = (_list_spans(count, layout.side) for count in (world.columns, world.rows))
    corners = (((x[0], y[0]), (x[1] - 1, y[1] - 1)) for x, y in product(*spans))
    windows = (TileRect.enclosing(own, within.resolution) for own in corners if {*own} <= keys)
    return [window for window in windows if _mark_faded(layout, window).any()]


def _find_loose_ends(world: World, land: Land) -> Array:
    """Return a mask of the rivers' lowest places from which water cannot run on without rising."""
    assert land.water
    is_end = (land.water.lake_depth > 0) | (land.heights <= world.sea)
    if not (runs := (land.water.river_depth > 0) & ~is_end).any():
        return runs
    surface = np.maximum(land.heights + land.water.depth, np.float32(world.sea))
    surface = np.where(runs | is_end, surface, surface.max() + 1).astype(np.float32)
    flow = route_water(surface, ~runs | edge_mask(runs.shape), land.rect.grid, world.settings.seed)
    is_held = flow.find_highest_downstream(surface) > surface + _ALLOWED_RISE_METRES
    return is_held & (surface <= -grow(-surface))


def lay_border_water(layout: RegionLayout, key: TileKey, faded: Land) -> Land:
    """Return the cross-faded land of a region and the tiles around it, with its rivers joined."""
    if not (water := (land := faded.copy()).water):
        return faded
    water.river_depth[(water.river <= 0.5) | (water.lake_depth > 0)] = 0  # courses that faded out
    for window in (*_list_windows(layout, land.rect), layout.region(key)):
        if (loose := _find_loose_ends(layout.world, part := land.part(window))).any():
            mixed = _mark_faded(layout, window) & (water.river_depth[land.rect.window(window)] > 0)
            stale = grow(loose | reached(loose, mixed), 2)
            land.take_tiles(finish(rewater_within(layout.world, part, stale)), window.keys)
    return land
