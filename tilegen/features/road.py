"""A road: a graded bed with cut and fill, and bridges over water and gorges.

`road_line.py` finds its line, `road_profile.py` its heights, `road_junctions.py` what other roads
and pads ask of those, and `road_meshes.py` its surface. Lengths are shares of its width, so that a
footpath and a motorway both look right.

In its course, "z" is the surface's height and "tilt" its slope to the left. "span" marks the points
that have no bed under them, and "bridge" those and a few more at each end. "position" is each
point's fractional index among the feature's points.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..geometry.drawn import fixed_heights
from ..look.channels import CLEARANCE, CLEARED, ROAD
from ..look.road_textures import COVERINGS
from ..numerics.arrays import Array
from ..numerics.polylines import along, distances, encloses, greatest_near, lefts, runs, smoothed
from ..option import Option, choice_option
from ..project.feature_settings import SMOOTH_LINE, Feature, width_option
from ..query.terrain import Terrain
from .contract import (
    CLEAR_THE_WAY,
    Kind,
    Relief,
    Verdict,
    measure_ground,
    measure_water,
    report_fault,
)
from .course import STORED_DECIMALS, Course, make_course, select_kind
from .river import find_river_heights
from .road_axis import compute_lift
from .road_junctions import OVER_ROAD, ease_tilt, find_junctions
from .road_line import OVER_WATER, compute_step, find_line
from .road_meshes import build_road_meshes
from .road_profile import compute_climb, compute_highest, fit_junctions, solve_profile
from .site import Site
from .works import FAR, NO_FILL, QUAD_DIAGONAL, Works, compute_banks, cut_and_fill

_FILL_SLOPE, _CUT_SLOPE = 0.67, 1.0
_OVER_SEA, _USUAL_FILL, _VERGE_CLEARED = 0.1, 0.6, 0.15
"""In widths: its least height above the sea's, and the fill beyond which the profile is not drawn
down any harder. In half-widths: the strip beside it that is kept clear.
"""
_TALLEST_FILL, _TALLEST_ABUTMENT, _LONGEST_APPROACH = 1.3, 0.55, 2.5
"""In widths: the fill that needs a bridge, the fill at which one may end, and how far it may run on
to find that.
"""
_JOINING_REACH, _SHORTEST_DRY_BRIDGE = 2, 3
"""In widths. Two bridges become one if each need only be so much longer."""
_MOST_BURIED, _MOST_HANGING = 0.1, 4
"""In lifts: how far the ground may be over the surface, and under it away from bridges."""
_ACROSS = np.linspace(-1, 1, 5)[:, None]
"""Where the ground is probed, in half-widths."""


def _mark_spans(fill: Array, must_span: Array, width: float, step: float) -> Array:
    """Return a mask of the points on bridges. They reach on to where no fill spills into water."""
    spans = must_span | (fill > _TALLEST_FILL * width)
    for _ in range(round(_LONGEST_APPROACH * width / step)):
        spans = spans | (greatest_near(spans, 1) > 0) & (fill > _TALLEST_ABUTMENT * width)
    gap = max(round(_JOINING_REACH * width / step), 1)
    spans = greatest_near(~(greatest_near(spans, gap) > 0), gap) == 0
    for run in runs(spans):
        is_short = (run.stop - run.start) * step < _SHORTEST_DRY_BRIDGE * width
        if is_short and not must_span[run].any():
            spans[run] = False
    return spans


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    """Find the line, solve its heights alone and then with its junctions, and place the bridges."""
    line, position = (kept.line, kept["position"]) if kept else find_line(feature, site, earlier)
    line = line.round(STORED_DECIMALS)
    half = along(feature.widths, position.round(STORED_DECIMALS)) / 2
    half_bed = half + QUAD_DIAGONAL * site.cell
    width, step = 2 * float(half.mean().round(0) or half.mean()), compute_step(feature, site.cell)
    lift, max_grade, sea = compute_lift(site.cell), feature["max_grade"] / 100, site.world.sea
    across = line + (half + 0.6 * site.cell) * lefts(line) * _ACROSS
    ground_across, water = site.read_ground_and_water(across)
    water = np.maximum(water, find_river_heights(earlier, across, site.cell)).max(axis=0)
    ground, must_span = site.read_ground(line), water > -np.inf

    def compute_lowest(fixed: Array, climb: Array) -> Array:
        """From a low quay or junction, it gains its headroom only as fast as it may climb."""
        with_headroom = np.maximum(water + OVER_WATER * width, sea + _OVER_SEA * width)
        reachable = np.minimum(with_headroom, compute_highest(fixed, climb))
        return np.maximum(reachable, np.maximum(water, sea) + lift)

    climb, fixed = compute_climb(line, half_bed, max_grade), fixed_heights(feature, position)
    wanted = ground_across.mean(axis=0) + lift
    z = solve_profile(wanted, compute_lowest(fixed, climb), fixed, climb, _USUAL_FILL * width)
    junctions = find_junctions(line, half, z, earlier, site.cell)
    if np.isfinite([junctions.z, junctions.road_below]).any():
        junction_z, climb = fit_junctions(junctions.z, climb, distances(line), max_grade)
        fixed = np.where(np.isfinite(junction_z), junction_z, fixed)
        must_span |= np.isfinite(junctions.road_below)
        lowest = np.fmax(compute_lowest(fixed, climb), junctions.road_below + OVER_ROAD * width)
        z = solve_profile(wanted, lowest, fixed, climb, _USUAL_FILL * width)

    span = _mark_spans(z - ground, must_span, width, step)
    span &= must_span | (junctions.tilt != 0)  # a flat junction stands on fill, for both its ways
    for pad in select_kind(earlier, "pad"):
        span &= ~encloses(pad.feature.line, line)
    # The bed runs on under each end of a bridge, or its last quads would sag.
    bridge = greatest_near(span, math.ceil(QUAD_DIAGONAL * site.cell / step) + 1)
    cut = ground_across - z
    earthwork = np.where(span, np.maximum(cut, 0), np.abs(cut)).max(axis=0)
    tallest_bank = smoothed(greatest_near(earthwork, 6), 4, keep_ends=False)
    reach = half_bed + max(6 * width, CLEARANCE) + 2 * tallest_bank
    more = {"half": half, "tilt": ease_tilt(junctions.tilt), "position": position}
    more |= {"bridge": bridge, "span": span}
    return make_course(feature, line, z=z, ground=ground, reach=reach, **more)


def grade(course: Course, works: Works) -> None:
    """Lay the bed and its banks. Under a bridge, only cut away what is in the way."""
    lift, spanned = compute_lift(works.cell), course["span"] > 0
    top, half_bed = course["z"] - lift, course["half"] + QUAD_DIAGONAL * works.cell
    tops = np.where(spanned, top - NO_FILL, top), top
    near, floor, ceiling = compute_banks(works, course, half_bed, tops, (_FILL_SLOPE, _CUT_SLOPE))
    position, distance, last = near.position, np.minimum(near.distance, FAR), len(top) - 1
    bed = along(top, position) + along(course["tilt"], position) * near.offset
    # Past an end the bed keeps its slope, so that the last quad does too.
    past_end = np.sqrt(np.maximum(distance**2 - near.offset**2, 0))
    end_slopes = np.diff(top)[[0, -1]] / (np.abs(np.diff(course.line))[[0, -1]] + 1e-9)
    bed += past_end * (end_slopes[1] * (position == last) - end_slopes[0] * (position == 0))
    on_bed = near.distance <= along(half_bed, position)
    under_bridge = along(spanned * 1.0, position) > 0.5
    ground = works.undo_variants(near.distance / along(course["reach"], position))
    banked = cut_and_fill(ground, floor, ceiling)
    works.shape_ground(np.where(on_bed & under_bridge, np.minimum(ground, bed), banked))
    too_high = on_bed & (works.heights > bed)
    # Where two roads part, the earlier one's bed gives way a little.
    slightly_high = too_high & (works.heights < bed + 2 * lift)
    works.firm[slightly_high & (works.layers[CLEARED] < CLEARANCE)] = False
    works.fix_ground(on_bed & ~under_bridge | too_high, bed)
    half = along(course["half"], position)
    beyond = distance - half
    works.mark_layer(ROAD, np.clip(0.75 - 0.3 * beyond / works.cell, 0, 1) * ~under_bridge)
    works.clear_scatter(beyond - _VERGE_CLEARED * half)


def check(course: Course, terrain: Terrain) -> Verdict:
    """Check that it is dry, keeps its grade, and lies on a bed that keeps the grade too."""
    line, z, limit = course.line, course["z"], course.feature["max_grade"]
    lift, bridge = compute_lift(terrain.cell_size), course["bridge"] > 0
    offsets, stations = course["half"] * _ACROSS, distances(line)
    gap = z + course["tilt"] * offsets - measure_ground(terrain, line + lefts(line) * offsets)
    if (flooded := measure_water(terrain, line) >= z).any():
        remedy = "Raise its fixed heights"
        return report_fault(course, flooded.argmax(), "It is under water", remedy)
    on_bed = np.where(bridge, z, z - gap[len(gap) // 2] + lift)
    grades, bed_grades = (
        100 * np.abs(np.diff(each)) / (np.diff(stations) + 1e-9) for each in (z, on_bed)
    )
    if grades.max() > limit:
        remedy = "Raise max_grade, or give it more room between the heights that it must meet"
        return report_fault(course, grades.argmax(), f"It climbs at {grades.max():.1f}%", remedy)
    steepest = np.maximum(grades, bed_grades * (bridge[1:] == bridge[:-1]))
    for values, allowed, fault in (
        (-np.fmin.reduce(gap), _MOST_BURIED * lift, "The ground is {:.2f} m over it"),
        (np.fmax.reduce(gap) * ~bridge, _MOST_HANGING * lift, "It hangs {:.2f} m over the ground"),
        (steepest, limit, "Its bed climbs at {:.1f}%"),
    ):
        if values.max() > allowed:
            remedy = f"Widen its bends. {CLEAR_THE_WAY}"
            return report_fault(course, values.argmax(), fault.format(values.max()), remedy)
    count = len(runs(bridge))
    bridges = {0: "", 1: ", with a bridge"}.get(count, f", with {count} bridges")
    report = f"{stations[-1]:,.0f} m long and at most {steepest.max():.1f}% steep{bridges}"
    return Verdict("road", True, report)


KIND = Kind(
    name="road",
    label="Road",
    icon="CURVE_PATH",
    hint="Click or drag on the ground, along the road",
    promise="never steeper than its `max_grade`, and never under water",
    shape=SMOOTH_LINE,
    options=(
        width_option(6.0, 200, "Of its surface"),
        Option("max_grade", float, 12.0, "Its steepest rise", "%", 0.5, 100, label="Max Grade"),
        choice_option(
            "route",
            "Whether it follows the line, or finds its own way between the points",
            ("drawn", "auto"),
            label="Route",
        ),
    ),
    plan=plan,
    grade=grade,
    check=check,
    build_meshes=build_road_meshes,
    coverings=COVERINGS,
    meshes_depend_on=("river",),  # a bridge stands on a river's bed
    estimate_relief=lambda feature: Relief(bed_width=feature.widths.max()),
    rank=lambda feature: feature["max_grade"],  # a steep road can share a gentle one's bed
    is_routed=lambda keys: keys.get("route") == "auto",
)
