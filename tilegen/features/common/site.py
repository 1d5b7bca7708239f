"""The base ground and its water, read where a plan asks for them."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from ...geometry.tile_rect import TileRect
from ...land.landscape import Land
from ...maps.world import World
from ...numerics.arrays import Array, TileKey
from ...numerics.filters import bilinear_at

Grids = tuple[Array, Array | float]
ReadGround = Callable[[TileRect], Grids]
_KEPT_VERTICES = 20_000_000
"""The size of the cache of blocks."""


def compute_water_heights(world: World, heights: Array, depth: Array | float) -> Array:
    """Return the height of the sea, lake or river over each vertex; -inf where it is dry."""
    inland = np.where(np.asarray(depth) > 0, heights + depth, -np.inf)
    return np.maximum(inland, np.where(heights <= world.sea, world.sea, -np.inf)).astype(np.float32)


@dataclass(frozen=True)
class Surroundings:
    """What a village needs to know, beyond the maps and the ground."""

    held: Set[TileKey] = frozenset()
    """The tiles whose items cannot change."""
    measure: Callable[[str, str | None], Sequence[tuple[float, float]]] = lambda name, library: ()
    """Returns the length and depth of each model in an object or a collection of the user's."""


class Site:
    """Reads the map in square blocks of `side` tiles, so that a road need not read all of it.

    `read` returns the heights and the depths of inland water over a rectangle.
    """

    def __init__(
        self, world: World, read: ReadGround, side: int, base: "Site | None" = None
    ) -> None:
        self.world, self._side, self._base = world, side, base
        self.cell = world.settings.tile_size / world.settings.resolution
        self.width, self.depth = np.multiply(world.extent, world.settings.tile_size).tolist()
        self.box = np.array([0, self.width, -self.depth, 0])
        """The map's west, east, south and north."""
        kept = max(_KEPT_VERTICES // (side * world.settings.resolution) ** 2, 4)
        self._read = lru_cache(kept)(read)
        self._block = lru_cache(kept)(self._read_block)

    @property
    def base(self) -> "Site":
        """The same site without any works."""
        return self._base or self

    def regrade(self, grade: Callable[[TileRect, Array, Array | float], Grids]) -> "Site":
        """Return a site whose heights and depths are what `grade` makes of this one's."""
        return Site(self.world, lambda rect: grade(rect, *self._read(rect)), self._side, self)

    @classmethod
    def from_land(cls, world: World, land: Land) -> "Site":
        """Return the site of a whole map's land."""
        grids = land.heights, land.water.depth if land.water else 0.0
        return cls(world, lambda _: grids, max(world.level.shape))

    def _read_block(self, key: TileKey) -> tuple[Array, Array]:
        """Return the ground's height at each vertex, and the highest water in each quad."""
        world, x, y = self.world, key[0] * self._side, key[1] * self._side
        columns, rows = min(self._side, world.columns - x), min(self._side, world.rows - y)
        heights, depth = self._read(TileRect(x, y, columns, rows, world.settings.resolution))
        water = compute_water_heights(world, heights, depth)
        over_quads = np.maximum(water[1:], water[:-1])
        return heights, np.maximum(over_quads[:, 1:], over_quads[:, :-1])

    def contains(self, places: Array) -> Array:
        x, y = places.real, -places.imag
        return (x >= 0) & (x <= self.width) & (y >= 0) & (y <= self.depth)

    def clip(self, places: Array) -> Array:
        """Return the nearest places on the map."""
        return places.real.clip(0, self.width) + 1j * places.imag.clip(-self.depth, 0)

    def read_grid(self, columns: Array, rows: Array) -> tuple[Array, Array]:
        """Return the ground's heights at these rising indices of quads, and the highest water
        between each and the next.
        """
        span = self._side * self.world.settings.resolution
        heights, water = np.empty((2, len(rows), len(columns)), np.float32)
        for row, column in product(np.unique(rows // span), np.unique(columns // span)):
            own, wet = self._block((int(column), int(row)))
            down, across = rows // span == row, columns // span == column
            y, x, at = rows[down] % span, columns[across] % span, np.ix_(down, across)
            wet = np.maximum.reduceat(np.maximum.reduceat(wet, y), x, axis=1)
            heights[at], water[at] = own[y][:, x], wet
        return heights, water

    def read_ground_and_water(self, places: Array) -> tuple[Array, Array]:
        """Return the ground's height, and that of any water in the same quad or else -inf.

        Beyond the map, they are those of its edge.
        """
        span, (rows, columns) = self._side * self.world.settings.resolution, self.world.shape
        x = (places.real.ravel() / self.cell).clip(0, columns - 1.001)
        y = (places.imag.ravel() / -self.cell).clip(0, rows - 1.001)
        blocks = (x // span).astype(int) + (y // span).astype(int) * columns
        order, found = np.argsort(blocks, kind="stable"), np.empty((2, len(x)))
        groups = np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1) if len(x) else []
        for in_block in groups:
            row, column = divmod(int(blocks[in_block[0]]), columns)
            heights, water = self._block((column, row))
            east, south = x[in_block] - column * span, y[in_block] - row * span
            found[0, in_block] = bilinear_at(heights, east, south)
            found[1, in_block] = water[south.astype(int), east.astype(int)]
        return found[0].reshape(places.shape), found[1].reshape(places.shape)

    def read_ground(self, places: Array) -> Array:
        return self.read_ground_and_water(places)[0]
