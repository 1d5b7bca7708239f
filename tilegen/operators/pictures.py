"""Setting up a render, and saving a shaded map."""

import math

import numpy as np
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, StringProperty
from bpy.types import Context, Event

from ..blender.actions.upkeep import require_closed_terrain
from ..blender.data.outcome import Outcome
from ..blender.look.framing import get_view_heading
from ..blender.look.render import set_up_picture
from ..blender.playtest.eye_level import put_at_eye_level
from ..blender.terrain.reader import save_shaded_map
from .base import FileOperator, TerrainOperator, make_file_property


class TILEGEN_OT_set_up_render(TerrainOperator):
    bl_idname = "tilegen.set_up_render"
    bl_label = "Set Up Camera and Light"
    bl_description = "Add a camera that frames the terrain, a sun and a sky, ready to render"

    def run(self, context: Context) -> Outcome:
        return set_up_picture(require_closed_terrain(context))


class TILEGEN_OT_eye_level(TerrainOperator):
    bl_idname = "tilegen.eye_level"
    bl_label = "Eye Level"
    bl_description = "Put the camera 1.7 m above the ground at the 3D cursor, and look through it"

    place: FloatVectorProperty(
        name="Place",
        description="Its x and y in metres, in place of the 3D cursor",
        size=2,
        options={"SKIP_SAVE", "HIDDEN"},
    )
    heading: FloatProperty(
        name="Heading", description="From east towards north", subtype="ANGLE", default=math.pi / 2
    )
    pitch: FloatProperty(
        name="Pitch",
        description="Up from level",
        subtype="ANGLE",
        min=-math.pi / 2,
        max=math.pi / 2,
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not (context.area and context.area.type == "VIEW_3D"):
            return self.execute(context)
        view = context.space_data.region_3d
        if view.view_perspective != "CAMERA":  # or else the last heading stays
            self.heading = get_view_heading(context.space_data)
        if (result := self.execute(context)) == {"FINISHED"}:
            view.view_perspective = "CAMERA"
        return result

    def run(self, context: Context) -> Outcome:
        at = np.array(self.place) if self.properties.is_property_set("place") else None
        return put_at_eye_level(require_closed_terrain(context), at, self.heading, self.pitch)


class TILEGEN_OT_save_shaded_map(FileOperator):
    bl_idname = "tilegen.save_shaded_map"
    bl_label = "Save Shaded Map"
    bl_description = "Save a lit picture of the terrain from above, one pixel for each vertex"
    needs_object_mode = True

    filepath: make_file_property("The PNG to write", "shaded_map.png")
    filter_glob: StringProperty(default="*.png", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def run(self, context: Context) -> Outcome:
        path = self.path()
        save_shaded_map(require_closed_terrain(context), path)
        return Outcome(f"Wrote {path}")
