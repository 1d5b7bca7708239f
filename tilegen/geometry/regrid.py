"""Carrying values on a tile's vertices, edges, faces or corners to another resolution.

All grids are (rows, columns, components) and span the same square.
"""

import math
from itertools import product

import numpy as np

from ..numerics.arrays import Array
from ..numerics.filters import bilinear, grow
from .triangles import grid_quads

Shape = tuple[int, ...]
_KEPT_CONTRAST = 0.6
"""A detail survives if the new grid keeps this share of its contrast with its surroundings."""


def _on_lines(old: int, new: int) -> Array:
    """Return the nearest of `old` grid lines to each of `new`."""
    return np.rint(np.linspace(0, old - 1, new)).astype(np.intp)


def _between_lines(old: int, new: int) -> Array:
    """Return which of `old` cells holds the middle of each of `new`."""
    return ((np.arange(new) + 0.5) * (old / new)).astype(np.intp)


def on_vertices(values: Array, shape: Shape) -> Array:
    return values[np.ix_(*map(_on_lines, values.shape[:2], shape))]


def on_faces(values: Array, shape: Shape) -> Array:
    return values[np.ix_(*map(_between_lines, values.shape[:2], shape))]


def on_row_edges(values: Array, shape: Shape) -> Array:
    """Move marks on west-east edges to the nearest row, so that a seam stays one line."""
    along = values[:, _between_lines(values.shape[1], shape[1])]
    result = np.zeros((*shape, values.shape[2]), values.dtype)
    for old, new in enumerate(_on_lines(shape[0], len(values))):
        np.copyto(result[new], along[old], where=result[new] == 0)
    return result


def on_corners(values: Array, shape: Shape) -> Array:
    """Interpolate (rows, columns, 4, components) within each old face, which keeps UV islands."""
    steps = np.divmod(grid_quads((2, 2))[0], 2)
    faces, shares = [], []
    for axis, (old, new, step) in enumerate(zip(values.shape, shape, steps, strict=False)):
        place = np.expand_dims((np.arange(new)[:, None] + step) * (old / new), 1 - axis)
        faces.append((place + (0.5 - step) * 1e-6).astype(np.intp))  # towards its own face
        shares.append((place - faces[-1])[..., None])
    corners = np.moveaxis(values[faces[0], faces[1]], -2, 0)
    south, east = shares if values.dtype.kind == "f" else map(np.rint, shares)
    north_west, south_west, south_east, north_east = corners.astype(float)
    north = north_west + (north_east - north_west) * east
    southern = south_west + (south_east - south_west) * east
    return (north + (southern - north) * south).astype(values.dtype)


def _missing(old: Array, new: Array, rings: int) -> Array:
    """Mark the old labels that the new grid has nowhere within `rings` cells of their places."""
    rows, columns = map(_on_lines, new.shape[:2], old.shape[:2])
    marks = np.ones(old.shape, bool)
    for down, across in product(range(-rings, rings + 1), repeat=2):
        near = new.take(rows + down, 0, mode="clip").take(columns + across, 1, mode="clip")
        marks &= near != old
    return marks


def lost(old: Array, new: Array, negligible: float | None) -> Array:
    """Mark the old values that nothing near them in the new grid comes close to.

    `negligible` is the error that does not count. With None, as for labels, any error does.
    """
    ratio = math.ceil(max(np.divide(old.shape[:2], new.shape[:2]).max(), 1))
    rings = math.ceil(max(np.divide(new.shape[:2], old.shape[:2]).max(), 1))
    if negligible is None:
        return _missing(old, new, rings)
    marks = np.zeros(old.shape, bool)
    for component in range(old.shape[2]):
        was, now = old[..., component].astype(float), new[..., component].astype(float)
        high, low = (sign * on_vertices(grow(sign * now, rings), was.shape) for sign in (1, -1))
        contrast = grow(was, ratio) + grow(-was, ratio)
        allowed = np.maximum((1 - _KEPT_CONTRAST) * contrast, negligible)
        marks[..., component] = np.maximum(was - high, low - was) > allowed
    return marks


def resampled_edits(edits: Array, side: int, negligible: float) -> Array:
    """Interpolate hand edits. A finer grid also takes the full depth of narrow cuts and spikes."""
    steps = np.linspace(0, len(edits) - 1, side)
    result = bilinear(edits, steps, steps)
    if side > len(edits):
        rows, columns, components = np.nonzero(lost(edits, result, negligible))
        nearest = _on_lines(side, len(edits))
        result[nearest[rows], nearest[columns], components] = edits[rows, columns, components]
    return result
