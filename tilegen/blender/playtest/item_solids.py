"""Boxes round what stands in rows, villages and fields, for a walker to run into."""

from collections.abc import Iterator

import numpy as np

from ...features.scattering import list_planted_rows
from ...geometry.strips import Strips, join_strips, make_strip
from ...numerics.arrays import Array, transformed
from ..data.family import index_children
from ..data.models import get_turn_and_scale, read_outline
from ..features.stored import read_courses
from ..scatter.real_items import list_instances
from ..scatter.scatter import find_points_on_tiles, read_item_edits
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain

_FOOT_METRES = 0.4
"""A model is as wide as its part up to this height, so that a tree is its trunk."""
_DOORSTEP_METRES = 1.2


def _list_boxes(terrain: SceneTerrain) -> Iterator[tuple[Array, Array, Array]]:
    """Yield each model's least and greatest corner, and its matrices to the terrain's space."""
    reader, courses = TerrainReader(terrain), read_courses(terrain.block).courses
    world, children, boxes = reader.world, index_children(), {}
    edits = read_item_edits(terrain, reader.holders)
    if not (world.old_towns.tiles or list_planted_rows(world, courses, reader.holders, edits)):
        return
    for key, scattered in find_points_on_tiles(reader, reader.holders).items():
        for model, matrices, _ in list_instances(reader, key, scattered, only_solid=True):
            if model not in boxes and len(points := read_outline(model, children)):
                foot = points[points[:, 2] <= max(points[:, 2].min(), 0) + _FOOT_METRES]
                boxes[model] = foot.min(axis=0), np.append(foot.max(axis=0)[:2], points[:, 2].max())
            if model in boxes:
                yield *boxes[model], matrices @ np.linalg.pinv(get_turn_and_scale(model))


def _build_walls(low: Array, high: Array, matrices: Array) -> Strips:
    ring = np.where([0, 1, 1, 0, 0], high[0], low[0]) + 1j * np.where(
        [0, 0, 1, 1, 0], high[1], low[1]
    )
    box = make_strip(ring, np.array([low[2:], high[2:]]), ring.real, ring.real)
    points = box.points @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]
    faces = box.faces + len(box.points) * np.arange(len(matrices))[:, None, None]
    points = points.reshape(-1, 3)
    return Strips(points, 0 * points, points[:, :2], faces.reshape(-1, 4))


def build_item_solids(terrain: SceneTerrain) -> Strips:
    """Return them in the terrain's space."""
    return join_strips(_build_walls(*each) for each in _list_boxes(terrain))


def step_outside(terrain: SceneTerrain, point: Array) -> Array:
    """Return a point in the scene in metres, or else one in front of the box that it lies in."""
    own = np.append(transformed(np.linalg.pinv(terrain.metric_frame), point), 1)
    for low, high, matrices in _list_boxes(terrain):
        within = (np.linalg.pinv(matrices) @ own)[:, :3]
        for n in np.flatnonzero(((within > low) & (within < high)).all(axis=1)):
            within[n, 1] = low[1] - _DOORSTEP_METRES
            return transformed(terrain.metric_frame @ matrices[n], within[n])
    return point
