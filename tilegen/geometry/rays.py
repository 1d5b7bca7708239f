"""Intersecting line segments with triangles that are sorted into the cells of a grid.

Every cell that a segment crosses is tested, so it cannot slip through thin ground. A "share" is a
position along a segment, from 0 at its start to 1 at its end.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..numerics.arrays import Array

UP = np.array([0.0, 0, 1])
SLACK = 1e-4
"""The tolerance on barycentric coordinates, which covers rounding gaps between tiles."""
_BATCH = 100_000

Candidates = Callable[[Array, Array], tuple[Array, Array]]
"""Maps cells' (rows, columns) to (each triangle's index into them, (n, 3, 3) triangles)."""


def expand_runs(counts: Array) -> tuple[Array, Array]:
    """Expand run lengths into each element's run and its position in that run.

    Counts of (2, 3) give (0, 0, 1, 1, 1) and (0, 1, 0, 1, 2).
    """
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def batches(costs: Array) -> Iterator[Array]:
    """Yield runs of indices whose costs add up to about `_BATCH`, to limit memory use."""
    starts = np.flatnonzero(np.diff(np.cumsum(costs) // _BATCH)) + 1
    yield from np.split(np.arange(len(costs)), starts)


def face_normals(triangles: Array) -> Array:
    """Return the normals of (..., 3, 3) triangles. Each is as long as twice its triangle's area."""
    first = triangles[..., 0, :]
    return np.cross(triangles[..., 1, :] - first, triangles[..., 2, :] - first)


def quad_normals(quads: Array) -> Array:
    """Return the normals of (n, 4, 3) quads. Each is as long as twice its quad's area."""
    return np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])


def unit(vectors: Array) -> Array:
    """Normalise vectors along the last axis. Zero vectors stay zero."""
    return vectors / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-30)[..., None]


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...x,...x->...", a, b)


def _shares(starts: Array, steps: Array, triangles: Array) -> Array:
    """Return the share at which each segment hits its own triangle, or infinity for a miss.

    It solves for t, u and v by Cramer's rule, as in Möller and Trumbore (1997):

        start + t step = a + u (b - a) + v (c - a)

    A hit needs u, v >= 0, u + v <= 1 and 0 <= t <= 1, within tolerances. Both faces count, and a
    segment parallel to its triangle misses.
    """
    one, two = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    offset, normal = starts - triangles[:, 0], np.cross(one, two)
    turned, facing = np.cross(offset, steps), -dot(steps, normal)
    scale = 1 / np.where(np.abs(facing) > 1e-30, facing, np.nan)
    share, u, v = dot(offset, normal) * scale, dot(two, turned) * scale, -dot(one, turned) * scale
    meets = (u >= -SLACK) & (v >= -SLACK) & (u + v <= 1 + SLACK)
    return np.where(meets & (share >= -1e-12) & (share <= 1 + 1e-12), share, np.inf)


def within(starts: Array, steps: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Return the shares at which each segment enters and leaves a box, by the slab test.

    The box is widened by 0.001. For a segment that misses it, the first share exceeds the second.
    """
    steps = np.where(np.abs(steps) < 1e-30, 1e-30, steps)
    near, far = (low - 1e-3 - starts) / steps, (high + 1e-3 - starts) / steps
    enters, leaves = np.minimum(near, far).max(axis=1), np.maximum(near, far).min(axis=1)
    return np.maximum(enters, 0), np.minimum(leaves, 1)


def _cells_crossed(first: Array, last: Array) -> tuple[Array, Array]:
    """Return (segment index, cell) for every cell that the segments cross.

    `first` and `last` are their (n, 2) ends, in units of cells.
    """
    steep = (np.abs(last - first).argmax(axis=1) == 1)[:, None]
    first, last = (np.where(steep, each[:, ::-1], each) for each in (first, last))
    low, high = np.minimum(first[:, 0], last[:, 0]), np.maximum(first[:, 0], last[:, 0])
    run, rise = (last - first).T
    which, step = expand_runs((np.floor(high) - np.floor(low)).astype(np.intp) + 1)
    strip = np.floor(low)[which] + step
    # Stepping along its longer axis, a segment is in at most two cells of each strip.
    along = np.clip([strip, strip + 1], low[which], high[which]) - first[which, 0]
    across = np.floor(first[which, 1] + along * (rise / np.where(run, run, 1))[which])
    second = across[0] != across[1]
    which = np.concatenate([which, which[second]])
    cells = np.concatenate([[strip, across[0]], [strip[second], across[1, second]]], axis=1).T
    return which, np.where(steep[which], cells[:, ::-1], cells).astype(np.intp)


def first_hits(
    starts: Array, ends: Array, box: Array, shape: tuple[int, ...], candidates: Candidates
) -> tuple[Array, Array]:
    """Return the share and the unit normal of each segment's first hit; inf and NaN for none.

    `box` is the low and the high corner. It is divided into cells by `shape`, which is (rows,
    columns) with the north row first, and `candidates` lists the cells' triangles.
    """
    shares, normals = np.full(len(starts), np.inf), np.full(starts.shape, np.nan)
    steps, counts = ends - starts, np.array(shape[::-1])
    enters, leaves = within(starts, steps, *box)
    crossing = np.flatnonzero(enters <= leaves)
    corner, cell = (box[0, 0], box[1, 1]), np.maximum(box[1] - box[0], 1e-9)[:2] / counts * (1, -1)
    start, step = starts[crossing, :2], steps[crossing, :2]
    at_box = (start + step * share[crossing, None] for share in (enters, leaves))
    first, last = (np.clip((each - corner) / cell, -1, counts + 1) for each in at_box)
    for batch in batches(np.abs(last - first).sum(axis=1) + 1):
        which, cells = _cells_crossed(first[batch], last[batch])
        source, triangles = candidates(*np.clip(cells, 0, counts - 1).T[::-1])
        segment = crossing[batch][which][source]
        found = _shares(starts[segment], steps[segment], triangles)
        hits = np.flatnonzero(np.isfinite(found))
        hits = hits[np.argsort(found[hits])]
        hits = hits[np.unique(segment[hits], return_index=True)[1]]
        shares[segment[hits]] = found[hits]
        normals[segment[hits]] = unit(face_normals(triangles[hits]))
    return shares, normals
