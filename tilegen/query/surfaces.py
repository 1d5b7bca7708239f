"""What is under the feet."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.triangles import Triangles, sort_corners
from ..numerics.arrays import Array, transformed

_HIDDEN_METRES = {"road": 0.3}  # by which the ground must lie over it


@dataclass(frozen=True, eq=False)
class SurfaceMap:
    names: tuple[str, ...]
    numbers: Array
    """Into `names`, for each vertex of the map."""
    cell: float
    covers: Mapping[str, Array]
    """The (n, 3, 3) triangles of roads and ice, by their surface's name. The last lies on top."""
    inverse: Array
    """Leads from the space of the queries to the terrain's."""

    @cached_property
    def _sorted_covers(self) -> dict[str, Triangles]:
        return {name: sort_corners(each) for name, each in self.covers.items() if len(each)}

    def name(self, points: Array) -> Array:
        """Return the surfaces at (n, 3) points on the ground, or that of what covers them."""
        x, y, z = transformed(self.inverse, points).T
        at = np.rint([-y / self.cell, x / self.cell]).astype(int)
        numbers = self.numbers[tuple(at.clip(0, np.subtract(self.numbers.shape, 1)[:, None]))]
        names = np.array(self.names)[numbers]
        for name, cover in self._sorted_covers.items():
            is_on = cover.under(x, y, z + np.inf)[0] > z - _HIDDEN_METRES.get(name, 0)
            names = np.where(is_on, name, names)
        return names
