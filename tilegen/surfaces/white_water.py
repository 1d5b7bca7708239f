"""The look of waterfalls, for the shaders of Blender and Godot and for plain exports.

One picture holds three bands, for a strand of the curtain, a ring of foam and a dome of spray. In
each, u runs across or round the part, and v with the water. The picture is white, and its alpha
shows a still fall with no shader. Shaders move the ripples' lace over it, at a place that the whole
part of u varies from one strand to the next.
"""

from functools import cache

import numpy as np

from ..look.waterfalls import BAND_MARGIN
from ..numerics.arrays import Array, smoothstep
from ..project.colors import srgb_bytes
from .patterns import SIDE, clouds
from .textures import as_bytes
from .water import FOAM

_BAND_PIXELS = 64
LACE_ACROSS, LACE_ALONG = (0.9, 2.0, 1.0), (0.16, 0.3, 0.2)
"""How many of the ripples' pictures each band spans."""
LACE_SPEEDS = 0.13, 0.09, 0.06
"""The pictures that pass in a second."""
LACE_EDGES = 0.72, 1.38
"""The sums of alpha and lace between which a curtain or foam goes from clear to white."""
SPRAY_COVER = 0.9


@cache
def white_water() -> Array:
    """Return the picture as bytes, top row first. Its top is at v = 1."""
    along = ((np.arange(_BAND_PIXELS)[:, None] + 0.5) / _BAND_PIXELS - BAND_MARGIN) / (
        1 - 2 * BAND_MARGIN
    )
    rng, across = np.random.default_rng(12), (np.arange(SIDE // 2) + 0.5) / (SIDE // 2)
    streaks = clouds(rng, 96, 8)[: 2 * _BAND_PIXELS : 2, ::2][: _BAND_PIXELS // 4].repeat(4, axis=0)
    blotches = clouds(rng, 96, 24)[: 2 * _BAND_PIXELS : 2, ::2]
    sides = smoothstep(1, 0.35, np.abs(2 * across - 1) + 0.08 * streaks)
    sides *= smoothstep(1, 0.9, np.abs(2 * across - 1))
    curtain = sides * smoothstep(0, 0.4, along) * (0.68 + 0.1 * streaks)
    foam = smoothstep(1, 0.3, along) * (0.9 + 0.08 * blotches)
    spray = smoothstep(1.05, 0.1, along) * smoothstep(0, 0.08, along) * (0.45 + 0.08 * blotches)
    alpha = np.concatenate([curtain, foam, spray, 0 * spray])[::-1].clip(0, 1)
    return as_bytes(*(np.full(alpha.shape, each) for each in srgb_bytes(FOAM)), alpha)
