"""The shortest ways over plates."""

import numpy as np

from ..geometry.rays import expand_runs
from ..numerics.arrays import Array
from .body import BODY_RADIUS
from .plates import Plates

_FIRST_STRIDE = 4  # plates
_BAND_METRES = 40  # of distance, within which plates are settled together


class Search:
    """Dijkstra's search from one plate, in bands. A plate is entered where its way meets it."""

    def __init__(self, plates: Plates, start: int, place: complex) -> None:
        self.plates, count = plates, len(plates.rects)
        both = np.hstack([plates.links, plates.links[::-1]])
        self._to = both[1, both[0].argsort()]
        self._degree = np.bincount(both[0], minlength=count)
        self._first = self._degree.cumsum() - self._degree
        self.distance, self.before = np.full(count, np.inf), np.full(count, -1)
        self.entry, self._waiting = np.zeros(count, complex), np.array([start])
        self.distance[start], self.entry[start] = 0, place

    def _spread(self, plates: Array) -> Array:
        """Offer these plates' ways to their neighbours, and return those that take them."""
        which, step = expand_runs(self._degree[plates])
        source = plates[which]
        target = self._to[self._first[source] + step]
        entry = self.plates.clamp(source, self.plates.clamp(target, self.entry[source]))
        distance = self.distance[source] + np.abs(entry - self.entry[source]) + 1e-3
        better = np.flatnonzero(distance < self.distance[target] - 0.1 * self.plates.side)
        better = better[distance[better].argsort()[::-1]]  # the shortest is written last
        taken = target[better]
        self.distance[taken], self.before[taken] = distance[better], source[better]
        self.entry[taken] = entry[better]
        return taken

    def run(self, is_goal: Array, towards: complex | None = None) -> int | None:
        """Return the first of the marked plates that is reached, or None."""
        while len(waiting := self._waiting):
            cost = self.distance[waiting]
            if towards is not None:
                cost = cost + np.abs(self.entry[waiting] - towards)
            is_due = cost <= cost.min() + _BAND_METRES
            if (found := is_due & is_goal[waiting]).any():
                return int(waiting[found][cost[found].argmin()])
            self._waiting = np.union1d(waiting[~is_due], self._spread(waiting[is_due]))
        return None

    def trace(self, goal: int) -> Array:
        """Return the plates from the start to one that has been reached."""
        chain = [goal]
        while self.before[chain[-1]] >= 0:
            chain.append(int(self.before[chain[-1]]))
        return np.array(chain[::-1])


def _turns_left(apex: complex, one: complex, other: complex) -> float:
    return ((one - apex).conjugate() * (other - apex)).imag


def _pull_taut(doors: list[tuple[complex, complex]]) -> list[tuple[int, complex]]:
    """Return the corners of the shortest line through doors of (left, right), and each one's door.

    This is the funnel method: two sides close in from the last corner, until one crosses the other.
    """
    corners = [(0, doors[0][0])]
    sides, number = [corners[0]] * 2, 1
    while number < len(doors):
        apex = corners[-1][1]
        for own, sign in ((0, 1), (1, -1)):
            new, old, opposite = doors[number][own], sides[own][1], sides[1 - own][1]
            if sign * _turns_left(apex, old, new) > 0:
                continue
            if apex in (old, opposite) or sign * _turns_left(apex, opposite, new) >= 0:
                sides[own] = number, new
            else:
                corners.append(sides[1 - own])
                sides, number = [corners[-1]] * 2, corners[-1][0]
                break
        number += 1
    return [*corners, (len(doors) - 1, doors[-1][0])]


def lay_way(plates: Plates, chain: Array, start: Array, end: Array) -> Array:
    """Return the (n, 3) points of the shortest line between two points, over a chain of plates."""
    first, last = (
        each @ (1, -1j) * plates.side for each in plates.find_doors(chain[:-1], chain[1:])
    )
    # It keeps a body's width from the doors' posts.
    inset = (
        (last - first) / np.abs(last - first) * np.minimum(np.abs(last - first) / 2, BODY_RADIUS)
    )
    first, last = first + inset, last - inset
    middles = np.add(*plates.boxes)[chain] / 2
    is_left = ((last - first).conj() * np.diff(middles)).imag < 0
    left, right = np.where(is_left, last, first), np.where(is_left, first, last)
    ends = [(complex(*each[:2]),) * 2 for each in (start, end)]
    corners = _pull_taut([ends[0], *zip(left.tolist(), right.tolist(), strict=True), ends[1]])
    numbers, places = map(np.array, zip(*corners, strict=True))
    # It has a point in each door, so that it follows the floors.
    leg = np.searchsorted(numbers, np.arange(1, len(chain))).clip(1) - 1
    way, across = np.diff(places)[leg], right - left
    turn = (way.conj() * across).imag
    share = (way.conj() * (places[leg] - left)).imag / np.where(np.abs(turn) > 1e-9, turn, np.inf)
    line = left + share.clip(0, 1) * across
    points = np.column_stack([line.real, line.imag, plates.measure(chain[1:], line)])
    return np.vstack([start, points, end])


def straighten(plates: Plates, chain: Array, start: Array, end: Array) -> Array:
    """Return a chain with short cuts. A search goes by whole plates, and misses those."""
    points = lay_way(plates, chain, start, end)[:, :2] @ (1, 1j)
    places = plates.clamp(chain, (points[1:] + points[:-1]) / 2, 0.1)
    parts, at = [chain[:1]], 0
    while at < len(chain) - 1:
        step, best, stride = 1, chain[at : at + 2], _FIRST_STRIDE
        while step < (wider := min(stride, len(chain) - 1 - at)):
            over = plates.cross(places[at], places[at + wider])
            if over is None or (over[0], over[-1]) != (chain[at], chain[at + wider]):
                break
            step, best, stride = wider, over, 2 * stride
        if step == 1:
            best = chain[at : at + 1 + (step := min(_FIRST_STRIDE // 2, len(chain) - 1 - at))]
        parts.append(best[1:])
        at += step
    return np.concatenate(parts)


def measure_length(points: Array) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())
