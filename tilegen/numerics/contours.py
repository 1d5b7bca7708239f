"""The outlines of where a grid is above zero, by marching squares."""

from typing import NamedTuple

import numpy as np

from .arrays import Array
from .polylines import measure_area


class Outline(NamedTuple):
    points: Array
    """Each as column + i row. The last joins the first."""
    inside: Array
    """The flat index of the grid's point just within each."""

    @property
    def area(self) -> float:
        """In cells, and negative for a hole."""
        return measure_area(self.points)


def _in_order(onward: Array) -> list[Array]:
    """Split a permutation into its cycles, by pointer doubling."""
    own, rounds = np.arange(len(onward)), range(len(onward).bit_length())
    least, jump = own, onward
    for _ in rounds:
        least, jump = np.minimum(least, least[jump]), jump[jump]
    left, jump = (least != own).astype(int), np.where(least == own, own, onward)
    for _ in rounds:
        left, jump = left + left[jump], jump[jump]
    order = np.lexsort((-left, least))
    return np.split(order, np.flatnonzero(np.diff(least[order])) + 1)


def outlines(values: Array) -> list[Outline]:
    """Return closed lines, which follow the grid's edge where they reach it.

    Points that touch only at a corner share an outline, as water flows between them.
    """
    wide = np.zeros(np.add(values.shape, 2), bool)
    wide[1:-1, 1:-1] = values > 0
    ways, flat = np.array([1, wide.shape[1], -1, -wide.shape[1]]), wide.ravel()
    cells = np.flatnonzero(flat)
    if not cells.size:
        return []
    # A crossing is an inner point and the way to an outer one: east, south, west or north.
    which, way = np.nonzero(np.column_stack([~flat[cells + each] for each in ways]))
    cell, turned = cells[which], (way + 1) % 4
    ahead = cell + ways[turned]
    corner, onward = ahead + ways[way], np.where(flat[ahead], 4 * ahead + way, 4 * cell + turned)
    onward = np.where(flat[corner], 4 * corner + (way - 1) % 4, onward)
    row, column = (each - 1 for each in np.divmod(cell, wide.shape[1]))
    east, south = np.array([[1, 0, -1, 0], [0, 1, 0, -1]])[:, way]
    rows, columns = (row + south).clip(0, len(values) - 1), column + east
    columns = columns.clip(0, values.shape[1] - 1)
    here, there = values[row, column], np.minimum(values[rows, columns], 0)
    start = column + 1j * row
    points = start + (columns + 1j * rows - start) * (here / (here - there))
    inside = row * values.shape[1] + column
    cycles = _in_order(np.searchsorted(4 * cell + way, onward))
    return [Outline(points[each], inside[each]) for each in cycles]
