"""Reading ground that is no longer a plain grid: cut, refined, or under the user's modifiers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...look.channels import CUT
from ...numerics.arrays import Array, TileKey, transformed
from ...query.tile_meshes import TileMesh
from ..data import attributes
from ..data.nodes import create_geometry_group
from ..data.tile import find_coarse_modifier, get_mark
from ..data.transforms import get_matrix
from .terrain import SceneTerrain


def is_modified(obj: Object) -> bool:
    """Return whether the object has a modifier of the user's that shows in the viewport.

    Our own do not count: a recording of erosion only replays how the ground came to be.
    """
    return any(modifier.show_viewport and not get_mark(modifier) for modifier in obj.modifiers)


@contextmanager
def _evaluate_copy(obj: Object) -> Iterator[Object]:
    """Yield an evaluated temporary copy of the object, with its instances made real.

    Blender evaluates the copy even if the original is hidden or in no scene.
    """
    nodes, given = create_geometry_group("Realize")
    realized = nodes.add("GeometryNodeRealizeInstances", {0: given[0]})
    nodes.finish("NodeGroupOutput", realized.outputs[0])
    copy = obj.copy()
    try:
        copy.hide_viewport = False
        if coarse := find_coarse_modifier(copy):
            copy.modifiers.remove(coarse)
        if obj.type == "MESH":
            copy.modifiers.new("Realize", "NODES").node_group = nodes.tree
        bpy.context.scene.collection.objects.link(copy)
        yield copy.evaluated_get(bpy.context.evaluated_depsgraph_get())
    finally:
        bpy.data.batch_remove([copy, nodes.tree])


@contextmanager
def evaluate_mesh(obj: Object, with_instances: bool = False) -> Iterator[Mesh | None]:
    """Yield the object's mesh with modifiers and shape keys applied, or None if it has none."""
    if obj.type == "MESH" and not (is_modified(obj) or obj.data.shape_keys):
        yield obj.data
        return
    with ExitStack() as stack:
        shown, mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()), None
        if with_instances or find_coarse_modifier(obj) or not shown.is_evaluated:
            shown = stack.enter_context(_evaluate_copy(obj))
        stack.callback(shown.to_mesh_clear)
        with suppress(RuntimeError):
            mesh = shown.to_mesh()
        yield mesh


def read_triangles(mesh: Mesh, field: str, width: int = 3) -> Array:
    """Return an integer property of the mesh's loop triangles, as (triangles, width)."""
    values = np.empty((len(mesh.loop_triangles), width), np.int32)
    mesh.loop_triangles.foreach_get(field, values.ravel())
    return values


def read_corner_normals(mesh: Mesh) -> Array:
    """Return the normal at each corner. It points up where a face has no area."""
    normals = np.zeros((len(mesh.loops), 3), np.float32)
    mesh.corner_normals.foreach_get("vector", normals.ravel())
    normals[~normals.any(axis=1)] = 0, 0, 1
    return normals


def read_point_layer(mesh: Mesh, name: str) -> Array | None:
    return attributes.read(mesh, name) if attributes.count_components(mesh, name) else None


def cut_into_pieces(
    obj: Object, keys: list[TileKey], terrain: SceneTerrain
) -> dict[TileKey, TileMesh]:
    """Split an object into tile meshes, giving each triangle to the nearest of these tiles."""
    with evaluate_mesh(obj) as mesh:
        if not (mesh and mesh.polygons and keys):
            return {}
        matrix = terrain.inverse_frame @ get_matrix(obj)
        points = transformed(matrix, attributes.read(mesh, "position"))
        faces = read_triangles(mesh, "vertices")[:, :: 1 if np.linalg.det(matrix) > 0 else -1]
        if (cut := read_point_layer(mesh, CUT)) is not None:  # if its modifier was not evaluated
            polygons = read_triangles(mesh, "polygon_index", 1)[:, 0]
            faces = faces[~np.isin(polygons, polygons[(cut[faces, 0] > 0).any(axis=1)])]
        names = (a.name for a in mesh.attributes if not a.name.startswith((".", "custom_normal")))
        layers = {n: values for n in names if (values := read_point_layer(mesh, n)) is not None}
    cells = points[faces, :2].mean(axis=1) * (1, -1) // terrain.settings.tile_size
    seen, which = np.unique(cells @ (1, 1j), return_inverse=True)
    places = np.array(keys) @ (1, 1j)
    owner = np.array([np.abs(places - cell).argmin() for cell in seen])[which]
    order, pieces = np.argsort(owner, kind="stable"), {}
    parts = np.split(faces[order], np.searchsorted(owner[order], np.arange(1, len(keys))))
    for key, triangles in zip(keys, parts, strict=True):
        if len(triangles):
            used, corners = np.unique(triangles, return_inverse=True)
            piece_layers = {name: values[used] for name, values in layers.items()}
            pieces[key] = TileMesh(points[used], corners.reshape(-1, 3), piece_layers.get)
    return pieces
