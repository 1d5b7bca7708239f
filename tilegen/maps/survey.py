"""A height map with more pixels than tiles, which gives the ground its shape."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import blur, grow
from ..numerics.mirror import Flip, copied
from ..numerics.sample_grid import SampleGrid
from ..numerics.splines import spline
from ..project.settings import Settings
from . import reduce
from .sea import at_sea_level, shelf_depth
from .survey_water import dig_beds, find_sea_level
from .terraces import smoothed

_UNIT_TILES = 1e-4
_OPEN_SEA_SHELVES, _SHELF_TILES = 5, 0.4
_SMOOTH_STEP_SHARE = 0.002  # of a cell's side. Lower steps between greys make no terraces.
_FLAT_SHARE = 0.01  # of the relief around a cell
_RIM = 3  # cells beyond the map, over which the land keeps its slope
_SHARPENINGS = 3  # More would fit the cells better, but ring beside cliffs.


def _average_spline(points: Array) -> Array:
    """Return each cell's mean of the cubic B-spline over these points."""
    for _ in range(2):
        wide = np.pad(points, ((2, 2), (0, 0)), "edge")
        points = ((wide[:-4] + wide[4:] + 76 * (wide[1:-3] + wide[3:-1]) + 230 * points) / 384).T
    return points


def _mark_flats(heights: Array) -> Array:
    """Return a mask of the cells that are level with three neighbours, and so are no summits."""
    near = sliding_window_view(np.pad(heights, 1, "edge"), heights.shape)
    tolerance = _FLAT_SHARE * (grow(heights) + grow(-heights))
    return np.sum([np.abs(e - heights) <= tolerance for row in near for e in row], 0, np.int8) > 3


@dataclass(frozen=True, eq=False)
class Survey:
    heights: Array
    """Each cell's mean in metres. They cover the map evenly, and none is smaller than a quad."""
    level: Array
    """Each tile's level as it was read. Whatever it differs by since then was painted."""
    dispersion: Array
    """Likewise its metres below and above."""
    unit: float
    """The metres that the heights are rounded to, so that they take half the room when stored."""
    wet: Array
    """A mask of the tiles with painted water. Its bed is in the heights already."""
    sea: float | None = None
    """The level of a painted sea."""

    @property
    def density(self) -> float:
        """The cells along a tile's side."""
        return float(np.sqrt(self.heights.size / self.level.size))

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        """The lowest and the highest cell of each tile."""
        rows, columns = self.level.shape
        low, high = (
            reduce.per_tile(e, self.heights, (columns, rows)) for e in (np.minimum, np.maximum)
        )
        return low, high

    @cached_property
    def _spline_points(self) -> Array:
        """The points of the spline that averages to the cells. Theirs would blunt every ridge."""
        points = wanted = np.pad(self.heights, _RIM, "reflect", reflect_type="odd")
        on_flat = grow(_mark_flats(wanted))
        low, high = (
            np.where(on_flat, -grow(-wanted), -np.inf),
            np.where(on_flat, grow(wanted), np.inf),
        )
        for _ in range(_SHARPENINGS):
            points = np.clip(points + (wanted - _average_spline(points)), low, high)
        return points

    def locate(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Return places in tiles as fractional columns and rows of the cells."""
        down, across = np.divide(self.heights.shape, self.level.shape)
        return x * across - 0.5, y * down - 0.5

    def sample(self, grid: SampleGrid) -> Array:
        """Return smooth ground that shows no cell."""
        return spline(self._spline_points, *self.locate(grid.x, grid.y), (-_RIM, -_RIM))

    def mark_other_tiles(self, old: "Survey") -> Array:
        """Return a mask of the tiles with other cells. Cells of another size tell nothing."""
        if (self.heights.shape, self.level.shape) != (old.heights.shape, old.level.shape):
            return np.zeros(self.level.shape, bool)
        rows, columns = self.level.shape
        return reduce.per_tile(np.logical_or, self.heights != old.heights, (columns, rows))

    def make_symmetric(self, flips: Sequence[Flip]) -> "Survey":
        if not flips:
            return self
        heights, level, spread, wet = (
            copied(e, flips) for e in (self.heights, self.level, self.dispersion, self.wet)
        )
        return Survey(heights, level, spread, self.unit, wet, self.sea)


def make_survey(
    metres: Array,
    step: float,
    level: Array,
    dispersion: Array,
    water: Array | None,
    settings: Settings,
) -> Survey:
    """Return the survey of a map in metres, whose values are `step` apart.

    `water` is a mask of the terrain map's water, of any size.
    """
    (rows, columns), size = level.shape, settings.tile_size
    most = columns * settings.resolution, rows * settings.resolution
    across, down = np.minimum(metres.shape[::-1], most).tolist()
    ocean = reduce.area_mean(at_sea_level(metres, settings), (across, down))
    heights = reduce.area_mean(metres, (across, down))
    cell = size * columns / across
    if step > _SMOOTH_STEP_SHARE * cell:
        heights = np.where(ocean > 0.99, heights, smoothed(heights, step))
    if ocean.any():  # maps store the sea as its surface
        is_open = smoothstep(0.5, 1, blur(ocean, _SHELF_TILES * size / cell))
        heights = heights - ocean * shelf_depth(size) * (1 + (_OPEN_SEA_SHELVES - 1) * is_open)
    wet, sea = np.zeros(level.shape, bool), None
    if water is not None and water.any():
        share = reduce.area_mean(water, (across, down))
        sea = find_sea_level(heights, share) if settings.sea_level is None else None
        heights = dig_beds(
            heights, share, cell, settings.sea_level if sea is None else sea, settings
        )
        wet = reduce.area_mean(share, (columns, rows)) > 1e-3
    unit = 2.0 ** math.floor(math.log2(_UNIT_TILES * size))
    heights = (np.rint(heights / unit) * unit).astype(np.float32)
    return Survey(heights, level, dispersion, unit, wet, sea)
