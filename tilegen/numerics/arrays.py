"""Array types and the small helpers that every numpy layer shares.

Memory that is new from the system is slow. So long formulas run on strips that fit the processor's
cache, large maps are worked on in bands with narrow indices, and flow paths cover only the land.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .threads import map_threads, run_together

Array = NDArray[Any]
TileKey = tuple[int, int]
"""A tile's (column, row), counted from the north-west."""
Window = tuple[slice, slice]


CACHED_CELLS = 32_000
"""A few arrays of this size stay in the processor's cache."""
_STRIP_CELLS = 130_000
"""What a filter works on at once. On fewer, threads would spend their time waking one another."""
_BAND_CELLS = 270_000
"""Large enough that threads seldom wait for Python's lock, and small enough to reuse memory."""
_ZEROS, _ONES = np.zeros(2 * CACHED_CELLS, np.float32), np.ones(2 * CACHED_CELLS, np.float32)


def clamp_to_unit(values: Array) -> Array:
    """Clamp values to between 0 and 1 in place, and return them."""
    if values.dtype != np.float32 or values.ndim == 0:
        return values.clip(0, 1)
    # Before numpy 2, only a comparison with an array uses vector instructions.
    if values.size <= len(_ZEROS):
        zeros, ones = (each[: values.size].reshape(values.shape) for each in (_ZEROS, _ONES))
    elif values.shape[-1] <= len(_ZEROS):
        zeros, ones = _ZEROS[: values.shape[-1]], _ONES[: values.shape[-1]]
    else:
        return values.clip(0, 1, out=values)
    return np.minimum(np.maximum(values, zeros, out=values), ones, out=values)


def smoothstep(start: Any, end: Any, value: Array) -> Array:
    """Return 3t² - 2t³, where t runs from 0 at `start` to 1 at `end` and is clamped.

    `start` may be greater than `end`, which gives a falling step.
    """
    t = clamp_to_unit((value - start) / (end - start))
    easing = t * -2
    easing += 3
    t *= t
    t *= easing
    return t


def clamped(values: Array, low: Any, high: Any) -> Array:
    """Clamp like `np.clip`, which is slow when the limits are arrays."""
    result = np.maximum(values, low)
    return np.minimum(result, high, out=result)


def saturated(values: Array) -> Array:
    """Approximate `np.tanh` to within 0.005, at a third of its cost.

    It is s / sqrt(1 + s²), where s = x + 0.185 x³ stands in for sinh x.
    """
    values = values.clip(-1e3, 1e3)  # their sixth power must fit a float32
    sinh: Array = values * values
    sinh *= 0.185
    sinh += 1
    sinh *= values
    cosh: Array = sinh * sinh
    cosh += 1
    sinh /= np.sqrt(cosh, out=cosh)
    return sinh


def _rounding(a: Any, b: Any, knee: Any) -> Array:
    overlap = knee - np.minimum(np.abs(a - b), knee)
    overlap *= overlap
    overlap /= 4 * knee + 1e-20
    return overlap


def soft_min(a: Any, b: Any, knee: Any) -> Array:
    """Return a smooth minimum, min(a, b) - max(knee - |a - b|, 0)² / (4 knee).

    It is never above either value, and is exact where they differ by `knee` or more.
    """
    return np.minimum(a, b) - _rounding(a, b, knee)


def soft_max(a: Any, b: Any, knee: Any) -> Array:
    """Return a smooth maximum, the mirror image of `soft_min`."""
    return np.maximum(a, b) + _rounding(a, b, knee)


def strips(shape: tuple[int, ...], cells: int = CACHED_CELLS) -> list[slice]:
    """Split a grid's rows into slices of about `cells` cells.

    Long formulas run about twice as fast on strips that fit the cache as on the whole grid.
    """
    step = cells // shape[1] + 1
    return [slice(top, top + step) for top in range(0, shape[0], step)]


def for_strips(shape: tuple[int, ...], work: Callable[[slice], None], least: int = 0) -> None:
    """Call `work` on strips of at least so many rows, on every core. Their size must not matter."""
    cells = max(_STRIP_CELLS, least * shape[1])
    run_together(shape[0] * shape[1] // 3, *(partial(work, rows) for rows in strips(shape, cells)))


def list_bands(shape: tuple[int, ...]) -> list[slice]:
    """Split a grid's rows into even bands, each enough work for a thread."""
    step = -(-shape[0] // max(round(shape[0] * shape[1] / _BAND_CELLS), 1))
    return [slice(top, top + step) for top in range(0, shape[0], step)]


def in_bands(shape: tuple[int, ...], work: Callable[[slice], Sequence[Array]]) -> Sequence[Array]:
    """Call `work` on bands of rows and join the grids it returns. It runs on every core."""
    if len(bands := list_bands(shape)) == 1:
        return work(bands[0])
    # Made here, since what lasts would keep another thread's heap from being given back.
    whole = [np.empty(shape, row.dtype) for row in work(slice(0, 1))]

    def fill_band(rows: slice) -> None:
        for grid, part in zip(whole, work(rows), strict=True):
            grid[rows] = part

    map_threads(fill_band, bands)
    return whole


def flattened(*values: ArrayLike) -> tuple[tuple[int, ...], list[Array]]:
    """Broadcast the values together, and return that shape and each as a flat float array."""
    arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in values))
    return arrays[0].shape, [each.ravel() for each in arrays]


def transformed(matrix: Array, points: Array) -> Array:
    """Apply a 4 x 4 affine matrix to (..., 3) points."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def translation(offset: Sequence[float] | Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def around(keys: Iterable[TileKey]) -> set[TileKey]:
    """Return the keys together with their eight neighbours each."""
    return {(x + dx, y + dy) for x, y in keys for dx in (-1, 0, 1) for dy in (-1, 0, 1)}


def connected_groups(keys: Iterable[TileKey]) -> list[list[TileKey]]:
    """Split the keys into sorted groups that are connected by sides or corners."""
    unseen = set(keys)
    groups = []
    for start in sorted(unseen):
        if start not in unseen:
            continue
        group: set[TileKey] = set()
        front = {start}
        while front:
            group |= front
            unseen -= front
            front = around(front) & unseen
        groups.append(sorted(group))
    return groups


def key_mask(keys: Iterable[TileKey], shape: tuple[int, ...]) -> Array:
    """Return a (rows, columns) mask that is true at these tiles."""
    mask = np.zeros(shape, bool)
    for x, y in keys:
        mask[y, x] = True
    return mask


def marked_keys(mask: Array) -> list[TileKey]:
    """Return the keys of the tiles where a (rows, columns) mask is true."""
    return [(x, y) for y, x in np.argwhere(mask).tolist()]


def marked_cells(mask: Array) -> tuple[Array, Array]:
    """Return the rows and columns where a mask is true, several times as fast as `np.nonzero`."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


def coarsened(values: Array, kept: int = 6) -> Array:
    """Return float32 values with only so many bits of fraction, which compress far better."""
    lost = 23 - kept
    bits = np.ascontiguousarray(values, np.float32).view(np.uint32) + np.uint32(1 << lost - 1)
    bits &= np.uint32(0xFFFFFFFF >> lost << lost)
    return bits.view(np.float32)


def in_steps(values: Array, steps: int) -> Array:
    """Return the values rounded to 1 / `steps`, for the same reason."""
    rounded = np.rint(values * np.float32(steps))
    rounded *= np.float32(1 / steps)
    return rounded
