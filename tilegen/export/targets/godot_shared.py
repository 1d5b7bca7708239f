"""The shaders, scripts and textures of a Godot scene. All regions of a world share one set."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...files.png import png_bytes
from ...look.coverings import VERGE
from ...look.waterfalls import BANDS
from ...maps.world import World
from ...memo import Memo
from ...models.plant_pictures import LEAVES_END, SNOW_FROM
from ...numerics.arrays import Array
from ...project.colors import linear
from ...project.settings import REALISTIC
from ...steps import Progress, Steps
from ...surfaces import blend, water, white_water
from ...surfaces.catalogue import SURFACES
from ...surfaces.chosen import squared, surfaces_of
from ...surfaces.insets import FLOOR, FLOOR_FROM
from ...surfaces.textures import TextureSet, broad_noise, drawn_texture
from ...surfaces.weights import ground_style
from ..job import Job
from .godot_imports import PACKED, STACK
from .godot_quality import COLOR_BITS, NORMAL_BITS, Quality, drop_bits, get_quality
from .godot_text import Code, Scene

MOST_TINT = 8.0
"""The greatest factor on a surface's colour. A byte holds the root of its share of this."""
_STACKS = Memo[bytes](4)
_TEMPLATES = Path(__file__).with_name("godot_templates")


def shared(job: Job, name: str) -> str:
    """Return the whole name of a shared file."""
    return f"{job.shared_stem}_scene_{name}"


def _name_stack(job: Job, name: str) -> str:
    return name + PACKED * get_quality(job).is_packed + STACK.format(len(SURFACES))


def surface_uniforms(job: Job, scene: Scene) -> dict[str, Code]:
    """Return the textures that both the ground's shader and the roads' read."""
    return {
        "colors": scene.file("Texture2DArray", shared(job, _name_stack(job, "colors"))),
        "normals": scene.file("Texture2DArray", shared(job, _name_stack(job, "normals"))),
        "broad_noise": scene.file("Texture2D", shared(job, "noise.png")),
    }


def _constant(name: str, value: Any) -> str:
    own = np.asarray(value)
    kind = "int" if own.dtype.kind == "i" else "float"
    numbers = ", ".join(repr(round(each, 6)) for each in own.ravel().tolist())
    if own.size > 4:
        return f"const {kind} {name}[{own.size}] = {{{numbers}}};\n"
    kind = f"vec{own.size}" if own.ndim else kind
    return f"const {kind} {name} = {kind}({numbers});\n"


def _constants(world: World) -> str:
    """Return the numbers that Blender's materials are built from, as a shader's constants."""
    surfaces = surfaces_of(world)
    patches = np.array([blend.PATCHES[name] for name in surfaces])
    values: dict[str, Any] = {
        name: np.asarray(getattr(module, name), float)
        for module, names in (
            (blend, "SHARPNESS PATCHINESS LEAST PATCH_SIZES PATCH_LEAN SPECKLE DAMP DAMP_SHADE"),
            (blend, "PUDDLE CRAGS GRAIN LEVEL_FROM"),
            (water, "CLEARNESS FOAM DEEP_FROM SHORE RAPIDS RIPPLE_SIZES CHOP SWASH"),
            (water, "CYCLE SURF RAPIDS_FOAM LEVEL_ENOUGH ICE FREEZES ICE_DRIFTS"),
            (white_water, "LACE_ACROSS LACE_ALONG LACE_SPEEDS LACE_EDGES SPRAY_COVER"),
        )
        for name in names.split()
    }
    values |= {
        "SURFACES": len(surfaces),
        "SIZES": [float(each.size) for each in surfaces.values()],
        "TINTS": [int(each.stony) if each.tinted else 2 for each in surfaces.values()],
        "PATCH_CHANNELS": patches[:, 0],
        "PATCH_SIGNS": patches[:, 1].astype(float),
        "ROCK": list(surfaces).index("rock"),
        "ROCK_COLOR": np.maximum(surfaces["rock"].color, 1e-3),
        "ROAD": list(surfaces).index("road"),
        "USUAL_ROAD": SURFACES["road"].color,
        "VERGE": VERGE,
        "FLOOR_FROM": np.array(FLOOR_FROM),
        "FLOOR": [FLOOR.get(name, 0.0) for name in surfaces],
        "BANDS": float(BANDS),
        "MOST_TINT": MOST_TINT,
        "LANDSCAPE_SCALE": float(world.settings.landscape_scale),
        "LEAVES_END": LEAVES_END,
        "SNOW_FROM": SNOW_FROM,
        "SHALLOW": linear(world.climate.shallows)[:3],
        "DEEP": linear(world.climate.depths)[:3],
        "FROST": float(world.is_frozen),
    }
    return "".join(_constant(*each) for each in values.items())


def _stacked(pictures: Sequence[Array], quality: Quality, bits: Sequence[int]) -> bytes:
    side, layers = min(max(map(len, pictures)), quality.most_pixels), []
    for each in pictures:
        if len(each) != side:
            channels = squared(np.moveaxis(each, -1, 0).astype(np.float32), side)
            each = np.moveaxis(channels, 0, -1) + 0.5
        layers.append(each.astype(np.uint8))
    pixels = np.concatenate(layers)
    pixels = drop_bits(pixels, bits) if quality.is_packed else pixels
    return _STACKS.recall(zlib.crc32(pixels.tobytes()), lambda: png_bytes(pixels, effort=5))


def write_shared(job: Job) -> Steps[None]:
    """Write the textures, and every shader and script, since the user's scenes may name any."""
    world, folder = job.source.world, job.folder
    folder.write_png("_scene_ripples.png", water.ripples())
    folder.write_png("_scene_white_water.png", white_water.white_water())
    if ground_style(world) == REALISTIC:
        sets = list[TextureSet]()
        for surface in surfaces_of(world).values():
            yield Progress("Writing textures", len(sets) / len(SURFACES))
            sets.append(job.source.textures(surface) if surface.own else drawn_texture(surface))
        for name, pictures, bits in (
            ("colors", [each.color for each in sets], COLOR_BITS),
            ("normals", [each.normal for each in sets], NORMAL_BITS),
        ):
            folder.write(
                f"_scene_{_name_stack(job, name)}", _stacked(pictures, get_quality(job), bits)
            )
        folder.write_png("_scene_noise.png", broad_noise())
    common = _constants(world) + "\n" + (_TEMPLATES / "common.gdshaderinc").read_text("utf-8")
    for path in sorted(_TEMPLATES.iterdir()):
        if path.suffix in (".gd", ".gdshader"):
            text = path.read_text("utf-8").replace('#include "common"\n', common)
            folder.write(f"_scene_{path.name}", text.encode())
