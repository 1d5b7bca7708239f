"""Glaciated mountains: troughs and cirques, with arêtes where they meet, and tarns.

No ice is simulated. Each stream is widened into a parabola, the usual section of a glacial valley
(Svensson 1959), which ends in a bowl at its head. What stands between two of them is a sharp crest.
"""

import math

import numpy as np

from ..numerics.arrays import Array, smoothstep, soft_min
from ..numerics.filters import bowls
from .bedrock import add_crags
from .contract import Hillsides, Law

_GLACIER_AREA = 0.4  # square tiles that must drain through a point for it to carry ice
_HALF_WIDTH_TILES = 0.68  # from a trough's middle to where its side has risen by the relief
_REACH_TILES = 1.6  # over which a side is followed. If still under the ground, it ends in a wall.
_CIRQUE_SHARE, _TROUGH_SHARE, _PEAK_SHARE, _KNOLL_SHARE = 0.07, 0.14, 0.22, 0.03  # of the relief
_GULLY_TILES, _MOUNTAIN_TILES = 0.045, 0.3  # blurs that remove each


def _shape_troughs(ground: Hillsides) -> Array:
    """Widen the streams into troughs, raise the peaks between them, and roughen the walls."""
    heights, relief, cell = ground.heights, ground.max_relief, ground.grid.cell
    ice = np.log(ground.area / _GLACIER_AREA) + 0.4 * ground.make_noise(21, wavelength=1.7)
    # Some glaciers dig deepest just under the headwall, and leave a rock bar below that.
    cirque = smoothstep(0.9, 0.2, ice) * smoothstep(0.2, 1.4, ground.make_noise(23, wavelength=1.4))
    dug = relief * (_CIRQUE_SHARE * cirque + _TROUGH_SHARE * smoothstep(1.2, 3.5, ice))
    floors = np.where(ice > 0, heights - dug, np.float32(np.inf))
    widening = np.exp(0.17 * ground.make_noise(22, wavelength=1.5, octaves=5, gain=0.6))
    curvature = (relief + 1e-3) * (cell / (_HALF_WIDTH_TILES * widening)) ** 2
    troughs = bowls(floors, curvature, math.ceil(_REACH_TILES / cell))
    rounded = ground.blur(heights, _GULLY_TILES)
    summits = np.maximum(rounded - ground.blur(heights, _MOUNTAIN_TILES), 0)
    peaks = rounded + summits + _PEAK_SHARE * relief
    worn = soft_min(np.minimum(troughs, peaks + relief), peaks, 0.04 * relief)
    worn += 0.25 * (rounded - worn)
    # Ice rides over hard rock, and leaves it as knolls and steps.
    knolls = 0.8 - np.abs(ground.make_noise(24, wavelength=0.75, octaves=3, gain=0.45))
    worn += _KNOLL_SHARE * relief * knolls
    # Frost and water have gullied the walls since.
    prominence = (worn - ground.blur(worn, _MOUNTAIN_TILES)) / (relief + 1e-6)
    worn += (0.2 + 0.6 * smoothstep(0.03, 0.4, prominence + 0.15)) * (heights - rounded)
    bare = smoothstep(0, 0.45, (worn - ground.base_level) / (relief + 1e-6))
    return add_crags(ground, ground.restore_mean(worn), 0.3 + 0.85 * bare)


GLACIAL = Law(
    "glacial",
    "Cirques, arêtes, troughs and tarns",
    _shape_troughs,
    valley_spacing=90,
    flood_plains=0.55,
    creep=0.7,
    pool_depth=0.03,
)
