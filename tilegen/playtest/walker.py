"""Steps on foot, which go only where walkability says that a walker can."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..geometry.rays import UP
from ..numerics.arrays import Array
from .body import EYE_HEIGHT, KERB, WADING, is_gentle
from .footing import Footing

WALKING_SPEED, RUNNING_SPEED = 1.8, 6.0
"""Metres a second."""
_SHOULDER = 0.35
"""The metres that are kept from walls, which the view would otherwise cut into."""
_SIDESTEPS = np.radians([0, 35, -35, 70, -70])


@dataclass(frozen=True)
class Walker:
    footing: Footing
    limit: float
    """The steepest slope, in degrees."""
    is_flooded: Callable[[Array], bool]
    """Tells whether walkability counts the ground at a point as flooded."""
    size: float = 1
    """It multiplies every length, for worlds too small for a real walker."""

    def floor(self, point: Array) -> float:
        """Return the height of the floor that is under a point, or one step above it."""
        return float(self.footing.floor(point + UP * KERB * self.size))

    def eye(self, feet: Array) -> Array:
        """Return where the eyes are. In deep water they stay above its surface."""
        lowest = self.footing.ground.water_level(*feet + UP * KERB) - WADING * self.size
        return np.array([*feet[:2], np.fmax(feet[2], lowest) + EYE_HEIGHT * self.size])

    def _is_steep(self, feet: Array) -> bool:
        return not is_gentle(self.footing.normal(feet + UP * 1e-3), self.limit)

    def _is_in_water(self, feet: Array) -> bool:
        ground = self.footing.ground.elevation(*feet + UP * 1e-3)
        return bool(ground > feet[2] - 1e-3) and self.is_flooded(feet)  # and not on a bridge

    def _landing(self, feet: Array, way: Array) -> Array | None:
        """Return where a level step ends, or None if it cannot be taken."""
        length, ahead = float(np.linalg.norm(way)), feet + way
        reach = length * math.tan(math.radians(min(self.limit, 80)))
        ahead[2] = self.floor(ahead + UP * reach)
        # One who was put on a cliff or into a lake may leave it.
        is_stuck = self._is_steep(feet)
        if np.isnan(ahead[2]) or (self._is_in_water(ahead) and not self._is_in_water(feet)):
            return None
        if self._is_steep(ahead) and not (is_stuck and ahead[2] < feet[2]):
            return None
        if ahead[2] < feet[2] - reach - KERB * self.size and not is_stuck:
            return None
        beyond = ahead - feet + way / length * _SHOULDER * self.size
        knee, head = (feet + UP * each * self.size for each in (KERB, EYE_HEIGHT))
        wall = self.footing.ground.cast(head, head + beyond).distance
        built = self.footing.wall_within(knee, knee + beyond, (head - knee)[2])
        blocked = np.isfinite(np.fmin(wall, built))
        return None if blocked else ahead

    def stepped(self, feet: Array, heading: float, length: float) -> Array:
        """Return the feet after a step. At an obstacle it slides along, or else stays."""
        for turn in _SIDESTEPS:
            way = np.array([math.cos(heading + turn), math.sin(heading + turn), 0])
            landing = self._landing(feet, way * length * math.cos(turn) * self.size)
            if landing is not None:
                return landing
        return feet
