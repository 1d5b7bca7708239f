"""A cliff: a face that cannot be walked up, with its high side on the left of the line.

`land/blend/drawn_land.py` raises the ground behind it. Here the face is cut, with buttresses, and
talus is laid at its foot. Lengths are shares of the cliff's height, and slopes are rise over run.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..geometry.drawn import traced
from ..numerics.arrays import Array, smoothstep, soft_max
from ..numerics.polylines import Beside, along, beside, beside_grid, lefts, smoothed
from ..project.feature_settings import CORNERED_LINE, Feature, metres_option
from ..project.playtest_settings import PlaytestSettings
from ..query.terrain import Terrain
from .common.contract import MOVE_CROSSING, Kind, Relief, Verdict, measure_ground, report_fault
from .common.course import Course, make_course, select_kind
from .common.noise import sample_noise, sample_ribs
from .common.site import Site
from .common.works import Works, compute_bank_rise

_HALF_RUN = 0.11
"""Half of the distance from the face's foot to its top, seen from above."""
_SWAY, _SWAY_LENGTH = 0.35, 3.5
"""How far the face wanders from the drawn line, and over what length."""
_BUTTRESS_DEPTH, _BUTTRESS_SPACING = 0.13, 1.3
_TALUS_HEIGHT, _ROUNDING, _END_FADE, _REACH = 0.14, 0.1, 2.5, 7
_MOST_RISE_BEHIND = 0.2
"""The top is raised until the ground just behind it is no more than this much higher."""
_TALUS_SLOPE, _FOOT_CUT_SLOPE = 0.62, 0.6
_BACK_SLOPE, _TOP_SLOPE, _TOP_CUT_SLOPE = 0.1, 0.02, 0.9
"""Behind the face, fill falls away at the first two together, and a cut rises at the third."""
_LOWEST_CELLS, _MOST_PROBES = 3, 120


def _compute_half_run(height: float, cell: float) -> float:
    """Return half of the face's run in metres. The mesh cannot show one much under two quads."""
    return max(_HALF_RUN * height, 0.8 * cell)


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    """Let the line wander, and find the heights of the face's "foot" and of its top, "z"."""
    height = feature["height"]
    step = max(site.cell / 2, height / 12)
    line = traced(feature.line, step, max(height / 6, site.cell / 2)).line
    sway = sample_noise(line, [(5, _SWAY_LENGTH * height, 1)])
    line = line + _SWAY * height * np.tanh(sway) * lefts(smoothed(line, 8))
    if site.contains(feature.line).all():
        line = site.clip(line)
    run = 2 * _compute_half_run(height, site.cell) * lefts(line)
    ground, behind = site.read_ground(line), site.read_ground(line + 4 * run)
    foot = smoothed(np.maximum(*site.read_ground_and_water(line - run)), 6, keep_ends=False)
    lowest_top = smoothed(behind, 6, keep_ends=False) - _MOST_RISE_BEHIND * height
    top = np.maximum(foot + height, lowest_top)
    reach = _REACH * height + 4 * site.cell
    return make_course(feature, line, z=top, ground=ground, foot=foot, side=1, reach=reach)


def _add_face(
    course: Course, near: Beside, ground: Array, ribs: Array | float, cell: float
) -> Array:
    """Return the ground shaped above the face and below it, and joined by a straight slope."""
    height, reach = course.feature["height"], course["reach"][0]
    half_run = _compute_half_run(height, cell)
    top, foot = along(course["z"], near.position), along(course["foot"], near.position)
    distance, offset = np.minimum(near.distance, reach), near.offset * course["side"][0]
    at_end = (near.position == 0) | (near.position == len(course.line) - 1)
    at_end &= abs(course.line[0] - course.line[-1]) > cell  # a ring has no ends
    across = np.where(at_end, offset, np.sign(offset) * distance)
    past_end = np.sqrt(np.maximum(distance**2 - across**2, 0))
    across = across + _BUTTRESS_DEPTH * height * ribs
    behind, in_front, room = across - half_run, -across - half_run, reach - half_run

    fill = top - compute_bank_rise(behind, room, _BACK_SLOPE) - _TOP_SLOPE * behind
    upper = soft_max(ground, fill, _ROUNDING * height)
    upper = np.minimum(upper, top + compute_bank_rise(behind, room, _TOP_CUT_SLOPE))
    talus = foot + _TALUS_HEIGHT * height - compute_bank_rise(in_front, room, _TALUS_SLOPE)
    lower = np.minimum(ground, foot + compute_bank_rise(in_front, room, _FOOT_CUT_SLOPE))
    lower = soft_max(lower, talus, _ROUNDING * height)
    with_face = lower + (upper - lower) * np.clip(0.5 + across / (2 * half_run), 0, 1)
    # The change dies away past either end, and towards the edge of the reach.
    faded = smoothstep(0, _END_FADE * height + 2 * cell, past_end)
    share = (1 - faded) * smoothstep(reach, 0.7 * reach, distance)
    return ground + share * (with_face - ground)


def add_cliffs(
    courses: Sequence[Course], places: Array, ground: Array, cell: float
) -> tuple[Array, Array]:
    """Return the ground at some places as the cliffs will leave it, and a mask of their faces."""
    on_face = np.zeros(places.shape, bool)
    for cliff in select_kind(courses, "cliff"):
        near = beside(places, cliff.line, cliff["reach"][0])
        ground = _add_face(cliff, near, ground, 0, cell)
        on_face |= near.distance < _compute_half_run(cliff.feature["height"], cell) + 2 * cell
    return ground, on_face


def grade(course: Course, works: Works) -> None:
    reach = course["reach"][0]
    near = beside_grid(works.x, works.y, course.line, reach)
    ground = works.undo_variants(np.minimum(near.distance, reach) / reach)
    ribs = sample_ribs(works, _BUTTRESS_SPACING * course.feature["height"])
    works.shape_ground(_add_face(course, near, ground, ribs, works.cell))


def check(course: Course, terrain: Terrain) -> Verdict:
    """Cross the face at each point. Every crossing must somewhere be too steep to walk."""
    height, cell = course.feature["height"], terrain.cell_size
    span = _BUTTRESS_DEPTH * height + _compute_half_run(height, cell) + 2 * cell
    across = np.linspace(-span, span, min(round(8 * span / cell), _MOST_PROBES))
    places = course.line[:, None] + (lefts(course.line) * course["side"])[:, None] * across
    # Nobody walks up from beyond the map's edge.
    slope = np.nan_to_num(np.asarray(terrain.slope(places.real, places.imag)), nan=90).max(axis=1)
    if slope.min() <= PlaytestSettings.slope:
        fault = f"It can be walked up, at {slope.min():.0f}°,"
        if height < (lowest := math.ceil(_LOWEST_CELLS * cell)):
            remedy = f"At this resolution it must be {lowest} m high"
            return report_fault(course, slope.argmin(), fault, remedy)
        return report_fault(course, slope.argmin(), fault, MOVE_CROSSING, True)
    ground = measure_ground(terrain, places)
    face = np.nanmedian(np.fmax.reduce(ground, axis=1) - np.fmin.reduce(ground, axis=1))
    return Verdict("cliff", True, f"About {face:.0f} m high, and at least {slope.min():.0f}° steep")


KIND = Kind(
    name="cliff",
    label="Cliff",
    icon="IPO_CONSTANT",
    hint="Click or drag along the cliff, with its high side on your left",
    promise="cannot be walked up",
    shape=CORNERED_LINE,
    options=(metres_option("height", 25.0, "Of its face. The left is the high side", 0.1, 2000),),
    is_one_sided=True,
    plan=plan,
    grade=grade,
    check=check,
    estimate_relief=lambda feature: Relief(rise=feature["height"]),
)
