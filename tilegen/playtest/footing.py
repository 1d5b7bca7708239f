"""What can be stood on and run into: the ground, with what is built on it."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property

import numpy as np

from ..geometry.rays import UP
from ..geometry.triangles import Triangles, sort_corners
from ..numerics.arrays import Array, transformed
from ..query.terrain import Terrain
from ..surfaces.ice import ICE_MESH
from .field import FLOORS, OBJECTS, UNWALLED, Built
from .solids import NO_BOXES, build_sides

_PROBES = np.linspace(0, 1, 12)[:, None]
_CRUSHED_METRES = 1.0  # half an item's length


class Footing:
    """The floor and walls at a point, whose last axis is x, y, z. The ground may change in use."""

    def __init__(
        self, ground: Terrain, built: Mapping[str, Built], matrix: Array, boxes: Array = NO_BOXES
    ) -> None:
        """`matrix` leads from the space of the `built` meshes and items' boxes to the ground's."""
        self.ground, self.matrix, self.boxes, self._built = ground, matrix, boxes, built
        self._roads, self._ice = self._sort((*FLOORS, OBJECTS)), self._sort([ICE_MESH])

    def _sort(self, names: Iterable[str], *more: Array) -> Triangles | None:
        meshes = (self._built[name].triangles for name in names if name in self._built)
        corners = np.concatenate([np.empty((0, 3, 3)), *meshes, *more])
        return sort_corners(transformed(self.matrix, corners)) if len(corners) else None

    @cached_property
    def _walls(self) -> Triangles | None:
        return self._sort(self._built.keys() - UNWALLED, build_sides(self.boxes))

    def for_tank(self) -> "Footing":
        """Return it without the trunks and stones that a tank rolls over."""
        other, lengths = copy(self), np.linalg.norm(self.boxes[:, :3, :2], axis=1)
        other.boxes = self.boxes[lengths.max(axis=1, initial=0) > _CRUSHED_METRES]
        vars(other).pop("_walls", None)
        return other

    def _lift_onto_ice(self, points: Array) -> Array:
        """Return the points, with those in the water under ice on top of it."""
        if not self._ice:
            return points
        x, y, z = points.reshape(-1, 3).T
        top = self._ice.under(x, y, np.full(len(x), np.inf))[0] + 1e-3
        is_under = (top > z) & ~(self.ground.elevation(x, y, top) > z)  # and not in a cave
        return np.column_stack([x, y, np.where(is_under, top, z)]).reshape(points.shape)

    def _on_road(self, points: Array, ground: Array) -> tuple[Array, Array]:
        """Return the road's height and triangle under each point; -1 if the ground is higher."""
        assert self._roads
        heights, which = self._roads.under(*self._lift_onto_ice(points).reshape(-1, 3).T)
        which[ground.ravel() > heights] = -1
        return heights.reshape(ground.shape), which.reshape(ground.shape)

    def floor(self, points: Array) -> Array:
        """Return the height of the ground, road or ice under each point; NaN if there is none."""
        ground = np.asarray(self.ground.elevation(*points.T))
        return np.fmax(ground, self._on_road(points, ground)[0]) if self._roads else ground

    def normal(self, point: Array) -> Array:
        """Return the upward normal of the floor under one point."""
        if self._roads:
            which = self._on_road(point, np.asarray(self.ground.elevation(*point)))[1]
            if which >= 0:
                normal = self._roads.normals(which[None])[0]
                return normal * np.sign(normal[2])
        return self.ground.normal(*point)

    def cast_at_built(self, starts: Array, ends: Array) -> Array:
        """Return the share at which each segment meets anything but ground; infinity if never."""
        meshes = filter(None, (self._roads, self._walls))
        shares = [each.first_hits(starts, ends)[0] for each in meshes]
        return np.min([np.full(len(starts), np.inf), *shares], axis=0)

    def wall_within(self, start: Array, end: Array, height: float = 0) -> float:
        """Return the share of the way at which a body so high meets a wall; infinity if never.

        The body is many rays, so that none passes between a fence's rails.
        """
        if not self._walls:
            return np.inf
        up = UP * height * (_PROBES if height else _PROBES[:1])
        return float(self._walls.first_hits(start + up, end + up)[0].min())
