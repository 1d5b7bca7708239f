"""Erode, and taking it back."""

from bpy.props import IntProperty
from bpy.types import Context

from ..blender.actions.erode import erode
from ..blender.data.outcome import Outcome
from ..blender.erosion.recording import remove_replay
from ..blender.erosion.sediment import remove_erosion
from ..blender.project.panel_settings import read_tool_settings
from ..blender.terrain.finding import require_terrain
from ..project.erosion_settings import MAX_STEPS, STEPS
from ..steps import Steps
from .base import SelectionOperator, TerrainOperator


class TILEGEN_OT_erode(SelectionOperator):
    bl_idname = "tilegen.erode"
    bl_label = "Erode"
    bl_description = (
        "Let rain, mud and rockfall work on the selected tiles, or on all if none is selected. "
        "Enter stops and keeps the result so far; Esc takes it back"
    )
    can_stop_early = True

    steps: IntProperty(
        name="Steps",
        description="How long to run, if not as long as the panel says",
        min=0,
        max=MAX_STEPS,
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def work(self, context: Context) -> Steps[Outcome]:
        own = {STEPS.key: self.steps} if self.properties.is_property_set("steps") else {}
        settings = {**read_tool_settings(context.scene), **own}
        return erode(require_terrain(context), self.selection(context), settings, self.audience)


class TILEGEN_OT_remove_erosion(SelectionOperator):
    bl_idname = "tilegen.remove_erosion"
    bl_label = "Remove Erosion"
    bl_description = (
        "Take the erosion off the selected tiles, or off all if none is selected. Hand edits stay"
    )

    def run(self, context: Context) -> Outcome:
        return remove_erosion(require_terrain(context), self.selection(context))


class TILEGEN_OT_remove_recording(TerrainOperator):
    bl_idname = "tilegen.remove_recording"
    bl_label = "Remove Recording"
    bl_description = "Drop the animation, which makes the file smaller. The erosion stays"

    def run(self, context: Context) -> Outcome:
        return remove_replay(require_terrain(context))
