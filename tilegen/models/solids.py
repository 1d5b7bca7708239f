"""Coloured triangles, and the simple solids that the stand-ins are built from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.rays import face_normals
from ..numerics.arrays import Array
from ..numerics.noise import point_random
from ..project.colors import Color, linear


@dataclass(frozen=True)
class Solid:
    """A list of unconnected triangles with a colour at each corner."""

    triangles: Array
    """(n, 3, 3), counter-clockwise from outside."""
    colors: Array
    """(n, 3, 3), linear RGB at each corner."""

    @classmethod
    def of(cls, triangles: Array, color: Color) -> "Solid":
        """Return a solid of one colour, without the triangles that have no area."""
        triangles = triangles[np.abs(face_normals(triangles)).sum(axis=-1) > 1e-9]
        return cls(triangles, np.broadcast_to(linear(color)[:3], triangles.shape))

    def __add__(self, other: "Solid") -> "Solid":
        return Solid(
            np.concatenate([self.triangles, other.triangles]),
            np.concatenate([self.colors, other.colors]),
        )

    def moved(self, offset: ArrayLike = 0, scale: ArrayLike = 1, degrees: float = 0) -> "Solid":
        """Return it scaled, then rotated about Z, then translated."""
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        return Solid((self.triangles * np.asarray(scale)) @ turn + offset, self.colors)

    def dented(self, depth: float, seed: int) -> "Solid":
        """Return it with each corner moved at random, by up to `depth` on each axis.

        Corners that coincide move together, so no cracks open.
        """
        names = np.rint(self.triangles * 500).astype(np.int64) @ (1, 10_007, 100_003_001)
        dents = np.stack([point_random(names, seed + 7919 * n) for n in range(3)], axis=-1)
        return Solid(self.triangles + (dents - 0.5) * (2 * depth), self.colors)

    def shaded(self, bottom: float, mottle: float = 0.12) -> "Solid":
        """Return it darkened towards its foot, whose brightness is `bottom` times the top's.

        Each face's brightness also varies at random, by up to the share `mottle`.
        """
        z = self.triangles[..., 2:]
        light = bottom + (1 - bottom) * (z - z.min()) / np.ptp(z)
        faces = 1 + mottle * (2 * point_random(np.arange(len(z)), 5) - 1)
        return Solid(self.triangles, self.colors * light * faces[:, None, None])


def together(parts: Sequence[Solid]) -> Solid:
    return sum(parts[1:], parts[0])


def skin(rings: Array, color: Color) -> Solid:
    """Return the surface joining (n, sides, 3) rings, each counter-clockwise seen from the next."""
    following = np.roll(rings, -1, axis=1)
    a, b, c, d = rings[:-1], following[:-1], following[1:], rings[1:]
    halves = np.stack([a, b, c], axis=-2), np.stack([a, c, d], axis=-2)
    return Solid.of(np.concatenate(halves).reshape(-1, 3, 3), color)


def tube(path: ArrayLike, sides: int, color: Color, star: float = 0) -> Solid:
    """Return a tube along a path of (x, z, radius) points.

    Every second corner of its cross-section is pulled inwards by the share `star`.
    """
    x, z, radius = np.array(path, float).T[..., None]
    heading = np.arctan2(np.gradient(x, axis=0), np.abs(np.gradient(z, axis=0)))
    angle = np.arange(sides) * (math.tau / sides)
    pulled_in = 1 - star * (np.arange(sides) % 2)
    out, aside = np.cos(angle) * radius * pulled_in, np.sin(angle) * radius * pulled_in
    return skin(np.stack([x + out * np.cos(heading), aside, z - out * np.sin(heading)], -1), color)


def lump(color: Color, seed: int, dents: float = 0.17, sides: int = 6) -> Solid:
    """Return a rough ball of radius 1."""
    outline = [(0, -0.85, 0), (0, -0.55, 0.78), (0, 0.05, 1), (0, 0.65, 0.7), (0, 0.95, 0)]
    return tube(outline, sides, color).dented(dents, seed)
