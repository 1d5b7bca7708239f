"""The patterns of noise that make the land uneven. Each module declares those that it uses."""

from typing import NamedTuple

from ..numerics.arrays import Array
from ..numerics.noise import derive_seed, fractal, noise
from ..numerics.sample_grid import SampleGrid


class Noise(NamedTuple):
    """Noise with mean 0 and standard deviation 1. Its `number` tells it from other patterns."""

    number: int
    wavelength: float  # tiles, of the coarsest octave
    octaves: int = 1
    gain: float = 0.5  # each octave's amplitude, as a share of that of the one before

    def sample(self, grid: SampleGrid, seed: int, *version: int) -> Array:
        """Return the noise at the grid's points. Each `version` gives an unrelated pattern."""
        seed = derive_seed(seed, self.number, *version)
        if self.octaves == 1:
            return noise(grid, self.wavelength, seed)
        return fractal(grid, seed, self.wavelength, self.octaves, self.gain)
