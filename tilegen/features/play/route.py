"""A route: places that can be reached from one another on foot."""

from itertools import pairwise

import numpy as np

from ...numerics.arrays import Array
from ...option import Option
from ...playtest.field import PlayField
from ...playtest.plates import Plates
from ...playtest.ways import Search, lay_way, measure_length, straighten
from ...project.feature_settings import CORNERED_LINE
from ..common.contract import PlayKind, Verdict
from ..common.course import Course
from .places import find_feet, make_path, plan, report

_REACH_METRES = 2.5  # from a point, within which there must be somewhere to stand


def _find_way(
    plates: Plates, start: tuple[int, Array], end: tuple[int, Array]
) -> tuple[Array, bool]:
    """Return the way between two plates' points, or as near as it gets, and if it arrives."""
    goal, place, target = end[0], end[1], complex(*end[1][:2])
    own = np.flatnonzero(plates.components == plates.components[start[0]])
    if not (arrives := goal in own):
        near = plates.clamp(own, target)
        points = np.column_stack([near.real, near.imag, plates.measure(own, near)])
        best = np.linalg.norm(points - place, axis=1).argmin()
        goal, place = int(own[best]), points[best]
    search = Search(plates, start[0], complex(*start[1][:2]))
    search.run(np.arange(len(plates.rects)) == goal, target)
    chain = straighten(plates, search.trace(goal), start[1], place)
    return lay_way(plates, chain, start[1], place), arrives


def _is_shut_in(plates: Plates, plate: int, field: PlayField) -> bool:
    """Return whether all that can be reached from a plate lies within the tiles that were read."""
    own = plates.rects[plates.components == plates.components[plate]]
    read = np.array([*plates.tiles])
    low, high = read.min(axis=0), read.max(axis=0) + 1
    is_within = (own[:, :2].min(axis=0) > low * plates.count) | (low == 0)
    is_within &= (own[:, 2:].max(axis=0) < high * plates.count) | (high == field.world.extent)
    return bool(is_within.all())


def _walk_leg(course: Course, field: PlayField, ends: Array, most: float) -> Array | Verdict:
    """Return the way between two points. More of the map is read only while that may help."""
    margin = 1
    while True:
        plates = field.read_plates(keys := field.find_tiles(ends[:, :2] @ (1, 1j), margin))
        reach = _REACH_METRES * field.pace
        found = [plates.find(complex(x, y), z, reach) for x, y, z in ends]
        if not (found[0] and found[1]):
            remedy = "Move that point to gentle, dry ground"
            return report(course, "One cannot stand", ends[found.index(None)], remedy)
        way, arrives = _find_way(plates, found[0], found[1])
        is_all = len(keys) == field.world.level.size
        if arrives and (
            is_all
            or measure_length(way * field.scale) <= max(most, 0)
            or 2 * margin * field.world.settings.tile_size * field.unit > most
        ):
            return way
        if not arrives and (
            is_all or any(_is_shut_in(plates, e[0], field) for e in filter(None, found))
        ):
            remedy = "Draw a road or a trail on from there, or clear what stands in the way"
            return report(course, "There is no way on", way[-1], remedy, way)
        margin *= 3


def check(course: Course, field: PlayField) -> Verdict:
    feet, most = find_feet(course.feature, field), course.feature["max_length"] or np.inf
    if (is_off := np.isnan(feet[:, 2])).any():
        return report(course, "It has no ground", feet[is_off.argmax()], "Move it onto the map")
    path = np.empty((0, 3))
    for pair in pairwise(feet):
        leg = _walk_leg(course, field, np.array(pair), most - measure_length(path * field.scale))
        if isinstance(leg, Verdict):
            return leg._replace(path=(*make_path(path), *leg.path))
        path = np.vstack([path, leg])
    if (length := measure_length(path * field.scale)) > most:
        walked = np.linalg.norm(np.diff(path * field.scale, axis=0), axis=1).cumsum()
        fault, remedy = f"It takes {length:.0f} m, and is over {most:g} m", "Make a shorter way"
        return report(course, fault, path[(walked > most).argmax() + 1], remedy, path)
    return Verdict("route", True, f"It can be walked in {length:.0f} m", path=make_path(path))


KIND = PlayKind(
    name="route",
    label="Route",
    icon="TRACKING",
    hint="Click the places that a player must be able to walk between",
    promise="its points can be reached from one another on foot, within any `max_length`",
    shape=CORNERED_LINE._replace(most_points=50),
    options=(
        Option(
            "max_length",
            float,
            None,
            "The longest that the walk may be",
            "m",
            1,
            1e6,
            label="Longest",
        ),
    ),
    plan=plan,
    check=check,
)
