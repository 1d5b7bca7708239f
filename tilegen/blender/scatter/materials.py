"""The built-in models' materials."""

from functools import partial
from typing import Any

from bpy.types import Material, NodeSocket

from ...look.channels import ROCK, TINT
from ...models.catalogue import COVER, STONE, Picture
from ...models.plant_pictures import LEAVES_END, SNOW_FROM
from ...surfaces.blend import USUAL_ROCK
from ...surfaces.catalogue import SURFACES, Surface
from ..data.nodes import Nodes
from ..look.material import ensure_material
from ..look.pictures import ensure_image, ensure_surface_images
from ..look.sky import ensure_haze_group

MODEL_COLOR = "model_color"
"""For Solid view. On a realistic model, its alpha is `Shape.shade`."""
_GLOW, _SNOW_GLOW = (0.68, 0.66, 0.4), (0.42, 0.44, 0.38)
"""The light that a leaf lets through, as a share of the light that it reflects."""
_SHADOW = 0.47, 0.48, 0.33, 1
"""The light left in a leaf's shadow. It stands for many bounces, without which woods are black."""
_GRAIN = 4.3
"""Stone is read a second time, this many times smaller, for what shows from close by."""


def _build_faceted(material: Material) -> None:
    nodes = Nodes(material)
    # No two are quite the same colour.
    chance = nodes.add("ObjectInfo").outputs["Random"]
    tint = nodes.mix((0.72, 0.8, 0.82, 1), (1.25, 1.12, 0.95, 1), chance)
    color = nodes.mix(nodes.attribute(MODEL_COLOR)["Color"], tint, 1.0, "MULTIPLY")
    surface = {"Base Color": color, "Roughness": 0.9, "Specular IOR Level": 0.1}
    nodes.finish_material("BsdfPrincipled", surface)
    material.diffuse_color = (0.08, 0.16, 0.05, 1)


def _read_picture(nodes: Nodes, picture: Picture) -> Any:
    return nodes.picture(ensure_image(f"tilegen_{picture.name}", picture.pixels, True))


def _add_shade(nodes: Nodes, color: NodeSocket, spread: float) -> NodeSocket:
    """Return the colour with the model's shade, and a brightness of each instance's own."""
    bright = nodes.add_scaled(1 - spread, _add_chances(nodes)[0], 2 * spread)
    return nodes.scale(color, nodes.multiply(nodes.attribute(MODEL_COLOR)["Alpha"], bright))


def _add_chances(nodes: Nodes) -> Any:
    """Return three random numbers by place. Blender's own change when a light version is shown."""
    if "Chances" not in nodes.tree.nodes:
        noise = nodes.add("TexWhiteNoise", {0: nodes.add("ObjectInfo").outputs["Location"]})
        nodes.add("SeparateXYZ", {0: noise.outputs["Color"]}, name="Chances")
    return nodes.tree.nodes["Chances"].outputs


def _add_leaf_test(nodes: Nodes) -> NodeSocket:
    across = nodes.separate(nodes.add("TexCoord").outputs["UV"])[0]
    return nodes.math("LESS_THAN", across, LEAVES_END)


def _read_instancer(nodes: Nodes, name: str) -> NodeSocket:
    return nodes.add("Attribute", attribute_name=name, attribute_type="INSTANCER").outputs["Color"]


def _add_rock_tint(nodes: Nodes) -> NodeSocket:
    """Return the factor for the ground's rock colour, which is 1 where an item has none."""
    tint = nodes.vector("DIVIDE", _read_instancer(nodes, ROCK), tuple(USUAL_ROCK))
    return nodes.vector("ADD", tint, nodes.math("LESS_THAN", tint, 1e-4))


def _add_two_sided(nodes: Nodes, color: Any, glow: Any, *normals: Any) -> Any:
    """Return a shader that is lit from both sides."""
    front, back = nodes.add("BsdfDiffuse", {0: color}), nodes.add("BsdfTranslucent", {0: glow})
    for node, normal in zip((front, back), normals, strict=False):
        nodes.tree.links.new(nodes.vector("NORMALIZE", normal), node.inputs["Normal"])
    return nodes.mix_shaders(front, back)


def _build_foliage(material: Material, picture: Picture) -> None:
    nodes = Nodes(material)
    (color, alpha), is_leaf = _read_picture(nodes, picture), _add_leaf_test(nodes)
    hue = nodes.mix_vectors((0.84, 0.86, 1.08), (1.14, 0.97, 0.98), _add_chances(nodes)[1])
    is_green = nodes.multiply(is_leaf, nodes.math("LESS_THAN", nodes.separate(color)[2], SNOW_FROM))
    hue = nodes.mix_vectors((1, 1, 1), hue, is_green)
    color = nodes.vector("MULTIPLY", _add_shade(nodes, color, 0.2), hue)
    glow = nodes.mix_vectors(_SNOW_GLOW, _GLOW, is_green)
    glow = nodes.scale(nodes.vector("MULTIPLY", color, glow), is_leaf)
    # The haze comes before the cutting out, or the whole card would show in it.
    leaves = _add_two_sided(nodes, color, glow)
    hazy = nodes.add("Group", {0: leaves}, node_tree=ensure_haze_group()).outputs[0]
    is_there = nodes.math("GREATER_THAN", alpha, 0.4)
    passes = nodes.multiply(nodes.add("LightPath").outputs["Is Shadow Ray"], is_leaf)
    clear = nodes.add("BsdfTransparent", {0: nodes.mix((1, 1, 1, 1), _SHADOW, is_there)}).outputs[0]
    is_opaque = nodes.math("GREATER_THAN", is_there, passes)
    nodes.finish("OutputMaterial", nodes.mix_shaders(clear, hazy, is_opaque))
    material.diffuse_color = (0.07, 0.11, 0.03, 1)
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"


def _build_stone(material: Material, surface: Surface) -> None:
    nodes = Nodes(material)
    images, rock = ensure_surface_images(surface), surface.color
    small = nodes.scale(nodes.add("TexCoord").outputs["UV"], _GRAIN)
    color, bumps = (nodes.picture(image)["Color"] for image in images)
    grain, pits = (nodes.picture(image, small)["Color"] for image in images)
    grain = nodes.vector("MULTIPLY_ADD", grain, tuple(0.5 / rock), (0.5,) * 3)
    color = nodes.vector("MULTIPLY", _add_shade(nodes, color, 0.12), grain)
    color = nodes.vector("MULTIPLY", color, _add_rock_tint(nodes))
    bumps = nodes.mix_vectors(bumps, pits, 0.35)
    normal = nodes.add("NormalMap", {"Strength": 1.4, "Color": bumps}).outputs[0]
    nodes.finish_material("BsdfDiffuse", {0: color, "Normal": normal})


def _build_cover(material: Material) -> None:
    nodes = Nodes(material)
    is_leaf, normal = _add_leaf_test(nodes), nodes.add("NewGeometry").outputs["Normal"]
    position = nodes.position()
    dusty = nodes.vector("MULTIPLY_ADD", _add_rock_tint(nodes), (0.4,) * 3, (0.35,) * 3)
    dry = nodes.step(nodes.noise(position, 4.5, 2, 0.6), -0.1, 0.25)
    grown = nodes.mix_vectors((0.85, 0.92, 0.95), (1.45, 1.1, 1.15), dry)
    green = nodes.vector("MULTIPLY", _read_instancer(nodes, TINT), grown)
    tint = nodes.mix_vectors(dusty, green, is_leaf)
    color = nodes.vector("MULTIPLY", _read_picture(nodes, COVER)[0], tint)
    # Blades are lit much as the ground is, so that they fade into it.
    up, down = (nodes.vector("MULTIPLY_ADD", (0, 0, z), is_leaf, normal) for z in (0.9, -0.9))
    glow = nodes.scale(nodes.vector("MULTIPLY", color, _GLOW), is_leaf)
    nodes.finish("OutputMaterial", _add_two_sided(nodes, color, glow, up, down))


def _build_plain(material: Material, picture: Picture) -> None:
    nodes = Nodes(material)
    color = _add_shade(nodes, _read_picture(nodes, picture)[0], 0.15)
    nodes.finish_material("BsdfDiffuse", {0: color})


def ensure_model_material(picture: Picture | None, rock: Surface = SURFACES["rock"]) -> Material:
    """Return the material of the models with this picture, or of the faceted ones."""
    if picture is None:
        return ensure_material("Stand-ins", "hazy", _build_faceted, hazy=True)
    name = picture.name.replace("_", " ").title()
    if picture.is_foliage:
        return ensure_material(name, None, partial(_build_foliage, picture=picture))
    if picture == STONE:
        recipe = rock.own and rock.own.mark
        return ensure_material(name, recipe, partial(_build_stone, surface=rock), hazy=True)
    build = _build_cover if picture == COVER else partial(_build_plain, picture=picture)
    return ensure_material(name, None, build, hazy=True)
