"""Measuring a road's promise on the finished ground."""

from dataclasses import replace

import numpy as np

from ...numerics.arrays import Array
from ...numerics.polylines import distances, greatest_near, lefts, runs
from ...query.terrain import Terrain
from ..common.contract import Verdict, report_fault
from ..common.course import Course
from .bounds import fill_dips
from .design import PROBES_ACROSS, compute_lift, find_design
from .hanging import MOST_AT_END, MOST_HANGING, compute_most_hanging
from .laying import OVERFILL, Demands, find_profile
from .meetings import measure_undercut
from .profile import measure_curvature

_MOST_BURIED = 0.1
"""In lifts: how far the ground may be over the surface."""
_PIER_SLACK = 3
"""Metres, for the ground under a bridge, which variants and erosion may lower."""
_NEAR_POINTS = 10


def _list_loosenings(course: Course, cell: float) -> list[str]:
    """Return the keys which, if raised, would let a road keep its grade."""
    if "alone" not in course.columns:
        return []
    profile = find_profile(course, Demands.none(len(course.line)), cell)
    room = np.where((profile.low < profile.high) & (course["wet"] == 0), np.inf, 0)
    low, high = profile.low - room, profile.high + room
    for keys, loose in (
        (["max_cut"], replace(profile, low=low)),
        (["max_fill"], replace(profile, high=high)),
        (["both max_cut and max_fill"], replace(profile, low=low, high=high)),
    ):
        if loose.measure_conflict().max() < OVERFILL:
            return keys
    return []


def _advise_on_grade(course: Course, index: int | np.intp, cell: float) -> str:
    feature = course.feature
    if greatest_near(course.get_column("asked") != 0, _NEAR_POINTS)[index]:
        return "Raise max_grade, or give it more room from the road that it meets"
    raised = " or ".join(["Raise max_grade", *_list_loosenings(course, cell)])
    if greatest_near(course.get_column("given"), _NEAR_POINTS)[index]:
        what = "its fixed heights" if np.isfinite(feature.heights).any() else "the level of its pad"
        return f"{raised}, or give it more room to reach {what}"
    if feature["route"] == "auto":
        return f"{raised}, or move its points to gentler ground"
    return f'{raised}, lead it across the slope, or set its route to "auto"'


def _advise_on_bed(course: Course, index: int | np.intp, cell: float) -> str:
    """Return the remedy where its own shape is more than the ground's quads can follow."""
    half_bed = find_design(course.feature).compute_half_bed(cell)
    is_tight = np.abs(measure_curvature(course.line)) * half_bed > 0.3
    is_tight |= measure_undercut(course, [], 2 * half_bed) > 0
    if greatest_near(is_tight, _NEAR_POINTS)[index]:
        return "Widen its bends, or raise the resolution"
    return "Raise max_cut and max_fill to smooth it, or raise the resolution"


def _check_ends(course: Course, terrain: Terrain, height: Array) -> Verdict | None:
    """Return the verdict on an end that is on a bridge, unless it was fixed there or leads on."""
    (west, south, _), (east, north, _) = terrain.bounds
    position, points = course["position"], len(course.feature.points)
    for end, own in (0, 0), (-1, points - 1):
        x, y = course.line[end].real, course.line[end].imag
        leads_on = min(x - west, east - x, y - south, north - y) < terrain.cell_size
        leads_on |= course.is_loop or position[end] != own or course.get_column("asked")[end] != 0
        is_free = not leads_on and not course.get_column("given")[end]
        if is_free and np.isnan(course.feature.heights[end]) and height[end] > MOST_AT_END:
            fault = f"It ends {height[end]:.1f} m over the ground"
            if course["span"][end]:
                return report_fault(course, end, fault, "End it on dry land, or fix its height")
            return report_fault(
                course, end, fault, _advise_on_bed(course, end, terrain.cell_size), True
            )
    return None


def _check_works(course: Course, ground: Array, water: Array, cell: float) -> Verdict | None:
    """Return the verdict on a cutting, an embankment or a bridge that is greater than allowed."""
    design, bridge = find_design(course.feature), course["bridge"] > 0
    if "natural" not in course.columns:  # it was laid before there were such limits
        return None
    is_free, works = course["given"] == 0, ground - course["natural"]
    for run in runs((course["z"] < course["low"]) | (course["z"] > course["high"])):
        is_free[run] &= not course["asked"][run].any()  # the works of a road that it meets
    floor = fill_dips(np.fmax(ground, water), design.longest_span / design.compute_step(cell))
    is_bedded, slack = is_free & ~bridge, 2 * OVERFILL + MOST_HANGING
    for values, allowed, fault, remedy in (
        (
            -works * (is_bedded & (course.get_column("bored") == 0)),
            design.max_cut + slack,
            "It cuts {:.1f} m deep",
            "Raise max_cut",
        ),
        (
            works * (is_bedded & (course["wet"] == 0)),
            design.max_fill + slack,
            "It is on {:.1f} m of fill",
            "Raise max_fill",
        ),
        (
            (course["z"] - floor) * (is_free & bridge),
            max(design.tallest_pier, design.max_fill) + _PIER_SLACK,
            "Its piers are {:.0f} m high",
            "Fix its height there if you want that",
        ),
    ):
        if values.max() > allowed:
            return report_fault(course, values.argmax(), fault.format(values.max()), remedy, True)
    return None


def _check_tunnels(course: Course, terrain: Terrain) -> Verdict | None:
    """Return the verdict on a tunnel whose rock is in the way, at any height up to its headroom."""
    for run in runs(course.get_column("hollow") > 0):
        own, ups = course.select_points(run), np.array([0.15, 0.5, 1])[:, None, None]
        places = own.line + lefts(own.line) * own["half"] * PROBES_ACROSS[::2]
        z = own["z"] + own["tilt"] * own["half"] * PROBES_ACROSS[::2]
        z = z + find_design(course.feature).headroom * ups
        points = np.stack(np.broadcast_arrays(places.real, places.imag, z), axis=-1)
        hits = terrain.cast(points[..., :-1, :], points[..., 1:, :]).distance
        if (is_blocked := np.isfinite(hits).any(axis=(0, 1))).any():
            remedy = "Keep its portals and its roof clear of drawn rivers and of water overhead"
            return report_fault(own, is_blocked.argmax(), "Its tunnel is blocked", remedy, True)
    return None


def _count(course: Course, name: str) -> str:
    marked = course.get_column(name) > 0
    count = len(runs(marked)) - bool(course.is_loop and marked[0] and not marked.all())
    return {0: "", 1: f"a {name}"}.get(count, f"{count} {name}s")


def check(course: Course, terrain: Terrain) -> Verdict:
    """Check that it is dry, keeps its grade, and lies on the ground but for its works."""
    line, z, limit = course.line, course["z"], course.feature["max_grade"]
    lift, bridge = compute_lift(terrain.cell_size), course["bridge"] > 0
    offsets, stations = course["half"] * PROBES_ACROSS, distances(line)
    if broken := _check_tunnels(course, terrain):
        return broken
    surface, places = z + course["tilt"] * offsets, line + lefts(line) * offsets
    above = np.where(greatest_near(course.get_column("hollow") > 0, 2), 1, np.inf)
    gap = surface - terrain.elevation(places.real, places.imag, surface + above)
    height, water = (
        gap[len(gap) // 2],
        np.asarray(terrain.water_level(line.real, line.imag, z + above)),
    )
    if (flooded := water >= z).any():
        is_fixed = course.get_column("given")[flooded].any()
        remedy = "Raise its fixed heights" if is_fixed else "Lead it round, or let that water out"
        return report_fault(course, flooded.argmax(), "It is under water", remedy)
    grades = 100 * np.abs(np.diff(z)) / np.maximum(np.diff(stations), 0.05)
    if grades.max() > limit:
        fault, remedy = (
            f"It climbs at {grades.max():.1f}%",
            _advise_on_grade(course, grades.argmax(), terrain.cell_size),
        )
        return report_fault(course, grades.argmax(), fault, remedy)
    most_hanging = compute_most_hanging(terrain.cell_size)
    for values, allowed, fault in (
        (-np.fmin.reduce(gap), _MOST_BURIED * lift, "The ground is {:.2f} m over it"),
        (height * ~bridge, most_hanging, "It hangs {:.2f} m over the ground"),
    ):
        if values.max() > allowed:
            remedy = _advise_on_bed(course, values.argmax(), terrain.cell_size)
            return report_fault(course, values.argmax(), fault.format(values.max()), remedy, True)
    if broken := _check_ends(course, terrain, height - lift) or _check_works(
        course, z - height, water, terrain.cell_size
    ):
        return broken
    report = f"{stations[-1]:,.0f} m long and at most {grades.max():.1f}% steep"
    works = " and ".join(filter(None, (_count(course, name) for name in ("bridge", "tunnel"))))
    return Verdict("road", True, f"{report}, with {works}" if works else report)
