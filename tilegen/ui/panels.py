"""The sidebar's first two panels: the maps, and building from them."""

from pathlib import Path

from bpy.types import Context, Menu, PropertyGroup, UILayout

from ..blender.data.shelf import list_earlier_lands
from ..blender.data.tile import get_block
from ..blender.data.transforms import get_unit
from ..blender.terrain.selection import find_member, list_selected
from ..maps.formats.raw import RAW_SUFFIXES
from ..project.presets import PRESETS
from ..project.settings import FIELD_NAMES, OPTIONS
from .layout import (
    Sidebar,
    draw_fields,
    draw_optional,
    explain_dispersion,
    make_grid,
    paragraph,
    title,
    unreadable,
)
from .status_lines import draw_generate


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


def _draw_long_named(layout: UILayout, settings: PropertyGroup, name: str) -> None:
    """Draw a setting whose label a form would cut short."""
    row = layout.split(factor=0.52)
    row.use_property_split = False
    row.label(text=settings.bl_rna.properties[name].name)
    row.prop(settings, name, text="")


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
        grid = make_grid(layout)
        grid.operator("tilegen.start_maps", icon="FILE_NEW")
        preset = title(folder.name) if folder.parent == PRESETS else "Presets"
        grid.menu("TILEGEN_MT_presets", text=preset, icon="PRESET")
        grid.operator("tilegen.load_project", icon="FILEBROWSER")
        grid.operator("tilegen.save_project", icon="FILE_TICK")
        files = layout.column()
        for name in ("height", "terrain", "dispersion"):
            row = _draw_file(files, settings, f"maps.{name}")
            row.operator("tilegen.edit_map", text="", icon="GREASEPENCIL").map = name.upper()
        explain_dispersion(files)


class TILEGEN_PT_generate(Sidebar):
    bl_label = "Generate"
    bl_order = 1

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.tilegen
        button = draw_generate(layout, context)
        button.scale_y = 1.4
        button.menu("TILEGEN_MT_build", text="", icon="DOWNARROW_HLT")
        layout.prop(settings, "seed")


class TILEGEN_PT_settings(Sidebar):
    bl_label = "Settings"
    bl_parent_id = "TILEGEN_PT_generate"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings, form = context.scene.tilegen, self.form()
        row = form.row()
        row.enabled = not settings.has_scale  # which then decides it
        row.prop(settings, "tile_size")
        form.prop(settings, "resolution")
        if not settings.direct:
            quad = settings.tile_size * get_unit() / settings.resolution
            paragraph(form, context, f"A vertex every {quad:.3g} m", "QUESTION")
        draw_fields(form, settings, "height_scale", "symmetry")
        for name in ("sea_level", "snow_level"):
            draw_optional(form, settings, name)
        draw_fields(form, settings, "horizon", "scatter", "drainage")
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
            draw_optional(form, settings, "tiles")
        draw_optional(form, settings, "scale")
        form.prop(settings, "tile_size_from_file", text="Size from File")
        if not settings.direct:
            _draw_long_named(form, settings, "landscape_scale")
        form.separator()
        draw_fields(form, settings, "height_offset", "height_unit", "channel")
        draw_optional(form, settings, "no_data")
        if Path(settings.height_map).suffix.lower() in RAW_SUFFIXES:
            draw_optional(form, settings, "raw_size")
            draw_fields(form, settings, "raw_depth", "raw_order")
        form.separator()
        _draw_file(form, settings, "maps.dictionary")
        _draw_long_named(form, settings, "unknown_colors")
        self.layout.operator("tilegen.save_maps", icon="FILE_TICK")


class TILEGEN_PT_stages(Sidebar):
    bl_label = "Stages"
    bl_parent_id = "TILEGEN_PT_settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        grid = make_grid(self.layout)
        grid.operator("tilegen.blockout", text="1 Blockout")
        grid.operator("tilegen.detail", text="2 Detail")
        grid.operator("tilegen.stitch", text="3 Stitch").only_selected = False
        grid.operator("tilegen.blur", text="4 Blur").only_selected = False
        draw_fields(self.form(), context.scene.tilegen, "border_method", "blur")
