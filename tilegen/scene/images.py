"""Reading maps through Blender: those that are not saved yet, and all if it has no Pillow."""

import importlib.util
import os
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maps.files import read_text
from ..maps.images import (
    FULL_SCALE,
    ImageReader,
    SizeCheck,
    read_with_pillow,
    unreadable,
)
from ..maps.painted import Readers
from ..surface.paint import srgb


def _pixels(image: Any, path: Path, check_size: SizeCheck) -> Array:
    width, height = image.size
    if not width * height:
        raise unreadable(path)
    check_size(width, height)
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if image.is_float and not image.colorspace_settings.is_data:
        pixels[..., :3] = srgb(pixels[..., :3])  # as it will be saved
    return np.rint(np.clip(pixels[::-1], 0, 1) * FULL_SCALE).astype(np.uint16)


def read_with_blender(path: Path, check_size: SizeCheck) -> Array:
    import bpy  # only here, so that `tilegen.build` needs none where there is Pillow

    try:
        image = bpy.data.images.load(str(path), check_existing=False)
    except RuntimeError:
        raise unreadable(path) from None
    try:
        as_stored(image)
        return _pixels(image, path, check_size)
    finally:
        bpy.data.images.remove(image)


def as_stored(image: Any) -> None:
    """Otherwise 16-bit values are gamma-converted and multiplied by their alpha."""
    image.colorspace_settings.is_data = True
    image.alpha_mode = "CHANNEL_PACKED"


def image_reader() -> ImageReader:
    return read_with_pillow if importlib.util.find_spec("PIL") else read_with_blender


def opened(kind: str, path: Path) -> list[Any]:
    """The "images" or "texts" in this Blender that come from the file."""
    import bpy

    def file_of(data: Any) -> str:
        return os.path.realpath(bpy.path.abspath(data.filepath, library=data.library))

    wanted = os.path.realpath(path)
    return [each for each in getattr(bpy.data, kind) if each.filepath and file_of(each) == wanted]


def unsaved_image(path: Path) -> Any:
    return next(
        (each for each in opened("images", path) if each.is_dirty or each.packed_file), None
    )


def unsaved_text(path: Path) -> Any:
    return next((each for each in opened("texts", path) if each.is_dirty), None)


def _read_image(path: Path, check_size: SizeCheck) -> Array:
    image = unsaved_image(path)
    return _pixels(image, path, check_size) if image else image_reader()(path, check_size)


def _read_text(path: Path) -> str:
    text = unsaved_text(path)
    if text and text.is_modified:
        raise InputError(
            f"{path}: it was changed both in Blender's Text Editor and outside. "
            "There, choose Text > Save or Text > Reload."
        )
    return text.as_string().removeprefix("\ufeff") if text else read_text(path)


def readers() -> Readers:
    return Readers(_read_image, _read_text)
