"""Streams as smooth lines, and the cells beside them. Lengths are in cells."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from .flow import Flow
from .paths import Paths


class Beside(NamedTuple):
    """The cells near some lines. Each has a nearest point, on the segment from `start` to `end`."""

    cells: Array
    distance: Array
    start: Array
    end: Array
    along: Array  # 0 to 1, from the segment's start to its end

    def sample(self, values: Array) -> Array:
        """Return a value of the lines' points, at each cell's nearest place on them."""
        first = values[self.start]
        return first + self.along * (values[self.end] - first)


@dataclass(frozen=True)
class StreamLines:
    """A point for each cell of a stream, joined by a segment to the point that it drains to."""

    cells: Array
    paths: Paths
    area: Array
    shape: tuple[int, ...]

    @classmethod
    def trace(cls, flow: Flow, area: Array, is_stream: Array) -> "StreamLines":
        cells, paths = flow.restrict_to(is_stream)
        return cls(cells, paths, area.take(cells), area.shape)

    @cached_property
    def places(self) -> Array:
        """Each point as column + i row."""
        row, column = np.divmod(self.cells, self.shape[1])
        return (column + 1j * row).astype(np.complex64)

    @cached_property
    def donor(self) -> Array:
        """The point upstream along the larger branch. A spring is its own."""
        donor, onward = np.arange(len(self.cells)), self.paths.receiver
        order = np.argsort(self.area, kind="stable")
        order = order[onward[order] != order]
        donor[onward[order]] = order
        return donor

    def smooth(self, values: Array, deviation: float) -> Array:
        """Blur a value along the lines. Tributaries follow the trunk, and do not pull at it."""
        points, onward, donor = np.arange(len(self.cells)), self.paths.receiver, self.donor
        is_end = (onward == points) | (donor == points)
        onward, donor = np.where(is_end, points, onward), np.where(is_end, points, donor)
        # A pass adds 2/3 of its stride's square to the variance. Strides double while they can.
        left, stride = 1.5 * deviation**2, 1
        while left > stride**2 / 2:
            values = (values[onward] + values[donor] + values) / 3
            left -= stride**2
            if left > 12 * stride**2:
                onward, donor, stride = onward[onward], donor[donor], 2 * stride
        return values

    def find_beside(self, places: Array, width: Array, side: Array) -> Beside:
        """Return the cells within `width` + `side` of the lines through these places.

        A cell belongs to the segment on whose side, as a share, it lies least far out. Each cell
        hands its segment on to its neighbours, so the cost follows the area that is found.
        """
        rows, columns = self.shape
        onward = self.paths.receiver
        way = places[onward] - places
        inverse = np.conj(way) / (np.abs(way) ** 2 + np.float32(1e-12))
        best = np.full(rows * columns, np.inf, np.float32)
        owner = np.zeros(rows * columns, np.int32)

        def measure_distance(row: Array, column: Array, segment: Array) -> tuple[Array, Array]:
            offset = (column + np.complex64(1j) * row).astype(np.complex64) - places[segment]
            along = (offset * inverse[segment]).real.clip(0, 1)
            return np.abs(offset - along * way[segment]), along

        row, column = (np.rint(axis).astype(np.int32) for axis in (places.imag, places.real))
        segment = np.arange(len(places), dtype=np.int32)
        down, across = (steps.ravel() - 1 for steps in np.indices((3, 3), np.int32))
        while len(segment):
            row = (row[:, None] + down).ravel().clip(0, rows - 1)
            column = (column[:, None] + across).ravel().clip(0, columns - 1)
            segment, cells = segment.repeat(9), row * columns + column
            distance = measure_distance(row, column, segment)[0]
            edge = (distance - width[segment]) / side[segment]
            better = np.flatnonzero(edge < np.minimum(best[cells] - 1e-4, 1))
            better = better[np.argsort(-edge[better], kind="stable")]  # the last one written wins
            best[cells[better]], owner[cells[better]] = edge[better], better
            won = better[owner[cells[better]] == better]
            row, column, segment = row[won], column[won], segment[won]
            # `owner` held positions in this round's list until now.
            owner[cells[won]] = segment
        cells = np.flatnonzero(best < np.inf)
        segment = owner[cells]
        distance, along = measure_distance(*np.divmod(cells, columns), segment)
        return Beside(cells, distance, segment, onward[segment], along)
