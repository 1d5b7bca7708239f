"""Which tiles a course may change, and which must be graded again when courses change."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from ...maps.world import World
from ...memo import OwnedMemo
from ...numerics.arrays import Array, TileKey
from .course import Course, Courses

NEGLIGIBLE = 2e-3
"""Metres by which a course may move with no tile refitted. A road's profile has long tails."""
_UNGRADED = {"position", "ground", "natural", "wanted", "low", "high", "rise", "alone", "asked"}
"""The columns that serve only planning."""
_NO_BOXES = np.empty((0, 4))
_TILES = OwnedMemo[frozenset[TileKey]]()


def _enclose_points(line: Array, reach: Array | float) -> Array:
    """Return the west, east, south and north of what is within reach of each point, as (n, 4)."""
    x, y = line.real, line.imag
    return np.column_stack([x - reach, x + reach, y - reach, y + reach])


def find_box_tiles(world: World, boxes: Array) -> set[TileKey]:
    """Return the map's tiles that meet a box, or any of several."""
    last = np.repeat(world.level.shape[::-1], 2) - 1
    spans = boxes.reshape(-1, 4)[:, [0, 1, 3, 2]] * (1, 1, -1, -1) // world.settings.tile_size
    spans = spans[(spans[:, 1::2] >= 0).all(axis=1) & (spans[:, ::2] <= last[::2]).all(axis=1)]
    keys = set[TileKey]()
    for west, east, north, south in set(map(tuple, spans.clip(0, last).astype(int).tolist())):
        keys.update(product(range(west, east + 1), range(north, south + 1)))
    return keys


def find_tiles_along(world: World, line: Array, reach: float) -> set[TileKey]:
    return find_box_tiles(world, _enclose_points(line, reach))


def _list_boxes(course: Course) -> Array:
    """Return boxes round all that a course may change: along a line, or round an outline."""
    if course.feature.syntax.is_play:
        return _NO_BOXES
    if course.feature.syntax.shape.is_closed:
        return course.box[None]
    return _enclose_points(course.line, course["reach"])


def find_course_tiles(world: World, course: Course) -> frozenset[TileKey]:
    """Return the tiles that a course may change."""
    layout = world.settings.tile_size, world.level.shape
    return _TILES.recall(
        course, layout, lambda: frozenset(find_box_tiles(world, _list_boxes(course)))
    )


def _mark_changed_points(one: Course, other: Course) -> Array:
    """Mark the first course's points that the second lacks or lays otherwise, and two each side."""
    order = np.argsort(other.line)
    twin = order[np.searchsorted(other.line[order], one.line).clip(0, len(order) - 1)]
    differs = other.line[twin] != one.line
    for name in one.columns.keys() - _UNGRADED:
        tolerance = NEGLIGIBLE * (10 if name == "reach" else 1)
        differs |= np.abs(one[name] - other.get_column(name)[twin]) > tolerance
    return np.convolve(differs, np.ones(5), "full")[2:-2] > 0


def _are_comparable(one: Course, other: Course) -> bool:
    """Return whether both are lines that grade the same ground wherever their points agree."""
    keys, others = ({k: v for k, v in c.feature.values if k != "width"} for c in (one, other))
    return one.kind == other.kind and keys == others and not one.feature.syntax.shape.is_closed


def list_changed_boxes(old: Mapping[str, Course], new: Mapping[str, Course]) -> Array:
    """Return (n, 4) boxes round every point that the two sets of courses do not share."""
    boxes = [_NO_BOXES]
    for name in (name for name in old.keys() | new.keys() if old.get(name) is not new.get(name)):
        pair = [e[name] for e in (old, new) if name in e and not e[name].feature.syntax.is_play]
        if len(pair) == 2 and _are_comparable(*pair):
            boxes += (_list_boxes(a)[_mark_changed_points(a, b)] for a, b in (pair, pair[::-1]))
        else:
            boxes += map(_list_boxes, pair)
    return np.concatenate(boxes)


def find_changed_tiles(world: World, old: Mapping[str, Course], new: Courses) -> set[TileKey]:
    return find_box_tiles(world, list_changed_boxes(old, new))
