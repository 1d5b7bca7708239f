"""A row: a fence, a wall, a hedge, a guard rail, lamps, trees or the user's object along a line.

It shapes no ground. `rows/` stands it on the finished ground, again whenever that changes.
"""

from collections.abc import Sequence

import numpy as np

from ..look.channels import CLEARANCE
from ..look.coverings import ROWS, TIMBER
from ..numerics.polylines import along, beside_grid, divisions, mitres, runs
from ..option import Option, choice_option
from ..project.feature_settings import CLOSED, CORNERED_LINE, Feature, close_line, metres_option
from ..query.terrain import Terrain
from .common.contract import Kind, Verdict, measure_ground, measure_water, report_fault
from .common.course import Course, make_course, select_kind, select_touching
from .common.inspection import Inspection
from .common.row_lines import MOST_PIECES, ROW_MODELS, Row, get_make
from .common.site import Site
from .common.works import FAR, Works

_LONGEST_STEP = 1.5
_DROWNED_METRES, _LONGEST_DROWNED = 1.2, 30
"""It may cross a stream, but not run on for so many metres under so much water."""
_MOST_GAP = 1.0
"""Metres by which a piece that runs straight from post to post may be over or under the ground."""


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    line = close_line(feature).line
    line = line + feature["offset"] * mitres(line)
    step = max(_LONGEST_STEP, site.cell / 4, np.abs(np.diff(line)).sum() / MOST_PIECES)
    ground = site.read_ground(line := along(line, divisions(line, step)))
    # It faces the line that it was moved from.
    side = -1 if feature["offset"] >= 0 else 1
    reach = get_make(feature["model"]).girth + CLEARANCE
    return make_course(feature, line, z=ground, ground=ground, side=side, reach=reach)


def list_rows(course: Course) -> list[Row]:
    keys = course.feature.table
    own = keys["model"], keys["object"], keys["spacing"], int(course["side"][0])
    return [Row(course.feature.name, course.line, *own)]


def grade(course: Course, works: Works) -> None:
    near = beside_grid(works.x, works.y, course.line, course["reach"])
    works.clear_scatter(np.minimum(near.distance, FAR) - get_make(course.feature["model"]).girth)


def check(course: Course, terrain: Terrain) -> Verdict:
    """Check that the ground stays near the foot of each piece between its posts."""
    [row] = list_rows(course)
    (west, south, _), (east, north, _) = terrain.bounds
    x, y = row.line.real, row.line.imag
    is_inside = (x > west) & (x < east) & (y > south) & (y < north)
    if (is_missing := is_inside & np.isnan(measure_ground(terrain, row.line))).any():
        return report_fault(
            course, is_missing.argmax(), "It has no ground", "Lead it round the hole"
        )
    spacing = row.spacing or get_make(row.model).spacing
    for posts in row.list_stretches([], spacing) if row.model in ("fence", "rail") else ():
        feet = measure_ground(terrain, row.interpolate(row.line, posts))
        gap = np.nan_to_num(
            np.interp(row.stations, posts, feet) - measure_ground(terrain, row.line)
        )
        if np.abs(gap).max() > _MOST_GAP:
            fault = f"It is {np.abs(gap).max():.1f} m off the ground"
            remedy = "Give it a closer spacing, or lead it round that step"
            return report_fault(course, np.abs(gap).argmax(), fault, remedy)
    depth = measure_water(terrain, row.line) - measure_ground(terrain, row.line)
    for run in runs(depth > _DROWNED_METRES):
        if np.ptp(row.stations[run]) > _LONGEST_DROWNED:
            middle = (run.start + run.stop) // 2
            return report_fault(course, middle, "It is under water", "Lead it along the shore")
    return Verdict("row", True, f"{row.stations[-1]:,.0f} m long, and on the ground")


def check_layers(course: Course, tiles: Inspection) -> Verdict | None:
    """Check that roads leave most of it standing."""
    [row] = list_rows(course)
    is_gap = row.mark_gaps(
        row.stations, select_kind(select_touching(tiles.courses.values(), course.box), "road")
    )
    if is_gap.mean() <= 0.5:
        return None
    return report_fault(
        course, is_gap.argmax(), "It lies on a road", "Move it, or give it an offset"
    )


KIND = Kind(
    name="row",
    label="Row",
    icon="SNAP_INCREMENT",
    hint="Click the corners of a fence, a wall, a hedge or another row",
    promise="stands on dry ground, and not along a road's surface",
    shape=CORNERED_LINE,
    options=(
        choice_option("model", "What stands along it", ROW_MODELS, label="Model"),
        Option(
            "object",
            str,
            "",
            "An object of yours instead, or a collection to pick from",
            label="Object",
        ),
        metres_option("spacing", None, "From one post or thing to the next", 0.1, 10_000),
        metres_option("offset", 0.0, "To the left of its line", -1000, 1000),
        CLOSED,
    ),
    plan=plan,
    grade=grade,
    check=check,
    check_layers=check_layers,
    coverings={ROWS: TIMBER},
    list_rows=list_rows,
    has_heights=False,
)
