"""A young cone: ravines that run straight down a smooth flank, and tongues of lava."""

import math

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import blur, cones
from .contract import Hillsides, Law

_RAVINE_SHARE, _DEEPEST_SHARE, _LAVA_SHARE, _GRAIN_SHARE = 0.038, 0.42, 0.075, 0.005  # of the span
_RAVINE_SLOPE, _RAVINE_TILES, _LOBE_TILES = 2.6, 0.2, 0.05  # the slope is in spans per tile


def _shape_cone(ground: Hillsides) -> Array:
    cell, relief = ground.grid.cell, ground.heights - ground.base_level
    flank = ground.base_level + 0.15 * relief + 0.75 * ground.blur(relief, tiles=0.3)
    # The span, in metres, grows with the flank's slope, so the summit and the foot stay whole.
    slope = ground.measure_slope(ground.blur(ground.base_level, tiles=0.15))
    span = 0.14 * ground.dispersion + 0.85 * (slope * np.float32(ground.tile_size))
    span = np.minimum(span, ground.dispersion) * (ground.max_relief > 0)
    # Old flanks are deeply cut. On young ones, lava has run down the ravines and filled them.
    age = ground.make_noise(41, wavelength=2.3, octaves=2, gain=0.4)
    depth = _RAVINE_SHARE * span * np.clip(ground.order + 0.5, 0, 4.5) ** 1.55 * np.exp(0.35 * age)
    depth = depth * np.exp(0.15 * ground.make_noise(44, wavelength=0.9))
    depth = np.minimum(depth, _DEEPEST_SHARE * span)
    ravines = cones(depth, _RAVINE_SLOPE * cell * span + 1e-6, math.ceil(_RAVINE_TILES / cell))
    streams = ground.blur(smoothstep(1, 2, ground.order), _LOBE_TILES)
    streams = streams * np.float32(_LOBE_TILES / cell)
    lobes = streams * (1 + 0.22 * ground.make_noise(42, wavelength=0.3, octaves=3))
    lava = smoothstep(0.24, 0.42, lobes * smoothstep(-0.5, -1.1, age))
    ravines *= 1 - 0.85 * smoothstep(-0.4, -1.2, age)
    grain = _GRAIN_SHARE * (1 + lava) * ground.make_noise(43, wavelength=0.3, octaves=4, gain=0.7)
    ravines = blur(ravines, 0.45)
    ribbed = flank - ravines + 0.7 * ground.blur(ravines, tiles=0.4)
    return ribbed + span * (_LAVA_SHARE * lava + grain)


_HELP = "Radial ravines and lava lobes"
VOLCANIC = Law("volcanic", _HELP, _shape_cone, valley_spacing=75, flood_plains=0, creep=0.7)
