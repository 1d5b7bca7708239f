"""The material slots of a mesh of strips: one for each of its paints.

A slot is never taken away, so a material that the user put in it waits there until it is needed.
"""

import json

import bpy
import numpy as np
from bpy.types import Material, Mesh, Text

from ...features import MESH_COVERINGS
from ...geometry.strips import Strips
from ...look.coverings import split_paint
from ...maps.world import World
from ...numerics.arrays import Array
from ..data import journal
from ..data.named import find_named
from ..data.record import PROPERTY
from ..terrain.overlays import PAINTS, read_paints
from .material import ensure_covering_material, ensure_overlay_material, set_material

_SHELF = "tilegen_materials_"


def _name_paints(name: str, paints: list[str]) -> list[str]:
    """Return the paints with the mesh's usual covering by its name."""
    usual = MESH_COVERINGS[name].name if name in MESH_COVERINGS else ""
    return [each or usual for each in paints]


def assign_slots(old: Mesh | None, name: str, strips: Strips) -> tuple[list[str], Array]:
    """Return the paints of the slots that an object needs for some strips, and each face's slot."""
    own = _name_paints(name, list(strips.paints))
    slots = _name_paints(name, read_paints(old)) if old else []
    slots = list(dict.fromkeys(slots + [own[n] for n in np.unique(strips.face_slots)]))
    numbers = [slots.index(each) if each in slots else 0 for each in own]
    return slots, np.take(numbers, strips.face_slots).astype(np.int32)


def _find_material(world: World, name: str, paint: str, is_used: bool) -> Material:
    if name not in MESH_COVERINGS:
        return ensure_overlay_material(world, name)
    covering, own = split_paint(paint, MESH_COVERINGS[name])
    if material := find_named(bpy.data.materials, own):
        return material
    if own and is_used:
        journal.warn(
            f'There is no material "{own}", so {covering.name.lower()} stands in. Add it to this '
            "file, or choose another for the road"
        )
    return ensure_covering_material(world, covering)


def fill_slots(world: World, mesh: Mesh, name: str, paints: list[str], used: Array) -> None:
    """Give each slot its material. One of the user's stays, unless a road names another."""
    if paints != _name_paints(name, read_paints(mesh)):
        journal.set_property(mesh, PAINTS, json.dumps(paints))
    for slot, paint in enumerate(paints):
        set_material(mesh, _find_material(world, name, paint, slot in used), slot)


def shelve_materials(block: Text, mesh: Mesh, name: str) -> None:
    """Have the terrain's record keep the user's materials of a mesh that is about to go."""
    slots = zip(_name_paints(name, read_paints(mesh)), mesh.materials, strict=False)
    own = {paint: e for paint, e in slots if e and PROPERTY not in e and ":" not in paint}
    journal.set_property(block, _SHELF + name, own or None)


def unshelve_materials(block: Text, mesh: Mesh, name: str) -> None:
    """Put those materials back in a new mesh's slots."""
    if own := block.get(_SHELF + name):
        for slot, paint in enumerate(_name_paints(name, read_paints(mesh))):
            if material := own.get(paint):
                set_material(mesh, material, slot)
        journal.set_property(block, _SHELF + name, None)


def renew_slots(world: World, mesh: Mesh, name: str) -> None:
    """Give a mesh the materials of the world's look."""
    fill_slots(world, mesh, name, _name_paints(name, read_paints(mesh)), np.empty(0))
