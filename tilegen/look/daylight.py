"""The sun, haze and clouds, as Blender's sky and an exported scene share them."""

import math
from typing import NamedTuple

from ..maps.world import World

HAZE_COLOR = 0.56, 0.68, 0.86


def usual_haze(extent: float) -> float:
    """Return a haze that suits a map so many metres wide."""
    return min(0.22, 1100 / extent)


class Daylight(NamedTuple):
    height: float = math.radians(28)
    direction: float = math.radians(198)
    """The sun's, in radians over the horizon, and from east towards north."""
    strength: float = 4.6
    color: tuple[float, ...] = (1, 0.93, 0.82)
    haze: float = 0.0
    """Its optical depth over a kilometre."""
    clouds: float = 0.47

    @classmethod
    def usual(cls, world: World) -> "Daylight":
        """Return what Set Up Camera and Light begins with."""
        return cls(haze=usual_haze(max(world.level.shape) * world.settings.tile_size))

    @property
    def brightness(self) -> float:
        """That of the sky, from 1 by day to nearly 0 at night."""
        return min(max(0.08 + 3 * math.sin(self.height), 0.01), 1)
