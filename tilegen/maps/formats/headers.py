"""The little that must be read of a picture's file because a library does not tell it.

Blender tells nothing before it has decoded the whole picture, which may be far too large.
"""

import re
import struct
from pathlib import Path

from ...files.text import read_start
from .raster import damaged

_LONGEST_HEADER = 2**22
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def _jpeg_size(head: bytes) -> tuple[int, ...]:
    at = 2
    while head[at + 1] not in _JPEG_FRAMES:
        at += 1 if head[at + 1] == 0xFF else 2 + int.from_bytes(head[at + 2 : at + 4])
    return struct.unpack_from(">HH", head, at + 5)[::-1]


def picture_size(path: Path, kind: str) -> tuple[int, int]:
    """Return the stored width and height of a PNG, TGA, JPEG, BMP or EXR."""
    head = read_start(path, _LONGEST_HEADER)
    try:
        if kind == "EXR":
            at = head.index(b"dataWindow\0box2i\0") + 21
            left, top, right, bottom = struct.unpack_from("<4i", head, at)
            return right - left + 1, bottom - top + 1
        bmp = "<18xHH" if head[14] == 12 else "<18xii"
        layout = {"PNG": ">16xII", "TGA": "<12xHH", "BMP": bmp}.get(kind)
        width, height = struct.unpack_from(layout, head) if layout else _jpeg_size(head)
    except (struct.error, IndexError, ValueError):
        raise damaged(path, kind) from None
    return width, abs(height)  # a BMP's is negative if its top row comes first


def jpeg_orientation(path: Path) -> int:
    """Return a JPEG's EXIF orientation."""
    exif = re.search(rb"(?s)\xff\xe1(..)Exif\0\0(.)", head := read_start(path, _LONGEST_HEADER))
    if not exif:
        return 1
    order, end = "<" if exif[2] == b"I" else ">", exif.start(1) + int.from_bytes(exif[1])
    at = head.find(struct.pack(f"{order}HHI", 274, 3, 1), exif.end(), end)
    return struct.unpack_from(f"{order}H", head, at + 8)[0] if at > 0 else 1


def exr_channels(file: bytes) -> dict[str, int]:
    """Return where in an EXR the name of each channel stands."""
    at, found = file.index(b"channels\0chlist\0") + 20, {}
    while (end := file.index(0, at)) > at:
        found[file[at:end].decode("latin-1")], at = at, end + 17
    return found


def is_lossy_exr(path: Path) -> bool:
    """Return whether an EXR's compression is PXR24, B44 or DWA."""
    pattern = rb"compression\0\x01\0\0\0[\x05-\x09]"
    return bool(re.search(pattern, read_start(path, _LONGEST_HEADER)))
