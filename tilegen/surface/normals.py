"""Shading normals that agree across borders."""

import numpy as np

from ..arrays import Array
from .seams import Seams, Tiles


def height_normals(heights: Array, cell: float) -> Array:
    """(rows, columns, 3) unit normals of a height field whose north row is first."""
    south, east = np.gradient(heights, np.float32(cell))
    normals = np.empty((*heights.shape, 3), east.dtype)
    normals[..., 2] = up = 1 / np.sqrt(1 + east * east + south * south)
    normals[..., 0], normals[..., 1] = -east * up, south * up
    return normals


def tile_normals(points: Tiles) -> Tiles:
    """Normals of tiles of any shape, from points in one space; shared where the tiles meet."""
    seams = Seams(list(points), len(next(iter(points.values()))) - 1)
    tangents = {
        key: np.concatenate(np.gradient(tile, axis=(0, 1)), axis=-1) for key, tile in points.items()
    }
    # The mean of two one-sided differences is the central one.
    copies = seams.copies(tangents)
    shared = np.where(seams.meeting(points)[:, None], seams.mean(copies), copies)
    normals = {}
    for key, both in seams.with_rims(tangents, shared).items():
        normal = np.cross(both[..., :3], both[..., 3:])
        length = np.linalg.norm(normal, axis=-1, keepdims=True)
        unit = np.where(length > 0, normal / np.maximum(length, 1e-30), (0, 0, 1))
        normals[key] = unit.astype(np.float32)
    return normals
