"""Sums and extremes along flow paths, without a loop over cells. All arrays are flat."""

from functools import cached_property

import numpy as np

from ...numerics.arrays import Array, strips

_FEW_CELLS, _JUMPS_ON_MANY = 12_000, 3  # on more cells, only so many jumps are made by all
_VAST_CELLS = 2_000_000  # from this many, indices are stored as int32, though each use widens them


def _take(values: Array, indices: Array) -> Array:
    # No index wraps; that mode of `take` is just twice as fast as the one that checks.
    if len(indices) < _VAST_CELLS:
        return values.take(indices, mode="wrap")
    result = np.empty(len(indices), values.dtype)
    for part in strips((len(indices), 1)):
        values.take(indices[part], mode="wrap", out=result[part])
    return result


def _choose_index_type(count: int) -> type:
    return np.intp if count < _VAST_CELLS else np.int32


def number_cells(cells: Array, count: int) -> Array:
    """Return a table of `count` entries that gives each listed cell's position in `cells`.

    The entries of other cells are uninitialised.
    """
    number: Array = np.empty(count, _choose_index_type(count))
    number[cells] = np.arange(len(cells))
    return number


class Paths:
    """A forest of flow paths: each cell has one receiver, and an outlet is its own receiver.

    Sums use pointer doubling: jumps of 1, 2, 4... steps double their reach with each pass, so paths
    of length L need about log2(L) passes. On large grids, few cells have eight steps of path above
    them. Longer jumps are made only among those, the trunk, which is itself a `Paths`.

    The receivers must contain no cycle.
    """

    def __init__(self, receiver: Array) -> None:
        receiver = receiver.astype(_choose_index_type(len(receiver)), copy=False)
        self.receiver, self._jumps = receiver, list[Array]()
        self._trunk: tuple[Array, Paths] | None = None
        jump = receiver
        while len(receiver) < _FEW_CELLS or len(self._jumps) < _JUMPS_ON_MANY:
            further = _take(jump, jump)
            # Comparing a sample first nearly always shows that paths go on, and is cheaper.
            if further[::61].tobytes() == jump[::61].tobytes() and (further == jump).all():
                self._landing = jump
                return
            self._jumps.append(jump)
            jump = further
        is_trunk = np.zeros(len(receiver), bool)
        is_trunk[jump] = True
        cells = np.flatnonzero(is_trunk)
        self._landing = _take(number_cells(cells, len(receiver)), jump)
        """Where the next longer jump ends: among the trunk's cells, or else at the outlet."""
        self._trunk = cells, Paths(_take(self._landing, cells))

    @cached_property
    def _outlets(self) -> Array:
        """The indices of the outlets."""
        if self._trunk:
            cells, trunk = self._trunk
            return cells[trunk._outlets]
        return np.flatnonzero(self.receiver == np.arange(len(self.receiver)))

    def end_at(self, cells: Array) -> "Paths":
        """Return the same paths with these cells made into outlets."""
        receiver = self.receiver.copy()
        receiver[cells] = cells
        return Paths(receiver)

    def restrict_to(self, cells: Array) -> "Paths":
        """Return the paths within a subset of cells, which are renumbered from 0.

        `cells` must be ascending. A path ends where it would leave the subset.
        """
        number, points = np.full(len(self.receiver), -1, np.int32), np.arange(len(cells))
        number[cells] = points
        onward = _take(number, _take(self.receiver, cells))
        return Paths(np.where(onward < 0, points, onward))

    def take_at_outlet(self, values: Array) -> Array:
        """Return for each cell the value at the outlet that it drains to."""
        if self._trunk:
            cells, trunk = self._trunk
            values = trunk.take_at_outlet(_take(values, cells))
        return _take(values, self._landing)

    def _fold_downstream(self, total: Array, combine: np.ufunc) -> Array:
        """Combine, in place, each cell's value with all those downstream of it.

        The outlet's value is included more than once, so for a sum it must be 0.
        """
        for jump in self._jumps:
            combine(total, _take(total, jump), out=total)
        below = total
        if self._trunk:
            cells, trunk = self._trunk
            below = trunk._fold_downstream(_take(total, cells), combine)
        return combine(total, _take(below, self._landing), out=total)

    def sum_from_outlet(self, values: Array) -> Array:
        """Return the sum over each cell and all cells downstream of it, except the outlet."""
        total = values.copy()
        total[self._outlets] = 0
        return self._fold_downstream(total, np.add)

    def find_highest_downstream(self, values: Array) -> Array:
        """Return the maximum over each cell and all cells downstream of it.

        Applied to heights, this fills every hollow to the height at which its path spills.
        """
        return self._fold_downstream(values.copy(), np.maximum)

    def find_lowest_upstream(self, values: Array) -> Array:
        """Return the minimum over each cell and all cells upstream of it. Slow on many cells."""
        lowest = values.copy()
        if self._trunk:
            cells, trunk = self._trunk
            arriving = _take(values, cells)
            np.minimum.at(arriving, self._landing, values)
            lowest[cells] = trunk.find_lowest_upstream(arriving)
        else:
            np.minimum.at(lowest, self._landing, values)
        for jump in self._jumps:
            np.minimum.at(lowest, jump, lowest.copy())
        return lowest

    def _accumulate_in_place(self, total: Array) -> Array:
        """Accumulate in place. Outlets come out wrong: every jump past a path's end adds there."""
        if self._trunk:
            cells, trunk = self._trunk
            arriving = np.bincount(self._landing, total, len(cells))
            total[cells] += trunk._accumulate_in_place(arriving)
        for jump in self._jumps:
            total += np.bincount(jump, total, len(total))
        return total

    def accumulate(self, values: Array) -> Array:
        """Return the flow accumulation: the sum over each cell and all cells upstream of it.

        That is, total[i] = values[i] + the sum of total[j] over the cells j that drain to i. Given
        the cells' areas, it returns drainage area. Sums are float64, and the result is float32.
        """
        total, outlets = self._accumulate_in_place(values.astype(float)), self._outlets
        total[outlets] = 0
        total[outlets] = np.bincount(self.receiver, total, len(total))[outlets] + values[outlets]
        return total.astype(np.float32)
