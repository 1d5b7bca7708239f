"""Filters and resampling for 2D arrays. Beyond an edge its values repeat; nothing wraps round."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Array, for_strips, strips
from .splines import spline

_WIDEST_ON_EVERY_CELL = 6.0
"""Blurs with a larger standard deviation, in cells, run on a coarser grid."""
_GROWN_BYTES = 250_000
"""How much of a grid is dilated at once, so that it stays in the processor's cache."""


def padded(values: Array, width: int) -> Array:
    """Pad by repeating the edges, as `np.pad(mode="edge")` does.

    On a single tile, that function's overhead would be most of the cost.
    """
    rows, columns = values.shape
    wider = np.empty((rows + 2 * width, columns + 2 * width), values.dtype)
    inner = wider[width:-width]
    inner[:, width:-width] = values
    inner[:, :width], inner[:, -width:] = values[:, :1], values[:, -1:]
    wider[:width], wider[-width:] = inner[0], inner[-1]
    return wider


def grow(values: Array, rings: int = 1) -> Array:
    """Dilate: return the greatest value within `rings` cells of each cell, diagonals included."""
    if rings < 1:
        return values
    result, width = np.empty(values.shape, values.dtype), values.shape[1] + 2 * rings
    for rows in strips(values.shape, max(_GROWN_BYTES // values.itemsize, 8 * rings * width)):
        part = result[rows]
        flat = _padded_strip(values, rows.start, len(part), rings, values.dtype).ravel()
        for row in (width, 1):
            # Each pass doubles the run of cells that a value is the greatest of.
            run = 1
            while step := min(run, 2 * rings + 1 - run):
                flat, run = np.maximum(flat[: -step * row], flat[step * row :]), run + step
        part[...] = np.ndarray(
            part.shape, flat.dtype, flat, 0, (flat.itemsize * width, flat.itemsize)
        )
    return result


def find_lowest_beside(values: Array, marked: Array) -> Array:
    """Return the least value among the marked cells at or beside each cell, or else inf."""
    return -grow(np.where(marked, -values, -np.inf))


def index_near(rows: Array, columns: Array, rings: int = 1) -> tuple[Array, Array]:
    """Return the rows and columns of the cells within `rings` of these, a row of them for each."""
    down, across = (steps.ravel() - rings for steps in np.indices((2 * rings + 1,) * 2))
    return rows[:, None] + down, columns[:, None] + across


def measure_gradient(values: Array) -> Array:
    """Return the size of the gradient, for each cell. `np.hypot` would be far slower."""
    down, across = np.gradient(values)
    down *= down
    down += np.square(across, out=across)
    return np.sqrt(down, out=down)


def reached(start: Array, within: Array) -> Array:
    """Flood fill: return the cells of `within` that are 8-connected to a `start` cell."""
    now, count = start & within, -1
    while count != (count := int(now.sum())):
        for _ in range(8):
            now = grow(now) & within
    return now


@lru_cache(maxsize=64)
def _averages(deviation: float) -> tuple[list[tuple[int, float]], int, float]:
    """Plan the three-point averages that add up to a blur of this standard deviation.

    Returns (passes, reach in cells, normalising factor for both axes). A pass is (stride, m) and
    has the weights (1, m, 1), which add a variance of 2 stride² / (m + 2).
    """
    variance, stride, passes = deviation**2, 1, []
    while variance > 1e-3:
        # Twice at each stride, so that the next finds nothing fine left to alias.
        for _ in range(2):
            side = min(variance / (2 * stride**2), 0.25)
            if side > 1e-4:
                passes.append((stride, 1 / side - 2))
            variance -= 2 * side * stride**2
        stride *= 2
    scale = math.prod(middle + 2 for _, middle in passes) ** -2
    return passes, sum(stride for stride, _ in passes), scale


def _averaged(flat: Array, apart: int, middle: float) -> Array:
    if middle == 2:
        pairs = flat[:-apart] + flat[apart:]
        return pairs[:-apart] + pairs[apart:]
    total = flat[apart:-apart] * middle
    total += flat[: -2 * apart]
    total += flat[2 * apart :]
    return total


def blur(values: Array, deviation: float) -> Array:
    """Return an approximate Gaussian blur, as float32. The standard deviation is in cells.

    It repeats three-point averages of doubling stride until their variances sum to `deviation`².
    Wide blurs run on blocks of 4 x 4 cells and are enlarged again.
    """
    if deviation > _WIDEST_ON_EVERY_CELL:
        return enlarged(blur(_quartered(values), coarse_deviation(deviation)), values.shape)
    passes, reach, scale = _averages(float(deviation))
    if not passes:
        return values.astype(np.float32)
    result, width = np.empty(values.shape, np.float32), values.shape[1] + 2 * reach

    def blur_strip(rows: slice) -> None:
        part, top = result[rows], rows.start
        # numpy is fastest on flat arrays, where one row down is an offset of `width`.
        flat = _padded_strip(values, top, len(part), reach, np.float32).ravel()
        for row in (width, 1):
            for stride, middle in passes:
                flat = _averaged(flat, stride * row, middle)
        inner: Array = np.ndarray(part.shape, np.float32, flat, 0, (4 * width, 4))
        np.multiply(inner, scale, out=part)

    for_strips(values.shape, blur_strip, 4 * reach)
    return result


def _padded_strip(values: Array, top: int, rows: int, width: int, dtype: DTypeLike) -> Array:
    strip = np.empty((rows + 2 * width, values.shape[1] + 2 * width), dtype)
    own, start = values[max(top - width, 0) : top + rows + width], max(width - top, 0)
    inner = strip[start : start + len(own)]
    inner[:, width:-width], inner[:, :width], inner[:, -width:] = own, own[:, :1], own[:, -1:]
    strip[:start], strip[start + len(own) :] = inner[0], inner[-1]
    return strip


def _quartered(values: Array) -> Array:
    """Return the means of blocks of 4 x 4 cells, plus an outer ring made from the edge values."""
    for _ in range(2):
        whole = len(values) // 4 * 4
        sums = np.empty((-(-len(values) // 4) + 2, values.shape[1]), np.float32)
        sums[0], sums[-2:] = values[0] * 4.0, values[-1] * 4.0
        values[:whole].reshape(-1, 4, values.shape[1]).sum(1, np.float32, sums[1 : whole // 4 + 1])
        if whole < len(values):
            sums[-2] = values[whole:].sum(axis=0) + values[-1] * (whole + 4.0 - len(values))
        values = sums.T.copy()
    return values / 16


def coarse_deviation(deviation: float) -> float:
    """Convert a blur's deviation in cells to the one to apply to blocks of 4 x 4 cells.

    Averaging into blocks and `enlarged` also blur, so their variance is subtracted.
    """
    return float((deviation**2 / 16 - 0.41) ** 0.5)


def enlarged(blocks: Array, shape: tuple[int, ...]) -> Array:
    """Spline blocks of 4 x 4 cells up to `shape`. Their outer ring lies beyond that grid."""
    y, x = ((np.arange(count) + 2.5) / 4 for count in shape)
    return spline(blocks, x, y)


def bilinear(values: Array, x: Array, y: Array) -> Array:
    """Interpolate bilinearly on the grid of fractional column indices x and row indices y."""
    for axis, position in ((1, x), (0, y)):
        last = values.shape[axis] - 1
        position = np.minimum(np.maximum(position, 0), last)
        index = position.astype(np.intp)
        t = (position - index).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1 - axis))
        if len(index) > last:  # when enlarging, it is cheaper to subtract before indexing
            rise = values.take(np.arange(1, last + 2), axis, mode="clip") - values
            rise = rise.take(index, axis)
        else:
            rise = values.take(index + 1, axis, mode="clip") - values.take(index, axis)
        rise = np.multiply(rise, t, out=rise if rise.dtype.kind == "f" else None)
        rise += values.take(index, axis)
        values = rise
    return values


def bilinear_at(values: Array, x: Array, y: Array) -> Array:
    """Interpolate bilinearly at scattered fractional indices (x, y)."""
    rows, columns = values.shape
    column, u = _cell_and_share(x, columns)
    row, v = _cell_and_share(y, rows)
    flat, corner = values.ravel(), row * columns + column
    north, north_east, south, south_east = (
        flat[step:].take(corner, mode="wrap") for step in (0, 1, columns, columns + 1)
    )
    north += (north_east - north) * u
    south += (south_east - south) * u
    return north + (south - north) * v


def _cell_and_share(position: Array, count: int) -> tuple[Array, Array]:
    position = np.minimum(np.maximum(position, 0), count - 1)
    cell = np.minimum(np.floor(position), count - 2)
    return cell.astype(np.intp), (position - cell).astype(np.float32, copy=False)


def cones(peaks: Array, fall: float | Array, rings: int) -> Array:
    """Return the upper envelope of cones that stand on every cell and drop by `fall` per cell.

    That is the maximum of peak - fall * distance over the cells within `rings` steps. Distance is
    measured along straight and diagonal steps, so the cones are octagonal.
    """
    result = np.empty_like(peaks)

    def spread_strip(rows: slice) -> None:
        near = slice(top := max(rows.start - rings, 0), rows.stop + rings)
        wider = _cones(peaks[near], fall[near] if isinstance(fall, np.ndarray) else fall, rings)
        result[rows] = wider[rows.start - top : rows.stop - top]

    for_strips(peaks.shape, spread_strip, 8 * rings)
    return result


def _cones(peaks: Array, fall: float | Array, rings: int) -> Array:
    for _ in range(rings):
        wider = padded(peaks, 1)
        above_below = np.maximum(wider[:-2], wider[2:])
        beside = np.maximum(np.maximum(wider[1:-1, :-2], wider[1:-1, 2:]), above_below[:, 1:-1])
        diagonal = np.maximum(above_below[:, :-2], above_below[:, 2:])
        peaks = np.maximum(peaks, np.maximum(beside - fall, diagonal - fall * 2**0.5))
    return peaks


def distances(marked: Array, rings: int) -> Array:
    """Return the distance in cells to the nearest marked cell, but no more than `rings`."""
    return -cones(np.where(marked, np.float32(0), np.float32(-rings)), 1.0, rings)


def bowls(floors: Array, curvature: Array, rings: int) -> Array:
    """Return the lower envelope of bowls that stand on every cell and rise by curvature * d².

    The distance d is in cells, and reaches `rings` along each axis. The steps 1, 3, 5... add up to
    its square, one axis after the other.
    """
    if not np.isfinite(floors).any():
        return floors
    for _ in range(2):
        floors, curvature = floors.T.copy(), curvature.T.copy()
        for step in range(1, 2 * min(rings, len(floors)), 2):
            beside = np.minimum(floors[:-2], floors[2:])
            beside += step * curvature[1:-1]
            np.minimum(floors[1:-1], beside, out=floors[1:-1])
    return floors


def edge_mask(shape: tuple[int, ...], width: int = 1) -> Array:
    """Return a mask that is true on the outermost `width` rings of cells."""
    mask = np.ones(shape, bool)
    mask[width:-width, width:-width] = False
    return mask


def extent(mask: Array) -> tuple[slice, slice]:
    """Return the smallest window that holds all marked cells. At least one must be marked."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def keep_coarse(values: Array, deviation: float) -> Array:
    """Return what is broader than a blur's deviation.

    Adding back the blur of what was lost keeps hills from sinking and valleys from rising.
    """
    soft = blur(values, deviation)
    return soft + blur(values - soft, deviation)
