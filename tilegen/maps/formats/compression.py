"""Unpacking the blocks of TIFF files, never past the size that is expected."""

import lzma
import zlib

import numpy as np

from ...numerics.arrays import Array

_CLEAR, _END, _FIRST_ENTRY = 256, 257, 258
# After a clear code, TIFF's LZW codes widen at fixed counts, so all can be cut out at once.
_WIDTHS = np.repeat([9, 10, 11, 12], [254, 512, 1024, 2306])
_STARTS = np.cumsum(_WIDTHS) - _WIDTHS


def inflate(data: bytes, size: int) -> bytes:
    return zlib.decompressobj().decompress(data, size)


def unxz(data: bytes, size: int) -> bytes:
    return lzma.LZMADecompressor(memlimit=2**28).decompress(data, size)


def unrun(data: bytes, size: int) -> bytes:
    """Decode TIFF's PackBits."""
    out, position = bytearray(), 0
    while position < len(data) and len(out) < size:
        count = data[position] - 256 * (data[position] > 127)
        if count >= 0:
            out += data[position + 1 : position + count + 2]
            position += count + 2
        elif count == -128:
            position += 1
        else:
            out += data[position + 1 : position + 2] * (abs(count) + 1)
            position += 2
    return bytes(out[:size])


def _roots(parent: Array) -> tuple[Array, Array]:
    """Return where each chain of pointers ends, and its length, by pointer doubling."""
    steps = (parent != np.arange(len(parent))).astype(np.intp)
    while ((further := parent[parent]) != parent).any():
        steps += steps[parent]
        parent = further
    return parent, steps


def _expand(codes: Array) -> bytes:
    """Decode the LZW codes between two clear codes.

    Entry n is code n's output and one byte more, so every byte is a literal or a copy of an earlier
    one, and all can be resolved at once.
    """
    index, literal = np.arange(len(codes)), codes < _CLEAR
    source = np.where(literal, index, codes - _FIRST_ENTRY)
    if (source[~literal] >= index[~literal]).any():
        raise ValueError("an LZW code is used before it is made")
    lengths = _roots(source)[1] + 1
    starts = np.cumsum(lengths) - lengths
    copied_from = np.arange(lengths.sum()) + np.repeat(starts[source] - starts, lengths)
    return np.repeat(codes, lengths)[_roots(copied_from)[0]].astype(np.uint8).tobytes()


def unlzw(data: bytes, size: int) -> bytes:
    """Decode TIFF's LZW, whose codes have 9 to 12 bits, most significant first."""
    padded = np.frombuffer(data + bytes(3), np.uint8).astype(np.int32)
    out, bit = bytearray(), 0
    while True:
        starts = bit + _STARTS
        count = int(np.searchsorted(starts + _WIDTHS, 8 * len(data), side="right"))
        starts, widths = starts[:count], _WIDTHS[:count]
        at = starts >> 3
        window = padded[at] << 16 | padded[at + 1] << 8 | padded[at + 2]
        codes = window >> (24 - widths - (starts & 7)) & (1 << widths) - 1
        stops = np.flatnonzero((codes == _CLEAR) | (codes == _END))
        out += _expand(codes[: stops[0]] if len(stops) else codes)
        if not len(stops) or codes[stops[0]] == _END or len(out) >= size or (bit and not stops[0]):
            break
        bit = int(starts[stops[0]] + widths[stops[0]])
    return bytes(out[:size])
