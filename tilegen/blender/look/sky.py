"""A physical sky with clouds that follows the sun, and haze that grows with distance.

The haze is a node group at the end of each material, since a volume is slow and noisy. It has no
density until the sky is set up.
"""

from collections.abc import Mapping
from typing import Any

import bpy
from bpy.types import Material, NodeSocket, NodeTree, Object, Scene, World

from ...look.daylight import HAZE_COLOR, Daylight, usual_haze
from ..data import journal
from ..data.marks import find_first_marked, find_marked
from ..data.nodes import Nodes
from ..data.record import PROPERTY

_HAZE, _DENSITY, _CLOUDS = "haze", "Haze per km", "Cloud cover"
_HAZE_HALVING_HEIGHT = 220.0
"""Metres of height over which the haze thins by half."""
_BRIGHTEST = 1.25  # the length of the clear sky's colour
_SKY_STRENGTH = 0.125
_DAYLIGHT = "min(max(0.08 + 3 * z, 0.01), 1)"
"""How bright haze and clouds are, where z is the sine of the sun's height."""


def add_driver(owner: Any, path: str, expression: str, sun: Object | None, index: int = -1) -> None:
    """Drive a value by the direction x, y, z towards the sun, or by the frame.

    Blender works out so simple an expression itself, with scripts switched off too.
    """
    driver = owner.driver_add(path, index).driver
    for row, name in enumerate("xyz" if sun else ""):
        if name in expression.replace("max", ""):
            variable = driver.variables.get(name) or driver.variables.new()
            variable.name = name
            target = variable.targets[0]
            journal.assign(target, id=sun, data_path=f"matrix_world[2][{row}]")
    driver.expression = expression


def ensure_haze_group() -> NodeTree:
    """Return the node group that mixes a shader into the haze, and gives the haze's colour."""
    if tree := find_first_marked(bpy.data.node_groups, _HAZE):
        return tree
    tree = bpy.data.node_groups.new("Haze", "ShaderNodeTree")
    for ray, kind in (("INPUT", "Shader"), ("OUTPUT", "Shader"), ("OUTPUT", "Color")):
        tree.interface.new_socket(kind, in_out=ray, socket_type=f"NodeSocket{kind}")
    nodes = Nodes(tree)
    shader, density = nodes.add("NodeGroupInput").outputs[0], nodes.value(_DENSITY, 0)
    color = nodes.scale(HAZE_COLOR, nodes.value("Daylight", 1))
    far = nodes.in_metres(nodes.add("CameraData").outputs["View Distance"])
    # The air thins with height, so a view from above stays clear.
    steep = nodes.separate(nodes.add("NewGeometry").outputs["Incoming"])["Z"]
    rise = nodes.multiply(far, nodes.math("ABSOLUTE", steep))
    thinned = nodes.add_scaled(1, rise, 1 / _HAZE_HALVING_HEIGHT)
    depth = nodes.math("DIVIDE", nodes.multiply(far, density), thinned)
    clear = nodes.math("EXPONENT", nodes.multiply(depth, -0.001))
    seen = nodes.add("LightPath").outputs["Is Camera Ray"]
    share = nodes.multiply(nodes.math("SUBTRACT", 1, clear), seen)
    hazy = nodes.mix_shaders(shader, nodes.add("Emission", {0: color}), share)
    return nodes.finish_group(_HAZE, hazy, color)


def add_haze(material: Material) -> None:
    """Put the haze between a finished material and its output."""
    nodes = Nodes(material, emptied=False)
    output = next(node for node in nodes.tree.nodes if node.type == "OUTPUT_MATERIAL")
    shader = output.inputs[0].links[0].from_socket
    haze = nodes.add("Group", {0: shader}, node_tree=ensure_haze_group())
    nodes.tree.links.new(haze.outputs[0], output.inputs[0])
    haze.location, output.location = output.location, (output.location.x + 240, output.location.y)
    if hasattr(material, "cycles"):  # or Cycles would count every triangle as a lamp
        material.cycles.emission_sampling = "NONE"


def _add_clouds(nodes: Nodes, ray: NodeSocket, up: NodeSocket) -> tuple[NodeSocket, NodeSocket]:
    """Return the cover of a flat layer of clouds, and their colour."""
    overhead = nodes.scale(ray, nodes.math("DIVIDE", 1, nodes.math("ADD", up, 0.13)))
    overhead = nodes.vector("MULTIPLY", overhead, (1, 1, 0))
    cover = nodes.value(_CLOUDS, Daylight().clouds)
    thick = nodes.add_scaled(nodes.noise(overhead, 1.1, 6, 0.58), cover, 0.5)
    share = nodes.multiply(nodes.step(thick, 0.24, 0.36), nodes.step(up, 0.01, 0.16))
    # Where more cloud lies just above in the view, one sees the shaded base.
    above = nodes.add_scaled(nodes.noise(nodes.scale(overhead, 0.93), 1.1, 3, 0.58), cover, 0.5)
    return share, nodes.mix((1.08, 1.05, 1, 1), (0.5, 0.56, 0.68, 1), nodes.step(above, 0.22, 0.44))


def _build_sky(world: World) -> None:
    nodes = Nodes(world)
    kind = "MULTIPLE_SCATTERING" if bpy.app.version >= (5, 0, 0) else "NISHITA"
    strength = _SKY_STRENGTH * (1 if kind == "NISHITA" else 0.7)  # the newer model is brighter
    air = nodes.add("TexSky", name="Sky", sky_type=kind, sun_disc=False, ozone_density=2.0)
    setattr(air, "aerosol_density" if bpy.app.version >= (5, 0, 0) else "dust_density", 0.4)
    ray = nodes.add("TexCoord").outputs["Generated"]
    up = nodes.separate(ray)["Z"]
    haze = nodes.add("Group", node_tree=ensure_haze_group()).outputs["Color"]
    share, white = _add_clouds(nodes, ray, up)
    lit = nodes.vector("MULTIPLY", white, nodes.vector("DIVIDE", haze, HAZE_COLOR))
    clear = nodes.scale(air.outputs[0], strength)
    # Towards the sun it would be many times white, and hide the clouds.
    glare = nodes.math(
        "POWER", nodes.math("DIVIDE", nodes.distance(clear, (0, 0, 0)), _BRIGHTEST), 4
    )
    clear = nodes.scale(clear, nodes.math("POWER", nodes.math("ADD", glare, 1), -0.25))
    color = nodes.mix(clear, lit, share)
    color = nodes.mix(haze, color, nodes.step(up, -0.03, 0.16))
    nodes.finish("OutputWorld", nodes.add("Background", {0: color, 1: 1.0}).outputs[0])
    if hasattr(world, "cycles"):  # it has no sun to find, so a small map of it will do
        world.cycles.sampling_method, world.cycles.sample_map_resolution = "MANUAL", 128


def _find_value_socket(tree: NodeTree | None, name: str) -> NodeSocket | None:
    return node.outputs[0] if tree and (node := tree.nodes.get(name)) else None


def find_cloud_socket(scene: Scene) -> NodeSocket | None:
    return _find_value_socket(scene.world and scene.world.node_tree, _CLOUDS)


def find_haze_socket(scene: Scene) -> NodeSocket | None:
    """Return the haze's density, once Set Up Camera and Light has made it follow a sun."""
    trees = find_marked(bpy.data.node_groups, _HAZE)
    return _find_value_socket(next((tree for tree in trees if tree.animation_data), None), _DENSITY)


def find_sky() -> World | None:
    return find_first_marked(bpy.data.worlds, "real sky")


def ensure_sky(sun: Object, extent: float) -> World:
    """Return the sky, made to follow this sun. A first haze suits a map `extent` metres wide."""
    world = find_sky()
    if is_new := world is None:
        world = bpy.data.worlds.new("Sky")
        world[PROPERTY] = "real sky"
        _build_sky(world)
    haze: Mapping[str, Any] = ensure_haze_group().nodes
    if is_new and (density := haze.get(_DENSITY)):
        journal.assign(density.outputs[0], default_value=usual_haze(extent))
    if daylight := haze.get("Daylight"):
        add_driver(daylight.outputs[0], "default_value", _DAYLIGHT, sun)
    if air := world.node_tree.nodes.get("Sky"):
        add_driver(air, "sun_elevation", "asin(min(max(z, -1), 1))", sun)
        add_driver(air, "sun_rotation", "atan2(x, y)", sun)
    return world
