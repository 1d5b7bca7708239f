"""What lies beyond the map in a picture: open sea around an island, or else cut sides."""

import numpy as np
from bpy.types import Material, Mesh

from ...geometry.triangles import ring_quads
from ...look.water_surfaces import open_sea
from ...maps.world import World
from ...numerics.arrays import Array
from ...project.colors import linear
from ..data.mesh import create_mesh, write_points
from ..data.nodes import Nodes
from .material import ensure_material, ensure_water_material
from .water import make_water_mesh

HORIZON = 60
"""How many map sizes away the open sea ends."""
_ISLAND_EDGE_SHARE = 0.9
_FOOT_MAP_SIZES = 0.01


def _trace_edge(heights: Array, cell: float) -> Array:
    """Return the (n, 3) vertices around the map's edge, counter-clockwise from above."""
    last_row, last_column = (count - 1 for count in heights.shape)
    down, across = np.arange(last_row), np.arange(last_column)
    rows = np.concatenate([down, across * 0 + last_row, last_row - down, across * 0])
    columns = np.concatenate([down * 0, across, down * 0 + last_column, last_column - across])
    return np.stack([columns * cell, -rows * cell, heights[rows, columns]], axis=-1)


def _build_earth(material: Material) -> None:
    nodes, color = Nodes(material), tuple(linear((84, 70, 58)))
    nodes.finish_material("BsdfDiffuse", {"Color": color})
    material.diffuse_color = color


def is_island(world: World, heights: Array) -> bool:
    """Return whether nearly all of the map's edge lies below the sea."""
    return bool((_trace_edge(heights, 1)[:, 2] < world.sea).mean() > _ISLAND_EDGE_SHARE)


def find_foot_height(world: World, heights: Array) -> float:
    """Return the height at which the cut sides end, a little below the lowest ground."""
    map_size = world.settings.tile_size * max(world.level.shape)
    return float(heights.min()) - _FOOT_MAP_SIZES * map_size


def make_backdrop(world: World, heights: Array) -> Mesh:
    """Create a mesh of sea out to the horizon for an island, or else of the map's cut sides."""
    size = world.settings.tile_size
    edge = _trace_edge(heights, size / world.settings.resolution)
    if is_island(world, heights):
        middle, shore = edge.mean(axis=0), edge.copy()
        middle[2] = shore[:, 2] = world.sea
        sea = open_sea(world, shore, world.sea - edge[:, 2], middle, 2 * HORIZON)
        mesh = make_water_mesh("Backdrop", sea, world)
        mesh.materials.append(ensure_water_material(world))
        return mesh
    foot = edge.copy()
    foot[:, 2] = find_foot_height(world, heights)
    edge[:, 2] = np.maximum(edge[:, 2], world.sea)
    mesh = create_mesh("Backdrop", 2 * len(edge), ring_quads(len(edge)))
    write_points(mesh, np.concatenate([edge, foot]))
    mesh.shade_flat()
    mesh.materials.append(ensure_material("Earth", None, _build_earth, hazy=True))
    return mesh
