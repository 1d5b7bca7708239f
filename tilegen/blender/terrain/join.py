"""Join and Split.

The tiles' objects are not deleted but parked: out of the scene, and owned by the joined object.
So Split gives back the same objects, with their names, modifiers, children and stored heights.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import product

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...errors import InputError
from ...geometry.seams import Tiles
from ...geometry.weld import weld
from ...numerics.arrays import Array, TileKey, around
from ..data import attributes, journal
from ..data import mesh as meshes
from ..data.outcome import Outcome, count, list_names, report_left_alone
from ..data.record import PROPERTY
from ..data.tile import (
    find_coarse_modifier,
    is_joined,
    list_parked,
    remove_objects,
    store_value,
)
from ..data.transfer import copy_changes_back, copy_to_joined, weld_values
from ..data.transforms import get_matrix, is_same_place, place, set_parent
from ..data.user_data import list_properties
from .edits import close_edits
from .evaluated_mesh import is_modified
from .joined import (
    REST,
    blocks_split,
    can_split,
    find_followers,
    get_parked_keys,
    hash_topology,
    list_splittable,
    number_quads,
    read_part_matrices,
    read_sculpting,
)
from .scatter_points import find_scatter_points
from .terrain import SceneTerrain
from .tile_writer import renew_normals

OLD_NORMALS = "tilegen_old_normals"
"""Marks the mesh of a parked tile whose ground has changed, so that Split renews its normals."""


def _restore_hiding(obj: Object, hidden: bool) -> None:
    if hidden:
        with suppress(RuntimeError):  # an object in an excluded collection cannot be hidden
            obj.hide_set(True)


def unlink(obj: Object, homes: Iterable[Collection]) -> None:
    for collection in homes:
        collection.objects.unlink(obj)
        journal.on_rollback(partial(collection.objects.link, obj))


def _index_collections() -> dict[Object, list[Collection]]:
    """Return every object's collections. `users_collection` scans the whole file each time."""
    homes: dict[Object, list[Collection]] = {}
    for collection in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
        for obj in collection.objects:
            homes.setdefault(obj, []).append(collection)
    return homes


def _park_tile(obj: Object, homes: list[Collection], hidden: bool) -> dict[str, object]:
    """Take a tile's object out of the scene, and return what is needed to put it back."""
    collections = [home for home in homes if not home.is_embedded_data]
    part = {
        "object": obj,
        "name": obj.name,
        "matrix": get_matrix(obj).ravel().tolist(),
        "collections": {str(n): home for n, home in enumerate(collections)},
        "hidden": hidden,
    }
    journal.on_rollback(partial(_restore_hiding, obj, hidden))
    unlink(obj, homes)
    journal.assign(obj, name=f".joined {obj.name}")
    return part


def unshare_parked(joined: Object) -> None:
    """Give the duplicates of a joined object copies of the parked tiles that they share with it."""
    shared = {tile.obj for tile in list_parked(joined) if tile.obj.users > 1}
    for other in bpy.data.objects if shared else ():
        for part in other[PROPERTY]["parts"] if other != joined and is_joined(other) else ():
            if part.get("object") in shared:
                journal.keep_property(other, PROPERTY)
                part["object"] = part["object"].copy()
                part["object"].data = part["object"].data.copy()


def _unpark_tiles(joined: Object, scene: Scene) -> None:
    """Put the parked tiles back into the scene, moved as the joined object was moved."""
    in_scene, stored = set(scene.collection.children_recursive), joined[PROPERTY]
    for part, matrix in read_part_matrices(joined, get_matrix(joined)):
        obj = part["object"]
        journal.assign(obj, name=part["name"])
        store_value(obj, "terrain", stored["terrain"])
        homes = [home for home in part["collections"].values() if home in in_scene]
        for collection in homes or joined.users_collection:
            collection.objects.link(obj)
            journal.on_rollback(partial(collection.objects.unlink, obj))
        _restore_hiding(obj, part["hidden"])
        if not is_same_place(get_matrix(obj), matrix):
            place(obj, matrix)


def _pass_scatter_on(
    terrain: SceneTerrain, old: dict[TileKey, Object], new: dict[TileKey, Object]
) -> None:
    """Move each tile's scatter points from its `old` parent object to its `new` one."""
    for key, scattered in find_scatter_points(terrain.bystanders, old).items():
        set_parent(scattered.obj, new[key])
        if find_coarse_modifier(old[key]) or find_coarse_modifier(new[key]):
            is_hidden = bool(find_coarse_modifier(new[key])) or scattered.obj.hide_render
            journal.assign(scattered.obj, hide_viewport=is_hidden)


def _split_object(joined: Object, terrain: SceneTerrain) -> list[TileKey]:
    """Give the tiles back with the joined object's changes, and return the sculpted ones' keys."""
    unshare_parked(joined)
    tiles = list_parked(joined)
    for tile in tiles:
        tile.unshare()
        journal.note_reshaped(tile.mesh)
    parts, (indices, sculpt) = [tile.mesh for tile in tiles], read_sculpting(joined)
    copy_changes_back(joined.data, parts)
    for name, tile in product(list_properties(joined), tiles):
        journal.set_property(tile.obj, name, joined[name])
    for name, part in product(list_properties(joined.data), parts):
        journal.set_property(part, name, joined.data[name])
    matrix = get_matrix(joined)
    _unpark_tiles(joined, terrain.scene)
    sculpted, objects = [], {tile.key: tile.obj for tile in tiles}
    for tile in tiles:
        if (offsets := sculpt[indices[tile.key]]).any():
            turn = (np.linalg.pinv(get_matrix(tile.obj)) @ matrix)[:3, :3]
            points = attributes.read(tile.mesh, "position") + offsets @ turn.T
            meshes.write_points(tile.mesh, points)
            sculpted.append(tile.key)
    _pass_scatter_on(terrain, dict.fromkeys(objects, joined), objects)
    if followers := find_followers(joined, terrain.bystanders):
        names = list_names(followers)
        journal.warn(f"{joined.name} is split, so it is no longer the target of {names}")
    remove_objects([joined])
    return sculpted


def _split_objects(terrain: SceneTerrain, objects: list[Object]) -> SceneTerrain:
    """Split the objects, close the sculpted tiles' borders, and return the refreshed terrain."""
    freed = get_parked_keys(objects)
    sculpted = [key for joined in objects for key in _split_object(joined, terrain)]
    fresh = terrain.read_again()
    beside = fresh.find_intact(fresh.find_edited(around(freed) - freed))
    unmoved = [key for key, tile in beside.items() if fresh.get_move(tile) is None]
    close_edits(fresh, sculpted + unmoved, leaders=sculpted)
    recut = [key for key, tile in fresh.find_intact(freed).items() if OLD_NORMALS in tile.mesh]
    for key in recut:
        journal.set_property(fresh.placed[key].mesh, OLD_NORMALS, None)
    if recut:
        renew_normals(fresh, recut, fresh.find_locked(around(around(recut))))
    return fresh


def split_for_rebuild(terrain: SceneTerrain, keys: Iterable[TileKey]) -> SceneTerrain:
    """Split the joined objects that hold any of these tiles, if nothing is lost by it.

    Returns the refreshed terrain, or the same one if nothing was split.
    """
    wanted = set(keys)
    ready = [obj for obj in list_splittable(terrain) if wanted & get_parked_keys([obj])]
    return _split_objects(terrain, ready) if ready else terrain


def split_joined(terrain: SceneTerrain, selected: list[Object]) -> tuple[Outcome, list[Object]]:
    """Split the selected joined objects, or all if none is selected. Also returns the tiles."""
    chosen = [obj for obj in terrain.joined if obj in selected] or terrain.originals
    if not chosen:
        raise InputError("No tiles are joined, so there is nothing to split.")
    if changed := [obj for obj in chosen if not can_split(obj)]:
        raise InputError(
            f"{list_names(changed)}: vertices or faces were added or removed, or there are shape "
            "keys, so it no longer fits the tiles. Undo that change, or keep it as one object."
        )
    if added := [obj for obj in chosen if blocks_split(obj)]:
        raise InputError(
            f"{list_names(added)}: its modifiers, vertex groups, constraints, animation or "
            "attributes of text would be lost. Apply or remove them first."
        )
    before = set(terrain.members)
    tiles = [obj for obj in _split_objects(terrain, chosen).members if obj not in before]
    return Outcome(f"Split into {count(len(tiles))}"), tiles


def join_tiles(terrain: SceneTerrain, selected: list[Object]) -> tuple[Outcome, list[Object]]:
    """Join the selected tiles, or all if none is selected. Also returns the new object."""
    if rejoined := [obj for obj in terrain.originals if obj in selected or not selected]:
        others = [obj for obj in selected if obj not in rejoined]
        freed = split_joined(terrain, rejoined)[1]
        selected = others + freed if selected else []
        terrain = terrain.read_again()
    wanted = set(terrain.get_keys(selected) if selected else terrain.placed)
    warnings = report_left_alone(terrain.find_remodelled(wanted))
    if locked := terrain.find_locked(wanted):
        names = list_names(terrain.placed[key].obj for key in locked)
        warnings.append(f"Locked, so not joined: {names}")
    tiles = list(terrain.find_intact(wanted - locked).values())
    if modified := [tile.obj for tile in tiles if is_modified(tile.obj)]:
        warnings.append(f"Until Split, only exports show the modifiers of {list_names(modified)}")
    if not tiles:
        raise InputError(". ".join([*warnings, "Select tiles that are in their places to join."]))

    points = {tile.key: terrain.read_points(tile.key) for tile in tiles}
    parts = [tile.mesh for tile in tiles]
    vertex = weld(points, [meshes.get_shape(part) for part in parts])

    def weld_grids(grids: Tiles) -> Array:
        values = [meshes.cut_grid(tile.mesh, grids[tile.key]).reshape(-1, 3) for tile in tiles]
        return weld_values(np.concatenate(values, dtype=np.float32), vertex)

    mesh = meshes.create_mesh("Joined Tiles", int(vertex.max()) + 1, vertex[number_quads(parts)])
    attributes.write(mesh, REST, rest := weld_grids(points), "FLOAT_VECTOR")
    copy_to_joined(parts, mesh)
    meshes.write_points(mesh, rest)
    # A whole terrain has no border left, and Blender's own normals follow sculpting.
    if len(tiles) < len(terrain.record.world.keys):
        meshes.write_normals(mesh, weld_grids(terrain.compute_normals(points)))

    joined = bpy.data.objects.new("Joined Tiles", mesh)
    if len({tile.obj.parent for tile in tiles}) == 1:
        joined.parent = tiles[0].obj.parent
    place(joined, terrain.frame)
    tiles[0].obj.users_collection[0].objects.link(joined)
    objects = {tile.key: tile.obj for tile in tiles}
    _pass_scatter_on(terrain, objects, dict.fromkeys(objects, joined))
    # Asked first, since after each unlinking Blender would sort out the whole view layer to answer.
    homes, hidden = _index_collections(), {tile.obj: tile.obj.hide_get() for tile in tiles}
    joined[PROPERTY] = {
        "terrain": terrain.block,
        "name": joined.name,
        "topology": hash_topology(joined),
        "matrix": get_matrix(joined).ravel().tolist(),
        "parts": [_park_tile(tile.obj, homes[tile.obj], hidden[tile.obj]) for tile in tiles],
    }
    return Outcome(f"Joined {count(len(tiles))}", warnings), [joined]
