"""What a curve object stores to be a feature."""

from typing import Any

from bpy.types import Object

from ...numerics.arrays import Array
from . import journal

FEATURE = "tilegen_feature"
"""The property that holds a curve's `kind`, that kind's keys, `heights` and its `terrain`'s id.
A curve that tilegen made from a project also has the keys of `curves/making.py`."""
HEIGHTS = ("ground", "fixed", "by_weight")
"""Which points have a height of their own: none, all, or those whose Weight is 1."""


def is_feature(obj: Object | None) -> bool:
    return obj is not None and hasattr(obj.get(FEATURE), "to_dict")


def read_keys(obj: Object | None) -> dict[str, Any]:
    return dict(obj[FEATURE].to_dict()) if obj and is_feature(obj) else {}


def mark_fixed_points(heights: str | None, weights: Array) -> Array:
    """Return a mask of the points whose heights count, given the curve's `heights` key."""
    return (heights == "fixed") | (heights == "by_weight") & (weights > 0.999)


def set_keys(obj: Object, **values: Any) -> None:
    """Change some of the curve's keys, through the journal. A value of None removes one."""
    before = read_keys(obj)
    keys = {key: value for key, value in (before | values).items() if value is not None}
    if keys != before:
        journal.set_property(obj, FEATURE, keys)
