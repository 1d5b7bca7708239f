"""The BMPs that the libraries misread: those with bit masks, 16 bits, or a palette they never use.

Pillow rounds 16 bits wrongly and knows few masks. OpenImageIO and Blender ignore the masks of 32
bits, and refuse the spare palette.
"""

import struct
from pathlib import Path

import numpy as np

from ...numerics.arrays import Array
from .raster import SizeCheck, read_span
from .shrinking import Marks, list_bands, shrink


def _widened(values: Array, bits: int) -> Array:
    """Scale a channel to 16 bits. One of under 8 has its bits repeated first, as viewers do."""
    if bits >= 8:
        return np.rint(values * (65535 / (2**bits - 1)))
    repeated = values * sum(1 << shift for shift in range(0, 8 * bits, bits))
    return 257 * (repeated >> 8 * bits - 8)


def _unmask(parts: Array, masks: tuple[int, ...]) -> Array:
    """Return the RGBA of pixels that are given as their bytes."""
    words = parts @ (256 ** np.arange(parts.shape[2], dtype=np.int64))
    pixels = np.zeros((*words.shape, 4), np.uint16)
    for channel, mask in enumerate(masks):
        if mask:
            lowest = (mask & -mask).bit_length() - 1
            pixels[..., channel] = _widened((words & mask) >> lowest, mask.bit_length() - lowest)
    return pixels


def read_masked_bmp(
    path: Path, check_size: SizeCheck, marks: Marks
) -> tuple[Array, tuple[int, int]] | None:
    """Return such a BMP's 16-bit RGBA and its size, or None if a library can read the file."""
    if (fields := read_span(path, 10, 8))[4] < 40:  # the oldest header, which has no masks
        return None
    width, height, bits, packing, palette = struct.unpack("<ii2xHI12xI", read_span(path, 18, 32))
    if not (bits == 16 or (bits in (24, 32) and (packing or palette))):
        return None
    check_size(width, rows := abs(height))
    masks: tuple[int, ...] = (0x7C00, 0x3E0, 0x1F) if bits == 16 else (0xFF0000, 0xFF00, 0xFF)
    if packing:
        count = 4 if fields[4] >= 56 or packing == 6 else 3
        masks = struct.unpack(f"<{count}I", read_span(path, 54, 4 * count))
    start, stride = int.from_bytes(fields[:4], "little"), (width * bits + 31) // 32 * 4
    stored = np.frombuffer(read_span(path, start, stride * rows), np.uint8).reshape(rows, stride)
    parts = stored[:: -1 if height > 0 else 1, : width * bits // 8].reshape(rows, width, -1)
    bands = (_unmask(parts[top:end], masks) for top, end in list_bands(width, rows))
    return shrink(bands, (width, rows), marks), (width, rows)
