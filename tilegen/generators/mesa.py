"""Table mountains: scree up to a cliff, a bench, a second cliff and a flat cap."""

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..numerics.noise import derive_seed, fractal
from ..numerics.sample_grid import SampleGrid
from ..option import share_option
from .contract import Generator, Parameters, wavelength_option

# The ground's profile from the plain (left) to the middle of a table (right).
_INWARD = (-3.0, -1.3, -0.75, -0.35, -0.08, 0.16, 0.42, 0.62, 0.9, 3.0)
_HEIGHT = (-0.9, -0.85, -0.72, -0.5, -0.22, 0.36, 0.48, 0.88, 0.93, 0.98)


def relief(grid: SampleGrid, seed: int, parameters: Parameters) -> Array:
    """Return a fixed height profile, looked up by how far inside a table each point is.

    That measure is fractal noise + 3 (cover - 0.5), raised at the centre of each painted area and
    lowered towards the type's outline. The profile and constants are our own, tuned by eye.
    """
    wavelength = parameters["wavelength"]
    inward = fractal(grid, seed, wavelength, 5, 0.42) + 3 * (parameters["cover"] - 0.5)
    ragged = 0.35 * fractal(grid, derive_seed(seed, -1), wavelength / 3.1, 4)
    for area in grid.areas():  # so that even a single pixel has its table
        window, distance = grid.near(area, 0.6)
        table = 1.3 - (distance / 0.3) ** 2 + ragged[window]
        inward[window] += np.maximum(table - inward[window], 0) * smoothstep(0.6, 0.45, distance)
    # Make tables end in their own cliffs before the type's weight fades out.
    inward = np.minimum(inward, 3.6 * np.asarray(grid.cover) ** 2 - 2.0 + ragged)
    return np.interp(inward, _INWARD, _HEIGHT).astype(np.float32)


MESA = Generator(
    "mesa",
    "Flat-topped tables with cliffs and scree",
    relief,
    (wavelength_option(1.6), share_option("cover", 0.5, "How much of the ground is table")),
    has_edges=True,
)
