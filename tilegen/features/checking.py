"""Checking the features' promises on finished ground, and reporting them."""

from collections.abc import Mapping

import numpy as np

from ..maps.world import World
from ..numerics.arrays import Array, transformed
from ..query.terrain import DrawnFeature, Terrain
from . import KINDS
from .contract import Verdict, measure_ground, report_fault
from .course import Course
from .footprints import find_course_tiles


def check_course(world: World, course: Course, terrain: Terrain) -> Verdict:
    """Check that a course is on the map and has ground under it, and then its kind's promise."""
    kind, (width, depth) = KINDS[course.kind], np.multiply(world.extent, world.settings.tile_size)
    x, y = course.line.real, -course.line.imag
    slack = world.settings.tile_size / world.settings.resolution
    on_map = (x > -slack) & (x < width + slack) & (y > -slack) & (y < depth + slack)
    if not on_map.all() and (kind.has_heights or not find_course_tiles(world, course)):
        remedy = f"Keep x from 0 to {width:g}, and y from 0 down to {-depth:g}"
        return report_fault(course, on_map.argmin(), "It leaves the map", remedy)
    if kind.has_heights:
        inside = (x >= 0) & (x <= width) & (y >= 0) & (y <= depth)
        course = course.select_points(inside) if inside.sum() > 2 else course
        if (missing := np.isnan(measure_ground(terrain, course.line))).any():
            remedy = "Generate the tile again"
            return report_fault(course, missing.argmax(), "It has no ground", remedy)
    return kind.check(course, terrain)


def list_broken_promises(verdicts: Mapping[str, Verdict]) -> list[str]:
    """Return a warning for each promise that is broken."""
    return [
        f'The {verdict.kind} "{name}" breaks its promise. {verdict.report}'
        for name, verdict in verdicts.items()
        if not verdict.met
    ]


def describe_feature(course: Course, verdict: Verdict, matrix: Array) -> DrawnFeature:
    """Return a feature as scripts see it, with its points moved by `matrix`."""
    points = transformed(matrix, course.points)
    return DrawnFeature(course.kind, points, verdict.met, verdict.report)
