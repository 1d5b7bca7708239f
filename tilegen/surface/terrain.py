"""A built world that answers questions without Blender."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array


class Terrain:
    """Heights in metres on a grid whose north-west corner is the origin."""

    def __init__(self, heights: Array, cell_size: float, row_spacing: float | None = None) -> None:
        self.heights = heights
        """North row first."""
        self.cell_size = cell_size
        """Metres between neighbouring heights in a row."""
        self.row_spacing = row_spacing or cell_size
        """Metres between rows: the same, but for direct maps whose cells are not square."""

    def elevation(self, x: ArrayLike, y: ArrayLike) -> Array | float:
        """The ground's height in metres, exact on the mesh's triangles; NaN outside the world."""
        return self._triangle(x, y)[0][()]

    def slope(self, x: ArrayLike, y: ArrayLike) -> Array | float:
        """The ground's angle from level in degrees; NaN outside the world."""
        return np.degrees(np.arctan(self._triangle(x, y)[1]))[()]

    def _triangle(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """(height, gradient) at each point."""
        rows, columns = (count - 1 for count in self.heights.shape)
        u, v = np.broadcast_arrays(np.asarray(x, float), -np.asarray(y, float))
        u, v = u / self.cell_size, v / self.row_spacing
        slack = 1e-9  # the far edge is inside, however the division rounds
        inside = (u >= 0) & (u <= columns + slack) & (v >= 0) & (v <= rows + slack)
        u, v = np.where(inside, u, 0), np.where(inside, v, 0)
        column, row = np.minimum(u.astype(int), columns - 1), np.minimum(v.astype(int), rows - 1)
        u, v = u - column, v - row
        north_west, north_east, south_west, south_east = (
            self.heights[row + down, column + across].astype(float)
            for down in (0, 1)
            for across in (0, 1)
        )
        # Blender cuts our quads from north-west to south-east.
        east = np.where(u >= v, north_east - north_west, south_east - south_west)
        south = np.where(u >= v, south_east - north_east, south_west - north_west)
        height = north_west + u * east + v * south
        gradient = np.hypot(east / self.cell_size, south / self.row_spacing)
        return np.where(inside, height, np.nan), np.where(inside, gradient, np.nan)
