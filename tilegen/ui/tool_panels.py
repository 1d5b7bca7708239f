"""The sidebar's panels for what is done to a terrain once it stands."""

from collections.abc import Iterator

from bpy.types import Context, PropertyGroup, UILayout

from ..blender.erosion.recording import has_replay
from ..blender.project.panel_settings import read_panel
from ..blender.terrain.selection import list_selected
from ..project.erosion_settings import PARAMETERS
from ..project.export_settings import MESH_TARGETS
from .layout import Sidebar, TerrainSidebar, draw_fields


def _draw_main_buttons(layout: UILayout, context: Context, name: str, icon: str) -> None:
    """Draw a tool's buttons for all tiles and for the selected ones."""
    row, selected = layout.split(factor=0.55, align=True), len(list_selected(context))
    row.scale_y = 1.3
    row.operator(f"tilegen.{name}", text=f"{name.title()} All", icon=icon).only_selected = False
    part = row.row(align=True)
    part.enabled = bool(selected)
    part.operator(f"tilegen.{name}", text=f"{selected:,} Selected")


class TILEGEN_PT_erosion(TerrainSidebar):
    bl_label = "Erosion"
    bl_parent_id = "TILEGEN_PT_generate"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        draw_fields(self.form(), context.scene.tilegen.erosion, "preset", "steps", "record")
        _draw_main_buttons(self.layout, context, "erode", "MOD_FLUIDSIM")
        column = self.layout.column(align=True)
        column.operator("tilegen.remove_erosion", icon="X")
        row = column.row(align=True)
        row.enabled = has_replay(context.scene.objects)
        row.operator("tilegen.remove_recording", icon="X")


class TILEGEN_PT_weather(Sidebar):
    bl_label = "Weather and Ground"
    bl_parent_id = "TILEGEN_PT_erosion"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        draw_fields(self.form(), context.scene.tilegen.erosion, *PARAMETERS.values(), "walls")


def _list_target_keys(keys: PropertyGroup) -> Iterator[str]:
    """Yield the export's settings that its target uses."""
    if keys.target == "godot":
        yield from ("quality", "scatter", "water", "collision", "player")
        yield from ("chunk", "levels", "error")
    elif keys.target in MESH_TARGETS:
        yield from ("chunk", "levels", "error", "texture", "scatter", "water")
        if keys.target == "gltf":
            yield "collision"
    else:
        if keys.target == "heightmap":
            yield "chunk"
        yield from ("size", "scatter")


class TILEGEN_PT_export(TerrainSidebar):
    bl_label = "Export"
    bl_order = 6
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        draw_fields(self.form(), context.scene.tilegen.export, "target", "folder")
        _draw_main_buttons(self.layout, context, "export", "EXPORT")


class TILEGEN_PT_export_options(Sidebar):
    bl_label = "Options"
    bl_parent_id = "TILEGEN_PT_export"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        form, keys = self.form(), context.scene.tilegen.export
        draw_fields(form, keys, "name", *_list_target_keys(keys), "overwrite")
        if keys.target not in (*MESH_TARGETS, "godot"):
            panel = read_panel(context.scene)
            pinned = [end for end in ("low", "high") if panel.get(f"export.{end}") is not None]
            icon = "PINNED" if pinned else "UNPINNED"
            form.operator("tilegen.pin_range", icon=icon, depress=bool(pinned))
            draw_fields(form, keys, *pinned)
