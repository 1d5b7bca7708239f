"""Reducing a map of many pixels to one value for each tile."""

from collections.abc import Sequence

import numpy as np

from ..numerics.arrays import Array

Size = tuple[int, int]
"""(columns, rows)"""


def tile_counts(wanted: Sequence[int], width: float, depth: float) -> Size:
    """Return (columns, rows), with a count of 0 derived from the other so that tiles are square."""
    columns, rows = wanted
    return (
        columns or max(round(rows * width / depth), 1),
        rows or max(round(columns * depth / width), 1),
    )


def _starts(pixels: int, tiles: int) -> Array:
    """Return each tile's first pixel or, if tiles outnumber pixels, the one under its middle."""
    if tiles > pixels:
        return (2 * np.arange(tiles) + 1) * pixels // (2 * tiles)
    return (2 * np.arange(tiles) * pixels + tiles) // (2 * tiles)


def per_tile(operation: np.ufunc, values: Array, size: Size) -> Array:
    """Reduce the pixels of each tile with a ufunc such as `np.add`."""
    for axis, count in enumerate(size[::-1]):
        values = operation.reduceat(values, _starts(values.shape[axis], count), axis=axis)
    return values


def mean(values: Array, size: Size) -> Array:
    """Return the mean of each tile's values that are not NaN, or NaN if it has none."""
    counts = per_tile(np.add, (~np.isnan(values)).astype(np.int32), size)
    sums = per_tile(np.add, np.nan_to_num(values), size)
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def area_mean(values: Array, size: Size) -> Array:
    """Return the means of so many cells over the same ground, which may share a pixel."""
    for count in size:
        if (pixels := values.shape[1]) != count:
            ends = np.linspace(0, pixels, count + 1)
            last = np.minimum(ends.astype(int), pixels - 1)
            sums = values.cumsum(axis=1, dtype=float)[:, last] - (last + 1 - ends) * values[:, last]
            values = np.diff(sums) * (count / pixels)
        values = values.T
    return values.astype(np.float32)


def levels_and_relief(metres: Array, size: Size) -> tuple[Array, Array]:
    """Return each tile's mean, and how far its pixels go below and above that, in metres.

    The relief is (rows, columns, 2). It is all NaN if there are under two pixels to a tile.
    """
    level = mean(metres, size)
    low, high = (per_tile(pick, metres, size) for pick in (np.minimum, np.maximum))
    relief = np.round(np.maximum(np.stack([level - low, high - level], axis=-1), 0), 3)
    return level, relief if metres.size >= 2 * level.size else relief * np.nan


def majority(labels: Array, size: Size) -> Array:
    """Return the commonest label in each tile. A tie goes to the lowest."""
    present = np.flatnonzero(np.bincount(labels.ravel()))
    votes = [per_tile(np.add, (labels == each).astype(np.int32), size) for each in present]
    return present[np.argmax(votes, axis=0)]
