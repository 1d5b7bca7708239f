"""An area: an outline that sets the terrain type (in `land/blend/drawn_land.py`), or is bare."""

from collections.abc import Sequence

import numpy as np

from ..look.channels import CLEARANCE, CLEARED, TYPE_PREFIX
from ..numerics.arrays import Array
from ..numerics.polylines import outside_by
from ..option import Option
from ..project.feature_settings import OUTLINE, Feature
from ..query.terrain import Terrain
from .common.contract import Kind, Verdict, report_fault
from .common.course import Course, make_course
from .common.inspection import Inspection
from .common.outlines import make_axes, trace_rings
from .common.site import Site
from .common.works import Works

_FADE_TILES, _LEAST_WEIGHT = 0.12, 0.25
"""How far within its outline its type is measured, and the weight that it must have there."""


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    if feature["type"]:
        site.world.area_type(feature)  # which refuses a type that no area can have
    line = np.concatenate(trace_rings(feature.line, 2 * site.cell))
    ground = site.read_ground(line)
    return make_course(feature, line, z=ground, ground=ground, reach=CLEARANCE)


def grade(course: Course, works: Works) -> None:
    if not course.feature["scatter"]:
        works.clear_scatter(outside_by(works.x, works.y, course.feature.line, CLEARANCE))


def _probe_within(course: Course, tiles: Inspection, depth: float) -> Array:
    """Return places on the map that lie so many metres within the outline, or else its deepest."""
    world, outline = tiles.world, course.feature.line
    x, y = make_axes(outline, 2 * world.settings.tile_size / world.settings.resolution)
    within, places = -outside_by(x, y, outline, 2 * depth), x + 1j * y[:, None]
    width, height = np.multiply(world.extent, world.settings.tile_size)
    on_map = (x >= 0) & (x <= width) & ((y <= 0) & (y >= -height))[:, None]
    return places[on_map & (within > max(min(depth, 0.8 * within.max()), 0))]


def _report_worst(
    course: Course, places: Array, fails: Array, fault: str, remedy: str
) -> Verdict | None:
    if not fails.any():
        return None
    probes = make_course(course.feature, places[fails], z=course["z"].mean())
    return report_fault(probes, len(probes.line) // 2, fault, remedy, True)


def check_cleared(course: Course, tiles: Inspection) -> Verdict | None:
    """Check that every tile within an outline was told to keep its scatter off."""
    cell = tiles.world.settings.tile_size / tiles.world.settings.resolution
    places = _probe_within(course, tiles, cell)
    grows = tiles.read_layer(CLEARED, places) < CLEARANCE - cell
    return _report_worst(course, places, grows, "It is not cleared", "Click Generate from Maps")


def check_layers(course: Course, tiles: Inspection) -> Verdict | None:
    world, feature = tiles.world, course.feature
    if feature["type"] and not world.direct:
        name = world.types[world.area_type(feature)].name
        places = _probe_within(course, tiles, _FADE_TILES * world.settings.tile_size)
        is_other = tiles.read_layer(TYPE_PREFIX + name, places) < _LEAST_WEIGHT
        remedy = "Make it larger, or move the area that lies over it"
        if broken := _report_worst(course, places, is_other, f"It is not {name}", remedy):
            return broken
    return None if feature["scatter"] else check_cleared(course, tiles)


def check(course: Course, terrain: Terrain) -> Verdict:
    type_name, is_bare = course.feature["type"], not course.feature["scatter"]
    effects = [f"is {type_name}"] * bool(type_name) + ["has no scatter"] * is_bare
    return Verdict("area", True, f"It {' and '.join(effects) or 'changes nothing. Give it a type'}")


KIND = Kind(
    name="area",
    label="Area",
    icon="MOD_MASK",
    hint="Click or drag round an area, to change its type or clear its scatter",
    promise="is of its `type`, and bare if it has no `scatter`",
    shape=OUTLINE,
    options=(
        Option("type", str, "", "The terrain type within it, if another", label="Type"),
        Option("scatter", bool, True, "Whether anything is scattered on it", label="Scatter"),
    ),
    plan=plan,
    grade=grade,
    check=check,
    check_layers=check_layers,
    has_heights=False,
)
