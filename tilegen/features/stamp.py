"""A stamp: a height picture on the land. `land/blend/stamping.py` raises it before carving."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..land.blend.stamping import place_stamp
from ..option import Option
from ..project.feature_settings import PICTURE, TWO_POINTS, Feature, metres_option
from ..query.terrain import Terrain
from .common.contract import Kind, Relief, Verdict, measure_ground, report_fault
from .common.course import Course, make_course
from .common.site import Site

_TURNS, _POINTS = 9, 400
_LEAST_SHARE = 0.5
"""Of its height, that must show in the finished ground."""


def plan(feature: Feature, site: Site, earlier: Sequence[Course], kept: Course | None) -> Course:
    """Return a spiral from its middle to its rim, with the "lift" that the picture asks for."""
    if site.world.direct:
        raise InputError(
            f'Feature "{feature.name}": a direct terrain is its height map, and takes no stamp. '
            "Switch maps.direct off."
        )
    stamp, outwards = place_stamp(site.world, feature), np.sqrt(np.linspace(0, 1, _POINTS))
    turn = outwards * np.exp(2j * np.pi * _TURNS * outwards)
    line = stamp.middle + turn.real * stamp.east + turn.imag * stamp.north
    ground, lift = site.read_ground(line), stamp.height * stamp.sample(stamp.picture.values, line)
    return make_course(feature, line, z=ground, ground=ground, lift=lift, reach=site.cell)


def check(course: Course, terrain: Terrain) -> Verdict:
    """Fit the ground as a share of the picture on a sloping plane."""
    ground = measure_ground(terrain, course.line)
    offsets, lift = (
        each[np.isfinite(ground)] for each in (course.line - course.line[0], course["lift"])
    )
    if len(lift) < _POINTS / 3 or not np.ptp(lift):
        return Verdict("stamp", True, "Too little of it is here to be measured")
    terms = np.column_stack([lift, offsets.real, offsets.imag, np.ones_like(lift)])
    share = np.linalg.lstsq(terms, ground[np.isfinite(ground)], rcond=None)[0][0]
    if share < _LEAST_SHARE:
        remedy = "Make it higher or larger, or move it to plainer ground"
        return report_fault(course, 0, "The land's own shape hides it", remedy, True)
    return Verdict("stamp", True, f"It shows at {share:.0%} of its height")


KIND = Kind(
    name="stamp",
    label="Stamp",
    icon="IMAGE_DATA",
    hint="Click the stamp's middle, and then its rim",
    promise="its `picture` shows in the ground, at half its `height` or more",
    shape=TWO_POINTS,
    options=(
        Option(
            PICTURE, str, "", "A height picture. Without one it is a round hill", label="Picture"
        ),
        metres_option(
            "height",
            60.0,
            "How far its top stands above its rim; less than 0 turns it upside down",
            -5000,
            5000,
        ),
    ),
    plan=plan,
    grade=lambda course, works: None,
    check=check,
    has_heights=False,
    estimate_relief=lambda feature: Relief(max(feature["height"], 0), abs(feature["height"])),
)
