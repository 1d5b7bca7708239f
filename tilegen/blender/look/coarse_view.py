"""Showing tiles with few quads in the viewport. Their meshes, renders and exports stay whole."""

from collections.abc import Collection
from functools import partial
from typing import Any

import bpy
from bpy.types import Modifier, NodeSocket, NodeTree, Object

from ...look.channels import CHANNELS, SURFACE_PREFIX, TYPE_PREFIX
from ...maps.world import World
from ...numerics.arrays import TileKey
from ...surfaces.catalogue import SURFACES
from ..data import journal
from ..data.marks import find_marked
from ..data.mesh import FREE_NORMALS, PART, UV
from ..data.nodes import Nodes, create_geometry_group
from ..data.outcome import Outcome, count
from ..data.tile import COARSE, find_coarse_modifier
from ..terrain.evaluated_mesh import is_modified
from ..terrain.insets import has_cuts
from ..terrain.old_normals import adopt_normals
from ..terrain.scatter_points import find_scatter_points
from ..terrain.terrain import SceneTerrain

_SHOWN = {name: channel.data_type for name, channel in CHANNELS.items() if channel.shown}
_SHOWN |= {"position": "FLOAT_VECTOR"} | ({"custom_normal": "FLOAT_VECTOR"} if FREE_NORMALS else {})


def _add_row_and_column(nodes: Nodes, side: Any) -> tuple[NodeSocket, NodeSocket]:
    """Return sockets for each vertex's row and column in a grid of `side` vertices a row."""
    index = nodes.add("GeometryNodeInputIndex").outputs[0]
    row = nodes.math("FLOOR", nodes.math("DIVIDE", nodes.math("ADD", index, 0.5), side))
    return row, nodes.math("SUBTRACT", index, nodes.multiply(row, side))


def _build_group(quads: int, weights: list[str]) -> NodeTree:
    """Build the node group that shows a tile with `quads` quads a side.

    It keeps a corner of the grid and stretches that over the tile, because a new mesh would lack
    the tile's materials.
    """
    nodes, (whole, _) = create_geometry_group("Coarse View")
    vertices = nodes.add("GeometryNodeAttributeDomainSize", {0: whole}).outputs["Point Count"]
    side = nodes.math("ROUND", nodes.math("SQRT", vertices))
    farthest = nodes.math("MAXIMUM", *_add_row_and_column(nodes, side))
    beyond = nodes.math("GREATER_THAN", farthest, quads)
    coarse = nodes.add("GeometryNodeDeleteGeometry", {0: whole, 1: beyond}).outputs[0]
    stride = nodes.math("DIVIDE", nodes.math("SUBTRACT", side, 1), quads)
    places = _add_row_and_column(nodes, quads + 1)
    row, column = (nodes.math("ROUND", nodes.multiply(index, stride)) for index in places)
    source = nodes.math("MULTIPLY_ADD", row, side, column)

    def sample(name: str, data_type: str) -> NodeSocket:
        return nodes.sample(whole, nodes.read_named(name, data_type), source, data_type=data_type)

    for name, data_type in (_SHOWN | dict.fromkeys(weights, "FLOAT")).items():
        coarse = nodes.store_named(coarse, name, sample(name, data_type), data_type=data_type)
    uvs = sample(UV, "FLOAT_VECTOR")
    uvs = nodes.add("GeometryNodeFieldOnDomain", {0: uvs}, data_type="FLOAT_VECTOR").outputs[0]
    coarse = nodes.store_named(coarse, UV, uvs, data_type="FLOAT2", domain="CORNER")
    face_row, face_column = (
        nodes.math("FLOOR", nodes.multiply(nodes.math("ADD", index, 0.5), stride))
        for index in _add_row_and_column(nodes, quads)
    )
    face = nodes.math("MULTIPLY_ADD", face_row, nodes.math("SUBTRACT", side, 1), face_column)
    slots = nodes.read_named("material_index", "INT")
    slot = nodes.sample(whole, slots, face, data_type="INT", domain="FACE")
    coarse = nodes.add("GeometryNodeSetMaterialIndex", {0: coarse, 2: slot}).outputs[0]
    is_grid = nodes.math("COMPARE", nodes.multiply(side, side), vertices, 0.5)
    fits = nodes.multiply(is_grid, nodes.math("GREATER_THAN", stride, 1))
    nodes.tree["shows"] = repr((quads, weights))
    return nodes.finish_group(COARSE, nodes.switch("GEOMETRY", fits, whole, coarse))


def _ensure_group(quads: int, world: World) -> NodeTree:
    weights = [TYPE_PREFIX + kind.name for kind in world.types if kind.texture]
    weights += [SURFACE_PREFIX + name for name in SURFACES if not world.direct]
    groups = find_marked(bpy.data.node_groups, COARSE)
    same = (tree for tree in groups if tree.get("shows") == repr((quads, weights)))
    return next(same, None) or _build_group(quads, weights)


def _add_modifier(obj: Object) -> Modifier:
    modifier = obj.modifiers.new("Coarse View", "NODES")
    journal.on_rollback(partial(obj.modifiers.remove, modifier))
    modifier.show_render = modifier.show_in_editmode = False
    return modifier


def set_view(
    terrain: SceneTerrain, coarse: Collection[TileKey], full: Collection[TileKey], quads: int
) -> Outcome:
    """Show the `coarse` tiles with `quads` quads a side and no scatter, and the `full` in full."""
    tiles = terrain.find_intact(coarse)
    plain = {
        key: tile for key, tile in tiles.items() if not (PART in tile.mesh or has_cuts(tile.obj))
    }
    made_coarse = [key for key, tile in plain.items() if not is_modified(tile.obj)]
    group = _ensure_group(quads, terrain.record.world) if made_coarse else None
    for key in made_coarse:
        obj = terrain.placed[key].obj
        journal.assign(find_coarse_modifier(obj) or _add_modifier(obj), node_group=group)
    adopt_normals(terrain.placed[key].obj for key in made_coarse)
    made_full = [key for key in full if key in terrain.placed]
    changed = {key: terrain.placed[key].obj for key in made_coarse}
    for key in made_full:
        if modifier := find_coarse_modifier(obj := terrain.placed[key].obj):
            journal.on_commit(partial(obj.modifiers.remove, modifier))
            changed[key] = obj
    for key, scattered in find_scatter_points(terrain.bystanders, changed).items():
        journal.assign(scattered.obj, hide_viewport=key not in full or scattered.obj.hide_render)
    return Outcome(f"Showing {count(len(made_coarse))} coarse and {len(made_full):,} in full")
