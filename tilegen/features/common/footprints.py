"""Which tiles a course may change, and which must be graded again when courses change."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...memo import OwnedMemo
from ...numerics.arrays import Array, TileKey
from .course import Course, Courses

NEGLIGIBLE = 2e-3
"""Metres by which a course may move with no tile refitted. A road's profile has long tails."""
_UNGRADED = {"position", "ground", "natural", "wanted", "low", "high", "rise", "alone", "asked"}
"""The columns that serve only planning."""
_TILES = OwnedMemo[frozenset[TileKey]]()


def _find_tiles_near(
    size: float, shape: tuple[int, ...], line: Array, reach: Array
) -> set[TileKey]:
    """Return the tiles within reach of any point, on a map of this tile size and shape."""
    x, y, keys = line.real, -line.imag, set[TileKey]()
    boxes = np.array([x - reach, x + reach, y - reach, y + reach]) // size
    last = np.repeat(shape[::-1], 2)[:, None] - 1
    boxes = boxes[:, (boxes[1::2] >= 0).all(axis=0) & (boxes[::2] <= last[::2]).all(axis=0)]
    for west, east, north, south in np.unique(boxes.clip(0, last).astype(int), axis=1).T.tolist():
        keys.update(TileRect(west, north, east - west + 1, south - north + 1, 1).keys)
    return keys


def _find_box_tiles(size: float, shape: tuple[int, ...], box: Array) -> set[TileKey]:
    x, y = (np.linspace(a, b, int((b - a) / size) + 2) for a, b in box.reshape(2, 2))
    places = (x + 1j * y[:, None]).ravel()
    return _find_tiles_near(size, shape, places, np.zeros(len(places)))


def find_box_tiles(world: World, box: Array) -> set[TileKey]:
    return _find_box_tiles(world.settings.tile_size, world.level.shape, box)


def find_tiles_along(world: World, line: Array, reach: float) -> set[TileKey]:
    layout = world.settings.tile_size, world.level.shape
    return _find_tiles_near(*layout, line, np.full(len(line), reach))


def _find_course_tiles(size: float, shape: tuple[int, ...], course: Course) -> frozenset[TileKey]:
    if course.feature.syntax.is_play:
        return frozenset()
    if not course.feature.syntax.shape.is_closed:
        return frozenset(_find_tiles_near(size, shape, course.line, course["reach"]))
    return frozenset(_find_box_tiles(size, shape, course.box))


def find_course_tiles(world: World, course: Course) -> frozenset[TileKey]:
    """Return the tiles that a course may change: those along a line, or in an outline's box."""
    layout = world.settings.tile_size, world.level.shape
    return _TILES.recall(course, layout, partial(_find_course_tiles, *layout, course))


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


def find_changed_tiles(world: World, old: Mapping[str, Course], new: Courses) -> set[TileKey]:
    """Return the tiles near any point that the two sets of courses do not share."""
    size, shape, keys = world.settings.tile_size, world.level.shape, set[TileKey]()
    for name in (name for name in old.keys() | new.keys() if old.get(name) is not new.get(name)):
        pair = [e[name] for e in (old, new) if name in e and not e[name].feature.syntax.is_play]
        if len(pair) == 2 and _are_comparable(*pair):
            for one, other in (pair, pair[::-1]):
                changed = _mark_changed_points(one, other)
                keys |= _find_tiles_near(size, shape, one.line[changed], one["reach"][changed])
        else:
            keys = keys.union(*(find_course_tiles(world, each) for each in pair))
    return keys
