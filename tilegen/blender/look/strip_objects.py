"""The objects that hold meshes of strips: roads, bridges, walls, rows and waterfalls."""

from collections.abc import Mapping

import numpy as np
from bpy.types import Collection, Mesh

from ...geometry.strips import Strips
from ..data import attributes
from ..data.mesh import UV, can_refill, create_mesh, refill_mesh, write_points
from ..data.tile import remove_objects
from ..terrain.evaluated_mesh import read_corner_normals, read_triangles
from ..terrain.overlays import (
    CHECKSUM,
    compute_checksum,
    find_overlay,
    is_remodelled,
    mark_as_built,
    put_overlay,
    report_remodelled,
)
from ..terrain.terrain import SceneTerrain
from .paints import assign_slots, fill_slots, shelve_materials, unshelve_materials


def _has_only_faces(mesh: Mesh, strips: Strips) -> bool:
    """Return whether a mesh is as refilling would leave it. Finding its edges anew is slow."""
    is_plain = "sharp_face" not in mesh.attributes
    if not (is_plain and len(mesh.vertices) == len(strips.points) and UV in mesh.attributes):
        return False
    return np.array_equal(attributes.read(mesh, ".corner_vert").ravel(), strips.faces.ravel())


def write_strip_objects(
    terrain: SceneTerrain, beside: Collection, meshes: Mapping[str, Strips], kind: str = "roads"
) -> None:
    """Write meshes into their objects. One that the user remodelled stays as it is."""
    for name, strips in meshes.items():
        obj = find_overlay(terrain, name)
        uvs = strips.uvs.astype(np.float32).take(strips.faces, axis=0)
        (paints, slots), world = assign_slots(obj and obj.data, name, strips), terrain.record.world
        built = strips.points, strips.faces, uvs, *([slots] if slots.any() else [])
        if obj and obj.data.get(CHECKSUM) == compute_checksum(*built):
            fill_slots(world, obj.data, name, paints, np.unique(slots))
            continue
        if obj and is_remodelled(obj, terrain.frame):
            report_remodelled(obj)
        elif not len(strips.faces):
            if obj:
                shelve_materials(terrain.block, obj.data, name)
                remove_objects([obj])
        else:
            if not (obj and can_refill(obj)):
                mesh = create_mesh(name, len(strips.points), strips.faces)
            elif not _has_only_faces(mesh := obj.data, strips):
                refill_mesh(mesh, len(strips.points), strips.faces)
            if not mesh.uv_layers:
                mesh.uv_layers.new(name=UV, do_init=False)
            attributes.write(mesh, UV, uvs, "FLOAT2", "CORNER")
            if slots.any() or "material_index" in mesh.attributes:
                attributes.write(mesh, "material_index", slots, "INT", "FACE")
            write_points(mesh, strips.points)
            mark_as_built(mesh)
            overlay = put_overlay(obj, kind, mesh, name, terrain.block, beside, terrain.frame)
            fill_slots(world, mesh, name, paints, np.unique(slots))
            if obj is None:
                unshelve_materials(terrain.block, mesh, name)
                overlay.color = mesh.materials[0].diffuse_color  # for Solid view


def read_strips(mesh: Mesh) -> Strips:
    """Return a mesh's triangles. A vertex is split where its corners differ in UV or normal."""
    corners, normals = read_triangles(mesh, "loops"), read_corner_normals(mesh)
    uvs = np.zeros((len(mesh.loops), 2), np.float32)
    if mesh.uv_layers:
        uvs = attributes.read(mesh, mesh.uv_layers[0].name)
    vertex = attributes.read(mesh, ".corner_vert")
    codes = np.hstack([vertex, normals.round(2), uvs]) + 0.0
    _, first, which = np.unique(codes, return_index=True, return_inverse=True, axis=0)
    points = attributes.read(mesh, "position")[vertex[first, 0]].astype(float)
    return Strips(points, normals[first], uvs[first], which.ravel()[corners])
