"""`scene.tilegen.feature`: Blender properties for the keys of the active curve."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Object, PropertyGroup

from ..blender.curves.marking import KIND_OPTION, set_kind
from ..blender.curves.reading import SceneCurves, read_control_points
from ..blender.data.feature_curve import HEIGHTS, is_feature, read_keys, set_keys
from ..errors import InputError
from ..features import KINDS
from ..features.common.contract import DrawnKind
from ..option import Option
from ..project.feature_settings import PICTURE
from .declared import declared_property

_FIRST_VALUE = 4.0
"""Of an optional key, when its box is ticked. It suits metres and degrees alike."""
_HEIGHTS = Option(
    "heights",
    str,
    HEIGHTS[0],
    "Whether it follows the ground, or its points' own heights: all, or those whose Weight is 1",
    choices=HEIGHTS,
    label="Heights",
)


def get_active_curve() -> Object | None:
    """Return the active object if it is a feature that can be changed."""
    obj = bpy.context.view_layer.objects.active
    return obj if is_feature(obj) and not obj.library else None


def _get_key(option: Option, group: PropertyGroup) -> Any:
    keys = read_keys(get_active_curve())
    try:
        return option.check(keys.get(option.key), "")
    except InputError:  # it is unset, or a script set it wrongly, which the status says
        kind = KINDS.get(str(keys.get("kind")))
        return (kind.vary_defaults(keys) if kind else {}).get(option.key, option.default)


def _set_key(option: Option, group: PropertyGroup, value: Any) -> None:
    if (obj := get_active_curve()) and option is KIND_OPTION:
        set_kind(obj, value)
    elif obj:
        # As a float32, a limit can lie just beyond itself.
        value = min(max(value, option.low), option.high) if option.kind is float else value
        set_keys(obj, **{option.key: value})


def _make_property(option: Option) -> Any:
    accessors = partial(_get_key, option), partial(_set_key, option)
    return declared_property(option, *accessors, is_path=option.key == PICTURE)


def _set_is_given(option: Option, group: PropertyGroup, is_given: bool) -> None:
    """Add or remove an optional key. A level starts at the mean height of the curve's points."""
    if (obj := get_active_curve()) and is_given != (option.key in read_keys(obj)):
        heights = read_control_points(obj, SceneCurves.active(group.id_data).frame)[:, 2]
        mean = round(float(heights.sum()) / max(len(heights), 1), 1)
        start = mean if option.key == "level" else min(max(_FIRST_VALUE, option.low), option.high)
        set_keys(obj, **{option.key: start if is_given else None})


def _make_checkbox(option: Option) -> Any:
    """Return the property that says whether an optional key is given."""
    return BoolProperty(
        name=option.label,
        description=option.help,
        options=set(),
        get=lambda group: option.key in read_keys(get_active_curve()),
        set=lambda group, is_given: _set_is_given(option, group, is_given),
    )


def list_shown_options(kind: DrawnKind) -> list[Option]:
    """Return a kind's keys but for the tilt, which is that of the curve's points."""
    return [option for option in kind.options if option.key != "tilt"]


def _make_key_properties() -> Iterator[tuple[str, Any]]:
    """Yield KIND_KEY for each key of each kind, and has_KIND_KEY if the key is optional."""
    for kind in KINDS.values():
        for option in list_shown_options(kind):
            yield f"{kind.name}_{option.key}", _make_property(option)
            if option.default is None:
                yield f"has_{kind.name}_{option.key}", _make_checkbox(option)


class TILEGEN_PG_feature(PropertyGroup):
    kind: _make_property(KIND_OPTION)
    heights: _make_property(_HEIGHTS)


TILEGEN_PG_feature.__annotations__.update(_make_key_properties())
