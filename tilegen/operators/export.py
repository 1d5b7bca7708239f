"""Export, and pinning its height range."""

import math

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event

from ..blender.actions.upkeep import require_closed_terrain
from ..blender.data.outcome import Outcome
from ..blender.export.export import export_terrain
from ..blender.project.panel_settings import read_panel, read_tool_settings, write_panel
from ..blender.terrain.joined import choose_keys
from ..blender.terrain.reader import TerrainReader
from ..errors import InputError
from ..project.export_settings import ExportSettings
from ..project.settings import check_setting
from ..steps import Steps
from .base import SelectionOperator, TerrainOperator, make_absolute


class TILEGEN_OT_export(SelectionOperator):
    bl_idname = "tilegen.export"
    bl_label = "Export"
    bl_description = "Write the selected tiles, or all if none is selected, for a game engine"
    bl_options = {"UNDO"}

    target: StringProperty(
        name="Target", description="If not the panel's", options={"SKIP_SAVE", "HIDDEN"}
    )
    directory: StringProperty(
        name="Folder",
        description="If not the panel's",
        subtype="DIR_PATH",
        options={"SKIP_SAVE", "HIDDEN"},
    )
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.directory or context.scene.tilegen.export.folder:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def work(self, context: Context) -> Steps[Outcome]:
        terrain, panel = require_closed_terrain(context), context.scene.tilegen.export
        values = dict(read_tool_settings(context.scene))
        if self.target:
            values["export.target"] = check_setting("export.target", self.target, "target")
        folder = self.directory or panel.folder
        if not folder or (folder.startswith("//") and not bpy.data.filepath):
            raise InputError("There is no folder to export to. Choose one, by its whole path.")
        path = make_absolute(folder)
        keys = choose_keys(terrain, self.selection(context))
        outcome = yield from export_terrain(
            terrain, keys, ExportSettings.from_keys(values), path, bpy.data.filepath
        )
        panel.folder = panel.folder or folder
        return outcome


class TILEGEN_OT_pin_range(TerrainOperator):
    bl_idname = "tilegen.pin_range"
    bl_label = "Pin Height Range"
    bl_description = (
        "Fix the height range, with room to spare, so that the numbers typed into the engine "
        "hold for later exports. Click again to let it follow the ground"
    )

    def run(self, context: Context) -> Outcome:
        values, keys = read_panel(context.scene), ("export.low", "export.high")
        if any(values.get(key) is not None for key in keys):
            write_panel(context.scene, {k: v for k, v in values.items() if k not in keys})
            return Outcome("The height range follows the ground")
        heights = TerrainReader(require_closed_terrain(context)).read_ground().heights
        least = float(np.nan_to_num(np.fmin.reduce(heights, None)))
        most = float(np.nan_to_num(np.fmax.reduce(heights, None)))
        room = (most - least) / 5 + 1
        low, high = math.floor(least - room), math.ceil(most + room)
        write_panel(context.scene, {**values, keys[0]: float(low), keys[1]: float(high)})
        return Outcome(f"The height range is pinned from {low} to {high} m")
