"""Reading joined objects: which tiles they hold, and how they were sculpted."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from bpy.types import Mesh, Object

from ...errors import InputError
from ...geometry.seams import Tiles
from ...geometry.tile_rect import tile_centre
from ...geometry.triangles import grid_quads
from ...numerics.arrays import Array, TileKey, transformed
from ..data import attributes
from ..data import mesh as meshes
from ..data.outcome import list_names
from ..data.record import PROPERTY
from ..data.tile import SCATTER_KEY, Tile, get_mark, list_parked, unshare
from ..data.transfer import split_by_part
from ..data.transforms import get_matrix, is_same_place
from ..data.user_data import list_targets
from .terrain import SceneTerrain

REST = ".tilegen_rest"
"""The attribute with the joined vertices' first positions, from which sculpting is measured.

Far from the origin they are less precise than the tiles' own.
"""


def hash_topology(obj: Object) -> str:
    """Return a fingerprint of the mesh's vertex count and faces, to detect remodelling."""
    mesh = obj.data
    corners = attributes.read(mesh, ".corner_vert") if mesh.loops else np.empty(0)
    return f"{len(mesh.vertices)} {len(mesh.polygons)} {zlib.crc32(corners.tobytes())}"


def blocks_split(joined: Object) -> bool:
    """Return whether a joined object has something that its tiles could not take back."""
    unreadable = any(a.data_type not in attributes.FORMATS for a in joined.data.attributes)
    rigged = not all(map(get_mark, joined.modifiers)) or joined.vertex_groups or joined.constraints
    return bool(rigged or joined.animation_data or joined.data.animation_data or unreadable)


def can_split(joined: Object) -> bool:
    """Return whether a joined object still has all its tiles, its own faces and no shape keys."""
    return (
        hash_topology(joined) == joined[PROPERTY]["topology"]
        and len(list_parked(joined)) == len(joined[PROPERTY]["parts"])
        and REST in joined.data.attributes
        and joined.data.shape_keys is None
    )


def number_quads(parts: list[Mesh]) -> Array:
    """Return all the parts' quads, with their vertices numbered on from one part to the next."""
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
    grids = (grid_quads(meshes.get_shape(part)) for part in parts)
    return np.concatenate([quads + start for quads, start in zip(grids, starts, strict=True)])


def read_sculpting(joined: Object) -> tuple[Tiles, Array]:
    """Return each tile's vertex indices in the joined mesh, and how far each vertex there moved."""
    tiles, mesh = list_parked(joined), joined.data
    parts = [tile.mesh for tile in tiles]
    vertex = np.empty(sum(len(part.vertices) for part in parts), np.int32)
    vertex[number_quads(parts).ravel()] = attributes.read(mesh, ".corner_vert")[:, 0]
    indices = dict(zip([t.key for t in tiles], split_by_part(vertex, parts, "POINT"), strict=True))
    return indices, attributes.read(mesh, "position") - attributes.read(mesh, REST)


def read_part_matrices(joined: Object, matrix: Array) -> list[tuple[Any, Array]]:
    """Return each stored part, with the matrix of its tile if the joined object has `matrix`."""
    stored = joined[PROPERTY]
    move = matrix @ np.linalg.pinv(np.reshape(stored["matrix"], (4, 4)))
    return [(part, move @ np.reshape(part["matrix"], (4, 4))) for part in stored["parts"]]


def read_joined_points(joined: Object, terrain: SceneTerrain) -> Tiles:
    """Return the vertices of a joined object's tiles in the terrain's space, as sculpted.

    If it was remodelled, they are as they were when it was joined.
    """
    in_terrain, points = terrain.inverse_frame @ get_matrix(joined), {}
    for part, matrix in read_part_matrices(joined, in_terrain):
        if tile := Tile.of(part.get("object")):
            points[tile.key] = transformed(matrix, meshes.read_grid(tile.mesh, "position"))
    if can_split(joined):
        indices, sculpt = read_sculpting(joined)
        offsets = sculpt @ in_terrain[:3, :3].T
        for tile in list_parked(joined):
            points[tile.key] += meshes.fill_grid(tile.mesh, offsets[indices[tile.key]])
    return points


def find_followers(joined: Object, others: Iterable[Object]) -> set[Object]:
    """Return the user's objects whose modifiers or constraints have it as their target."""
    own = (obj for obj in others if SCATTER_KEY not in obj)
    users = ((obj, user) for obj in own for user in (*obj.modifiers, *obj.constraints))
    return {obj for obj, user in users if joined in list_targets(user)}


def list_splittable(terrain: SceneTerrain) -> list[Object]:
    """Return the joined objects that can be split without loss."""
    whole = (obj for obj in terrain.originals if can_split(obj) and not blocks_split(obj))
    return [obj for obj in whole if not find_followers(obj, terrain.bystanders)]


def get_parked_keys(objects: Iterable[Object]) -> set[TileKey]:
    return {tile.key for obj in objects for tile in list_parked(obj)}


def choose_keys(terrain: SceneTerrain, selected: list[Object]) -> set[TileKey]:
    """Return the keys of the selected tiles, joined ones too, or of all if nothing is selected."""
    if not selected:
        return set(terrain.record.world.keys)
    joined = get_parked_keys(obj for obj in terrain.originals if obj in selected)
    if keys := {*terrain.get_keys(selected), *filter(terrain.record.world.contains, joined)}:
        return keys
    raise InputError(f"{list_names(selected)}: a copy, or out of place. Select the tile itself.")


class JoinedTiles:
    """The joined tiles among some keys whose borders can be moved: those still in their places."""

    def __init__(self, terrain: SceneTerrain, keys: set[TileKey]) -> None:
        self._size, self.points = terrain.settings.tile_size, Tiles()
        self._tiles: dict[Object, list[Tile]] = {}
        for obj in terrain.originals if terrain.joined else ():
            tiles = list_parked(obj)
            is_near = any(tile.key in keys for tile in tiles)
            if is_near and is_same_place(get_matrix(obj), terrain.frame) and can_split(obj):
                self._tiles[obj], points = tiles, read_joined_points(obj, terrain)
                self.points |= {key: grid for key, grid in points.items() if key in keys}

    def read_edits(self) -> Tiles:
        edits = {}
        for obj, key in (tile for tile in chain(*self._tiles.values()) if tile.key in self.points):
            local = self.points[key] - tile_centre(key, self._size)
            edits[key] = (local - meshes.read_unedited(obj.data, self._size)).astype(np.float32)
        return edits

    def _group_by_object(self, grids: Tiles) -> Iterator[tuple[Object, Array, Array]]:
        """Yield each object with its numbers for these tiles' vertices, and the grids' values."""
        for obj, tiles in self._tiles.items():
            if given := [tile for tile in tiles if tile.key in grids]:
                numbers = read_sculpting(obj)[0]
                values = [meshes.cut_grid(t.mesh, grids[t.key]).reshape(-1, 3) for t in given]
                unshare(obj)
                yield obj, np.concatenate([numbers[t.key] for t in given]), np.concatenate(values)

    def move(self, offsets: Tiles) -> None:
        for obj, numbers, values in self._group_by_object(offsets):
            points, moves = attributes.read(obj.data, "position"), values.any(axis=1)
            points[numbers[moves]] += values[moves]
            meshes.write_points(obj.data, points)

    def write_normals(self, normals: Tiles) -> None:
        """Write these tiles' normals to those joined objects that have custom normals."""
        for obj, numbers, values in self._group_by_object(normals):
            if obj.data.has_custom_normals:
                before = meshes.read_vertex_normals(obj.data)
                if np.abs(before[numbers] - values).max() > meshes.SAME_NORMAL:
                    before[numbers] = values
                    meshes.write_normals(obj.data, before)
