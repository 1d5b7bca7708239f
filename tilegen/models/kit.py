"""Flat faces of named materials, from which buildings and the things in their yards are made."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from ..geometry.rays import dot, quad_normals, unit
from ..geometry.triangles import halves
from ..numerics.arrays import Array
from ..project.colors import linear
from .building_picture import COLUMNS, MATERIALS, PANES, REPEAT_METRES
from .shape import Shape, merge_corners
from .solids import Solid

Point = tuple[float, float, float]
Span = tuple[float, float]
_NUMBERS = {name: number for number, name in enumerate(MATERIALS)}
_METRES = np.array([each.metres for each in MATERIALS.values()])
_COLORS = np.array([linear(each.color)[:3] for each in MATERIALS.values()])
_MARGIN = 0.06
"""The share of its column that a face keeps from each side, where a far view mixes in the next."""
_SNOW_LIES_FROM = 0.5
"""The upward part of a face's normal."""


class Kit:
    """Quads, counter-clockwise from outside. In metres, with z up and the front to -Y."""

    def __init__(self) -> None:
        self._parts: list[Array] = [np.empty((0, 4, 3))]
        self._materials: list[int] = []

    @property
    def corners(self) -> Array:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return self._parts[0]

    def add_face(self, material: str, *corners: Point) -> None:
        self._parts.append(np.array([corners], float))
        self._materials.append(_NUMBERS[material])

    def add_front(self, material: str, x: Span, y: float, z: Span) -> None:
        """Add a rectangle that faces -Y."""
        self.add_face(material, (x[0], y, z[0]), (x[1], y, z[0]), (x[1], y, z[1]), (x[0], y, z[1]))

    def add_box(self, material: str, x: Span, y: Span, z: Span, sides: str = "nsewt") -> None:
        """Add the sides of a box: north, south, east, west, top and bottom, by their initials."""
        (w, e), (s, n), (b, t) = x, y, z
        faces = {
            "s": ((w, s, b), (e, s, b), (e, s, t), (w, s, t)),
            "e": ((e, s, b), (e, n, b), (e, n, t), (e, s, t)),
            "n": ((e, n, b), (w, n, b), (w, n, t), (e, n, t)),
            "w": ((w, n, b), (w, s, b), (w, s, t), (w, n, t)),
            "t": ((w, s, t), (e, s, t), (e, n, t), (w, n, t)),
            "b": ((w, n, b), (e, n, b), (e, s, b), (w, s, b)),
        }
        for side in sides:
            self.add_face(material, *faces[side])

    def add_post(self, material: str, x: float, y: float, half: float, z: Span) -> None:
        self.add_box(material, (x - half, x + half), (y - half, y + half), z)

    def add_drum(self, material: str, profile: Sequence[Span], sides: int) -> None:
        """Add a body that is turned about Z. Its profile is (radius, height) from the bottom up."""
        turns = [(math.cos(a), math.sin(a)) for a in np.linspace(0, math.tau, sides + 1).tolist()]
        for (r, z), (top_r, top) in pairwise(profile):
            for (a, b), (c, d) in pairwise(turns):
                upper = (top_r * c, top_r * d, top), (top_r * a, top_r * b, top)
                self.add_face(material, (r * a, r * b, z), (r * c, r * d, z), *upper)

    def add(self, part: "Kit", at: Point = (0, 0, 0), turn: float = 0, tilt: float = 0) -> None:
        """Add another, tilted about X and then turned about Z by these degrees, and moved."""
        (a, b), (c, d) = ((math.cos(e), math.sin(e)) for e in map(math.radians, (turn, tilt)))
        matrix = np.array([[a, b, 0], [-b * c, a * c, d], [b * d, -a * d, c]])
        self._parts.append(part.corners @ matrix + at)
        self._materials += part._materials

    def swap_materials(self, swaps: Mapping[str, str], is_snowy: bool) -> "Kit":
        """Return a copy with other materials, and perhaps snow on all that faces the sky."""
        numbers = np.array([_NUMBERS[swaps.get(name, name)] for name in MATERIALS])
        is_covered = is_snowy & (unit(quad_normals(self.corners))[:, 2] > _SNOW_LIES_FROM)
        kit = Kit()
        kit._parts = [self.corners]
        kit._materials = np.where(is_covered, _NUMBERS["snow"], numbers[self._materials]).tolist()
        return kit

    def _compute_uvs(self, corners: Array) -> Array:
        material, facing = np.array(self._materials), unit(quad_normals(corners))
        level = unit(np.cross((0, 1e-4, 1), facing))
        on, up = (dot(corners, axis[:, None]) for axis in (level, np.cross(facing, level)))
        low, high, metres = up.min(axis=1), up.max(axis=1), _METRES[material]
        # Faces that lie within their column share it, so that the courses of a wall run through.
        start = np.where((low > -1e-3) & (high < metres), 0, low)
        up = (up - start[:, None]) / np.maximum(high - start, metres)[:, None]
        uvs = np.stack([up, on / REPEAT_METRES], axis=-1)
        uvs[material == _NUMBERS["window"]] = (0, 0), (0, 1 / PANES), (1, 1 / PANES), (1, 0)
        left, width = COLUMNS[material].T[..., None]
        uvs[..., 0] = left + width * (_MARGIN + (1 - 2 * _MARGIN) * uvs[..., 0])
        return uvs

    def to_shape(self) -> Shape:
        corners = self.corners
        points, faces = merge_corners(corners)
        uvs = self._compute_uvs(corners)
        return Shape(points, faces, uvs, None, np.ones(len(points)))

    def to_solid(self) -> Solid:
        triangles = halves(self.corners)
        colors = _COLORS[self._materials].repeat(2, axis=0)[:, None]
        return Solid(triangles, np.broadcast_to(colors, triangles.shape))
