"""The things of a village or an estate, which its course holds end to end.

Each is a run of the course's points with one value of the column "thing". A quad's corners start
with its front, and run counter-clockwise unless it is a mirror image.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...memo import OwnedMemo
from ...numerics.arrays import Array
from ...project.feature_settings import Feature
from ..common.course import Course, make_course
from ..common.site import Site

REACH_METRES = 24.0


class What(IntEnum):
    """These numbers are stored."""

    NOTHING = 0
    PLOT = 1
    BUILDING = 2
    SQUARE = 3
    PATH = 4
    BED = 5
    QUAY = 6
    JETTY = 7
    BOAT = 8
    ITEM = 9
    """A place, and one more in front of it."""
    BOUNDARY = 10
    FIELD = 11
    OBJECT = 12
    """The outline of one of the user's, which all else keeps out of."""


ITEMS = (
    *("well", "cart", "woodpile", "barrels", "bench", "haystack", "washing", "cabbages", "graves"),
    *("stall", "pickets", "rails", "stonework", "gate", "bush", "broadleaf"),
)
CROPS = "pasture", "orchard", "wheat", "furrows", "greens", "hay", "rape"
"""The order of both is stored."""


class Thing(NamedTuple):
    what: int
    points: Array
    model: int = 0
    """A building's rule, or an index into `ITEMS` or `CROPS`. 1 for a path that is paved."""
    variant: int = 0
    size: float = 1
    """For a field, the radians at which its furrows run from its first side."""
    z: float = 0
    """The level of a building's ground, a square, a quay or a jetty, or a boat's water."""
    plot: int = 0
    """The things of one plot have one number, from 1."""

    @property
    def facing(self) -> complex:
        """The unit step out through a quad's front, or to an item's."""
        points = self.points.tolist()
        way = points[1] - points[0] if len(points) == 2 else sum(points[:2]) - sum(points[2:])
        return complex(way / abs(way))


_VALUES = "what", "model", "variant", "size", "z", "plot"
_THINGS = OwnedMemo[list[Thing]]()


def make_item(model: str, place: complex, facing: complex, size: float = 1) -> Thing:
    return Thing(What.ITEM, np.array([place, place + facing]), ITEMS.index(model), size=size)


def pack_things(feature: Feature, site: Site, things: Sequence[Thing]) -> Course:
    things = things or [Thing(What.NOTHING, feature.line[[0, 0]])]
    line, counts = np.concatenate([e.points for e in things]), [len(e.points) for e in things]
    columns = {name: np.repeat([getattr(e, name) for e in things], counts) for name in _VALUES}
    columns |= {"thing": np.repeat(np.arange(len(things)), counts)}
    columns |= {"ground": site.base.read_ground(line)}
    return make_course(feature, line, reach=REACH_METRES, **columns)


def _unpack(course: Course) -> list[Thing]:
    starts = np.flatnonzero(np.diff(course["thing"], prepend=-1))
    rows = zip(*(course[name][starts].tolist() for name in _VALUES), strict=True)
    spans = pairwise([*starts.tolist(), len(course.line)])
    return [
        Thing(int(what), course.line[slice(*span)], int(model), int(variant), size, z, int(plot))
        for (what, model, variant, size, z, plot), span in zip(rows, spans, strict=True)
    ]


def list_things(course: Course, *kinds: What) -> list[Thing]:
    return [e for e in _THINGS.recall(course, None, partial(_unpack, course)) if e.what in kinds]


def list_standing(course: Course, *kinds: What) -> list[Thing]:
    """Return those things, less the ones on plots whose buildings would touch an object."""
    objects = list_things(course, What.OBJECT)
    buildings = list_things(course, What.BUILDING) if objects else ()
    taken = {e.plot for e in buildings if not all(_are_apart(e.points, o.points) for o in objects)}
    return [each for each in list_things(course, *kinds) if each.plot not in taken]


def measure_outside(quad: Array, places: Array) -> Array:
    """Return how far places lie beyond the farthest side of a convex quad; negative within."""
    corners = quad.tolist()
    ways = [b - a for a, b in pairwise([*corners, corners[0]])]
    hand = 1 if (ways[1] / ways[0]).imag > 0 else -1
    sides = np.array([corners, [hand * abs(way) / way for way in ways]])
    starts, turns = sides.reshape(2, -1, *(1,) * places.ndim)
    return ((starts - places) * turns).imag.max(axis=0)


def note_objects(course: Course, outlines: Sequence[Array]) -> Course:
    """Return it with these convex quads as its objects, in place of any that it had."""
    if np.array_equal(outlines, [each.points for each in list_things(course, What.OBJECT)]):
        return course
    own, corners = course.select_points(course["what"] != What.OBJECT), np.ravel(outlines)
    added = {"what": What.OBJECT, "thing": own["thing"][-1] + 1 + np.arange(len(corners)) // 4}
    columns = {
        name: np.append(values, np.broadcast_to(added.get(name, values[-1]), len(corners)))
        for name, values in own.columns.items()
    }
    return Course(course.feature, np.append(own.line, corners), columns)


def _are_apart(one: Array, other: Array) -> bool:
    """Return whether a side of either quad has all of the other a metre or more beyond it."""
    if abs(one[0] - other[0]) > abs(one[2] - one[0]) + abs(other[2] - other[0]) + 2:
        return True
    ways = np.diff([one, other], axis=1, append=[one[:1], other[:1]]).reshape(-1, 1)
    first, second = ((each * np.abs(ways) / ways).imag for each in (one, other))
    gaps = np.maximum(first.min(1) - second.max(1), second.min(1) - first.max(1))
    return bool(gaps.max() > 1)
