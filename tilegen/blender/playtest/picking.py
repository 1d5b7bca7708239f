"""Finding the point of the ground that the user aims at, or starts from.

A player's places are in metres. Only `pick_ground` is in the scene's own units.
"""

from itertools import compress

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...geometry.insets import INSETS
from ...geometry.rays import UP, unit
from ...numerics.arrays import Array, transformed
from ...playtest.body import EYE_HEIGHT, KERB, flooded, measure_scale
from ...playtest.drive import starting_place
from ...playtest.footing import Footing
from ...playtest.walker import Walker
from ...query.terrain import Terrain
from ..data.transforms import get_matrix, get_unit
from ..features.stored import read_courses
from ..look.water import add_water
from ..promises.field import read_built, read_item_boxes
from ..terrain.overlays import find_overlay
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain

_DOORSTEP_METRES = 1.2


def create_footing(terrain: SceneTerrain, ground: Terrain) -> Footing:
    """The ground must be in metres. It is given the terrain's water."""
    reader, frame = TerrainReader(terrain), terrain.metric_frame
    boxes = read_item_boxes(reader, terrain.record.world.keys)
    return Footing(add_water(ground, terrain, frame), read_built(reader), frame, boxes)


def create_walker(terrain: SceneTerrain, footing: Footing, limit: float) -> Walker:
    """Return a walker who keeps out of the water as it is now. `limit` is in degrees."""
    reader, inverse = TerrainReader(terrain), np.linalg.pinv(terrain.metric_frame)
    pieces = {key: piece.opened for key, piece in reader.read_pieces(reader.holders).items()}
    z_scale = measure_scale(terrain.metric_frame)[2]
    wet = {key: flooded(piece, reader.world.sea, z_scale) for key, piece in pieces.items()}

    def is_flooded(point: Array) -> bool:
        if (key := terrain.find_key(point / get_unit())) not in wet or not wet[key].any():
            return False
        x, y, z = transformed(inverse, point)[:, None]
        (triangle,) = pieces[key].sorted_triangles.under(x, y, z + KERB)[1]
        return bool(triangle >= 0 and wet[key][triangle])

    size = min(np.ptp(footing.ground.bounds, axis=0).max() / 20, 1)
    return Walker(footing, limit, is_flooded, size)


def leave_buildings(footing: Footing, feet: Array) -> Array:
    """Return a place on the floor, or else the one in front of the building that stands there."""
    if np.isnan(feet).any():
        return feet
    head = transformed(np.linalg.pinv(footing.matrix), feet + UP * EYE_HEIGHT)
    apart = np.linalg.norm(footing.boxes[:, :3, 3] - head, axis=1)
    boxes = footing.boxes[apart < np.linalg.norm(footing.boxes[:, :3, :3], axis=(1, 2))]
    within = np.linalg.inv(boxes)[:, :3] @ np.append(head, 1)
    for n in np.flatnonzero((np.abs(within) < 1).all(axis=1)):
        within[n, 1] = -1 - _DOORSTEP_METRES / np.linalg.norm(boxes[n, :3, 1])
        outside = transformed(footing.matrix @ boxes[n], within[n])
        return np.append(outside[:2], footing.floor(outside + UP * EYE_HEIGHT))
    return feet


def read_wanted_start(terrain: SceneTerrain) -> Array:
    """Return the 3D cursor's place, or the player's start marker while the cursor is unmoved."""
    cursor = np.array(terrain.scene.cursor.location) * get_unit()
    courses = () if cursor.any() else read_courses(terrain.block).courses.values()
    starts = (each for each in courses if each.kind == "marker" and each.feature["start"])
    return next((transformed(terrain.metric_frame, each.points[0]) for each in starts), cursor)


def find_start(terrain: SceneTerrain, footing: Footing) -> Array:
    """Return where the tank or the walker starts."""
    start = starting_place(footing, read_wanted_start(terrain), terrain.sea)
    return leave_buildings(footing, start)


def pick_ground(terrain: SceneTerrain, origin: Array, direction: Array) -> Array | None:
    """Return where a ray first meets visible ground, or None. Trees and water are ignored."""
    keys = np.array(list(terrain.placed), float).reshape(-1, 2)
    inverse, size = terrain.inverse_frame, terrain.settings.tile_size
    offsets = (keys + 0.5) * (size, -size) - transformed(inverse, origin)[:2]
    east, north = unit((inverse[:3, :3] @ direction)[:2])
    is_near = np.abs(offsets @ (north, -east)) < 2 * size
    near = [tile.obj for tile in compress(terrain.placed.values(), is_near)]
    graph, hits = bpy.context.evaluated_depsgraph_get(), []
    grounds = *near, *terrain.originals, find_overlay(terrain, INSETS)
    for obj in (obj for obj in grounds if obj and obj.visible_get()):
        to_local = Matrix(get_matrix(obj).tolist()).inverted_safe()
        ray = to_local @ Vector(origin), to_local.to_3x3() @ Vector(direction)
        is_hit, point, *_ = obj.ray_cast(*ray, depsgraph=graph)
        if is_hit:
            hits.append(transformed(get_matrix(obj), np.array(point)))
    return min(hits, key=lambda hit: hit @ direction, default=None)
