"""Evenly spread points that depend on world position alone, and a search for close pairs.

One pattern of points repeats over the world, scaled to each rule's spacing. Points on the two sides
of a border therefore keep that spacing, with no search for neighbours.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import grow
from ..numerics.noise import point_random, random_share

_MANY = 1000
_BLOTCHED_AT_ONCE = 6000  # points, each of which takes 300 bytes meanwhile
_PERIOD = 32
"""The pattern's side, in spacings. The points repeat, but which of them are used does not."""


@cache
def _pattern() -> Array:
    """Return a Poisson-disc pattern: (n, 2) points on a torus, at least 1 apart.

    It is made by dart throwing on a background grid, until there is hardly room for more.
    """
    side = 48  # cells so small that each holds one point at most
    corners = (np.mgrid[:side, :side].T * (_PERIOD / side)).reshape(-1, 2)
    index, points = np.arange(side * side).reshape(side, side), np.full(corners.shape, np.nan)
    steps = [(down, across) for down in range(-2, 3) for across in range(-2, 3)]
    near = np.stack([np.roll(index, step, (0, 1)).ravel() for step in steps], axis=-1)
    for turn in range(9 * 7):  # cells three apart cannot conflict, so they are tried together
        cells = index[turn % 3 :: 3, turn // 3 % 3 :: 3].ravel()
        cells = cells[np.isnan(points[cells, 0]) & (point_random(cells, turn) < 0.3 + turn / 60)]
        jitter = np.stack([point_random(cells, 1000 * n + turn) for n in (1, 2)], axis=-1)
        darts = corners[cells] + jitter.astype(float) * (_PERIOD / side)
        apart = (points[near[cells]] - darts[:, None] + _PERIOD / 2) % _PERIOD - _PERIOD / 2
        fits = ~((apart**2).sum(axis=-1) < 1.001).any(axis=1)
        points[cells[fits]] = darts[fits]
    return points[~np.isnan(points[:, 0])]


def packing() -> float:
    """Return the pattern's density, in points per squared spacing."""
    return len(_pattern()) / _PERIOD**2


def spread(tiles: Array, spacing: float, seed: int, share: float = 1) -> tuple[Array, Array]:
    """Return the pattern's points over these (n, 2) tiles and a little beyond, and their names.

    Positions and `spacing` are in tiles. A name is an integer that identifies a point in the world,
    from which its random numbers are hashed. Only points whose number for this seed is below
    `share` are returned.
    """
    period, shift = _PERIOD * spacing, np.array([random_share(seed, 1), random_share(seed, 2)])
    first, last = (np.floor((tiles + end) / period - shift).astype(np.int64) for end in (0, 1))
    reach = int((last - first).max()) + 1
    repeats = first[:, None] + np.array(np.divmod(np.arange(reach * reach), reach)).T
    repeats = repeats[(repeats <= last[:, None]).all(axis=-1)]
    codes, index = np.unique(repeats @ (1, 1_000_003), return_index=True)
    corners = (repeats[index] + shift) * period
    names = ((codes * 1021)[:, None] + np.arange(len(_pattern()))).ravel()
    which = np.flatnonzero(point_random(names, seed) < share)
    repeat = which // len(_pattern())
    # Each axis is contiguous, which numpy works through far faster than (x, y) pairs.
    points = chosen(corners, repeat) + chosen(
        _pattern() * spacing, which - repeat * len(_pattern())
    )
    return points, names.take(which)


def chosen(points: Array, which: Array) -> Array:
    """Return `points[which]` for integer indices, several times faster."""
    return points.T.take(which, axis=1).T


def blotches(points: Array, layers: Sequence[tuple[int, float, float]]) -> Array:
    """Return smooth value noise at scattered points, with mean 0 and standard deviation 1.

    Each layer is (seed, lattice spacing, weight), and its lattice is rotated at random.
    """
    if len(points) > _BLOTCHED_AT_ONCE:
        starts = range(0, len(points), _BLOTCHED_AT_ONCE)
        return np.concatenate([blotches(points[n : n + _BLOTCHED_AT_ONCE], layers) for n in starts])
    seeds, widths, weights = np.array(layers).T[..., None]
    turns = np.exp([[6.28j * random_share(seed)] for seed, *_ in layers]) / widths
    east, south = points.T
    turned = np.array(
        [east * turns.real - south * turns.imag, east * turns.imag + south * turns.real]
    )
    cells = np.floor(turned)
    u, v = smoothstep(0, 1, (turned - cells).astype(np.float32))
    names = (cells[0] + cells[1] * 1_000_003).astype(np.int64) + seeds.astype(np.int64) * 65_537
    a, b, c, d = point_random(names + np.array([[[0]], [[1]], [[1_000_003]], [[1_000_004]]]), 0)
    values = a + (b - a) * u + (c - a + (a - b - c + d) * u) * v - 0.5
    gains = (weights / (0.214 * math.hypot(*weights[:, 0]))).astype(np.float32)
    return (values * gains).sum(axis=0)


def close_pairs(points: Array, others: Array, reach: Array | float) -> tuple[Array, Array]:
    """Return indices (i, j) of all pairs where points[i] is nearer to others[j] than its reach.

    `reach` is one distance, or one for each of `others`. The search uses a uniform grid.
    """
    if not (len(points) and len(others) and np.any(reach)):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    cell = float(np.max(reach))
    points, others = np.asfortranarray(points), np.asfortranarray(others)
    low, high = points.min(axis=0) - cell, points.max(axis=0) + cell

    def codes(places: Array, side: float) -> tuple[Array, int]:
        columns = int((high[0] - low[0]) / side) + 3
        x, y = (((places[:, n] - low[n]) / side).astype(np.int64) + 1 for n in (0, 1))
        return y * columns + x, columns

    x, y = others.T
    wanted = np.flatnonzero((x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1]))
    if not len(wanted):
        return wanted, wanted
    if len(wanted) > _MANY:  # most are far from every point, which a coarse map tells quickly
        coarse = max(cell, float((high - low).max()) / 256)
        own, columns = codes(points, coarse)
        occupied = np.zeros((int((high[1] - low[1]) / coarse) + 3, columns), bool)
        occupied.put(own, True)
        wanted = wanted[grow(occupied).take(codes(chosen(others, wanted), coarse)[0])]
    own, columns = codes(points, cell)
    order = np.argsort(own)
    theirs = codes(chosen(others, wanted), cell)[0]
    ranked = np.argsort(theirs)  # searching in order is several times faster
    rows = (theirs[ranked] + np.array([[-columns], [0], [columns]])).ravel()
    start, stop = (own[order].searchsorted(rows + end) for end in (-1, 2))
    counts = stop - start
    other = np.repeat(np.tile(wanted[ranked], 3), counts)
    point = order[np.arange(len(other)) + np.repeat(stop - np.cumsum(counts), counts)]
    east, south = (chosen(points, point) - chosen(others, other)).T
    close = np.sqrt(east * east + south * south) < np.broadcast_to(reach, len(others))[other]
    return point[close], other[close]
