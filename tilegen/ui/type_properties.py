"""`scene.tilegen.type` and `.rule`: Blender properties for the type and scatter rule on show."""

from functools import partial
from typing import Any

import numpy as np
from bpy.props import FloatVectorProperty
from bpy.types import PropertyGroup

from ..blender.project.panel_types import change_type, get_shown_rule, get_shown_type
from ..errors import InputError
from ..generators import GENERATORS
from ..option import Option
from ..project.colors import color_name
from ..project.dictionary import TYPE_OPTIONS
from ..project.project_file import TYPE_FILE_KEYS
from ..project.scatter_rules import RULE_OPTIONS
from . import watch
from .declared import declared_property

_COLOR_KEYS = ("color", "ground", "rock")
_OF_THE_RULE = "scatter.*."


def parameter_property(generator: str, key: str) -> str:
    """Return the name of the Blender property for a generator's parameter."""
    return f"{generator}__{key}"


def _get(key: str, option: Option, group: PropertyGroup) -> Any:
    kind = get_shown_type(group.id_data)
    if key in ("rivers", "valley_spacing"):  # if they are unset, what they come to
        return getattr(kind, key)
    table = kind.parameters if key.startswith("parameters.") else kind.table
    if key.startswith(_OF_THE_RULE):
        table = kind.table["scatter"].get(get_shown_rule(group.id_data), {})
    return table.get(option.key, option.default)


def _set(key: str, group: PropertyGroup, value: Any) -> None:
    key = key.replace(_OF_THE_RULE, f"scatter.{get_shown_rule(group.id_data)}.")
    try:
        change_type(group.id_data, get_shown_type(group.id_data).name, key, value)
    except InputError as error:  # a property cannot report
        watch.memory.status.error = str(error)


def _color(option: Option) -> Any:
    def set_color(group: PropertyGroup, value: tuple[float, ...]) -> None:
        _set(option.key, group, color_name(tuple(round(255 * each) for each in value)))

    return FloatVectorProperty(
        name={"color": "In the Map"}.get(option.key, option.key.title()),
        description=option.help,
        subtype="COLOR_GAMMA",
        min=0,
        max=1,
        options=set(),
        get=lambda group: np.array(getattr(get_shown_type(group.id_data), option.key)) / 255,
        set=set_color,
    )


def _property(key: str, option: Option) -> Any:
    if key in _COLOR_KEYS:
        return _color(option)
    accessors = partial(_get, key, option), partial(_set, key)
    return declared_property(option, *accessors, is_path=option.key in TYPE_FILE_KEYS)


class TILEGEN_PG_type(PropertyGroup):
    __annotations__ = {key: _property(key, option) for key, option in TYPE_OPTIONS.items()} | {
        parameter_property(generator.name, each.key): _property(f"parameters.{each.key}", each)
        for generator in GENERATORS.values()
        for each in generator.options
    }


class TILEGEN_PG_rule(PropertyGroup):
    __annotations__ = {
        key: _property(_OF_THE_RULE + key, option) for key, option in RULE_OPTIONS.items()
    }
