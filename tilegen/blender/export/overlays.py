"""A terrain's water and features' meshes as they are rendered: moved, remodelled or modified."""

from dataclasses import replace

import numpy as np
from bpy.types import Material, Mesh, Object

from ...features import MESH_COVERINGS
from ...geometry.rays import unit
from ...geometry.strips import Strips
from ...horizon.building import HORIZON_WATER, PLACE, HorizonGround
from ...look.channels import WATER_DEPTH
from ...look.water_surfaces import WATERS, WaterSurface, deep
from ...look.waterfalls import FALLS
from ...numerics.arrays import Array, transformed
from ..data import attributes
from ..data.outcome import name_in_warning
from ..data.record import PROPERTY
from ..data.tile import get_overlay_name
from ..data.user_data import list_visible
from ..look.horizon import build_withheld_horizon, find_horizon
from ..look.strip_objects import read_strips
from ..terrain.evaluated_mesh import evaluate_mesh, read_point_layer, read_triangles
from ..terrain.overlays import find_move, find_overlay, list_overlays, read_paints
from ..terrain.terrain import SceneTerrain
from .baking import list_own_slots
from .model_parts import list_materials


def _read_water(mesh: Mesh, move: Array, usual_depth: float) -> WaterSurface:
    sides = np.empty(len(mesh.polygons), np.int32)
    mesh.polygons.foreach_get("loop_total", sides)
    if (sides == 4).all():
        quads = attributes.read(mesh, ".corner_vert").reshape(-1, 4)
    else:
        quads = read_triangles(mesh, "vertices")[:, (0, 1, 2, 2)]
    points, depth = attributes.read(mesh, "position"), read_point_layer(mesh, WATER_DEPTH)
    depth = np.full(len(points), usual_depth) if depth is None else depth[:, 0]
    return WaterSurface(transformed(move, points), quads, depth)


def _read_paints(obj: Object, mesh: Mesh) -> tuple[list[str], list[Material]]:
    """Return the paint that each slot shows, and the user's materials among them."""
    built, materials = read_paints(obj.data), list_materials(obj, mesh)
    paints, own = [], [each for each in materials if each and PROPERTY not in each]
    for slot, material in enumerate(materials):
        covering = built[min(slot, len(built) - 1)].partition(":")[0]
        paints.append(f"{covering}:{material.name}" if material and material in own else covering)
    return paints, own


def _read_moved_strips(mesh: Mesh, move: Array, paints: list[str]) -> Strips:
    slots = read_triangles(mesh, "material_index", 1)[:, 0].clip(0, len(paints) - 1)
    distinct = tuple(dict.fromkeys(paints))
    slots = np.take([*map(distinct.index, paints)], slots)
    strips = replace(read_strips(mesh), paints=distinct, slots=slots)
    normals = unit(strips.normals @ np.linalg.pinv(move[:3, :3]))
    return replace(strips, points=transformed(move, strips.points), normals=normals)


def read_shown_overlays(
    terrain: SceneTerrain,
) -> tuple[dict[str, WaterSurface], dict[str, Strips], list[Material]]:
    """Return the waters and the other meshes, by name and in the terrain's space.

    Also return the user's materials on the features' meshes.
    """
    waters, strips, materials = {}, {}, list[Material]()
    for name in (*WATERS, FALLS, *MESH_COVERINGS):
        if (obj := find_overlay(terrain, name)) and not obj.hide_render:
            with evaluate_mesh(obj) as mesh:
                move = find_move(terrain, obj)
                if mesh and mesh.polygons and name in WATERS:
                    waters[name] = _read_water(mesh, move, deep(terrain.record.world))
                elif mesh and mesh.polygons:
                    paints, own = _read_paints(obj, mesh)
                    strips[name] = _read_moved_strips(mesh, move, paints)
                    materials += own if name in MESH_COVERINGS else ()
    return waters, strips, materials


def read_shown_horizon(
    terrain: SceneTerrain,
) -> tuple[HorizonGround | None, dict[str, WaterSurface]]:
    """Return the horizon's ground, and its water by name, as far as they are rendered.

    An export holds one terrain, so it also has a horizon that would bury another in the scene.
    """
    if withheld := build_withheld_horizon(terrain):
        land, water = withheld
        beyond = {HORIZON_WATER: water} if len(water.quads) else {}
        return land if len(land.triangles) else None, beyond
    ground, waters = None, {}
    for name, obj in find_horizon(terrain).items():
        with evaluate_mesh(obj) as mesh:
            if obj.hide_render or not (mesh and mesh.polygons):
                continue
            move, names = find_move(terrain, obj), [each.name for each in list_visible(mesh)]
            if name == HORIZON_WATER:
                waters[name] = _read_water(mesh, move, deep(terrain.record.world))
            elif PLACE in names:
                points = transformed(move, attributes.read(mesh, "position"))
                layers = {n: own for n in names if (own := read_point_layer(mesh, n)) is not None}
                ground = HorizonGround(points, read_triangles(mesh, "vertices"), layers)
    return ground, waters


def list_water_materials(terrain: SceneTerrain) -> dict[str, Material]:
    """Return the user's material on each water that has one."""
    waters = {name: obj for name in WATERS if (obj := find_overlay(terrain, name))}
    own = ((name, obj, list_own_slots(obj)) for name, obj in waters.items())
    return {name: obj.material_slots[slots[0]].material for name, obj, slots in own if slots}


def warn_of_overlays(terrain: SceneTerrain) -> list[str]:
    standing = list_overlays(terrain)
    falls = (obj for obj in standing if get_overlay_name(obj) == FALLS and not obj.hide_render)
    with_users_material = {obj for obj in falls if list_own_slots(obj)}
    copies = [] if terrain.has_twin else {*terrain.overlays, *terrain.strays}.difference(standing)
    copies = [obj for obj in copies if not obj.hide_render]
    return [
        *name_in_warning("Exported with tilegen's material in place of yours", with_users_material),
        *name_in_warning("Copies or strays of the terrain's own objects, so not exported", copies),
    ]
