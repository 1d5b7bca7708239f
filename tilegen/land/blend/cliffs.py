"""Cliffs along tile borders, and the planes of ramps.

A sharp tile is a ramp, or has `edge = "cliff"`. The kernel leaves such tiles out. They get their
level, range and type from values at their own four corners. Tiles that no cliff parts share their
values at a corner, so the ground breaks at cliffs and nowhere else.

The bounds keep the top of each cliff up and its foot down. All that shapes the ground obeys them
already, so no other step needs to know of cliffs. Drainage alone sees a slope in place of each.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...maps.ramps import SAME_LEVEL
from ...maps.world import World
from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.filters import bilinear
from ...numerics.sample_grid import SampleGrid

_GIVE_SHARE = 0.15  # of a cliff's height, by which its top may sink, and its foot rise
_SHEER_SLOPE = 2.0  # of a cliff's one quad, below which it gives nothing
_BORDERS_AT_CORNER = ((0, 1, 1), (2, 3, 1), (0, 2, 0), (1, 3, 0))
"""The borders at a corner: two of its tiles, from the north-west, and the axis that they lie on."""


def _gather_corners(values: Array) -> Array:
    """Return (4, rows + 1, columns + 1): what the four tiles round each corner have there.

    `values` are one for each tile, or (rows, columns, 2, 2) for each corner of each tile.
    """
    if values.ndim == 2:
        values = np.tile(values[..., None, None], (2, 2))
    rows, columns = values.shape[:2]
    padded = np.pad(values.transpose(0, 2, 1, 3).reshape(2 * rows, 2 * columns), 1, "edge")
    return np.array([padded[y::2, x::2] for y in (0, 1) for x in (0, 1)])


def _make_table(values: Array) -> Array:
    """Turn the result of `_gather_corners` into one grid with 2 x 2 entries for each tile."""
    _, rows, columns = values.shape
    grid = values.reshape(2, 2, rows, columns).transpose(2, 0, 3, 1).reshape(2 * rows, -1)
    return grid[1:-1, 1:-1].astype(np.float32)


def _find_joined(height: Array, sharp: Array, axis: Array) -> Array:
    """Return (4, 4, ...): whether a way without a cliff leads round the corner between tiles."""
    joined = np.zeros((4, *height.shape), bool)
    joined[range(4), range(4)] = True
    for a, b, along in _BORDERS_AT_CORNER:
        # A ramp's end always meets ground that blends.
        soft = [~sharp[one] & (~sharp[two] | (axis[two] == along)) for one, two in ((a, b), (b, a))]
        same_level = np.abs(height[a] - height[b]) < SAME_LEVEL
        joined[a, b] = joined[b, a] = soft[0] | soft[1] | same_level
    for _ in range(2):
        joined = (joined[:, :, None] & joined[None]).any(axis=1)
    return joined


def _average_among(values: Array, among: Array, otherwise: Array) -> Array:
    """Return for each of a corner's tiles the mean over those `among` marks for it."""
    count = among.sum(axis=1)
    return np.where(count > 0, (among * values).sum(axis=1) / np.maximum(count, 1), otherwise)


@dataclass(frozen=True)
class _Corners:
    """Tables with a value for each corner of each tile."""

    level: Array
    below: Array
    above: Array
    types: dict[int, Array]
    pull: Array  # 1 where those values replace the kernel's
    floor: Array  # with `ceiling`, the limits in metres, which are infinite away from cliffs
    ceiling: Array
    plane: Array  # 1 on sharp tiles without a range
    step: Array  # how far the level lies above the mean of the corner's four


@lru_cache(maxsize=4)
def _tabulate_corners(world: World) -> _Corners:
    """Return every tile's corner values, shared among the tiles that no cliff parts there."""
    tiles = world.ramps.corners, world.ramps.axis, world.sharp, world.town, world.type_index
    height, axis, sharp, town, kinds = map(_gather_corners, tiles)
    joined = _find_joined(height, sharp, axis)
    no_range = _gather_corners(np.add(*world.spread) == 0)
    level = _average_among(height, joined, height)
    for leaders in (sharp, town):
        level = _average_among(height, joined & leaders, level)
    level = np.where(sharp | town, height, level)

    plane, meets_sharp = sharp & no_range, (joined & sharp).any(axis=1)
    pull = meets_sharp | (~joined & ~sharp).any(axis=1)
    has_range, sides = ~(joined & no_range).any(axis=1), map(_gather_corners, world.spread)
    below, above = (_average_among(side, joined, height) * has_range for side in sides)
    # A plane keeps its own colour up to its border.
    mixed = joined & ~plane & ~plane[:, None]
    types = {
        index: _make_table(_average_among(kinds == index, mixed, kinds == index) * pull)
        for index in np.unique(kinds[pull]).tolist()
    }

    rise = level[None] - level[:, None]
    sheer = _SHEER_SLOPE * world.settings.tile_size / world.settings.resolution
    give = clamped((np.abs(rise) - sheer) / 2, 0, _GIVE_SHARE * np.abs(rise))
    down, up = (np.where(~joined & side, give, np.inf).min(axis=1) for side in (rise < 0, rise > 0))
    # Tiles that are joined must agree on their limits, as on all else.
    down, up = (np.where(joined, side, np.inf).min(axis=1) for side in (down, up))
    is_pinned = (joined & plane).any(axis=1)
    down, up = (np.where(is_pinned, 0, side) for side in (down, up))
    return _Corners(
        _make_table(level),
        _make_table(below * pull),
        _make_table(above * pull),
        types,
        *map(_make_table, (pull, level - down, level + up, plane, level - level.mean(axis=0))),
    )


def _find_sides(position: Array, count: int) -> tuple[Array, Array]:
    """Return places in a table, and (2, n) indices of each position's: they differ on a border."""
    position = clamped(position, 0, count)
    tiles = np.array([np.ceil(position) - 1, np.floor(position)]).clip(0, count - 1)
    places, which = np.unique(tiles + position, return_inverse=True)
    return places, which.reshape(2, -1)


class Cliffs:
    """The corners' values at a grid's points. A point on a border belongs to the higher tile."""

    def __init__(self, world: World, grid: SampleGrid) -> None:
        self._corners = corners = _tabulate_corners(world)
        x, columns = _find_sides(grid.x, world.columns)
        y, rows = _find_sides(grid.y, world.rows)
        self._eased = [axis // 2 * 2 + smoothstep(0, 1, axis % 2) for axis in (x, y)]
        plane = bilinear(corners.plane, x, y) > 0.5
        eased_level = bilinear(corners.level, *self._eased)
        level = np.where(plane, bilinear(corners.level, x, y), eased_level)
        rank = level + SAME_LEVEL * plane
        self._at = rows[0][:, None] * len(x) + columns[0]
        for row, column in ((0, 1), (1, 0), (1, 1)):
            other = rows[row][:, None] * len(x) + columns[column]
            self._at = np.where(rank.take(other) > rank.take(self._at), other, self._at)
        self._plane, self._level = plane.take(self._at), level.take(self._at).astype(np.float32)
        self._kernel_share = np.maximum(1 - self._interpolate(corners.pull), 0)
        self._level_pull = _make_table(~_gather_corners(world.town)) * corners.pull

    def _interpolate(self, table: Array) -> Array:
        """Return one of the corners' tables at the grid's points."""
        return bilinear(table, *self._eased).take(self._at).astype(np.float32)

    def merge_level(self, blended: Array) -> Array:
        """Return the level, given the kernel's. Flat tiles that blend keep the kernel's."""
        pull, level = self._level_pull, self._corners.level
        moved = blended * (1 - self._interpolate(pull)) + self._interpolate(level * pull)
        return np.where(self._plane, self._level, moved)

    def find_steps(self) -> Array:
        """Return the metres to take from the ground to turn its cliffs into slopes."""
        return self._interpolate(self._corners.step)

    def merge_dispersion(self, below: Array, above: Array) -> tuple[Array, Array]:
        """Return the dispersion below and above, given the kernel's."""
        return (
            below * self._kernel_share + self._interpolate(self._corners.below),
            above * self._kernel_share + self._interpolate(self._corners.above),
        )

    def merge_weights(self, blended: dict[int, Array]) -> dict[int, Array]:
        """Return the types' weights, given the kernel's."""
        weights = {index: weight * self._kernel_share for index, weight in blended.items()}
        for index, table in self._corners.types.items():
            weights[index] = weights.get(index, 0) + self._interpolate(table)
        return weights

    def merge_bounds(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Return the lowest and highest allowed heights, given the painted ones at tile corners."""
        corners = self._corners
        low, high = (_make_table(np.array([bound] * 4)) for bound in (low, high))
        limited = (clamped(bound, corners.floor, corners.ceiling) for bound in (low, high))
        low, high = map(self._interpolate, limited)
        return np.where(self._plane, self._level, low), np.where(self._plane, self._level, high)
