"""The values that the kernel must spread for tiles to reach their painted levels."""

from functools import lru_cache

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, clamped
from ...numerics.filters import grow
from ...numerics.sample_grid import SampleGrid
from .kernel import spread_tiles


def _sharpen_peaks(values: Array) -> Array:
    """Move each value that stands out from both its neighbours in a row by a third of the lead.

    The kernel gives a tile 3/4 of its value along one axis, so that makes up for it.
    """
    padded = np.pad(values, ((0, 0), (1, 1)), "edge")
    low, high = (pick(padded[:, :-2], padded[:, 2:]) for pick in (np.minimum, np.maximum))
    return values + (values - clamped(values, low, high)) / 3


@lru_cache(maxsize=4)
def correct_levels(world: World, reach: float) -> Array:
    """Return the levels, corrected so that their spline comes near each at its tile's centre.

    A full correction would ring: a moat round every hill, and a lip on every plateau. So a level
    moves only as far as it is a peak or a pit, and by half the dispersion around it.
    """
    level, weight = world.level, np.pad(world.level_weight, 1, "edge")
    peaked = _sharpen_peaks(_sharpen_peaks(level).T).T - level
    leeway = -0.5 * grow(-np.add(*world.spread))
    low, high = np.minimum(peaked, 0) - leeway, np.maximum(peaked, 0) + leeway
    centres = SampleGrid(np.arange(world.columns) + 1.5, np.arange(world.rows) + 1.5, 1)
    total, change = spread_tiles(weight, centres, reach), np.zeros_like(level)
    for _ in range(4):
        # Slopes go on past the map's edge, so that a ramp needs no correction.
        padded = np.pad(level + change, 1, "reflect", reflect_type="odd")
        missing = level - spread_tiles(padded * weight, centres, reach) / total
        change = clamped(change + missing, low, high) * ~world.holds_level
    return level + change
