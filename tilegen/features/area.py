"""An area: an outline that sets the terrain type (in `land/blend/drawn_land.py`), or is bare."""

from collections.abc import Sequence

from ..look.channels import CLEARANCE
from ..numerics.polylines import along, closed, divisions, outside_by
from ..option import Option
from ..project.feature_settings import OUTLINE, Feature
from ..query.terrain import Terrain
from .contract import Kind, Verdict
from .course import Course, make_course
from .site import Site
from .works import Works


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    if feature["type"]:
        site.world.area_type(feature)  # which refuses a type that no area can have
    line = along(ring := closed(feature.line), divisions(ring, 2 * site.cell))
    ground = site.read_ground(line)
    return make_course(feature, line, z=ground, ground=ground, reach=CLEARANCE)


def grade(course: Course, works: Works) -> None:
    if not course.feature["scatter"]:
        works.clear_scatter(outside_by(works.x, works.y, course.feature.line, CLEARANCE))


def check(course: Course, terrain: Terrain) -> Verdict:
    type_name, is_bare = course.feature["type"], not course.feature["scatter"]
    effects = [f"is {type_name}"] * bool(type_name) + ["has no scatter"] * is_bare
    return Verdict("area", True, f"It {' and '.join(effects) or 'changes nothing. Give it a type'}")


KIND = Kind(
    name="area",
    label="Area",
    icon="MOD_MASK",
    hint="Click or drag round an area, to change its type or clear its scatter",
    promise="",
    shape=OUTLINE,
    options=(
        Option("type", str, "", "The terrain type within it, if another", label="Type"),
        Option("scatter", bool, True, "Whether anything is scattered on it", label="Scatter"),
    ),
    plan=plan,
    grade=grade,
    check=check,
    has_heights=False,
)
