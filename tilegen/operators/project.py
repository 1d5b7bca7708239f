"""Projects, presets and the files of their maps."""

from functools import partial
from pathlib import Path
from typing import Any

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event

from ..blender.actions.load_project import UnsavedWork, load_project
from ..blender.actions.project_files import save_paintable_maps
from ..blender.actions.save_project import save_project
from ..blender.actions.upkeep import require_closed_terrain
from ..blender.data.outcome import Outcome
from ..blender.project.keeping import discard_painting
from ..blender.project.map_editor import open_map
from ..blender.project.panel_settings import find_owner, load_panel, read_panel, write_panel
from ..blender.project.saved_state import SavedState, store_saved_state
from ..blender.project.saving_maps import save_open_maps
from ..blender.terrain.finding import find_terrain
from ..blender.terrain.selection import find_member
from ..project.project_file import DEFAULT_PRESET, is_preset_file, read_preset
from ..project.settings import OPTIONS, PATH_KEYS, PROJECT_FILE
from ..steps import Steps
from .base import FileOperator, TerrainOperator, make_file_property
from .stages import generate_anew, show_build


class TomlOperator(FileOperator):
    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})


def _offer_choice(path: Path, menu: Any, context: Context) -> None:
    menu.layout.operator_context = "EXEC_DEFAULT"
    for text, keeps in (("Keep My Changes on Top", True), ("Drop My Changes", False)):
        button = menu.layout.operator("tilegen.load_project", text=text)
        button.filepath, button.keep_overrides = str(path), keeps


class TILEGEN_OT_load_project(TomlOperator):
    bl_idname = "tilegen.load_project"
    bl_label = "Load Project"
    bl_description = "Open a project file (.toml): its maps, its settings and any saved land"
    needs_object_mode = builds = True

    filepath: make_file_property("The project file")
    keep_overrides: BoolProperty(
        name="Keep My Changes",
        description="If it is the same world, keep the overrides and the work that the file lacks",
        default=True,
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def work(self, context: Context) -> Steps[Outcome]:
        path, old = self.path(), find_terrain(context, read_only=True)
        keeps = self.keep_overrides if self.properties.is_property_set("keep_overrides") else None
        try:
            steps = load_project(context.scene, old, path, keeps)
            return (yield from show_build(steps, old, self.audience))
        except UnsavedWork as question:
            if not self.audience.present:
                raise
            title = str(question).partition(". Save")[0]
            context.window_manager.popup_menu(partial(_offer_choice, path), title=title)
            return Outcome("Nothing is loaded until you choose")


class TILEGEN_OT_save_project(TomlOperator):
    bl_idname = "tilegen.save_project"
    bl_label = "Save Project"
    bl_description = (
        "Write the whole level: a project file, the maps, and the land as it stands, with its "
        "variants, erosion, hand edits and locks"
    )
    needs_object_mode = builds = True

    filepath: make_file_property("The project file to write", "world.toml")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    overwrite: BoolProperty(
        name="Overwrite",
        description="Replace even the land and settings in the project that were never loaded here",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        own = read_panel(context.scene).get(PROJECT_FILE, "")
        if own and not is_preset_file(own):
            self.filepath = own
        return super().invoke(context, event)

    def run(self, context: Context) -> Outcome:
        terrain = require_closed_terrain(context) if find_member(context.scene) else None
        return save_project(context.scene, terrain, self.path(), self.overwrite)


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
    builds = True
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
        discard_painting(find_owner(context.scene), read_panel(context.scene))
        return Outcome("The maps are their files again. Click Generate from Maps")


class TILEGEN_OT_load_preset(TerrainOperator):
    bl_idname = "tilegen.load_preset"
    bl_label = "Load Preset"
    bl_description = "Take the maps and settings from this example world"
    bl_options = {"UNDO"}
    builds = True

    name: StringProperty(name="Name", description="The preset", default=DEFAULT_PRESET)
    generate: BoolProperty(name="Generate", description="Build it too", options={"SKIP_SAVE"})

    def work(self, context: Context) -> Steps[Outcome]:
        load_panel(context.scene, read_preset(self.name))
        store_saved_state(find_owner(context.scene), SavedState())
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
    builds = True

    map: EnumProperty(
        name="Map",
        description="Which of the three",
        items=[(name.upper(), name, "") for name in ("Height", "Dispersion", "Terrain")],
    )

    def run(self, context: Context) -> Outcome:
        return open_map(context, f"maps.{self.map.lower()}")
