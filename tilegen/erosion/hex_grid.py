"""The simulator's hex grid, and resampling between it and the square grid of vertices.

A square grid, or a slope limit that is tested edge by edge, would wear hills into pyramids. Cells
lie in one flat array, in rows that are alternately one longer. So the six neighbours of every cell
are the same three strides away, forwards and back, and each is a plain slice.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..numerics.arrays import Array

ROW_HEIGHT = math.sqrt(3) / 2
_MARGIN = 3
"""Cells beyond the square grid on each side, of which the outermost is the border."""


def _along(values: Array, position: Array, axis: int, smooth: bool) -> Array:
    """Interpolate along one axis at fractional indices: linearly, or by Catmull-Rom if `smooth`.

    Catmull-Rom's sharpness hardly depends on where a position falls between two samples.
    """
    index = np.floor(position).astype(np.intp)
    t = (position - index).astype(np.float32).reshape((-1, 1) if axis == 0 else -1)
    before, start, end, after = (
        values.take(index + step, axis=axis, mode="clip") for step in (-1, 0, 1, 2)
    )
    line = start + (end - start) * t
    if not smooth:
        return line
    bend = (before - 2 * start + end) * (1 - t) + (start - 2 * end + after) * t
    return line - bend * (t * (1 - t) / 2)


@dataclass(frozen=True)
class HexGrid:
    """A grid of hexagonal cells that covers a square grid, with a margin on each side."""

    shape: tuple[int, int]
    """The square grid's rows and columns."""
    spacing: tuple[float, float]
    """Metres between the square grid's rows, and between its columns."""
    cell: float
    """Metres between neighbouring cells."""

    @cached_property
    def columns(self) -> int:
        return math.ceil((self.shape[1] - 1) * self.spacing[1] / self.cell) + 1 + 2 * _MARGIN

    @cached_property
    def rows(self) -> int:
        span = (self.shape[0] - 1) * self.spacing[0] / (self.cell * ROW_HEIGHT)
        return 2 * math.ceil((span + 1) / 2 + _MARGIN)

    @property
    def strides(self) -> tuple[int, int, int]:
        """The flat offsets to a cell's east, south-west and south-east neighbours."""
        return 1, self.columns, self.columns + 1

    @property
    def size(self) -> int:
        return self.rows // 2 * (2 * self.columns + 1)

    def _even_and_odd(self, cells: Array) -> tuple[Array, Array]:
        """Return 2D views of the even and the odd rows, without the spare cell between them."""
        pairs = cells.reshape(self.rows // 2, -1)
        return pairs[:, : self.columns], pairs[:, self.columns + 1 :]

    @cached_property
    def border(self) -> Array:
        """A mask of the outermost cells, which lack some of their six neighbours."""
        border = np.ones(self.size, bool)
        even, odd = self._even_and_odd(border)
        even[1:, 1:-1] = odd[:-1, 1:-1] = False
        return border

    def sample(self, grid: Array, is_ground: bool = False) -> Array:
        """Resample values from the square grid to the cells.

        Heights (`is_ground`) are interpolated smoothly, and keep their slope beyond the edge.
        """
        more = math.ceil((_MARGIN + 3) * self.cell / min(self.spacing)) * is_ground
        grid = np.pad(grid.astype(np.float32), more, "reflect", reflect_type="odd")
        y = (np.arange(self.rows) - _MARGIN) * (ROW_HEIGHT * self.cell / self.spacing[0])
        rows, cells = _along(grid, y + more, 0, is_ground), np.empty(self.size, np.float32)
        for odd, own in enumerate(self._even_and_odd(cells)):
            x = (np.arange(self.columns) - _MARGIN + odd / 2 - 0.25) * (self.cell / self.spacing[1])
            own[...] = _along(rows[odd::2], x + more, 1, is_ground)
        pairs = cells.reshape(self.rows // 2, -1)
        pairs[:, self.columns] = pairs[:, self.columns - 1]
        return cells

    def to_grid(self, cells: Array) -> Array:
        """Resample cell values to the square grid, linearly so that no depth turns negative."""
        rows = np.empty((self.rows, self.shape[1]), np.float32)
        x = np.arange(self.shape[1]) * (self.spacing[1] / self.cell) + _MARGIN
        for odd, own in enumerate(self._even_and_odd(cells)):
            rows[odd::2] = _along(own, x - odd / 2 + 0.25, 1, False)
        y = np.arange(self.shape[0]) * (self.spacing[0] / (ROW_HEIGHT * self.cell)) + _MARGIN
        return _along(rows, y, 0, False)
