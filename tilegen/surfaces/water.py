"""The look of realistic water, for the shaders of Blender and Godot. Lengths are in metres."""

from functools import cache

import numpy as np

from ..maps.world import World
from ..numerics.arrays import Array
from ..project.climates import TEMPERATE, read_climates
from ..project.colors import linear
from .patterns import clouds
from .textures import as_bytes

CLEARNESS = 0.42, 0.66, 0.62
"""The share of red, green and blue that comes back from a bed one metre down."""
FOAM, ICE = linear((226, 232, 232))[:3], linear((150, 182, 200))[:3]
FREEZES = 1.3, 0.9
"""The speeds, in metres a second, between which inland water comes to be ice in winter."""
ICE_DRIFTS = 0.46, 0.75
"""The values of a broad lace between which snow comes to lie on ice."""
DEEP_FROM, SHORE = 14.0, 0.3
SURF = 2.6
"""The depth of sea from which waves break."""
RAPIDS = 0.9, 2.7
"""The speeds, in metres a second, at which a river begins to foam and is whitest."""
RAPIDS_FOAM = 0.56
"""What the fastest water adds to the lace. Some of the water still shows through."""
LEVEL_ENOUGH = 0.5, 0.9
"""The normal's upward part, from where rapids have no foam to where they have it all."""
RIPPLE_SIZES, CHOP = (5.3, 7.1, 47.0), 0.5
CYCLE = 1.6
"""Seconds for which the current carries ripples, while they fade in and out."""
SWASH = -0.35, -0.04, 0.02
"""Heights over the sea at which the foam on a beach begins, is thickest, and ends."""


def find_water_shift(world: World) -> tuple[float, ...]:
    """Return the climate's factor on the simple water of the stylized look and of mesh files."""
    usual = read_climates({})[TEMPERATE]
    own, temperate = (linear(e.shallows) + linear(e.depths) for e in (world.climate, usual))
    return tuple(np.sqrt(own / temperate)[:3].round(3).tolist())


@cache
def ripples() -> Array:
    """Return a repeating normal map of small waves, with a lacy pattern for foam as its alpha."""
    rng = np.random.default_rng(11)
    waves = clouds(rng, 96, 8) - 0.5 * np.abs(clouds(rng, 96, 8)) + 0.06 * clouds(rng, 24, 3)
    right, down = (np.roll(waves, -1, axis) - np.roll(waves, 1, axis) for axis in (1, 0))
    lace = 0.9 - 0.3 * np.abs(clouds(rng, 96, 8)) - 0.16 * np.abs(clouds(rng, 24, 3))
    lace += 0.08 * clouds(rng, 128, 24)
    return as_bytes(0.5 - 0.3 * right, 0.5 + 0.3 * down, np.ones_like(waves), lace)
