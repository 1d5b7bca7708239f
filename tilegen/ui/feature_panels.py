"""The sidebar's panels for drawn features."""

import bpy
from bpy.types import Context, Menu, PropertyGroup, UILayout

from ..blender.data.feature_curve import is_feature, read_keys
from ..blender.project.panel_types import read_panel_types
from ..features import KINDS, MENU_ORDER
from ..option import Option
from .feature_properties import get_active_curve, list_shown_options
from .layout import (
    TerrainSidebar,
    dictionary_problem,
    draw_optional,
    make_form,
    make_grid,
    paragraph,
)
from .status_lines import draw_generate, read_active_verdicts

_SEARCHED = {"material": "materials", "object": "objects", "sides_object": "objects"}
_MOST_EXPLAINED = 10
"""The broken promises whose reports are shown in full."""


class TILEGEN_MT_feature_kinds(Menu):
    bl_label = "Make Curve a Feature"
    bl_description = "Make the selected curves features, one for each spline"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        for kind in MENU_ORDER:
            button = self.layout.operator("tilegen.add_feature", text=kind.label, icon=kind.icon)
            button.kind, button.update = kind.name, True


class TILEGEN_MT_area_types(Menu):
    bl_label = "Type"
    bl_description = "The terrain type within the area"

    def draw(self, context: Context) -> None:
        path = f"scene.tilegen.feature.{context.scene.tilegen.feature.kind}_type"
        for name in ("", *(() if dictionary_problem(context) else read_panel_types(context.scene))):
            text = name or "As Painted"
            button = self.layout.operator("wm.context_set_string", text=text, translate=False)
            button.data_path, button.value = path, name


def _draw_key(form: UILayout, keys: PropertyGroup, option: Option) -> None:
    name = f"{keys.kind}_{option.key}"
    if option.key == "type":
        row = form.split(factor=0.4)
        row.alignment = "RIGHT"
        row.label(text=option.label)
        row.menu("TILEGEN_MT_area_types", text=getattr(keys, name) or "As Painted", translate=False)
    elif option.key in _SEARCHED:
        form.prop_search(keys, name, bpy.data, _SEARCHED[option.key], results_are_suggestions=True)
    elif option.default is None:
        draw_optional(form, keys, name)
    else:
        form.prop(keys, name)


def _draw_keys(layout: UILayout, context: Context) -> None:
    """Draw the active curve's name and keys."""
    if not (obj := get_active_curve()):
        return
    keys, box = context.scene.tilegen.feature, layout.box()
    kind, row = KINDS[keys.kind], box.row(align=True)
    row.prop(obj, "name", text="", icon=kind.icon)
    row.operator("tilegen.remove_feature", text="", icon="UNLINKED").update = True
    button = row.operator("tilegen.remove_feature", text="", icon="TRASH")
    button.update = button.delete = True
    form, options = make_form(box), list_shown_options(kind)
    form.prop(keys, "kind")
    for option in options[: kind.main_keys]:
        _draw_key(form, keys, option)
    if kind.has_heights or "heights" in read_keys(obj):
        form.prop(keys, "heights")
    if kind.main_keys:
        header, body = layout.panel("tilegen_more_keys", default_closed=True)
        header.label(text="More")
        if body:
            form = make_form(body)
            for option in options[kind.main_keys :]:
                _draw_key(form, keys, option)
    draw_generate(layout, context)


class TILEGEN_PT_draw(TerrainSidebar):
    bl_label = "Draw"
    bl_order = 3
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, selected = self.layout, context.view_layer.objects.selected
        grid = make_grid(layout)
        for kind in MENU_ORDER:
            button = grid.operator("tilegen.draw_feature", text=kind.label, icon=kind.icon)
            button.kind = kind.name
        column = layout.column(align=True)
        row = column.row(align=True)
        row.enabled = any(obj.type == "CURVE" and not is_feature(obj) for obj in selected)
        row.menu("TILEGEN_MT_feature_kinds")
        column.operator("tilegen.add_pad")
        layout.prop(context.scene.tilegen, "link_towns")
        _draw_keys(layout, context)


class TILEGEN_PT_promises(TerrainSidebar):
    """It comes last, so that its reports push no other panel about."""

    bl_label = ""
    bl_order = 9

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and bool(read_active_verdicts(context))

    def draw_header(self, context: Context) -> None:
        met = [each.met for each in read_active_verdicts(context).values()]
        self.layout.label(text=f"Promises: {sum(met)} of {len(met)} met")

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        verdicts = read_active_verdicts(context)
        broken_first = sorted(verdicts.items(), key=lambda each: (each[1].met, each[0]))
        for number, (name, verdict) in enumerate(broken_first):
            row = column.row(align=True)
            row.alert = not verdict.met
            icon = "CHECKMARK" if verdict.met else "ERROR"
            row.operator("tilegen.show_feature", text=name, icon=icon, translate=False).name = name
            if not verdict.met and number < _MOST_EXPLAINED:
                column.separator()
                paragraph(column, context, verdict.report, "BLANK1")
                column.separator()
