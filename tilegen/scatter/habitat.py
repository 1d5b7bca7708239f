"""What scatter rules ask about the ground. Places are (n, 2), in tiles east and south."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..erosion.sediment import ATTRIBUTES, SAND, WATER, WATER_SHOWS
from ..geometry.tile_rect import TileRect
from ..look.channels import (
    CLEARANCE,
    CLEARED,
    CUT,
    DRAWN_DEPTH,
    DRAWN_RIVER,
    LAKE_DEPTH,
    LANE,
    MOISTURE,
    PAD,
    RIVER,
    RIVER_DEPTH,
    ROAD,
    TYPE_PREFIX,
)
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, around, marked_keys, smoothstep, strips
from ..numerics.filters import bilinear_at, distances, grow, index_near

_NO_WATER, _LANE_SHOWS = 30_000, 0.25
_RAPIDS_SLOPES = 0.035, 0.11  # of a river's water, from its first stones to all of them


def _mark_rapids(heights: Array, depth: Array, cell: float) -> Array:
    """Return up to 1 in and beside steep rivers, from the fall of their water over four cells."""
    rapids, (rows, columns) = np.zeros_like(heights), np.nonzero(depth > 0)
    down, across = index_near(rows, columns, 2)
    near = down.clip(0, len(depth) - 1), across.clip(0, depth.shape[1] - 1)
    own = heights[rows, columns] + depth[rows, columns]
    water = np.where(depth[near] > 0, heights[near] + depth[near], own[:, None])
    rapids[rows, columns] = smoothstep(*_RAPIDS_SLOPES, np.ptp(water, axis=1) / (4 * cell))
    return rapids


@dataclass(frozen=True)
class Habitat:
    """The ground's heights, types, water and sand, as grids over a rectangle's vertices."""

    rect: TileRect
    tile_size: float
    heights: Array
    weights: dict[int, Array]
    """The types' weights, by type index."""
    wet: Array
    sediment: Array
    """Metres of sand that Erode laid down."""
    cleared: Array
    rapids: Array
    lanes: Array
    cut: Array
    moisture: Array

    @classmethod
    def read(
        cls, world: World, rect: TileRect, heights: Array, layer: Callable[[str], Array]
    ) -> "Habitat":
        """Build a habitat. `layer` returns a named point attribute as a grid over the rectangle."""
        river = (layer(RIVER) > 0.35) | (layer(DRAWN_RIVER) > 0.35)
        wet = (heights <= world.sea) | river | (layer(LAKE_DEPTH) > 0)
        wet |= layer(ATTRIBUTES[WATER]) > WATER_SHOWS[0]
        rapids, size = np.zeros_like(heights), world.settings.tile_size
        if river.any():
            depth = np.maximum(layer(RIVER_DEPTH), layer(DRAWN_DEPTH))
            rapids = _mark_rapids(heights, depth, size / rect.resolution)
            rapids *= grow(np.maximum(layer(ROAD), layer(PAD)), 3) == 0
        weights = {}
        for index in world.types_within(rect.widened(1, world).pixels):
            kind = world.types[index]
            if kind.scatter or kind.is_water:
                weights[index] = layer(TYPE_PREFIX + kind.name)
            if kind.is_water and not world.settings.drainage:  # a lake with no surface
                wet |= (weights[index] > 0.5) & rect.cover(around(marked_keys(world.inland_water)))
        sand, cleared = layer(ATTRIBUTES[SAND]), layer(CLEARED)
        if (cut := layer(CUT) > 0).any():
            cell = size / rect.resolution
            beyond = distances(cut, math.ceil(CLEARANCE / cell) + 1) - 1
            cleared = np.maximum(cleared, CLEARANCE - cell * beyond.astype(np.float32))
        others = rapids, layer(LANE), cut, layer(MOISTURE)
        return cls(rect, size, heights, weights, wet, sand, cleared, *others)

    @property
    def cell(self) -> float:
        return self.tile_size / self.rect.resolution

    def tiles_with(self, grid: Array, least: float, keys: Iterable[TileKey]) -> Array:
        """Return, as (n, 2), those of the tiles where one of the grids anywhere exceeds `least`."""
        rect, most = self.rect, grid
        for count in (rect.rows, rect.columns):
            inner = most[:-1].reshape(count, rect.resolution, -1).max(axis=1)
            most = np.maximum(inner, most[rect.resolution :: rect.resolution]).T
        tiles = np.array(list(keys), int).reshape(-1, 2)
        return tiles[most[tiles[:, 1] - rect.y, tiles[:, 0] - rect.x] > least]

    def _indices(self, places: Array) -> tuple[Array, Array]:
        side = self.rect.resolution
        return (places[:, 0] - self.rect.x) * side, (places[:, 1] - self.rect.y) * side

    def at(self, grid: Array, places: Array) -> Array:
        """Interpolate one of the grids bilinearly at these places."""
        return bilinear_at(grid, *self._indices(places))

    def _quads(self, places: Array) -> tuple[Array, Array, Array]:
        """Return the flat index of each place's north-west vertex, and its offsets in cells."""
        (x, y), (rows, columns) = self._indices(places), self.heights.shape
        column = x.astype(np.intp).clip(0, columns - 2)
        row = y.astype(np.intp).clip(0, rows - 2)
        return row * columns + column, x - column, y - row

    def triangle(self, places: Array) -> tuple[Array, Array]:
        """Return the heights on the mesh's triangles, and their (n, 2) gradients east and south."""
        (first, u, v), columns = self._quads(places), self.heights.shape[1]
        start, east, south, end = (
            self.heights.take(first + step) for step in (0, 1, columns, columns + 1)
        )
        eastward = np.where(u >= v, east - start, end - south)
        southward = end - start - eastward
        rise = np.stack([eastward, southward], axis=-1) / np.float32(self.cell)
        return start + u * eastward + v * southward, rise

    def is_wet(self, places: Array) -> Array:
        """Return whether any corner of each place's quad is wet."""
        first, columns = self._quads(places)[0], self.heights.shape[1]
        corners = [self.wet.take(first + step) for step in (0, 1, columns, columns + 1)]
        return np.any(corners, axis=0)

    def is_off_features(self, places: Array, radius: float) -> Array:
        """Return whether a circle round each place lies clear of roads, pads and bare areas."""
        # Between vertices the distance may be a little too great, most of all at corners.
        return self.at(self.cleared, places) <= max(CLEARANCE - radius - self.cell / 2, 0)

    def is_off_lanes(self, places: Array) -> Array:
        return self.at(self.lanes, places) < _LANE_SHOWS

    @cached_property
    def _water_along_rows(self) -> Array:
        """Each vertex's distance, in cells, to the nearest wet vertex in its own row."""
        index = np.arange(self.wet.shape[1], dtype=np.int32)
        cells = np.empty(self.wet.shape, np.float32)
        for rows in strips(cells.shape):
            wet = self.wet[rows]
            west = np.maximum.accumulate(np.where(wet, index, -_NO_WATER), axis=1)
            east = np.minimum.accumulate(np.where(wet, index, 2 * _NO_WATER)[:, ::-1], axis=1)
            cells[rows] = np.minimum(index - west, east[:, ::-1] - index)
        return cells

    def water_distance(self, places: Array, farthest: float) -> tuple[Array, Array]:
        """Return a lower and an upper bound on each place's distance to water, in metres.

        The search reaches `farthest` metres, but no more than a tile.
        """
        (x, y), (rows, columns) = self._indices(places), self.heights.shape
        column = np.clip(np.rint(x).astype(np.intp), 0, columns - 1)
        row = np.rint(y).astype(np.intp)
        reach = min(int(farthest / self.cell) + 3, self.rect.resolution)
        squared = np.full(len(places), np.inf, np.float32)
        every = np.arange(-reach, reach + 1)[:, None]
        for steps in (every[part] for part in strips((len(every), len(places) + 1))):
            along = self._water_along_rows.take((row + steps).clip(0, rows - 1) * columns + column)
            np.minimum(squared, (along * along + steps * steps).min(axis=0), out=squared)
        cells, off = np.sqrt(squared), np.hypot(x - column, y - row)
        cells[cells > self.rect.resolution] = np.inf  # or it would depend on the rectangle
        # The water's edge lies somewhere between a wet vertex and the next.
        return (cells - off - 1) * self.cell, (cells + off) * self.cell

    def under_cliff(self, places: Array, heights: Array, rise: Array) -> Array:
        """Return how steeply the ground climbs just uphill of each place, from 0 to 1 (a cliff)."""
        uphill = rise / (np.hypot(*rise.T)[:, None] + 1e-6)
        steepest, last, below = np.zeros_like(heights), 0.0, heights
        for distance in (0.03, 0.07, 0.12):
            above = self.at(self.heights, places + uphill * distance)
            steepest = np.maximum(steepest, (above - below) / ((distance - last) * self.tile_size))
            last, below = distance, above
        return smoothstep(0.6, 0.95, steepest)
