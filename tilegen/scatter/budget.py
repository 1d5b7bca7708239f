"""Thinning the scatter on a world whose rules ask for more items than memory holds."""

import math
from dataclasses import dataclass

import numpy as np

from ..maps.world import World
from ..numerics.arrays import Array
from ..project.scatter_rules import Rule
from .points import packing

MAX_ITEMS = 1_000_000
HECTARE = 10_000
_RAPIDS_SHARE = 0.01  # of the ground, even in mountains. Beaches take about as much.
_BANK_METRES = 50  # within which water may be near everywhere, as in a swamp


def _estimate_density(rule: Rule) -> float:
    """Return the most items that a rule gives on a square metre of its type."""
    density = min(rule.density / HECTARE, packing() / rule.spacing**2) * (not rule.lanes)
    if rule.in_rapids or rule.on_beach:
        return density * _RAPIDS_SHARE
    return density * (min(rule.max_water / _BANK_METRES, 1) or 1) * (1 - 0.7 * rule.at_edges)


def _areas(world: World, side: int) -> Array:
    """Return the square metres of each type in each block of side x side tiles."""
    rows, columns = (np.arange(count) // side for count in world.type_index.shape)
    blocks, types = rows[:, None] * (columns[-1] + 1) + columns, len(world.types)
    counts = np.bincount(
        (blocks * types + world.type_index).ravel(), minlength=(blocks[-1, -1] + 1) * types
    )
    return counts.reshape(-1, types) * float(world.settings.tile_size) ** 2


@dataclass(frozen=True)
class InstanceBudget:
    """How far the scatter rules must be cut back to stay within `MAX_ITEMS`."""

    share: float
    """The factor on all densities. It is a power of two, so repainting seldom changes it."""

    @classmethod
    def of(cls, world: World, region_side: int | None = None) -> "InstanceBudget":
        """Return the budget for a world, or for its export in regions of `region_side` tiles.

        The fullest region decides for all, or their borders would show.
        """
        areas = _areas(world, region_side or max(world.type_index.shape))
        densities = [sum(map(_estimate_density, kind.scatter)) for kind in world.types]
        excess = max(float((areas * densities).sum(axis=1).max()) / MAX_ITEMS, 1)
        return cls(2.0 ** -math.ceil(math.log2(excess)))

    @property
    def warnings(self) -> list[str]:
        thinned = (
            f"The scatter rules ask for over {MAX_ITEMS:,} items, so 1 in {1 / self.share:.0f} "
            "was placed. Lower their densities, or switch scatter off"
        )
        return [thinned] * (self.share < 1)
