"""The objects for the sea and the lakes. Rivers are part of the ground's material."""

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Text

from ..surface.land import Land
from ..surface.sheets import Sheet, lake_sheet, sea_sheet, water_color
from . import attributes
from .material import water_material, wear
from .mesh import quad_mesh, replace_mesh, write_points
from .record import PROPERTY, read_record
from .shaders import WATER_COLOR
from .terrain import SceneTerrain
from .tile import is_water, place, placement, remove_objects


def water_mesh(name: str, sheet: Sheet, tile_size: float) -> Mesh:
    mesh = quad_mesh(name, len(sheet.points), sheet.quads)
    attributes.write(mesh, "depth", sheet.depth, "FLOAT")
    attributes.write(mesh, WATER_COLOR, water_color(sheet.depth, tile_size), "FLOAT_COLOR")
    mesh.attributes.active_color_name = mesh.attributes.default_color_name = WATER_COLOR
    write_points(mesh, sheet.points)
    return mesh


def _standing(old: SceneTerrain | None, name: str) -> Object | None:
    if old is None:
        return None
    found = [obj for obj in old.members if is_water(obj) and obj[PROPERTY]["water"] == name]
    if old.strays:  # those of a duplicated terrain are its own
        found = [obj for obj in found if np.allclose(placement(obj), old.frame, atol=0.1)]
    return found[0] if found else None


def _shelf(beside: Collection) -> Collection:
    for child in beside.children:
        if child.get(PROPERTY) == "water":
            return child
    child = bpy.data.collections.new("Water")
    child[PROPERTY] = "water"
    beside.children.link(child)
    return child


def write_water(
    old: SceneTerrain | None, block: Text, beside: Collection, land: Land | None
) -> None:
    record = read_record(block)
    size = record.world.settings.tile_size
    sheets = {"Sea": sea_sheet(record.world, land), "Lakes": lake_sheet(record.world, land)}
    for obj, name, sheet in [(_standing(old, name), name, sheet) for name, sheet in sheets.items()]:
        if sheet is None:
            remove_objects([obj] if obj else [])
            continue
        mesh = water_mesh(name, sheet, size)
        if obj:
            bpy.data.batch_remove(replace_mesh(obj, mesh))
        else:
            obj = bpy.data.objects.new(name, mesh)
            obj.hide_select = True  # so that a click reaches the tile under it
            _shelf(beside).objects.link(obj)
        wear(mesh, water_material(size))
        obj[PROPERTY] = {"terrain": block, "water": name, "name": obj.name}
        place(obj, record.frame)
