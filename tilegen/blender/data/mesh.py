"""The mesh of one tile: a grid of quads whose vertices run in rows from the north-west.

In direct mode the last column and row of tiles may be smaller than the rest. Their grids are filled
out when read and cut when written, so that all other code can assume square tiles.
"""

import math
from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...geometry.rays import unit
from ...geometry.tile_rect import filled_out, local_points
from ...geometry.triangles import grid_quads
from ...look.channels import BASE, GENERATED
from ...numerics.arrays import Array, TileKey
from ...stored.land import RISES
from . import attributes, journal

UV = "UVMap"
PART = "tilegen_part"
"""The property of a tile smaller than the rest: its vertex rows and columns, and a full side."""
TYPE_MATERIALS = "tilegen_type_materials"
"""The property that holds the materials which a tile's types name."""
Shape = tuple[int, int]
FREE_NORMALS = bpy.app.version >= (4, 5, 0)
"""Whether custom normals can be stored as plain vectors, independent of the faces."""
SAME_NORMAL = 5e-4 if FREE_NORMALS else 1.5e-3
"""Normals that differ by less than this are only rounded differently, and are not rewritten."""
_ON_LATTICE_CELLS = 0.5


def create_mesh(name: str, vertices: int, faces: Array) -> Mesh:
    """Return a new smooth-shaded mesh with these faces, whose vertices are yet to be placed."""
    mesh = bpy.data.meshes.new(name)
    _add_faces(mesh, vertices, faces)
    return mesh


def _add_faces(mesh: Mesh, vertices: int, faces: Array) -> None:
    mesh.vertices.add(vertices)
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    attributes.overwrite(mesh, ".corner_vert", faces, "INT", "CORNER")
    mesh.polygons.foreach_set("loop_start", np.arange(len(faces), dtype=np.int32) * faces.shape[1])
    mesh.update(calc_edges=True)


def can_refill(obj: Object) -> bool:
    """Return whether the object's mesh is its own, and holds only what a rollback can restore."""
    mesh = obj.data
    has_more = mesh.shape_keys or obj.vertex_groups or mesh.has_custom_normals
    has_more = has_more or set(mesh.uv_layers.keys()) - {UV}
    is_plain = not has_more and all(a.data_type in attributes.FORMATS for a in mesh.attributes)
    return is_plain and mesh.users == 1 and not (mesh.library or mesh.is_editmode)


def refill_mesh(mesh: Mesh, vertices: int, faces: Array) -> None:
    """Give a mesh new faces in place, keeping only its materials. Update renews water this way.

    Blender works out the whole scene's relations again whenever an object gets another mesh or any
    data is removed, and refilling does neither.
    """
    parts = "vertices", "edges", "loops", "polygons"
    counts = [len(getattr(mesh, part)) for part in parts]
    starts = np.empty(len(mesh.polygons), np.int32)
    mesh.polygons.foreach_get("loop_start", starts)
    kinds = {layer.name: (layer.data_type, layer.domain) for layer in mesh.attributes}
    saved = {name: attributes.read(mesh, name) for name in kinds}
    colors = mesh.attributes.active_color_name, mesh.attributes.default_color_name

    def restore() -> None:
        mesh.clear_geometry()
        for part, count in zip(parts, counts, strict=True):
            getattr(mesh, part).add(count)
        mesh.polygons.foreach_set("loop_start", starts)
        for name in set(mesh.attributes.keys()) - saved.keys():  # Blender added a selection
            mesh.attributes.remove(mesh.attributes[name])
        if UV in saved:  # or it would not be the active one
            mesh.uv_layers.new(name=UV, do_init=False)
        for name, values in saved.items():
            attributes.overwrite(mesh, name, values, *kinds[name])
        mesh.attributes.active_color_name, mesh.attributes.default_color_name = colors
        _tag_moved(mesh)

    journal.on_rollback(restore)
    mesh.clear_geometry()
    _add_faces(mesh, vertices, faces)


def create_tile_mesh(shape: Shape, side: int) -> Mesh:
    """Return a new grid of `shape` vertices, marked as partial if a full `side` is longer."""
    mesh = create_mesh("tilegen_blank", shape[0] * shape[1], grid_quads(shape))
    if shape != (side, side):
        mesh[PART] = [*shape, side]
    return mesh


def get_shape(mesh: Mesh) -> Shape:
    """Return the rows and columns of vertices that the mesh really has."""
    if PART in mesh:
        return mesh[PART][0], mesh[PART][1]
    side = round(len(mesh.vertices) ** 0.5)
    return side, side


def get_full_side(mesh: Mesh) -> int:
    """Return the number of vertices along a full tile, even if this one is smaller."""
    return mesh[PART][2] if PART in mesh else get_shape(mesh)[0]


def cut_grid(mesh: Mesh, grid: Array) -> Array:
    """Return the part of a full tile's grid that the mesh has."""
    return grid[: mesh[PART][0], : mesh[PART][1]] if PART in mesh else grid


def fill_grid(mesh: Mesh, values: Array) -> Array:
    """Return a full tile's grid from (vertices, components), or from a grid that was cut."""
    shape = get_shape(mesh)
    grid = values.reshape(shape if values.size == shape[0] * shape[1] else (*shape, -1))
    return filled_out(grid, mesh[PART][2]) if PART in mesh else grid


def replace_mesh(obj: Object, new: Mesh, keep_materials: bool = True) -> None:
    """Give the object a new mesh, and remove the old one unless something else uses it."""
    old, name = obj.data, obj.data.name
    for material in old.materials if keep_materials else ():
        new.materials.append(material)
    journal.assign(obj, data=new)
    if not old.users:
        journal.remove([old])
        new.name = name


def is_intact(mesh: Mesh, resolution: int) -> bool:
    """Return whether the mesh is still the grid that was built, with only its vertices moved."""
    *shape, side = mesh.get(PART, [resolution + 1] * 3)
    quads = grid_quads((shape[0], shape[1]))
    return (
        (side, len(mesh.vertices), len(mesh.polygons))
        == (resolution + 1, math.prod(shape), len(quads))
        and mesh.shape_keys is None
        and all(name in mesh.attributes for name in (GENERATED, BASE))
        and np.array_equal(attributes.read(mesh, ".corner_vert").ravel(), quads.ravel())
    )


def match_vertices(mesh: Mesh, side: int, tile_size: float) -> Array:
    """Return the index of a remodelled mesh's vertex at each point of its old grid, or -1.

    Most tools leave the grid's vertices first, in their order. Else they are found by place.
    """
    steps = (attributes.read(mesh, "position")[:, :2] / (tile_size, -tile_size) + 0.5) * (side - 1)
    lattice = np.indices((side, side)).reshape(2, -1).T[:, ::-1]
    if len(steps) >= side**2:
        near = np.abs(steps[: side**2] - lattice).max(axis=1) < _ON_LATTICE_CELLS
        if near.mean() > 0.5:
            return np.arange(side**2).reshape(side, side)
    nearest, found = np.rint(steps).clip(0, side - 1).astype(int), np.full((side, side), -1)
    farthest_first = np.argsort(-np.abs(steps - nearest).sum(axis=1), kind="stable")
    found[nearest[farthest_first, 1], nearest[farthest_first, 0]] = farthest_first
    return found


def read_grid(mesh: Mesh, name: str) -> Array:
    """Return a point attribute as a full tile's grid."""
    return fill_grid(mesh, attributes.read(mesh, name))


def add_rises(mesh: Mesh, generated: Array) -> Array:
    """Return the generated heights plus what erosion, drawn features and new beds add."""
    rises = (read_grid(mesh, name) for name in RISES if name in mesh.attributes)
    return sum(rises, generated)


def read_unedited(mesh: Mesh, tile_size: float) -> Array:
    """Return the tile's (n, n, 3) local vertices as they would be without user edits."""
    return local_points(add_rises(mesh, read_grid(mesh, GENERATED)), tile_size)


def _tag_moved(mesh: Mesh) -> None:
    # Only setting a single vertex clears the cached bounds, which copies of a mesh share.
    mesh.vertices[0].co = mesh.vertices[0].co
    mesh.update()


def _keep_shape(mesh: Mesh) -> None:
    """Note the mesh as reshaped, and have a rollback restore its bounds and normals.

    Undo steps run latest first, so this one runs after the vertices have been restored.
    """

    def save() -> journal.Undo:
        normals = None if FREE_NORMALS or not mesh.has_custom_normals else read_vertex_normals(mesh)

        def restore() -> None:
            _tag_moved(mesh)
            if normals is not None:
                write_normals(mesh, normals)

        return restore

    journal.keep(mesh, "shape", save)
    journal.note_reshaped(mesh)


def write_points(mesh: Mesh, points: Array) -> None:
    """Set the vertices' positions, from a full tile's grid or from (vertices, 3)."""
    _keep_shape(mesh)
    points = cut_grid(mesh, points) if points.ndim == 3 else points
    attributes.write(mesh, "position", points, "FLOAT_VECTOR")
    _tag_moved(mesh)


def has_free_normals(mesh: Mesh) -> bool:
    """Return whether it has normals as Blender 4.5 stores them, which earlier versions ignore."""
    # Not by name, which would move them as `read_vertex_normals` does.
    return any(each.name == "custom_normal" and each.domain == "POINT" for each in mesh.attributes)


def read_vertex_normals(mesh: Mesh) -> Array:
    """Return the (vertices, 3) normals that the mesh is shaded with."""
    if has_free_normals(mesh):
        normals = attributes.read(mesh, "custom_normal")
        mesh.update()  # reading has moved them in memory, and Blender would keep the old address
        return normals
    corners = np.empty((len(mesh.loops), 3), np.float32)
    mesh.corner_normals.foreach_get("vector", corners.ravel())
    normals = np.zeros((len(mesh.vertices), 3), np.float32)
    normals[attributes.read(mesh, ".corner_vert")[:, 0]] = corners
    return normals


def read_normals(mesh: Mesh) -> Array:
    """Return the normals as a full tile's grid."""
    return fill_grid(mesh, read_vertex_normals(mesh))


def write_normals(mesh: Mesh, normals: Array) -> None:
    """Write custom normals, one for each vertex.

    Call it after `write_points`: before Blender 4.5 normals are stored relative to the faces.
    """
    _keep_shape(mesh)
    normals = cut_grid(mesh, normals) if normals.ndim == 3 else normals
    if FREE_NORMALS:
        attributes.write(mesh, "custom_normal", normals, "FLOAT_VECTOR")
        mesh.update()
    else:
        # A later Blender would prefer the attribute, however stale.
        attributes.remove(mesh, "custom_normal")
        # Ours are rounded, and one that is a hair too long would be stored up to 0.7° off.
        mesh.normals_split_custom_set_from_vertices(unit(normals.reshape(-1, 3)).tolist())


@lru_cache(maxsize=4)
def _locate_corners(shape: Shape, quads: tuple[float, float]) -> tuple[Array, Array]:
    """Return each corner's place in quads, as east + i north, and the divisors that give UVs."""
    rows, columns = np.divmod(grid_quads(shape).ravel(), shape[1])
    across = np.tile(np.array(quads, np.float32), len(rows))
    return (columns - 1j * rows).astype(np.complex64), across


def _compute_uvs(mesh: Mesh, key: TileKey, size: tuple[float, float], resolution: int) -> Array:
    steps, across = _locate_corners(get_shape(mesh), (size[0] * resolution, size[1] * resolution))
    # Whole steps add exactly, so neighbours agree to the last bit.
    uvs = (steps + complex(key[0], size[1] - key[1]) * resolution).view(np.float32)
    uvs /= across
    return uvs


def write_uvs(mesh: Mesh, key: TileKey, size: tuple[float, float], resolution: int) -> None:
    """Write the tile's part of one UV square over the whole map, with north upwards."""
    if UV not in mesh.uv_layers:
        attributes.keep(mesh, UV)
        mesh.uv_layers.new(name=UV, do_init=False)
    attributes.write(mesh, UV, _compute_uvs(mesh, key, size, resolution), "FLOAT2", "CORNER")


def has_other_uvs(mesh: Mesh, key: TileKey, size: tuple[float, float], resolution: int) -> bool:
    """Return whether its UVs differ from those that `write_uvs` gives."""
    if UV not in mesh.uv_layers:
        return False
    difference = attributes.read(mesh, UV).ravel() - _compute_uvs(mesh, key, size, resolution)
    return bool(np.abs(difference).max() > 1e-6)
