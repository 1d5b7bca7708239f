"""A line of sight between two walkers' eyes, which must be clear or must not."""

import numpy as np

from ...option import Option
from ...playtest.body import EYE_HEIGHT
from ...playtest.field import PlayField
from ...project.feature_settings import TWO_POINTS
from ..common.contract import PlayKind, Verdict
from ..common.course import Course
from .places import find_feet, make_path, plan, report


def check(course: Course, field: PlayField) -> Verdict:
    eyes = find_feet(course.feature, field) + field.rise(EYE_HEIGHT)
    if (is_off := np.isnan(eyes[:, 2])).any():
        return report(course, "It has no ground", eyes[is_off.argmax()], "Move it onto the map")
    share = field.cast(*eyes)
    seen = np.array([eyes[0], eyes[0] + min(share, 1) * (eyes[1] - eyes[0])])
    if (is_clear := share > 1) == course.feature["visible"]:
        text = "The view is clear" if is_clear else "The view is blocked"
        return Verdict("sight", True, text, path=make_path(seen))
    if is_clear:
        remedy = "Raise the ground between them, or put something there"
        return report(course, "Nothing blocks the view", seen.mean(axis=0), remedy, seen)
    return report(course, "The view is blocked", seen[1], "Lower or clear what is there", seen)


KIND = PlayKind(
    name="sight",
    label="Sight",
    icon="HIDE_OFF",
    hint="Click where one stands, and then where the other does",
    promise="its two points are `visible` from one another at eye level, or are not",
    shape=TWO_POINTS,
    options=(
        Option(
            "visible", bool, True, "Whether the view must be clear, or blocked", label="Visible"
        ),
    ),
    plan=plan,
    check=check,
)
