"""Ground and roads in the realistic and stylized looks. `surfaces/blend.py` has the method."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from bpy.types import Image, Material

from ...look.channels import COLOR, ROCK, SURFACE_PREFIX, TINT
from ...look.coverings import VERGE, Covering
from ...maps.world import World
from ...surfaces import blend, water
from ...surfaces.catalogue import SURFACES, Surface
from ...surfaces.chosen import surfaces_of
from ..data.nodes import Nodes
from ..data.record import PROPERTY
from .pictures import ensure_broad_noise, ensure_covering, ensure_ripples, ensure_surface_images
from .shaders import Texture, add_texture, finish_matte


def _read_image(nodes: Nodes, image: Image, place: Any) -> Any:
    return nodes.picture(image, place, label=image.name)


def _add_projections(nodes: Nodes) -> dict[str, Any]:
    """Return the places and axes of the textures of earth and of rock, and the broad noise.

    Each point is projected onto the one plane that it faces most, so no texture is read three
    times. Rock changes to the upright planes on gentler slopes, since its beds lie flat.
    """
    geometry, sizes = nodes.add("NewGeometry").outputs, blend.PATCH_SIZES
    position = nodes.position()
    x, y, z = nodes.separate(position)
    patch_place = nodes.scale(position, 1 / sizes[0])
    leaning = nodes.vector("MULTIPLY_ADD", z, blend.PATCH_LEAN, patch_place)
    small = _read_image(nodes, ensure_broad_noise(), leaning)
    large = _read_image(nodes, ensure_broad_noise(), nodes.scale(leaning, sizes[0] / sizes[1]))
    near = nodes.vector("SUBTRACT", small[0], (0.5,) * 3)
    sockets = {
        "patches": nodes.vector("ADD", near, nodes.vector("SUBTRACT", large[0], (0.5,) * 3)),
        "speckle": nodes.math("ADD", small[1], large[1]),
    }
    rough = nodes.vector("MULTIPLY_ADD", near, (0.7, 0.7, 0.3), geometry["Normal"])
    east, north, up = nodes.separate(nodes.vector("ABSOLUTE", rough))
    faces_east = nodes.math("GREATER_THAN", east, north)
    side = nodes.mix_vectors(nodes.combine(x, z, 0), nodes.combine(y, z, 0), faces_east)
    along = nodes.mix_vectors((1, 0, 0), (0, 1, 0), faces_east)
    # Bending the rows keeps repeats from lining up.
    bend = nodes.add("TexNoise", {"Vector": position, "Scale": 0.07, "Detail": 0.0}).outputs[1]
    for name, flat_from in zip(("earth", "rock"), blend.LEVEL_FROM, strict=True):
        steep = nodes.math("LESS_THAN", up, flat_from)
        place = nodes.mix_vectors(position, side, steep)
        sockets[name] = nodes.vector("MULTIPLY_ADD", bend, (3, 2, 0), place)
        sockets[f"{name}_across"] = nodes.mix_vectors((1, 0, 0), along, steep)
        sockets[f"{name}_up"] = nodes.mix_vectors((0, 1, 0), (0, 0, 1), steep)
    return sockets


def _add_surface(world: World, surface: Surface, nodes: Nodes, *given: Any) -> dict[str, Any]:
    """Add a surface to the sums of colour, tilt, and (roughness, share), each times its share."""
    place, patches, tint, color, tilt, sums = given
    images, place = ensure_surface_images(surface), nodes.scale(place, 1 / surface.size)
    (albedo, height), (normal, rough) = (_read_image(nodes, image, place) for image in images)
    normal = nodes.vector("SUBTRACT", normal, (0.5,) * 3)
    if surface.name == "rock":
        crags = nodes.scale(place, 1 / (blend.CRAGS * world.settings.landscape_scale**0.5))
        bend = nodes.add("TexNoise", {"Vector": crags, "Scale": 0.6, "Detail": 0.0}).outputs[1]
        crags = nodes.vector("MULTIPLY_ADD", bend, (1.2, 0.35, 0), crags)
        # Rock is read twice more: larger for crags, and smaller for its grain.
        for at, relief, strength in ((crags, 2, 1), (nodes.scale(place, blend.GRAIN), 0, 0.5)):
            (shade, rise), (face, _) = (_read_image(nodes, image, at) for image in images)
            shade = nodes.vector("SUBTRACT", shade, tuple(surface.color))
            shade = nodes.vector("MULTIPLY_ADD", shade, tuple(strength / surface.color), (1, 1, 1))
            albedo = nodes.vector("MULTIPLY", albedo, shade)
            face = nodes.vector("SUBTRACT", face, (0.5,) * 3)
            normal = nodes.vector("MULTIPLY_ADD", face, (strength,) * 3, normal)
            height = nodes.add_scaled(nodes.math("SUBTRACT", height, relief / 2), rise, relief)
    channel, sign = blend.PATCHES[surface.name]
    patch = nodes.separate(patches)[channel]
    prominence = nodes.math("ADD", nodes.add_scaled(height, patch, sign * blend.PATCHINESS), 0.5)
    weight = nodes.attribute(SURFACE_PREFIX + surface.name)[2]
    share = nodes.multiply(weight, nodes.math("MAXIMUM", prominence, blend.LEAST))
    share = nodes.math("POWER", share, blend.SHARPNESS)
    return {
        "color": nodes.vector("MULTIPLY_ADD", nodes.vector("MULTIPLY", albedo, tint), share, color),
        "tilt": nodes.vector("MULTIPLY_ADD", normal, share, tilt),
        "sums": nodes.vector("MULTIPLY_ADD", nodes.combine(rough, 1, 0), share, sums),
    }


def _sum_colors(world: World, nodes: Nodes, tint: Any) -> dict[str, Any]:
    sums: dict[bool, Any] = {True: (0, 0, 0), False: (0, 0, 0)}  # by whether they are tinted
    for name, surface in surfaces_of(world).items():
        weight, before = nodes.attribute(SURFACE_PREFIX + name)[2], sums[surface.tinted]
        sums[surface.tinted] = nodes.vector("MULTIPLY_ADD", tuple(surface.color), weight, before)
    return {"color": nodes.vector("MULTIPLY_ADD", sums[True], tint, sums[False])}


def _add_swash(nodes: Nodes, world: World, place: Any, patch: Any) -> Any:
    """Return the cover of foam at the sea's edge. The ground's mesh follows that edge best."""
    height = nodes.separate(nodes.add("TexCoord").outputs["Object"])["Z"]
    over = nodes.math("SUBTRACT", height, world.sea)
    over = nodes.math("DIVIDE", over, world.settings.landscape_scale)
    over, (low, most, high) = nodes.add_scaled(over, patch, 0.06), water.SWASH
    band = nodes.multiply(nodes.step(over, low, most), nodes.step(over, high, 0))
    lace = _read_image(nodes, ensure_ripples(), nodes.scale(place, 1 / water.RIPPLE_SIZES[0]))[1]
    return nodes.multiply(nodes.step(nodes.add_scaled(lace, band, 0.5), 0.95, 1.15), band)


def _add_wetness(world: World, nodes: Nodes, *given: Any) -> dict[str, Any]:
    """Return the colour with banks, shores and puddles, and the shares that are damp and dry."""
    color, wetness, place, patches = given
    patch, wander, _ = nodes.separate(patches)
    wet = nodes.multiply(wetness, nodes.add_scaled(1, wander, 0.8))
    damp = nodes.step(wet, 0.15 * blend.DAMP, 0.85 * blend.DAMP, "Damp")
    puddle = nodes.step(wetness, blend.DAMP + 0.2, 0.9, "Puddle")
    color = nodes.scale(color, nodes.add_scaled(1, damp, blend.DAMP_SHADE - 1))
    if world.settings.sea_level is not None:
        color = nodes.mix_vectors(color, tuple(water.FOAM), _add_swash(nodes, world, place, patch))
    color = nodes.mix_vectors(color, tuple(blend.PUDDLE), puddle)
    return {"color": color, "damp": damp, "dry": nodes.math("SUBTRACT", 1, puddle)}


def build_realistic(material: Material, world: World, textures: Sequence[Texture]) -> None:
    """Build the shader that blends the surfaces' textures by their weights and heights."""
    nodes = Nodes(material)
    geometry, tint = nodes.add("NewGeometry").outputs, nodes.attribute(TINT)
    projection = nodes.add_group("Ground Projection", _add_projections)
    stone = nodes.vector("DIVIDE", nodes.attribute(ROCK)["Color"], tuple(blend.USUAL_ROCK))
    color, sums, tilts = (0, 0, 0), (0, 1e-20, 0), dict.fromkeys(("earth", "rock"), (0, 0, 0))
    for name, surface in surfaces_of(world).items():
        plane = "rock" if name == "rock" else "earth"
        color, tilts[plane], sums = nodes.add_group(
            f"Surface {name}",
            partial(_add_surface, world, surface),
            place=projection[plane],
            patches=projection["patches"],
            tint=(stone if surface.stony else tint["Color"]) if surface.tinted else (1, 1, 1),
            color=color,
            tilt=tilts[plane],
            sums=sums,
        )
    roughness, total, _ = nodes.separate(sums)
    bright = nodes.add_scaled(1 - blend.SPECKLE, projection["speckle"], blend.SPECKLE)
    color = nodes.scale(color, nodes.math("DIVIDE", bright, total))
    for texture in textures:
        color = add_texture(nodes, color, nodes.position(), texture)
    color, damp, dry = nodes.add_group(
        "Wet Ground",
        partial(_add_wetness, world),
        color=color,
        wetness=tint["Alpha"],
        place=projection["earth"],
        patches=projection["patches"],
    )
    dry, normal = nodes.math("DIVIDE", dry, total), geometry["Normal"]
    for plane, tilt in tilts.items():
        across, up, _ = nodes.separate(nodes.scale(tilt, dry))
        for axis, amount in (("across", across), ("up", up)):
            turn = nodes.vector("MULTIPLY", projection[f"{plane}_{axis}"], amount)
            normal = nodes.vector("MULTIPLY_ADD", turn, (2, 2, 2), normal)
    roughness, damp_factor = nodes.multiply(roughness, dry), nodes.add_scaled(0.95, damp, -0.55)
    inputs = {
        "Base Color": color,
        "Roughness": nodes.math("MULTIPLY_ADD", roughness, damp_factor, 0.05),
        "Specular IOR Level": nodes.add_scaled(0.12, damp, 0.3),
        "Normal": nodes.vector("NORMALIZE", normal),
    }
    # Bounced light needs no textures, which halves Cycles' work.
    plain = nodes.add_group("Ground Untextured", partial(_sum_colors, world), tint=tint["Color"])[0]
    full, dull = nodes.add("BsdfPrincipled", inputs), nodes.add("BsdfDiffuse", {0: plain})
    is_bounced = nodes.add("LightPath").outputs["Is Diffuse Ray"]
    nodes.finish("OutputMaterial", nodes.mix_shaders(full, dull, is_bounced))


def build_road(material: Material, covering: Covering, surface: Surface) -> None:
    """Build the shader of unpaved roads: ruts in the road surface, and verges that crumble away."""
    nodes = Nodes(material)
    geometry, uvs = nodes.add("NewGeometry").outputs, nodes.add("TexCoord").outputs["UV"]
    ruts_place = nodes.vector("DIVIDE", uvs, (*covering.spans, 1))
    ruts = _read_image(nodes, ensure_covering(covering), ruts_place)[0]
    images = ensure_surface_images(surface)
    place = nodes.scale(nodes.position(), 1 / surface.size)
    (color, height), (normal, _) = (_read_image(nodes, image, place) for image in images)
    patch = nodes.noise(nodes.position(), 1.6, 3, 0.65)
    ruts = nodes.vector("DIVIDE", ruts, tuple(SURFACES["road"].color))
    color = nodes.vector("MULTIPLY", color, ruts)
    offset = nodes.vector("SUBTRACT", geometry["Normal"], (1, 1, 0))
    normal = nodes.vector("MULTIPLY_ADD", normal, (2, 2, 0), offset)
    off_centre = nodes.math("ABSOLUTE", nodes.math("SUBTRACT", nodes.separate(uvs)[0], 0.5))
    off_centre = nodes.add_scaled(nodes.add_scaled(off_centre, patch, 0.26), height, -0.1)
    inputs = {
        "Base Color": nodes.scale(color, nodes.add_scaled(1, patch, 0.5)),
        "Alpha": nodes.step(off_centre, 0.5 - VERGE, 0.44 - VERGE),
        "Roughness": surface.roughness,
        "Specular IOR Level": 0.1,
        "Normal": nodes.vector("NORMALIZE", normal),
    }
    nodes.finish_material("BsdfPrincipled", inputs)
    material.diffuse_color, material.roughness = (*surface.color, 1), 0.95


def build_stylized(material: Material, textures: Sequence[Texture]) -> None:
    """Build the shader of clean colours on flat facets."""
    nodes = Nodes(material)
    color, geometry = nodes.attribute(COLOR)["Color"], nodes.add("NewGeometry").outputs
    for texture in textures:
        color = add_texture(nodes, color, nodes.position(), texture)
    finish_matte(nodes, color, Normal=geometry["True Normal"])


def is_faceted_material(material: Material | None) -> bool:
    """Return whether a material of tilegen's shades each face flat, as the stylized one does."""
    links = material.node_tree.links if material and PROPERTY in material else ()
    return any(link.from_socket.name == "True Normal" for link in links)
