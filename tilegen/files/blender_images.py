"""Pixels into and out of Blender's images, which also stand in for a missing OpenImageIO."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..numerics.arrays import Array


def as_stored(image: Any) -> None:
    """Make Blender give an image's values as the file stores them.

    Otherwise 16-bit values are gamma-converted and multiplied by their alpha.
    """
    image.colorspace_settings.is_data = True
    image.alpha_mode = "CHANNEL_PACKED"


def rgba_of(image: Any) -> Array:
    """Return an image as RGBA floats, north row first. Raise ValueError if it has no pixels."""
    columns, rows = image.size
    if not columns * rows or image.channels != 4:
        raise ValueError("Blender could not read the picture")
    pixels = np.empty((rows, columns, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels[::-1]


@contextmanager
def _scratch_data() -> Iterator[Any]:
    """Yield data apart from the open file's, where a removal would make Blender scatter again."""
    import bpy  # only now: the core needs none where there is OpenImageIO

    with bpy.data.temp_data() as data:
        # Blender 4 counts one reference too few to it, and would free it twice.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(data))
        yield data


def load(path: Path) -> Array:
    """Return a picture's file as `rgba_of` does."""
    with _scratch_data() as data:
        try:
            image = data.images.load(str(path.absolute()))
        except RuntimeError as error:
            raise ValueError(error) from None
        if image.is_float:  # bytes come as they are, and while a panel draws nothing may be set
            as_stored(image)
        return rgba_of(image)


def save(pixels: Array, path: Path, effort: int) -> None:
    """Write (rows, columns, 1, 3 or 4) as a PNG, or floats as an EXR."""
    (rows, columns, channels), is_exr = pixels.shape, pixels.dtype.kind == "f"
    rgba = np.ones((rows, columns, 4), np.float32)
    shares = pixels if is_exr else pixels / np.float32(np.iinfo(pixels.dtype).max)
    rgba[::-1, :, : max(channels, 3)] = shares
    if pixels.itemsize == 2 and channels == 4:  # Blender will divide the colour by its alpha
        rgba[..., :3] *= np.where(rgba[..., 3:], rgba[..., 3:], 1)
    with _scratch_data() as data:
        kind = {"alpha": True, "float_buffer": pixels.itemsize > 1, "is_data": True}
        image = data.images.new("picture", columns, rows, **kind)
        image.pixels.foreach_set(rgba.ravel())
        scene = data.scenes.new("picture")  # only a render's settings can ask for grey
        output = scene.render.image_settings
        output.file_format = "OPEN_EXR" if is_exr else "PNG"
        output.color_mode = {1: "BW", 3: "RGB", 4: "RGBA"}[channels]
        output.color_depth = str(8 * pixels.itemsize)
        output.exr_codec, output.compression = "ZIP", min(12 * effort, 100)
        try:
            image.save_render(str(path), scene=scene)
        except RuntimeError as error:
            raise OSError(str(error).strip()) from None
