"""The objects that a terrain owns beside its ground: water, roads and bridges."""

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Text

from ...numerics.arrays import Array
from ..data import journal
from ..data.mesh import replace_mesh
from ..data.record import PROPERTY
from ..data.tile import ensure_collection, get_overlay_name
from ..data.transforms import get_matrix, place
from .terrain import SceneTerrain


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
