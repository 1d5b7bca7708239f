"""The .import files that tell Godot how to read an export. It rewrites them, so we offer them."""

import re
from pathlib import PurePath

from ...project.export_settings import GODOT_TARGETS
from ..folder import IMPORT
from ..job import Job
from .godot_text import assignments

STACK = "_stack{}.png"
"""Ends the name of a picture that holds so many layers of a texture array, top to bottom."""
COVER, NUMBERS = "_cover.png", "_surfaces.png"
"""End the names of those that scripts read."""
PACKED = "_packed"
"""Marks a stack that is compressed on the graphics card. Another name gets another .import."""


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
    if re.search(rf"_scene_c\d+_r\d+({COVER}|{NUMBERS})$", name):
        return "image", {}
    if stack := re.search(
        rf"_scene_(?:colors|normals|horizon|c\d+_r\d+)({PACKED})?{STACK.format('([0-9]+)')}$", name
    ):
        return "2d_array_texture", lossless | {
            "compress/mode": 2 if stack[1] else 0,
            "slices/horizontal": 1,
            "slices/vertical": int(stack[2]),
        }
    if suffix in (".png", ".exr"):  # alpha holds data, so the colour under it must stay
        return "texture", lossless | {"process/fix_alpha_border": False, "detect_3d/compress_to": 0}
    return None


def write_imports(job: Job) -> None:
    """Offer one for each file that is staged so far, if the target is one for Godot."""
    for name in list(job.folder.staged) if job.settings.target in GODOT_TARGETS else ():
        if found := _options(name):
            text = f'[remap]\n\nimporter="{found[0]}"\n\n[params]\n\n{assignments(found[1])}'
            job.folder.offer(name + IMPORT, text.replace(" = ", "=").encode())
