"""The cut sides of a map that has no horizon, for a picture."""

import numpy as np
from bpy.types import Material, Mesh

from ...geometry.triangles import ring_quads
from ...horizon.edge import index_edge
from ...maps.world import World
from ...numerics.arrays import Array
from ...project.colors import linear
from ..data.mesh import create_mesh, write_points
from ..data.nodes import Nodes
from .material import ensure_material

_FOOT_MAP_SIZES = 0.01


def _build_earth(material: Material) -> None:
    nodes, color = Nodes(material), tuple(linear((84, 70, 58)))
    nodes.finish_material("BsdfDiffuse", {"Color": color})
    material.diffuse_color = color


def find_foot_height(world: World, heights: Array) -> float:
    """Return the height at which the cut sides end, a little below the lowest ground."""
    map_size = world.settings.tile_size * max(world.level.shape)
    return float(heights.min()) - _FOOT_MAP_SIZES * map_size


def make_backdrop(world: World, heights: Array) -> Mesh:
    cell = world.settings.tile_size / world.settings.resolution
    rows, columns = index_edge(heights.shape)
    edge = np.column_stack([columns * cell, -rows * cell, heights[rows, columns]])
    foot = edge.copy()
    foot[:, 2] = find_foot_height(world, heights)
    edge[:, 2] = np.maximum(edge[:, 2], world.sea)
    mesh = create_mesh("Backdrop", 2 * len(edge), ring_quads(len(edge)))
    write_points(mesh, np.concatenate([edge, foot]))
    mesh.shade_flat()
    mesh.materials.append(ensure_material("Earth", None, _build_earth, hazy=True))
    return mesh
