"""The dictionary's panel, and the palette in the Image Editor."""

from pathlib import Path

from bpy.types import Context, Menu

from ..blender.data.kept_maps import find_opened
from ..blender.project.panel_settings import find_owner
from ..blender.project.panel_types import get_shown_type, is_changed, read_panel_types
from ..project.dictionary import LAW_KEYS
from .brush_tool import draw_palette
from .layout import (
    Sidebar,
    TypesSidebar,
    dictionary_problem,
    draw_fields,
    explain_dispersion,
    paragraph,
)
from .status_lines import draw_generate, draw_saving
from .type_properties import parameter_property


class TILEGEN_MT_types(Menu):
    bl_label = "Terrain Types"
    bl_description = "The type to edit"

    def draw(self, context: Context) -> None:
        for name in read_panel_types(context.scene):
            button = self.layout.operator("wm.context_set_string", text=name, translate=False)
            button.data_path, button.value = "scene.tilegen.shown_type", name


class TILEGEN_PT_types(Sidebar):
    bl_label = "Terrain Types"
    bl_parent_id = "TILEGEN_PT_settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        if problem := dictionary_problem(context):
            paragraph(self.layout, context, problem, "ERROR")
            return
        kind, keys = get_shown_type(context.scene), context.scene.tilegen.type
        row = self.layout.row(align=True)
        row.menu("TILEGEN_MT_types", text=kind.name, translate=False)
        if is_changed(context.scene, kind.name):
            row.operator("tilegen.reset_type", text="", icon="LOOP_BACK").name = kind.name
        row.operator("tilegen.add_type", text="", icon="ADD")
        row.operator("tilegen.save_dictionary", text="", icon="FILE_TICK")
        form = self.form()
        draw_fields(form, keys, "color", "letter", "dispersion")
        explain_dispersion(form)
        draw_fields(form, keys, "influence", "drainage", "softness", "strata", "fields")
        form.separator()
        draw_fields(form, keys, "hardness", "rain")
        form.separator()
        form.prop(keys, "generator")
        for option in kind.generator.options:
            form.prop(keys, parameter_property(kind.generator.name, option.key))


class TILEGEN_PT_type_valleys(TypesSidebar):
    bl_label = "Valleys and Rivers"
    bl_parent_id = "TILEGEN_PT_types"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        draw_fields(self.form(), context.scene.tilegen.type, *LAW_KEYS)


class TILEGEN_PT_type_look(TypesSidebar):
    bl_label = "Look"
    bl_parent_id = "TILEGEN_PT_types"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        form, keys = self.form(), context.scene.tilegen.type
        draw_fields(form, keys, "climate", "surface", "ground", "rock", "rock_slope")
        draw_fields(form, keys, "material", "library", "texture", "texture_size")


def _shows(context: Context, name: str) -> bool:
    """Return whether the Image Editor shows this file."""
    opened = find_opened(find_owner(context.scene), "images", Path(name)) if name else []
    return context.space_data.image in opened


class TILEGEN_PT_palette(Sidebar):
    bl_space_type = "IMAGE_EDITOR"
    bl_label = "Paint the Map"

    @classmethod
    def poll(cls, context: Context) -> bool:
        settings = context.scene.tilegen
        return _shows(context, settings.height_map) or _shows(context, settings.terrain_map)

    def draw(self, context: Context) -> None:
        settings, layout = context.scene.tilegen, self.layout
        if _shows(context, settings.height_map):
            layout.prop(settings, "paint_level")
        elif not dictionary_problem(context):
            draw_palette(layout, context, get_shown_type(context.scene).name)
        draw_saving(layout, context)
        draw_generate(layout, context)
