"""Grading a road's bed and its banks into the ground."""

import numpy as np

from ...look.channels import HOLLOWED, OPENING, PAD, ROAD
from ...numerics.arrays import Array
from ...numerics.polylines import Beside, along, beside_grid, keep_nearest, nowhere, runs, sweep
from ..common.course import Course, list_open_parts
from ..common.works import FAR, NO_FILL, QUAD_DIAGONAL, Works, compute_banks, cut_and_fill
from .design import compute_lift, find_design

_FILL_SLOPE, _CUT_SLOPE = 0.67, 1.0
_STEEPER_FILL, _STEEPER_CUT = 0.4, 0.6
"""On a hillside its banks are so much steeper than that, or they would never meet it."""
_SPARE_LIFT = 0.55
"""The share of the surface's lift that a quad's sag may use up."""
_STEEPEST = 1
"""The grade beyond which a road that could not be built digs no deeper for it."""
_SPARE_COVER = 3
"""Metres."""
_PAD_SHOWS = 0.06
"""The value of `PAD` out to which a pad needs its ground level."""


def _compute_top(course: Course, cell: float) -> tuple[Array, Array]:
    """Return the heights of its bed's middle, and that bed's slope to the left."""
    bench = course.get_column("bench")
    return course["z"] - compute_lift(cell) - np.abs(bench) * course["half"], course["tilt"] + bench


def find_bed(course: Course, x: Array, y: Array, cell: float) -> tuple[Beside, Array]:
    """Return where the vertices lie beside the parts that have a bed, and how high they may be.

    A quad stays under the surface if its corners are under the plane of every part that it touches.
    """
    shape, margin, (top, tilt) = (len(y), len(x)), QUAD_DIAGONAL * cell, _compute_top(course, cell)
    nearest, highest = nowhere(shape), np.full(shape, np.inf)
    lengths, half = np.abs(np.diff(course.line)) + 1e-9, course["half"]
    grades, spanned = np.diff(top) / lengths, np.minimum(course["span"][1:], course["span"][:-1])
    # The plane of a deck that is far too steep would cut a pit beside it, as into a river's bank.
    is_aloft = (spanned > 0) & (np.abs(grades) > 2 * find_design(course.feature).grade)
    is_aloft &= (top - course.columns.get("natural", top))[1:] > _SPARE_COVER
    for at, near, run in sweep(x, y, course.line, half + 2.5 * cell):
        own = np.s_[run.start : run.start + len(near.position), None, None]
        distance = np.minimum(near.distance, FAR)
        past_end = np.sqrt(np.maximum(distance**2 - near.offset**2, 0))
        onward = past_end * np.sign(near.position - np.arange(len(lengths))[own] - 0.5)
        plane = along(top, near.position) + along(tilt, near.position) * near.offset
        plane += grades[own].clip(-_STEEPEST, _STEEPEST) * onward
        aside = np.maximum(np.abs(near.offset) - along(half, near.position), 0)
        is_end = ((near.position == 0) | (near.position == len(lengths))) & (not course.is_loop)
        touches = np.hypot(aside, past_end) < margin
        touches |= is_end & (distance < along(half, near.position) + margin)
        touches &= ~is_aloft[own]
        highest[at] = np.minimum(highest[at], np.where(touches, plane, np.inf).min(axis=0))
        keep_nearest(nearest, at, near._replace(distance=near.distance + FAR * spanned[own]))
    true = along(top, nearest.position) + along(tilt, nearest.position) * nearest.offset
    # Where the planes hardly differ, the surface's lift covers that, and the bed stays true.
    is_end = np.isin(nearest.position, (0, len(lengths)))
    lowered = highest + _SPARE_LIFT * compute_lift(cell)
    is_own = ~is_end & np.isfinite(highest) & (nearest.distance < FAR)
    return nearest, np.where(is_own, np.clip(true, highest, lowered), highest)


def _grade_open(course: Course, works: Works) -> None:
    """Lay the bed and its banks. Under a bridge, only cut away what is in the way."""
    cell, slope = works.cell, np.abs(course.get_column("slope"))
    half_bed, (top, tilt) = course["half"] + QUAD_DIAGONAL * cell, _compute_top(course, cell)
    tops = np.where(course["span"] > 0, top - NO_FILL, top), top
    slopes = (
        np.maximum(_FILL_SLOPE, slope + _STEEPER_FILL),
        np.maximum(_CUT_SLOPE, slope + _STEEPER_CUT),
    )
    near, floor, ceiling = compute_banks(works, course, half_bed, tops, slopes, tilt)
    ground = works.undo_variants(near.distance / along(course["reach"], near.position))
    works.shape_ground(cut_and_fill(ground, floor, ceiling))

    bedded, highest = find_bed(course, works.x, works.y, cell)
    has_bed = along(course["span"], bedded.position) < 0.5
    on_bed = has_bed & (bedded.distance <= along(half_bed, bedded.position))
    # Even an earlier road's bed gives way. Its surface has verges, which hide that.
    too_high = (works.heights > highest) & (works.layers[PAD] < _PAD_SHOWS)
    works.firm[too_high] = False
    works.fix_ground(on_bed & np.isfinite(highest) | too_high, highest)
    off_bed = np.minimum(bedded.distance, FAR) - along(course["half"], bedded.position)
    works.mark_layer(ROAD, np.clip(0.75 - 0.3 * off_bed / cell, 0, 1) * has_bed)
    works.clear_scatter(np.minimum(near.distance, FAR) - along(course["half"], near.position))


def grade(course: Course, works: Works) -> None:
    """Grade what lies in the open. Over its tunnels, keep variants from baring the lining."""
    for part in list_open_parts(course):
        _grade_open(part, works)
    for run in runs(course.get_column("hollow") > 0):
        bore, depth = course.select_points(run), find_design(course.feature).portal_depth
        near = beside_grid(works.x, works.y, bore.line, bore["reach"])
        works.mark_layer(HOLLOWED, np.isfinite(near.distance))
        is_shallow = along(bore["natural"] - bore["z"], near.position) < depth + _SPARE_COVER
        is_over = near.distance < 2 * along(bore["half"], near.position) + works.cell
        works.mark_layer(OPENING, is_shallow & is_over)
        works.keep_cover(near, bore["z"] + depth + _SPARE_COVER, bore["half"], bore["reach"])
