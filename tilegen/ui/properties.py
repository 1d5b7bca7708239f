"""`scene.tilegen`: a Blender property for each setting, reading and writing the scene's draft."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from ..maps.settings import FIELD_NAMES, OPTIONS
from ..option import Option
from ..scene.draft import read_draft, write_draft

_INT32_MAX = 2**31 - 1
_PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def _get(group: PropertyGroup, key: str) -> Any:
    return read_draft(group.id_data).get(key, OPTIONS[key].default)


def _set(group: PropertyGroup, key: str, value: Any) -> None:
    write_draft(group.id_data, {**read_draft(group.id_data), key: value})


def _absolute(path: str) -> str:
    # Blender does not remap // in strings when the file is saved elsewhere.
    return str(Path(bpy.path.abspath(path)).resolve()) if path else ""


def _as_typed(value: float) -> float:
    """0.1, not the float32 nearest to it, so that the panel and a project file agree."""
    return float(str(np.float32(value)))


def _property(option: Option) -> Any:
    key = option.key

    def define(kind: Any, shown: Any, stored: Any, **more: Any) -> Any:
        more.setdefault("options", set())
        if option.default is not None:
            more.setdefault("default", option.default)
        return kind(
            name=option.label,
            description=option.help,
            get=lambda group: shown(_get(group, key)),
            set=lambda group, value: _set(group, key, stored(value)),
            **more,
        )

    if option.choices:
        items = [(choice, choice.title(), option.help) for choice in option.choices]
        return define(EnumProperty, option.choices.index, option.choices.__getitem__, items=items)
    if option.kind is bool:
        return define(BoolProperty, bool, bool)
    if option.kind is str:
        return define(StringProperty, str, _absolute, subtype="FILE_PATH", options=_PATH_OPTIONS)
    if option.kind is int:
        limits = {"min": int(option.low), "max": min(int(option.high), _INT32_MAX)}
        # A seed past the signed range shows as the negative one that gives the same land.
        return define(IntProperty, lambda n: n - 2**32 * (n > _INT32_MAX), int, **limits)
    subtype = {"m": "DISTANCE", "%": "PERCENTAGE"}.get(option.unit, "NONE")
    return define(
        FloatProperty,
        lambda number: number or 0.0,
        _as_typed,
        min=option.low,
        max=option.high,
        subtype=subtype,
        step=100,
        precision=1 if option.unit == "%" else 4,
    )


def _switch(option: Option, share: float) -> Any:
    """For a height that may be left out. Switched on, it starts at a share of the height scale."""

    def switch(group: PropertyGroup, wanted: bool) -> None:
        if wanted != (_get(group, option.key) is not None):
            start = _get(group, "grid.height_offset") + share * _get(group, "grid.height_scale")
            _set(group, option.key, start if wanted else None)

    return BoolProperty(
        name=option.label,
        description=f"Whether the world has a {option.label.lower()}",
        options=set(),
        get=lambda group: _get(group, option.key) is not None,
        set=switch,
    )


class TILEGEN_PG_settings(PropertyGroup):
    has_sea_level: _switch(OPTIONS["grid.sea_level"], 0.1)
    has_snow_level: _switch(OPTIONS["grid.snow_level"], 0.6)


TILEGEN_PG_settings.__annotations__.update(
    {FIELD_NAMES[key]: _property(option) for key, option in OPTIONS.items()}
)
