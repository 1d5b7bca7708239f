"""Carving valleys and ridges with a steady-state stream power law.

Where uplift balances river erosion, U = K A^m S^n, the slope S falls as a power of the drainage
area A: steep near ridges, gentle along large rivers. `threshold.py` gives our form of that law.

Summing S up each path from its outlet gives a height; routing the water over the new height and
summing again makes the two agree. Doing so on ever finer grids puts small valleys into the sides of
large ones. Tzathas et al. (2024) iterate in a similar way.

The sum is a relief above the base level, scaled to the relief envelope, so painted levels and
dispersion hold whatever the rivers do. There is no time step, and mass is not conserved.

Lengths are in tiles, areas in square tiles, and heights in metres.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from ...numerics.arrays import Array, in_bands
from ...numerics.filters import bilinear, bilinear_at, blur, coarse_deviation, edge_mask, enlarged
from ...numerics.mirror import Flip
from ...numerics.noise import derive_seed, lattice_random, noise
from ...numerics.sample_grid import SampleGrid
from .flow import Catchment, Flow
from .paths import Paths

DENSITIES = (1.23, 2.3, 4.4, 8.5, 16.4, 31.6, 61.0, 118.0, 227.0)
"""Cells per tile of the coarser grids. None lines up with the tiles."""

_WHOLE_NETWORK_DENSITY = 6
"""Below this many cells per tile, the relief is neither collapsed nor blurred."""
NO_POOLS = np.float32(1e9)
"""A pool depth that no hollow has. It is finite so that it can be resampled."""


class Steering(NamedTuple):
    """What the types ask of the valleys, as grids."""

    mean: Array
    """The relief, in metres, that the ground should have on average."""
    landform: Array
    """The metres of the generators' ground that the base level leaves out."""
    spacing: Array
    """The distance between the smallest valleys, in tiles."""
    detour: Array
    """Metres added to the ground when water is routed, so that it goes round dry tiles."""
    pool_depth: Array
    """Hollows deeper than this many metres hold water."""
    painted_water: Array
    """The weight of water that is painted above the sea."""
    trunk: Array
    """Over one half in a drawn river, which takes all the water that reaches it."""

    @property
    def holds_pools(self) -> Array:
        return self.pool_depth < NO_POOLS / 10


@dataclass(frozen=True)
class CarveDomain:
    """What is carved on one grid: `base_level`, plus a relief of up to `max_relief` metres."""

    grid: SampleGrid
    base_level: Array
    max_relief: Array
    outlets: Array
    fill_weight: Array
    """From 0 to 1: how fully hollows silt up. 0 in lakes, craters and dunes."""
    steering: Steering
    inflow: Array | float = 0.0
    """The area beyond the grid that drains into each cell."""
    flips: Sequence[Flip] = ()
    """The symmetries that the ground and its water must have."""

    def resampled(self, grid: SampleGrid, outlets: Array, move: Callable[[Array], Array]) -> Self:
        """Return the domain on another grid, to which `move` takes each field. It has no inflow."""
        base_level, max_relief, fill_weight = map(
            move, (self.base_level, self.max_relief, self.fill_weight)
        )
        steering = Steering(*map(move, self.steering))
        outlets = outlets | edge_mask(grid.shape)
        return type(self)(grid, base_level, max_relief, outlets, fill_weight, steering)

    def to_route(self, heights: Array) -> Array:
        """Return the heights over which water is routed."""
        return heights + self.steering.detour

    @property
    def trunk(self) -> Array:
        """A mask of the drawn rivers, whose level is the base level."""
        return self.steering.trunk > 0.5

    @property
    def has_pools(self) -> bool:
        return bool(self.steering.holds_pools.any())

    def without_pools(self) -> Self:
        """Return the domain for ground whose standing water is settled, or too small to see."""
        return replace(self, steering=self.steering._replace(pool_depth=self.max_relief + NO_POOLS))

    @property
    def worked(self) -> Array:
        """The fill weight, but 0 on uncarved ground, which may dam water but is never raised."""
        return self.fill_weight * (self.max_relief > 0)

    def on(self, grid: SampleGrid) -> "CarveDomain":
        """Return the domain resampled to a coarser grid, without its `inflow`."""
        x, y = grid.indices_in(self.grid)
        outlets = bilinear(np.pad(self.outlets[1:-1, 1:-1], 1, "edge").astype(np.float32), x, y)
        return self.resampled(grid, outlets > 0.5, partial(bilinear, x=x, y=y))


def jitter(grid: SampleGrid, seed: int) -> Array:
    """Return a random number from 0 to below 1 for each cell, fixed by its world position."""
    columns, rows = (np.rint(axis / grid.cell).astype(np.int64) for axis in (grid.x, grid.y))
    return (lattice_random(columns, rows, derive_seed(seed, 11)) + 1) * np.float32(0.4999)


def refine(relief: Array, coarse: SampleGrid, fine: SampleGrid, seed: int) -> Array:
    """Resample the relief to a finer grid, warped a little so that straight valleys wind."""

    def bent(rows: slice) -> list[Array]:
        part = fine.part(rows, np.s_[:])
        x, y = (each.astype(np.float32) for each in part.indices_in(coarse))
        east, south = (
            0.45 * noise(part, 3.1 * coarse.cell, derive_seed(seed, 12, axis)) for axis in (0, 1)
        )
        return [bilinear_at(relief, x + east, y[:, None] + south)]

    return in_bands(fine.shape, bent)[0]


def silt_up(flow: Flow | Paths, heights: Array, rise: Array, dams: Array, silts: Array) -> Array:
    """Fill hollows: return heights raised until each cell is `rise` above its receiver.

    With c the sum of `rise` from the outlet, cell i needs the height

        c[i] + max(heights[j] - c[j])

    over the cells j, from i downstream, where `dams` > 0.5. It is raised by the share `silts` (0 to
    1) of what it lacks, and never lowered.
    """
    climb = flow.sum_from_outlet(rise)
    needed = flow.highest_downstream(np.where(dams > 0.5, heights - climb, -np.inf)) + climb
    return heights + silts * np.maximum(needed - heights, 0)


class Solver(ABC):
    """Alternates flow routing and a slope law on one grid, until the two roughly agree.

    Most of its arrays are flat lists of the catchment's cells.
    """

    def __init__(self, domain: CarveDomain, seed: int, finest: bool) -> None:
        self.domain, self.finest, self.cell = domain, finest, domain.grid.cell
        self.whole_network = 1 / self.cell < _WHOLE_NETWORK_DENSITY
        self.jitter = jitter(domain.grid, seed)
        self.catchment = Catchment(domain.outlets)
        pack = self.catchment.pack
        self.base_level, self.max_relief, self.fill_weight = map(
            pack, (domain.base_level, domain.max_relief, domain.fill_weight)
        )
        self.rain = pack(np.full(domain.grid.shape, self.cell**2, np.float32) + domain.inflow)

    def start(self, relief: Array) -> Array:
        """Return the relief for the first pass, given the coarser grid's."""
        return relief

    @abstractmethod
    def passes(self, most: int) -> int:
        """Return how many passes this grid needs: 2 or more, but no more than `most`."""

    def routed(self, relief: Array) -> Paths:
        """Return the paths that water takes over a grid of relief."""
        heights = self.domain.to_route(self.domain.base_level + relief)
        return self.catchment.paths(heights, self.jitter)

    @abstractmethod
    def advance(self, relief: Array, paths: Paths, passes: int) -> Array:
        """Run one pass out of `passes`: move the relief towards its steady state on the paths."""

    @cached_property
    def _blocks(self) -> tuple[Array, tuple[int, int]]:
        """Each cell's 4 x 4 block, numbered as `enlarged` expects, and the shape of the blocks."""
        rows, columns = (np.arange(count) // 4 + 1 for count in self.catchment.shape)
        shape = int(rows[-1]) + 2, int(columns[-1]) + 2
        return self.catchment.pack(rows[:, None] * shape[1] + columns), shape

    def block_ratio(
        self, wanted: Array, found: Array, ratio: Callable[[Array, Array], Array]
    ) -> Array:
        """Return the `ratio` of two lists' means over some eight cells."""
        block, shape = self._blocks
        # Or plains would decide for the one mountain among them.
        weighting = self.max_relief**2 / 16
        sums = (
            np.bincount(block, weighting * each, shape[0] * shape[1]) for each in (wanted, found)
        )
        wanted, found = (blur(each.reshape(shape), coarse_deviation(8)) for each in sums)
        return self.catchment.pack(enlarged(ratio(wanted, found + 1e-6), self.catchment.shape))
