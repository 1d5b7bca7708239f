"""Spreading one value per tile over the ground between the tiles.

A tile's weight is one half on its border and falls to nothing `reach` tiles beyond it. At a reach
of 1 that is the quadratic B-spline, which suits levels: it turns a ramp into a plane, has no
crease, never overshoots a tile's eight neighbours, and gives a lone pixel 9/16 of its height.
"""

import numpy as np

from ..arrays import Array
from ..generators.contract import Site


def _weights(offset: Array, reach: float) -> tuple[Array, Array, Array]:
    """Those of the previous, own and next tile, from the offset within a tile."""
    before = 0.5 * np.maximum(1 - offset / reach, 0) ** 2
    after = 0.5 * np.maximum(1 - (1 - offset) / reach, 0) ** 2
    return before, 1 - before - after, after


def _split(position: Array) -> tuple[Array, Array]:
    tile = np.floor(position)
    return tile.astype(np.intp), (position - tile).astype(np.float32)


def axis_taps(position: Array, reach: float, count: int) -> list[tuple[Array, Array]]:
    """(tile, weight) of the three tiles that reach each position along one axis."""
    tile, offset = _split(position)
    weights = _weights(offset, reach)
    return [(np.clip(tile + step - 1, 0, count - 1), weights[step]) for step in range(3)]


def spread(values: Array, site: Site, reach: float = 1.0) -> Array:
    """The per-tile values on the site's grid."""
    rows, columns = values.shape
    down = axis_taps(site.y, reach, rows)
    top = down[0][0][0]
    near = values[top : down[2][0][-1] + 1].astype(np.float32)
    wide = sum(near[:, tile] * weight for tile, weight in axis_taps(site.x, reach, columns))
    total = np.zeros(site.shape, np.float32)
    for tile, weight in down:
        total += np.asarray(wide)[tile - top] * weight[:, None]
    return total


def portion(part: Array, whole: Array, site: Site) -> Array:
    """How much of the weight of the `whole` tiles comes from those in `part`."""
    return spread(part, site) / (spread(whole, site) + 1e-6)


def coverage(mask: Array) -> Array:
    """The weight that marked tiles have at each tile's centre."""
    rows, columns = mask.shape
    return spread(mask, Site(np.arange(columns) + 0.5, np.arange(rows) + 0.5, 1))


class Taps:
    """The nine tiles that reach each point of a site whose points were moved, and their weights."""

    def __init__(
        self, site: Site, shift: tuple[Array, Array], reach: float, shape: tuple[int, ...]
    ) -> None:
        axes = []
        for position, moved, count in (
            (site.x[None, :], shift[0], shape[1]),
            (site.y[:, None], shift[1], shape[0]),
        ):
            tile, offset = _split(position)
            carry, offset = _split(offset + moved)
            tile = tile + carry
            first = int(tile.min())
            near = np.clip(np.arange(first - 1, int(tile.max()) + 2), 0, count - 1)
            axes.append((tile - first, near, _weights(offset, reach)))
        (column, columns, self._across), (row, rows, self._down) = axes
        self._near = np.ix_(rows, columns)
        self._width = len(columns)
        self._corner = row * self._width + column

    def nearby(self, values: Array) -> Array:
        """The part of a per-tile array that is within reach."""
        return values[self._near]

    def spread(self, values: Array) -> Array:
        table = self.nearby(values).astype(np.float32).ravel()
        if (table == table[0]).all():
            return np.full(self._corner.shape, table[0])
        total = np.zeros(self._corner.shape, np.float32)
        for row, down in enumerate(self._down):
            line = np.zeros_like(total)
            for column, across in enumerate(self._across):
                term = table[row * self._width + column :].take(self._corner, mode="wrap")
                term *= across
                line += term
            line *= down
            total += line
        return total
