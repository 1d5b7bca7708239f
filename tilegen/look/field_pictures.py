"""The repeating pictures of crops and of a village's ground, as linear RGB. Rows run down them."""

from functools import cache

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..project.colors import Color, linear
from .repeating import draw_cells, draw_noise, mix

CROP_METRES, _SIDE = 12, 256
"""The side of a crop's picture."""


@cache
def _draw_grains() -> tuple[Array, Array, Array]:
    """Return noise: clods or tufts, streaks along the rows, and broad patches."""
    shape = _SIDE, _SIDE
    return (
        draw_noise(shape, 51, 0.7, 0.6),
        draw_noise(shape, 52, 30, 1.5),
        draw_noise(shape, 53, 40, 9),
    )


@cache
def draw_crop(plants: Color, earth: Color, rows: int, cover: float, has_tracks: bool) -> Array:
    """Rows of plants that `cover` a share of the earth, and perhaps a pair of wheel tracks."""
    (clods, streaks, patches), across = _draw_grains(), (np.arange(_SIDE) + 0.5) / _SIDE
    from_row = 2 * np.abs(across * rows % 1 - 0.5) + 0.16 * clods + 0.06 * streaks
    grown = smoothstep(cover + 0.2, cover - 0.2, from_row)
    grown *= 1 - 0.55 * has_tracks * smoothstep(0.02, 0.008, np.abs(np.abs(across - 0.5) - 0.07))
    shade = 1 + 0.08 * clods + 0.035 * streaks + 0.035 * patches
    return mix(linear(earth)[:3], linear(plants)[:3], grown) * shade[..., None]


@cache
def draw_setts() -> Array:
    """Worn cobbles, with earth between them."""
    shape = _SIDE + 128, _SIDE + 128
    (joint, tone), stains = draw_cells(shape, (28, 24), 54, 0.6), draw_noise(shape, 55, 25, 25)
    stone = mix(linear((120, 118, 114))[:3], linear((140, 126, 108))[:3], (tone * 7 % 1) ** 2)
    stone *= ((0.7 + 0.5 * tone) * (0.75 + 0.25 * smoothstep(0, 0.3, joint)))[..., None]
    return mix(linear((78, 70, 56))[:3], stone, smoothstep(0.02, 0.1, joint + 0.012 * stains))


@cache
def draw_earth() -> Array:
    clods, _, patches = _draw_grains()
    return linear((132, 116, 92))[:3] * (1 + 0.09 * clods + 0.04 * patches)[..., None]
