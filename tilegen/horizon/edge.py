"""The map's edge, and how its values are carried outwards."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..numerics.arrays import Array


def index_edge(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return the rows and columns round a grid, counter-clockwise from its north-west corner."""
    last_row, last_column = shape[0] - 1, shape[1] - 1
    down, across = np.arange(last_row), np.arange(last_column)
    rows = np.concatenate([down, across * 0 + last_row, last_row - down, across * 0])
    columns = np.concatenate([down * 0, across, down * 0 + last_column, last_column - across])
    return rows, columns


@dataclass(frozen=True)
class Edge:
    """The values of the outermost vertices, in the order of `index_edge`."""

    points: Array
    rise: Array
    """The ground's slope outwards."""
    depth: Array
    """Metres of river or lake."""
    layers: Mapping[str, Array]
    """The surfaces, tint and colours."""

    def thin(self, step: int) -> "Edge":
        layers = {name: each[::step] for name, each in self.layers.items()}
        points, rise, depth = (each[::step] for each in (self.points, self.rise, self.depth))
        return replace(self, points=points, rise=rise, depth=depth, layers=layers)


class Spread:
    """Means of an edge's values round some places on it, each over a width of its own.

    The weights are a triangle, which is the second difference of the values summed twice.
    """

    def __init__(self, places: Array, widths: Array, count: int) -> None:
        """Both are in vertices, of which the edge has `count`."""
        self._widths = widths.clip(1, count / 4)
        taps = (places % count + count) + np.multiply.outer((-1, 0, 1), self._widths)
        self._whole = taps.astype(np.intp)
        self._share = taps - self._whole

    def average(self, values: Array) -> Array:
        mean = values.mean(dtype=float)
        once = np.tile(values - mean, 3).cumsum()
        twice = once.cumsum() - once
        before, here, after = twice.take(self._whole) + self._share * once.take(self._whole)
        return (mean + (before - 2 * here + after) / self._widths**2).astype(np.float32)
