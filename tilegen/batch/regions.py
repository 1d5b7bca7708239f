"""Each region is carved with a wide margin, and neighbours are cross-faded where they overlap.

Their seed and their coarse pass are the same there, so they differ only in small gullies.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.tile_rect import TileRect
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, around, smoothstep
from ..pipeline.build import build
from ..steps import finish
from .coarse_pass import CoarsePass

_MARGIN_TILES = 3
FADE_TILES = 0.4
"""How far the cross-fade reaches to each side of a border, in tiles."""
_REGION_QUADS = 1024


@dataclass(frozen=True)
class RegionLayout:
    """The division of a world into square regions, each keyed by its column and row."""

    world: World
    wanted_side: int = 0
    chunk: int = 0

    @cached_property
    def side(self) -> int:
        """A region's side in tiles: as wanted, or else about 1024 quads in whole chunks."""
        usual = min(max(_REGION_QUADS // self.world.settings.resolution, 2), 32)
        chunk = self.chunk or 1
        return self.wanted_side or (max(usual // chunk, 1) * chunk if chunk <= 64 else usual)

    @cached_property
    def keys(self) -> list[TileKey]:
        columns, rows = (-(-count // self.side) for count in (self.world.columns, self.world.rows))
        return [(x, y) for y in range(rows) for x in range(columns)]

    def region(self, key: TileKey, margin: int = 0) -> TileRect:
        """Return a region's tiles, with `margin` more on each side where the map has them."""
        x, y, world = key[0] * self.side, key[1] * self.side, self.world
        columns, rows = min(self.side, world.columns - x), min(self.side, world.rows - y)
        return TileRect(x, y, columns, rows, world.settings.resolution).widened(margin, world)

    def window(self, key: TileKey) -> TileRect:
        """Return the tiles that are carved for a region: its own and a wide margin."""
        return self.region(key, _MARGIN_TILES)

    def near(self, key: TileKey) -> list[TileKey]:
        """Return the keys of a region and of its neighbours."""
        last = self.keys[-1]
        return [(x, y) for x, y in sorted(around([key])) if 0 <= x <= last[0] and 0 <= y <= last[1]]


def region_grids(layout: RegionLayout, key: TileKey, coarse: CoarsePass | None) -> Array:
    """Return (layers, rows, columns) over the region and a tile around it: heights, then water."""
    kept = layout.region(key, 1)
    rect = layout.window(key) if coarse else kept
    land = finish(build(layout.world, part=(rect, coarse))).land.part(kept)
    return np.array([land.heights, *(land.water or ())], np.float32)


def _fade_weight(axis: Array, start: int, end: int, last: int) -> Array:
    """Return a region's weight along one axis. Neighbours' weights add up to 1.

    It is a smoothstep across each border, except at the map's edge.
    """
    ones = np.ones_like(axis)
    rising = smoothstep(start - FADE_TILES, start + FADE_TILES, axis) if start else ones
    return rising - (smoothstep(end - FADE_TILES, end + FADE_TILES, axis) if end < last else 0)


def faded(layout: RegionLayout, key: TileKey, carved: Mapping[TileKey, Array]) -> Array:
    """Return the region's grids cross-faded with its neighbours', equal where they overlap."""
    world, own = layout.world, layout.region(key, 1)
    total = np.zeros((len(carved[key]), *own.shape))
    for other in layout.near(key):
        core, theirs = layout.region(other), layout.region(other, 1)
        both = own.shared_with(theirs)
        across = _fade_weight(both.grid.x, core.x, core.x + core.columns, world.columns)
        down = _fade_weight(both.grid.y, core.y, core.y + core.rows, world.rows)
        weight = down[:, None] * across
        total[:, *own.window(both)] += carved[other][:, *theirs.window(both)] * weight
    return total.astype(np.float32)
