"""What all promises about play share: their course, and their points on the finished floors."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...numerics.arrays import Array
from ...numerics.polylines import along, divisions
from ...playtest.field import PlayField
from ...project.feature_settings import Feature
from ..common.contract import Verdict, report_fault_at
from ..common.course import Course, make_course
from ..common.site import Site

_WAY_STEP_METRES = 0.3


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    ground = site.read_ground(feature.line)
    z = np.where(np.isnan(feature.heights), ground, feature.heights)
    return make_course(feature, feature.line, z=z, ground=ground, reach=0)


def find_feet(feature: Feature, field: PlayField) -> Array:
    """Return its (n, 3) points on the floors. A height picks one of several; NaN for none."""
    pairs = zip(feature.line.tolist(), feature.heights.tolist(), strict=True)
    return np.array([(at.real, at.imag, field.find_floor(at, z)) for at, z in pairs])


def report(
    course: Course, fault: str, place: Array, remedy: str, path: Array | None = None
) -> Verdict:
    """Return the verdict on a promise that fails at a point."""
    place = np.nan_to_num(place, nan=course["z"].mean())
    return report_fault_at(course.kind, place, fault, remedy)._replace(path=make_path(path))


def make_path(points: Array | None) -> tuple[tuple[float, ...], ...]:
    return () if points is None else tuple(map(tuple, points.round(2).tolist()))


def trace_ways(courses: Iterable[Course]) -> Array:
    """Return points close together along the middles of the roads and the caves."""
    parts = [np.empty((0, 3))]
    for course in (each for each in courses if each.kind in ("road", "cave")):
        at = divisions(course.line, _WAY_STEP_METRES)
        line, z = along(course.line, at), along(course["z"], at)
        # Each step also goes round its corner, since cells that touch only there are not linked.
        for x, y in ((line.real, line.imag), (line.real[1:], line.imag[:-1])):
            parts.append(np.column_stack([x, y, z[: len(x)]]))
    return np.concatenate(parts)
