"""Telling what a map file is, by its content where it can be, and decoding it."""

import lzma
import re
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...files.limits import MAX_PIXELS, MAX_REDUCED_PIXELS, MAX_SIDE
from ...files.text import read_start
from ...project.settings import Settings
from .gis import format_name, parts_of, read_gis
from .image import read_picture
from .netpbm import read_netpbm
from .raster import Raster, SizeCheck, damaged
from .raw import RAW_SUFFIXES, read_hgt, read_raw
from .shrinking import HIGH_MARK, USUAL_MARKS, Marks, add_marks, shrink, step_for
from .sidecars import read_no_data_beside, with_sidecars
from .text_grid import is_esri, read_text_grid
from .tiff import read_tiff

_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "EXR": rb"\x76\x2f\x31\x01",
    "PGM": rb"P[2356]\s",
}
_OTHERS = {
    "a zip archive. Unpack it first": rb"PK\x03\x04|\x1f\x8b",
    "a Git LFS pointer. Fetch the file itself with git lfs pull": rb"version https://git-lfs",
    "a picture format that tilegen does not read. Save it as a PNG": (
        rb"GIF8|8BPS|gimp xcf|RIFF.{4}WEBP|DDS |#\?RADIANCE|P[147fF]\s|.{4}ftyp"
    ),
}
_BY_SUFFIX = {".tga": "TGA", ".hgt": "HGT"} | dict.fromkeys(RAW_SUFFIXES, "RAW")
_PICTURE_SUFFIXES = (".png", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff", ".exr", ".pgm", ".ppm")
_MALFORMED = (
    struct.error,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    LookupError,
    ValueError,
    OverflowError,
)


def file_format(path: Path) -> str:
    """Return the name of the file's format, such as "PNG", or "text" if it is nothing else.

    Raise InputError for a format that is recognised but not read.
    """
    starts, suffix = [read_start(each, 32) for each in parts_of(path)], path.suffix.lower()
    if len(starts) > 1:
        return "GIS"
    start = starts[0]
    if _BY_SUFFIX.get(suffix) in ("RAW", "HGT") and not start.startswith(b"\x89PNG"):
        return _BY_SUFFIX[suffix]  # bare samples can look like any short signature
    for name, pattern in _SIGNATURES.items():
        if re.match(pattern, start, re.DOTALL):
            return name
    if format_name(path) and not is_esri(start.decode("latin-1")):
        return "GIS"
    for what, pattern in _OTHERS.items():
        if re.match(pattern, start, re.DOTALL):
            raise InputError(f"{path}: this is {what}.")
    if suffix in _PICTURE_SUFFIXES:
        raise damaged(path, "picture", "it does not begin like one")
    return _BY_SUFFIX.get(suffix, "text")


def limited(path: Path, check_size: SizeCheck | None, settings: Settings) -> SizeCheck:
    """Return a size check that enforces the limits on pixels, and calls `check_size`."""
    most = MAX_REDUCED_PIXELS if settings.tiles and not settings.direct else MAX_PIXELS

    def check(width: int, height: int) -> None:
        if min(width, height) < 1:
            raise damaged(path, "map", "it has no pixels")
        can_be_reduced = width * height <= MAX_REDUCED_PIXELS and max(width, height) <= MAX_SIDE
        if can_be_reduced and check_size and not (settings.direct and width * height > most):
            check_size(width, height)
        if width * height > most or not can_be_reduced:
            limit = most if can_be_reduced or settings.direct else MAX_REDUCED_PIXELS
            other = " With maps.tiles and no direct mode, a map may be this large."
            raise InputError(
                f"{path}: {width} x {height} is over the limit of {limit:,} pixels and "
                f"{MAX_SIDE:,} a side. Scale it down, or crop it.{other * can_be_reduced}"
            )

    return check


def _decode(path: Path, kind: str, check: SizeCheck, settings: Settings, marks: Marks) -> Raster:
    if kind == "GIS":
        what = format_name(path) if len(parts_of(path)) == 1 else None
        return read_gis(path, check, what or "more than one file as a map", marks)
    if kind == "TIFF":
        return read_tiff(path, check, marks)
    if read := {"PGM": read_netpbm, "HGT": read_hgt}.get(kind):
        return _shrink_whole(read(path, check), marks)
    if kind == "RAW":
        return _shrink_whole(read_raw(path, check, settings), marks)
    return read_picture(path, check, kind, marks)


def _shrink_whole(raster: Raster, marks: Marks) -> Raster:
    if step_for(*raster.pixels) == 1:
        return raster
    values = shrink([raster.values], raster.pixels, add_marks(marks, raster.no_data))
    return replace(raster, values=values, size=raster.pixels)


def _list_marks(path: Path, settings: Settings) -> Marks:
    widened = settings.no_data and settings.no_data * 257
    stated = settings.no_data, widened, read_no_data_beside(parts_of(path)[0])
    return add_marks((*USUAL_MARKS, HIGH_MARK), *stated)


def read_raster(
    path: Path,
    settings: Settings,
    check_size: SizeCheck | None = None,
    text: str | None = None,
    is_types: bool = False,
) -> Raster:
    """Decode a map file of any supported format, or the unsaved `text` that stands in for it.

    A malformed one raises InputError. The pixels of a map that `is_types` are never averaged.
    """
    kind = file_format(path) if text is None else "text"
    try:
        with np.errstate(invalid="ignore", over="ignore"):  # floats in a file may be anything
            check = limited(path, check_size, settings)
            marks = None if is_types else _list_marks(path, settings)
            if kind == "text":
                raster = _shrink_whole(read_text_grid(path, check, text), marks)
            else:
                raster = _decode(path, kind, check, settings, marks)
            return raster if kind == "GIS" else with_sidecars(raster, path)
    except InputError:
        raise
    except _MALFORMED:
        raise damaged(path, kind) from None
