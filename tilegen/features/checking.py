"""Checking the features' promises on finished ground, and reporting them."""

from collections.abc import Callable, Mapping

import numpy as np

from ..numerics.arrays import Array, transformed
from ..playtest.field import PlayField
from ..query.terrain import DrawnFeature, Terrain
from . import KINDS
from .common.contract import Kind, PlayKind, Verdict, measure_ground, report_fault
from .common.course import Course, make_course, select_touching
from .common.footprints import find_course_tiles
from .common.inspection import Inspection
from .settlements.things import What, list_standing, measure_outside

_NEAR_METRES = 60


def _find_building(road: Course, tiles: Inspection) -> int | None:
    """Return a point at which a road meets a building, as it can in a village that is held."""
    grown = [each for each in tiles.courses.values() if not each.feature.syntax.is_drawn]
    is_open = road.get_column("tunnel") + road["bridge"] == 0
    for course in select_touching(grown, road.box):
        for building in list_standing(course, What.BUILDING):
            near = np.flatnonzero(is_open & (np.abs(road.line - building.points[0]) < _NEAR_METRES))
            if not len(near):
                continue
            hits = near[measure_outside(building.points, road.line[near]) < road["half"][near] / 2]
            if len(hits):
                return int(hits[0])
    return None


def _measure_promise(kind: Kind, course: Course, terrain: Terrain, tiles: Inspection) -> Verdict:
    """Check that a course is on the map and has ground under it, and then its kind's promise."""
    world = tiles.world
    width, depth = np.multiply(world.extent, world.settings.tile_size)
    x, y = course.feature.line.real, -course.feature.line.imag  # its course may sway, or be routed
    slack = world.settings.tile_size / world.settings.resolution
    on_map = (x > -slack) & (x < width + slack) & (y > -slack) & (y < depth + slack)
    if not on_map.all() and (kind.has_heights or not find_course_tiles(world, course)):
        remedy = f"Keep x from 0 to {width:g}, and y from 0 down to {-depth:g}"
        drawn = make_course(course.feature, course.feature.line, z=course["z"].mean())
        return report_fault(drawn, on_map.argmin(), "It leaves the map", remedy)
    if kind.has_heights:
        x, y = course.line.real, -course.line.imag
        inside = (x >= 0) & (x <= width) & (y >= 0) & (y <= depth)
        course = course.select_points(inside) if inside.sum() > 2 else course
        if (missing := np.isnan(measure_ground(terrain, course.line))).any():
            remedy = "Move the hole there, or generate the tile again"
            return report_fault(course, missing.argmax(), "It has no ground", remedy)
    if course.kind == "road" and (index := _find_building(course, tiles)) is not None:
        remedy = "Unlock that village's tiles and delete its items that were made real"
        return report_fault(course, index, "It runs through a building", remedy)
    verdict = kind.check(course, terrain)
    return (kind.check_layers(course, tiles) or verdict) if verdict.met else verdict


def check_course(course: Course, terrain: Terrain, tiles: Inspection) -> Verdict:
    """Return the verdict on a course. Where a lock or a hand edit is in its way, it says so."""
    kind = KINDS[course.kind]
    assert isinstance(kind, Kind)
    verdict = _measure_promise(kind, course, terrain, tiles)
    place = verdict.place if verdict.blames_ground else None
    if place and (remedy := tiles.find_remedy(course, complex(*place[:2]))):
        return verdict._replace(report=f"{verdict.report.rpartition('. ')[0]}. {remedy}")
    return verdict


def check_play(
    courses: Mapping[str, Course], read_field: Callable[[], PlayField]
) -> dict[str, Verdict]:
    """Return the verdicts on those that are promises about play. Only then is the field read."""
    kinds = {name: k for name, e in courses.items() if isinstance(k := KINDS.get(e.kind), PlayKind)}
    if not kinds:
        return {}
    field = read_field()
    return {name: kind.check(courses[name], field) for name, kind in kinds.items()}


def select_shaping(courses: Mapping[str, Course]) -> dict[str, Course]:
    """Return those that `check_course` takes."""
    return {name: each for name, each in courses.items() if isinstance(KINDS.get(each.kind), Kind)}


def list_broken_promises(verdicts: Mapping[str, Verdict]) -> list[str]:
    """Return a warning for each promise that is broken."""
    return [
        f'The {verdict.kind} "{name}" breaks its promise. {verdict.report}'
        for name, verdict in verdicts.items()
        if not verdict.met
    ]


def describe_feature(course: Course, verdict: Verdict, matrix: Array) -> DrawnFeature:
    """Return a feature as scripts see it, with its points moved by `matrix`."""
    line = np.reshape(verdict.path, (-1, 3)) if verdict.path else course.points
    line = line[:1] if course.kind == "marker" else line
    place = verdict.place and transformed(matrix, np.array(verdict.place))
    return DrawnFeature(course.kind, transformed(matrix, line), verdict.met, verdict.report, place)
