"""A pad: an outline within which the ground is flat, dry and clear."""

from collections.abc import Sequence

import numpy as np

from ..files.limits import MAX_METRES
from ..look.channels import CLEARANCE, PAD
from ..numerics.arrays import Array
from ..numerics.polylines import along, closed, divisions, encloses, outside_by
from ..project.feature_settings import OUTLINE, Feature, metres_option
from ..query.terrain import Terrain
from .contract import CLEAR_THE_WAY, Kind, Verdict, measure_ground, measure_water, report_fault
from .course import Course, make_course
from .river import find_river_heights
from .site import Site
from .works import QUAD_DIAGONAL, Works, compute_bank_rise, cut_and_fill

_FILL_SLOPE, _CUT_SLOPE = 0.67, 0.85
"""The rise over run of its banks."""
_FREEBOARD = 0.5
"""Metres by which it stands above any water, unless it is given a height."""
_FLATNESS = 0.005
"""Metres by which the finished ground may differ from its height."""
_MOST_PROBES = 300
"""Along each axis."""


def _spread_probes(line: Array, outline: Array, step: float) -> Array:
    """Return the points of a pad's line, followed by a grid of places within its outline."""
    x, y = (
        np.linspace(axis.min(), axis.max(), min(int(np.ptp(axis) / step) + 2, _MOST_PROBES))
        for axis in (outline.real, outline.imag)
    )
    grid = (x + 1j * y[:, None]).ravel()
    return np.concatenate([line, grid[encloses(outline, grid)]])


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    """Choose its height: its `level`, or else its points' mean, or else the ground's mean."""
    line = along(ring := closed(feature.line), divisions(ring, site.cell))
    places = _spread_probes(line, feature.line, site.cell / 2)
    ground, water = site.read_ground_and_water(places)
    on_rim, within = ground[: len(line)], ground[len(line) :]
    height, fixed = feature["level"], feature.heights[np.isfinite(feature.heights)]
    if height is None and fixed.size:
        height = fixed.mean()
    if height is None:
        rivers = find_river_heights(earlier, places, site.cell)
        highest_water = max(water.max(), rivers.max(), site.world.sea)
        height = max(within.mean() if within.size else on_rim[0], highest_water + _FREEBOARD)
    reach = 4 * np.abs(on_rim - height).max() + max(12 * site.cell, CLEARANCE)
    return make_course(feature, line, z=height, ground=on_rim, reach=reach)


def grade(course: Course, works: Works) -> None:
    """Flatten the ground within the outline, and bank it into the ground around."""
    height, reach, margin = course["z"][0], course["reach"][0], QUAD_DIAGONAL * works.cell
    beyond = outside_by(works.x, works.y, course.feature.line, reach)
    in_reach = beyond < 0.999 * reach
    rise = np.where(in_reach, compute_bank_rise(beyond - margin, reach - margin, 1), np.inf)
    floor, ceiling = height - _FILL_SLOPE * rise, height + _CUT_SLOPE * rise
    works.shape_ground(cut_and_fill(works.undo_variants(beyond / reach), floor, ceiling))
    # In water it stands on a mole of fill, and nothing is cut.
    in_water = ~works.firm & (works.water > -np.inf)
    np.maximum(works.heights, floor, out=works.heights, where=in_water, casting="unsafe")
    works.firm[beyond <= 0] = False  # within its outline, a pad overrules earlier features
    works.fix_ground(beyond <= margin, height)
    works.mark_layer(PAD, np.clip(0.5 - 0.3 * beyond / works.cell, 0, 1))
    works.clear_scatter(beyond + np.where(in_reach, 0, CLEARANCE))


def check(course: Course, terrain: Terrain) -> Verdict:
    places = _spread_probes(course.line, course.feature.line, terrain.cell_size / 2)
    # In a region, only a part of it is at hand.
    (west, south, _), (east, north, _) = terrain.bounds
    x, y, height = places.real, places.imag, course["z"][0]
    places = places[(x >= west) & (x <= east) & (y >= south) & (y <= north)]
    probes = make_course(course.feature, places, z=height)
    error = np.abs(measure_ground(terrain, places) - height)
    if not error.max() <= _FLATNESS:
        worst = np.nan_to_num(error, nan=np.inf).argmax()
        fault = f"It is {error[worst]:.2f} m off level" if error[worst] > 0 else "It has no ground"
        return report_fault(probes, worst, fault, CLEAR_THE_WAY)
    if (wet := measure_water(terrain, places) >= height).any():
        remedy = "Raise its level, or move it"
        return report_fault(probes, wet.argmax(), "It is under water", remedy)
    return Verdict("pad", True, f"Level at {height:.2f} m, dry and clear")


KIND = Kind(
    name="pad",
    label="Pad",
    icon="MESH_PLANE",
    hint="Click the corners of ground that is to be level, dry and clear",
    promise="level, dry and clear",
    shape=OUTLINE,
    options=(
        metres_option("level", None, "Its height, or the ground's mean", -MAX_METRES, MAX_METRES),
    ),
    plan=plan,
    grade=grade,
    check=check,
)
