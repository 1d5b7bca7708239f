"""What is to be carved on one grid: the range that the relief must fill, and what steers it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ...numerics.arrays import Array
from ...numerics.filters import bilinear, edge_mask
from ...numerics.mirror import Flip
from ...numerics.sample_grid import SampleGrid

NO_POOLS = np.float32(1e9)  # a pool depth that no hollow has; finite, so that it can be resampled


class Steering(NamedTuple):
    """What the types ask of the valleys, as grids."""

    mean_relief: Array  # metres that the relief should have on average
    generated: Array  # metres of the generators' ground that the base level leaves out
    spacing: Array  # tiles between the smallest valleys
    breadth: Array  # the factor, from 1, by which valleys of all sizes lie farther apart than usual
    detour: Array  # metres added to the ground when water is routed, to keep it off dry tiles
    pool_depth: Array  # hollows deeper than this many metres hold water
    painted_water: Array  # the weight of painted lakes and ponds
    drawn_river: (
        Array  # over one half in a drawn or painted river, which takes all water that reaches it
    )


@dataclass(frozen=True)
class CarveDomain:
    """The ground is `base_level` plus a relief of up to `max_relief` metres."""

    grid: SampleGrid
    base_level: Array
    max_relief: Array
    outlets: Array
    fill_weight: Array  # 0 to 1: how fully hollows silt up. 0 in lakes, craters and dunes.
    steering: Steering
    inflow: Array | float = 0.0  # the area beyond the grid that drains into each cell
    flips: Sequence[Flip] = ()  # the symmetries that the ground and its water must have

    @property
    def drawn_rivers(self) -> Array:
        """A mask of the drawn and painted rivers, whose water lies at the base level."""
        return self.steering.drawn_river > 0.5

    @property
    def holds_pools(self) -> Array:
        """A mask of where a hollow that is deep enough holds water."""
        return self.steering.pool_depth < NO_POOLS / 10

    @property
    def silt_weight(self) -> Array:
        """The fill weight, but 0 on uncarved ground, which may dam water but is never raised."""
        return self.fill_weight * (self.max_relief > 0)

    def add_detour(self, heights: Array) -> Array:
        """Return the heights over which water is to be routed."""
        return heights + self.steering.detour

    def remove_pools(self) -> Self:
        """Return the domain for ground whose standing water is settled, or too small to see."""
        return replace(self, steering=self.steering._replace(pool_depth=self.max_relief + NO_POOLS))

    def resample(self, grid: SampleGrid, outlets: Array, move: Callable[[Array], Array]) -> Self:
        """Return the domain on another grid, to which `move` takes each field. It has no inflow."""
        outlets, steering = outlets | edge_mask(grid.shape), Steering(*map(move, self.steering))
        base_level, max_relief = move(self.base_level), move(self.max_relief)
        return type(self)(grid, base_level, max_relief, outlets, move(self.fill_weight), steering)

    def coarsen(self, grid: SampleGrid) -> Self:
        """Return the domain interpolated on a coarser grid, without its inflow."""
        x, y = grid.indices_in(self.grid)
        outlets = bilinear(np.pad(self.outlets[1:-1, 1:-1], 1, "edge").astype(np.float32), x, y)
        return self.resample(grid, outlets > 0.5, partial(bilinear, x=x, y=y))
