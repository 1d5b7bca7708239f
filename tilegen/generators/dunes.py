"""Dunes across the wind: a long windward back, a sharp crest and a steep slip face.

The shape is a formula of our own, tuned by eye. No sand transport is simulated.
"""

import math

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..numerics.noise import derive_seed, fill_range, fractal, noise
from ..numerics.sample_grid import SampleGrid
from ..option import Option, share_option
from .contract import Generator, Parameters, wavelength_option

_SLIP_FACE = 0.27
"""The slip face's share of a dune's length."""


def _train(grid: SampleGrid, seed: int, wavelength: float, wind: float, broken: float) -> Array:
    """Return the heights, from 0 to about 1, of one set of parallel, winding dunes.

    The phase p is the fractional part of (distance downwind / wavelength + noise). With s the slip
    face's share and b = min(p / (1 - s), 1), the profile is

        min(b² (2.2 - 1.2 b), (1 - p) / s)

    Slower noise scales it. `wind` is the bearing that the wind blows from, in degrees.
    """
    bearing = math.radians(wind)
    downwind = grid.y[:, None] * math.cos(bearing) - grid.x * math.sin(bearing)
    winding = 0.36 * fractal(grid, seed, 6.5 * wavelength, 3, 0.42)
    waves = downwind / wavelength + winding
    phase = (waves - np.floor(waves)).astype(np.float32)
    size: Array | float = 1.0
    if broken:
        # Each row swells into crescents at places of its own, and their horns point downwind.
        across = grid.y[:, None] * math.sin(bearing) + grid.x * math.cos(bearing)
        swell = 3.1 * across / wavelength + 2.4 * np.floor(waves) ** 2
        swell = np.sin(swell + 1.5 * noise(grid, 3.1 * wavelength, seed + 2)).astype(np.float32)
        size = 1 - broken * (0.5 - 0.5 * swell) ** 1.5
        phase = np.clip((phase - 0.62 * (1 - size)) / (0.38 + 0.4 * size * size), 0, 1)
    back = np.minimum(phase / (1 - _SLIP_FACE), 1)
    profile = np.minimum(back * back * (2.2 - 1.2 * back), (1 - phase) / _SLIP_FACE)
    return size * profile * (0.6 + 0.45 * fill_range(1.4 * noise(grid, 3.3 * wavelength, seed + 1)))


def relief(grid: SampleGrid, seed: int, parameters: Parameters) -> Array:
    """Return two sets of dunes, 16 degrees apart, with noise choosing which prevails where."""
    wavelength, wind, broken = parameters["wavelength"], parameters["wind"], parameters["crescents"]
    # Where two sets cross, crests fork and end as real ones do.
    first = _train(grid, derive_seed(seed, 1), wavelength, wind + 7, broken)
    second = _train(grid, derive_seed(seed, 2), wavelength * 0.83, wind - 9, broken)
    share = smoothstep(-0.9, 0.9, noise(grid, 6 * wavelength, derive_seed(seed, 3)))
    sand = np.maximum(first * np.minimum(2 * share, 1), second * np.minimum(2 - 2 * share, 1))
    if broken:
        # Small dunes ride on the large ones, and all of them on slow swells of sand.
        small = _train(grid, derive_seed(seed, 4), wavelength * 0.31, wind + 24, broken)
        slow_noise = fractal(grid, derive_seed(seed, 5), 4.7 * wavelength, 2)
        swells = 0.5 + 0.5 * fill_range(1.5 * slow_noise)
        sand += broken * (0.12 * small * (1 - sand) + 0.45 * swells - 0.55 * sand * (1 - swells))
        sand *= 1 - 0.18 * broken
    return np.minimum(1.9 * sand - 0.85, 1)


DUNES = Generator(
    "dunes",
    "Winding dunes with slip faces",
    relief,
    (
        wavelength_option(0.37, "Distance between crests"),
        Option("wind", float, 305.0, "Where it blows from: 0 is north, 90 east", "degrees", 0, 360),
        share_option("crescents", 0.0, "How far the ridges break up into crescents of many sizes"),
    ),
    keeps_hollows=True,
    has_edges=True,
)
