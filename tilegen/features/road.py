"""A road: a graded bed with cut and fill, bridges over water and gullies, and tunnels.

In its course, "z" is the surface's height and "tilt" its slope to the left. "bench" is the slope
that a trail's bed has besides. "span" marks the points that have no bed under them, and "bridge"
those and a few more at each end. "position" is each point's fractional index among the feature's
points.

The rest let it be laid again without the ground at hand. It is drawn to "wanted". "natural" is the
ground as other kinds leave it, and "slope" that ground's slope to the left. It must lie between
"low" and "high", and may "rise" so much to the next point. "wet" marks water, and "given" where
fixed heights overrule its limits. "alone" and "bank" are its height and tilt without other roads,
and "asked" sums up their demands.

One that passes under a hill has three more: "bored", where it may cut deeper to do so; "tunnel",
between its portals; and "hollow", those points and the few before each that have no bed.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..geometry.drawn import Traced
from ..look.coverings import BRIDGES, GRAVEL, MASONRY, ROADS, TUNNELS
from ..numerics.polylines import distances
from ..option import Option, choice_option
from ..project.feature_settings import (
    CLOSED,
    SMOOTH_LINE,
    Feature,
    close_line,
    metres_option,
    width_option,
)
from ..steps import Steps
from .common.contract import Kind, Relief
from .common.course import Course, select_kind
from .common.row_lines import ROW_MODELS
from .common.site import Site
from .common.works import QUAD_DIAGONAL
from .roads.adopting import lay_among
from .roads.alone import MOST_BRIDGED, lay_alone
from .roads.bed import grade
from .roads.checks import check
from .roads.design import SURFACES, TRAIL_BELOW, find_design
from .roads.line import EFFORTS, find_line, trace_drawn
from .roads.meetings import measure_undercut
from .roads.meshes import build_road_meshes
from .roads.network import join
from .roads.sides import list_sides
from .roads.tunnels import list_hollows

_TRAIL_DEFAULTS = {"width": 1.5, "max_grade": 35.0, "tunnels": False}
_CROWDED_METRES = 1
"""The drop to a leg beside it from which it is routed again."""
_SLIGHT = 2e-3
"""A shortfall under which it keeps its promise."""
_TUNNEL_COST, _LEAST_DETOUR = 3, 1.5
"""What a metre of tunnel costs more than one of road, and the detour from which one may pay."""


def _measure_shortfall(road: Course, others: Sequence[Course], cell: float) -> float:
    """Return the metres by which it is too steep and too crowded, and a little for its works."""
    road = lay_among(road, others, cell)
    z, lengths = road["z"], np.abs(np.diff(road.line))
    steep = np.abs(np.diff(z)) - find_design(road.feature).grade * lengths
    bridged = max(road["bridge"].mean() - MOST_BRIDGED, 0)
    crowded = measure_undercut(road, others, QUAD_DIAGONAL * cell + cell) - _CROWDED_METRES
    works = _SLIGHT / 2 * (bridged + road.get_column("tunnel").mean())
    return float(steep.clip(0).sum() + crowded.clip(0).sum() + works)


def _measure_cost(road: Course) -> float:
    """Return the metres of open road that would cost as much."""
    return float(np.abs(np.diff(road.line)) @ (1 + _TUNNEL_COST * road.get_column("tunnel")[1:]))


def plan(
    feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None
) -> Steps[Course]:
    """Find its line, and lay it as if there were no other road."""
    if kept and feature["route"] == "auto":
        return lay_alone(feature, site, earlier, Traced(kept.line, kept["position"]))
    if feature["route"] == "drawn":
        return lay_alone(feature, site, earlier, trace_drawn(feature, site.cell))
    tries, others = [], select_kind(earlier, "road")
    for attempt in range(len(EFFORTS)):
        road = lay_alone(
            feature, site, earlier, (yield from find_line(feature, site, earlier, attempt))
        )
        tries.append((_measure_shortfall(road, others, site.cell), attempt, road))
        if not tries[-1][0]:
            break
    shortfall, _, road = min(tries)
    straight = trace_drawn(feature, site.cell)
    is_long = _measure_cost(road) > _LEAST_DETOUR * distances(straight.line)[-1]
    if feature["tunnels"] and (shortfall or is_long):
        bored = lay_alone(feature, site, earlier, straight)
        is_sound = _measure_shortfall(bored, others, site.cell) < _SLIGHT
        is_better = shortfall >= _SLIGHT or _measure_cost(bored) < _measure_cost(road)
        if bored.get_column("tunnel").any() and is_sound and is_better:
            return bored
    return road


def _rank(feature: Feature) -> tuple[Any, ...]:
    """The greater road is laid first, and the lesser takes its surface. No name decides."""
    design, line = find_design(feature), close_line(feature).line
    surface, is_routed = list(SURFACES).index(design.surface_name), feature["route"] == "auto"
    return surface, design.grade, is_routed, line[0] != line[-1], -design.width, feature.points


def _vary_defaults(table: Mapping[str, Any]) -> Mapping[str, Any]:
    if table.get("surface") == "trail":
        return _TRAIL_DEFAULTS
    width = table.get("width")
    is_narrow = isinstance(width, int | float | tuple) and np.mean(width) < TRAIL_BELOW
    return {"tunnels": False} if is_narrow else {}


_OPTIONS = (
    width_option(6.0, 200, "Of its surface. For a trail, 1.5"),
    Option(
        "max_grade",
        float,
        12.0,
        "Its steepest rise. For a trail, 35",
        "%",
        0.5,
        100,
        label="Max Grade",
    ),
    choice_option(
        "route",
        "Whether it follows the line, or finds its own way between the points",
        ("drawn", "auto"),
        label="Route",
    ),
)
_ADDED_OPTIONS = (
    choice_option(
        "surface",
        f"Automatic is gravel, or a trail if it is under {TRAIL_BELOW} m wide",
        ("auto", "gravel", "asphalt", "cobbles", "trail"),
        label="Surface",
    ),
    choice_option("sides", "What stands along both of its sides", ("none", *ROW_MODELS), "Sides"),
    Option(
        "sides_object", str, "", "An object of yours to stand there instead", label="Sides Object"
    ),
    Option("material", str, "", "A material of yours for its surface", label="Material"),
    CLOSED,
    Option(
        "max_bank",
        float,
        None,
        "How far it leans into bends. Asphalt leans by 4",
        "degrees",
        0,
        45,
        label="Max Bank",
    ),
    Option(
        "tilt",
        float,
        0.0,
        "How far its left side is raised, in place of that",
        "degrees",
        -45,
        45,
        label="Tilt",
    ),
    Option(
        "max_cut",
        float,
        None,
        "Its deepest cutting. Else two widths, from 3 to 25",
        "m",
        0,
        1000,
        label="Max Cut",
    ),
    Option(
        "max_fill",
        float,
        None,
        "Its highest embankment. Else 1.3 widths, from 2 to 12",
        "m",
        0,
        1000,
        label="Max Fill",
    ),
    Option("bridges", bool, True, "Without them, it crosses water on a causeway", label="Bridges"),
    Option(
        "tunnels",
        bool,
        True,
        "Whether it goes under ground that it would cut too deep. A trail does not",
        label="Tunnels",
    ),
    metres_option("clearance", 1.0, "Beside its edge, that nothing scattered reaches into", 0, 200),
)

KIND = Kind(
    name="road",
    label="Road",
    icon="CURVE_PATH",
    hint="Click or drag on the ground, along the road",
    promise=(
        "on the ground but for its bridges and tunnels, within its limits of grade, cut and fill, "
        "and dry"
    ),
    shape=SMOOTH_LINE,
    options=(*_OPTIONS, *_ADDED_OPTIONS),
    added_keys=tuple(each.key for each in _ADDED_OPTIONS),
    vary_defaults=_vary_defaults,
    main_keys=5,
    plan=plan,
    join=join,
    grade=grade,
    check=check,
    build_meshes=build_road_meshes,
    coverings={ROADS: GRAVEL, BRIDGES: MASONRY, TUNNELS: MASONRY},
    meshes_depend_on=("river",),  # a bridge stands on a river's bed
    list_rows=list_sides,
    list_hollows=list_hollows,
    sees_works=True,
    estimate_relief=lambda feature: Relief(bed_width=feature.widths.max()),
    rank=_rank,
    is_routed=lambda keys: keys.get("route") == "auto",
)
