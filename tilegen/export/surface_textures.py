"""The surfaces' textures, packed as each engine's terrain wants them."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..files.png import png_bytes
from ..numerics.arrays import Array
from ..numerics.filters import bilinear
from ..steps import Progress, Steps
from ..surfaces.catalogue import Surface
from ..surfaces.chosen import surfaces_of
from ..surfaces.patterns import SIDE
from ..surfaces.textures import TextureSet, drawn_texture
from .job import Job, typed

Packing = Callable[[TextureSet], dict[str, Array]]
_FILE_WORDS = {"color": "albedo", "normal": "nrm"}
"""Scripts find the terrain's own pictures by the endings _color and _normal."""


def _for_unity(own: TextureSet) -> dict[str, Array]:
    """Pack smoothness twice: the built-in pipeline reads the colour's alpha, others the mask."""
    height, smooth = own.color[..., 3], 255 - own.normal[..., 3]
    return {
        "color": np.dstack([own.color[..., :3], smooth]),
        "normal": own.normal[..., :3],
        "mask": np.dstack([0 * height, 0 * height + 255, height, smooth]),
    }


def _for_unreal(own: TextureSet) -> dict[str, Array]:
    """Turn green downwards, and set roughness apart, since normal maps lose their alpha."""
    red, green, blue, rough = np.moveaxis(own.normal, -1, 0)
    return {"color": own.color, "normal": np.dstack([red, 255 - green, blue]), "roughness": rough}


_PACKINGS: dict[str, tuple[Packing, str]] = {
    "unity": (_for_unity, "albedo (Diffuse), nrm (Texture Type Normal map), mask (sRGB off)"),
    "unreal": (_for_unreal, "albedo (height as alpha), nrm (green down), roughness (sRGB off)"),
}
_USUAL = TextureSet._asdict, "albedo (height as alpha), nrm (green up, roughness as alpha)"


def _enlarged(picture: Array, side: int) -> Array:
    if len(picture) == side:
        return picture
    at = (np.arange(side) + 0.5) * len(picture) / side + 0.5
    wrapped = np.pad(picture, ((1, 1), (1, 1), (0, 0)), "wrap").astype(np.float32)
    return (bilinear(wrapped, at, at) + 0.5).astype(np.uint8)


def _encoded(own: TextureSet, packing: Packing, side: int) -> dict[str, bytes]:
    own = TextureSet(*(_enlarged(each, side or len(each)) for each in own))
    # Noise barely compresses, so more effort would only take time.
    return {role: png_bytes(each, effort=1) for role, each in packing(own).items()}


@cache
def _drawn(surface: Surface, packing: Packing, side: int) -> dict[str, bytes]:
    return _encoded(drawn_texture(surface), packing, side)


def write_surface_textures(job: Job) -> Steps[None]:
    """List each surface's size and textures in the manifest's `surfaces`, and write those, once.

    A region only names them, since its index holds them for all.
    """
    source, target = job.source, job.settings.target
    if source.world.direct or "surfaces" in job.manifest:
        return
    surfaces, (packing, _) = surfaces_of(source.world), _PACKINGS.get(target, _USUAL)
    own = {k: source.textures(v) for k, v in surfaces.items() if v.own and not source.models_stem}
    # Terrain3D stacks them in arrays, and so needs one size.
    side = max([SIDE, *(len(each.color) for each in own.values())]) if target == "terrain3d" else 0
    roles = packing(TextureSet(*np.zeros((2, 1, 1, 4), np.uint8)))
    stem, listed = job.shared_stem, {}
    for done, (name, surface) in enumerate(surfaces.items()):
        endings = {role: f"_texture_{name}_{_FILE_WORDS.get(role, role)}.png" for role in roles}
        listed[name] = {"size": surface.size} | {role: stem + e for role, e in endings.items()}
        if not source.models_stem:
            yield Progress("Writing textures", done / len(surfaces))
            if name in own:
                files = _encoded(own[name], packing, side)
            else:
                files = _drawn(surface, packing, 0 if side == SIDE else side)
            for role, data in files.items():
                job.folder.write(endings[role], data)
    job.manifest["surfaces"] = listed


def texture_instructions(job: Job) -> list[str]:
    if not (listed := job.manifest.get("surfaces")):
        return []
    return [
        "",
        f"Each surface's textures are {job.shared_stem}_texture_SURFACE_...:",
        f"{_PACKINGS.get(job.settings.target, _USUAL)[1]}. They repeat after these metres:",
        "  " + ", ".join(f"{name} {typed(each['size'])}" for name, each in listed.items()),
    ]
