"""Items as boxes that stop a walker and a line of sight.

A box is a 4 x 4 matrix from the cube between -1 and 1.
"""

import numpy as np

from ..geometry.strips import make_strip
from ..numerics.arrays import Array, TileKey
from ..project.names import PLANTS, SHRUBS

NO_BOXES = np.empty((0, 4, 4))
TRUNK_HEIGHT = 4.0
_FOOT_METRES = 0.4
"""A model is as wide as its part up to this height, so that a tree is its trunk."""
_TRUNK_SHARE, _ROUND_SHARE = 0.7, 0.8  # of a box round a trunk, and round a stone, that is solid


def measure_trunk(points: Array) -> float:
    """Return the radius of a built-in tree where it enters the ground."""
    return float(np.median(np.hypot(*points[points[:, 2] < 0, :2].T)))


def make_box(points: Array, model: str) -> Array | None:
    """Return a model's box, or None if one walks through it. The user's has no `model`."""
    if model in SHRUBS or not len(points):
        return None
    if model in PLANTS:
        high = np.array([*[_TRUNK_SHARE * measure_trunk(points)] * 2, TRUNK_HEIGHT])
        low = np.append(-high[:2], -1)
    else:
        foot = points[points[:, 2] <= max(points[:, 2].min(), 0) + _FOOT_METRES]
        low, high = foot.min(axis=0), np.append(foot.max(axis=0)[:2], points[:, 2].max())
    half = np.maximum((high - low) / 2, 1e-3)
    box = np.diag([*half * (_ROUND_SHARE if model in ("rock", "outcrop") else 1), 1])
    box[:3, 3] = (low + high) / 2
    return box


def select_whole(boxes: Array) -> Array:
    """Return those that are not scaled to nothing."""
    return boxes[np.abs(np.linalg.det(boxes)) > 1e-12]


def select_on_tile(boxes: Array, key: TileKey, size: float) -> Array:
    return boxes[(boxes[:, :2, 3] // (size, -size) == key).all(axis=1)]


def find_first_box(boxes: Array, start: Array, end: Array) -> float:
    """Return the share of the way at which a segment first meets a box; infinity if never."""
    way = end - start
    share = ((boxes[:, :3, 3] - start) @ way / max(way @ way, 1e-12)).clip(0, 1)
    apart = np.linalg.norm(start + share[:, None] * way - boxes[:, :3, 3], axis=1)
    inverse = np.linalg.inv(boxes[apart < np.linalg.norm(boxes[:, :3, :3], axis=(1, 2))])
    start, way = inverse[:, :3] @ np.append(start, 1), inverse[:, :3, :3] @ way
    faces = (np.array([-1, 1])[:, None, None] - start) / np.where(way, way, 1e-12)
    enters, leaves = faces.min(axis=0).max(axis=1).clip(0), faces.max(axis=0).min(axis=1)
    return float(enters.min(where=enters <= np.minimum(leaves, 1), initial=np.inf))


def build_sides(boxes: Array) -> Array:
    """Return the (n, 3, 3) triangles of their upright sides."""
    ring = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j])
    cube = make_strip(ring, np.array([[-1.0], [1]]), ring.real, ring.real)
    points = cube.points @ boxes[:, :3, :3].transpose(0, 2, 1) + boxes[:, None, :3, 3]
    return points[:, cube.triangles].reshape(-1, 3, 3)
