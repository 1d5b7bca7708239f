"""The kernel that spreads one value per tile smoothly over the ground.

It is separable. Along one axis, a tile's weight at a distance d beyond its border is

    w = max(1 - d / reach, 0)² / 2

and the tile under the point takes what its two neighbours leave of 1. Lengths are in tiles, and
`reach` is at most 1.

At a reach of 1 that is the quadratic B-spline, which suits levels: it turns a ramp into a plane,
has no crease, never overshoots a tile's eight neighbours, and gives a lone pixel 9/16 of its
height. Smoothstep would make terraces, bilinear interpolation would show the grid, Catmull-Rom
would overshoot, and the cubic B-spline would give a lone pixel under half its height.

A tap is the index of a tile that reaches a position, together with its weight there.
"""

from collections.abc import Callable

import numpy as np

from ...numerics.arrays import CACHED_CELLS, Array, Window
from ...numerics.filters import extent
from ...numerics.sample_grid import SampleGrid
from ...numerics.splines import resampled, span, spline_taps

CORNER_WEIGHT = 0.24  # just under the quarter that a tile has at its corners, so all of it has more
_SMOOTH_DENSITY = 21.3  # points per tile that resolve a warped spline, out of step with the tiles


def _weigh_neighbours(offset: Array, reach: float) -> tuple[Array, Array, Array]:
    """Return the weights of the previous, own and next tile, at an offset (0 to 1) in a tile."""
    before = 0.5 * np.maximum(1 - offset / reach, 0) ** 2
    after = 0.5 * np.maximum(1 - (1 - offset) / reach, 0) ** 2
    return before, 1 - before - after, after


def _split_position(position: Array) -> tuple[Array, Array]:
    """Return the tile that each position lies in, and its offset within that tile."""
    tile = np.floor(position)
    return tile.astype(np.intp), (position - tile).astype(np.float32)


def find_taps(position: Array, reach: float, count: int) -> tuple[Array, Array]:
    """Return the three tiles that reach each position on one axis, and their weights."""
    tile, offset = _split_position(position)
    tiles = np.minimum(np.maximum(tile[:, None] + np.arange(-1, 2), 0), count - 1)
    return tiles, np.array(_weigh_neighbours(offset, reach)).T


def _find_readers(taps: tuple[Array, Array], used: Window) -> Window:
    """Return the window of the results whose taps, down and across, read these values."""
    rows, columns = (
        slice(indices[:, -1].searchsorted(wanted.start), indices[:, 0].searchsorted(wanted.stop))
        for indices, wanted in zip(taps, used, strict=True)
    )
    return rows, columns


def spread_tiles(values: Array, grid: SampleGrid, reach: float = 1.0) -> Array:
    """Return per-tile values, interpolated by the kernel at every point of the grid."""
    rows, columns = values.shape
    x, across = find_taps(grid.x, reach, columns)
    y, down = find_taps(grid.y, reach, rows)
    near = values[y[0, 0] : y[-1, -1] + 1, x[0, 0] : x[-1, -1] + 1].astype(np.float32)
    if near.min() == near.max():
        return np.full(grid.shape, near[0, 0])
    x, y = x - x[0, 0], y - y[0, 0]
    if grid.x.size * grid.y.size < CACHED_CELLS or near.all():
        return resampled(near, (x, across), (y, down))
    result = np.zeros(grid.shape, np.float32)  # a mask often marks only a corner of the map
    down_at, across_at = at = _find_readers((y, x), extent(near != 0))
    result[at] = resampled(near, (x[across_at], across[across_at]), (y[down_at], down[down_at]))
    return result


def find_share(part: Array, whole: Array, grid: SampleGrid) -> Array:
    """Return the fraction of the `whole` tiles' weight that comes from those in `part`."""
    return spread_tiles(part, grid) / (spread_tiles(whole, grid) + 1e-6)


def spread_to_centres(mask: Array) -> Array:
    """Return the total weight of the marked tiles at each tile's centre."""
    rows, columns = mask.shape
    return spread_tiles(mask, SampleGrid(np.arange(columns) + 0.5, np.arange(rows) + 0.5, 1))


class WarpedKernel:
    """The kernel at a grid's points after `warp` has moved them: nine tiles and weights each.

    For a fine grid it works on a coarser one, and `refine` brings the results back.
    """

    def __init__(
        self,
        grid: SampleGrid,
        warp: Callable[[SampleGrid], tuple[Array, Array]],
        reach: float,
        shape: tuple[int, ...],
    ) -> None:
        self._finer = None
        if reach == 1 and grid.cell < 0.6 / _SMOOTH_DENSITY:
            x, y = grid.x * _SMOOTH_DENSITY, grid.y * _SMOOTH_DENSITY
            columns, rows = span(x, 1), span(y, 1)
            self._finer = spline_taps(x, int(columns[0])), spline_taps(y, int(rows[0]))
            grid = SampleGrid(
                columns / _SMOOTH_DENSITY, rows / _SMOOTH_DENSITY, 1 / _SMOOTH_DENSITY
            )
        self.grid = grid
        """The grid on which `spread_tiles` returns values. It may be coarser than the one given."""
        axes, shift = [], warp(grid)
        for position, moved, count in (
            (grid.x[None, :], shift[0], shape[1]),
            (grid.y[:, None], shift[1], shape[0]),
        ):
            tile, offset = _split_position(position)
            carry, offset = _split_position(offset + moved)
            tile = tile + carry
            first = int(tile.min())
            near = np.clip(np.arange(first - 1, int(tile.max()) + 2), 0, count - 1)
            axes.append((tile - first, near, _weigh_neighbours(offset, reach)))
        (column, columns, self._across), (row, rows, self._down) = axes
        self._near = np.ix_(rows, columns)
        self._width = len(columns)
        self._corner = row * self._width + column
        self._rows = row.min(axis=1), row.max(axis=1)

    def take_nearby(self, values: Array) -> Array:
        """Return the part of a per-tile array that is within reach of the points."""
        return values[self._near]

    def spread_tiles(self, values: Array) -> Array:
        """Return per-tile values, interpolated at the warped points of `self.grid`."""
        table = (near := self.take_nearby(values).astype(np.float32)).ravel()
        if (table == table[0]).all():
            return np.full(self.grid.shape, table[0])
        result, used = np.zeros(self._corner.shape, np.float32), extent(near != 0)[0]
        band = np.flatnonzero((self._rows[1] + 2 >= used.start) & (self._rows[0] < used.stop))
        rows = slice(band[0], band[-1] + 1) if len(band) else slice(0)
        total, corner = result[rows], self._corner[rows]
        for row, down in enumerate(self._down):
            line = np.zeros_like(total)
            for column, across in enumerate(self._across):
                term = table[row * self._width + column :].take(corner, mode="wrap")
                term *= across[rows]
                line += term
            line *= down[rows]
            total += line
        return result

    def find_extent(self, values: Array) -> Window:
        """Return a window of the original grid outside which these values, once refined, are 0."""
        if self._finer is None:
            return extent(values > 0)
        return _find_readers((self._finer[1][0], self._finer[0][0]), extent(values > 0))

    def refine(self, values: Array, window: Window = np.s_[:, :]) -> Array:
        """Resample values from `self.grid` to a window of the original grid."""
        if self._finer is None:
            return values[window]
        pairs = zip(self._finer, window[::-1], strict=True)
        across, down = ((indices[at], weights[at]) for (indices, weights), at in pairs)
        if values.min() == values.max():
            return np.full((len(down[0]), len(across[0])), values[0, 0])
        return resampled(values, across, down)
