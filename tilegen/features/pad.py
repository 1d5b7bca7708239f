"""A pad: an outline within which the ground is flat, dry and clear.

In its course, "ring" numbers its outline and its holes. "wall" is up to 1 where a retaining wall
takes the place of its bank. "inner" and "outer" are the ground at that wall's two faces.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..files.limits import MAX_METRES
from ..look.channels import CLEARANCE, PAD, ROAD
from ..look.coverings import MASONRY, WALLS
from ..numerics.arrays import Array
from ..numerics.polylines import along, beside_grid, greatest_near, outside_by, smoothed_round
from ..option import choice_option
from ..project.feature_settings import OUTLINE, Feature, metres_option
from ..query.terrain import Terrain
from .area import check_cleared
from .common.contract import (
    MOVE_CROSSING,
    Kind,
    Verdict,
    measure_ground,
    measure_water,
    report_fault,
)
from .common.course import Course, make_course
from .common.outlines import spread_probes, trace_rings
from .common.pad_walls import WALL_CELLS, WALL_SHOWS, build_walls, find_outward, list_rings
from .common.site import Site
from .common.works import QUAD_DIAGONAL, Works, compute_bank_rise, cut_and_fill

_FILL_SLOPE, _CUT_SLOPE = 0.67, 0.85
"""The rise over run of its banks."""
_FREEBOARD = 0.5
"""Metres by which it stands above any water, unless it is given a height."""
_FLATNESS = 0.005
"""Metres by which the finished ground may differ from its height."""
_FAR_METRES, _FAR_CELLS, _FAR_SHARE = 14, 4, 0.3
"""A bank runs far beyond the greatest of these. The last is a share of the pad's side."""
_WALL_LEAD = 3
"""The points over which a wall runs on into the bank beside it."""
_PAVED = 0.7
"""The value of `ROAD` under a wall's paving, from which no grass grows."""


def _mark_far_banks(site: Site, ring: Array, outward: Array, height: float, far: float) -> Array:
    """Return a mask of the points from which a bank would not meet land or water within `far`."""
    runs = np.linspace(0.25, 1, 4)[:, None] * far
    probes = ring + outward * (QUAD_DIAGONAL * site.cell + runs)
    above = np.maximum(*site.read_ground_and_water(probes)) - height
    return (above > _CUT_SLOPE * runs).all(axis=0) | (above < -_FILL_SLOPE * runs).all(axis=0)


def _plan_walls(feature: Feature, site: Site, ring: Array, height: float, far: float) -> Array:
    """Return the columns "wall", "inner" and "outer" of one ring."""
    outward = find_outward(feature.line, ring)
    wall = np.full(len(ring), float(feature["edge"] == "wall"))
    if feature["edge"] == "auto":
        is_far = np.pad(_mark_far_banks(site, ring, outward, height, far), _WALL_LEAD, "wrap")
        wall = smoothed_round(1.0 * greatest_near(is_far, _WALL_LEAD)[_WALL_LEAD:-_WALL_LEAD], 1)
    across = site.read_ground(ring + outward * site.cell * WALL_CELLS * np.array([[0.3], [1]]))
    return np.array([wall, *across])


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    """Choose its height: its `level`, or else its points' mean, or else the ground's mean."""
    line = np.concatenate(rings := trace_rings(feature.line, site.cell))
    probes = spread_probes(feature.line, site.cell / 2)
    ground, water = site.read_ground_and_water(np.concatenate([line, probes]))
    on_rim, within = ground[: len(line)], ground[len(line) :]
    height, fixed = feature["level"], feature.heights[np.isfinite(feature.heights)]
    if height is None and fixed.size:
        height = fixed.mean()
    if height is None:
        highest_water = max(water.max(), site.world.sea)
        height = max(within.mean() if within.size else on_rim[0], highest_water + _FREEBOARD)
    side = math.sqrt(np.ptp(line.real) * np.ptp(line.imag))
    far = max(_FAR_METRES, _FAR_CELLS * site.cell, _FAR_SHARE * side)
    wall, inner, outer = np.hstack([_plan_walls(feature, site, e, height, far) for e in rings])
    reach = 4 * np.abs(on_rim - height).max(where=wall < 0.99, initial=0)
    reach += max(12 * site.cell, CLEARANCE)
    ring = np.repeat(np.arange(len(rings)), [len(each) for each in rings])
    columns = {"ring": ring, "wall": wall, "inner": inner, "outer": outer, "reach": reach}
    return make_course(feature, line, z=height, ground=site.base.read_ground(line), **columns)


def _spread_walls(course: Course, works: Works) -> Array:
    """Return "wall" at each vertex, from the nearest point of the rim."""
    walled, nearest = np.zeros_like(works.heights), np.full_like(works.heights, np.inf)
    for ring in list_rings(course) if course.get_column("wall").any() else ():
        near = beside_grid(works.x, works.y, ring.line, ring["reach"])
        walled = np.where(near.distance < nearest, along(ring["wall"], near.position), walled)
        nearest = np.minimum(nearest, near.distance)
    return walled


def grade(course: Course, works: Works) -> None:
    """Flatten the ground within the outline, and bank it into the ground around, but for walls."""
    height, reach, margin = course["z"][0], course["reach"][0], QUAD_DIAGONAL * works.cell
    beyond = outside_by(works.x, works.y, course.feature.line, reach)
    in_reach, walled = beyond < 0.999 * reach, _spread_walls(course, works)
    rise = np.where(in_reach, compute_bank_rise(beyond - margin, reach - margin, 1), np.inf)
    floor, ceiling = height - _FILL_SLOPE * rise, height + _CUT_SLOPE * rise
    ground = works.undo_variants(beyond / reach)
    banked = cut_and_fill(ground, floor, ceiling)
    works.shape_ground(banked + walled * (ground - banked))
    # In water it stands on a mole of fill, and nothing is cut.
    in_water = ~works.firm & (works.water > -np.inf) & (walled < 0.5)
    np.maximum(works.heights, floor, out=works.heights, where=in_water, casting="unsafe")
    works.firm[beyond <= 0] = False  # within its outline, a pad overrules earlier features
    works.fix_ground(beyond <= margin, height)
    works.mark_layer(PAD, np.clip(0.5 - 0.3 * beyond / works.cell, 0, 1))
    paving = WALL_CELLS * works.cell * (walled > WALL_SHOWS)
    works.mark_layer(ROAD, _PAVED * ((beyond > 0) & (beyond < paving)))
    works.clear_scatter(beyond - paving + np.where(in_reach, 0, CLEARANCE))


def check(course: Course, terrain: Terrain) -> Verdict:
    places = np.append(course.line, spread_probes(course.feature.line, terrain.cell_size / 2))
    # In a region, only a part of it is at hand.
    (west, south, _), (east, north, _) = terrain.bounds
    x, y, height = places.real, places.imag, course["z"][0]
    places = places[(x >= west) & (x <= east) & (y >= south) & (y <= north)]
    probes = make_course(course.feature, places, z=height)
    error = np.nan_to_num(np.abs(measure_ground(terrain, places) - height))  # it may have a cellar
    if error.max() > _FLATNESS:
        fault = f"It is {error.max():.2f} m off level"
        return report_fault(probes, error.argmax(), fault, MOVE_CROSSING, True)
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
        choice_option(
            "edge",
            "A bank of earth, a retaining wall, or a wall only where a bank would run far",
            ("auto", "bank", "wall"),
            label="Edge",
        ),
    ),
    added_keys=("edge",),
    plan=plan,
    grade=grade,
    check=check,
    check_layers=check_cleared,
    build_meshes=build_walls,
    coverings={WALLS: MASONRY},
    meshes_depend_on=("road",),  # which passes through a wall
    sees_works=True,
)
