"""`scene.tilegen`: a Blender property for each setting, reading and writing the scene's draft."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ..maps.settings import FIELD_NAMES, OPTIONS, PATH_KEYS
from ..option import Option
from ..scene import pencil
from ..scene.draft import read_draft, write_draft
from .declared import declared_property
from .type_properties import TILEGEN_PG_type


def _get(group: PropertyGroup, key: str) -> Any:
    return read_draft(group.id_data).get(key, OPTIONS[key].default)


def _set(group: PropertyGroup, key: str, value: Any) -> None:
    write_draft(group.id_data, {**read_draft(group.id_data), key: value})


def _property(option: Option) -> Any:
    return declared_property(
        option,
        lambda group: _get(group, option.key),
        lambda group, value: _set(group, option.key, value),
        is_path=option.key in PATH_KEYS,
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


def _brush_level(group: PropertyGroup) -> float:
    grey = pencil.grey(bpy.context)
    return _get(group, "grid.height_offset") + grey * _get(group, "grid.height_scale")


def _set_brush_level(group: PropertyGroup, level: float) -> None:
    grey = (level - _get(group, "grid.height_offset")) / max(_get(group, "grid.height_scale"), 1e-9)
    pencil.set_color(bpy.context, (min(max(round(255 * grey), 0), 255),) * 3)


class TILEGEN_PG_settings(PropertyGroup):
    has_sea_level: _switch(OPTIONS["grid.sea_level"], 0.1)
    has_snow_level: _switch(OPTIONS["grid.snow_level"], 0.6)
    live: BoolProperty(
        name="Live",
        description="Update whenever a map or the dictionary is painted, changed or saved",
        options=set(),
    )
    paint_level: FloatProperty(
        name="Level",
        description="The level that the brush paints into the height map",
        subtype="DISTANCE",
        step=1000,
        options=set(),
        get=_brush_level,
        set=_set_brush_level,
    )
    shown_type: StringProperty(name="Type", description="The terrain type on show", options=set())
    type: PointerProperty(type=TILEGEN_PG_type, description="The keys of the terrain type on show")


TILEGEN_PG_settings.__annotations__.update(
    {FIELD_NAMES[key]: _property(option) for key, option in OPTIONS.items()}
)
