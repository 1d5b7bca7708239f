"""Numbering the vertices of tiles that become one mesh."""

import numpy as np

from ..arrays import Array
from .seams import Seams, Tiles


def weld(points: Tiles) -> Array:
    """(tiles, n * n): each vertex's number, shared by copies that are in one place."""
    keys = list(points)
    side = len(points[keys[0]])
    seams = Seams(keys, side - 1)
    first_copy = np.arange(len(keys) * side * side).reshape(-1, side, side)
    on_rim = first_copy[:, seams.rim[0], seams.rim[1]].ravel()
    leaders = on_rim[np.unique(seams.vertex, return_index=True)[1]][seams.vertex]
    first_copy = first_copy.ravel()
    first_copy[on_rim] = np.where(seams.meeting(points), leaders, on_rim)
    numbers = np.cumsum(first_copy == np.arange(len(first_copy)), dtype=np.int32) - 1
    return numbers[first_copy].reshape(len(keys), -1)
