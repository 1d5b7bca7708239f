"""A marker: a named place for the game, such as where the player starts."""

from collections.abc import Sequence

import numpy as np

from ...numerics.arrays import Array
from ...option import Option
from ...playtest.body import KERB, measure_depths
from ...playtest.field import PlayField
from ...project.feature_settings import ONE_POINT, Feature
from ..common.contract import PlayKind, Verdict
from ..common.course import Course, make_course
from ..common.site import Site
from .places import find_feet, make_path, report

_DRY_METRES = 0.05


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    """Return a line of one metre the way it faces, which a mirror image turns with it."""
    line = feature.line + np.array([0, np.exp(1j * np.radians(feature["heading"]))])
    ground = site.read_ground(feature.line)[0]
    return make_course(
        feature, line, z=np.nan_to_num(feature.heights[0], nan=ground), ground=ground, reach=0
    )


def _measure_water(field: PlayField, feet: Array) -> float:
    """Return the depth at the nearest vertex, less what a bridge or a cave lies from that."""
    (key,) = field.find_tiles(feet[None, :2] @ (1, 1j))
    piece = field.read_piece(key)
    assert piece
    nearest = np.linalg.norm(piece.opened.vertices - feet, axis=1).argmin()
    depth = measure_depths(piece.opened, field.world.sea)[nearest]
    return float(depth and depth + piece.opened.vertices[nearest, 2] - feet[2])


def _find_allowed_depth(field: PlayField, feet: Array) -> float:
    """A river's ice slopes, so the water at the nearest vertex may be higher than the feet."""
    if not field.world.is_frozen:
        return _DRY_METRES
    ground = field.read_ground(field.find_tiles(feet[None, :2] @ (1, 1j)))
    return KERB if feet[2] > ground.elevation(*feet) + 1e-3 else _DRY_METRES


def check(course: Course, field: PlayField) -> Verdict:
    (feet,) = find_feet(course.feature, field)
    if np.isnan(feet[2]):
        return report(course, "It has no ground", feet, "Move it onto the map")
    if _measure_water(field, feet) * field.scale[2] > _find_allowed_depth(field, feet):
        return report(course, "It is in water", feet, "Move it ashore")
    plates = field.read_plates(field.find_tiles(course.line))
    is_clear = field.cast(feet + field.rise(KERB), feet + field.rise(3 * KERB)) > 1
    if not (is_clear and plates.find(course.line[0], feet[2], field.side / 2)):
        return report(course, "One cannot stand", feet, "Move it to gentler ground, clear of items")
    return Verdict("marker", True, "One can stand there", path=make_path(feet[None]))


KIND = PlayKind(
    name="marker",
    label="Marker",
    icon="EMPTY_SINGLE_ARROW",
    hint="Click a place that the game is to know",
    promise="on dry ground that can be stood on",
    shape=ONE_POINT,
    options=(
        Option("start", bool, False, "Whether the player starts there", label="Start"),
        Option(
            "heading",
            float,
            90.0,
            "The way it faces, from east towards north. Rotating its curve adds to this",
            "degrees",
            -360,
            360,
            label="Heading",
        ),
    ),
    plan=plan,
    check=check,
)
