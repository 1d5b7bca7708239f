"""Ground of any shape, as triangles sorted into the cells of a grid."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ..numerics.arrays import Array
from .rays import SLACK, batches, dot, expand_runs, face_normals, first_hits, unit

_HALVES = np.array([[[0, 1, 2], [0, 2, 3]], [[0, 1, 3], [1, 2, 3]]])


@lru_cache(maxsize=4)
def grid_quads(shape: tuple[int, ...]) -> Array:
    """Return a grid's (quads, 4) vertex indices, counter-clockwise from the north-west."""
    index = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    corners = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return np.stack(corners, axis=-1).reshape(-1, 4)


def folds(grid: Array) -> Array:
    """Mark the quads of (rows, columns, 3) points that Blender cuts north-east to south-west.

    It does so when the usual diagonal would give two triangles whose normals are more than a right
    angle apart.
    """
    corner = grid[:-1, :-1]
    south, diagonal, east = grid[1:, :-1] - corner, grid[1:, 1:] - corner, grid[:-1, 1:] - corner
    return dot(south, east) * dot(diagonal, diagonal) > dot(south, diagonal) * dot(east, diagonal)


def halves(quads: Array, folded: Array | None = None) -> Array:
    """Split each quad into two triangles, along the other diagonal where it is `folded`."""
    triangles = quads[:, _HALVES[0]]
    if folded is not None:
        triangles[folded.ravel()] = quads[folded.ravel()][:, _HALVES[1]]
    return triangles.reshape(-1, 3, *quads.shape[2:])


def joined_faces(meshes: Iterable[tuple[Array, Array]]) -> Array:
    """Return the faces of these (points, faces), numbered for all their points end to end."""
    points, faces = zip(*meshes, strict=True)
    starts = np.cumsum([0, *map(len, points)])
    return np.concatenate([each + starts[n] for n, each in enumerate(faces)])


def ring_quads(count: int) -> Array:
    """Return the quads between a closed ring of `count` vertices and the ring stored after it."""
    inner = np.arange(count)
    following = np.roll(inner, -1)
    return np.stack([inner, inner + count, following + count, following], axis=-1)


class Triangles:
    """A triangle mesh with a uniform grid over x and y, for fast height queries and casts."""

    def __init__(self, points: Array, corners: Array) -> None:
        """Index the triangles, given as (n, 3) indices into `points`. There must be one or more."""
        self.points, self.corners = points.astype(float), corners
        own = self.points[corners]
        low, high = own.min(axis=1), own.max(axis=1)
        self.box = np.array([low.min(axis=0), high.max(axis=0)])
        span = np.maximum(self.box[1] - self.box[0], 1e-9)[:2]
        side = max(np.sqrt(2 * span.prod() / len(own)), 2 * np.median(high - low, axis=0)[:2].min())
        self._counts = np.clip(span / side, 1, 2048).astype(np.intp)
        self._cell = span / self._counts
        west, north = self._cells(low[:, 0], high[:, 1])
        east, south = self._cells(high[:, 0], low[:, 1])
        width = east - west + 1
        triangle, step = expand_runs(width * (south - north + 1))
        down, across = np.divmod(step, width[triangle])
        cell = (north[triangle] + down) * self._counts[0] + west[triangle] + across
        self._listed = triangle[np.argsort(cell, kind="stable")]
        self._lengths = np.bincount(cell, minlength=self._counts.prod())
        self._starts = np.cumsum(self._lengths) - self._lengths

    def _cells(self, x: Array, y: Array) -> Array:
        """Return the columns and rows of the cells that hold these points."""
        steps = np.array([x - self.box[0, 0], self.box[1, 1] - y]) / self._cell[:, None]
        return np.clip(steps, 0, self._counts[:, None] - 1).astype(np.intp)

    def _in_cells(self, cells: Array) -> tuple[Array, Array]:
        """Return (index into `cells`, triangle) for every triangle listed in these cells."""
        source, step = expand_runs(self._lengths[cells])
        return source, self._listed[self._starts[cells][source] + step]

    def weights(self, triangles: Array, x: Array, y: Array) -> Array:
        """Return each point's (n, 3) barycentric weights in its triangle, seen from above.

        They are NaN for a vertical triangle.
        """
        own = self.points[self.corners[triangles]]
        east, north = own[..., 0] - x[:, None], own[..., 1] - y[:, None]
        areas = np.roll(east * np.roll(north, -1, 1) - north * np.roll(east, -1, 1), -1, 1)
        whole = areas.sum(axis=1, keepdims=True)
        return areas / np.where(np.abs(whole) > 1e-12, whole, np.nan)

    def under(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        """Return the height and index of the highest triangle at or below each point.

        They are NaN and -1 where there is none.
        """
        heights, found = np.full(len(x), np.nan), np.full(len(x), -1)
        (west, south, _), (east, north, _) = self.box + np.array([[-1e-3], [1e-3]])
        over = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
        cells = self._cells(x[over], y[over]).T @ (1, self._counts[0])
        for batch in batches(self._lengths[cells]):
            source, triangles = self._in_cells(cells[batch])
            point = over[batch][source]
            weights = self.weights(triangles, x[point], y[point])
            height = dot(weights, self.points[self.corners[triangles], 2])
            hits = np.flatnonzero((weights.min(axis=1) >= -SLACK) & (height <= z[point]))
            hits = hits[np.argsort(-height[hits])]
            hits = hits[np.unique(point[hits], return_index=True)[1]]
            heights[point[hits]], found[point[hits]] = height[hits], triangles[hits]
        return heights, found

    def normals(self, triangles: Array) -> Array:
        return unit(face_normals(self.points[self.corners[triangles]]))

    def first_hits(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Return the share and normal of each segment's first hit, as `rays.first_hits` does."""

        def candidates(rows: Array, columns: Array) -> tuple[Array, Array]:
            source, triangles = self._in_cells(rows * self._counts[0] + columns)
            return source, self.points[self.corners[triangles]]

        return first_hits(starts, ends, self.box, tuple(self._counts[::-1]), candidates)


def sort_corners(corners: Array) -> Triangles:
    """Return (n, 3, 3) triangles that share no points, ready for queries."""
    return Triangles(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))


def sum_at_corners(faces: Array, vectors: Array, count: int) -> Array:
    """Return for each of `count` vertices the sum of the (n, 3) vectors of the faces round it."""
    corners, sides = faces.ravel(), faces.shape[1]
    sums = [np.bincount(corners, each.repeat(sides), count) for each in vectors.T]
    return np.column_stack(sums).astype(float, copy=False)


def compute_normals(points: Array, triangles: Array) -> Array:
    """Return the vertices' normals, weighted by the triangles' areas."""
    return unit(sum_at_corners(triangles, face_normals(points[triangles]), len(points)))
