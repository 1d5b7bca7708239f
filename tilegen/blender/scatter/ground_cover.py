"""The node group that strews grass, flowers, ferns and pebbles on a tile, near the camera.

Nodes do this, and pick the light versions of distant plants, because they work without the add-on
and store nothing in the file.
"""

from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree

from ...look.channels import DRAWN_RIVER, LAKE_DEPTH, RIPE, RIVER, ROAD, SURFACE_PREFIX, TINT, YARD
from ...models.catalogue import COVER
from ...models.ground_cover import FERN, FLOWERS, GRASSES, PEBBLES
from ...surfaces.blend import DAMP
from ..data.marks import find_first_marked
from ..data.nodes import Nodes, create_geometry_group
from ..look.material import set_material
from .materials import ensure_model_material
from .stand_ins import PATCH, make_cover_object

COVERED = [SURFACE_PREFIX + name for name in ("grass", "forest_floor", "gravel", "scree", "soil")]
_MARK, _PATCHES = "ground cover", "Patches"
_DENSITY, _HALVED_AT = 7.0, 12.0
"""Patches to a square metre at the camera, and the metres from it at which there are half."""
_MOST_ON_A_FACE = 4000


def _spread_points(nodes: Nodes, given: Any, away: NodeSocket) -> Any:
    """Return the outputs of a node that spreads points, ever fewer with the distance.

    A face's points come in a fixed order, so a moving camera adds or removes some but moves none.
    """
    area = nodes.add("GeometryNodeInputMeshFaceArea").outputs[0]
    ratio = nodes.math("DIVIDE", away, _HALVED_AT)
    density = nodes.math("DIVIDE", _DENSITY, nodes.math("MULTIPLY_ADD", ratio, ratio, 1))
    density = nodes.math("MINIMUM", density, nodes.math("DIVIDE", _MOST_ON_A_FACE, area))
    within = nodes.math("ADD", given["Reach"], nodes.math("SQRT", area))
    inputs = {
        "Mesh": given[0],
        "Selection": nodes.math("LESS_THAN", away, within),
        "Density": nodes.multiply(density, given["Share"]),
    }
    return nodes.add("GeometryNodeDistributePointsOnFaces", inputs).outputs


def _pick_patches(nodes: Nodes, position: NodeSocket, luck: Any) -> tuple[NodeSocket, NodeSocket]:
    """Return each point's patch, or -1 for none, and how well grass grows there."""
    grass, forest, gravel, scree, soil = (nodes.read_named(name, "FLOAT") for name in COVERED)
    drifts, clumps = nodes.noise(position, 11, 1, 0.5), nodes.noise(position, 3.1, 1, 0.5)
    tint = nodes.read_named(TINT, "FLOAT_COLOR")
    wet = nodes.add("FunctionNodeSeparateColor", {0: tint}).outputs[3]
    river, lake = (nodes.read_named(name, "FLOAT") for name in (RIVER, LAKE_DEPTH))
    water = nodes.add_scaled(river, lake, 50)
    water = nodes.math("MAXIMUM", water, nodes.read_named(DRAWN_RIVER, "FLOAT"))
    is_dry = nodes.math("LESS_THAN", nodes.math("MAXIMUM", water, wet), 0.8 * DAMP)
    grass = nodes.add_scaled(grass, forest, 0.2)
    lush = nodes.step(nodes.multiply(grass, nodes.add_scaled(1, clumps, 2)), 0.2, 0.7)

    def pick(number: Any, chance: Any, kind: Any, otherwise: Any) -> NodeSocket:
        return nodes.switch("FLOAT", nodes.math("LESS_THAN", number, chance), otherwise, kind)

    tall = nodes.add_scaled(nodes.add_scaled(0.4, drifts, 6), luck[1], 1.6)
    tall = nodes.add("Clamp", {0: tall, 1: GRASSES, 2: FLOWERS - 0.5}).outputs[0]
    bloom = nodes.math("FRACT", nodes.add_scaled(nodes.multiply(drifts, 3), luck[1], 0.3))
    flowers = nodes.add_scaled(FLOWERS, bloom, FERN - FLOWERS - 0.01)
    wild = nodes.add_scaled(clumps, nodes.read_named(RIPE, "FLOAT"), -3)
    meadow = pick(luck[2], nodes.add_scaled(-0.02, wild, 1.1), flowers, tall)
    stony = nodes.add_scaled(nodes.math("ADD", gravel, scree), soil, 0.15)
    stones = pick(luck[2], nodes.multiply(stony, 0.35), PEBBLES, -1)
    shady = nodes.multiply(forest, nodes.add_scaled(0.3, drifts, 1.4))
    plants = pick(luck[1], shady, FERN, pick(luck[0], lush, meadow, stones))
    kind = nodes.switch("FLOAT", is_dry, stones, plants)
    return pick(nodes.read_named(ROAD, "FLOAT"), 0.66, kind, -1), lush


def _build_group() -> NodeTree:
    nodes, given = create_geometry_group("Ground Cover", Eye="Vector", Reach="Float", Share="Float")
    position = nodes.add("GeometryNodeInputPosition").outputs[0]
    away = nodes.distance(position, given["Eye"])
    noise = nodes.add("TexWhiteNoise", {0: position})
    luck = nodes.separate(noise.outputs["Color"])
    points, (kind, lush) = _spread_points(nodes, given, away), _pick_patches(nodes, position, luck)
    # Far patches are wider, as they are fewer, and all sink into the ground towards the edge.
    fade = nodes.step(nodes.math("DIVIDE", away, given["Reach"]), 1, 0.4)
    chance = nodes.math("FRACT", nodes.multiply(luck[0], 97))
    size = nodes.multiply(nodes.add_scaled(0.65, chance, 0.65), fade)
    wide = nodes.add_scaled(1, nodes.math("MINIMUM", away, 45), 1 / 45)
    low = nodes.multiply(size, nodes.add_scaled(0.55, lush, 0.45))
    mown = nodes.step(nodes.read_named(YARD, "FLOAT"), 0, 0.4)
    low = nodes.multiply(low, nodes.add_scaled(1, mown, -0.65))
    low = nodes.multiply(low, nodes.add_scaled(1, nodes.read_named(RIPE, "FLOAT"), 0.6))
    is_grass = nodes.math("LESS_THAN", kind, FERN)
    turn = nodes.combine(0, 0, nodes.multiply(luck[1], 400))
    upright = nodes.add("FunctionNodeAlignRotationToVector", {0: turn, "Vector": points["Normal"]})
    source = nodes.add("GeometryNodeObjectInfo", {0: make_cover_object()}, name=_PATCHES).outputs
    patches = {0: source["Geometry"], "Group ID": nodes.read_named(PATCH, "INT")}
    inputs = {
        "Points": points["Points"],
        "Selection": nodes.multiply(nodes.math("GREATER_THAN", kind, -0.5), fade),
        "Instance": nodes.add("GeometryNodeSplitToInstances", patches).outputs[0],
        "Pick Instance": True,
        "Instance Index": nodes.math("FLOOR", kind),
        "Rotation": upright.outputs[0],
        "Scale": nodes.switch("VECTOR", is_grass, size, nodes.combine(wide, wide, low)),
    }
    cover = nodes.add("GeometryNodeInstanceOnPoints", inputs).outputs[0]
    box = nodes.add("GeometryNodeBoundBox", {0: given[0]}).outputs
    nearest = nodes.vector("MINIMUM", nodes.vector("MAXIMUM", given["Eye"], box["Min"]), box["Max"])
    is_near = nodes.math("LESS_THAN", nodes.distance(nearest, given["Eye"]), given["Reach"])
    inputs = {"Switch": is_near, "True": cover}
    switch = nodes.add("GeometryNodeSwitch", inputs, input_type="GEOMETRY")
    return nodes.finish_group(_MARK, switch.outputs[0])


def ensure_cover_group() -> NodeTree:
    tree = find_first_marked(bpy.data.node_groups, _MARK) or _build_group()
    if (node := tree.nodes.get(_PATCHES)) and (obj := node.inputs[0].default_value):
        set_material(obj.data, ensure_model_material(COVER))  # it may have been deleted
    return tree
