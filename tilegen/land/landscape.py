"""`Land`: stitched ground, with its type weights and water."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.tile_rect import TileRect
from ..numerics.arrays import Array, TileKey
from ..numerics.mirror import Flip, copied, flipped


@dataclass(frozen=True)
class Water:
    """The drainage, rivers and lakes of some land, as grids over its vertices."""

    area: Array  # square tiles that drain through each vertex
    river: Array  # river cover: 1 within a river, one half on its edge, 0 away from it
    lake_depth: Array  # metres; 0 outside lakes
    river_depth: Array  # metres under a river's surface; 0 elsewhere

    def __iter__(self) -> Iterator[Array]:
        return iter((self.area, self.river, self.lake_depth, self.river_depth))

    @property
    def depth(self) -> Array:
        """Metres under a lake or a river. No vertex is in both."""
        return self.lake_depth + self.river_depth

    def keep_surface(self, rise: Array) -> "Water":
        """Return the water over ground that has risen by so many metres, at the same heights."""
        depths = self.lake_depth, self.river_depth
        return Water(self.area, self.river, *(np.maximum(d - rise, 0) * (d > 0) for d in depths))

    def part(self, window: tuple[slice, slice]) -> "Water":
        return Water(*(grid[window] for grid in self))


@dataclass(frozen=True)
class Land:
    """Heights in metres, type weights and water, as grids over a rectangle of tiles."""

    rect: TileRect
    heights: Array
    weights: dict[int, Array]
    """Each type's weight, by type index. Empty if each tile is of its own type alone."""
    water: Water | None = None
    """None without drainage, which alone makes rivers and lakes."""

    def part(self, rect: TileRect) -> "Land":
        """Return the land of a rectangle within this one, as views of the same arrays."""
        window = self.rect.window(rect)
        return self._map_grids(rect, lambda grid: grid[window])

    def _map_grids(self, rect: TileRect, change: Callable[[Array], Array]) -> "Land":
        weights = {index: change(weight) for index, weight in self.weights.items()}
        water = self.water and Water(*map(change, self.water))
        return Land(rect, change(self.heights), weights, water)

    def flip_to(self, rect: TileRect, flip: Flip) -> "Land":
        """Return its mirror image, which lies on that rectangle."""
        return self._map_grids(rect, lambda grid: np.ascontiguousarray(flipped(grid, flip)))

    def make_symmetric(self, flips: Sequence[Flip]) -> "Land":
        """Return it with its original part copied over the images."""
        return self._map_grids(self.rect, lambda grid: copied(grid, flips)) if flips else self

    def overlay(self, other: "Land", where: Array) -> "Land":
        """Return it with another land over the same rectangle in its place, where marked."""
        weights = {
            index: np.where(where, other.weights.get(index, 0), self.weights.get(index, 0)).astype(
                np.float32
            )
            for index in sorted(self.weights.keys() | other.weights.keys())
        }
        pairs = zip(other.water or (), self.water or (), strict=True)
        water = self.water and Water(*(np.where(where, *pair) for pair in pairs))
        return Land(self.rect, np.where(where, other.heights, self.heights), weights, water)

    def copy(self) -> "Land":
        """Return a copy with its own heights and water, for `take_tiles`. Weights are shared."""
        return replace(self, heights=self.heights.copy(), water=deepcopy(self.water))

    def take_tiles(self, other: "Land", keys: list[TileKey]) -> None:
        """Copy these tiles' heights and water from `other`, in place."""
        for key in keys:
            mine, theirs = self.rect.window(key), other.rect.window(key)
            self.heights[mine] = other.heights[theirs]
            if self.water and other.water:
                for grid, given in zip(self.water, other.water, strict=True):
                    grid[mine] = given[theirs]
