"""The finished ground of some tiles, with the lattice on which hollows are sampled in it."""

import zlib
from collections.abc import Mapping, Set
from functools import cached_property

import numpy as np

from ...geometry.symmetry import flips
from ...geometry.tile_rect import TileRect
from ...look.channels import (
    CUT,
    DRAWN_DEPTH,
    HOLLOWED,
    LAKE_DEPTH,
    PAD,
    PAINTED_HOLE,
    RIVER_DEPTH,
    ROAD,
)
from ...maps.world import World
from ...numerics.arrays import Array, TileKey
from ...numerics.filters import grow
from ...query.terrain import Terrain
from ...query.tile_meshes import TileMesh, lattice

_SHORE_RINGS = 2
"""Water's surface reaches one vertex into its bank, and a cut takes the quads on all sides."""


class Ground:
    """Grids over a rectangle's vertices. Where no tile is, the points are NaN and all is rock.

    The tiles are grids. The `frozen` ones cannot be cut, but keep the `CUT` that they have.
    """

    def __init__(
        self,
        world: World,
        rect: TileRect,
        tiles: Mapping[TileKey, TileMesh],
        frozen: Set[TileKey],
        step: float,
    ) -> None:
        self.world, self.rect, self.cell = world, rect, world.settings.tile_size / rect.resolution
        self.x, self.y = lattice(rect, world)
        self.parts = max(round(self.cell / step), 2)
        """The lattice's cells along a quad. With two, each is nearer to one end."""
        self.across, self.up = self.cell / self.parts, step
        """The metres between two columns of samples, and between two samples in one."""
        self.points = np.full((len(self.y), len(self.x), 3), np.nan)
        for key, tile in tiles.items():
            self.points[rect.window(key)] = tile.points

        def read(name: str, keys: Set[TileKey] = tiles.keys()) -> Array:
            whole = np.zeros(self.points.shape[:2], np.float32)
            for key in keys:
                if (own := tiles[key].layer(name)) is not None:
                    window = whole[rect.window(key)]
                    np.fmax(window, own[:, 0].reshape(window.shape), out=window)
            return whole

        self.paint, self.kept = read(PAINTED_HOLE), read(CUT, frozen & tiles.keys()) > 0.5
        is_held = rect.cover(set(rect.keys) - (tiles.keys() - frozen))
        self.is_free = ~is_held[: len(self.y), : len(self.x)]
        self.is_hollowed = self.is_free & (read(HOLLOWED) > 0)
        """Where a drawn feature may cut it. A tile that was locked at the time has no such mark."""
        self.paved = np.maximum(read(ROAD), read(PAD))
        is_wet = read(LAKE_DEPTH) + read(RIVER_DEPTH) + read(DRAWN_DEPTH) > 0
        self.is_shore = grow(is_wet & (self.points[..., 2] > world.sea), _SHORE_RINGS - 1)

    def compute_stamp(self) -> object:
        """Return a value that changes when anything does that an inset depends on."""
        masks = self.kept, self.is_free, self.is_hollowed, self.is_shore
        grids: tuple[Array, ...] = self.points, self.paint, self.paved, *masks
        settings = self.world.settings
        sizes = self.rect, self.cell, self.up, settings.seed, settings.symmetry, self.world.extent
        return sizes, *(zlib.crc32(np.ascontiguousarray(each).data) for each in grids)

    @cached_property
    def _terrain(self) -> Terrain:
        terrain = Terrain(self.points[..., 2], self.cell)
        terrain.origin = self.x[0], self.y[0]
        return terrain

    @cached_property
    def _crossed(self) -> Terrain:
        terrain = Terrain(self.points[:, ::-1, 2], self.cell)
        terrain.origin = -self.x[-1], self.y[0]
        return terrain

    def measure(self, places: Array) -> Array:
        """Return the ground's heights; infinite where it is not known."""
        heights = np.asarray(self._terrain.elevation(places.real, places.imag))
        return np.where(np.isnan(heights), np.inf, heights)

    @property
    def last_columns(self) -> tuple[int, int]:
        """The lattice's greatest i, which counts east, and j, which counts south."""
        return (len(self.x) - 1) * self.parts, (len(self.y) - 1) * self.parts

    def find_places(self, i: Array, j: Array) -> Array:
        return self.x[0] + i * self.across + 1j * (self.y[0] - j * self.across)

    def list_columns(self, box: Array) -> tuple[Array, Array]:
        """Return the i and the j within a box of west, east, south and north."""
        spans = (box[:2] - self.x[0]) / self.across, (self.y[0] - box[:1:-1]) / self.across
        i, j = (
            np.arange(max(int(np.ceil(low)), 0), min(int(np.floor(high)), last) + 1)
            for (low, high), last in zip(spans, self.last_columns, strict=True)
        )
        return i, j

    def measure_columns(self, i: Array, j: Array) -> tuple[Array, Array, Array, Array]:
        """Return the ground's height at columns, the least and most beside them, and its slope."""
        i, j = (
            (each + np.array(steps)[:, None]).clip(0, last)
            for each, steps, last in zip(
                (i, j), ((0, 1, -1, 0, 0), (0, 0, 0, 1, -1)), self.last_columns, strict=True
            )
        )
        heights = self.measure(places := self.find_places(i, j))
        near = np.where(np.isfinite(heights), heights, heights[0])
        known = np.nan_to_num(near, posinf=0) * np.isfinite(heights[0])
        slope = np.hypot(known[1] - known[2], known[3] - known[4]) / (2 * self.across)
        if flips(self.world):
            # An image's quads are split along the other diagonal, and it must be cut alike.
            crossed = np.asarray(self._crossed.elevation(-places.real, places.imag))
            near = np.vstack([near, np.where(np.isfinite(crossed + heights), crossed, heights[0])])
        return heights[0], near.min(axis=0), near.max(axis=0), slope

    def fold(self, places: Array) -> Array:
        """Return one place for each place and all of its mirror images, so that they are alike."""
        width, depth = np.multiply(self.world.extent, self.world.settings.tile_size)
        images = (
            np.where(x, width - places.real, places.real)
            + 1j * np.where(y, -depth - places.imag, places.imag)
            for x, y in flips(self.world)
        )
        return np.min([places, *images], axis=0)
