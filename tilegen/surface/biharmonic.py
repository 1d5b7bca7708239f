"""The smoothest surface through fixed values, for holes of any shape.

Conjugate gradients on the squared Laplacian. Alone they would need a number of steps that grows
with the hole's area; preconditioned by a pyramid of B-splines they need about fifty at any size.
"""

import numpy as np

from ..arrays import Array

_TOLERANCE = 3e-4
_MOST_STEPS = 200


def laplacian(values: Array) -> Array:
    """Zero on the outermost ring, where it is not defined."""
    result = np.zeros_like(values)
    inner = result[1:-1, 1:-1]
    np.add(values[:-2, 1:-1], values[2:, 1:-1], out=inner)
    inner += values[1:-1, :-2]
    inner += values[1:-1, 2:]
    inner -= 4 * values[1:-1, 1:-1]
    return result


def _coarsen(fine: Array) -> Array:
    """Coarse cell i is the spline (1, 3, 3, 1) / 4 over fine cells 2i to 2i + 3, each way."""
    for _ in range(2):
        end = (len(fine) - 2) // 2 * 2
        outer = fine[0:end:2] + fine[3 : end + 2 : 2]
        fine = (0.25 * outer + 0.75 * (fine[1:end:2] + fine[2 : end + 1 : 2])).T
    return fine


def _refine(coarse: Array, shape: tuple[int, ...]) -> Array:
    """The transpose of `_coarsen`."""
    for length in shape:
        fine = np.zeros((length, coarse.shape[1]))
        end = 2 * len(coarse)
        outer, inner = 0.25 * coarse, 0.75 * coarse
        fine[0:end:2] = outer
        fine[1:end:2] = inner
        fine[2 : end + 1 : 2] += inner
        fine[3 : end + 2 : 2] += outer
        coarse = fine.T
    return coarse


def _pyramid(free: Array) -> list[Array]:
    """For each scale, the splines that lie wholly in the hole."""
    masks = [free]
    while min(masks[-1].shape) >= 4 and masks[-1].any():
        masks.append(_coarsen(1.0 - masks[-1]) == 0)
    return masks


def _precondition(residual: Array, masks: list[Array]) -> Array:
    own = residual * masks[0]
    if len(masks) == 1:
        return own
    # A spline of twice the width has a quarter of the bending energy.
    return own + 4 * _refine(_precondition(_coarsen(own), masks[1:]), own.shape)


def smoothest(values: Array, free: Array, bending: Array | None = None) -> Array:
    """Refill the free cells so that the Laplacian is as near to `bending`, or 0, as it can be.

    Beyond the grid the values are 0.
    """
    result, free = np.pad(values.astype(float), 2), np.pad(free, 2)
    masks = _pyramid(free)
    wanted = 0 if bending is None else np.pad(bending, 2)
    residual: Array = laplacian(wanted - laplacian(result)) * free
    direction = _precondition(residual, masks)
    size = (residual * direction).sum()
    enough = size * _TOLERANCE**2
    for _ in range(_MOST_STEPS):
        if size <= enough:
            break
        response = laplacian(laplacian(direction)) * free
        stride = size / (direction * response).sum()
        result += stride * direction
        residual -= stride * response
        hint = _precondition(residual, masks)
        previous, size = size, (residual * hint).sum()
        direction = hint + size / previous * direction
    return result[2:-2, 2:-2]
