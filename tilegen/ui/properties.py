"""`scene.tilegen`: a Blender property for each setting, backed by the panel's settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ..blender.data.transforms import get_unit
from ..blender.project import pencil
from ..blender.project.panel_settings import read_panel, write_panel
from ..project.project_file import is_path
from ..project.settings import FIELD_NAMES, OPTIONS, SCATTER_OPTIONS
from . import watch
from .declared import declared_property
from .feature_properties import TILEGEN_PG_feature
from .look_panel import TILEGEN_PG_sky
from .tool_properties import (
    TILEGEN_PG_erosion,
    TILEGEN_PG_export,
    TILEGEN_PG_playtest,
    tool_properties,
)
from .type_properties import TILEGEN_PG_rule, TILEGEN_PG_type

_TILE_SIZE = "grid.tile_size"
_SEA_LEVEL = "grid.sea_level"


def _get(group: PropertyGroup, key: str) -> Any:
    from_file = watch.memory.status.tile_size if key == _TILE_SIZE else None
    if from_file and _get(group, "maps.scale"):
        return from_file
    return read_panel(group.id_data).get(key, from_file or OPTIONS[key].default)


def _shown(key: str, group: PropertyGroup) -> Any:
    """Return a setting, or the level of a painted sea if none is set."""
    value = _get(group, key)
    return watch.memory.status.sea_level if value is None and key == _SEA_LEVEL else value


def _set(key: str, group: PropertyGroup, value: Any) -> None:
    write_panel(group.id_data, {**read_panel(group.id_data), key: value})


def _property(key: str) -> Any:
    return declared_property(OPTIONS[key], partial(_shown, key), partial(_set, key), is_path(key))


def _switch(key: str, start: Callable[[PropertyGroup], Any]) -> Any:
    """Return a checkbox for an optional setting. `start` gives its value when switched on."""

    def switch(group: PropertyGroup, wanted: bool) -> None:
        if wanted != (_get(group, key) is not None):
            _set(key, group, start(group) if wanted else None)

    return BoolProperty(
        name=OPTIONS[key].label,
        description=OPTIONS[key].help,
        options=set(),
        get=lambda group: _get(group, key) is not None,
        set=switch,
    )


def _up_the_scale(share: float, group: PropertyGroup) -> float:
    """Return the height in metres of a grey from 0 (black) to 1 (white)."""
    return _get(group, "grid.height_offset") + share * _get(group, "grid.height_scale")


def _first_sea_level(group: PropertyGroup) -> float:
    painted = watch.memory.status.sea_level
    return _up_the_scale(0.1, group) if painted is None else painted


def _set_tile_size_from_file(group: PropertyGroup, wanted: bool) -> None:
    values = {key: value for key, value in read_panel(group.id_data).items() if key != _TILE_SIZE}
    write_panel(group.id_data, values if wanted else values | {_TILE_SIZE: _get(group, _TILE_SIZE)})


def _brush_level(group: PropertyGroup) -> float:
    return _up_the_scale(pencil.read_grey(bpy.context), group) / get_unit()


def _set_brush_level(group: PropertyGroup, level: float) -> None:
    grey = (level * get_unit() - _get(group, "grid.height_offset")) / max(
        _get(group, "grid.height_scale"), 1e-9
    )
    pencil.set_color(bpy.context, (min(max(round(255 * grey), 0), 255),) * 3)


class TILEGEN_PG_settings(PropertyGroup):
    has_sea_level: _switch(_SEA_LEVEL, _first_sea_level)
    has_snow_level: _switch("grid.snow_level", partial(_up_the_scale, 0.6))
    has_tiles: _switch("maps.tiles", lambda group: [24, 0])
    has_scale: _switch("maps.scale", lambda group: 1.0)
    has_no_data: _switch("maps.no_data", lambda group: 0.0)
    has_raw_size: _switch("maps.raw_size", lambda group: [513, 513])
    tile_size_from_file: BoolProperty(
        name="Tile Size from File",
        description="Let the cell size of elevation data decide the tile size",
        options=set(),
        get=lambda group: _TILE_SIZE not in read_panel(group.id_data),
        set=_set_tile_size_from_file,
    )
    live: BoolProperty(
        name="Live",
        description="Follow at once whenever a map, the dictionary or a feature's curve changes",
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
    erosion: PointerProperty(type=TILEGEN_PG_erosion, description="The settings of Erode")
    export: PointerProperty(type=TILEGEN_PG_export, description="The settings of Export")
    playtest: PointerProperty(type=TILEGEN_PG_playtest, description="Of walking and impacts")
    sky: PointerProperty(type=TILEGEN_PG_sky, description="The sun, haze and clouds")
    feature: PointerProperty(type=TILEGEN_PG_feature, description="The keys of the active curve")
    shown_type: StringProperty(name="Type", description="The terrain type on show", options=set())
    shown_rule: StringProperty(name="Rule", description="The scatter rule on show", options=set())
    rule: PointerProperty(type=TILEGEN_PG_rule, description="The keys of the scatter rule on show")
    type: PointerProperty(type=TILEGEN_PG_type, description="The keys of the terrain type on show")


TILEGEN_PG_settings.__annotations__.update(
    {FIELD_NAMES[key]: _property(key) for key in OPTIONS} | tool_properties(SCATTER_OPTIONS)
)
