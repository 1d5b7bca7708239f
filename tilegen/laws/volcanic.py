"""A young cone: a craggy rim, a few deep ravines and many small ones, and tongues of lava."""

import math

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import blur, cones
from .contract import Hillsides, Law

_RAVINE_SHARE, _DEEPEST_SHARE, _RILL_SHARE = 0.11, 0.45, 0.028  # of the span
_LAVA_SHARE, _RIB_SHARE, _GRAIN_SHARE = 0.075, 0.012, 0.004  # of the span
_RAVINE_SLOPE, _RAVINE_TILES, _LOBE_TILES = 2.2, 0.24, 0.05  # the slope is in spans per tile
_USUAL_ORDER = -0.8
_RIM_TILES, _RIM_GAIN = 0.09, 3  # what is narrower than this stands out, by this many times more
_RIM_BLUR_CELLS = 0.8  # a crest that is one cell wide would cross the grid as a row of spikes


def _sharpen_rim(ground: Hillsides) -> Array:
    """Return the metres by which the crater's rim is raised into a broken crest."""
    # The crater's size is painted, so unlike the ravines it shrinks with the tiles.
    cone, tile = ground.base_level, 1 / ground.scale
    crest = np.maximum(cone - ground.blur(cone, _RIM_TILES * tile) - 0.012 * ground.dispersion, 0)
    crest = blur(crest, _RIM_BLUR_CELLS)
    height = (cone - ground.blur(cone, 0.5 * tile)) / (ground.dispersion + 1e-6)
    teeth = 0.7 - 0.2 * np.abs(ground.make_noise(45, wavelength=0.6 * tile, octaves=3, gain=0.55))
    return _RIM_GAIN * crest * teeth * smoothstep(0.02, 0.15, height) * (ground.max_relief > 0)


def _shape_cone(ground: Hillsides) -> Array:
    cell, relief = ground.cell, ground.heights - ground.base_level
    flank = ground.base_level + 0.2 * relief + 0.7 * ground.blur(relief, tiles=0.3)
    # The span, in metres, grows with the flank's slope, so the summit and the foot stay whole.
    slope = ground.measure_slope(ground.blur(ground.base_level, tiles=0.15))
    span = 0.14 * ground.dispersion + 0.85 * (slope * np.float32(ground.tile_size * ground.scale))
    span = np.minimum(span, ground.dispersion) * (ground.max_relief > 0)
    # Old flanks are deeply cut. On young ones, lava has run down the ravines and filled them.
    age = ground.make_noise(41, wavelength=1.5, octaves=2, gain=0.4)
    # Of streams that run side by side, those that have caught a little more water dig far deeper.
    # A small cone's streams are all small, so each is measured partly against those around it.
    size = ground.order - 0.8 * (ground.blur(ground.order, tiles=0.3) - _USUAL_ORDER)
    size += 0.4 * ground.make_noise(44, wavelength=1.3)
    depth = _RAVINE_SHARE * np.clip(size - 0.9, 0, 4) ** 1.25 * np.exp(0.25 * age)
    depth = span * np.minimum(depth, _DEEPEST_SHARE)
    walls = _RAVINE_SLOPE * np.exp(0.25 * ground.make_noise(46, wavelength=0.8))
    ravines = cones(depth, walls * cell * span + 1e-6, math.ceil(_RAVINE_TILES / cell))
    ravines += _RILL_SHARE * span * blur(smoothstep(-1.2, 1, size), 0.6) * np.exp(0.4 * age)
    streams = ground.blur(smoothstep(1, 2, ground.order), _LOBE_TILES)
    streams = streams * np.float32(_LOBE_TILES / cell)
    lobes = streams * (1 + 0.22 * ground.make_noise(42, wavelength=0.3, octaves=3))
    lava = smoothstep(0.24, 0.42, lobes * smoothstep(-0.5, -1.1, age))
    ravines *= 1 - 0.7 * smoothstep(-0.5, -1.3, age)
    grain = _GRAIN_SHARE * (1 + lava) * ground.make_noise(43, wavelength=0.3, octaves=4, gain=0.7)
    ribs = _RIB_SHARE * (0.8 - np.abs(ground.make_noise(47, wavelength=0.8, octaves=3)))
    ravines = blur(ravines, 0.45)
    ribbed = flank - ravines + 0.7 * ground.blur(ravines, tiles=0.4) + _sharpen_rim(ground)
    return ribbed + span * (_LAVA_SHARE * lava + grain + ribs)


_HELP = "A craggy rim, ravines and lava lobes"
VOLCANIC = Law("volcanic", _HELP, _shape_cone, 75, flood_plains=0, creep=0.8, broadening=0)
