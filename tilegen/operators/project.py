"""Projects, presets and new maps."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from ..blender.actions.project_files import (
    load_project,
    save_paintable_maps,
    save_project,
    start_new_maps,
    start_unfiled_maps,
)
from ..blender.data.outcome import Outcome
from ..blender.project.keeping import discard_painting
from ..blender.project.map_editor import open_map
from ..blender.project.open_maps import save_open_maps
from ..blender.project.panel_settings import load_panel, read_panel, write_panel
from ..blender.terrain.finding import find_terrain
from ..blender.terrain.selection import find_member
from ..project.project_file import DEFAULT_PRESET, read_preset
from ..project.settings import OPTIONS, PATH_KEYS
from ..steps import Steps
from .base import FileOperator, TerrainOperator, make_file_property
from .painting import take_brush
from .stages import generate_anew


class TomlOperator(FileOperator):
    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})


def _offer_to_drop(path: Path, menu: Any, context: Context) -> None:
    menu.layout.operator_context = "EXEC_DEFAULT"
    button = menu.layout.operator("tilegen.load_project", text="Drop Them", icon="X")
    button.filepath, button.keep_overrides = str(path), False


class TILEGEN_OT_load_project(TomlOperator):
    bl_idname = "tilegen.load_project"
    bl_label = "Load Project"
    bl_description = "Take the maps and settings from a project file (.toml)"

    filepath: make_file_property("The project file")
    keep_overrides: BoolProperty(
        name="Keep Overrides",
        description="If it is the same world, keep the overrides and types that the file lacks",
        default=True,
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> Outcome:
        outcome = load_project(context.scene, path := self.path(), self.keep_overrides)
        if outcome.warnings and self.audience.present:
            title = f"Kept overrides that {path.name} does not have"
            context.window_manager.popup_menu(partial(_offer_to_drop, path), title=title)
        return outcome


class TILEGEN_OT_save_project(TomlOperator):
    bl_idname = "tilegen.save_project"
    bl_label = "Save Project"
    bl_description = (
        "Write the settings, overrides and single tiles' variants to a project file. "
        "Hand edits and other patches stay in the .blend alone"
    )

    filepath: make_file_property("The project file to write", "world.toml")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def run(self, context: Context) -> Outcome:
        return save_project(context.scene, find_terrain(context, read_only=True), self.path())


class TILEGEN_OT_new_maps(TomlOperator):
    bl_idname = "tilegen.new_maps"
    bl_label = "New Maps in a Folder"
    bl_description = "Write three matching maps of a level plain, and a project file for them"

    filepath: make_file_property("The project file to write; the maps go beside it", "world.toml")
    columns: IntProperty(name="Columns", description="Tiles from west to east", default=16, min=1)
    rows: IntProperty(name="Rows", description="Tiles from north to south", default=16, min=1)

    def run(self, context: Context) -> Outcome:
        return start_new_maps(context.scene, self.path(), self.columns, self.rows)


class TILEGEN_OT_start_maps(TerrainOperator):
    bl_idname = "tilegen.start_maps"
    bl_label = "New Maps"
    bl_description = "Start from an open sea or a level plain, and paint on it"
    bl_options = {"UNDO"}

    ground: EnumProperty(
        name="Ground",
        description="What the maps begin as",
        items=[("SEA", "Sea", "Open sea, for islands"), ("PLAIN", "Plain", "A level plain")],
    )
    columns: IntProperty(name="Columns", description="Tiles from west to east", default=16, min=1)
    rows: IntProperty(name="Rows", description="Tiles from north to south", default=16, min=1)

    def invoke(self, context: Context, event: Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Create")

    def draw(self, context: Context) -> None:
        self.layout.row().prop(self, "ground", expand=True)
        row = self.layout.row(align=True)
        row.prop(self, "columns")
        row.prop(self, "rows")
        if find_member(context.scene):
            self.layout.label(text="This replaces the active terrain", icon="ERROR")

    def work(self, context: Context) -> Steps[Outcome]:
        take_brush(context)  # now, while the context is still the viewport's
        start_unfiled_maps(context.scene, self.columns, self.rows, self.ground == "SEA")
        outcome = yield from generate_anew(context, self.audience)
        return replace(outcome, message="Choose a type, and drag over the map to paint it")


class TILEGEN_OT_save_maps(TomlOperator):
    bl_idname = "tilegen.save_maps"
    bl_label = "Save as Paintable Maps"
    bl_description = (
        "Write the maps as they are read, one pixel a tile, and a project that uses them"
    )

    filepath: make_file_property("The project file to write; the maps go beside it", "world.toml")

    def run(self, context: Context) -> Outcome:
        return save_paintable_maps(context.scene, self.path())


class TILEGEN_OT_save_painting(TerrainOperator):
    bl_idname = "tilegen.save_painting"
    bl_label = "Save Maps"
    bl_description = "Write every map that has unsaved changes. The old files are kept as .bak"
    bl_options = {"UNDO"}
    needs_object_mode = False

    def run(self, context: Context) -> Outcome:
        return save_open_maps(context.scene)


class TILEGEN_OT_discard_painting(TerrainOperator):
    bl_idname = "tilegen.discard_painting"
    bl_label = "Discard"
    bl_description = "Drop the unsaved changes of the maps, and use their files again"
    bl_options = {"UNDO", "INTERNAL"}
    needs_object_mode = False

    def invoke(self, context: Context, event: Event) -> set[str]:
        title = "Discard the unsaved painting?"
        return context.window_manager.invoke_confirm(self, event, title=title)

    def run(self, context: Context) -> Outcome:
        discard_painting(read_panel(context.scene))
        return Outcome("The maps are their files again. Click Update from Maps")


class TILEGEN_OT_load_preset(TerrainOperator):
    bl_idname = "tilegen.load_preset"
    bl_label = "Load Preset"
    bl_description = "Take the maps and settings from this example world"
    bl_options = {"UNDO"}
    needs_object_mode = False

    name: StringProperty(name="Name", description="The preset", default=DEFAULT_PRESET)
    generate: BoolProperty(name="Generate", description="Build it too", options={"SKIP_SAVE"})

    def work(self, context: Context) -> Steps[Outcome]:
        load_panel(context.scene, read_preset(self.name))
        if self.generate:
            return (yield from generate_anew(context, self.audience))
        return Outcome(f"Loaded {self.name}. Click Generate from Maps to build it")


class TILEGEN_OT_choose_file(FileOperator):
    bl_idname = "tilegen.choose_file"
    bl_label = "Choose File"
    bl_description = "Choose a map, the dictionary or the texture"
    bl_options = {"UNDO", "INTERNAL"}

    filepath: StringProperty(
        name="File", description="The file to read", subtype="FILE_PATH", options={"SKIP_SAVE"}
    )
    key: EnumProperty(
        name="Setting",
        description="The setting that names the file",
        items=[(key, OPTIONS[key].label, "") for key in PATH_KEYS],
        options={"HIDDEN"},
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        path = read_panel(context.scene).get(properties.key, "")
        return f"{OPTIONS[properties.key].help}.\n{path or 'Click to choose one'}"

    def invoke(self, context: Context, event: Event) -> set[str]:
        path = Path(read_panel(context.scene).get(self.key, ""))
        self.filepath = str(path) if path.is_absolute() else ""
        return super().invoke(context, event)

    def run(self, context: Context) -> Outcome:
        write_panel(context.scene, {**read_panel(context.scene), self.key: str(self.path())})
        return Outcome(f"Chose {self.path().name}")


class TILEGEN_OT_edit_map(TerrainOperator):
    bl_idname = "tilegen.edit_map"
    bl_label = "Edit Map"
    bl_description = "Open this map beside the viewport. What you paint or type is used unsaved"
    bl_options = {"UNDO", "INTERNAL"}

    map: EnumProperty(
        name="Map",
        description="Which of the three",
        items=[(name.upper(), name, "") for name in ("Height", "Dispersion", "Terrain")],
    )

    def run(self, context: Context) -> Outcome:
        return open_map(context, f"maps.{self.map.lower()}")
