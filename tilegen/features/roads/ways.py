"""The ways that `routing.py` tries. Each is a column of numbers, in an array of many."""

import numpy as np

from ...numerics.arrays import Array

X, Y, HEADING, Z, SPENT, WINDING, PARENT, TURN, RANK = range(9)
_KEPT_BATCHES = 8
_TRAIL_ARCS, _NOWHERE = 40, -1e6


class Queue:
    """The ways that wait to go on. The dearest are set aside, so that they need not be sorted."""

    def __init__(self, ways: Array, batch: int) -> None:
        self._ways, self._batch = ways, batch
        self._aside, self._least_aside = list[Array](), np.inf

    def add(self, ways: Array) -> None:
        self._ways = np.hstack([self._ways, ways])

    def take_cheapest(self) -> Array:
        most = _KEPT_BATCHES * self._batch
        if self._aside and self._ways[RANK].min(initial=np.inf) > self._least_aside:
            self._ways = np.hstack([self._ways, *self._aside])
            self._aside, self._least_aside = [], np.inf
        if (count := self._ways.shape[1]) <= self._batch:
            ways, self._ways = self._ways, self._ways[:, :0]
            return ways
        kept = most if count > 2 * most else count
        order = np.argpartition(self._ways[RANK], [self._batch, min(kept, count - 1)])
        parts = np.split(order, [self._batch, kept])
        ways, self._ways, aside = [self._ways.take(each, axis=1) for each in parts]
        if aside.size:
            self._aside.append(aside)
            self._least_aside = min(self._least_aside, aside[RANK, 0])
        return ways


class Trails:
    """The last places of each way that has gone on, so that none comes back too near to itself."""

    def __init__(self, clearance: float) -> None:
        self._clearance, self._count = clearance, 0
        self._places = np.empty((1024, _TRAIL_ARCS), np.complex64)

    def add_clear(self, ways: Array) -> Array:
        """Add the ways that keep clear of their own trails, and return a mask of them."""
        places, parents = ways[X] + 1j * ways[Y], ways[PARENT].astype(np.intp)
        trails = self._places.take(parents, axis=0)
        trails[parents < 0] = _NOWHERE
        is_clear = np.abs(trails[:, 2:] - places[:, None]).min(axis=1) > self._clearance
        first, self._count = self._count, self._count + int(is_clear.sum())
        if self._count > len(self._places):
            self._places = np.pad(self._places, ((0, self._count), (0, 0)), "empty")
        self._places[first : self._count, 0] = places[is_clear]
        self._places[first : self._count, 1:] = trails[is_clear, :-1]
        return is_clear
