"""Carving valleys and ridges with a steady-state stream power law. Noise alone looks crumpled.

Where uplift balances river erosion, U = K A^m S^n, the slope S falls as a power of the drainage
area A: steep near ridges, gentle along large rivers. This module uses, in metres per tile,

    S = k R (1 + A / a) ** -0.4 / (1 + A / 3)

R is the max relief, and a is the area at which a valley begins. The first bracket keeps the slope
finite on ridges, and the second flattens large rivers. This form and its constants are our own.

Summing S up each path from its stream gives a height; routing the water over the new height and
summing again makes the two agree. Doing so on ever finer grids puts small valleys into the sides of
large ones. Tzathas et al. (2024) iterate in a similar way. Cutting valleys into smooth ground
instead would give rivers with no tributaries. S is the ground's own slope, so both sides of a
valley are equally steep, as real threshold hillslopes are (Burbank et al. 1996).

Carving in plain metres would drift from the painted levels. So the gain k is whatever gives the
ground the right local mean: the painted level on coarse grids, and on finer ones the mean that the
grid before gave. Schott et al. (2023) steer uplift in a like way. There is no time step, and mass
is not conserved.
"""

import math
from functools import cached_property

import numpy as np

from ...laws.contract import find_head_area
from ...numerics.arrays import Array, smoothstep, soft_max, soft_min
from ...numerics.filters import blur, coarse_deviation, cones, enlarged, measure_gradient, padded
from ...numerics.noise import random_share
from ...numerics.sample_grid import SampleGrid
from ..patterns import Noise
from .domain import CarveDomain
from .flow import Catchment, make_jitter, silt_up
from .paths import Paths

_CONCAVITY, _LARGE_RIVER_AREA = 0.4, 3.0  # of the slope law above
_HARDNESS, _HARDNESS_SHARE = Noise(13, wavelength=3.1, octaves=5, gain=0.7), 0.22  # varies k
_GAIN_LIMITS, _GAIN_BLUR_TILES, _GAIN_BLUR_CELLS = (0.2, 8), 0.6, 8  # on steered and other grids
_STEERED_DENSITY = 10  # on coarser grids, the mean relief is drawn to the painted level
_WEATHERED_DENSITY = 6  # on finer grids, steps collapse and soil creeps
_ONE_PASS_DENSITY = 40  # the last pass of so fine a grid would only deepen its rills
_PASSES_AT_ONE_TILE = 90  # for cells a tile wide. Smaller cells need fewer, in proportion.
# Shares of the way to the steady state.
_LEAST_RELAXATION, _MOST_RELAXATION, _TOTAL_RELAXATION = 0.4, 0.95, 1.4
_STREAM_AREA, _STREAM_CELLS = 0.35, 400  # a cell that drains more than either is a stream
_BED_SHARE, _BED_DECLINE, _BED_EXPONENT = 0.28, 1.5, -0.7  # a stream's relief over R, by its area
_BED_FADE_AREA = 0.15, 0.9  # between which a stream is drawn to that relief
_RIDING_SLOPE = 1, 2.5  # the painted slope in max reliefs per tile, as valleys begin to ride on it
_LEAST_MEAN_SHARE, _HIGHEST_SHARE = 0.05, 1.4  # of the max relief
_SOFT_TOP_SHARE, _TOP_ROUNDING_SHARE, _SOFT_BOTTOM_SHARE = 1.25, 0.4, 0.1  # of the max relief
_SILT_SLOPE, _COLLAPSE_SLOPE = 0.1, 1.4  # times the law's
_CREEP_CELLS, _FINEST_CREEP_CELLS, _GULLY_CELLS = 0.3, 0.5, 25  # what drains more does not creep
_BUMP_SHARE, _BUMP_NOISE, _BUMP_GRAIN, _GENERATED_SHARE = 0.04, 0.7, 1.5, 0.4  # see `add_bumps`
_GRAIN_SPACING_TILES, _GRAIN_SEED, _GRAIN_PATCHES = 1.13, 16, Noise(18, wavelength=5.3)
_GRAIN_BENDS, _GRAIN_BEND_RADIANS = Noise(17, wavelength=9.7, octaves=2, gain=0.25), 4


def _make_grain(grid: SampleGrid, seed: int) -> Array:
    """Return patches of parallel, winding ridges from -1 to 1, as tilted beds and faults give."""
    strike = math.tau * random_share(seed, _GRAIN_SEED)
    across = (grid.x * math.cos(strike) + grid.y[:, None] * math.sin(strike)).astype(np.float32)
    bends = _GRAIN_BEND_RADIANS * _GRAIN_BENDS.sample(grid, seed)
    ridges = np.sin(across * (math.tau / _GRAIN_SPACING_TILES) + bends)
    return ridges * smoothstep(-0.8, 0.8, _GRAIN_PATCHES.sample(grid, seed))


class StreamPowerSolver:
    """Alternates flow routing and the slope law on one grid, until the two roughly agree.

    The public methods take grids. The attributes are flat lists of the catchment's cells.
    """

    def __init__(self, domain: CarveDomain, seed: int, is_finest: bool) -> None:
        grid, self.catchment = domain.grid, Catchment(domain.outlets)
        self.domain, self.seed, self.is_finest, self.cell = domain, seed, is_finest, grid.cell
        self.is_steered = 1 / self.cell < _STEERED_DENSITY
        self.is_weathered = 1 / self.cell >= _WEATHERED_DENSITY
        self.jitter, pack = make_jitter(grid, seed), self.catchment.pack
        self.base_level, self.max_relief = pack(domain.base_level), pack(domain.max_relief)
        self.fill_weight, self.mean = pack(domain.fill_weight), pack(domain.steering.mean_relief)
        self.rain = pack(np.full(grid.shape, self.cell**2, np.float32) + domain.inflow)
        self.head_area = find_head_area(pack(domain.steering.spacing))
        self.per_breadth = 1 / np.square(pack(domain.steering.breadth))
        # The grid's edge sinks with the streams that reach it, or it would dam them.
        self.is_held = pack(padded(domain.outlets[1:-1, 1:-1], 1))
        hardness = np.exp(_HARDNESS_SHARE * pack(_HARDNESS.sample(grid, seed)))
        self.ridge_rise = self.cell * self.max_relief * hardness
        # Where the painted slope is far more than the relief, valleys can only ride on it.
        tilt = pack(measure_gradient(domain.base_level)) / np.float32(self.cell)
        self.riding = smoothstep(*_RIDING_SLOPE, (tilt + 1e-3) / (self.max_relief + 1e-6))

    def count_passes(self, most: int) -> int:
        """Return how many passes this grid needs. A finer one starts nearer to its answer."""
        if self.is_finest and 1 / self.cell > _ONE_PASS_DENSITY:
            return 1
        return min(max(int(_PASSES_AT_ONE_TILE * self.cell), 2), most)

    def add_bumps(self, relief: Array) -> Array:
        """Return the relief with bumps a few cells wide, from which this grid's valleys grow."""
        domain, pattern = self.domain, Noise(15, wavelength=3 * self.cell)
        bumps = _BUMP_NOISE * pattern.sample(domain.grid, self.seed, round(1 / self.cell))
        height = np.minimum(3 * relief, domain.max_relief) * ~domain.outlets
        if self.is_steered:  # large valleys follow the rock's grain and the generator's hollows
            bumps += _BUMP_GRAIN * _make_grain(domain.grid, self.seed)
            generated = domain.steering.generated / domain.steering.breadth
            relief = relief + _GENERATED_SHARE * generated * (height > 0)
        size = np.minimum((8 * self.cell) ** 0.9 / domain.steering.breadth, 1)
        return relief + _BUMP_SHARE * size * np.maximum(height, 0) * bumps

    def route_water(self, relief: Array) -> Paths:
        heights = self.domain.add_detour(self.domain.base_level + relief)
        return self.catchment.find_paths(heights, self.jitter)

    def run_pass(self, relief: Array, paths: Paths, passes: int) -> Array:
        """Run one pass out of `passes`: move the relief towards its steady state on the paths."""
        steady, area = self._solve_steady_state(relief, paths)
        relaxation = min(max(_LEAST_RELAXATION, _TOTAL_RELAXATION / passes), _MOST_RELAXATION)
        relief = relief + relaxation * (steady - relief)
        if not self.is_weathered:
            return relief
        # Creep must not fill the gullies, or the valleys would grow shallower with every grid.
        is_gully = (area > _GULLY_CELLS * self.cell**2) & (not self.is_finest)
        crept = blur(relief, _FINEST_CREEP_CELLS if self.is_finest else _CREEP_CELLS)
        return np.where(self.domain.outlets | is_gully, relief, crept)

    def _lower_streams(self, paths: Paths, streams: Array, area: Array, relief: Array) -> Array:
        """Return the heights, with the streams drawn to the base level and cut through dams."""
        if 1 / self.cell < 2 * _STEERED_DENSITY:
            area, relief = area[streams], relief.copy()
            bed = _BED_SHARE * self.max_relief[streams] * (1 + _BED_DECLINE * area) ** _BED_EXPONENT
            relief[streams] += (bed - relief[streams]) * smoothstep(*_BED_FADE_AREA, area)
        heights = self.base_level + relief
        if (cut := streams[self.fill_weight[streams] > 0.99]).size:
            heights[cut] = paths.restrict_to(cut).find_lowest_upstream(heights[cut])
        return heights

    def _solve_steady_state(self, old: Array, paths: Paths) -> tuple[Array, Array]:
        """Return as grids the relief that the slope law gives along the paths, and their area."""
        catchment, max_relief, base_level = self.catchment, self.max_relief, self.base_level
        relief, area = catchment.pack(old), paths.accumulate(self.rain)
        easing = np.exp(np.log(1 + (area - 0.5 * self.cell**2) / self.head_area) * -_CONCAVITY)
        steps = catchment.measure_steps(paths)
        usual_area = area * self.per_breadth
        rise = self.ridge_rise * easing / (1 + usual_area / _LARGE_RIVER_AREA) * steps
        stream_area = min(_STREAM_CELLS * self.cell**2, _STREAM_AREA * (1 + 3 * self.cell))
        streams = np.flatnonzero((usual_area > stream_area) & ~self.is_held)
        hillsides = paths.end_at(streams)
        beds = self._lower_streams(paths, streams, usual_area, relief)
        foot = hillsides.take_at_outlet(beds)
        foot += hillsides.sum_from_outlet(self.riding * (base_level - base_level[paths.receiver]))
        wanted: Array = base_level + (self.mean if self.is_steered else relief) - foot
        wanted = np.maximum(wanted, _LEAST_MEAN_SHARE * max_relief)
        gain = self._find_gain(wanted, hillsides.sum_from_outlet(rise))
        relief = foot + hillsides.sum_from_outlet(rise * gain) - base_level
        relief = soft_min(relief, _SOFT_TOP_SHARE * max_relief, _TOP_ROUNDING_SHARE * max_relief)
        relief = soft_max(relief, -_SOFT_BOTTOM_SHARE * max_relief, _SOFT_BOTTOM_SHARE * max_relief)
        np.copyto(relief, beds - base_level, where=catchment.is_outlet)
        silts = self.fill_weight * (max_relief > 0)
        silted = silt_up(paths, base_level + relief, _SILT_SLOPE * rise, self.fill_weight, silts)
        steady = catchment.unpack(np.minimum(silted - base_level, _HIGHEST_SHARE * max_relief), old)
        if self.is_weathered:
            steady = self._collapse_steps(steady, _COLLAPSE_SLOPE * gain)
        return steady, catchment.unpack(area)

    @cached_property
    def _blocks(self) -> tuple[Array, tuple[int, int]]:
        """Each cell's 4 x 4 block, numbered as `enlarged` expects, and the shape of the blocks."""
        rows, columns = (np.arange(count) // 4 + 1 for count in self.catchment.shape)
        shape = int(rows[-1]) + 2, int(columns[-1]) + 2
        return self.catchment.pack(rows[:, None] * shape[1] + columns), shape

    def _find_gain(self, wanted: Array, summed: Array) -> Array:
        """Return the smooth factor k that scales the `summed` heights to the `wanted` ones.

        The means are weighted by the relief, or plains would decide for a mountain among them.
        """
        pack, unpack, both = self.catchment.pack, self.catchment.unpack, (wanted, summed)
        if self.is_steered:
            weight = self.max_relief * ~self.catchment.is_outlet
            reach = max(_GAIN_BLUR_TILES / self.cell, 1.5)
            wanted, summed = (pack(blur(unpack(weight * heights), reach)) for heights in both)
            return (wanted / (summed + 1e-9)).clip(*_GAIN_LIMITS)
        (block, shape), weight = self._blocks, self.max_relief**2 / 16
        sums = (np.bincount(block, weight * h, math.prod(shape)).reshape(shape) for h in both)
        wanted, summed = (blur(blocks, coarse_deviation(_GAIN_BLUR_CELLS)) for blocks in sums)
        return pack(enlarged((wanted / (summed + 1e-6)).clip(*_GAIN_LIMITS), self.catchment.shape))

    def _collapse_steps(self, relief: Array, gain: Array) -> Array:
        """Lower whatever is steeper than the hillsides, as divides between two valleys can be."""
        heights, unpack = self.domain.base_level + relief, self.catchment.unpack
        max_step = unpack(self.ridge_rise * gain)
        # The relief alone counts for valleys that ride on a steep slope.
        by_heights, by_relief = (-cones(-own, max_step, 2) - own for own in (heights, relief))
        collapsed = relief + by_relief + unpack(1 - self.riding) * (by_heights - by_relief)
        return np.where(self.domain.outlets, relief, collapsed)
