"""Bringing a map of too many pixels down to about `MAX_PIXELS`, a band of rows at a time.

Each square of pixels becomes one. Of heights that is their mean, so that a narrow peak counts
wherever it lies. Where a mean would be no height, it is the square's first pixel: in a map of
types, beside missing data, and in colours whose channels do not vary alike, as packed heights do.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

from ...files.limits import MAX_METRES, MAX_PIXELS
from ...numerics.arrays import Array

Marks = tuple[float, ...] | None
"""The values that may stand for missing heights, or None for a map that is not of heights."""
USUAL_MARKS = (-32768, -32767, -9999, -99999, -(2**31), -(2**31) + 1)
HIGH_MARK = 32767
_BAND_PIXELS = 2**21


def step_for(width: int, height: int) -> int:
    """Return the side of the squares of pixels that each become one."""
    return math.ceil(math.sqrt(width * height / MAX_PIXELS))


def add_marks(marks: Marks, *more: float | None) -> Marks:
    return None if marks is None else (*marks, *(each for each in more if each is not None))


def list_bands(width: int, height: int) -> list[tuple[int, int]]:
    """Return the first row and the end of bands that are small enough to work on."""
    rows = _BAND_PIXELS // width + 1
    return [(top, min(top + rows, height)) for top in range(0, height, rows)]


def _shrink_band(band: Array, step: int, marks: Marks) -> Array:
    first = band[::step, ::step]
    if marks is None:
        return first.copy()
    band = np.pad(band, [*((0, -count % step) for count in band.shape[:2]), (0, 0)], "edge")
    low, high = first.copy(), first.copy()
    total = np.zeros(first.shape, np.float32 if band.itemsize < 3 else float)
    for down, across in product(range(step), repeat=2):
        total += (part := band[down::step, across::step])
        np.minimum(low, part, out=low)
        np.maximum(high, part, out=high)
    is_sound = high.astype(total.dtype) - low <= (np.inf if band.dtype.kind == "u" else MAX_METRES)
    # A mark lies beyond the heights around it, or else does no harm among them.
    for end in (low, high):
        is_sound &= ~np.isin(end.astype(np.float32), np.array(marks, np.float32))
    if band.shape[2] > 1:
        varies = low != high
        is_sound &= ~varies | (total == np.where(varies, total, -np.inf).max(axis=2, keepdims=True))
    mean = total / step**2 if band.dtype.kind == "f" else np.rint(total / step**2)
    return np.where(is_sound.all(axis=2, keepdims=True), mean.astype(band.dtype), first)


def _regroup(bands: Iterable[Array], step: int) -> Iterator[Array]:
    """Yield the same rows in small bands, all but the last a multiple of `step` high."""
    rest = None
    for band in bands:
        for top, end in list_bands(band.shape[1], len(band)):
            rows = band[top:end] if rest is None else np.concatenate([rest, band[top:end]])
            whole, rest = np.split(rows, [len(rows) // step * step])
            yield whole
    yield from () if rest is None else [rest]


def shrink(bands: Iterable[Array], size: tuple[int, int], marks: Marks) -> Array:
    """Return a map of this width and height, given as bands of (rows, columns, channels)."""
    if (step := step_for(*size)) == 1:
        return np.concatenate(list(bands))
    return np.concatenate([_shrink_band(e, step, marks) for e in _regroup(bands, step) if len(e)])
