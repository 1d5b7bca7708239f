"""What the pixels of a PNG, BMP, TGA, JPEG or EXR mean, once a library has decoded them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...numerics.arrays import Array
from .decoders import FULL_SCALE, Picture, decode
from .headers import is_lossy_exr, jpeg_orientation
from .masked_bmp import read_masked_bmp
from .raster import Raster, SizeCheck
from .shrinking import Marks


def upright(values: Array, orientation: int) -> Array:
    """Turn and flip pixels as viewers do for this TIFF or EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    return values[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]


def from_rgba(pixels: Array) -> Raster:
    """Make a raster of grey or RGB pixels, with their alpha unless that is opaque or unused."""
    pixels = pixels * np.uint16(257) if pixels.dtype == np.uint8 else pixels
    scale = FULL_SCALE if pixels.dtype == np.uint16 else None
    colors = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, axis=-1)
    alpha = pixels[..., -1]
    # Many programs leave an unused alpha channel at zero.
    opaque = pixels.shape[2] in (1, 3) or not alpha.any() or alpha.min() >= (scale or 1)
    shares = None if opaque else alpha / np.float32(scale or 1)
    return Raster(colors, scale, alpha=shares, is_widened=bool(scale))


def _from_exr(path: Path, picture: Picture) -> Raster:
    """Take the first layer that has red, green and blue, or else the likeliest single channel."""
    names = sorted(picture.channels)
    layers = sorted({name.rpartition(".")[0] for name in names})
    colors = ([f"{layer}.{each}".lstrip(".") for each in "RGB"] for layer in layers)
    likeliest = min(names, key=lambda name: (name not in ("Y", "R"), name == "A"))
    chosen = next((rgb for rgb in colors if set(rgb) <= set(names)), [likeliest])
    notes = []
    if others := [name for name in names if name not in chosen and name.rpartition(".")[2] != "A"]:
        notes.append(f"its {', '.join(chosen)} is read, and not its {', '.join(others[:5])}")
    if is_lossy_exr(path):
        notes.append("its compression has lost precision. Save it with ZIP")
    planes = dict(zip(picture.channels, np.moveaxis(picture.pixels, -1, 0), strict=True))
    alpha = planes["A"] if "A" in planes and chosen != ["A"] and planes["A"].any() else None
    values = np.stack([planes[name] for name in chosen], axis=-1).astype(np.float32, copy=False)
    return Raster(values, alpha=alpha, notes=tuple(notes))


def read_picture(path: Path, check_size: SizeCheck, kind: str, marks: Marks) -> Raster:
    """Decode a picture, after checking the size that its header gives."""
    if kind == "BMP" and (masked := read_masked_bmp(path, check_size, marks)):
        return replace(from_rgba(masked[0]), size=masked[1])
    orientation = jpeg_orientation(path) if kind == "JPEG" else 1

    def turned(width: int, height: int) -> tuple[int, int]:
        return (height, width) if orientation in (5, 6, 7, 8) else (width, height)

    picture = decode(path, kind, lambda *size: check_size(*turned(*size)), marks)
    if kind == "EXR":
        raster = _from_exr(path, picture)
    elif kind == "BMP":  # without masks, a fourth byte is padding
        raster = replace(from_rgba(picture.pixels), alpha=None)
    else:
        raster = from_rgba(upright(picture.pixels, orientation))
    return replace(raster, size=turned(*picture.size), lossy=kind in ("JPEG", "TIFF"))
