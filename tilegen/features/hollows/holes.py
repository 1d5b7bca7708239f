"""Holes, drawn or painted: the vertices that they cut, and how far a place lies within one."""

from collections.abc import Sequence

import numpy as np

from ...geometry.insets import mark_cut_quads
from ...numerics.arrays import Array
from ...numerics.filters import bilinear_at
from ...numerics.polylines import beside, encloses, outside_by, split_rings
from ..common.hollows import Hole
from ..common.outlines import trace_rings
from .ground import Ground

_PAINTED = 0.5
"""The share of paint from which the ground is gone."""
_DEEP_CELLS = 0.75
"""No outline crosses a quad whose corners all lie so far within it."""


def _locate(ground: Ground, places: Array) -> tuple[Array, Array]:
    """Return fractional columns and rows of the ground's vertices."""
    x, y = (places.real - ground.x[0]) / ground.cell, (ground.y[0] - places.imag) / ground.cell
    return x.clip(0, len(ground.x) - 1), y.clip(0, len(ground.y) - 1)


def mark_holes(ground: Ground, holes: Sequence[Hole]) -> tuple[Array, Array]:
    """Return a mask of the vertices to cut, and one of the quads of which nothing is left."""
    cut = (ground.paint > _PAINTED) & ground.is_free
    gone = ~mark_cut_quads(~cut)
    for hole in holes:
        depth = -outside_by(ground.x, ground.y, hole.outline, 2 * ground.cell)
        own = depth > 0
        # A narrow part may slip between the vertices.
        x, y = _locate(ground, np.concatenate(trace_rings(hole.outline, ground.cell / 4)))
        quads = np.pad(mark_cut_quads(own), (0, 1), "edge")
        is_missed = ~quads[y.astype(int), x.astype(int)]
        own[np.rint(y[is_missed]).astype(int), np.rint(x[is_missed]).astype(int)] = True
        cut |= own & ground.is_hollowed
        gone |= ~mark_cut_quads((depth < _DEEP_CELLS * ground.cell) | ~ground.is_hollowed)
    return cut, gone


def measure_holes(ground: Ground, holes: Sequence[Hole], places: Array) -> Array:
    """Return the metres by which places lie within a hole, up to a quad either way."""
    depth = (bilinear_at(ground.paint, *_locate(ground, places)) - _PAINTED) * 2 * ground.cell
    for hole in holes:
        away = np.full(len(places), ground.cell)
        for ring in split_rings(hole.outline):
            away = np.minimum(away, beside(places, ring, ground.cell).distance)
        depth = np.maximum(depth, np.where(encloses(hole.outline, places), away, -away))
    return depth
