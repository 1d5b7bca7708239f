"""Where water goes on a grid of heights, and sums along its paths, without a loop over cells."""

from functools import cached_property

import numpy as np

from ..arrays import Array

_STEPS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))


def _downhill(heights: Array, outlets: Array, chance: Array) -> Array:
    """Each cell's receiver: a lower neighbour, drawn by slope to the fourth power, or itself.

    Always taking the steepest would leave streaks along the grid's axes and diagonals.
    """
    rows, columns = heights.shape
    padded = np.pad(heights, 1, constant_values=np.inf)
    total: Array = np.zeros_like(heights)
    running = []
    for down, across in _STEPS:
        drop = heights - padded[1 + down : rows + 1 + down, 1 + across : columns + 1 + across]
        np.maximum(drop, 0, out=drop)
        drop *= drop
        drop *= drop
        if down and across:
            drop *= 0.25
        total = np.add(total, drop, out=drop)
        running.append(total)
    drawn = total * chance
    choice = np.zeros(heights.shape, np.int8)
    for partial in running:
        choice += partial <= drawn
    choice[outlets] = len(_STEPS)
    offsets = np.array([down * columns + across for down, across in _STEPS] + [0])
    return np.arange(heights.size) + offsets.take(choice.ravel())


def _jumps(receiver: Array) -> list[Array]:
    """The cell 1, 2, 4... steps downstream, until every path has ended."""
    # No index wraps; that mode of `take` is just twice as fast as the one that checks.
    jumps = [receiver]
    while True:
        further = jumps[-1].take(jumps[-1], mode="wrap")
        # A sample nearly always shows that paths go on, and spares comparing all.
        if all(np.array_equal(further[::step], jumps[-1][::step]) for step in (61, 1)):
            return jumps
        jumps.append(further)


def _saddles(heights: Array, basin: Array) -> tuple[Array, Array]:
    """The pairs of neighbouring cells in different basins, lowest crossing first."""
    rows, columns = basin.shape
    starts, ends = [], []
    for down, across in _STEPS[:4]:
        here = np.s_[: rows - down, max(-across, 0) : columns - max(across, 0)]
        there = np.s_[down:, max(across, 0) : columns + min(across, 0)]
        differs = np.zeros(basin.shape, bool)
        np.not_equal(basin[here], basin[there], out=differs[here])
        starts.append(np.flatnonzero(differs))
        ends.append(starts[-1] + down * columns + across)
    start, end = np.concatenate(starts), np.concatenate(ends)
    order = np.argsort(np.maximum(heights.take(start), heights.take(end)), kind="stable")
    return start[order], end[order]


def _reverse_paths(receiver: Array, cells: Array, into: Array) -> None:
    """Make the way from each cell down to its pit run backwards, and on into the given cell."""
    while len(cells):
        onward = receiver[cells]
        receiver[cells] = into
        going = onward != cells
        cells, into = onward[going], cells[going]


def _drain_hollows(receiver: Array, heights: Array, outlets: Array) -> None:
    """Boruvka's method: every hollow spills over its lowest saddle, until all reach an outlet."""
    pits = np.flatnonzero((receiver == np.arange(len(receiver))) & ~outlets.ravel())
    if not len(pits):
        return
    number = np.zeros(len(receiver), np.int32)  # all that reaches an outlet is basin 0
    number[pits] = basins = np.arange(1, len(pits) + 1)
    basin = number.take(_jumps(receiver)[-1])
    pairs = np.stack(_saddles(heights, basin.reshape(heights.shape)), axis=1)
    sides = basin[pairs]
    while len(pairs):
        basins, first = np.unique(sides.ravel(), return_index=True)
        basins, first = basins[basins > 0], first[basins > 0]
        merged = np.arange(len(pits) + 1)
        merged[basins] = targets = sides.ravel()[first ^ 1]
        # Of two basins that chose each other, one keeps its pit for the next round.
        stays = (merged[targets] == basins) & (basins < targets)
        merged[basins[stays]] = basins[stays]
        _reverse_paths(receiver, pairs.ravel()[first[~stays]], pairs.ravel()[first[~stays] ^ 1])
        sides = _jumps(merged)[-1][sides]
        apart = sides[:, 0] != sides[:, 1]
        pairs, sides = pairs[apart], sides[apart]


class Flow:
    """A tree of paths from every cell to an outlet. Lengths are in cells.

    Sums along the paths double their reach with each pass, so they take log(length) passes.
    """

    def __init__(self, receiver: Array, outlets: Array) -> None:
        self.receiver, self.outlets, self.shape = receiver, outlets, outlets.shape
        self._jumps = _jumps(receiver)

    @classmethod
    def over(cls, heights: Array, outlets: Array, chance: Array) -> "Flow":
        """`chance` is a fixed random number from 0 to just under 1 for each cell."""
        receiver = _downhill(heights, outlets, chance)
        _drain_hollows(receiver, heights, outlets)
        return cls(receiver, outlets)

    def ending_at(self, cells: Array) -> "Flow":
        """The same paths, cut short at these cells."""
        ends = cells | self.outlets
        return Flow(np.where(ends.ravel(), np.arange(ends.size), self.receiver), ends)

    @cached_property
    def step(self) -> Array:
        """The length of each cell's step to its receiver."""
        apart = np.abs(self.receiver - np.arange(len(self.receiver))).reshape(self.shape)
        diagonal = (apart > 1) & (apart != self.shape[1])
        return (apart > 0) + diagonal * np.float32(2**0.5 - 1)

    def at_outlet(self, values: Array) -> Array:
        return values.take(self._jumps[-1]).reshape(self.shape)

    def sum_from_outlet(self, values: Array) -> Array:
        """The sum over each cell and all downstream of it, the outlet excepted."""
        total = np.where(self.outlets, 0, values).ravel()
        for jump in self._jumps:
            total += total.take(jump, mode="wrap")
        return total.reshape(self.shape)

    def highest_downstream(self, values: Array) -> Array:
        """The greatest value of each cell and all downstream of it."""
        highest = values.flatten()
        for jump in (*self._jumps, self._jumps[-1]):
            np.maximum(highest, highest.take(jump, mode="wrap"), out=highest)
        return highest.reshape(self.shape)

    def lowest_upstream(self, values: Array, among: Array) -> Array:
        """For the marked cells, which should be few, the least value of those upstream."""
        lowest, cells = values.flatten(), np.flatnonzero(among)
        for jump in self._jumps:
            np.minimum.at(lowest, jump[cells], lowest[cells])
        return np.where(among, lowest.reshape(self.shape), values)

    def gather(self, values: Array) -> Array:
        """The sum over each cell and all upstream of it."""
        # What jumps past the end of its path lands on the outlet, and is not wanted there.
        ends = np.flatnonzero(self.outlets)
        total = values.ravel().astype(float)
        for jump in self._jumps:
            total += np.bincount(jump, total, len(total))
        total[ends] = 0
        total[ends] = np.bincount(self.receiver, total, len(total))[ends] + values.take(ends)
        return total.astype(np.float32).reshape(self.shape)
