"""A hole: an outline within which there is no ground. `insets.py` cuts it out."""

from collections.abc import Sequence

import numpy as np

from ..look.channels import CLEARANCE, HOLLOWED, OPENING
from ..numerics.polylines import outside_by
from ..project.feature_settings import OUTLINE, Feature
from ..query.terrain import Terrain
from .common.contract import Kind, Verdict, measure_water, report_fault
from .common.course import Course, make_course
from .common.hollows import Hole
from .common.outlines import make_axes, trace_rings
from .common.site import Site
from .common.works import Works

_ROUNDED_METRES = 0.6
"""How far the ground may reach into a corner."""
_CUT_CELLS = 1.5


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    line = np.concatenate(trace_rings(feature.line, site.cell))
    ground = site.read_ground(line)
    return make_course(feature, line, z=ground, ground=ground, reach=CLEARANCE + 2 * site.cell)


def grade(course: Course, works: Works) -> None:
    beyond = outside_by(works.x, works.y, course.feature.line, 2 * _CUT_CELLS * works.cell)
    works.mark_layer(HOLLOWED, beyond < _CUT_CELLS * works.cell)
    works.mark_layer(OPENING, beyond < works.cell)


def check(course: Course, terrain: Terrain) -> Verdict:
    x, y = make_axes(outline := course.feature.line, min(terrain.cell_size, 1) / 2)
    depth = -outside_by(x, y, outline, 2 * _ROUNDED_METRES)
    places = (x + 1j * y[:, None])[depth >= min(_ROUNDED_METRES, depth.max())]
    # The roof of a cave below it faces down.
    if (stands := terrain.normal(places.real, places.imag)[:, 2] > 0).any():
        probes = make_course(course.feature, places, z=course["z"].mean())
        return report_fault(probes, stands.argmax(), "There is ground", "Make it wider", True)
    sides = course.line + _ROUNDED_METRES * 1j ** np.arange(4)[:, None]
    if (is_wet := np.isfinite(measure_water(terrain, sides)).any(axis=0)).any():
        remedy = "Keep it clear of the sea and of drawn rivers"
        return report_fault(course, is_wet.argmax(), "Water lies over it", remedy, True)
    return Verdict("hole", True, "There is no ground in it")


KIND = Kind(
    name="hole",
    label="Hole",
    icon="SELECT_SUBTRACT",
    hint="Click the corners of ground that is to be left out",
    promise="has no ground in it, and no water over it",
    shape=OUTLINE,
    plan=plan,
    grade=grade,
    check=check,
    list_hollows=lambda course: [Hole(course.feature.line)],
    has_heights=False,
)
