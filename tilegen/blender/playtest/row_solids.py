"""Boxes round the trees and objects that stand in rows, for a walker to run into."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...features.scattering import list_planted_rows
from ...geometry.strips import NO_STRIPS, Strips, join_strips, make_strip
from ...numerics.arrays import Array, transformed
from ..data.family import index_children
from ..features.stored import read_courses
from ..scatter.models import get_turn_and_scale, read_outline
from ..scatter.real_items import list_instances
from ..scatter.scatter import find_points_on_tiles
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain

_FOOT_METRES = 0.4
"""A model is as wide as its part up to this height, so that a tree is its trunk."""


def _build_boxes(model: Object, matrices: Array) -> Strips:
    points = read_outline(model, index_children())
    if not len(points):
        return NO_STRIPS
    foot = points[points[:, 2] <= max(points[:, 2].min(), 0) + _FOOT_METRES]
    (west, south, low), (east, north, _) = foot.min(axis=0), foot.max(axis=0)
    ring = np.array([west, east, east, west, west]) + 1j * np.array(
        [south, south, north, north, south]
    )
    box = make_strip(ring, np.array([[low], [points[:, 2].max()]]), ring.real, ring.real)
    own = transformed(np.linalg.pinv(get_turn_and_scale(model)), box.points)
    return join_strips(replace(box, points=transformed(each, own)) for each in matrices)


def build_row_solids(terrain: SceneTerrain) -> Strips:
    """Return them in the terrain's space."""
    reader, courses = TerrainReader(terrain), read_courses(terrain.block).courses
    if not list_planted_rows(reader.world, courses, reader.holders):
        return NO_STRIPS
    return join_strips(
        _build_boxes(*each)
        for key, points in find_points_on_tiles(reader, reader.holders).items()
        for each in list_instances(reader, key, points, only_rows=True)
    )
