"""A cave: a passage of natural rock, from its mouth inward. `insets.py` hollows it out.

In its course, "z" is the floor, and "natural" the ground over it as other kinds leave that.
"dry" is that ground or just over its water, and "paved" marks where a road or a pad lies on it.
"hollow" marks the points from the mouth on, and up to any other. The rest lie on the ground.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import InputError
from ..geometry.drawn import traced
from ..geometry.rays import UP
from ..look.channels import CLEARANCE, HOLLOWED, OPENING
from ..numerics.arrays import Array
from ..numerics.polylines import along, beside_grid, distances, encloses, runs
from ..project.feature_settings import SMOOTH_LINE, Feature, metres_option
from ..query.terrain import Terrain
from .common.contract import Kind, Verdict, report_fault
from .common.course import (
    Course,
    Courses,
    list_open_parts,
    make_course,
    select_kind,
    select_touching,
)
from .common.footprints import NEGLIGIBLE
from .common.hollows import Passage
from .common.nearness import find_places_beside
from .common.site import Site
from .common.works import FAR, Works
from .hollows.floors import ends_within, lay_floor

_STEP_METRES = 1.5
_MOST_SQUARE_METRES = 200_000
"""Its length times its width and its height together, by which the work of its mesh grows."""
_KEPT_METRES, _KEPT_ROCK = 40, 7
"""How far from a mouth variants and erosion fade out, and the rock that variants leave over it."""
_STEEPEST, _STRIDE, _WADING = 0.7, 1.2, 0.5
"""The floor's rise over run, how far it may lie over its plan, and the water that it may have."""
_OVER_WATER, _SIDE_METRES = 0.4, 1.5
"""How far a mouth lies over water that it opens onto, and how far it reaches past the walls."""
_LEAST_ROOFED = 0.1
"""The share of its length, under which it is a trench."""


def _mark_paved(line: Array, margin: float, earlier: Sequence[Course]) -> Array:
    """Return a mask of the points on a pad, or within a margin of a road in the open."""
    is_paved = np.zeros(len(line), bool)
    roads = [part for each in select_kind(earlier, "road") for part in list_open_parts(each)]
    for _, at, _ in find_places_beside(line, roads, margin):
        is_paved[at] = True
    for pad in select_kind(earlier, "pad"):
        is_paved |= encloses(pad.feature.line, line)
    return is_paved


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    """Lay it as if there were no other cave."""
    length, size = distances(feature.line)[-1], feature.widths.mean() + feature["height"]
    if length * size > _MOST_SQUARE_METRES:
        raise InputError(
            f'The cave "{feature.name}" is {length:,.0f} m long, and at its width and height '
            f"{_MOST_SQUARE_METRES / size:,.0f} m is the most. Make it shorter or narrower."
        )
    line, position = traced(feature.line, _STEP_METRES, feature.widths.min() / 2)
    half = along(feature.widths, position) / 2
    natural, water = site.read_ground_and_water(line)
    columns = {"ground": site.base.read_ground(line), "natural": natural}
    columns["dry"] = np.maximum(natural, water + _OVER_WATER)
    columns["paved"] = _mark_paved(line, float(half.min()) + _SIDE_METRES + site.cell, earlier)
    reach = 1.5 * half + _KEPT_METRES + 2 * site.cell
    cave = make_course(feature, line, position=position, half=half, reach=reach, **columns)
    return lay_floor(cave, [])


def join(
    caves: Courses, names: Sequence[str], site: Site, earlier: Sequence[Course]
) -> Iterator[Course]:
    """Lay each after those from which it branches, and yield those that then lie otherwise."""
    waiting, laid = list(names), list[str]()

    def is_branch(name: str) -> bool:
        near = select_touching([caves[each] for each in waiting if each != name], caves[name].box)
        return any(ends_within(caves[name], each) for each in near)

    while waiting:
        waiting.remove(name := next((e for e in waiting if not is_branch(e)), waiting[0]))
        others = select_touching([caves[each] for each in laid], caves[name].box)
        cave = lay_floor(caves[name], others)
        if any(np.abs(cave[e] - caves[name][e]).max() > NEGLIGIBLE for e in ("z", "hollow")):
            yield cave
        laid += [each for each in caves if each == name or each.startswith(f"{name} (image ")]


def list_hollows(cave: Course) -> list[Passage]:
    own = cave.select_points(cave["hollow"] > 0)
    return [Passage(own.line, own["z"], own["half"], own["height"], 0 * own["z"], True)]


def grade(cave: Course, works: Works) -> None:
    """Keep variants and Erode off its mouths, rock over it, and scatter from its way in."""
    roof = cave["z"] + cave["height"]
    near = beside_grid(works.x, works.y, cave.line, cave["reach"])
    works.mark_layer(HOLLOWED, np.isfinite(near.distance))
    beyond = np.minimum(near.distance, FAR) - along(cave["half"], near.position)
    from_mouths = np.full(works.heights.shape, FAR)
    for run in runs(cave["natural"] < roof + _KEPT_ROCK):
        own = cave.select_points(slice(max(run.start - 1, 0), run.stop + 1))
        away = beside_grid(works.x, works.y, own.line, own["reach"]).distance
        from_mouths = np.minimum(from_mouths, away - own["half"].max())
    for undo in (works.undo_variants, works.undo_erosion):
        works.shape_ground(undo(from_mouths.clip(0) / _KEPT_METRES))
    works.keep_cover(near, roof + _KEPT_ROCK, cave["half"], cave["reach"])
    cover = along(cave["natural"] - roof, near.position)
    works.clear_scatter(np.where(cover < 0, beyond, CLEARANCE))
    is_opened = (along(cave["hollow"], near.position) > 0.5) & (cover < _KEPT_ROCK / 2)
    works.mark_layer(OPENING, is_opened & (beyond < _SIDE_METRES + works.cell / 2))


def check(cave: Course, terrain: Terrain) -> Verdict:
    """Walk it from end to end, and look up at each step."""
    is_part = np.ptp(cave["position"]) < len(cave.feature.points) - 1  # as in a region
    if (is_hollow := cave["hollow"] > 0).sum() > 1:
        cave = cave.select_points(is_hollow)
    (x, y, z), headroom = cave.points.T, cave.feature["height"]
    floor, top = (np.asarray(terrain.elevation(x, y, each)) for each in (z + _STRIDE, None))
    feet, is_blocked = np.column_stack([x, y, floor]), np.isnan(floor)
    is_blocked[1:] |= np.isfinite(terrain.cast(feet[:-1] + UP, feet[1:] + UP).distance)
    if is_blocked.any():
        remedy = "Keep it clear of drawn rivers, and leave 3 m of rock to other caves"
        return report_fault(cave, is_blocked.argmax(), "It is blocked", remedy, True)
    sky = feet + UP * (top - floor + 1)[:, None]
    clear = np.asarray(terrain.cast(feet + UP / 2, sky).distance) + 0.5
    roofed, is_mouth = np.flatnonzero(np.isfinite(clear)), cave["natural"] < z + _STRIDE
    if is_part and not len(roofed):
        return Verdict("cave", True, "This part lies in the open")
    if len(roofed) < _LEAST_ROOFED * len(z) and not is_part:
        remedy = "Draw it into a steeper slope, or fix heights that lead it down"
        return report_fault(cave, len(z) // 2, "It has no rock overhead", remedy)
    for end in (0, -1):
        if is_mouth[end] and np.isfinite(clear[end]):
            return report_fault(cave, end, "Its mouth is buried", "Draw it farther out", True)
    inner = slice(roofed[0], roofed[-1] + 1)
    rises = np.abs(np.diff(floor, prepend=floor[0])) / np.abs(np.diff(cave.line, prepend=np.inf))
    for fails, fault, remedy in (
        (np.isnan(clear), "It is open to the sky", "Lead it deeper into the hill"),
        (clear < headroom, "It is too low", "Lead it deeper, and clear of water overhead"),
        (rises > _STEEPEST, "Its floor is too steep", "Give it more room between its heights"),
        (
            np.asarray(terrain.water_level(x, y, z + _STRIDE)) > floor + _WADING,
            "It is under water",
            "Move its mouth up the slope, or raise its fixed heights",
        ),
    ):
        if fails[inner].any():
            return report_fault(cave, inner.start + fails[inner].argmax(), fault, remedy, True)
    length, least = np.ptp(distances(cave.line)[inner]), clear[inner].min()
    is_through = roofed[0] > 0 and roofed[-1] < len(z) - 1
    report = f"{length:,.0f} m under rock and at least {least:.1f} m high"
    is_inner = roofed[0] == 0 and roofed[-1] == len(z) - 1 and not is_part
    report += ", and a way through" * bool(is_through) + ", with no mouth of its own" * bool(
        is_inner
    )
    return Verdict("cave", True, report)


KIND = Kind(
    name="cave",
    label="Cave",
    icon="SPHERECURVE",
    hint="Click its mouth at the foot of a slope, and then the ground over its way",
    promise="has a dry floor that can be walked, its `height` as headroom, and rock overhead",
    shape=SMOOTH_LINE,
    options=(
        metres_option("width", 6.0, "Of its floor. Where it is wider, it is higher too", 1.5, 100),
        metres_option("height", 4.0, "Its least headroom", 1.5, 60),
    ),
    plan=plan,
    join=join,
    grade=grade,
    check=check,
    list_hollows=list_hollows,
    sees_works=True,
    rank=lambda feature: feature.points,
)
