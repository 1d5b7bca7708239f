"""The repeating pictures of what bridges, walls and rows are made of, as linear RGB."""

from functools import cache

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..project.colors import Color, linear
from .repeating import draw_cells, draw_noise, mix

_STONES, _MORTAR = (linear((150, 142, 126))[:3], linear((158, 138, 110))[:3]), linear((84, 79, 70))
_COURSES, _BLOCKS = 16, 8


@cache
def draw_masonry() -> Array:
    """Courses of weathered blocks of uneven lengths."""
    shape, random = (512, 512), np.random.default_rng(7)
    rough, stains = draw_noise(shape, 8, 1.2, 1.2), draw_noise(shape, 9, 30, 9)
    down, across = (np.indices(shape) + 0.5 + 0.7 * draw_noise(shape, 10, 4, 4)) / shape[0]
    course, up = np.divmod(down % 1 * _COURSES, 1)
    course = course.astype(int) % _COURSES
    shift, phase = random.random((2, _COURSES))[:, course]
    turn = 2 * np.pi * (across + phase)
    block, on = np.divmod((across + shift) * _BLOCKS + 0.17 * np.sin(3 * turn), 1)
    tone, hue = random.random((2, _COURSES, _BLOCKS))[:, course, block.astype(int) % _BLOCKS]
    inset = np.minimum(np.minimum(up, 1 - up) / _COURSES, np.minimum(on, 1 - on) / _BLOCKS)
    shade = (0.72 + 0.45 * tone) * (1 + 0.09 * rough + 0.08 * stains)
    stone = mix(*_STONES, hue**2) * (shade * (0.8 + 0.2 * smoothstep(0, 0.012, inset)))[..., None]
    return mix(_MORTAR[:3], stone, smoothstep(0.001, 0.004, inset + 0.0005 * rough))


def _draw_stones(counts: tuple[int, int], seed: int, gap: float) -> Array:
    shape = 512, 512
    joint, tone = draw_cells(shape, counts, seed, 0.8)
    rough, stains = draw_noise(shape, seed + 1, 1.2, 1.2), draw_noise(shape, seed + 2, 20, 20)
    shade = (0.55 + 0.5 * tone) * (1 + 0.1 * rough + 0.1 * stains)
    shade *= 0.65 + 0.35 * smoothstep(0, 4 * gap, joint)
    stone = mix(*_STONES, (tone * 7 % 1) ** 2) * shade[..., None]
    return mix(0.4 * _MORTAR[:3], stone, smoothstep(0.3 * gap, gap, joint + 0.1 * gap * rough))


@cache
def draw_dry_stone() -> Array:
    return _draw_stones((14, 7), 30, 0.06)


@cache
def draw_paving() -> Array:
    return _draw_stones((8, 8), 33, 0.025)


@cache
def draw_timber() -> Array:
    """Weathered boards, whose grain runs across the picture."""
    shape = 256, 256
    board, up = np.divmod((np.arange(shape[0]) + 0.5) / shape[0] * 10, 1)
    tone = np.random.default_rng(36).random(10)[board.astype(int), None]
    grain, weather = draw_noise(shape, 37, 0.5, 25), draw_noise(shape, 38, 12, 30)
    color = mix(linear((118, 100, 78))[:3], linear((134, 128, 116))[:3], smoothstep(-1, 2, weather))
    gaps = 0.45 + 0.55 * smoothstep(0, 0.07, np.minimum(up, 1 - up))[:, None]
    return color * ((0.75 + 0.4 * tone) * (1 + 0.13 * grain) * gaps)[..., None]


@cache
def draw_hedge() -> Array:
    """Small leaves in clumps, with dark hollows between them."""
    shape = 256, 256
    joint, tone = draw_cells(shape, (36, 36), 39, 1)
    clumps = smoothstep(-1.8, 1, draw_noise(shape, 40, 6, 6))
    color = mix(linear((58, 88, 38))[:3], linear((104, 132, 56))[:3], tone**2)
    return color * ((0.25 + 0.9 * clumps) * (0.45 + 0.55 * smoothstep(0, 0.2, joint)))[..., None]


@cache
def draw_plain(color: Color, mottle: float) -> Array:
    """One colour, with stains and streaks that are a share of it."""
    shape = 128, 128
    stains = draw_noise(shape, 41, 8, 8) + 0.7 * draw_noise(shape, 42, 25, 1.5)
    return linear(color)[:3] * (1 + mottle * stains)[..., None]


@cache
def draw_cast_panels() -> Array:
    """Concrete that was cast in panels of boards, with joints between them and stains."""
    shape = 256, 256
    (row, up), (column, on) = (
        np.divmod((each + 0.5) / shape[0] * count, 1)
        for each, count in zip(np.indices(shape), (5, 2), strict=True)
    )
    tone = np.random.default_rng(43).random((5, 2))[row.astype(int), column.astype(int)]
    joint = np.minimum(np.minimum(up, 1 - up) / 5, np.minimum(on, 1 - on) / 2)
    stains = draw_noise(shape, 44, 20, 20) + draw_noise(shape, 45, 25, 1.5)
    shade = (0.85 + 0.2 * tone) * (1 + 0.08 * stains) * (0.5 + 0.5 * smoothstep(0, 0.007, joint))
    return linear((142, 140, 132))[:3] * shade[..., None]
