"""The horizon's vertices: rings round the map, with cells that grow with the distance from it.

The first ring is the map's own edge. The rings' corners grow rounder, so the last is a circle.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..numerics.arrays import Array, smoothstep

OUTWARDS = np.array([-1, -1j, 1, 1j])
"""From the west, south, east and north side. Each runs along 1j times that."""
_GROWTH = 0.05  # of the distance from the map, by which a cell is wider than those near it
_NEAR_QUADS = 4  # along the least of those cells
_FEWEST_CELLS = 6  # along a side


@dataclass(frozen=True, eq=False)
class Rings:
    """Each vertex's values. Places are x + iy, and lengths in metres."""

    places: Array
    ring: Array
    around: Array
    """From 0 to 1, counter-clockwise from the north-west. Each side has a quarter."""
    away: Array
    """How far beyond the map its ring is."""
    cell: Array
    nearest: Array
    """The fractional number of the edge's vertex that is nearest."""
    triangles: Array


def _list_cells(quad: float, near: float, growth: float, reach: float) -> tuple[Array, Array]:
    """Return each ring's distance from the map, and the size of its cells."""
    aways, cells = [0.0], [quad]
    while aways[-1] < reach:
        cells.append(min(2.5 * cells[-1], near + growth * aways[-1]))
        aways.append(aways[-1] + 0.87 * (cells[-2] + cells[-1]) / 2)
    return np.array(aways) * (reach / aways[-1]), np.array(cells)


def _count_cells(sides: Array, aways: Array, cells: Array) -> Array:
    """Return the (rings, 4) cells along each side."""
    counts = np.rint((sides + 1.7 * aways[:, None]) / cells[:, None]).astype(int)
    counts[1:] = counts[1:].clip(_FEWEST_CELLS)
    return counts


def _join_rings(inner: Array, outer: Array, first: int) -> Array:
    """Return the triangles between two rings, given their `around` and the first's first vertex.

    Both are walked together. Each step along either of them makes one triangle.
    """
    middles = [(each + np.append(each[1:], 1)) / 2 for each in (inner, outer)]
    is_outer = np.concatenate(middles).argsort(kind="stable") >= len(inner)
    i, o = (np.cumsum(each) - each for each in (~is_outer, is_outer))
    beyond = first + len(inner)
    ahead = np.where(is_outer, beyond + (o + 1) % len(outer), first + (i + 1) % len(inner))
    return np.column_stack([first + i % len(inner), beyond + o % len(outer), ahead])


@lru_cache(maxsize=2)
def lay_rings(quads: tuple[int, int], quad: float, reach: float, most: int) -> Rings:
    """Return about `most` vertices, within `reach` of a map with so many quads across and down."""
    width, depth = np.multiply(quads, quad)
    sides, near, growth = np.array([depth, width, depth, width]), _NEAR_QUADS * quad, _GROWTH
    for _ in range(40):
        aways, cells = _list_cells(quad, near, growth, reach)
        if (counts := _count_cells(sides, aways, cells)).sum() <= most:
            break
        near, growth = 1.2 * near, 1.04 * growth
    side = np.tile(np.arange(4), len(counts)).repeat(counts.ravel())
    along = np.concatenate([np.arange(count) / count for count in counts.ravel()])
    ring = np.arange(len(counts)).repeat(counts.sum(axis=1))
    away, corners = aways[ring], np.array([0, -1j * depth, width - 1j * depth, width])
    offset = along * (sides[side] + 2 * away) - away
    on_edge = corners[side] + 1j * OUTWARDS[side] * offset.clip(0, sides[side])
    out = OUTWARDS[side] * (away + 1j * (offset - offset.clip(0, sides[side])))
    rounding = smoothstep(0, math.hypot(width, depth) / 2, away)
    places = on_edge + out * (1 + rounding * (away / (np.abs(out) + 1e-9) - 1))
    nearest = (np.cumsum(sides) - sides)[side] + offset.clip(0, sides[side])
    around, starts = (side + along) / 4, np.cumsum([0, *counts.sum(axis=1)])
    own = np.split(around, starts[1:-1])
    bands = [_join_rings(*pair, first) for pair, first in zip(pairwise(own), starts, strict=False)]
    triangles = np.concatenate(bands).astype(np.int32)
    return Rings(places, ring, around, away, cells[ring], nearest / quad, triangles)
