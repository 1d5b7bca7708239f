"""Simplifying a grid into coarser meshes that stay within a stated distance of it.

The meshes are right-triangulated irregular networks (Evans et al., 1997): right triangles are
halved until a bound on their error fits, and the true error is then measured. This works on whole
arrays at any resolution. Two triangles that share their long side are halved together, so no crack
opens inside; and the rim keeps all its vertices, so none opens beside another level of detail.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..geometry.triangles import folds, grid_quads, halves
from ..numerics.arrays import Array, Window

_ROUNDING = 1e-6


class _Step(NamedTuple):
    """A set of vertices of one size of triangle, each midway along a long side."""

    middles: Window
    ends: tuple[Window, Window]
    children: tuple[tuple[int, int], ...]
    """The offsets of the vertices that halve the triangles which this one makes."""


def _steps(side: int) -> Iterator[_Step]:
    """Yield the steps from finest to coarsest, on a grid of `side` + 1 vertices each way."""
    for half in (1 << power for power in range(side.bit_length() - 1)):
        whole, quarter = 2 * half, half // 2
        on, middle = slice(0, None, whole), slice(half, None, whole)
        before, after = slice(0, -1, whole), slice(whole, None, whole)
        corners = tuple((a, b) for a in (-quarter, quarter) for b in (-quarter, quarter) if quarter)
        yield _Step((on, middle), ((on, before), (on, after)), corners)
        yield _Step((middle, on), ((before, on), (after, on)), corners)
        sides = (-half, 0), (half, 0), (0, -half), (0, half)
        for row, column in ((0, 0), (1, 1), (0, 1), (1, 0)):  # diagonals alternate
            north, south, mid_row = (
                slice(row * whole + at, side + (at > 0), 2 * whole) for at in (0, whole, half)
            )
            west, east, mid_column = (
                slice(column * whole + at, side + (at > 0), 2 * whole) for at in (0, whole, half)
            )
            start, end = (west, east) if row == column else (east, west)
            yield _Step((mid_row, mid_column), ((north, start), (south, end)), sides)


def _distance(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=-1)


class Simplifier:
    """Bounds the error of leaving out each vertex once, then makes a mesh for any tolerance."""

    def __init__(self, points: Array, present: Array) -> None:
        """Take (rows, columns, 3) points, and a mask of which of their quads are ground."""
        self._shape = points.shape[:2]
        self._side = side = max(1 << int(max(self._shape) - 2).bit_length(), 2)
        more = [(0, side + 1 - count) for count in self._shape]
        self._points = np.pad(points, [*more, (0, 0)], "edge").astype(float)
        self._present, self._folded = np.pad(present, more), folds(self._points)
        self._real = self._at_vertices(self._present)
        rim = self._real & self._at_vertices(~self._present, beyond=True)
        kept = rim | self._at_vertices(self._present & self._folded)
        # A quad whose diagonal would run the other way is off by this much in its middle.
        grid, self._odd = self._points, np.add.outer(*[np.arange(side)] * 2) % 2 == 1
        twist = _distance(grid[:-1, :-1] + grid[1:, 1:] - grid[1:, :-1] - grid[:-1, 1:]) / 2
        self._bounds = self._accumulated(kept, self._at_vertices(twist * self._odd * self._present))

    @staticmethod
    def _at_vertices(of_quads: Array, beyond: bool = False) -> Array:
        """Return for each vertex the greatest value of the quads around it."""
        padded = np.pad(of_quads, 1, constant_values=beyond)
        return np.maximum.reduce(
            [padded[:-1, :-1], padded[1:, :-1], padded[:-1, 1:], padded[1:, 1:]]
        )

    def _accumulated(self, kept: Array, twist: Array) -> Array:
        """Return for each vertex a bound on the error of leaving it out, in metres.

        For a vertex v midway along the side from a to b,
        bound(v) = |v - (a + b) / 2| + the largest bound of its children. The finest vertices have
        `twist` in place of children, and `kept` ones have an infinite bound. No bound is below a
        child's, so a threshold never keeps a vertex without its parents.
        """
        side, grid = self._side, self._points
        bounds, index = np.where(kept, np.inf, 0), np.arange(side + 1)
        for step in _steps(side):
            rows, columns = index[step.middles[0], None], index[step.middles[1]]
            finer = twist[step.middles] * (not step.children)
            for down, across in step.children:
                # Beyond the edge, the child on the other side stands in.
                at = (
                    side - np.abs(side - np.abs(each)) for each in (rows + down, columns + across)
                )
                finer = np.maximum(finer, bounds[tuple(at)])
            own = _distance(grid[step.middles] - (grid[step.ends[0]] + grid[step.ends[1]]) / 2)
            bounds[step.middles] += finer + own * self._real[step.middles]
        return bounds

    def _triangles(self, kept: Array) -> tuple[Array, Array]:
        """Triangulate the kept vertices. Return the triangles, and a mask of the whole quads.

        The triangles are (n, 3, 2) rows and columns. They leave out the quads of which both halves
        remain, which the mask marks.
        """
        side, done = self._side, []
        # The long side's ends, then the right angle.
        now = np.array([[(side, side), (0, 0), (side, 0)], [(0, 0), (side, side), (0, side)]])
        for _ in range(2 * (side.bit_length() - 1)):
            middle = (now[:, 0] + now[:, 1]) // 2
            splits = kept[middle[:, 0], middle[:, 1]]
            done.append(now[~splits])
            (first, second, apex), middle = now[splits].swapaxes(0, 1), middle[splits]
            now = np.concatenate(
                [np.stack([apex, first, middle], 1), np.stack([second, apex, middle], 1)]
            )
        quad = now.min(axis=1)
        count = np.bincount(quad @ (side, 1), minlength=side * side).reshape(side, side)
        found = np.concatenate([*done, now[count[quad[:, 0], quad[:, 1]] == 1]])
        inside = found.sum(axis=1) // 3
        return found[self._present[inside[:, 0], inside[:, 1]]], (count == 2) & self._present

    def _error(self, kept: Array, whole: Array) -> float:
        """Return the greatest distance between the simplified mesh and the full one.

        They are farthest apart at a vertex, or where their diagonals cross.
        """
        grid, coarse = self._points, self._points.copy()
        for step in reversed(list(_steps(self._side))):
            between = (coarse[step.ends[0]] + coarse[step.ends[1]]) / 2
            np.copyto(coarse[step.middles], between, where=~kept[step.middles][..., None])
        crossing = (coarse[1:, :-1] + coarse[:-1, 1:] - grid[:-1, :-1] - grid[1:, 1:]) / 2
        at_crossings = _distance(crossing[self._odd & self._present & ~whole])
        return max(_distance((coarse - grid)[self._real]).max(), at_crossings.max(initial=0))

    def level(self, tolerance: float) -> tuple[Array, float]:
        """Return a mesh within `tolerance` metres of the full one, and its measured error.

        The mesh is (n, 3) triangles of flat indices into the points.
        """
        # The bounds are cautious, so begin with fewer vertices than they call for.
        for caution in (1.7, 1.45, 1.2, 1):
            kept = self._bounds > caution * tolerance + _ROUNDING
            corners, whole = self._triangles(kept)
            if (error := self._error(kept, whole)) <= tolerance:
                break
        own = tuple(slice(count - 1) for count in self._shape)
        quads = halves(grid_quads(self._shape)[whole[own].ravel()], self._folded[own][whole[own]])
        return np.concatenate([corners @ (self._shape[1], 1), quads]), float(error)
