"""Points along an outline and within it."""

import numpy as np

from ...numerics.arrays import Array
from ...numerics.polylines import along, divisions, encloses_grid, split_rings

_MOST_PROBES = 300
"""Along each axis."""


def trace_rings(outline: Array, step: float) -> list[Array]:
    """Return points about `step` apart round each of an outline's rings, with its corners."""
    return [along(ring, divisions(ring, step)) for ring in split_rings(outline)]


def make_axes(outline: Array, step: float) -> tuple[Array, Array]:
    """Return the rising x and the falling y of a grid over an outline."""
    x, y = (
        np.linspace(axis.min(), axis.max(), min(int(np.ptp(axis) / step) + 2, _MOST_PROBES))
        for axis in (outline.real, outline.imag)
    )
    return x, y[::-1]


def spread_probes(outline: Array, step: float) -> Array:
    """Return a grid of places within an outline."""
    x, y = make_axes(outline, step)
    return (x + 1j * y[:, None])[encloses_grid(outline, x, y)]
