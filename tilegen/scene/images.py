"""Reading pictures in a Blender that has no Pillow."""

import importlib.util
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..maps.images import (
    FULL_SCALE,
    ImageReader,
    SizeCheck,
    read_with_pillow,
    unreadable,
)


def read_with_blender(path: Path, check_size: SizeCheck) -> Array:
    import bpy  # only here, so that `tilegen.build` needs none where there is Pillow

    try:
        image = bpy.data.images.load(str(path), check_existing=False)
    except RuntimeError:
        raise unreadable(path) from None
    try:
        # Otherwise 16-bit values are gamma-converted and multiplied by their alpha.
        image.colorspace_settings.is_data = True
        image.alpha_mode = "CHANNEL_PACKED"
        width, height = image.size
        if not width * height:
            raise unreadable(path)
        check_size(width, height)
        pixels = np.empty((height, width, image.channels), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    finally:
        bpy.data.images.remove(image)
    return np.rint(pixels[::-1] * FULL_SCALE).astype(np.uint16)


def image_reader() -> ImageReader:
    return read_with_pillow if importlib.util.find_spec("PIL") else read_with_blender
