"""What is under the feet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.triangles import Triangles, sort_corners
from ..numerics.arrays import Array, transformed

_COVERED_METRES = 0.3  # by which the ground must lie over a road to hide it


@dataclass(frozen=True, eq=False)
class SurfaceMap:
    names: tuple[str, ...]
    numbers: Array
    """Into `names`, for each vertex of the map."""
    cell: float
    roads: Array
    """(n, 3, 3) triangles."""
    inverse: Array
    """Leads from the space of the queries to the terrain's."""

    @cached_property
    def _sorted_roads(self) -> Triangles:
        return sort_corners(self.roads)

    def name(self, points: Array) -> Array:
        """Return the surfaces at (n, 3) points on the ground, or that of a road over them."""
        x, y, z = transformed(self.inverse, points).T
        at = np.rint([-y / self.cell, x / self.cell]).astype(int)
        numbers = self.numbers[tuple(at.clip(0, np.subtract(self.numbers.shape, 1)[:, None]))]
        if len(self.roads):
            is_road = self._sorted_roads.under(x, y, z + np.inf)[0] > z - _COVERED_METRES
            numbers = np.where(is_road, self.names.index("road"), numbers)
        return np.array(self.names)[numbers]
