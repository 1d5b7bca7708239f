"""The grids that valleys are carved on, from about one cell a tile to the full resolution."""

import math

import numpy as np

from ...geometry.tile_rect import TileRect
from ...numerics.arrays import Array, in_bands
from ...numerics.filters import bilinear_at
from ...numerics.sample_grid import SampleGrid
from ..patterns import Noise

MARGIN = 3  # cells beyond the map on every grid. Rivers end there, so the map's edge is no wall.
_DENSITIES = (1.23, 2.3, 4.4, 8.5, 16.4, 31.6, 61.0, 118.0, 227.0)  # none lines up with the tiles
_LEAST_REFINEMENT = 1.35  # the ratio of the full resolution to the last coarse grid's density
_WARP_CELLS, _WARP_WAVELENGTH_CELLS = 0.45, 3.1  # of the coarser grid


def make_carving_grid(rect: TileRect, density: float, margin: int = MARGIN) -> SampleGrid:
    """Return a grid of `density` cells a tile over the rectangle and `margin` cells around it."""
    x, y = (
        np.arange(math.floor(start * density) - margin, math.ceil(end * density) + margin + 1)
        for start, end in ((rect.x, rect.x + rect.columns), (rect.y, rect.y + rect.rows))
    )
    return SampleGrid(x / density, y / density, 1 / density)


def list_densities(resolution: int) -> list[float]:
    """Return the coarse grids' cells per tile. All resolutions share them, and so their valleys."""
    return [density for density in _DENSITIES if density < resolution / _LEAST_REFINEMENT]


def refine_relief(relief: Array, coarse: SampleGrid, fine: SampleGrid, seed: int) -> Array:
    """Resample the relief to a finer grid, warped a little so that straight valleys wind."""
    warp = Noise(12, wavelength=_WARP_WAVELENGTH_CELLS * coarse.cell)

    def refine_rows(rows: slice) -> list[Array]:
        part = fine.part(rows, np.s_[:])
        x, y = (axis.astype(np.float32) for axis in part.indices_in(coarse))
        east, south = (_WARP_CELLS * warp.sample(part, seed, axis) for axis in (0, 1))
        return [bilinear_at(relief, x + east, y[:, None] + south)]

    return in_bands(fine.shape, refine_rows)[0]
