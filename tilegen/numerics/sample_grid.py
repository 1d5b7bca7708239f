"""A rectangular grid of positions at which noise and landforms are sampled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array


@dataclass(frozen=True)
class PaintedArea:
    """A connected group of pixels of one type, as a centre and a radius in tiles."""

    x: float
    y: float
    radius: float
    """The radius of a circle with the same area."""


@dataclass(frozen=True)
class SampleGrid:
    """A grid of sample points, in tiles east and south of the world's north-west corner."""

    x: Array
    y: Array
    cell: float
    """The points' spacing. Finer detail would only alias, so generators leave it out."""
    areas: Callable[[], Sequence[PaintedArea]] = tuple
    """Returns the painted areas of the type that is being generated."""
    cover: Array | float = 1.0
    """That type's weight at each point: 1 inside its areas, falling to 0 at their outlines."""
    redraw: tuple[int, Array] | None = None
    """A second seed whose noise is mixed in, and its weight at each point."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.y), len(self.x)

    def part(self, rows: slice, columns: slice) -> "SampleGrid":
        """Return a window of the grid, without its `areas`, `cover` and `redraw`."""
        return SampleGrid(self.x[columns], self.y[rows], self.cell)

    def indices_in(self, other: "SampleGrid") -> tuple[Array, Array]:
        """Return this grid's columns and rows as fractional indices into another grid."""
        x = (self.x - other.x[0]) * ((len(other.x) - 1) / (other.x[-1] - other.x[0]))
        y = (self.y - other.y[0]) * ((len(other.y) - 1) / (other.y[-1] - other.y[0]))
        return x, y

    def near(self, area: PaintedArea, distance: float) -> tuple[tuple[slice, slice], Array]:
        """Return the square window reaching `distance` from an area's centre, and its distances."""
        columns = slice(*np.searchsorted(self.x, (area.x - distance, area.x + distance)))
        rows = slice(*np.searchsorted(self.y, (area.y - distance, area.y + distance)))
        squared = (self.x[columns] - area.x) ** 2 + (self.y[rows, None] - area.y) ** 2
        return (rows, columns), np.sqrt(squared).astype(np.float32)
