"""The objects that a terrain owns beside its ground: water, and the features' meshes."""

import json
import zlib

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Text

from ...look.channels import CURRENT, WATER_COLOR, WATER_DEPTH
from ...numerics.arrays import Array
from ..data import attributes, journal
from ..data.mesh import UV, replace_mesh
from ..data.record import PROPERTY
from ..data.tile import ensure_collection, get_overlay_name
from ..data.transforms import get_matrix, place
from ..data.user_data import list_visible
from .terrain import SceneTerrain

CHECKSUM = "tilegen_built"
"""The property with an overlay mesh's checksum as it was built."""
PAINTS = "tilegen_paints"
"""And that with the paint of each of its material slots, unless it has only its usual one."""
_OWN_ATTRIBUTES = {UV, WATER_DEPTH, WATER_COLOR, CURRENT, "material_index", "sharp_face"}
_LAYERS, _SAME_PLACE = "tilegen_layers", 5e-3


def find_overlay(terrain: SceneTerrain | None, name: str) -> Object | None:
    if terrain is None:
        return None
    named = (obj for obj in terrain.overlays if get_overlay_name(obj) == name)
    if terrain.has_twin:  # a duplicated terrain's overlays stand with it, and are not this one's
        named = (obj for obj in named if np.allclose(get_matrix(obj), terrain.frame, atol=0.1))
    return next(named, None)


def list_overlays(terrain: SceneTerrain) -> list[Object]:
    names = dict.fromkeys(filter(None, map(get_overlay_name, terrain.overlays)))
    return [obj for name in names if (obj := find_overlay(terrain, name))]


def find_move(terrain: SceneTerrain, obj: Object) -> Array:
    """Return how the user moved an overlay. One left behind when the tiles moved is not moved."""
    matrix, homes = get_matrix(obj), (terrain.frame, terrain.record.frame)
    is_home = any(np.allclose(matrix, home, atol=2e-3) for home in homes)
    return np.eye(4) if is_home else terrain.inverse_frame @ matrix


def compute_checksum(*arrays: Array) -> str:
    sums = (zlib.crc32(np.ascontiguousarray(array, np.float32).data) for array in arrays)
    return " ".join(f"{checksum:x}" for checksum in sums)


def read_paints(mesh: Mesh) -> list[str]:
    return list(json.loads(mesh.get(PAINTS, '[""]')))


def read_slots(mesh: Mesh) -> Array:
    """Return each face's material slot."""
    if "material_index" in mesh.attributes:
        return attributes.read(mesh, "material_index")[:, 0]
    return np.zeros(len(mesh.polygons), np.int32)


def _compute_own_checksum(mesh: Mesh) -> str:
    names = [name for name in ("position", ".corner_vert", UV) if name in mesh.attributes]
    slots = [own] if (own := read_slots(mesh)).any() else []
    return compute_checksum(*(attributes.read(mesh, name) for name in names), *slots)


def mark_as_built(mesh: Mesh, with_layers: bool = False) -> None:
    """Note its shape, and `with_layers` that all of its attributes are tilegen's own."""
    if with_layers:
        journal.set_property(mesh, _LAYERS, [layer.name for layer in list_visible(mesh)])
    journal.set_property(mesh, CHECKSUM, _compute_own_checksum(mesh))


def is_remodelled(obj: Object, frame: Array) -> bool:
    """Return whether the user has moved an overlay from its frame, or changed its mesh."""
    mesh = obj.data
    added = {layer.name for layer in list_visible(mesh)} - {
        *_OWN_ATTRIBUTES,
        *mesh.get(_LAYERS, ()),
    }
    has_more = (
        added
        or mesh.shape_keys
        or obj.vertex_groups
        or len(mesh.materials) > len(read_paints(mesh))
    )
    is_reshaped = mesh.get(CHECKSUM) != _compute_own_checksum(mesh)
    return bool(
        has_more or is_reshaped or not np.allclose(get_matrix(obj), frame, atol=_SAME_PLACE)
    )


def report_remodelled(obj: Object) -> None:
    journal.warn(
        f'You moved or remodelled "{obj.name}", so it does not follow the land. To renew it, '
        "delete it and click Generate from Maps"
    )


def carry_overlays(terrain: SceneTerrain, frame: Array) -> None:
    """Bring the overlays to the terrain's new frame. They cannot be selected, so were left behind.

    One that the user has moved stays as far from the terrain as it was.
    """
    built = terrain.record.frame
    for obj in list_overlays(terrain) if not np.array_equal(frame, built) else ():
        matrix = get_matrix(obj)
        is_behind = np.abs(matrix - built).sum() < np.abs(matrix - terrain.frame).sum()
        # Applying a transform to all of the terrain moves the mesh, and not the object.
        if obj.data.get(CHECKSUM) == _compute_own_checksum(obj.data):
            place(obj, frame @ np.linalg.pinv(built if is_behind else terrain.frame) @ matrix)


def put_overlay(
    obj: Object | None, kind: str, mesh: Mesh, name: str, block: Text, beside: Collection, at: Array
) -> Object:
    """Give the mesh to an overlay's object, or to a new one. `kind` is one of `OVERLAY_KINDS`."""
    if obj is None:
        obj = bpy.data.objects.new(name, mesh)
        obj.hide_select = True  # so that a click reaches the tile under it
        ensure_collection(beside, kind.title()).objects.link(obj)
    elif obj.data != mesh:
        replace_mesh(obj, mesh)
    stored = {"terrain": block, kind: name, "name": obj.name}
    if PROPERTY not in obj or obj[PROPERTY].to_dict() != stored:  # or the census is taken again
        journal.set_property(obj, PROPERTY, stored)
    place(obj, at)
    return obj
