"""Pictures as the values that they store: full depth, no gamma."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .files import read_start
from .limits import MAX_PIXELS

SizeCheck = Callable[[int, int], None]
"""Raises for a (width, height) that is not wanted, before the pixels are fetched."""
ImageReader = Callable[[Path, SizeCheck], Array]
"""Gives (rows, columns, RGBA) from 0 to 65535, north row first."""

FULL_SCALE = 65535
_SIGNATURES = {b"\x89PNG": "PNG", b"BM": "BMP", b"\xff\xd8\xff": "JPEG"}
# Pillow keeps only the high bytes of 16-bit colour. Decoding again this way gives the low ones.
_LOW_BYTES = {
    "RGB;16B": ("RGB;16L", [0, 1, 2, 3]),
    "RGBA;16B": ("RGBA;16L", [0, 1, 2, 3]),
    "LA;16B": ("RGBA", [1, 1, 1, 3]),
}


def unreadable(path: Path) -> InputError:
    return InputError(
        f"{path}: this is not a PNG, BMP, TGA or JPEG picture, or it is damaged. "
        "Save it again as a PNG."
    )


def _file_format(path: Path) -> str:
    start = read_start(path, 4)
    for signature, name in _SIGNATURES.items():
        if start.startswith(signature):
            return name
    if path.suffix.lower() == ".tga":  # TGA has no signature
        return "TGA"
    raise unreadable(path)


def _pixels(image: Any, path: Path) -> Array:
    from PIL import Image

    if image.mode.startswith("I"):
        grey = np.asarray(image).astype(np.uint16)
        alpha = np.where(grey == image.info.get("transparency", -1), 0, FULL_SCALE)
        return np.stack([grey, grey, grey, alpha.astype(np.uint16)], axis=-1)
    layout = image.tile[0][3] if image.format == "PNG" else None
    high = np.asarray(image.convert("RGBA")).astype(np.uint16)
    if layout not in _LOW_BYTES:
        return high * 257
    low_layout, channels = _LOW_BYTES[layout]
    again: Any
    with Image.open(path, formats=["PNG"]) as again:
        tile = again.tile[0]
        # A plain tuple in older Pillows, a named one in newer.
        again.tile = [getattr(tile, "_make", tuple)((*tile[:3], low_layout))]
        low = np.asarray(again.convert("RGBA"))[..., channels]
    return high * 256 + low


def read_with_pillow(path: Path, check_size: SizeCheck) -> Array:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path, formats=[_file_format(path)]) as image:
                check_size(*image.size)
                return _pixels(image, path)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(
            f"{path}: pictures can have {MAX_PIXELS:,} pixels at most. Scale it down."
        ) from None
    except (OSError, SyntaxError, ValueError, IndexError):
        raise unreadable(path) from None


def read_image(path: Path, reader: ImageReader, check_size: SizeCheck | None = None) -> Array:
    """(rows, columns, RGBA) from 0 to 65535, north row first."""

    def check(width: int, height: int) -> None:
        if check_size:
            check_size(width, height)
        if width * height > MAX_PIXELS:
            raise InputError(
                f"{path}: {width} x {height} is over the limit of {MAX_PIXELS:,} pixels. "
                "Scale it down."
            )

    _file_format(path)
    return reader(path, check)


def first_pixel(mask: Array) -> str:
    y, x = np.argwhere(mask)[0]
    return f"pixel ({x}, {y})"


def require_painted(pixels: Array, path: Path) -> None:
    """The colour under a transparent pixel is an accident, so it must not be read."""
    if (clear := pixels[..., 3] == 0).any():
        raise InputError(
            f"{path}: {first_pixel(clear)} is transparent ({clear.sum()} in all). "
            "Paint every pixel, or flatten the picture."
        )


def grey_levels(pixels: Array, path: Path) -> Array:
    """Grey from 0 to 1. A tint of a few steps, as JPEG leaves, is averaged away."""
    rgb = pixels[..., :3]
    if (coloured := rgb.max(axis=-1) - rgb.min(axis=-1) > 8 * 257).any():
        raise InputError(
            f"{path}: {first_pixel(coloured)} is coloured, but a height map is grey. "
            "Convert it to greyscale, or check that it is not the terrain map."
        )
    return rgb.sum(axis=-1, dtype=np.float64) / (3 * FULL_SCALE)
