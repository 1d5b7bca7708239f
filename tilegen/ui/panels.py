"""The sidebar's first two panels: the maps, and building from them."""

import re
from pathlib import Path

from bpy.types import Context, Menu, PropertyGroup, UILayout

from ..blender.data.shelf import list_earlier_lands
from ..blender.data.tile import get_block
from ..blender.project.panel_settings import has_maps, read_panel
from ..blender.terrain.selection import find_member, list_selected
from ..maps.formats.raw import RAW_SUFFIXES
from ..maps.terrain_map import UnknownColors
from ..maps.tile_counts import TooManyTiles
from ..maps.writing import is_unfiled
from ..project.presets import PRESETS
from ..project.project_file import is_preset_file
from ..project.settings import FIELD_NAMES, OPTIONS
from . import watch
from .brush_tool import draw_brush
from .layout import Sidebar, draw_fields, paragraph, title, unreadable


class TILEGEN_MT_earlier_land(Menu):
    bl_label = "Earlier Land"
    bl_description = "Land that another seed, a lower resolution or Carve Afresh has replaced"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        row, block = self.layout.row(), get_block(find_member(context.scene))
        names, crosses = row.column(), row.column()
        for index, earlier in enumerate(list_earlier_lands(block) if block else ()):
            button = names.operator("tilegen.restore_land", text=earlier.label.title)
            button.index = crosses.operator("tilegen.forget_land", text="Forget").index = index


class TILEGEN_MT_build(Menu):
    bl_label = "More Ways to Build"
    bl_description = "Carve afresh, bring back earlier land, or build a second terrain"

    def draw(self, context: Context) -> None:
        layout, block = self.layout, get_block(find_member(context.scene))
        layout.operator_context = "INVOKE_DEFAULT"
        if list_selected(context):
            layout.operator("tilegen.carve_afresh", text="Carve Selected Tiles Afresh")
        layout.operator("tilegen.generate", text="Carve All Afresh").afresh = True
        if block and list_earlier_lands(block):
            layout.menu("TILEGEN_MT_earlier_land")
        layout.separator()
        layout.operator("tilegen.generate", text="Generate as a New Terrain").new_terrain = True
        layout.operator("tilegen.generate", text="Generate, Dropping Hand Edits").keep_edits = False
        layout.separator()
        layout.operator("tilegen.add_profile", text="Add a Side-View Profile")


def draw_generate(layout: UILayout, context: Context) -> UILayout:
    """Draw the Generate button and what it would do, then any error. Return the button's row."""
    status, row = watch.memory.status, layout.row(align=True)
    row.operator("tilegen.generate", icon="RNDCURVE")
    if find_member(context.scene):
        live = row.row(align=True)
        live.ui_units_x = 2
        live.prop(context.scene.tilegen, "live", toggle=True)
        paragraph(layout, context, ", ".join(status.changes), "INFO")
    # The folder is in the fields above, and would fill the panel.
    paragraph(layout, context, re.sub(r"^[^,]*?[/\\](?=[^/\\]*[:,] )", "", status.error), "ERROR")
    return row


def draw_unsaved(layout: UILayout, context: Context) -> None:
    """Name the maps that differ from their files, with the buttons that end that."""
    if not (names := watch.memory.status.unsaved):
        return
    height = context.scene.tilegen.height_map
    if is_unfiled(height) or is_preset_file(height):
        paragraph(layout, context, "The maps are in the .blend until Save Project", "INFO")
        return
    paragraph(layout, context, f"Unsaved: {', '.join(names)}", "INFO")
    row = layout.row(align=True)
    row.operator("tilegen.save_painting", icon="FILE_TICK")
    row.operator("tilegen.discard_painting", icon="X")


def optional(form: UILayout, settings: PropertyGroup, name: str) -> None:
    """Draw an optional setting as a checkbox and its value."""
    row = form.row(heading=settings.bl_rna.properties[name].name)
    row.prop(settings, f"has_{name}", text="")
    value = row.row(align=True)
    value.enabled = getattr(settings, f"has_{name}")
    for index in (0, 1) if settings.bl_rna.properties[name].is_array else (-1,):
        value.prop(settings, name, text="", index=index)


def _draw_remedies(layout: UILayout, settings: PropertyGroup) -> None:
    """Draw the buttons that mend the current error, if it has any."""
    row = layout.row(align=True)
    if watch.memory.status.cause is UnknownColors:
        row.operator("tilegen.add_unknown_colors", text="Add as Types")
        row.prop_enum(settings, "unknown_colors", "nearest", text="Use Nearest")
    elif watch.memory.status.cause is TooManyTiles:
        row.prop(settings, "has_tiles", text="Reduce", toggle=True)
        row.prop(settings, "direct", toggle=True)


def _draw_file(layout: UILayout, settings: PropertyGroup, key: str) -> UILayout:
    """Draw a file's name as a button that chooses another, and return the row that it is in."""
    split, path = layout.split(factor=0.32), getattr(settings, FIELD_NAMES[key])
    split.label(text=OPTIONS[key].label)
    row = split.row(align=True)
    text, icon = (Path(path).name, "NONE") if path else ("Choose", "FILEBROWSER")
    row.operator("tilegen.choose_file", text=text, icon=icon, translate=False).key = key
    if path:
        button = row.operator("wm.context_set_string", text="", icon="X")
        button.data_path, button.value = f"scene.tilegen.{FIELD_NAMES[key]}", ""
    return row


class TILEGEN_PT_maps(Sidebar):
    bl_label = "Maps"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return True

    def draw(self, context: Context) -> None:
        if reason := unreadable(context):
            paragraph(self.layout, context, reason, "ERROR")
            return
        layout, settings = self.layout, context.scene.tilegen
        folder = Path(settings.height_map).parent
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.operator("tilegen.start_maps", icon="FILE_NEW")
        preset = title(folder.name) if folder.parent == PRESETS else "Presets"
        grid.menu("TILEGEN_MT_presets", text=preset, icon="PRESET")
        grid.operator("tilegen.load_project", icon="FILEBROWSER")
        grid.operator("tilegen.save_project", icon="FILE_TICK")
        if not (find_member(context.scene) and draw_brush(layout, context)):
            files = layout.column()
            for name in ("height", "dispersion", "terrain"):
                row = _draw_file(files, settings, f"maps.{name}")
                row.operator("tilegen.edit_map", text="", icon="GREASEPENCIL").map = name.upper()
            paragraph(
                layout, context, "Dispersion: metres below and above a tile's height", "BLANK1"
            )
        draw_unsaved(layout, context)


class TILEGEN_PT_generate(Sidebar):
    bl_label = "Generate"
    bl_order = 1

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.tilegen
        button = draw_generate(layout, context)
        button.scale_y = 1.4
        button.menu("TILEGEN_MT_build", text="", icon="DOWNARROW_HLT")
        if not has_maps(read_panel(context.scene)):
            layout.label(text="No maps yet: builds the island", icon="INFO")
        paragraph(layout, context, watch.memory.status.estimate, "MEMORY")
        if watch.memory.status.error:
            _draw_remedies(layout, settings)
        layout.prop(settings, "seed")


class TILEGEN_PT_settings(Sidebar):
    bl_label = "Settings"
    bl_parent_id = "TILEGEN_PT_generate"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings, form = context.scene.tilegen, self.form()
        draw_fields(form, settings, "tile_size", "resolution", "height_scale", "symmetry")
        for name in ("sea_level", "snow_level"):
            optional(form, settings, name)
        draw_fields(form, settings, "horizon", "drainage")
        if settings.drainage:
            form.prop(settings, "river_amount")


class TILEGEN_PT_reading(Sidebar):
    bl_label = "Reading the Maps"
    bl_parent_id = "TILEGEN_PT_settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings, form = context.scene.tilegen, self.form()
        form.prop(settings, "direct")
        if settings.direct:
            _draw_file(form, settings, "maps.texture")
            form.prop(settings, "smooth_terraces")
        else:
            optional(form, settings, "tiles")
        optional(form, settings, "scale")
        form.prop(settings, "tile_size_from_file", text="Size from File")
        if not settings.direct:
            form.prop(settings, "landscape_scale")
        form.separator()
        draw_fields(form, settings, "height_offset", "height_unit", "channel")
        optional(form, settings, "no_data")
        if Path(settings.height_map).suffix.lower() in RAW_SUFFIXES:
            optional(form, settings, "raw_size")
            draw_fields(form, settings, "raw_depth", "raw_order")
        form.separator()
        _draw_file(form, settings, "maps.dictionary")
        form.prop(settings, "unknown_colors")
        self.layout.operator("tilegen.save_maps", icon="FILE_TICK")


class TILEGEN_PT_stages(Sidebar):
    bl_label = "Stages"
    bl_parent_id = "TILEGEN_PT_settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        grid = self.layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.operator("tilegen.blockout", text="1 Blockout")
        grid.operator("tilegen.detail", text="2 Detail")
        grid.operator("tilegen.stitch", text="3 Stitch").only_selected = False
        grid.operator("tilegen.blur", text="4 Blur").only_selected = False
        draw_fields(self.form(), context.scene.tilegen, "border_method", "blur")
