"""Blender properties made from options, whose values are kept elsewhere."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    IntVectorProperty,
    StringProperty,
)
from bpy.types import Context, PropertyGroup

from ..blender.data.transforms import get_unit
from ..blender.project.panel_settings import read_panel
from ..option import Option, as_typed
from ..project.climates import read_climates
from ..project.settings import TEXTURES
from .layout import title

_INT32_MAX, _UNIT_RANGE = 2**31 - 1, 1000
_SPELLINGS = {"gltf": "glTF", "fbx": "FBX", "obj": "OBJ", "hterrain": "HTerrain"}
_SHOWN_UNITS = ("", "m", "%")
PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def _text(value: str | None) -> str:
    return value or ""


def _pair(value: Any) -> list[int] | None:
    return list(value) if any(value) else None


def _absolute(path: str) -> str:
    # Blender does not remap // in strings when the file is saved elsewhere.
    return str(Path(bpy.path.abspath(path)).resolve()) if path else ""


def _list_climates(group: PropertyGroup, context: Context, typed: str) -> list[str]:
    return list(read_climates(read_panel(group.id_data)))


def describe_length(low: float, high: float) -> dict[str, Any]:
    """Return the keys of a property for metres. Blender shows it in the scene's units.

    Those may be any, so its hard limits are wide, and its setter must clamp it.
    """
    least = low / _UNIT_RANGE if low > 0 else low * _UNIT_RANGE
    limits = {"min": least, "max": high * _UNIT_RANGE}
    return limits | {"subtype": "DISTANCE", "step": 100, "precision": 4}


def declared_property(
    option: Option,
    read: Callable[[PropertyGroup], Any],
    write: Callable[[PropertyGroup, Any], None],
    is_path: bool = False,
) -> Any:
    """Return a Blender property for an option. It stores nothing, but calls `read` and `write`."""
    description = option.help if option.unit in _SHOWN_UNITS else f"{option.help} ({option.unit})"

    def define(kind: Any, shown: Any, stored: Any, **more: Any) -> Any:
        more.setdefault("options", set())
        if option.default is not None:
            more.setdefault("default", option.default)
        return kind(
            name=(option.label or title(option.key)) + " (°)" * (option.unit == "degrees"),
            description=description,
            get=lambda group: shown(read(group)),
            set=lambda group, value: write(group, stored(value)),
            **more,
        )

    if option.choices:
        items = [
            (choice, _SPELLINGS.get(choice, title(choice)), option.help)
            for choice in option.choices
        ]
        return define(EnumProperty, option.choices.index, option.choices.__getitem__, items=items)
    if option.kind is bool:
        return define(BoolProperty, bool, bool)
    if is_path:
        kind = "DIR_PATH" if option.key == TEXTURES else "FILE_PATH"
        return define(StringProperty, _text, _absolute, subtype=kind, options=PATH_OPTIONS)
    if option.key.endswith("climate"):  # a project may add its own, so they are no enum
        return define(StringProperty, _text, str, search=_list_climates, search_options=set())
    if option.kind is str:
        return define(StringProperty, _text, str)
    if option.kind is list:
        bounds = {"min": int(option.low), "max": int(option.high)}
        return define(IntVectorProperty, lambda pair: pair or (0, 0), _pair, size=2, **bounds)
    if option.kind is int:
        limits = {"min": int(option.low), "max": min(int(option.high), _INT32_MAX)}
        # A seed past the signed range shows as the negative one that gives the same land.
        return define(IntProperty, lambda n: n - 2**32 * (n > _INT32_MAX), int, **limits)
    if option.unit == "m":
        return define(
            FloatProperty,
            lambda metres: (metres or 0.0) / get_unit(),
            lambda length: min(max(as_typed(length * get_unit()), option.low), option.high),
            **describe_length(option.low, option.high),
        )
    return define(
        FloatProperty,
        lambda number: number or 0.0,
        as_typed,
        min=option.low,
        max=option.high,
        subtype="PERCENTAGE" if option.unit == "%" else "NONE",
        step=100 if option.unit in ("%", "degrees") else 1,
        precision=1 if option.unit == "%" else 2,
    )
