"""A membrane that springs pull towards given heights, solved from coarse grids to fine."""

import numpy as np

from .arrays import Array, for_strips
from .filters import bilinear, padded

_SWEEPS = 6
_DAMPING = 0.6


def _halved(values: Array) -> Array:
    """Return the sums of blocks of 2 x 2 cells."""
    for _ in range(2):
        sums = values[::2].copy("K")
        sums[: len(values) // 2] += values[1::2]
        sums[len(values) // 2 :] *= 2  # beyond an odd edge its values repeat
        values = sums.T
    return values


def membrane(stiffness: Array, force: Array) -> Array:
    """Return u with stiffness * u - laplacian(u) = force, roughly. Lengths are in cells.

    A spring of stiffness k towards the height h has the force k h. Where the stiffness is 1 / L²
    and the force 0, u dies away over L cells. Each grid starts from a solution on half as many
    cells, and takes a few damped Jacobi sweeps.
    """
    if stiffness.min() < 0.5 and min(stiffness.shape) > 4:
        # A stiff spring holds only its own cell, and not the whole of a coarse one.
        reach = 1 / (1 + 0.7 * stiffness)
        coarse = membrane(_halved(stiffness * reach), _halved(force * reach))
        y, x = (np.arange(count) / 2 - 0.25 for count in stiffness.shape)
        result = bilinear(coarse, x, y)
    else:
        result = force / stiffness
    share = 1 / (stiffness + (4 + _DAMPING))
    swept = np.empty_like(result)

    # Each sweep reaches one row further. With that margin, a strip takes them all by itself.
    def sweep_strip(rows: slice) -> None:
        near = slice(top := max(rows.start - _SWEEPS, 0), rows.stop + _SWEEPS)
        wider = _swept(result[near], force[near], share[near])
        swept[rows] = wider[rows.start - top : rows.stop - top]

    for_strips(result.shape, sweep_strip, 8 * _SWEEPS)
    return swept


def _swept(start: Array, force: Array, share: Array) -> Array:
    """Return the result of the Jacobi sweeps. They run on flat arrays, where numpy is fastest."""
    now, width = padded(start, 1), start.shape[1] + 2
    force, share = (padded(each, 1).ravel()[width:-width] for each in (force, share))
    after = np.empty_like(now)
    for _ in range(_SWEEPS):
        flat, total = now.ravel(), after.ravel()[width:-width]
        np.multiply(flat[width:-width], _DAMPING, out=total)
        total += force
        for first in (0, 2 * width, width - 1, width + 1):
            total += flat[first : first + len(total)]
        total *= share
        after[0], after[-1] = after[1], after[-2]
        after[:, 0], after[:, -1] = after[:, 1], after[:, -2]
        now, after = after, now
    return now[1:-1, 1:-1]
