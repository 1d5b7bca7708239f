"""The repeating pictures of roads, as linear RGB. Each runs down the road, with its verges."""

from functools import cache

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..project.colors import linear
from .ground_colors import DIRT
from .repeating import draw_cells, draw_noise, mix

VERGE = 0.1
"""The share of the picture that each verge takes."""
_GRAVEL, _WEEDS = linear((126, 117, 101))[:3], linear((104, 110, 62))[:3]
_TAR, _LINES = linear((70, 71, 74))[:3], linear((226, 224, 214))[:3]
_SETTS = linear((120, 118, 116))[:3], linear((142, 126, 108))[:3]


def _measure_aside(shape: tuple[int, int]) -> Array:
    """Return each column's distance from the middle, up to one half."""
    return np.abs((np.arange(shape[1]) + 0.5) / shape[1] - 0.5)


def _add_shoulders(color: Array, edge: Array) -> Array:
    """Return a paved road with gravel where `edge` is 1, and weeds beyond."""
    shape = color.shape[0], color.shape[1]
    grit, tufts = draw_noise(shape, 11, 0.5, 0.5), draw_noise(shape, 12, 3, 3)
    weedy = smoothstep(0.45, 0.5, _measure_aside(shape) + 0.012 * tufts)
    return mix(color, mix(0.8 * _GRAVEL, _WEEDS, 0.6 * weedy) * (1 + 0.14 * grit)[..., None], edge)


@cache
def draw_gravel() -> Array:
    """Two packed ruts, with loose gravel and a few weeds between and beside them."""
    shape = 1024, 256
    patches, streaks = draw_noise(shape, 1, 14, 7), draw_noise(shape, 2, 60, 1.2)
    grit, tufts = draw_noise(shape, 3, 0.45, 0.45), draw_noise(shape, 4, 1.6, 1.3)
    across = (np.arange(shape[1]) + 0.5) / shape[1] - 0.5
    aside = np.abs(across + 0.008 * draw_noise(shape, 5, 90, 90))
    rut = smoothstep(0.095, 0.025, np.abs(aside - 0.165) + 0.01 * patches + 0.01 * streaks)
    edge = smoothstep(0.33, 0.48, np.abs(across) + 0.02 * patches)
    color = mix(mix(_GRAVEL, linear((154, 140, 116))[:3], rut), 0.75 * DIRT[:3], edge)
    damp = rut * smoothstep(0.5, 1.8, draw_noise(shape, 6, 22, 9))
    shade = 1 + 0.09 * patches + 0.09 * streaks * rut + 0.09 * grit * (1 - 0.7 * rut) - 0.3 * damp
    weedy = 1.3 * smoothstep(0.09, 0, aside) + 1.5 * edge + 0.55 * patches + 0.7 * tufts
    return mix(color, _WEEDS, 0.85 * smoothstep(0.9, 2.2, weedy) * (1 - rut)) * shade[..., None]


@cache
def draw_trail() -> Array:
    """Trodden earth, with stones in it and weeds at its sides."""
    shape = 512, 128
    patches, grit = draw_noise(shape, 13, 9, 7), draw_noise(shape, 14, 0.5, 0.5)
    aside = _measure_aside(shape) + 0.03 * draw_noise(shape, 15, 30, 30)
    color = mix(linear((146, 126, 100))[:3], 0.8 * DIRT[:3], smoothstep(0.1, 0.45, aside))
    color = mix(color, 1.25 * _GRAVEL, smoothstep(1.3, 1.7, draw_noise(shape, 16, 2.2, 2.2)))
    weedy = smoothstep(0.3, 0.5, aside + 0.05 * draw_noise(shape, 17, 1.5, 1.5))
    return mix(color, _WEEDS, 0.5 * weedy) * (1 + 0.1 * patches + 0.07 * grit)[..., None]


@cache
def draw_asphalt() -> Array:
    """Two lanes, with a line at each edge and a broken one between them."""
    shape = 1024, 512
    aside, onward = _measure_aside(shape), (np.arange(shape[0])[:, None] + 0.5) / shape[0]
    patches, streaks = draw_noise(shape, 18, 60, 30), draw_noise(shape, 19, 120, 3)
    grit, worn = draw_noise(shape, 20, 0.4, 0.4), draw_noise(shape, 21, 1.5, 1.5)
    tracks = smoothstep(0.05, 0, np.abs(np.abs(aside - 0.185) - 0.09))
    color = _TAR * (1 + 0.07 * patches + 0.04 * streaks + 0.08 * grit - 0.13 * tracks)[..., None]
    edges = smoothstep(0.009, 0.007, np.abs(aside - 0.365))
    dashes = smoothstep(0.008, 0.006, aside) * (onward * 2 % 1 < 0.4)
    color = mix(color, _LINES, (edges + dashes) * (1 - 0.35 * smoothstep(0.8, 2, worn)))
    return _add_shoulders(color, smoothstep(0.4, 0.408, aside + 0.002 * worn))


@cache
def draw_cobbles() -> Array:
    """Courses of setts, between two rows of kerb stones."""
    shape = 512, 512
    joint, tone = draw_cells(shape, (36, 30), 22, 0.4)
    aside, rough = _measure_aside(shape), draw_noise(shape, 23, 0.8, 0.8)
    kerb, stone = np.divmod(np.arange(shape[0])[:, None] / shape[0] * 12, 1)
    inset = np.minimum(0.018 - np.abs(aside - 0.385), np.minimum(stone, 1 - stone) / 12)
    is_kerb = aside > 0.367
    joint, tone = (
        np.where(is_kerb, 30 * inset, joint),
        np.where(is_kerb, 0.7 + 0.3 * np.sin(kerb**2), tone),
    )
    shade = (0.65 + 0.6 * tone) * (0.7 + 0.3 * smoothstep(0, 0.3, joint))
    shade *= 1 + 0.07 * rough + 0.07 * draw_noise(shape, 24, 30, 30)
    color = mix(*_SETTS, (tone * 7 % 1) ** 2) * shade[..., None]
    color = mix(0.4 * DIRT[:3], color, smoothstep(0.02, 0.08, joint))
    return _add_shoulders(color, (aside > 0.403) + 0 * rough)
