"""Steps and pools: a steep river loses its height in falls, with gentle water between them.

Each fall has cut back upstream, so the water is only ever lowered: below a lip it drops at once to
about the height of the next. Lips lie where the river passes evenly spaced heights, blurred by
noise, so any part of the map gives the same ones alone.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...numerics.arrays import Array, smoothstep
from .paths import Paths

_STEPPED_SLOPE = 0.11  # rise over run. A gentler river has rapids at most.
_DROP_TILES, _MOST_DOUBLINGS = 0.022, 2  # the usual height of a fall, which is more on steep ground
_SHORTEST_POOL_CELLS, _UNEVEN_DROPS = 2.5, 0.45
_SPRING_POINTS = 10  # a fall nearer to a spring would pour out of nothing
_COARSEST_DROPS = 1.6  # in a cell. On a coarser grid, a step would be no steeper than rapids.
_KEPT_SLOPE = 0.03  # between two falls
_PLUNGE_DROPS, _PLUNGE_POINTS = (0.3, 1.2), (0.6, 1, 0.8, 0.4)  # the latter from the lip down


@dataclass(frozen=True)
class RiverSteps:
    """The steps of some rivers. Values belong to their points, which are about a cell apart."""

    to_lip: Paths  # ends at the next lip, or where the river is no longer steep
    kept_fall: Array  # the metres by which each point may stay above that end
    plunge: Array  # up to 1 in the pool under a fall

    @classmethod
    def plan(
        cls,
        paths: Paths,
        water: Array,
        slope: Array,
        noise: Array,
        is_held: Array,
        cell: float,
        tile_size: float,
    ) -> Self:
        """Place the lips along water that only falls. `cell` is in metres. What `is_held` stays."""
        usual, onward = _DROP_TILES * tile_size, paths.receiver
        needed = np.maximum(_SHORTEST_POOL_CELLS * cell * slope / usual, 1)
        apart = 2 ** np.minimum(np.ceil(np.log2(needed)), _MOST_DOUBLINGS)
        phase = water / usual + _UNEVEN_DROPS * noise
        is_lip = phase // apart > phase[onward] // apart
        is_lip &= ~is_lip[onward]  # two in a row would leave no room for a pool
        is_held = is_held | (paths.accumulate(np.ones_like(water)) < _SPRING_POINTS)
        is_held |= cell > _COARSEST_DROPS * usual
        # Rivers meet in a pool. A fall right at a confluence would land in the other's middle.
        is_junction = np.bincount(onward, onward != np.arange(len(onward)), len(onward)) > 1
        is_meeting = is_junction[onward] | is_junction[onward[onward]]
        is_end = (is_lip | (slope < _STEPPED_SLOPE)) & ~is_meeting | is_held
        to_lip = paths.end_at(np.flatnonzero(is_end))
        kept_fall = to_lip.sum_from_outlet(np.full_like(water, _KEPT_SLOPE * cell))
        stepped = np.minimum(water, to_lip.take_at_outlet(water) + kept_fall)
        strength = smoothstep(*_PLUNGE_DROPS, (stepped - stepped[onward]) / usual)
        plunge, below = np.zeros_like(water), onward
        for share in _PLUNGE_POINTS:
            np.maximum.at(plunge, below, share * strength)
            below = onward[below]
        return cls(to_lip, kept_fall, plunge * (strength < 0.5))

    def lower(self, water: Array) -> Array:
        """Return the water's heights with their fall gathered at the lips."""
        return np.minimum(water, self.to_lip.take_at_outlet(water) + self.kept_fall)
