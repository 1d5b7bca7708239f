"""Rectangles of tiles, and the grids of vertices over them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..numerics.sample_grid import SampleGrid
from .seams import Tiles

_BLOCK_VERTICES = 256
"""Arrays of this side stay in the processor's cache."""


@dataclass(frozen=True)
class TileRect:
    """A rectangle of tiles from the north-west tile (x, y), with `resolution` quads a tile side."""

    x: int
    y: int
    columns: int
    rows: int
    resolution: int

    @classmethod
    def of(cls, world: World) -> "TileRect":
        """Return the rectangle of the whole world."""
        return cls(0, 0, world.columns, world.rows, world.settings.resolution)

    @classmethod
    def enclosing(cls, keys: Iterable[TileKey], resolution: int) -> "TileRect":
        xs, ys = zip(*keys, strict=True)
        return cls(min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1, resolution)

    @property
    def shape(self) -> tuple[int, int]:
        """The (rows, columns) of its vertices. Neighbouring tiles share their border's."""
        return self.rows * self.resolution + 1, self.columns * self.resolution + 1

    @property
    def keys(self) -> list[TileKey]:
        return [(self.x + x, self.y + y) for y in range(self.rows) for x in range(self.columns)]

    @property
    def grid(self) -> SampleGrid:
        """The positions of its vertices."""
        x = (self.x * self.resolution + np.arange(self.shape[1])) / self.resolution
        y = (self.y * self.resolution + np.arange(self.shape[0])) / self.resolution
        return SampleGrid(x, y, 1 / self.resolution)

    @property
    def pixels(self) -> tuple[slice, slice]:
        """The window of its tiles in the maps, which have one pixel to a tile."""
        return slice(self.y, self.y + self.rows), slice(self.x, self.x + self.columns)

    def widened(self, tiles: int, world: World) -> "TileRect":
        """Return it with that many more tiles on each side, clipped to the map."""
        west, north = max(self.x - tiles, 0), max(self.y - tiles, 0)
        east = min(self.x + self.columns + tiles, world.columns) - 1
        south = min(self.y + self.rows + tiles, world.rows) - 1
        return TileRect.enclosing([(west, north), (east, south)], self.resolution)

    def shared_with(self, other: "TileRect") -> "TileRect":
        """Return the intersection of two rectangles, which must overlap."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        east = min(self.x + self.columns, other.x + other.columns)
        south = min(self.y + self.rows, other.y + other.rows)
        return TileRect(x, y, east - x, south - y, self.resolution)

    def tile(self, key: TileKey) -> "TileRect":
        return TileRect(*key, 1, 1, self.resolution)

    def window(self, part: "TileRect | TileKey") -> tuple[slice, slice]:
        """Return the slices of this rectangle's vertices that a tile or other part covers."""
        side = self.resolution
        if isinstance(part, TileRect):
            (x, y), (rows, columns) = (part.x, part.y), part.shape
        else:
            (x, y), rows, columns = part, side + 1, side + 1
        top, left = (y - self.y) * side, (x - self.x) * side
        return slice(top, top + rows), slice(left, left + columns)

    def quads(self, key: TileKey) -> tuple[slice, ...]:
        """Return the slices of this rectangle's quads that a tile covers."""
        return tuple(slice(each.start, each.stop - 1) for each in self.window(key))

    def cover(self, keys: Iterable[TileKey]) -> Array:
        """Return a mask of the vertices of these tiles. Tiles outside the rectangle are ignored."""
        covered = np.zeros(self.shape, bool)
        for key in set(keys).intersection(self.keys):
            covered[self.window(key)] = True
        return covered

    def touched_by(self, keys: Iterable[TileKey]) -> Array:
        """Return the same mask as `cover`, plus the vertices shared with tiles just outside."""
        wider = TileRect(self.x - 1, self.y - 1, self.columns + 2, self.rows + 2, self.resolution)
        return wider.cover(keys)[wider.window(self)]

    def blocks(self) -> Iterator["TileRect"]:
        """Yield the rectangle in blocks of whole tiles, sized for the processor's cache."""
        side = max(_BLOCK_VERTICES // self.resolution, 1)
        for y in range(0, self.rows, side):
            for x in range(0, self.columns, side):
                columns, rows = min(side, self.columns - x), min(side, self.rows - y)
                yield TileRect(self.x + x, self.y + y, columns, rows, self.resolution)


def filled_out(grid: Array, side: int) -> Array:
    """Pad a tile's grid to side x side by repeating its south and east edges.

    The last tiles of a direct map can be smaller, and this lets them be treated as full ones.
    """
    if grid.shape[:2] == (side, side):
        return grid
    more = [(0, side - grid.shape[0]), (0, side - grid.shape[1])] + [(0, 0)] * (grid.ndim - 2)
    return np.pad(grid, more, "edge")


@lru_cache(maxsize=2)
def _level_points(side: int, tile_size: float) -> Array:
    steps = np.linspace(-tile_size / 2, tile_size / 2, side)
    points = np.zeros((side, side, 3), np.float32)
    points[..., 0], points[..., 1] = steps, -steps[:, None]
    return points


def local_points(heights: Array, tile_size: float) -> Array:
    """Return a tile's (n, n, 3) vertices relative to its centre, north row first."""
    points = _level_points(len(heights), tile_size).copy()
    points[..., 2] = heights
    return points


def tile_name(key: TileKey) -> str:
    return f"tile_x{key[0]:02d}_y{key[1]:02d}"


def tile_centre(key: TileKey, tile_size: float) -> tuple[float, float, float]:
    """Return a tile's centre in metres. Rows run south, so y is negative."""
    return (key[0] + 0.5) * tile_size, -(key[1] + 0.5) * tile_size, 0.0


def assemble(tiles: Tiles, rect: TileRect) -> Array:
    """Join the tiles that lie in the rectangle into one grid, with 0 where a tile is missing."""
    first = next(iter(tiles.values()))
    grid = np.zeros(rect.shape + first.shape[2:], first.dtype)
    for key in rect.keys:
        if key in tiles:
            grid[rect.window(key)] = tiles[key]
    return grid
