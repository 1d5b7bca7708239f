"""Blender properties for the settings of tools, such as `scene.tilegen.erosion`."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from bpy.props import StringProperty
from bpy.types import PropertyGroup

from ..blender.project.panel_settings import read_panel, write_panel
from ..blender.terrain.instancer import apply_view_settings
from ..project.erosion_settings import EROSION_OPTIONS, PARAMETERS, ErosionSettings, with_changes
from ..project.export_settings import EXPORT_OPTIONS
from ..project.playtest_settings import PLAYTEST_OPTIONS
from ..project.settings import SCATTER_OPTIONS, TOOL_OPTIONS
from .declared import PATH_OPTIONS, declared_property


def _get(key: str, group: PropertyGroup) -> Any:
    values = read_panel(group.id_data)
    if key in PARAMETERS:
        return getattr(ErosionSettings.from_keys(values), PARAMETERS[key])
    return values.get(key, TOOL_OPTIONS[key].default)


def _set(key: str, group: PropertyGroup, value: Any) -> None:
    write_panel(group.id_data, with_changes(read_panel(group.id_data), {key: value}))
    if key in SCATTER_OPTIONS:
        apply_view_settings({key: value})


def tool_properties(keys: Iterable[str]) -> dict[str, Any]:
    """Return Blender properties for these tool settings, named without their table's prefix."""
    return {
        key.partition(".")[2]: declared_property(
            TOOL_OPTIONS[key], partial(_get, key), partial(_set, key)
        )
        for key in keys
    }


class TILEGEN_PG_erosion(PropertyGroup):
    __annotations__ = tool_properties(EROSION_OPTIONS)


class TILEGEN_PG_export(PropertyGroup):
    folder: StringProperty(
        name="Folder", description="Where Export writes", subtype="DIR_PATH", options=PATH_OPTIONS
    )


TILEGEN_PG_export.__annotations__.update(tool_properties(EXPORT_OPTIONS))


class TILEGEN_PG_playtest(PropertyGroup):
    __annotations__ = tool_properties(PLAYTEST_OPTIONS)
