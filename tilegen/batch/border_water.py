"""Laying rivers again where they come to nothing, since two regions took them different ways.

That is done round each corner, then along each border, and then within the region. Each step leads
on what the last one left at its rim. Regions that share a window lay it from the same grids, and
its rim stays as it is, so they agree to the last bit. No region knows the whole of a river, so one
may find no way on, and then ends in a pond.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.landscape import Land
from ..land.rework.walled_water import end_rivers_in_ponds, lead_rivers_on
from ..land.rework.water import mark_rim
from ..look.water_edges import EDGE_REACH
from ..numerics.arrays import Array, TileKey
from ..numerics.filters import grow
from .regions import FADE_TILES, RegionLayout


class _Window(NamedTuple):
    rect: TileRect
    outside: Array | bool = False
    """A mask of the rectangle's vertices that belong to another window."""


def _measure_from_borders(layout: RegionLayout, rect: TileRect) -> tuple[Array, Array]:
    """Return the tiles from each column to the nearest border, and from each row as a column."""
    world, side = layout.world, layout.side
    across, down = (
        np.abs(axis[:, None] - np.arange(side, count, side)).min(axis=1, initial=np.inf)
        for axis, count in ((rect.grid.x, world.columns), (rect.grid.y, world.rows))
    )
    return across, down[:, None]


def _list_steps(layout: RegionLayout, key: TileKey) -> Iterator[list[_Window]]:
    """Yield the windows of each step. Those of one step do not overlap."""
    world, own = layout.world, layout.region(key)
    if layout.side > 1:  # or there is no room between two borders
        xs = [x for x in (own.x, own.x + own.columns) if 0 < x < world.columns]
        ys = [y for y in (own.y, own.y + own.rows) if 0 < y < world.rows]
        yield [_Window(TileRect(x - 1, y - 1, 2, 2, own.resolution)) for x, y in product(xs, ys)]
        upright = (TileRect(x - 1, own.y, 2, own.rows, own.resolution) for x in xs)
        lying = (TileRect(own.x, y - 1, own.columns, 2, own.resolution) for y in ys)
        yield [
            _Window(rect, is_nearer_another(*_measure_from_borders(layout, rect)))
            for rects, is_nearer_another in ((upright, np.greater_equal), (lying, np.less_equal))
            for rect in rects
        ]
    # The neighbours make their water's edge from the vertices just inside the rim too.
    yield [_Window(own, grow(mark_rim(world, own), EDGE_REACH))]


def lay_border_water(layout: RegionLayout, key: TileKey, faded: Land) -> Land:
    """Return the cross-faded land of a region and the tiles around it, with its rivers joined."""
    if not (water := (land := faded.copy()).water):
        return faded
    water.river_depth[(water.river <= 0.5) | (water.lake_depth > 0)] = 0  # courses that faded out
    for windows in _list_steps(layout, key):
        parts = [land.part(each.rect).copy() for each in windows]
        for (rect, outside), part in zip(windows, parts, strict=True):
            wall = mark_rim(layout.world, rect) | outside
            is_faded = np.minimum(*_measure_from_borders(layout, rect)) < FADE_TILES
            is_faded &= rect != layout.region(key)  # the steps before have seen to those
            if (laid := lead_rivers_on(layout.world, part, wall, is_faded)) is not part:
                land.take_tiles(laid.overlay(land.part(rect), wall), rect.keys)
    others = set(land.rect.keys).difference(layout.region(key).keys)
    return end_rivers_in_ponds(layout.world, land, land.rect.touched_by(others))
