"""The menu of presets, with a picture of each."""

from bpy.types import Context, Menu

from ..blender.terrain.selection import find_member
from ..project.presets import PRESETS
from ..project.project_file import preset_names
from ..viewport.icons import ensure_file_icon
from .layout import title

THUMBNAIL = "thumbnail.jpg"


class TILEGEN_MT_presets(Menu):
    bl_label = "Presets"
    bl_description = "Example worlds to start from"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        names, row = preset_names(), self.layout.row()
        for column, own in ((row.column(), names[start::4]) for start in range(4)):
            for name in own:
                column.template_icon(ensure_file_icon(PRESETS / name / THUMBNAIL), scale=6)
                button = column.operator("tilegen.load_preset", text=title(name))
                # A terrain that stands may be meant to stay, beside the new one.
                button.name, button.generate = name, find_member(context.scene) is None
                column.separator(type="SPACE")
