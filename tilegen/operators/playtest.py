"""Impacts, walkability and profiles."""

from typing import Any

import numpy as np
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from ..blender.actions.upkeep import require_closed_terrain
from ..blender.data.outcome import Outcome
from ..blender.playtest.impact import apply_hit
from ..blender.playtest.picking import create_footing, find_start, pick_ground, read_wanted_start
from ..blender.playtest.profiles import add_strip, cut_across, save_profile
from ..blender.project.panel_settings import read_tool_settings
from ..blender.promises.field import read_field
from ..blender.terrain.finding import find_terrain, require_terrain
from ..blender.terrain.reader import TerrainReader
from ..errors import InputError
from ..numerics.arrays import transformed
from ..playtest.drive import Strike
from ..playtest.walking import FLOODED, REACHED, STEEP, walk
from ..project.playtest_settings import PlaytestSettings
from ..query.profile import PROFILE_OPTIONS, midpoint_profile
from ..steps import Steps
from ..viewport import walkability
from ..viewport.screen import mouse_ray
from .base import FileOperator, TerrainOperator, make_file_property


def _settings(context: Context) -> PlaytestSettings:
    return PlaytestSettings.from_keys(read_tool_settings(context.scene))


class TILEGEN_OT_impact(TerrainOperator):
    bl_idname = "tilegen.impact"
    bl_label = "Impact"
    bl_description = "Push the ground in, as a projectile would"

    point: FloatVectorProperty(name="Point", description="Where it hits", subtype="TRANSLATION")
    direction: FloatVectorProperty(
        name="Direction", description="Which way it flies", subtype="XYZ", default=(0, 0, -1)
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if context.region_data and (terrain := find_terrain(context, read_only=True)):
            origin, way = mouse_ray(context.region, event)
            if (point := pick_ground(terrain, origin, way)) is None:
                return {"CANCELLED"}
            self.point, self.direction = point, way
        return self.execute(context)

    def work(self, context: Context) -> Steps[Outcome]:
        has_point = self.properties.is_property_set("point")
        point = self.point if has_point else context.scene.cursor.location
        strike = Strike(np.array(point), np.array(self.direction))
        return apply_hit(require_terrain(context), strike, _settings(context))


class TILEGEN_OT_walkability(TerrainOperator):
    bl_idname = "tilegen.walkability"
    bl_label = "Show Walkability"
    bl_description = "Show what is too steep, and what can be reached on foot from the 3D cursor"
    bl_options = {"UNDO"}

    show: BoolProperty(
        name="Show", description="Or else hide it", default=True, options={"SKIP_SAVE"}
    )

    def work(self, context: Context) -> Steps[Outcome]:
        if not self.show:
            walkability.hide()
            return Outcome("Walkability is hidden")
        terrain, limit = require_closed_terrain(context), _settings(context).slope
        reader = TerrainReader(terrain)
        if not reader.read_pieces(reader.holders):
            raise InputError("No tile is in its place. Click Generate from Maps first.")
        start = find_start(terrain, create_footing(terrain, reader.read_metric_ground()))
        own = transformed(np.linalg.pinv(terrain.metric_frame), start)
        tiles = yield from walk(read_field(reader), reader.holders, own, terrain.metric_frame)
        walkability.show(tiles, limit)
        areas = np.sum([tile.areas for tile in tiles], axis=0)
        shares = areas / max(areas.sum() - areas[FLOODED], 1e-30)
        warnings = []
        if (start[:2] != read_wanted_start(terrain)[:2]).any():
            warnings = ["The 3D cursor is not on the terrain, so the walk starts near its middle"]
        elif not areas[REACHED]:
            warnings = [
                "The 3D cursor is on steep or flooded ground. Move it with Shift+right-click"
            ]
        return Outcome(
            f"{shares[REACHED]:.0%} of the land can be reached, {shares[STEEP]:.0%} is too steep",
            warnings,
        )


def _profile_property(key: str) -> Any:
    """Return a Blender property for one of the `PROFILE_OPTIONS`."""
    option = PROFILE_OPTIONS[key]
    named = {"name": key.title(), "description": option.help, "default": option.default}
    if option.kind is bool:
        return BoolProperty(**named)
    if option.kind is int:
        return IntProperty(**named, min=int(option.low), max=min(int(option.high), 2**31 - 1))
    return FloatProperty(
        **named, min=option.low, max=option.high, unit="LENGTH" if option.unit else "NONE"
    )


class TILEGEN_OT_add_profile(TerrainOperator):
    bl_idname = "tilegen.add_profile"
    bl_label = "Midpoint Profile"
    bl_description = "Add a side view of new ground, made by midpoint displacement"

    __annotations__ = {key: _profile_property(key) for key in PROFILE_OPTIONS}

    def run(self, context: Context) -> Outcome:
        profile = midpoint_profile(*(getattr(self, key) for key in PROFILE_OPTIONS))
        return add_strip(context, profile)


class TILEGEN_OT_cut_profile(TerrainOperator):
    bl_idname = "tilegen.cut_profile"
    bl_label = "Cut Profile"
    bl_description = "Add a side view of the terrain along a line through the 3D cursor"

    angle: FloatProperty(name="Angle", description="From east towards north", subtype="ANGLE")

    def run(self, context: Context) -> Outcome:
        ground = TerrainReader(require_closed_terrain(context)).read_ground()
        cursor = np.array(context.scene.cursor.location)
        return add_strip(context, cut_across(ground, cursor, self.angle))


class TILEGEN_OT_save_profile(FileOperator):
    bl_idname = "tilegen.save_profile"
    bl_label = "Save Profile"
    bl_description = "Save the selected profile's points as JSON"
    needs_object_mode = True

    filepath: make_file_property("The JSON to write", "profile.json")
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def run(self, context: Context) -> Outcome:
        return save_profile(context.view_layer.objects.active, self.path())
