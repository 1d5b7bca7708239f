"""River-cut mountains: straight slopes of bare rock, with crags on the hard beds."""

import numpy as np

from ..numerics.arrays import Array, saturated, smoothstep
from ..numerics.filters import blur
from .contract import Hillsides, Law

_CRAG_SHARE, _LEDGE_SHARE, _RIDGE_SHARE = 0.011, 0.012, 0.012  # heights, as shares of the relief
_RILL_SHARE = 0.075
_BEDDING_RADIANS, _FOLD_RADIANS = 26, 5  # the beds' phase over the whole relief, and its noise
_WEATHERING_TILES = 0.028


def add_crags(ground: Hillsides, heights: Array, strength: Array | float) -> Array:
    """Return the heights with rough rock on them, and ledges where tilted beds crop out."""
    relief = ground.blur(ground.max_relief, tiles=0.3) + 1e-6
    folds = _FOLD_RADIANS * ground.make_noise(11, wavelength=2.9, octaves=4, gain=0.42)
    bedding = _BEDDING_RADIANS * ((heights - ground.base_level) / relief) + folds
    outcrops = smoothstep(-0.3, 1, ground.make_noise(12, wavelength=1.6))
    ledges = np.sin(bedding + 1.4 * np.sin(0.43 * bedding)) * outcrops  # of uneven thickness
    crags = ground.make_noise(13, wavelength=0.33, octaves=5, gain=0.55)
    return heights + strength * ground.blur(ground.roughness, tiles=0.3) * (
        _CRAG_SHARE * crags + _LEDGE_SHARE * ledges
    )


def _shape_bedrock(ground: Hillsides) -> Array:
    """Blunt the ridges, more in some places than in others, and leave the valleys sharp."""
    heights, relief = ground.heights, ground.max_relief + 1e-6
    smooth = blur(heights, max(_WEATHERING_TILES / ground.cell, 0.8))
    ridge = saturated((heights - smooth) / (_RIDGE_SHARE * relief))
    softness = ground.make_noise(14, wavelength=1.9, octaves=2) + 2 * ground.softness
    worn = smoothstep(-1.5, 1.2, softness)
    heights = heights + (0.35 + 0.45 * worn) * (0.75 + 0.25 * ridge) * (smooth - heights)
    heights -= ground.cut_rills(_RILL_SHARE)
    return add_crags(ground, heights, (0.75 - 0.4 * worn) * smoothstep(3, 0, ground.order))


BEDROCK = Law(
    "bedrock", "Sharp ridges and straight valley sides", _shape_bedrock, 90, flood_plains=0.42
)
