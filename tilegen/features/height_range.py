"""How far features may take the ground beyond the maps' heights."""

import numpy as np

from ..maps.world import World
from . import KINDS
from .planning import list_features

_LEAST_BANK, _BANK_PER_WIDTH, _RISE_MARGIN = 2, 2, 1.5
"""The room left for banks, in metres and in widths of a bed, and the factor on a rise."""


def estimate_height_range(world: World) -> tuple[float, float]:
    """Return the lowest and highest ground that the maps and the features allow, in metres."""
    low, high = world.height_range
    if not (features := list_features(world)):
        return low, high
    greatest = {name: np.zeros(3) for name in KINDS}
    for feature in features:
        fixed = np.array([*feature.heights, feature.table.get("level")], float)
        low, high = np.fmin.reduce(fixed, initial=low), np.fmax.reduce(fixed, initial=high)
        relief = KINDS[feature.kind].estimate_relief(feature)
        greatest[feature.kind] = np.maximum(greatest[feature.kind], relief)
    # Features of different kinds may stand on one another.
    rise, drop, bed_width = np.sum(list(greatest.values()), axis=0)
    banks = _LEAST_BANK + _BANK_PER_WIDTH * bed_width
    return float(low - banks - drop), float(max(high, world.sea) + (banks + _RISE_MARGIN * rise))
