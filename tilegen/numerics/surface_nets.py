"""The surface on which a field in space is zero, by naive surface nets (Gibson 1998).

Each cell of the lattice that the surface passes through gets one vertex, at the mean of the places
where its edges are crossed. Each crossed edge gets a quad, which joins its four cells. Only the
samples near the surface need be given, each under a key that packs its three indices.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Array

_BITS = 21
_STEPS, _MIDDLE = 1 << _BITS * np.array([1, 2, 0], np.int64), 1 << _BITS - 1
_AROUND = np.array([(-1, -1), (0, -1), (0, 0), (-1, 0)])


def pack_indices(i: Array, j: Array, k: Array) -> Array:
    """Return the keys of samples. Each index may be up to a million either way."""
    i, j = np.asarray(i, np.int64), np.asarray(j, np.int64)  # on Windows, they may have 32 bits
    return (i + _MIDDLE) * _STEPS[0] + (j + _MIDDLE) * _STEPS[1] + (k + _MIDDLE)


def unpack_indices(keys: Array) -> Array:
    """Return the (3, n) indices."""
    return keys // _STEPS[:, None] % (1 << _BITS) - _MIDDLE


def list_missing_neighbours(keys: Array, marked: Array) -> Array:
    """Return the keys one step from the marked samples that are not among the sorted `keys`."""
    near = (keys[marked] + np.append(_STEPS, -_STEPS)[:, None]).ravel()
    return np.unique(near[keys[np.searchsorted(keys, near).clip(max=len(keys) - 1)] != near])


class Crossings(NamedTuple):
    """The edges whose ends differ in sign, each by its axis and the numbers of its samples."""

    axis: Array
    negative: Array
    positive: Array

    def select(self, marked: Array) -> "Crossings":
        return Crossings(*(each[marked] for each in self))


def find_crossings(keys: Array, field: Array) -> Crossings:
    """The keys must be sorted, and each given once."""
    found, is_negative = [], field < 0
    for axis, step in enumerate(_STEPS):
        onward = np.searchsorted(keys, keys + step).clip(max=len(keys) - 1)
        at = np.flatnonzero((keys[onward] == keys + step) & (is_negative[onward] != is_negative))
        ends = np.array([at, onward[at]])
        found.append([0 * at + axis, *np.where(is_negative[at], ends, ends[::-1])])
    return Crossings(*np.hstack(found))


def build_net(
    keys: Array, field: Array, values: Array, crossings: Crossings
) -> tuple[Array, Array, Array]:
    """Return each vertex's cell and values, and a quad for each crossing.

    `values` has a row for each sample, which begins with its place. A cell has the key of its
    lowest corner. With right-handed axes, the quads face the positive side.
    """
    axis, negative, positive = crossings
    share = (field[negative] / (field[negative] - field[positive]))[:, None]
    crossed = values[negative] + share * (values[positive] - values[negative])
    beside = _STEPS[(axis[:, None] + (1, 2)) % 3] @ _AROUND.T
    corners = np.minimum(keys[negative], keys[positive])[:, None] + beside
    cells, quads = np.unique(corners.ravel(), return_inverse=True)
    sums = np.column_stack([np.bincount(quads, each.repeat(4)) for each in crossed.T])
    means, quads = sums / np.bincount(quads)[:, None], quads.reshape(-1, 4)
    return cells, means, np.where((positive > negative)[:, None], quads, quads[:, ::-1])
