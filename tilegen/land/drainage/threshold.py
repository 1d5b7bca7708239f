"""Valleys: stream power between straight hillsides, steered to fill the envelope.

The slope law is S = k R (1 + A / a) ** -0.4 / (1 + A / 3), as in `stream_power.py`, but it gives
the ground's own slope, not one above the base level. So both sides of a valley are equally steep,
as real threshold hillslopes are (Burbank et al. 1996). The gain k is whatever makes the ground's
local mean what is wanted: the painted level on coarse grids, and on finer ones the mean that the
grid before gave. Schott et al. (2023) steer uplift in a like way. The constants are our own.
"""

import math

import numpy as np

from ...laws.contract import head_area
from ...numerics.arrays import Array, smoothstep, soft_max, soft_min
from ...numerics.filters import blur, cones, padded
from ...numerics.noise import derive_seed, fractal, noise, random_share
from ...numerics.sample_grid import SampleGrid
from .paths import Paths
from .stream_power import CarveDomain, Solver, silt_up

_CONCAVITY, _TRUNK = 0.4, 3.0
_STEERED_DENSITY = 10
"""On grids with fewer cells a tile, the mean and the trunk streams are drawn to the envelope."""
_TRUNK_AREA, _STREAM_CELLS = 0.35, 400


def _grain(grid: SampleGrid, seed: int) -> Array:
    """Return patches of parallel, winding ridges from -1 to 1, as tilted beds and faults give."""
    strike = math.tau * random_share(seed, 16)
    across = (grid.x * math.cos(strike) + grid.y[:, None] * math.sin(strike)).astype(np.float32)
    waves = np.sin(
        across * (math.tau / 1.13) + 4 * fractal(grid, derive_seed(seed, 17), 9.7, 2, 0.25)
    )
    return waves * smoothstep(-0.8, 0.8, noise(grid, 5.3, derive_seed(seed, 18)))


class ThresholdSolver(Solver):
    """Sums hillsides from the streams, and collapses the steps that this leaves along divides."""

    def __init__(self, domain: CarveDomain, seed: int, finest: bool) -> None:
        super().__init__(domain, seed, finest)
        grid, pack = domain.grid, self.catchment.pack
        self.is_steered = 1 / self.cell < _STEERED_DENSITY
        self.mean, self.hillside = (
            pack(domain.steering.mean),
            pack(head_area(domain.steering.spacing)),
        )
        # The grid's edge sinks with the streams that reach it, or it would dam them.
        self.is_held = pack(padded(domain.outlets[1:-1, 1:-1], 1))
        hardness = np.exp(0.22 * fractal(grid, derive_seed(seed, 13), 3.1, 5, 0.7))
        self.steepness = pack(self.cell * domain.max_relief * hardness)
        # Where the painted slope is far more than the relief, valleys can only ride on it.
        tilt = np.hypot(*np.gradient(domain.base_level)) / np.float32(self.cell)
        self.riding = pack(smoothstep(1, 2.5, (tilt + 1e-3) / (domain.max_relief + 1e-6)))
        self._bumps = 0.7 * noise(grid, 3 * self.cell, derive_seed(seed, 15, round(1 / self.cell)))
        if self.is_steered:
            self._bumps += 1.5 * _grain(grid, seed)

    def passes(self, most: int) -> int:
        return min(max(round(120 * self.cell), 2), most)

    def start(self, relief: Array) -> Array:
        """Add bumps of a few cells, from which this grid's own valleys grow."""
        height = np.minimum(3 * relief, self.domain.max_relief) * ~self.domain.outlets
        if self.is_steered:  # so that valleys form in the generator's hollows
            relief = relief + 0.4 * self.domain.steering.landform * (height > 0)
        return relief + 0.04 * min(8 * self.cell, 1) ** 0.9 * np.maximum(height, 0) * self._bumps

    def _beds(self, paths: Paths, streams: Array, area: Array, relief: Array) -> Array:
        """Return the heights, with the streams drawn to the base level and cut through dams."""
        if 1 / self.cell < 2 * _STEERED_DENSITY:
            own, relief = area[streams], relief.copy()
            floor = 0.28 * self.max_relief[streams] * (1 + 1.5 * own) ** -0.7
            relief[streams] += (floor - relief[streams]) * smoothstep(0.15, 0.9, own)
        heights = self.base_level + relief
        if (cut := streams[self.fill_weight[streams] > 0.99]).size:
            heights[cut] = paths.among(cut).lowest_upstream(heights[cut])
        return heights

    def _settled(self, grid: Array, paths: Paths) -> tuple[Array, Array]:
        """Return the steady relief for the paths over a grid of relief, and the drainage area."""
        catchment, max_relief, base_level = self.catchment, self.max_relief, self.base_level
        relief, area = catchment.pack(grid), paths.accumulate(self.rain)
        easing = np.exp(np.log(1 + (area - 0.5 * self.cell**2) / self.hillside) * -_CONCAVITY)
        rise = self.steepness * easing / (1 + area / _TRUNK) * catchment.steps(paths)
        least = min(_STREAM_CELLS * self.cell**2, _TRUNK_AREA * (1 + 3 * self.cell))
        streams = np.flatnonzero((area > least) & ~self.is_held)
        sides, beds = paths.ending_at(streams), self._beds(paths, streams, area, relief)
        under = sides.at_outlet(beds)
        under += sides.sum_from_outlet(self.riding * (base_level - base_level[paths.receiver]))
        wanted: Array = base_level + (self.mean if self.is_steered else relief) - under
        gain = self._gain(np.maximum(wanted, 0.05 * max_relief), sides.sum_from_outlet(rise))
        heights = under + sides.sum_from_outlet(rise * gain)
        settled = soft_min(heights - base_level, 1.25 * max_relief, 0.4 * max_relief)
        settled = soft_max(settled, -0.1 * max_relief, 0.1 * max_relief)
        np.copyto(settled, beds - base_level, where=catchment.is_outlet)
        worked = self.fill_weight * (max_relief > 0)
        silted = silt_up(paths, base_level + settled, 0.1 * rise, self.fill_weight, worked)
        result = catchment.unpack(np.minimum(silted - base_level, 1.4 * max_relief), grid)
        if not self.whole_network:
            result = self._collapsed(result, 1.4 * gain)
        return result, catchment.unpack(area)

    def _gain(self, wanted: Array, found: Array) -> Array:
        """Return the smooth factor that scales the `found` heights to the `wanted` ones."""
        if self.is_steered:
            weighting, reach = self.max_relief * ~self.catchment.is_outlet, 0.6 / self.cell
            wanted, found = (
                self.catchment.pack(blur(self.catchment.unpack(weighting * each), max(reach, 1.5)))
                for each in (wanted, found)
            )
            return (wanted / (found + 1e-9)).clip(0.2, 8)
        return self.block_ratio(wanted, found, lambda a, b: (a / b).clip(0.2, 8))

    def _collapsed(self, relief: Array, gain: Array) -> Array:
        """Lower whatever stands more steeply above its neighbours than the hillsides do."""
        base_level, unpack = self.domain.base_level, self.catchment.unpack
        free = unpack(1 - self.riding)
        heights = base_level + relief
        fall = unpack(self.steepness * gain)
        on_level = -cones(-heights, fall, 2) - heights
        on_base = -cones(-relief, fall, 2) + -relief
        return np.where(self.domain.outlets, relief, relief + on_base + free * (on_level - on_base))

    def advance(self, relief: Array, paths: Paths, passes: int) -> Array:
        settled, area = self._settled(relief, paths)
        is_stream = area > 25 * self.cell**2
        relief = relief + max(0.4, 1.4 / passes) * (settled - relief)
        if self.whole_network:
            return relief
        # Creep must not fill the streams, or the valleys would grow shallower with every grid.
        crept = blur(relief, 0.5 if self.finest else 0.3)
        return np.where(self.domain.outlets | is_stream & (not self.finest), relief, crept)
