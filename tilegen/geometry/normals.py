"""Shading normals that agree across borders.

They come from the whole height field and are written as custom normals. Blender's own see only one
tile's faces, and so differ on the two sides of a border.
"""

from collections.abc import Sequence

import numpy as np

from ..numerics.arrays import Array, Window
from .rays import face_normals, unit
from .seams import Seams, Tiles
from .triangles import sum_at_corners
from .weld import same_places


def height_normals(heights: Array, cell: float, window: Window = np.s_[:, :]) -> Array:
    """Return (rows, columns, 3) unit normals for a window of a height field, north row first.

    A normal is (-dz/dx, -dz/dy, 1) normalised, with x east and y north. Differences are central, or
    one-sided at the edges. `cell` is the spacing, in the heights' unit.
    """
    heights = np.ascontiguousarray(heights)
    west, south = np.empty_like(heights), np.empty_like(heights)
    # The same differences as `np.gradient`, at a quarter of its cost.
    np.subtract(heights.ravel()[:-2], heights.ravel()[2:], out=west.ravel()[1:-1])
    np.subtract(heights[2:], heights[:-2], out=south[1:-1])
    for end, inner, sign in ((0, 1, 2), (-1, -2, -2)):
        west[:, end] = sign * (heights[:, end] - heights[:, inner])
        south[end] = sign * (heights[inner] - heights[end])
    scale = 1 / np.sqrt(west * west + south * south + 4 * cell * cell)
    normals = np.empty((*scale[window].shape, 3), scale.dtype)
    for axis, part in enumerate((west, south, 2 * cell)):
        normals[..., axis] = (part * scale)[window]
    return normals


def _tangents(points: Array) -> Array:
    """Return `np.gradient` down and across as (n, n, 6), with each channel together in memory."""
    planes = points.transpose(2, 0, 1).copy()
    both = np.empty((2, *planes.shape), np.float32)
    for out, step in zip(both.reshape(2, -1), (points.shape[1], 1), strict=True):
        np.subtract(planes.ravel()[2 * step :], planes.ravel()[: -2 * step], out=out[step:-step])
        out[step:-step] /= 2
    for out, own in ((both[0], planes), (both[1].swapaxes(1, 2), planes.swapaxes(1, 2))):
        out[:, 0], out[:, -1] = own[:, 1] - own[:, 0], own[:, -1] - own[:, -2]
    return both.reshape(6, *points.shape[:2]).transpose(1, 2, 0)


def tile_normals(points: Tiles) -> Tiles:
    """Return vertex normals for tiles of (n, n, 3) points, which need not be height fields.

    All points must be in one space. Border vertices that coincide get the same normal.
    """
    seams = Seams(list(points), len(next(iter(points.values()))) - 1)
    tangents = {key: _tangents(tile) for key, tile in points.items()}
    # The mean of two one-sided differences is the central one.
    copies = seams.copies(tangents)
    shared = np.where(seams.meeting(points)[:, None], seams.mean(copies), copies)
    normals = {}
    for (key, both), rim in zip(tangents.items(), np.split(shared, len(points)), strict=True):
        both[seams.rim] = rim
        a, b, c, d, e, f = both.transpose(2, 0, 1)
        x, y, z = b * f - c * e, c * d - a * f, a * e - b * d
        length = np.sqrt(x * x + y * y + z * z)
        if not length.all():
            z[length == 0], length[length == 0] = 1, 1
        normals[key] = np.stack([x / length, y / length, z / length], axis=-1)
    return normals


def mesh_normals(meshes: Sequence[tuple[Array, Array]]) -> list[Array]:
    """Return area-weighted vertex normals for each (points, triangles) mesh.

    All points must be in one space. Vertices that coincide get the same normal.
    """
    vertex = same_places(np.concatenate([points for points, _ in meshes]))
    parts = np.split(vertex, np.cumsum([len(points) for points, _ in meshes])[:-1])
    sums = np.zeros((vertex.max() + 1, 3))
    for own, (points, triangles) in zip(parts, meshes, strict=True):
        sums += sum_at_corners(own[triangles], face_normals(points[triangles]), len(sums))
    normals = np.where(sums.any(axis=1)[:, None], unit(sums), (0, 0, 1)).astype(np.float32)
    return [normals[own] for own in parts]
