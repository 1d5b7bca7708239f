"""The endless lattice that diamond-square and midpoint subdivision both refine."""

from collections.abc import Callable

import numpy as np

from ..numerics.arrays import Array
from ..numerics.noise import derive_seed, fill_range, lattice_random, random_share
from ..numerics.sample_grid import SampleGrid
from ..numerics.splines import span, spline
from ..option import Option, share_option
from .contract import Parameters, wavelength_option

Refine = Callable[[Array, Array], Array]
"""(heights, displacements of the finer lattice) -> the finer lattice. Its rim is not used."""

OPTIONS = (
    wavelength_option(1.37, "Side of the first squares"),
    Option("depth", int, 7, "Times that each square is divided", low=0, high=12),
    Option("range", float, 1.0, "First displacement, relative to the corners'", low=0, high=4),
    share_option("decay", 0.5, "Each displacement's range, relative to the one before"),
)


def with_centres(coarse: Array, displacement: Array) -> Array:
    """Return the finer lattice with the old points kept and each square's centre displaced.

    The edges' midpoints are left at 0, for the caller to fill.
    """
    fine = np.zeros_like(displacement)
    fine[::2, ::2] = coarse
    mean = (coarse[:-1, :-1] + coarse[:-1, 1:] + coarse[1:, :-1] + coarse[1:, 1:]) / 4
    fine[1::2, 1::2] = mean + displacement[1::2, 1::2]
    return fine


def subdivide(grid: SampleGrid, seed: int, parameters: Parameters, refine: Refine) -> Array:
    """Return relief made by refining a random lattice up to `depth` times.

    The first heights are uniform in -1..1 and `wavelength` tiles apart. Level k halves the spacing
    and displaces by up to `0.6 * range * decay**k`. It stops early once the lattice is finer than
    the grid, and a cubic B-spline samples the result. The random numbers are hashed from lattice
    coordinates, so only the part under the grid is computed.
    """
    side = parameters["wavelength"]
    # The offsets keep the lattice's creases off the tile grid.
    x, y = grid.x / side + random_share(seed, 1), grid.y / side + random_share(seed, 2)
    columns, rows = span(x, 2), span(y, 2)
    heights = lattice_random(columns, rows, seed)
    for level in range(int(parameters["depth"])):
        if side / 2**level < grid.cell:
            break
        x, y = 2 * x, 2 * y
        columns, rows = (np.arange(2 * old[0], 2 * old[-1] + 1) for old in (columns, rows))
        size = 0.6 * parameters["range"] * parameters["decay"] ** level
        heights = refine(heights, size * lattice_random(columns, rows, derive_seed(seed, level)))
        kept_columns, kept_rows = span(x, 2), span(y, 2)
        heights = heights[np.ix_(kept_rows - rows[0], kept_columns - columns[0])]
        columns, rows = kept_columns, kept_rows
    return fill_range(2.5 * spline(heights, x, y, (int(columns[0]), int(rows[0]))))
