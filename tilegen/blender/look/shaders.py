"""The simple shaders: plain ground, the stylized water, roads and bridges, and a type's texture.

Colours and thresholds come from mesh attributes; the shader adds what is finer than a vertex.
"""

from typing import Any, NamedTuple

from bpy.types import Image, Material

from ...erosion import sediment
from ...look.channels import COLOR, TYPE_PREFIX, WATER_COLOR
from ...look.coverings import Covering
from ...look.ground_colors import SNOW, TEXTURE_SHOWS
from ...look.sizes import look_size
from ...maps.world import World
from ...surfaces.water import ICE, find_water_shift
from ..data.nodes import Nodes
from .pictures import ensure_covering
from .water_shader import add_sea_test

_RAPIDS = 0.12, 0.7
"""The slopes, in radians, at which a river begins to foam and is all white."""


class Texture(NamedTuple):
    """A terrain type's picture, which repeats every `size` metres."""

    type_name: str
    image: Image
    size: float


def finish_matte(nodes: Nodes, color: Any, **inputs: Any) -> None:
    """End a material with a surface of this colour that hardly shines."""
    inputs = {"Base Color": color, "Roughness": 0.95, "Specular IOR Level": 0.05} | inputs
    nodes.finish_material("BsdfPrincipled", inputs)


def add_texture(nodes: Nodes, color: Any, position: Any, texture: Texture) -> Any:
    """Return the colour with a type's picture over it, where that type prevails."""
    scaled = nodes.scale(position, 1 / texture.size)
    picture = nodes.picture(texture.image, scaled, projection="BOX", projection_blend=0.3)
    weight = nodes.attribute(TYPE_PREFIX + texture.type_name)[2]
    return nodes.mix(color, picture["Color"], nodes.step(weight, *TEXTURE_SHOWS))


def _add_erosion(nodes: Nodes, color: Any, tile_size: float) -> Any:
    """Return the colour with what Erode left on top. It mirrors `sediment.eroded_color`."""
    sand, worn, water, mud = (nodes.attribute(name)[2] for name in sediment.ATTRIBUTES.values())
    rocky, sandy = (
        nodes.step(depth, tile_size * low, tile_size * high)
        for depth, (low, high) in ((worn, sediment.ROCK_SHOWS), (sand, sediment.SAND_SHOWS))
    )
    wet = nodes.step(water, *sediment.WATER_SHOWS, "Water")
    mud_share = nodes.math("DIVIDE", mud, nodes.math("ADD", water, 1e-3))
    muddy = nodes.step(mud_share, *sediment.MUD_SHOWS, "Mud")
    color = nodes.mix(color, tuple(sediment.BARE_ROCK * sediment.FRESH_ROCK), rocky)
    color = nodes.mix(color, tuple(sediment.BARE_ROCK + sediment.SEDIMENT / 2), sandy)
    water_color = nodes.mix(tuple(sediment.CLEAR_WATER), tuple(sediment.MUDDY_WATER), muddy)
    return nodes.mix(color, water_color, wet)


def build_plain(material: Material, image: Image | None, tile_size: float) -> None:
    """Build a shader of the vertices' colours, or of a direct terrain's picture over the map."""
    nodes = Nodes(material)
    if image:
        color = _add_erosion(nodes, nodes.picture(image, extension="EXTEND")["Color"], tile_size)
    else:
        color = nodes.attribute(COLOR)["Color"]
    finish_matte(nodes, color)


def build_covering(material: Material, covering: Covering) -> None:
    """Build the shader of a feature's mesh: a packed picture, with grit, stains and relief."""
    nodes, pixels, image = Nodes(material), covering.picture(), ensure_covering(covering)
    uvs = nodes.vector("DIVIDE", nodes.add("TexCoord").outputs["UV"], (*covering.spans, 1))
    picture = nodes.picture(image, uvs)["Color"]
    position = nodes.position()
    grit, stains = nodes.noise(position, 0.035, 2, 0.7), nodes.noise(position, 7, 3, 0.6)
    shade = nodes.add_scaled(nodes.add_scaled(1, grit, 0.9), stains, 0.6)
    color = nodes.mix(picture, shade, 1.0, "MULTIPLY")
    bump = nodes.add("Bump", {"Strength": 0.7, "Distance": 0.06 * covering.relief, "Height": color})
    shine = {"Roughness": covering.roughness, "Specular IOR Level": 1 - covering.roughness}
    finish_matte(nodes, color, Normal=bump.outputs[0], **shine)
    mean = pixels.mean(axis=0).mean(axis=0)
    material.diffuse_color, material.roughness = (*mean, 1), covering.roughness


def _add_rapids(nodes: Nodes, geometry: Any, size: float) -> Any:
    """Return the cover of white water, from 0 to 1, which grows with the surface's slope."""
    upward = nodes.separate(geometry["Normal"])["Z"]
    slope = nodes.math("ARCCOSINE", nodes.math("ABSOLUTE", upward))
    churn = nodes.add_scaled(1, nodes.noise(nodes.position(), 0.007 * size, 3, 0.75), 4)
    return nodes.step(nodes.multiply(slope, churn), *_RAPIDS, "Rapids")


def build_water(material: Material, world: World) -> None:
    """Build the stylized water's shader, which takes its colour and opacity from the mesh."""
    nodes, size = Nodes(material), look_size(world)
    color, geometry = nodes.attribute(WATER_COLOR), nodes.add("NewGeometry").outputs
    waves = nodes.noise(nodes.position(), 0.04 * size, 2, 0.6)
    bump = nodes.add("Bump", {"Strength": 0.35, "Distance": 0.004 * size, "Height": waves})
    foam = _add_rapids(nodes, geometry, size)
    hue, alpha = color["Color"], color["Alpha"]
    if (shift := find_water_shift(world)) != (1, 1, 1):
        hue = nodes.mix(hue, (*shift, 1), 1.0, "MULTIPLY")
    if world.is_frozen:
        is_ice = nodes.math("SUBTRACT", 1, add_sea_test(nodes, world))
        hue, alpha = nodes.mix(hue, (*ICE, 1), is_ice), nodes.math("MAXIMUM", alpha, is_ice)
    surface = {
        "Base Color": nodes.mix(hue, tuple(SNOW), foam),
        "Alpha": alpha,
        "Roughness": nodes.add_scaled(0.14, foam, 0.6),
        "IOR": 1.33,
        "Normal": bump.outputs[0],
    }
    nodes.finish_material("BsdfPrincipled", surface)
