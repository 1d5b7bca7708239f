"""The dictionary's panel, and the palette in the Image Editor."""

from pathlib import Path

from bpy.types import Context, Menu

from ..blender.data.kept_maps import find_opened
from ..blender.project.panel_types import is_changed, read_panel_types
from ..project.dictionary import LAW_KEYS
from .brush_tool import draw_palette
from .layout import Sidebar, dictionary_problem, paragraph
from .panels import draw_unsaved, draw_update
from .type_properties import COLOR_KEYS, parameter_property, shown_type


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
        kind, keys = shown_type(context.scene), context.scene.tilegen.type
        row = self.layout.row(align=True)
        row.menu("TILEGEN_MT_types", text=kind.name, translate=False)
        if is_changed(context.scene, kind.name):
            row.operator("tilegen.reset_type", text="", icon="LOOP_BACK").name = kind.name
        row.operator("tilegen.add_type", text="", icon="ADD")
        row.operator("tilegen.save_dictionary", text="", icon="FILE_TICK")
        form = self.form()
        for key in ("color", "letter", "dispersion", "influence", "drainage", "softness", "strata"):
            form.prop(keys, key)
        form.separator()
        for key in ("hardness", "rain"):
            form.prop(keys, key)
        form.separator()
        form.prop(keys, "generator")
        for option in kind.generator.options:
            form.prop(keys, parameter_property(kind.generator.name, option.key))


class TILEGEN_PT_type_valleys(Sidebar):
    bl_label = "Valleys and Rivers"
    bl_parent_id = "TILEGEN_PT_types"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not dictionary_problem(context)

    def draw(self, context: Context) -> None:
        form = self.form()
        for key in LAW_KEYS:
            form.prop(context.scene.tilegen.type, key)


class TILEGEN_PT_type_look(Sidebar):
    bl_label = "Look"
    bl_parent_id = "TILEGEN_PT_types"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not dictionary_problem(context)

    def draw(self, context: Context) -> None:
        form = self.form()
        for key in (
            "surface",
            *COLOR_KEYS[1:],
            "rock_slope",
            "material",
            "library",
            "texture",
            "texture_size",
        ):
            form.prop(context.scene.tilegen.type, key)


def _shows(context: Context, name: str) -> bool:
    """Return whether the Image Editor shows this file."""
    return bool(name) and context.space_data.image in find_opened("images", Path(name))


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
            draw_palette(layout, context, shown_type(context.scene).name)
        draw_unsaved(layout, context)
        draw_update(layout, context)


PANELS = (
    TILEGEN_MT_types,
    TILEGEN_PT_types,
    TILEGEN_PT_type_valleys,
    TILEGEN_PT_type_look,
    TILEGEN_PT_palette,
)
