"""Adding vertices to a tile where hits have stretched it, and making it a grid again."""

from collections.abc import Collection, Iterable

import bmesh
import numpy as np
from bpy.types import Mesh, Object

from ...errors import InputError
from ...numerics.arrays import Array, TileKey, around
from ..data import attributes, journal, layers
from ..data import mesh as meshes
from ..data.outcome import list_names
from .terrain import SceneTerrain

_GRID, _COUNTS = "tilegen_grid", "tilegen_refined"
"""The properties with a copy of the grid, and the vertex and face counts that refining left."""
_EDIT_METRES = 1e-3


def _count_elements(mesh: Mesh) -> list[int]:
    return [len(mesh.vertices), len(mesh.polygons)]


def _is_only_refined(mesh: Mesh) -> bool:
    """Return whether the mesh was refined, and has not been remodelled since."""
    has_grid = bool(mesh.get(_GRID)) and not mesh.shape_keys
    return has_grid and list(mesh[_COUNTS]) == _count_elements(mesh)


def find_refined(terrain: SceneTerrain, keys: Iterable[TileKey]) -> set[TileKey]:
    """Return those of these tiles that were refined and can be made grids again."""
    return {k for k in keys if k in terrain.placed and _is_only_refined(terrain.placed[k].mesh)}


def _list_painted(mesh: Mesh) -> list[str]:
    return layers.list_painted(mesh, [*layers.list_layers(mesh), *layers.list_late_layers(mesh)])


def halve_edges(obj: Object, edges: Array, resolution: int) -> None:
    """Split the edges with these indices in two, and triangulate their faces.

    The new vertices come last, and take the mean of every attribute. A copy of the grid is kept for
    `unrefine`.
    """
    grid = obj.data.copy() if meshes.is_intact(obj.data, resolution) else None
    can_go_back = grid or _is_only_refined(obj.data)
    if not journal.is_new(obj.data):
        meshes.replace_mesh(obj, obj.data.copy(), keep_materials=False)
    if grid:
        obj.data[_GRID], grid.name = grid, f".grid of {obj.name}"
    painted, editable = _list_painted(obj.data), bmesh.new()
    try:
        editable.from_mesh(obj.data)
        editable.edges.ensure_lookup_table()
        chosen = [editable.edges[number] for number in edges.tolist()]
        faces = sorted({face for edge in chosen for face in edge.link_faces}, key=lambda f: f.index)
        bmesh.ops.bisect_edges(editable, edges=chosen, cuts=1)
        bmesh.ops.triangulate(editable, faces=faces)
        editable.to_mesh(obj.data)
    finally:
        editable.free()
    layers.renew_checksums(obj.data, painted)
    if can_go_back:
        obj.data[_COUNTS] = _count_elements(obj.data)


def check_borders(terrain: SceneTerrain, keys: Collection[TileKey]) -> None:
    """Raise InputError if a refined neighbour of these tiles has hand edits on their border."""
    size, shared = terrain.settings.tile_size, []
    for key in find_refined(terrain, around(keys).difference(keys)):
        mesh = terrain.placed[key].mesh
        points = attributes.read(mesh, "position")[: len(mesh[_GRID].vertices)]
        edits = meshes.fill_grid(mesh[_GRID], points) - meshes.read_unedited(mesh[_GRID], size)
        if np.abs(edits[terrain.mark_border(key, keys)]).max() > _EDIT_METRES:
            shared.append(terrain.placed[key].obj)
    if shared:
        raise InputError(f"{list_names(shared)}: refined across this border. Select it too.")


def get_kept_grids(refined_meshes: Iterable[Mesh]) -> set[Mesh]:
    """Return the copies of their original grids that these meshes keep."""
    return {mesh[_GRID] for mesh in refined_meshes if mesh.get(_GRID)}


def unrefine(terrain: SceneTerrain, keys: Iterable[TileKey]) -> None:
    """Make refined tiles grids again. The grid's vertices keep their positions and values."""
    for key in find_refined(terrain, keys):
        old = terrain.placed[key].mesh
        grid, new = old[_GRID], old[_GRID].copy()
        for layer in old.attributes:
            if layer.domain == "POINT" and layer.data_type in attributes.FORMATS:
                values = attributes.read(old, layer.name)[: len(new.vertices)]
                attributes.write(new, layer.name, values, layer.data_type)
        for name in set(layers.list_late_layers(new)).difference(layers.list_late_layers(old)):
            attributes.remove(new, name)
        for group in layers.CHECKSUM_GROUPS:
            journal.set_property(new, group, dict(old.get(group, {})) or None)
        layers.renew_checksums(new, _list_painted(old))
        layers.note_unwatered(new)  # its neighbours' water has gone on without it
        meshes.replace_mesh(terrain.placed[key].obj, new, keep_materials=False)
        journal.remove_if_unused(grid)
        terrain.forget_shape(key)
