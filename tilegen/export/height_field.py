"""The ground as a height field, sampled on whatever grid an engine wants."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.tile_rect import TileRect
from ..maps.filling import filled_heights
from ..numerics.arrays import Array, translation
from ..numerics.filters import bilinear
from ..query.terrain import Terrain
from ..query.tile_meshes import TiledTerrain
from .insets import mark_cuts
from .job import Job, bounds, tile_names, typed
from .source import Source

_UNTURNED = 1e-6
"""Radians, or a millimetre in a kilometre. Applying a transform leaves less."""


@dataclass(frozen=True, eq=False)
class RasterGrid:
    """The samples of one file, as fractional columns and rows of the ground's own vertices."""

    x: Array
    y: Array
    ending: str = ""

    @classmethod
    def between(cls, first: Any, last: Any, counts: Any, ending: str = "") -> "RasterGrid":
        """Return a grid of `counts` samples from one corner to another. Each is east, south."""
        x, y = (np.linspace(*each) for each in zip(first, last, counts, strict=True))
        return cls(x, y, ending)

    @property
    def size(self) -> list[int]:
        return [len(self.x), len(self.y)]


def find_upright_matrix(source: Source) -> Array | None:
    """Return the terrain's matrix less its rounding errors, or None if it turns or mirrors."""
    linear = source.matrix[:3, :3]
    scales = np.linalg.norm(linear, axis=0)
    if np.abs(linear / scales - np.eye(3)).max() > _UNTURNED:
        return None
    return translation(source.matrix[:3, 3]) @ np.diag([*scales, 1])


class HeightField:
    """The topmost ground in the rectangle around the chosen tiles, in the scene's metres."""

    def __init__(self, job: Job) -> None:
        self.job, self.source, self.rect = job, job.source, job.source.rect
        if (matrix := find_upright_matrix(self.source)) is None:
            raise InputError(
                "The terrain is turned or mirrored, which a height field cannot be. Turn it back "
                "and turn it in the engine, or export gltf, fbx, obj or godot, which keep the turn."
            )
        self.matrix = matrix
        pieces = self.source.pieces(self.rect.keys)
        whole = {key: replace(each, cut=None, inset=None) for key, each in pieces.items()}
        ground = TiledTerrain(whole, self.rect, self.source.world, self.matrix)
        self.origin = np.array(ground.origin)
        self.cell = np.array([ground.cell_size, ground.row_spacing])
        self.holes, self.heights = np.isnan(ground.heights), ground.heights
        self.quads = np.subtract(self.heights.shape[::-1], 1)
        """The number of quads towards the east and towards the south."""
        self.span = self.quads
        """Those that a file covers. What is more than the ground has is filled out with holes."""
        if self.source.region_side and job.settings.target in ("unity", "hterrain"):
            # The last regions are resampled like the others, or there would be a step between.
            most = np.subtract(self.source.world.shape[::-1], 1)
            self.span = np.minimum(self.source.region_side * self.rect.resolution, most)
        if self.holes.any():
            self._fill_holes()
        self._add_cuts()
        self.low, self.high = self._range()
        self.widest = 1.0
        """The most quads between two samples of any file so far."""
        self.errors = [0.0]
        overhanging = [
            key
            for key, piece in pieces.items()
            if not piece.is_on_lattice(key, self.source.world) and piece.overhangs
        ]
        if overhanging:
            job.manifest["overhangs"] = [list(key) for key in sorted(overhanging)]
            job.warnings.append(
                "A height field cannot hold overhangs, so it has only the topmost ground of "
                f"{tile_names(overhanging)}. Export those as meshes"
            )

    def _fill_holes(self) -> None:
        """Give missing ground heights that engines hide, level with its rim to shade that well."""
        least, most = np.nanmin(self.heights), np.nanmax(self.heights)
        self.heights[self.holes] = filled_heights(self.heights)[self.holes].clip(least, most)
        rect = self.rect
        keys = [key for key in rect.keys if self.holes[rect.window(key)][1:-1, 1:-1].any()]
        keys = keys or [key for key in rect.keys if self.holes[rect.window(key)].any()]
        self.job.manifest["holes"] = [list(key) for key in keys]
        self.job.warnings.append(
            f"Ground is missing in {tile_names(keys)}, so the height field has holes there. The "
            ".txt says how to import them"
        )

    def _add_cuts(self) -> None:
        rows, columns = self.holes.shape
        self.holes |= (cut := mark_cuts(self.source, self.rect)[:rows, :columns])
        if keys := [list(key) for key in self.rect.keys if cut[self.rect.window(key)].any()]:
            listed = self.job.manifest.setdefault("holes", [])
            listed += [key for key in keys if key not in listed]

    @property
    def has_holes(self) -> bool:
        return bool(self.holes.any() or (self.span > self.quads).any())

    def find_holes(self, plate: RasterGrid) -> Array:
        """Return a mask of the samples that lie within a quad of which a corner is missing."""
        ends = np.where(self.span > self.quads, self.quads + 1e-6, np.inf)
        beyond = (plate.x > ends[0]) | (plate.y > ends[1])[:, None]
        if not self.holes.any():
            return beyond
        x, y = np.minimum(plate.x, self.quads[0]), np.minimum(plate.y, self.quads[1])
        return beyond | (bilinear(self.holes.astype(np.float32), x, y) > 1e-6)

    def write_holes(self, plate: RasterGrid) -> dict[str, str]:
        """Write a picture that is white in the holes, if there are any, and return its entry."""
        if not self.has_holes:
            return {}
        pixels = self.find_holes(plate) * np.uint8(255)
        return {"holes": self.job.folder.write_png(f"_holes{plate.ending}.png", pixels)}

    def _range(self) -> tuple[float, float]:
        """Return the bottom and top of the height range that 16-bit files span, in metres.

        An end that is not pinned is rounded outwards to whole metres, which are easy to type.
        """
        settings, least, most = self.job.settings, self.heights.min(), self.heights.max()
        low = math.floor(least) if settings.low is None else settings.low
        high = max(math.floor(most), low) + 1 if settings.high is None else settings.high
        if low > least + 1e-4 or high < most - 1e-4 or low >= high:
            raise InputError(
                f"The ground lies from {least:.2f} to {most:.2f} m, but the height range is pinned "
                f"to {typed(low)} to {typed(high)} m. Widen export.low and export.high, "
                "or unset them."
            )
        return low, high

    @property
    def sea(self) -> float:
        """The sea's height in the scene, or minus infinity if there is no sea."""
        return float(self.source.world.sea * self.matrix[2, 2] + self.matrix[2, 3])

    @property
    def wanted_quads(self) -> Array:
        """The number of quads east and south that `export.size` asks for."""
        size = self.job.settings.size
        share = max(size - 1, 1) / self.span.max() if size else 1
        return np.maximum(np.round(self.span * share), 1).astype(int)

    def enough_quads(self, fitted: Array | int) -> Array:
        """Return how many quads to ask of an engine that would fit `fitted` quads to the ground.

        If its samples would miss our vertices and `export.size` is not set, a small height field is
        oversampled: by a whole factor of up to 8, to at most 1,024 quads.
        """
        if self.job.settings.size or not (fitted % self.span).any():
            return self.wanted_quads
        return self.span * int(np.clip(1024 // self.span.max(), 1, 8))

    def make_grid(self, counts: Any) -> RasterGrid:
        """Return a raster grid of `counts` samples, east and south, over all of the ground."""
        return RasterGrid.between((0, 0), self.span, counts)

    def _sampled(self, plate: RasterGrid) -> Array:
        """Return the heights on a raster grid, interpolated where it lies between vertices."""
        x, y = np.minimum(plate.x, self.quads[0]), np.minimum(plate.y, self.quads[1])
        if not (plate.x % 1).any() and not (plate.y % 1).any():
            return self.heights[np.ix_(y.astype(int), x.astype(int))]
        cell = self.source.world.settings.tile_size / self.rect.resolution * self.matrix[2, 2]
        ground, x, y = Terrain(self.heights, cell), x * cell, y * -cell
        return np.concatenate(
            [ground.elevation(x, rows[:, None]) for rows in np.array_split(y, len(y) // 256 + 1)]
        )

    def sample(self, plate: RasterGrid) -> tuple[Array, dict[str, Any]]:
        """Return the heights on a raster grid, and its entry in the manifest.

        The entry's resampling error, in metres, compares our vertices with a bilinear interpolation
        of the samples. Its maximum is also appended to `errors`.
        """
        heights = self._sampled(plate)
        self.widest = max(self.widest, float((self.spacing(plate) / self.cell).max()))
        # An engine's ground is farthest from ours at our vertices.
        x, y = (
            np.arange(math.ceil(own[0]), math.floor(min(own[-1], end)) + 1)
            for own, end in zip((plate.x, plate.y), self.quads, strict=True)
        )
        columns = np.interp(x, plate.x, np.arange(len(plate.x)))
        rows = np.interp(y, plate.y, np.arange(len(plate.y)))
        apart = np.abs(bilinear(heights, columns, rows) - self.heights[np.ix_(y, x)])
        self.errors.append(float(apart.max()))
        west, north, east, south = self.edges(plate)
        corners = np.array([[west, south, heights.min()], [east, north, heights.max()]])
        return heights, {
            "name": self.job.folder.stem + plate.ending,
            "size": plate.size,
            "spacing": self.spacing(plate).tolist(),
            "bounds": bounds(corners),
            "resampling_error": {
                "max": round(float(apart.max()), 4),
                "rms": round(float(np.sqrt(np.mean(apart**2))), 4),
            },
        }

    def edges(self, plate: RasterGrid) -> list[float]:
        """Return a raster grid's west, north, east and south edges, in the scene."""
        ends = np.array([[plate.x[0], -plate.y[0]], [plate.x[-1], -plate.y[-1]]])
        return (self.origin + ends * self.cell).ravel().tolist()

    def spacing(self, plate: RasterGrid) -> Array:
        """Return the metres between a raster grid's columns, and between its rows."""
        return self.cell * [np.ptp(own) / (len(own) - 1) for own in (plate.x, plate.y)]

    def steps(self, heights: Array, full: int) -> Array:
        """Encode heights as little-endian 16-bit values.

        value = round(full * (height - low) / (high - low)), clipped to 65535. So `full` stands for
        the top of the range: 65535 in plain height maps, and 65536 for Unity and Unreal.
        """
        share = (heights - self.low) / (self.high - self.low)
        return np.clip(np.round(share * full), 0, 65535).astype("<u2")

    def layer(self, plate: RasterGrid, name: str) -> Array:
        """Return one of `Source.layer` on a raster grid."""
        rect, x, y = self.part(plate)
        if (values := self.source.layer(name, rect)).any():
            return bilinear(values, x, y)
        return np.zeros((len(y), len(x), values.shape[2]), np.float32)

    def part(self, plate: RasterGrid) -> tuple[TileRect, Array, Array]:
        """Return the tiles under a raster grid, and its x and y among their vertices."""
        rect, side = self.rect, self.rect.resolution
        first = np.array([plate.x[0], plate.y[0]]) // side
        last = np.ceil(np.minimum([plate.x[-1], plate.y[-1]], self.quads) / side)
        (x, y), (columns, rows) = first.astype(int).tolist(), (last - first).astype(int).tolist()
        tiles = TileRect(rect.x + x, rect.y + y, columns, rows, side)
        return tiles, plate.x - x * side, plate.y - y * side
