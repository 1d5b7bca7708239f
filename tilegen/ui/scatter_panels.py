"""The sidebar's panels for what stands on the ground."""

import bpy
from bpy.types import Context, Menu, UILayout

from ..blender.project.panel_types import get_shown_rule, get_shown_type
from .layout import TerrainSidebar, TypesSidebar, draw_fields, make_grid
from .status_lines import draw_generate


class TILEGEN_MT_rules(Menu):
    bl_label = "Scatter Rules"
    bl_description = "The rule to edit"

    def draw(self, context: Context) -> None:
        for rule in get_shown_type(context.scene).scatter:
            button = self.layout.operator("wm.context_set_string", text=rule.name, translate=False)
            button.data_path, button.value = "scene.tilegen.shown_rule", rule.name


class TILEGEN_PT_scatter(TerrainSidebar):
    bl_label = "Scatter"
    bl_order = 4
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        grid = make_grid(self.layout)
        for name in ("scatter", "make_real", "drop_to_ground"):
            grid.operator(f"tilegen.{name}")
        grid.operator("tilegen.drop_to_ground", text="Drop and Keep").keep = True
        draw_fields(self.form(), context.scene.tilegen, "viewport", "cover")


def draw_asset_menu(menu: Menu, context: Context) -> None:
    if (asset := context.asset) and asset.id_type in ("OBJECT", "COLLECTION"):
        menu.layout.separator()
        menu.layout.operator("tilegen.scatter_asset")


def _draw_rule(form: UILayout, context: Context) -> None:
    keys = context.scene.tilegen.rule
    form.prop(keys, "model")
    is_collection = keys.object in bpy.data.collections and keys.object not in bpy.data.objects
    if not is_collection:
        form.prop_search(keys, "object", bpy.data, "objects")
    if not keys.object:
        form.prop(context.window_manager.tilegen_brush, "picked")
    if is_collection or not keys.object:
        form.prop_search(keys, "object", bpy.data, "collections", text="Collection")
    if keys.library:
        form.prop(keys, "library")
    draw_fields(form, keys, "density", "spacing", "clumping", "clump_size")
    for limit in ("size", "slope", "height", "water"):
        pair = form.column(align=True)
        pair.prop(keys, f"min_{limit}")
        pair.prop(keys, f"max_{limit}", text="Max")
    draw_fields(
        form, keys, "under_cliffs", "at_edges", "on_beach", "in_rapids", "lean", "plant", "lanes"
    )


class TILEGEN_PT_rules(TypesSidebar):
    bl_label = "Rules"
    bl_parent_id = "TILEGEN_PT_scatter"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        kind, rule = get_shown_type(context.scene), get_shown_rule(context.scene)
        row = self.layout.row(align=True)
        row.menu("TILEGEN_MT_types", text=kind.name, translate=False)
        if rule:
            row.menu("TILEGEN_MT_rules", text=rule, translate=False)
            button = row.operator("tilegen.remove_rule", text="", icon="REMOVE")
            button.name, button.rule = kind.name, rule
        row.operator_menu_enum("tilegen.add_rule", "model", text="", icon="ADD").name = kind.name
        draw_generate(self.layout, context)
        if rule:
            _draw_rule(self.form(), context)
