"""Summed low-frequency sine waves, with an optional Gaussian envelope and fine noise."""

import math

import numpy as np

from ..numerics.arrays import Array
from ..numerics.noise import derive_seed, fill_range, fractal, random_share
from ..numerics.sample_grid import SampleGrid
from ..option import Option, share_option
from .contract import Generator, Parameters, wavelength_option

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def _summed(grid: SampleGrid, wavelengths: Array, headings: Array, phases: Array) -> Array:
    """Return the sum of plane waves of amplitude 1. Headings and phases are in radians."""
    east = np.outer(math.tau * np.cos(headings) / wavelengths, grid.x) + phases[:, None]
    south = np.outer(math.tau * np.sin(headings) / wavelengths, grid.y)
    # By the angle-sum rule, sines are needed along one row and one column only.
    across = np.concatenate([np.sin(east), np.cos(east)], dtype=np.float32)
    down = np.concatenate([np.cos(south), np.sin(south)], dtype=np.float32)
    return np.einsum("yw,wx->yx", down.T.copy(), across)


def _envelope(grid: SampleGrid, width: float) -> Array:
    """Return the highest of Gaussian bells of height 1, one centred on each painted area.

    A bell's standard deviation is `width` times its area's radius.
    """
    bell = np.zeros(grid.shape, np.float32)
    for area in grid.areas():
        east, south = (
            np.exp(-0.5 * (offset / max(width * area.radius, 1e-6)) ** 2).astype(np.float32)
            for offset in (grid.x - area.x, grid.y - area.y)
        )
        np.maximum(bell, south[:, None] * east, out=bell)
    return bell


def relief(grid: SampleGrid, seed: int, parameters: Parameters) -> Array:
    """Return a sum of N plane waves plus fine noise, squashed into -1..1.

    Wave k has the length `wavelength * (1 - k / (2 N))`, a random phase, and the amplitude sqrt(2 /
    N), so that the sum has variance 1. Headings step by the golden angle, so that no two are
    parallel. With an envelope e, the result h becomes e (1.4 + 0.6 h) - 1.
    """
    count, wavelength = int(parameters["waves"]), parameters["wavelength"]
    waves = []
    for wave in range(count):
        length = wavelength * (1 - 0.5 * wave / count)
        heading = math.tau * random_share(seed) + wave * _GOLDEN_ANGLE
        waves.append((length, heading, math.tau * random_share(seed, wave)))
    total = _summed(grid, *np.array(waves).T) * math.sqrt(2 / count)
    if fine := parameters["noise"]:
        total += fine * fractal(grid, derive_seed(seed, -1), wavelength / 3.1, 6)
    hills = fill_range(total)
    if parameters["envelope"]:
        return _envelope(grid, parameters["envelope"]) * (1.4 + 0.6 * hills) - 1
    return hills


SINES = Generator(
    "sines",
    "Long sine waves from many directions",
    relief,
    (
        wavelength_option(2.63, "Length of the longest wave"),
        Option("waves", int, 7, "Number of waves", low=1, high=64),
        Option(
            "envelope",
            float,
            0.0,
            "Standard deviation of a Gaussian hill over each painted patch; 0 for none",
            "patch radii",
            0,
            10,
        ),
        share_option("noise", 0.15, "Height of fine noise, relative to the waves"),
    ),
)
