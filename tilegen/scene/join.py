"""Join and Split.

The tiles' objects are not deleted but parked: out of the scene, and owned by the joined object.
So Split gives back the same objects, with their names, modifiers, children and stored heights.
"""

import zlib

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ..arrays import Key
from ..errors import InputError
from ..surface.weld import weld
from . import attributes
from . import mesh as meshes
from .record import PROPERTY
from .terrain import Outcome, SceneTerrain, count, left_alone, list_names
from .tile import Tile, place, placement
from .transfer import copy_changes_back, copy_to_joined, welded

_REST = ".tilegen_rest"
"""The joined vertices as they were made. Far from the origin they are coarser than the tiles'."""


def _topology(obj: Object) -> str:
    mesh = obj.data
    corners = attributes.read(mesh, ".corner_vert") if mesh.loops else np.empty(0)
    return f"{len(mesh.vertices)} {len(mesh.polygons)} {zlib.crc32(corners.tobytes())}"


def _park(obj: Object) -> dict[str, object]:
    collections = [each for each in obj.users_collection if not each.is_embedded_data]
    part = {
        "object": obj,
        "name": obj.name,
        "collections": {str(n): each for n, each in enumerate(collections)},
    }
    for collection in obj.users_collection:
        collection.objects.unlink(obj)
    obj.name = f".joined {obj.name}"
    return part


def _parked(joined: Object) -> list[Tile]:
    return [tile for part in joined[PROPERTY]["parts"] if (tile := Tile.of(part.get("object")))]


def _is_copy(joined: Object, scene: Scene) -> bool:
    """Whether another object, its duplicate or its original, has given the tiles back."""
    tiles = _parked(joined)
    return len(tiles) < len(joined[PROPERTY]["parts"]) or tiles[0].obj.name in scene.objects


def _can_split(joined: Object) -> bool:
    return (
        _topology(joined) == joined[PROPERTY]["topology"]
        and _REST in joined.data.attributes
        and joined.data.shape_keys is None
    )


def _unpark(joined: Object, scene: Scene) -> None:
    in_scene = set(scene.collection.children_recursive)
    for part in joined[PROPERTY]["parts"]:
        obj = part["object"]
        obj.name = part["name"]
        obj[PROPERTY]["terrain"] = joined[PROPERTY]["terrain"]
        homes = [each for each in part["collections"].values() if each in in_scene]
        for collection in homes or joined.users_collection:
            if obj.name not in collection.objects:
                collection.objects.link(obj)


def _split(joined: Object, terrain: SceneTerrain) -> list[Key]:
    """Give the tiles back, with what was done to the joined object. Returns the sculpted ones."""
    tiles, mesh = _parked(joined), joined.data
    quads = meshes.grid_quads(round(len(tiles[0].mesh.polygons) ** 0.5))
    vertex = np.empty((len(tiles), len(tiles[0].mesh.vertices)), np.int32)
    vertex[:, quads.ravel()] = attributes.read(mesh, ".corner_vert").reshape(len(tiles), -1)
    sculpt = attributes.read(mesh, "position") - attributes.read(mesh, _REST)
    copy_changes_back(mesh, [tile.mesh for tile in tiles], vertex)
    matrix, made = placement(joined), np.array(joined[PROPERTY]["matrix"]).reshape(4, 4)
    _unpark(joined, terrain.scene)
    sculpted = []
    for tile, own in zip(tiles, vertex, strict=True):
        if not np.array_equal(matrix, made):
            place(tile.obj, matrix @ np.linalg.pinv(made) @ placement(tile.obj))
        if sculpt[own].any():
            turn = (np.linalg.pinv(placement(tile.obj)) @ matrix)[:3, :3]
            meshes.write_points(
                tile.mesh, attributes.read(tile.mesh, "position") + sculpt[own] @ turn.T
            )
            sculpted.append(tile.key)
    for child in joined.children:
        where = placement(child)
        child.parent = None
        place(child, where)
    bpy.data.batch_remove([joined, mesh] if mesh.users == 1 else [joined])
    return sculpted


def _split_each(terrain: SceneTerrain, objects: list[Object]) -> SceneTerrain:
    sculpted = []
    for joined in objects:
        if not _is_copy(joined, terrain.scene) and _can_split(joined):
            sculpted += _split(joined, terrain)
    fresh = SceneTerrain(terrain.scene, terrain.block)
    fresh.refresh_normals(sculpted)
    return fresh


def split_all(terrain: SceneTerrain) -> tuple[SceneTerrain, set[Key]]:
    """The terrain with its tiles separate, and the keys of those that must stay joined."""
    if terrain.joined:
        terrain = _split_each(terrain, terrain.joined)
    stuck = [obj for obj in terrain.joined if not _is_copy(obj, terrain.scene)]
    return terrain, {tile.key for obj in stuck for tile in _parked(obj)}


def split(terrain: SceneTerrain, selected: list[Object]) -> tuple[Outcome, list[Object]]:
    """Split the selected joined objects, or all if none is selected. Also returns the tiles."""
    chosen = [obj for obj in terrain.joined if obj in selected] or terrain.joined
    if not chosen:
        raise InputError("No tiles are joined, so there is nothing to split.")
    if copies := [obj for obj in chosen if _is_copy(obj, terrain.scene)]:
        chosen = [obj for obj in chosen if obj not in copies]
        if not chosen:
            raise InputError(f"{list_names(copies)}: this is a copy, whose tiles are back already.")
    if changed := [obj for obj in chosen if not _can_split(obj)]:
        raise InputError(
            f"{list_names(changed)}: vertices or faces were added or removed, or there are shape "
            "keys, so it no longer fits the tiles. Undo that change, or keep it as one object."
        )
    tiles = list({tile.obj for obj in chosen for tile in _parked(obj)})
    _split_each(terrain, chosen)
    return Outcome(f"Split into {count(len(tiles))}"), tiles


def join(terrain: SceneTerrain, selected: list[Object]) -> tuple[Outcome, list[Object]]:
    """Join the selected tiles, or all if none is selected. Also returns the new object."""
    if again := [obj for obj in terrain.joined if obj in selected or not selected]:
        others = [obj for obj in selected if obj not in again]
        freed = split(terrain, again)[1]
        selected = others + freed if selected else []
        terrain = SceneTerrain(terrain.scene, terrain.block)
    wanted = set(terrain.chosen(selected) if selected else terrain.placed)
    warnings = left_alone(terrain.damaged(wanted))
    tiles = [tile for key, tile in terrain.tiles.items() if key in wanted]
    if not tiles:
        raise InputError(". ".join([*warnings, "Select tiles that are in their places to join."]))

    points = {tile.key: terrain.points(tile.key) for tile in tiles}
    vertex = weld(points)
    quads = vertex[:, meshes.grid_quads(terrain.settings.resolution)].reshape(-1, 4)
    mesh = meshes.quad_mesh("Joined Tiles", int(vertex.max()) + 1, quads)
    rest = welded(np.array(list(points.values()), np.float32), vertex)
    attributes.write(mesh, _REST, rest, "FLOAT_VECTOR")
    copy_to_joined([tile.mesh for tile in tiles], mesh, vertex)
    meshes.write_points(mesh, rest)
    # A whole terrain has no border left, and Blender's own normals follow sculpting.
    if len(tiles) < len(terrain.record.world.keys):
        normals = terrain.normals(points)
        meshes.write_normals(mesh, welded(np.array([normals[key] for key in points]), vertex))

    joined = bpy.data.objects.new("Joined Tiles", mesh)
    joined.matrix_basis = Matrix(terrain.frame.tolist())
    tiles[0].obj.users_collection[0].objects.link(joined)
    joined[PROPERTY] = {
        "terrain": terrain.block,
        "topology": _topology(joined),
        "matrix": placement(joined).ravel().tolist(),
        "parts": [_park(tile.obj) for tile in tiles],
    }
    return Outcome(f"Joined {count(len(tiles))}", warnings), [joined]
