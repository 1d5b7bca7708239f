"""The interface that every hillslope law implements.

A law reshapes ground that the stream power solver has cut. Its formulas are our own, tuned by eye.
It names its main heights and lengths, and leaves the weights that mix its terms in the formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import blur, measure_gradient
from ..numerics.noise import derive_seed, fractal
from ..numerics.sample_grid import SampleGrid
from ..steps import Progress, Steps

CARVING = "Carving valleys"
_HEAD_AREA_SHARE = 0.12  # of the square of the valleys' spacing
_MEAN_TILES, _MOST_MEAN_GAIN = 0.6, 1.5
_NOISE_SEED = 61
_RILL_DEPTH_SPACINGS, _ROUGHEST = 0.07, 0.6


@dataclass(frozen=True)
class Hillsides:
    """Ground that one river network has cut. Heights are in metres, and lengths in tiles."""

    grid: SampleGrid
    seed: int
    tile_size: float
    scale: float  # the factor on all of a law's lengths, which are written for tiles of 256 m
    heights: Array
    base_level: Array  # the smooth surface of the largest valleys' floors
    max_relief: Array  # how far above that the ridges may rise. The laws call it the relief.
    dispersion: Array  # the whole painted range, with what the generator and painted slope take
    area: Array  # square tiles that drain through each point
    spacing: Array  # the distance between the smallest valleys
    breadth: Array  # how many times wider that is than on tiles of 256 m that are all cut up
    softness: Array

    @property
    def cell(self) -> float:
        """A cell's side, in the tiles that the laws are written for."""
        return self.grid.cell / self.scale

    @cached_property
    def order(self) -> Array:
        """The size of the stream at each point: log(area / the area at which a valley begins)."""
        return np.log(self.area / find_head_area(self.spacing))

    @cached_property
    def steepness(self) -> Array:
        """The relief over the tile's side: about 0.04 on plains, and 0.8 in mountains."""
        return self.max_relief / np.float32(self.tile_size * self.scale)

    @cached_property
    def roughness(self) -> Array:
        """The relief that small forms are shares of. Past a limit they would be spikes and pits."""
        return np.minimum(self.max_relief, np.float32(_ROUGHEST * self.tile_size * self.scale))

    def cut_rills(self, share: Array | float) -> Array:
        """Return the depths of the rills that run down slopes which are too broad for valleys.

        They are a `share` of the relief deep, but never so deep that they would be wrinkles.
        """
        order = self.order + 2 * np.log(self.breadth)
        deepest = _RILL_DEPTH_SPACINGS * self.tile_size * self.spacing / self.breadth
        depth = np.minimum(share * self.max_relief, deepest) * smoothstep(1, 1.8, self.breadth)
        patchy = np.exp(0.45 * self.make_noise(9, wavelength=0.9, octaves=2))
        return depth * patchy * blur(smoothstep(-1.5, 2, order), 0.9)

    def blur(self, values: Array, tiles: float) -> Array:
        """Blur by a standard deviation in tiles."""
        return blur(values, tiles / self.cell)

    def restore_mean(self, heights: Array) -> Array:
        """Return the heights, scaled above the base level to the ground's old local mean."""
        old, new = (np.maximum(ground - self.base_level, 0) for ground in (self.heights, heights))
        gain = (self.blur(old, _MEAN_TILES) + 1e-6) / (self.blur(new, _MEAN_TILES) + 1e-6)
        return heights + new * (np.minimum(gain, _MOST_MEAN_GAIN) - 1)

    def remove_valleys(self, tiles: float) -> Array:
        """Return the ground with its valleys blurred away, and the base level's own shape kept."""
        return self.base_level + self.blur(self.heights - self.base_level, tiles)

    def measure_slope(self, heights: Array) -> Array:
        """Return the rise over the run."""
        return measure_gradient(heights) / np.float32(self.grid.cell * self.tile_size)

    def make_noise(self, key: int, wavelength: float, octaves: int = 1, gain: float = 0.5) -> Array:
        """Return noise of standard deviation 1. Each `key` gives another pattern."""
        seed = derive_seed(self.seed, _NOISE_SEED, key)
        return fractal(self.grid, seed, wavelength * self.scale, octaves, gain)


def find_head_area(spacing: Array) -> Array:
    """Return the drainage area at which a valley begins, for valleys this far apart."""
    return _HEAD_AREA_SHARE * spacing * spacing


@dataclass(frozen=True)
class Law:
    """How the ground rises from the streams.

    `shape(hillsides)` returns new heights. It leaves the larger streams near their heights, so that
    they still run through every type, and changes nothing where `max_relief` is 0. A slow one
    is written in steps, so that Esc is heard.
    """

    name: str
    help: str
    shape: Callable[[Hillsides], Array | Steps[Array]]
    valley_spacing: float  # metres between its smallest valleys, unless the type says otherwise
    flood_plains: float = 1.0  # multiplies the width of its valley floors
    creep: float = 0.0  # 0 to 1: how far its streams ignore small ribs, and run in smooth curves
    broadening: float = 1.3  # by how many times more its valleys lie apart on the smoothest slopes
    pool_depth: float = 0.0  # hollows deeper than this share of its relief hold water; at 0, none

    def apply_to(self, ground: Hillsides) -> Steps[Array]:
        """Run `shape` in steps, whether or not it is written in them."""
        yield Progress(CARVING, 0)
        shaped = self.shape(ground)
        return shaped if isinstance(shaped, np.ndarray) else (yield from shaped)
