"""What can be stood on and run into: the ground, with what is built on it."""

from collections.abc import Mapping

import numpy as np

from ..geometry.rays import UP
from ..geometry.strips import Strips
from ..geometry.triangles import Triangles, joined_faces
from ..look.coverings import FIELDS, ROADS
from ..numerics.arrays import Array, transformed
from ..query.terrain import Terrain
from .field import FLOORS, OBJECTS

_PROBES = np.linspace(0, 1, 12)[:, None]


def _sort(meshes: list[Strips], matrix: Array) -> Triangles | None:
    if not any(len(each.faces) for each in meshes):
        return None
    points = transformed(matrix, np.concatenate([each.points for each in meshes]))
    return Triangles(points, joined_faces((each.points, each.triangles) for each in meshes))


class Footing:
    """The floor and walls at a point, whose last axis is x, y, z. The ground may change in use."""

    def __init__(self, ground: Terrain, built: Mapping[str, Strips], matrix: Array) -> None:
        """`matrix` leads from the space of the `built` meshes to the ground's."""
        floors = [each for name, each in built.items() if name in (*FLOORS, OBJECTS)]
        walls = [each for name, each in built.items() if name not in (ROADS, FIELDS)]
        self.ground, self._roads, self._walls = ground, _sort(floors, matrix), _sort(walls, matrix)

    def _on_road(self, points: Array, ground: Array) -> tuple[Array, Array]:
        """Return the road's height and triangle under each point; -1 if the ground is higher."""
        assert self._roads
        heights, which = self._roads.under(*points.reshape(-1, 3).T)
        which[ground.ravel() > heights] = -1
        return heights.reshape(ground.shape), which.reshape(ground.shape)

    def floor(self, points: Array) -> Array:
        """Return the height of the ground or road under each point; NaN if there is none."""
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

    def wall_within(self, start: Array, end: Array, height: float = 0) -> float:
        """Return the share of the way at which a body so high meets a wall; infinity if never.

        The body is many rays, so that none passes between a fence's rails.
        """
        if not self._walls:
            return np.inf
        up = UP * height * (_PROBES if height else _PROBES[:1])
        return float(self._walls.first_hits(start + up, end + up)[0].min())
