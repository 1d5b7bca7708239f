"""Badlands: soft rock cut into close, sharp ribs, which rise abruptly from washed-out flats."""

import numpy as np

from ..numerics.arrays import Array, soft_max
from ..numerics.filters import blur
from .contract import Hillsides, Law

_RIB_TILES, _RIB_GAIN = 0.07, 0.9  # what is narrower than this is deepened by this share
_RILL_SHARE, _FLATS_SHARE, _SWELL_SHARE, _FOOT_SHARE = 0.016, 0.2, 0.06, 0.03  # of the relief
_WASH_SHARE = 0.12  # of the valleys' depth, with which they still cross the flats


def _shape_ribs(ground: Hillsides) -> Array:
    heights, relief = ground.heights, ground.max_relief
    ribs = heights + _RIB_GAIN * (heights - ground.blur(heights, _RIB_TILES))
    ribs -= _RILL_SHARE * relief * blur(np.clip(ground.order + 1, 0, 2), 0.6)
    swells = _SWELL_SHARE * ground.make_noise(51, wavelength=1.6)
    flats = ground.base_level + relief * (_FLATS_SHARE + swells)
    return soft_max(ribs, flats + _WASH_SHARE * (heights - flats), _FOOT_SHARE * relief)


RILLS = Law(
    "rills", "Close, sharp ribs over bare flats", _shape_ribs, 45, flood_plains=1.2, broadening=0.3
)
