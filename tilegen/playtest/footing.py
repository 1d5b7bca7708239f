"""What can be stood on and run into: the ground, with the roads and bridges that are on it."""

from collections.abc import Mapping

import numpy as np

from ..geometry.strips import Strips
from ..geometry.triangles import Triangles
from ..look.road_textures import BRIDGES, ROADS
from ..numerics.arrays import Array, transformed
from ..query.terrain import Terrain


class Footing:
    """The floor and walls at a point, whose last axis is x, y, z. The ground may change in use."""

    def __init__(self, ground: Terrain, built: Mapping[str, Strips], matrix: Array) -> None:
        """`matrix` leads from the space of the `built` meshes to the ground's."""
        own = {
            name: Triangles(transformed(matrix, each.points), each.triangles)
            for name, each in built.items()
            if len(each.faces)
        }
        self.ground, self._roads, self._walls = ground, own.get(ROADS), own.get(BRIDGES)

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

    def masonry_within(self, start: Array, end: Array) -> float:
        """Return the share of the way at which it meets a bridge's walls; infinity if never."""
        if not self._walls:
            return np.inf
        return float(self._walls.first_hits(start[None], end[None])[0][0])
