"""The time that speeds are ratios of: Geometry Nodes making 256 meshes of bare 8-octave noise.

It is Blender's own fastest way to as much editable terrain as the island has.
"""

import time

import bpy
from bpy.types import NodeTree

TILES, VERTICES_PER_SIDE, OCTAVES = 256, 65, 8


def _noise_tile() -> NodeTree:
    tree = bpy.data.node_groups.new("Noise Tile", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    grid, noise, upward, displace, output = map(
        tree.nodes.new,
        (
            "GeometryNodeMeshGrid",
            "ShaderNodeTexNoise",
            "ShaderNodeCombineXYZ",
            "GeometryNodeSetPosition",
            "NodeGroupOutput",
        ),
    )
    for axis in "XY":
        grid.inputs[f"Vertices {axis}"].default_value = VERTICES_PER_SIDE
    noise.noise_dimensions = "2D"
    noise.inputs["Detail"].default_value = OCTAVES - 1
    for source, target in (
        (noise, upward.inputs["Z"]),
        (upward, displace.inputs["Offset"]),
        (grid, displace.inputs["Geometry"]),
        (displace, output.inputs[0]),
    ):
        tree.links.new(source.outputs[0], target)
    return tree


def yardstick_seconds() -> float:
    """Run it in the open scene, which should be empty."""
    started = time.perf_counter()
    tree = _noise_tile()
    tiles = [bpy.data.objects.new("Tile", bpy.data.meshes.new("Tile")) for _ in range(TILES)]
    for tile in tiles:
        tile.modifiers.new("Noise", "NODES").node_group = tree
        bpy.context.collection.objects.link(tile)
    graph = bpy.context.evaluated_depsgraph_get()
    applied = [bpy.data.meshes.new_from_object(tile.evaluated_get(graph)) for tile in tiles]
    for tile, mesh in zip(tiles, applied, strict=True):
        tile.data = mesh
        tile.modifiers.clear()
    bpy.context.view_layer.update()
    return time.perf_counter() - started
