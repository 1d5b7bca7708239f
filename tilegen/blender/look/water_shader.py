"""Realistic water: clear in the shallows, with ripples that the current carries, foam and falls.

It does not refract, so EEVEE and Cycles show the same, and sunlight reaches the bed.
"""

from typing import Any

from bpy.types import Material

from ...look.channels import CURRENT, WATER_DEPTH
from ...look.waterfalls import BANDS, SPRAY
from ...maps.world import World
from ...project.colors import linear
from ...surfaces import water, white_water
from ..data.nodes import Nodes
from .pictures import ensure_ripples, ensure_white_water
from .sky import add_driver


def _add_clock(nodes: Nodes) -> Any:
    add_driver(seconds := nodes.value("Seconds", 0), "default_value", "frame / 24", None)
    return seconds


def _add_ripples(
    nodes: Nodes, position: Any, current: Any, seconds: Any, scale: float
) -> tuple[Any, Any]:
    """Return a tilt to add to the normal, and a lacy pattern from 0 to 1 for the foam."""
    image = ensure_ripples()

    def read(place: Any, size: float) -> tuple[Any, Any]:
        normal, lace = nodes.picture(image, nodes.scale(place, 1 / (size * scale)))
        return nodes.vector("SUBTRACT", normal, (0.5, 0.5, 1)), lace

    drift = nodes.vector("ADD", current, (0.09, 0.05, 0))
    phases = [
        nodes.math("FRACT", nodes.add_scaled(lag, seconds, 1 / water.CYCLE)) for lag in (0.25, 0.75)
    ]
    # Two copies drift with the current, and each is faded out while it jumps back.
    share = nodes.math("ABSOLUTE", nodes.add_scaled(-1, phases[0], 2))
    times = (nodes.multiply(phase, -water.CYCLE) for phase in phases)
    places = (nodes.vector("MULTIPLY_ADD", drift, time, position) for time in times)
    one, other = map(read, places, water.RIPPLE_SIZES)
    swell_place = nodes.vector("MULTIPLY_ADD", (0.5, 0.3, 0), seconds, position)
    swell_tilt, swell_lace = read(swell_place, water.RIPPLE_SIZES[2])
    lace = nodes.math("MULTIPLY_ADD", nodes.math("SUBTRACT", other[1], one[1]), share, one[1])
    lace = nodes.add_scaled(nodes.multiply(lace, 0.7), swell_lace, 0.3)
    tilt = nodes.mix_vectors(one[0], other[0], share)
    tilt = nodes.vector("MULTIPLY_ADD", swell_tilt, (0.6, 0.6, 0), tilt)
    return nodes.vector("MULTIPLY", tilt, (1, 1, 0)), lace


def add_sea_test(nodes: Nodes, world: World) -> Any:
    if world.settings.sea_level is None:
        return 0.0
    height = nodes.separate(nodes.add("TexCoord").outputs["Object"])["Z"]
    return nodes.math("COMPARE", height, world.sea, 0.005)


def _add_surf(nodes: Nodes, position: Any, depth: Any, seconds: Any) -> Any:
    """Return the foam of waves that break over the shallows and run in, from 0 to 1."""
    wander = nodes.noise(position, 14, 2, 0.55)
    wave = nodes.add_scaled(nodes.multiply(nodes.math("SQRT", depth), 2.6), wander, 1.5)
    behind = nodes.math("FRACT", nodes.add_scaled(wave, seconds, 0.14))
    crest = nodes.multiply(nodes.step(behind, 0, 0.04), nodes.step(behind, 0.8, 0))
    return nodes.multiply(crest, nodes.step(nodes.add_scaled(depth, wander, 2.5), water.SURF, 0.3))


def _add_ice(nodes: Nodes, world: World, surface: Any, position: Any, speed: Any) -> Any:
    """Return the shader with ice on the lakes and the slow rivers."""
    fine, broad = (
        nodes.picture(ensure_ripples(), nodes.scale(position, 1 / size))[1]
        for size in (water.RIPPLE_SIZES[1], 3 * water.RIPPLE_SIZES[2])
    )
    drifts = nodes.step(nodes.add_scaled(nodes.multiply(broad, 0.8), fine, 0.2), *water.ICE_DRIFTS)
    color = nodes.mix_vectors(tuple(water.ICE), tuple(water.FOAM), drifts)
    ice = {"Base Color": color, "Roughness": nodes.add_scaled(0.2, drifts, 0.6), "IOR": 1.31}
    is_inland = nodes.math("SUBTRACT", 1, add_sea_test(nodes, world))
    share = nodes.multiply(nodes.step(speed, *water.FREEZES), is_inland)
    return nodes.mix_shaders(surface, nodes.add("BsdfPrincipled", ice), share)


def build_clear_water(material: Material, world: World) -> None:
    nodes, scale = Nodes(material), world.settings.landscape_scale**0.5
    geometry, current = nodes.add("NewGeometry").outputs, nodes.attribute(CURRENT)["Vector"]
    depth = nodes.math("MAXIMUM", nodes.math("DIVIDE", nodes.attribute(WATER_DEPTH)[2], scale), 0)
    speed = nodes.add("VectorMath", {0: current}, operation="LENGTH").outputs["Value"]
    seconds, is_sea = _add_clock(nodes), add_sea_test(nodes, world)
    tilt, lace = _add_ripples(nodes, nodes.position(), current, seconds, scale)
    chop = nodes.add_scaled(nodes.add_scaled(0.35 * water.CHOP, is_sea, water.CHOP), speed, 0.2)
    normal = nodes.scale(tilt, chop)
    normal = nodes.vector("NORMALIZE", nodes.vector("ADD", normal, geometry["Normal"]))

    # From below it is a pale film, whatever its depth. Sunlight passes it that way too.
    above = nodes.math("SUBTRACT", 1, geometry["Backfacing"])
    through = nodes.math("MULTIPLY_ADD", nodes.math("SUBTRACT", depth, 0.3), above, 0.3)
    clear = nodes.combine(*(nodes.math("POWER", share, through) for share in water.CLEARNESS))
    deepness = nodes.step(depth, 1, water.DEEP_FROM)
    shallow, deep = (tuple(linear(e)[:3]) for e in (world.climate.shallows, world.climate.depths))
    body = nodes.mix_vectors(shallow, deep, deepness)
    body = nodes.vector("MULTIPLY", body, nodes.vector("SUBTRACT", (1, 1, 1), clear))
    see_through = nodes.add("BsdfTransparent", {0: clear})
    inside = nodes.mix_shaders(see_through, nodes.add("BsdfDiffuse", {0: body}))

    filmed = nodes.multiply(above, nodes.add_scaled(0.35, nodes.step(depth, 0, 0.25), 0.65))
    grazing = nodes.add("LayerWeight", {"Blend": 0.5, "Normal": normal}).outputs["Facing"]
    mirrored = nodes.math("MULTIPLY_ADD", nodes.math("POWER", grazing, 5), 0.75, 0.02)  # Schlick
    glossy = {"Color": (1, 1, 1, 1), "Roughness": 0.05, "Normal": normal}
    sheen = nodes.add("BsdfAnisotropic", glossy)
    surface = nodes.mix_shaders(inside, sheen, nodes.multiply(mirrored, filmed))

    rapids = nodes.multiply(nodes.step(speed, *water.RAPIDS, "Rapids"), water.RAPIDS_FOAM)
    # It thins out towards the banks, and behind a fall, where only wet rock should show.
    is_level = nodes.step(nodes.separate(geometry["True Normal"])["Z"], *water.LEVEL_ENOUGH)
    rapids = nodes.multiply(nodes.multiply(rapids, is_level), nodes.step(depth, 0, water.SHORE))
    shore = nodes.multiply(nodes.step(depth, water.SHORE, 0, "Shore"), 0.36)
    white = nodes.math("MAXIMUM", rapids, shore)
    surf = nodes.multiply(_add_surf(nodes, nodes.position(), depth, seconds), is_sea)
    white = nodes.math("MAXIMUM", white, nodes.multiply(surf, 0.66))
    foam = nodes.multiply(nodes.step(nodes.math("ADD", white, lace), 0.86, 1.3, "Foam"), above)
    surface = nodes.mix_shaders(surface, nodes.add("BsdfDiffuse", {0: (*water.FOAM, 1)}), foam)
    if world.is_frozen:
        surface = _add_ice(nodes, world, surface, nodes.position(), speed)
    nodes.finish("OutputMaterial", surface)


def build_white_water(material: Material) -> None:
    """Build the waterfalls' shader, for both looks. `surfaces/white_water.py` explains it."""
    nodes = Nodes(material)
    uv, geometry = nodes.add("TexCoord").outputs["UV"], nodes.add("NewGeometry").outputs
    u, v, _ = nodes.separate(uv)
    along = nodes.multiply(v, BANDS)
    is_band = [nodes.math("COMPARE", along, band + 0.5, 0.5) for band in range(3)]

    def choose(values: tuple[float, ...]) -> Any:
        pairs = {0: nodes.combine(*is_band), 1: values}
        return nodes.add("VectorMath", pairs, operation="DOT_PRODUCT").outputs["Value"]

    passed = nodes.multiply(_add_clock(nodes), choose(white_water.LACE_SPEEDS))
    onward = nodes.math("SUBTRACT", nodes.multiply(along, choose(white_water.LACE_ALONG)), passed)
    place = nodes.combine(nodes.multiply(u, choose(white_water.LACE_ACROSS)), onward)
    color, shape = nodes.picture(ensure_white_water(), uv)
    lace = nodes.picture(ensure_ripples(), place)[1]
    white = nodes.step(nodes.math("ADD", shape, lace), *white_water.LACE_EDGES, "White")
    white = nodes.multiply(white, nodes.step(shape, 0, 0.15))
    # A dome's outline fades, so that it looks like a cloud.
    facing = nodes.step(nodes.add("LayerWeight", {"Blend": 0.5}).outputs["Facing"], 0.9, 0.05)
    spray = nodes.multiply(nodes.multiply(shape, nodes.math("ADD", lace, 0.5)), facing)
    spray = nodes.add_scaled(nodes.multiply(white, -1), spray, white_water.SPRAY_COVER)
    cover = nodes.math("MULTIPLY_ADD", spray, is_band[SPRAY], white)
    # Light is scattered all through it, so it has no shaded side, and casts no shadow on itself.
    lifted = nodes.vector("NORMALIZE", nodes.vector("ADD", geometry["Normal"], (0, 0, 1.2)))
    front = nodes.add("BsdfDiffuse", {0: color, "Normal": lifted})
    is_seen = nodes.math("SUBTRACT", 1, nodes.add("LightPath").outputs["Is Shadow Ray"])
    surface = nodes.mix_shaders(nodes.add("BsdfTransparent"), front, nodes.multiply(cover, is_seen))
    nodes.finish("OutputMaterial", surface)
    # EEVEE sorts blended objects as wholes, and might draw the river over its fall.
    material.surface_render_method, material.diffuse_color = "DITHERED", (*water.FOAM, 0.35)
