"""Regenerate, Join and Split."""

from bpy.types import Context

from ..scene.join import join, split
from ..scene.outcome import Outcome
from ..scene.regenerate import regenerate
from ..scene.terrain import require_terrain, selected_objects
from .base import TerrainOperator, select_only, with_progress


class TILEGEN_OT_regenerate(TerrainOperator):
    bl_idname = "tilegen.regenerate"
    bl_label = "Regenerate"
    bl_description = "Give the selected tiles their next variant. No other tile changes"

    def run(self, context: Context) -> Outcome:
        return with_progress(context, regenerate(selected_objects(context)))


class TILEGEN_OT_join(TerrainOperator):
    bl_idname = "tilegen.join"
    bl_label = "Join"
    bl_description = "Weld the selected tiles, or all if none is selected, into one object"

    def run(self, context: Context) -> Outcome:
        outcome, objects = join(require_terrain(context), selected_objects(context))
        select_only(context, objects)
        return outcome


class TILEGEN_OT_split(TerrainOperator):
    bl_idname = "tilegen.split"
    bl_label = "Split"
    bl_description = "Turn joined tiles back into separate ones, keeping what was sculpted"

    def run(self, context: Context) -> Outcome:
        outcome, objects = split(require_terrain(context), selected_objects(context))
        select_only(context, objects)
        return outcome
