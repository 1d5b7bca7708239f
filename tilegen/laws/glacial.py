"""Glaciated mountains: troughs and cirques, with arêtes where they meet, and tarns.

No ice is simulated. Each stream is widened into a parabola, the usual section of a glacial valley
(Svensson 1959), which ends in a bowl at its head. What stands between two of them is a sharp crest.
"""

import math

import numpy as np

from ..numerics.arrays import Array, smoothstep, soft_min
from ..numerics.filters import bowls, padded
from .bedrock import add_crags
from .contract import Hillsides, Law

_GLACIER_AREA = 0.45  # square tiles that must drain through a point for it to carry ice
_CIRQUE_TILES, _TRUNK_TILES = 0.76, 0.55  # from the middle to where a side has risen by the relief
_REACH_TILES, _TRUNK_ICE = 1.5, 2  # the former is how far a side is followed
_CIRQUE_SHARE, _TRUNK_SHARE, _PEAK_SHARE, _KNOLL_SHARE = 0.08, 0.17, 0.12, 0.035  # of the relief
_GULLY_TILES, _MOUNTAIN_TILES, _SCREE_TILES = 0.05, 0.3, 0.07  # blurs that remove each
_SCREE_EDGE_TILES = 0.035
_RIDING_SHARE = 0.6  # of the painted slope, that a trough's sides climb besides their own


def _widen(ground: Hillsides, floors: Array, rise: Array, half_width: Array) -> Array:
    """Return the parabolas that start from the floors, and `rise` within `half_width` tiles."""
    rings, tilt = math.ceil(_REACH_TILES / ground.cell), _RIDING_SHARE * ground.base_level
    curvature = rise * np.square(ground.cell / half_width)
    wide = bowls(padded(floors - tilt, 1), padded(curvature, 1), rings)[1:-1, 1:-1]
    return np.minimum(wide + tilt, ground.heights + 2 * ground.max_relief)


def _add_scree(ground: Hillsides, heights: Array) -> tuple[Array, Array]:
    """Return the heights with smooth aprons under the walls, and their cover from 0 to 1."""
    smooth, relief = ground.blur(heights, _SCREE_TILES), ground.max_relief + 1e-6
    hollow = (ground.blur(smooth, 2 * _SCREE_TILES) - smooth) / relief
    steep = ground.measure_slope(smooth) / (ground.steepness + 1e-6)
    tongues = 0.008 * ground.make_noise(25, wavelength=0.4, octaves=2)
    cover = smoothstep(0.006, 0.022, hollow + tongues) * smoothstep(0.6, 1.1, steep)
    # In a deep hollow the cover would end within a cell or two, and leave a wall round the apron.
    cover = ground.blur(cover, _SCREE_EDGE_TILES)
    return heights + 0.8 * cover * (smooth - heights), cover


def _shape_troughs(ground: Hillsides) -> Array:
    """Widen the streams into cirques and troughs, under peaks that keep their ribs and gullies."""
    heights, relief, far = ground.heights, ground.max_relief, np.float32(np.inf)
    rounded = ground.blur(heights, _GULLY_TILES)
    ice = np.log(ground.area / (_GLACIER_AREA * ground.scale**2))
    is_iced = ice + 0.8 * ground.make_noise(21, wavelength=2.3) > 0
    # Some glaciers dig deepest just under the headwall, and leave a rock bar below that.
    dug = _CIRQUE_SHARE * smoothstep(-1, 1.4, ground.make_noise(23, wavelength=1.4))
    widening = np.exp(0.19 * ground.make_noise(22, wavelength=1.6, octaves=5, gain=0.55))
    # On a steep painted slope the sides must be steeper, or they would not come up within reach.
    climb = ground.measure_slope(ground.base_level) * np.float32(ground.tile_size * ground.scale)
    rise = relief + (1 - _RIDING_SHARE) * ground.blur(climb, _MOUNTAIN_TILES) + 1e-3
    floors = np.where(is_iced, rounded - relief * dug, far)
    cirques = _widen(ground, floors, rise, _CIRQUE_TILES * widening)
    # A trunk glacier cuts off the spurs, and leaves a floor that the side valleys hang over.
    dug = _TRUNK_SHARE * smoothstep(_TRUNK_ICE - 0.5, _TRUNK_ICE + 1, ice)
    floors = np.where(ice > _TRUNK_ICE, ground.blur(heights, 0.12) - relief * (0.1 + dug), far)
    trunks = ground.blur(_widen(ground, floors, rise, _TRUNK_TILES * widening), _SCREE_TILES)
    # Ice rides over hard rock, and leaves it as knolls and steps. Water has gullied it since.
    knolls = 0.8 - np.abs(ground.make_noise(24, wavelength=0.7, octaves=3, gain=0.45))
    cirques += _KNOLL_SHARE * ground.roughness * knolls + 0.6 * (heights - rounded)
    cirques += 0.3 * (rounded - cirques)
    peaks = heights + _PEAK_SHARE * relief + 0.6 * (rounded - ground.blur(heights, _MOUNTAIN_TILES))
    worn, scree = _add_scree(ground, soft_min(cirques, peaks, 0.02 * relief))
    bare = smoothstep(-0.1, 0.05, (trunks - worn) / (relief + 1e-6)) * (1 - scree)
    worn = soft_min(worn, trunks + 0.3 * (heights - rounded), 0.05 * relief)
    return add_crags(ground, ground.restore_mean(worn), 0.2 + 0.7 * bare)


GLACIAL = Law(
    "glacial",
    "Cirques, arêtes, troughs and tarns",
    _shape_troughs,
    valley_spacing=90,
    flood_plains=0.55,
    creep=0.7,
    broadening=0.7,
    pool_depth=0.04,
)
