"""Patches of grass, flowers, fern and pebbles, about a metre wide.

Each blade is a mesh, since clear cards cost more to render than they save. The picture is only a
row of colours, each running from root to tip.
"""

from functools import cache

import numpy as np
from numpy.random import Generator

from ..geometry.rays import UP
from ..numerics.arrays import Array
from ..surfaces.catalogue import SURFACES
from .shape import GOLDEN_ANGLE, Shape, anywhere, curves, level, merged, ribbons, sheets
from .stones import pebbles

GRASSES, FLOWERS, FERN, PEBBLES = 0, 3, 6, 7
"""Where each kind starts among the patches. Grasses run from short to tall."""
_GREENS, _STRAW, _PETALS, _FROND, _STONES = range(6), 6, 7, 10, range(12, 16)


def cover_picture() -> Array:
    grass, stone = (np.array(SURFACES[name].mean) for name in ("grass", "scree"))
    greens = (
        (0.92, 0.97, 0.98),
        (1, 1.01, 1),
        (0.86, 0.92, 0.96),
        (1.1, 1.06, 1.05),
        (1, 1, 1),
        (1.2, 1.12, 1.2),
    )
    others = (
        (158, 146, 100),
        (226, 226, 214),
        (222, 186, 48),
        (132, 104, 184),
        *[(100, 114, 66)] * 2,
    )
    colors = np.vstack([grass * greens, others, stone * [[0.78], [0.9], [1], [1.12]]])
    fades = np.isin(np.arange(16), [*_GREENS, _STRAW, _FROND])[:, None]
    rise = np.linspace(1, 0, 16)[:, None, None]
    return (colors * (1 + fades * (0.4 * rise - 0.24))).astype(np.uint8).repeat(4, axis=1)


def _colored(shape: Shape, colors: Array) -> Shape:
    """Give equal runs of the faces one of the picture's colours each."""
    uvs = shape.uvs.reshape(len(colors), -1, 2)
    uvs[..., 0] = (colors[:, None] + 0.5) / 16
    uvs[..., 1] = 0.05 + 0.9 * uvs[..., 1].clip(0, 1)
    return shape


def _strips(paths: Array, across: Array, widths: list[float], colors: Array) -> Shape:
    grids = ribbons(paths, across[:, None] * np.array(widths)[:, None] / 2)
    return _colored(sheets(grids, (0, 0, 1, 1)), colors)


def _disc(rng: Generator, count: int, radius: float) -> Array:
    return level(GOLDEN_ANGLE * np.arange(count)) * radius * rng.random((count, 1)) ** 0.5


def _grass(rng: Generator, tufts: int, height: float) -> Shape:
    count = 9 * tufts
    out = level(rng.uniform(0, 7, count))
    roots = _disc(rng, tufts, 0.45).repeat(9, axis=0) + out * rng.uniform(0, 0.06, (count, 1))
    tuft_heights = height * rng.uniform(0.6, 1.25, (tufts, 1))
    tall = tuft_heights.repeat(9, 0) * rng.uniform(0.5, 1, (count, 1))
    lean = rng.uniform(0.15, 1.1, (count, 1))
    tips = roots + tall * (out * lean + UP * (1.1 - 0.45 * lean))
    paths = curves(roots - 0.03 * UP, roots + tall * (0.85 * UP + 0.15 * out), tips, 3)
    colors = (rng.integers(0, 5, tufts).repeat(9) + rng.integers(0, 2, count)).clip(0, _GREENS[-1])
    colors[rng.random(count) < 0.08] = _STRAW
    across = np.cross(out + 0.5 * anywhere(rng, count), UP)
    return _strips(paths, across, [0.011, 0.011, 0.001], colors)


def _stalks(rng: Generator, count: int, height: float) -> tuple[Shape, Array]:
    """Return thin stems and their tips."""
    roots, tall = _disc(rng, count, 0.42), height * rng.uniform(0.65, 1.1, (count, 1))
    tips = roots + tall * (UP + 0.22 * anywhere(rng, count))
    paths, across = curves(roots, roots + 0.6 * tall * UP, tips, 3), level(rng.uniform(0, 7, count))
    return _strips(paths, across, [0.005, 0.004, 0.003], np.full(count, _GREENS[-1])), tips


def _heads(rng: Generator, tips: Array, length: float, width: float, color: int) -> Shape:
    """Return two crossed spindles on each tip: ears of grass, or spikes of flowers."""
    ways = (length * (UP + 0.35 * anywhere(rng, len(tips)))).repeat(2, axis=0)
    paths = tips.repeat(2, axis=0)[:, None] + ways[:, None] * [[0], [0.35], [1]]
    across = level(np.arange(len(ways)) * 1.6)
    return _strips(paths, across, [0.002, width, 0.002], np.full(len(ways), color))


def _blooms(rng: Generator, tips: Array, size: float, color: int) -> Shape:
    """Return a six-sided flower on each tip, tilted any way."""
    turns = rng.uniform(0, 7, len(tips))
    ways = level(turns) + rng.uniform(0, 1.1, (len(tips), 1)) * UP
    paths = tips[:, None] + size * ways[:, None] * [[-0.4], [0], [0.4]]
    widths = [0.5 * size, size, 0.5 * size]
    return _strips(paths, level(turns + np.pi / 2), widths, np.full(len(tips), color))


def _fern(rng: Generator) -> Shape:
    fronds, pairs = 9, 15
    out = level(GOLDEN_ANGLE * np.arange(fronds)) * rng.uniform(0.45, 0.85, (fronds, 1))
    tall = rng.uniform(0.55, 0.9, (fronds, 1)) * UP
    ribs = curves(0.03 * out, 0.3 * out + tall, out + 0.55 * tall, pairs + 4)[:, 3:]
    aside = np.cross(out, UP)[:, None] * (0.24 * np.sin(np.linspace(0.7, 3.05, pairs)))[:, None]
    step, middle = np.diff(ribs, axis=1), (ribs[:, 1:] + ribs[:, :-1]) / 2
    paths = [
        np.stack([middle, middle + way * aside + 0.7 * step - 0.02 * UP], 2) for way in (1, -1)
    ]
    across = np.tile(step.reshape(-1, 3), (2, 1))
    return _strips(np.reshape(paths, (-1, 2, 3)), across, [1.05, 0.2], np.full(len(across), _FROND))


@cache
def patches() -> list[Shape]:
    """Return all patches, in the order of `GRASSES`, `FLOWERS`, `FERN` and `PEBBLES`."""
    rng = np.random.default_rng(5)
    stems, tips = _stalks(rng, 14, 0.58)
    found = [_grass(rng, 20, 0.17), _grass(rng, 18, 0.3)]
    found.append(merged([_grass(rng, 15, 0.43), stems, _heads(rng, tips, 0.09, 0.011, _STRAW)]))
    for color in range(_PETALS, _PETALS + 3):
        stems, tips = _stalks(rng, 11, 0.36)
        is_spike = color == _PETALS + 2
        heads = (
            _heads(rng, tips, 0.08, 0.022, color) if is_spike else _blooms(rng, tips, 0.034, color)
        )
        found.append(merged([_grass(rng, 12, 0.25), stems, heads]))
    return [*found, _fern(rng), _colored(pebbles(rng, 12, 0.5), rng.choice(_STONES, 12))]
