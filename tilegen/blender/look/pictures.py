"""Pictures that tilegen draws, as images packed into the file. Each is made once."""

from collections.abc import Callable

import bpy
from bpy.types import Image

from ...files.blender_images import rgba_of
from ...files.png import png_bytes
from ...look.coverings import Covering
from ...numerics.arrays import Array
from ...project.colors import linear_bytes, srgb_bytes
from ...surfaces.catalogue import Surface
from ...surfaces.chosen import texture_set
from ...surfaces.textures import TextureSet, broad_noise, forget_texture
from ...surfaces.water import ripples
from ...surfaces.white_water import white_water
from ..data.marks import find_first_marked
from ..data.record import PROPERTY

_encoded: dict[str, bytes] = {}
"""tilegen's own pictures, which never change, so that a new file need not draw them again.

They take 35 MB, and most sessions have one file. So each is empty until a second file needs it.
"""


def _read_packed(name: str, mark: str) -> Array | None:
    """Return what `ensure_image` was given, or None if the file holds no such image."""
    image = find_first_marked(bpy.data.images, name + mark)
    return linear_bytes(rgba_of(image)) if image and image.size[0] else None


def ensure_image(name: str, draw: Callable[[], Array], is_color: bool, mark: str = "") -> Image:
    """Return the image made earlier with this name and `mark`, or pack the bytes that are drawn.

    Its alpha is data, such as a height, and hides nothing.
    """
    if image := find_first_marked(bpy.data.images, name + mark):
        return image
    data = _encoded.get(name + mark) or png_bytes(draw(), effort=0)
    if not mark:
        _encoded[name] = data if name in _encoded else b""
    image = bpy.data.images.new(name, 1, 1, alpha=True)
    image.pack(data=data, data_len=len(data))
    image.source, image.filepath_raw, image.alpha_mode = "FILE", f"//{name}.png", "CHANNEL_PACKED"
    image.colorspace_settings.is_data = not is_color
    image[PROPERTY] = name + mark
    return image


def ensure_broad_noise() -> Image:
    return ensure_image("tilegen_broad_noise", broad_noise, False)


def ensure_ripples() -> Image:
    return ensure_image("tilegen_ripples", ripples, False)


def ensure_white_water() -> Image:
    return ensure_image("tilegen_white_water", white_water, True)


def ensure_covering(covering: Covering) -> Image:
    return ensure_image(covering.name, lambda: srgb_bytes(covering.picture()), True)


def _identify_surface(surface: Surface) -> tuple[str, str]:
    return f"tilegen_{surface.name}", surface.own.mark if surface.own else ""


def ensure_surface_images(surface: Surface) -> tuple[Image, Image]:
    """Return the images of a surface's `TextureSet`."""
    name, mark = _identify_surface(surface)
    is_drawn_now = not has_surface_images(surface)
    images = (
        ensure_image(f"{name}_color", lambda: texture_set(surface).color, True, mark),
        ensure_image(f"{name}_normal", lambda: texture_set(surface).normal, False, mark),
    )
    if is_drawn_now:
        forget_texture(surface)  # the images hold them now
    return images


def has_surface_images(surface: Surface) -> bool:
    """Return whether a surface's images can be had without drawing them."""
    name, mark = _identify_surface(surface)
    color = f"{name}_color{mark}"
    return bool(_encoded.get(color) or find_first_marked(bpy.data.images, color))


def read_packed_textures(surface: Surface) -> TextureSet:
    """Return the user's pictures as the material shows them, even if their folder is gone."""
    name, mark = _identify_surface(surface)
    color, normal = (_read_packed(f"{name}_{role}", mark) for role in TextureSet._fields)
    return texture_set(surface) if color is None or normal is None else TextureSet(color, normal)
