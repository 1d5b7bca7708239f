"""The shapes that features take out of the ground, or add to it, which no grid of heights holds."""

from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array

ROOF_METRES = 1.5
"""The thinnest rock that stands over a passage."""
MOUND_SLOPE = 0.8
_SPRING, _SQUARENESS = 0.25, 2.5
"""A section is upright to this share of its height, and then a superellipse of this exponent."""


class Passage(NamedTuple):
    """A way under the ground, with a value for each of its points."""

    line: Array
    floor: Array
    half: Array
    height: Array
    tilt: Array
    """The floor's slope to the left."""
    is_natural: bool
    """Whether its rock is uneven, and breaks away where it would be too thin."""

    def select_points(self, which: slice) -> "Passage":
        line, floor, half, height, tilt = (each[which] for each in self[:-1])
        return Passage(line, floor, half, height, tilt, self.is_natural)


class Mound(NamedTuple):
    """Earth behind a wall at the start of a line. It has a flat top, and banks down to `foot`."""

    line: Array
    top: Array
    half: float
    foot: float

    @property
    def reach(self) -> float:
        return self.half + (float(self.top[0]) - self.foot) / MOUND_SLOPE


class Hole(NamedTuple):
    outline: Array


Hollow = Passage | Mound | Hole


def measure_section(across: Array, up: Array, half: Array, height: Array) -> Array:
    """Return the metres by which points lie outside a passage's walls and roof; negative within."""
    across, over = np.abs(across), np.maximum(up - _SPRING * height, 0)
    shares = across / half, over / ((1 - _SPRING) * height)
    radius = (shares[0] ** _SQUARENESS + shares[1] ** _SQUARENESS) ** (1 / _SQUARENESS)
    return np.where(radius > 0.01, np.hypot(across, over) * (1 - 1 / radius.clip(0.01)), -half)


def trace_section(half: Array, height: Array, count: int) -> Array:
    """Return the arch of each such section from right to left, as `geometry/sweeps.py` has it."""
    turn = np.exp(1j * np.linspace(0, np.pi, count))
    turn /= (np.abs(turn.real) ** _SQUARENESS + np.abs(turn.imag) ** _SQUARENESS) ** (
        1 / _SQUARENESS
    )
    up = _SPRING + (1 - _SPRING) * turn.imag
    return -half[..., None] * turn.real + 1j * height[..., None] * up
