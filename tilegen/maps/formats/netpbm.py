"""PGM and PPM, which are bare numbers after a short header, as text or binary.

No library gives them back as they are, though they may be metres. Blender cannot read them, Pillow
and OpenImageIO stretch them to a white of 255 or 65535, and the latter overflows in doing so.
"""

import re
from pathlib import Path

import numpy as np

from ...files.limits import MAX_GRID_BYTES
from ...files.text import read_start, read_text
from .raster import Raster, SizeCheck, damaged, read_span
from .text_grid import numbers

_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_HEADER = re.compile(rb"P([2356])" + (_GAP + rb"(\d{1,9})") * 3 + rb"\s")


def read_netpbm(path: Path, check_size: SizeCheck) -> Raster:
    header = _HEADER.match(read_start(path, 4096))
    if not header or not 0 < int(header[4]) < 2**16:
        raise damaged(path, "PGM", "its header")
    kind, width, height, white = map(int, header.groups())
    check_size(width, height)
    shape = (height, width, 3 if kind in (3, 6) else 1)
    count = height * width * shape[2]
    if kind < 5:
        words = re.sub(r"#.*", "", read_text(path, MAX_GRID_BYTES))
        values = numbers(words.lstrip()[2:], path)[3:]
    else:
        sample = np.dtype("u1" if white < 256 else ">u2")
        # One white space ends the header, but Windows may have made two of it.
        spare = path.stat().st_size - header.end() - count * sample.itemsize
        start = header.end() + (spare == 1 and header[0].endswith(b"\r"))
        values = np.frombuffer(read_span(path, start, count * sample.itemsize), sample)
    if len(values) != count or not 0 <= values.min() <= values.max() <= white:
        raise damaged(path, "PGM", f"it should hold {count:,} values from 0 to {white}")
    return Raster(values.reshape(shape), white)
