"""Filling the pixels that have no value from those around them."""

import numpy as np

from ..numerics.arrays import Array
from ..numerics.filters import bilinear, blur, edge_mask, grow


def _quarters(values: Array) -> Array:
    """Return the pixels of each 2 x 2 block as (4, rows / 2, columns / 2), padded with zeros."""
    even = np.pad(values, [(0, length % 2) for length in values.shape])
    return np.array([even[down::2, across::2] for down in (0, 1) for across in (0, 1)])


def _spread(sums: Array, weights: Array) -> Array:
    """Return sums / weights, interpolated where the weight is zero.

    Both are summed over 2 x 2 blocks until no weight is zero. On the way back, each grid takes what
    it lacks from the coarser one bilinearly, and smooths that with three blurs of deviation 0.7
    cells. At least one weight must be positive.
    """
    own = sums / np.maximum(weights, 1e-9)
    if weights.all():
        return own
    coarse = _spread(_quarters(sums).sum(axis=0), _quarters(weights).sum(axis=0))
    rows, columns = ((np.arange(length) - 0.5) / 2 for length in sums.shape)
    result = np.where(weights > 0, own, bilinear(coarse, columns, rows))
    for _ in range(3):
        result = np.where(weights > 0, own, blur(result, 0.7))
    return result


def filled_heights(heights: Array) -> Array:
    """Replace NaN with a smooth surface, interpolated from the pixels that border the gaps.

    Only those pixels count, so a missing sea stays as low as its shore.
    """
    if not (missing := np.isnan(heights)).any():
        return heights
    shore = grow(missing) & ~missing
    sums = np.where(shore, heights, 0).astype(np.float32)
    return np.where(missing, _spread(sums, shore.astype(np.float32)), heights)


def _number_runs(mask: Array) -> Array:
    """Return numbers that are alike along each unbroken run of a row, and differ between runs."""
    starts = np.pad(~mask, ((0, 0), (1, 0)), constant_values=True)
    return np.cumsum(starts, dtype=np.int32).reshape(starts.shape)[:, 1:]


def flood_by_sides(start: Array, within: Array) -> Array:
    """Return the pixels of `within` that `start` reaches across sides, so a diagonal line holds.

    Whole runs of a row or column are filled at once, so a large map takes few rounds.
    """
    row_runs, column_runs = _number_runs(within), _number_runs(within.T).T
    found, count = start & within, 0
    while count != (count := int(found.sum())):
        for run in (row_runs, column_runs):
            hit = np.zeros(run[-1, -1] + 1, bool)
            hit[run[found]] = True
            found = hit[run] & within
    return found


def touching_edge(mask: Array) -> Array:
    """Return the parts of a mask that are joined to the map's edge by the sides of pixels."""
    return flood_by_sides(edge_mask(mask.shape), mask)


def _nearest_labels(labels: Array) -> Array:
    """Replace -1 with a label from the smallest aligned square of side 2^n that has one."""
    if (labels >= 0).all():
        return labels
    coarse = _nearest_labels(_quarters(labels + 1).max(axis=0) - 1)
    wider = coarse.repeat(2, axis=0).repeat(2, axis=1)[: len(labels), : labels.shape[1]]
    return np.where(labels >= 0, labels, wider)


def filled_labels(labels: Array) -> Array:
    """Replace -1 with the commonest label beside it, or with a near one if over 3 pixels in.

    At least one pixel must have a label.
    """
    labels = labels.copy()
    down, across = (steps.ravel() for steps in np.indices((3, 3)))
    for _ in range(3):
        rows, columns = np.nonzero(grow(labels >= 0) & (labels < 0))
        wider = np.pad(labels, 1, constant_values=-1)
        near = wider[rows[:, None] + down, columns[:, None] + across]
        votes = (near[:, :, None] == near[:, None, :]).sum(axis=2, dtype=np.int8) * (near >= 0)
        labels[rows, columns] = near[np.arange(len(near)), votes.argmax(axis=1)]
    return _nearest_labels(labels)
