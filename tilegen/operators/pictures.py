"""Setting up a render, and saving a shaded map."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event

from ..scene.outcome import Outcome
from ..scene.picture import set_up_picture
from ..scene.survey import save_shaded_map
from ..scene.terrain import require_terrain
from .base import TerrainOperator


class TILEGEN_OT_set_up_render(TerrainOperator):
    bl_idname = "tilegen.set_up_render"
    bl_label = "Set Up Camera and Light"
    bl_description = "Add a camera that frames the terrain, a sun and a sky, ready to render"

    def run(self, context: Context) -> Outcome:
        return set_up_picture(require_terrain(context))


class TILEGEN_OT_save_shaded_map(TerrainOperator):
    bl_idname = "tilegen.save_shaded_map"
    bl_label = "Save Shaded Map"
    bl_description = "Save a lit picture of the terrain from above, one pixel for each vertex"
    bl_options = set()

    filepath: StringProperty(
        name="File", description="The PNG to write", subtype="FILE_PATH", default="shaded_map.png"
    )
    filter_glob: StringProperty(default="*.png", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> Outcome:
        path = Path(bpy.path.abspath(self.filepath))
        save_shaded_map(require_terrain(context), path)
        return Outcome(f"Wrote {path}")
