"""Per-tile overrides, and selecting tiles by what they are."""

from bpy.props import EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event

from ..blender.actions.overrides import find_tiles, override_tiles
from ..blender.actions.project_files import write_overrides
from ..blender.data.outcome import Outcome, count, list_names
from ..blender.terrain.finding import find_terrain, require_terrain
from ..blender.terrain.selection import list_selected, select_only
from ..errors import InputError
from ..files.limits import MAX_METRES
from ..option import as_typed
from ..project.overrides import OVERRIDABLE
from ..steps import Steps
from .base import TerrainOperator


class TILEGEN_OT_override(TerrainOperator):
    bl_idname = "tilegen.override"
    bl_label = "Override"
    bl_description = "Set this for all selected tiles, whatever the maps say"
    bl_options = {"UNDO"}
    builds = True

    type: StringProperty(name="Type", description="A terrain type's name", options={"SKIP_SAVE"})
    level: FloatProperty(
        name="Level (m)",
        description="The tiles' level in metres",
        min=-MAX_METRES,
        max=MAX_METRES,
        step=100,
        options={"SKIP_SAVE"},
    )
    dispersion: StringProperty(
        name="Dispersion",
        description="Metres below/above the level, as in 4/12; - for the type's default",
        options={"SKIP_SAVE"},
    )

    def _given(self) -> list[str]:
        """Return the names of the overrides that the caller set."""
        return [name for name in OVERRIDABLE if self.properties.is_property_set(name)]

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self._given() == ["type"]:  # chosen from a menu already
            return self.execute(context)
        return context.window_manager.invoke_props_dialog(self, width=220)

    def draw(self, context: Context) -> None:
        for name in self._given() or OVERRIDABLE:
            self.layout.activate_init = True
            self.layout.prop(self, name)

    def work(self, context: Context) -> Steps[Outcome]:
        values = {name: getattr(self, name) for name in self._given()}
        if not values:
            raise InputError("Nothing was set. Give a type, a level or a dispersion.")
        if "level" in values:
            values["level"] = as_typed(values["level"])
        return override_tiles(require_terrain(context), list_selected(context), values)


class TILEGEN_OT_clear_overrides(TerrainOperator):
    bl_idname = "tilegen.clear_overrides"
    bl_label = "Clear Overrides"
    bl_description = "Let the selected tiles follow the maps again"
    bl_options = {"UNDO"}
    builds = True

    only: EnumProperty(
        name="Only",
        description="Which override to clear",
        items=[(name.upper(), name.title(), "") for name in ("all", *OVERRIDABLE)],
        options={"SKIP_SAVE"},
    )

    def work(self, context: Context) -> Steps[Outcome]:
        cleared = dict.fromkeys(OVERRIDABLE if self.only == "ALL" else [self.only.lower()])
        return override_tiles(require_terrain(context), list_selected(context), cleared)


class TILEGEN_OT_write_overrides(TerrainOperator):
    bl_idname = "tilegen.write_overrides"
    bl_label = "Write Overrides to Maps"
    bl_description = "Put every tile's overrides into the map files. The old ones are kept as .bak"
    bl_options = {"UNDO"}
    builds = True

    def run(self, context: Context) -> Outcome:
        return write_overrides(context.scene, find_terrain(context))


class TILEGEN_OT_select(TerrainOperator):
    bl_idname = "tilegen.select"
    bl_label = "Select Tiles"
    bl_description = "Select the active terrain's tiles of this kind"
    bl_options = {"UNDO"}

    by: EnumProperty(
        name="By",
        description="What the tiles have in common",
        items=[(name.upper(), name, "") for name in ("Type", "Edited", "Locked", "Overridden")],
    )
    type: StringProperty(
        name="Type",
        description="A terrain type's name; if empty, those of the selected tiles",
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> Outcome:
        terrain = require_terrain(context, read_only=True)
        found = find_tiles(terrain, self.by, self.type, list_selected(context))
        select_only(context, found)
        hidden = [obj for obj in found if not obj.select_get()]
        warnings = [f"Hidden, so not selected: {list_names(hidden)}"] if hidden else []
        return Outcome(f"Selected {count(len(found) - len(hidden))}", warnings)
