"""The object that holds a terrain's insets, and the modifier that hides the quads they replace.

The tiles' meshes stay whole grids, so that all that works on a tile still does.
"""

from functools import partial

import bpy
import numpy as np
from bpy.types import Mesh, NodeTree, Object

from ...geometry.insets import INSETS, Inset
from ...geometry.rays import unit
from ...look.channels import BARE_ROCK, CUT, DARKNESS
from ...numerics.arrays import Array, TileKey, transformed
from ..data import attributes, journal
from ..data.marks import find_first_marked
from ..data.mesh import read_vertex_normals
from ..data.nodes import create_geometry_group
from ..data.tile import find_coarse_modifier, get_mark, unshare
from .evaluated_mesh import evaluate_mesh, read_point_layer, read_triangles
from .old_normals import adopt_normals
from .overlays import find_move, find_overlay
from .terrain import SceneTerrain

_MARK = "holes"


def _ensure_group() -> NodeTree:
    if tree := find_first_marked(bpy.data.node_groups, _MARK):
        return tree
    nodes, (whole, _) = create_geometry_group("Holes")
    # On a face it is the mean of its corners. The vertices stay, since items are placed by them.
    is_cut = nodes.math("GREATER_THAN", nodes.read_named(CUT, "FLOAT"), 1e-4)
    inputs = {0: whole, 1: is_cut}
    rest = nodes.add("GeometryNodeDeleteGeometry", inputs, domain="FACE", mode="EDGE_FACE")
    return nodes.finish_group(_MARK, rest.outputs[0])


def has_cuts(obj: Object) -> bool:
    return CUT in obj.data.attributes or any(get_mark(each) == _MARK for each in obj.modifiers)


def read_cut(mesh: Mesh) -> Array | None:
    """Return a mask of the vertices that are cut out, if any are."""
    return None if (cut := read_point_layer(mesh, CUT)) is None else cut[:, 0] > 0.5


def store_cut(obj: Object, cut: Array | None) -> bool:
    """Mark these of an object's vertices, or none. Return whether that changes anything."""
    old = read_cut(obj.data)
    if old is cut or (old is not None and cut is not None and np.array_equal(old, cut)):
        return False
    unshare(obj)
    if cut is None:
        attributes.remove(obj.data, CUT)
    else:
        attributes.write(obj.data, CUT, cut, "FLOAT")
    obj.data.update_tag()
    return True


def show_cuts(obj: Object) -> None:
    """Give an object the modifier if it is cut anywhere, and else take that away."""
    own = next((each for each in obj.modifiers if get_mark(each) == _MARK), None)
    if CUT not in obj.data.attributes:
        if own:
            journal.assign(own, node_group=None, show_viewport=False)  # or it counts as the user's
            journal.on_commit(partial(obj.modifiers.remove, own))
        return
    if coarse := find_coarse_modifier(obj):  # its quads would not meet the inset
        journal.assign(coarse, node_group=None, show_viewport=False)
        journal.on_commit(partial(obj.modifiers.remove, coarse))
    if not own:
        own = obj.modifiers.new("Holes", "NODES")
        journal.on_rollback(partial(obj.modifiers.remove, own))
        own.node_group, own.show_in_editmode = _ensure_group(), False
        obj.modifiers.move(len(obj.modifiers) - 1, 0)
        adopt_normals([obj])


def read_insets(terrain: SceneTerrain) -> dict[TileKey, Inset]:
    """Return each tile's part of the object as it shows, in the terrain's space."""
    if not (obj := find_overlay(terrain, INSETS)):
        return {}
    with evaluate_mesh(obj) as mesh:
        if not (mesh and mesh.polygons):
            return {}
        move = find_move(terrain, obj)
        points = transformed(move, attributes.read(mesh, "position"))
        normals = unit(read_vertex_normals(mesh) @ np.linalg.pinv(move[:3, :3]))
        layers = (read_point_layer(mesh, name) for name in (BARE_ROCK, DARKNESS))
        shares = [0 * points[:, 0] if each is None else each[:, 0] for each in layers]
        inset = Inset(np.column_stack([points, normals, *shares]), read_triangles(mesh, "vertices"))
    return inset.split_by_tile(terrain.settings.tile_size)
