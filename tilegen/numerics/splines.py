"""Separable resampling of grids, chiefly with the uniform cubic B-spline.

At a fraction t of the way from lattice point i to i + 1, points i - 1 to i + 2 have the weights

    (1 - t)³ / 6,  (3t³ - 6t² + 4) / 6,  (-3t³ + 3t² + 3t + 1) / 6,  t³ / 6

The curve has continuous curvature and never overshoots, but it does not pass through the values.

Filters gather whole rows and sum them with `einsum`, since the numpy that comes with Blender cannot
be counted on for a fast matrix product.
"""

import math

import numpy as np

from .arrays import CACHED_CELLS, Array

Taps = tuple[Array, Array]
"""The (n, taps) source indices and weights whose sums give n output rows or columns."""

_BITS, _AROUND = 13, np.arange(-1, 3)
_POWERS = np.vander(np.arange(1 << _BITS) / (1 << _BITS), 4)
_CUBIC = np.array([[-1, 3, -3, 1], [3, -6, 3, 0], [-3, 0, 3, 0], [1, 4, 1, 0]]) / 6
_CATMULL_ROM = np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]]) / 2


def spline_weights(finer: float = math.inf) -> Array:
    """Return a table of the four cubic B-spline weights at 8192 steps across a lattice cell.

    If the result goes onto a lattice that is `finer` times as dense and is splined again, the
    weights become w - w'' / (6 finer²). That sharpens by as much as the second spline will blur.
    """
    curvature = _POWERS[:, 2:] @ (_CUBIC[:2] * [[6], [2]])
    return (_POWERS @ _CUBIC - curvature / (6 * finer**2)).astype(np.float32)


_WEIGHTS = spline_weights()


def spline_taps(position: Array, first: Array | int, weights: Array = _WEIGHTS) -> Taps:
    """Return the taps for positions along a lattice whose first point has the index `first`.

    Weights are looked up in a table, which is nearly exact and far faster than computing them.
    """
    steps = np.rint(position * (1 << _BITS)).astype(np.intp)
    indices = ((steps >> _BITS) - first)[:, None] + _AROUND
    return indices, weights.take(steps & ((1 << _BITS) - 1), axis=0)


def _mixed_rows(values: Array, indices: Array, weights: Array) -> Array:
    """Return weighted sums of whole rows. It uses einsum, as Blender's numpy has no fast matmul."""
    step = CACHED_CELLS // values.shape[1] + 1
    if step >= len(indices):
        return np.einsum("nt,ntx->nx", weights, values.take(indices, axis=0, mode="clip"))
    result = np.empty((len(indices), values.shape[1]), np.result_type(values, weights))
    for top in range(0, len(indices), step):
        rows = values.take(indices[top : top + step], axis=0, mode="clip")
        np.einsum("nt,ntx->nx", weights[top : top + step], rows, out=result[top : top + step])
    return result


def resampled(values: Array, across: Taps, down: Taps) -> Array:
    """Apply the `across` taps along each row, then the `down` taps along each column."""
    return _mixed_rows(_mixed_rows(values.T.copy(), *across).T.copy(), *down)


def spline(values: Array, x: Array, y: Array, first: tuple[int, int] = (0, 0)) -> Array:
    """Evaluate a lattice's cubic B-spline on the grid of x and y.

    `first` is the lattice coordinate (x, y) of `values[0, 0]`.
    """
    return resampled(values, spline_taps(x, first[0]), spline_taps(y, first[1]))


def _find_catmull_rom_taps(position: Array) -> Taps:
    whole = np.floor(position)
    weights = np.vander(position - whole, 4) @ _CATMULL_ROM
    return whole.astype(np.intp)[:, None] + _AROUND, weights.astype(np.float32)


def interpolate(values: Array, x: Array, y: Array) -> Array:
    """Evaluate the Catmull-Rom spline, which passes through the values, on the grid of x and y."""
    return resampled(values, _find_catmull_rom_taps(x), _find_catmull_rom_taps(y))


def span(position: Array, margin: int) -> Array:
    """Return the run of integers that brackets ascending positions, plus `margin` at each end."""
    return np.arange(math.floor(position[0]) - margin, math.floor(position[-1]) + margin + 2)
