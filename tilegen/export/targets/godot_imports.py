"""The .import files that tell Godot how to read an export. It rewrites them, so we offer them."""

import re
from pathlib import PurePath

from ..folder import IMPORT
from ..job import Job
from .godot_text import assignments

STACK = "_stack{}.png"
"""Ends the name of a picture that holds so many layers of a texture array, top to bottom."""
COVER = "_cover.png"
"""Ends the name of one that scripts read."""


def _options(name: str) -> tuple[str, dict[str, object]] | None:
    suffix = PurePath(name).suffix
    if suffix == ".glb":
        # Godot's own levels of detail ignore UVs, which hold the water's depth, and its compression
        # moves the vertices of a large mesh by centimetres.
        return "scene", {
            "meshes/generate_lods": False,
            "meshes/force_disable_compression": True,
            "meshes/ensure_tangents": False,
        }
    if suffix in (".csv", ".r32"):  # a list is no table of translations, and a game needs both
        return "keep", {}
    lossless: dict[str, object] = {"compress/mode": 0, "mipmaps/generate": suffix == ".png"}
    if re.search(rf"_scene_c\d+_r\d+{COVER}$", name):
        return "image", {}
    if stack := re.search(
        rf"_scene_(?:colors|normals|horizon|c\d+_r\d+){STACK.format('([0-9]+)')}$", name
    ):
        return "2d_array_texture", lossless | {
            "slices/horizontal": 1,
            "slices/vertical": int(stack[1]),
        }
    if suffix in (".png", ".exr"):  # alpha holds data, so the colour under it must stay
        return "texture", lossless | {"process/fix_alpha_border": False, "detect_3d/compress_to": 0}
    return None


def write_imports(job: Job) -> None:
    """Offer one for each file that is staged so far, if the target is one for Godot."""
    for name in list(job.folder.staged) if job.settings.target in ("gltf", "godot") else ():
        if found := _options(name):
            text = f'[remap]\n\nimporter="{found[0]}"\n\n[params]\n\n{assignments(found[1])}'
            job.folder.offer(name + IMPORT, text.replace(" = ", "=").encode())
