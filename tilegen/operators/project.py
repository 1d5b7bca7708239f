"""Filling the panel from a project file or a preset."""

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event

from ..errors import InputError
from ..maps.project import DEFAULT_PRESET, read_preset, read_project
from ..scene.draft import write_draft
from ..scene.outcome import Outcome
from .base import TerrainOperator


class TILEGEN_OT_load_project(TerrainOperator):
    bl_idname = "tilegen.load_project"
    bl_label = "Load Project"
    bl_description = "Take the maps and settings from a project file (.toml)"
    bl_options = {"UNDO"}

    filepath: StringProperty(name="File", description="The project file", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> Outcome:
        if not self.filepath:
            raise InputError("No file was chosen. Give a project file as filepath.")
        path = Path(bpy.path.abspath(self.filepath))
        write_draft(context.scene, read_project(path))
        return Outcome(f"Loaded {path.name}. Click Generate from Maps to build it")


class TILEGEN_OT_load_preset(TerrainOperator):
    bl_idname = "tilegen.load_preset"
    bl_label = "Load Preset"
    bl_description = "Take the maps and settings from this example world"
    bl_options = {"UNDO"}

    name: StringProperty(name="Name", description="The preset", default=DEFAULT_PRESET)

    def run(self, context: Context) -> Outcome:
        write_draft(context.scene, read_preset(self.name))
        return Outcome(f"Loaded {self.name}. Click Generate from Maps to build it")
