"""The buttons of the Terrain Types panel and of the palette."""

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event

from ..blender.actions.project_files import save_dictionary
from ..blender.data import journal
from ..blender.data.outcome import Outcome, count
from ..blender.project.panel_types import (
    add_rule,
    add_type,
    add_unknown_colors,
    remove_rule,
    reset_type,
    scatter_object,
)
from ..errors import InputError
from ..project.names import MODELS
from .base import TerrainOperator, make_file_property
from .project import TomlOperator


class _TypeOperator(TerrainOperator):
    bl_options = {"UNDO", "INTERNAL"}
    needs_object_mode = False

    name: StringProperty(name="Name", description="The terrain type", options={"SKIP_SAVE"})


class TILEGEN_OT_add_type(_TypeOperator):
    bl_idname = "tilegen.add_type"
    bl_label = "Add Type"
    bl_description = "Add a copy of this terrain type to the project's dictionary"

    def invoke(self, context: Context, event: Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, width=220)

    def run(self, context: Context) -> Outcome:
        add_type(context.scene, name := self.name.strip())
        journal.assign(context.scene.tilegen, shown_type=name)
        return Outcome(f"Added {name}")


class TILEGEN_OT_reset_type(_TypeOperator):
    bl_idname = "tilegen.reset_type"
    bl_label = "Reset Type"
    bl_description = "Take back what this project changes in the type; remove it if it was added"

    def run(self, context: Context) -> Outcome:
        reset_type(context.scene, self.name)
        return Outcome(f"Reset {self.name}")


class TILEGEN_OT_add_rule(_TypeOperator):
    bl_idname = "tilegen.add_rule"
    bl_label = "Add Rule"
    bl_description = "Scatter something more on this type"

    model: EnumProperty(
        name="Model",
        description="The stand-in to start from",
        items=[(name, name.title(), "") for name in MODELS],
    )

    def run(self, context: Context) -> Outcome:
        rule = add_rule(context.scene, self.name, self.model)
        journal.assign(context.scene.tilegen, shown_rule=rule)
        return Outcome(f"Added {rule}. Generate from Maps places it")


class TILEGEN_OT_remove_rule(_TypeOperator):
    bl_idname = "tilegen.remove_rule"
    bl_label = "Remove Rule"
    bl_description = "Remove this rule; or set its density to 0, if it is the dictionary's"

    rule: StringProperty(name="Rule", description="The scatter rule", options={"SKIP_SAVE"})

    def run(self, context: Context) -> Outcome:
        remove_rule(context.scene, self.name, self.rule)
        return Outcome(f"Removed {self.rule}. Generate from Maps applies it")


class TILEGEN_OT_scatter_asset(TerrainOperator):
    bl_idname = "tilegen.scatter_asset"
    bl_label = "Scatter with tilegen"
    bl_description = "Have the scatter rule on show place this object or collection"
    bl_options = {"UNDO", "INTERNAL"}
    needs_object_mode = False

    name: StringProperty(name="Name", description="If not the active asset", options={"SKIP_SAVE"})
    library: StringProperty(name="Library", description="Its .blend", options={"SKIP_SAVE"})

    def run(self, context: Context) -> Outcome:
        name, library = self.name, self.library
        if not name:
            if not (asset := getattr(context, "asset", None)):
                raise InputError("No asset is active. Click one in the Asset Browser.")
            name, library = asset.name, "" if asset.local_id else asset.full_library_path
        return Outcome(scatter_object(context.scene, name, library))


class TILEGEN_OT_add_unknown_colors(TerrainOperator):
    bl_idname = "tilegen.add_unknown_colors"
    bl_label = "Add Unknown Colours"
    bl_description = "Add a type for each colour of the terrain map that has none, like the nearest"
    bl_options = {"UNDO"}
    needs_object_mode = False

    def run(self, context: Context) -> Outcome:
        if not (names := add_unknown_colors(context.scene)):
            return Outcome("Every colour has a type")
        journal.assign(context.scene.tilegen, shown_type=names[0])
        return Outcome(f"Added {count(len(names), 'type')}. Edit them under Terrain Types")


class TILEGEN_OT_save_dictionary(TomlOperator):
    bl_idname = "tilegen.save_dictionary"
    bl_label = "Save Dictionary"
    bl_description = "Write the types to a dictionary file that other projects can use too"

    filepath: make_file_property("The dictionary file to write", "dictionary.toml")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def run(self, context: Context) -> Outcome:
        return save_dictionary(context.scene, self.path())
