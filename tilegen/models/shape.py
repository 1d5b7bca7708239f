"""A textured mesh, and the tubes and sheets that plants are built from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..geometry.rays import dot, unit
from ..geometry.triangles import grid_quads, joined_faces
from ..numerics.arrays import Array

GOLDEN_ANGLE = 2.39996
Cell = tuple[float, float, float, float]
"""A part of a picture: its left, top, width and height, as shares of the whole."""


class Shape(NamedTuple):
    """In metres, with the origin on the ground, facing -Y."""

    points: Array
    faces: Array
    """(n, 4) or (n, 3) indices, counter-clockwise from outside."""
    uvs: Array
    """A pair for each corner of each face, from the picture's top left. The picture repeats."""
    normals: Array | None
    """One for each point, or None if the faces are flat."""
    shade: Array
    """For each point, the share of the sky's light that reaches it."""


class ModelVariant(NamedTuple):
    """One form of a model. Both of its shapes use the model's picture."""

    full: Shape
    light: Shape | None = None


def merged(parts: Sequence[Shape]) -> Shape:
    normals = [each.normals for each in parts if each.normals is not None]
    return Shape(
        np.concatenate([each.points for each in parts]),
        joined_faces((each.points, each.faces) for each in parts),
        np.concatenate([each.uvs for each in parts]),
        np.concatenate(normals) if len(normals) == len(parts) else None,
        np.concatenate([each.shade for each in parts]),
    )


def anywhere(rng: Generator, *shape: int) -> Array:
    """Return random unit vectors."""
    return unit(rng.standard_normal((*shape, 3)))


def level(angles: Array) -> Array:
    """Return horizontal unit vectors."""
    return np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=-1)


def curves(start: Array, pull: Array, end: Array, count: int) -> Array:
    """Return (n, count, 3) points along quadratic Bézier curves."""
    t = np.linspace(0, 1, count)[:, None]
    return (1 - t) ** 2 * start[:, None] + 2 * t * (1 - t) * pull[:, None] + t * t * end[:, None]


def tubes(
    paths: Array, radii: Array, sides: int, strip: Cell, repeats: int = 1, star: float = 0
) -> Shape:
    """Return open tubes along (n, steps, 3) paths, with `strip` `repeats` times round each.

    The strip is four times as high as wide. Every second corner is pulled in by the share `star`.
    """
    count, steps, _ = paths.shape
    radii = np.broadcast_to(radii, (count, steps))
    ahead = unit(np.gradient(paths, axis=1))
    aside = np.cross(paths[:, -1:] - paths[:, :1], (0.013, 0.007, 1))
    first = unit(np.cross(aside, ahead))[:, :, None]
    corner = np.arange(sides)[:, None]
    angle = corner * (2 * np.pi / sides)
    out = first * np.cos(angle) + np.cross(ahead[:, :, None], first) * np.sin(angle)
    points = paths[:, :, None] + out * radii[..., None, None] * (1 - star * (corner % 2))
    index = np.arange(count * steps * sides).reshape(count, steps, sides)
    following = np.roll(index, -1, axis=2)
    faces = np.stack([index[:, :-1], following[:, :-1], following[:, 1:], index[:, 1:]], axis=-1)
    run = np.linalg.norm(np.diff(paths, axis=1, prepend=paths[:, :1]), axis=-1).cumsum(axis=1)
    down = run / np.maximum(radii.mean(axis=1, keepdims=True) * (8 * np.pi / repeats), 0.8)
    per = sides // repeats
    uvs = np.empty((*faces.shape, 2))
    uvs[..., 0] = strip[0] + strip[2] * (0.01 + 0.98 * (corner % per + (0, 1, 1, 0)) / per)
    uvs[..., 1] = -down[:, np.arange(steps - 1)[:, None] + (0, 0, 1, 1)][:, :, None]
    shade = np.broadcast_to(1 - 2 * star * (corner[:, 0] % 2), index.shape).ravel()
    flat = points.reshape(-1, 3)
    return Shape(flat, faces.reshape(-1, 4), uvs.reshape(-1, 4, 2), out.reshape(-1, 3), shade)


def sheets(grids: Array, cell: Cell, normals: Array | None = None) -> Shape:
    """Return (n, rows, columns, 3) grids that each show the cell, with their first row at its foot.

    Each faces the way of its normals, which may be bent far from its own.
    """
    count, rows, columns, _ = grids.shape
    quads = np.tile(grid_quads((rows, columns)), (count, 1, 1))
    if normals is not None:
        own = np.cross(grids[:, -1, 0] - grids[:, 0, -1], grids[:, -1, -1] - grids[:, 0, 0])
        backwards = dot(own, normals.sum(axis=(1, 2))) < 0
        quads[backwards] = quads[backwards, :, ::-1]
        normals = unit(normals).reshape(-1, 3)
    row, column = np.divmod(quads.reshape(-1, 4), columns)
    uvs = np.stack([column / (columns - 1), 1 - row / (rows - 1)], axis=-1) * 0.99 + 0.005
    faces = quads + rows * columns * np.arange(count)[:, None, None]
    points, uvs = grids.reshape(-1, 3), uvs * cell[2:] + cell[:2]
    return Shape(points, faces.reshape(-1, 4), uvs, normals, np.ones(len(points)))


def ribbons(paths: Array, across: Array) -> Array:
    """Return grids of two columns, `across` to either side of (n, steps, 3) paths."""
    return np.stack([paths - across, paths + across], axis=2)


def merge_corners(corners: Array) -> tuple[Array, Array]:
    """Return the distinct points of some faces' corners, and each corner's index among them."""
    flat = corners.reshape(-1, 3).round(5) + 0.0
    order = np.lexsort(flat.T[::-1])  # `np.unique` is far slower on rows
    is_new = np.diff(flat[order], axis=0, prepend=np.nan).any(axis=1)
    indices = np.empty(len(flat), np.intp)
    indices[order] = is_new.cumsum() - 1
    return flat[order[is_new]], indices.reshape(corners.shape[:-1])
