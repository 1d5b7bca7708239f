"""Which of the ground's triangles can be stood on, and which of those can be walked to."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..geometry.rays import face_normals
from ..numerics.arrays import Array, TileKey, transformed
from ..numerics.filters import grow
from ..query.tile_meshes import TileMesh
from ..steps import Progress, Steps
from ..surfaces.ice import ICE_MESH
from .body import BODY_HEIGHT, WADING, flooded, is_gentle
from .field import PlayField
from .floors import Cells
from .plates import Plates, paint_rects

FLOODED, STEEP, CUT_OFF, REACHED = range(4)
_START_METRES = 2  # within which a walker who is put beside a plate steps onto it


class Walked(NamedTuple):
    """One tile's triangles in the scene's space, each FLOODED, STEEP, CUT_OFF or REACHED."""

    points: Array
    triangles: Array
    kinds: Array
    areas: Array
    """The total area of each of the four kinds, seen from above."""


def _mark_reached(
    plates: Plates, is_reached: Array, key: TileKey, points: Array, slack: float
) -> Array:
    """Return which of these points on a tile lie on a plate that is reached, or just beside one."""
    tile, first, size = plates.tiles[key], plates.spans[key].start, plates.count * plates.side
    middle = (key[0] + 0.5) * size, -(key[1] + 0.5) * size
    plan = middle + (points[:, :2] - middle).clip(-0.4999 * size, 0.4999 * size)
    cells = Cells(key[0] * size, -key[1] * size, plates.side, plates.count)
    at, z = cells.locate(np.column_stack([plan, points[:, 2]]))
    found = np.zeros(len(at), bool)
    for layer in np.unique(tile.layer).tolist():
        own = np.flatnonzero((tile.layer == layer) & is_reached[plates.spans[key]])
        grid = paint_rects(tile.rects[own], own + 1, plates.count)
        # The cells along a wall, and a gentle half of a steep quad, have no plate of their own.
        closed = paint_rects(tile.rects[tile.layer == layer], np.array(1), plates.count) == 0
        numbers = np.where(closed, grow(grid, 2), grid).take(at)
        on = np.flatnonzero(numbers)
        heights = plates.measure(first + numbers[on] - 1, plan[on] @ (1, 1j))
        found[on] |= np.abs(heights - z[on]) < slack
    return found


def _select_ice(field: PlayField, key: TileKey) -> Array:
    """Return the triangles of ice whose middles are over a tile, and too deep to wade."""
    if not (ice := field.built.get(ICE_MESH)) or not len(ice.triangles):
        return np.empty((0, 3, 3))
    size = field.world.settings.tile_size
    low = np.array([key[0], -key[1] - 1]) * size
    x, y, z = (near := ice.select(low, low + size)).mean(axis=1).T
    return near[(z - field.read_ground([key]).elevation(x, y)) * field.scale[2] > WADING]


def walk(
    field: PlayField, keys: Iterable[TileKey], start: Array, matrix: Array
) -> Steps[list[Walked]]:
    """Classify the tiles' triangles for a walker who starts at a point in the terrain's space.

    `matrix` leads from there to the scene.
    """
    keys, walked = sorted(keys), []
    for done, key in enumerate(keys):
        yield Progress("Walking", done / len(keys))
        field.read_plates([key])
    plates = field.read_plates(keys)
    home = plates.find(complex(*start[:2]), start[2], _START_METRES * field.pace)
    slack = BODY_HEIGHT * field.pace * field.unit / field.scale[2]
    is_reached = plates.components == (plates.components[home[0]] if home else -1)

    def classify(key: TileKey, mesh: TileMesh, is_flooded: Array) -> Walked:
        corners = mesh.vertices[triangles := mesh.triangles]
        normals = face_normals(corners * field.scale)
        kinds = np.where(
            _mark_reached(plates, is_reached, key, corners.mean(axis=1), slack), REACHED, CUT_OFF
        )
        kinds[~is_gentle(normals, field.limit)] = STEEP
        kinds[is_flooded] = FLOODED
        areas = np.bincount(kinds, np.maximum(normals[:, 2], 0) / 2, 4)
        points = transformed(matrix, mesh.vertices).astype(np.float32)
        return Walked(points, triangles, kinds.astype(np.uint8), areas)

    for key in plates.tiles:
        piece = field.read_piece(key)
        assert piece
        is_flooded = flooded(piece.opened, field.world.sea, field.scale[2])
        walked.append(classify(key, piece.opened, is_flooded))
        if len(ice := _select_ice(field, key)):
            mesh = TileMesh(ice.reshape(-1, 3), np.arange(3 * len(ice)).reshape(-1, 3))
            walked.append(classify(key, mesh, np.zeros(len(ice), bool)))
    return walked
