"""A terrain's water, roads and bridges as they are rendered: moved, remodelled or modified."""

from dataclasses import replace

import numpy as np
from bpy.types import Mesh, Object

from ...features import MESH_COVERINGS
from ...geometry.rays import unit
from ...geometry.strips import Strips
from ...look.channels import WATER_DEPTH
from ...look.water_surfaces import DRAWN, NO_WATER, WATERS, WaterSurface, deep
from ...numerics.arrays import Array, transformed
from ..data import attributes
from ..data.outcome import list_names
from ..data.record import PROPERTY
from ..data.transforms import get_matrix
from ..look.feature_meshes import read_strips
from ..terrain.evaluated_mesh import evaluate_mesh, read_point_layer, read_triangles
from ..terrain.overlays import find_overlay, list_overlays
from ..terrain.terrain import SceneTerrain


def _move(terrain: SceneTerrain, obj: Object) -> Array:
    """Return how the user moved it. It may also just have stayed behind when the tiles moved."""
    matrix, homes = get_matrix(obj), (terrain.frame, terrain.record.frame)
    is_home = any(np.allclose(matrix, each, atol=2e-3) for each in homes)
    return np.eye(4) if is_home else terrain.inverse_frame @ matrix


def _water(mesh: Mesh, move: Array, usual_depth: float) -> WaterSurface:
    sides = np.empty(len(mesh.polygons), np.int32)
    mesh.polygons.foreach_get("loop_total", sides)
    if (sides == 4).all():
        quads = attributes.read(mesh, ".corner_vert").reshape(-1, 4)
    else:
        quads = read_triangles(mesh, "vertices")[:, (0, 1, 2, 2)]
    points, depth = attributes.read(mesh, "position"), read_point_layer(mesh, WATER_DEPTH)
    depth = np.full(len(points), usual_depth) if depth is None else depth[:, 0]
    return WaterSurface(transformed(move, points), quads, depth)


def _road(mesh: Mesh, move: Array) -> Strips:
    own = read_strips(mesh)
    normals = unit(own.normals @ np.linalg.pinv(move[:3, :3]))
    return replace(own, points=transformed(move, own.points), normals=normals)


def shown_overlays(terrain: SceneTerrain) -> tuple[dict[str, WaterSurface], dict[str, Strips]]:
    """Return the waters and the roads by name, in the terrain's space."""
    waters, roads = {}, {}
    for name in (*WATERS, *MESH_COVERINGS):
        if (obj := find_overlay(terrain, name)) and not obj.hide_render:
            with evaluate_mesh(obj) as mesh:
                if mesh and mesh.polygons and name in WATERS:
                    waters[name] = _water(mesh, _move(terrain, obj), deep(terrain.record.world))
                elif mesh and mesh.polygons:
                    roads[name] = _road(mesh, _move(terrain, obj))
    waters.setdefault(DRAWN, NO_WATER)  # deleted, it stays out
    return waters, roads


def overlay_warnings(terrain: SceneTerrain) -> list[str]:
    own = list_overlays(terrain)
    dressed = [
        obj
        for obj in own
        if any(slot.material and PROPERTY not in slot.material for slot in obj.material_slots)
    ]
    copies = [] if terrain.has_twin else {*terrain.overlays, *terrain.strays}.difference(own)
    said = (
        ("Exported with tilegen's material in place of yours", dressed),
        ("Copies or strays of the terrain's own objects, so not exported", copies),
    )
    shown = ((reason, [obj for obj in each if not obj.hide_render]) for reason, each in said)
    return [f"{reason}: {list_names(objects)}" for reason, objects in shown if objects]
