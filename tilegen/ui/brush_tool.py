"""The brush in the toolbar and in the sidebar."""

from typing import Any

from bpy.types import Context, UILayout, WorkSpaceTool

from ..blender.data.transforms import get_unit
from ..blender.project.panel_types import read_panel_types
from ..land.rework.shaping import LOWER, RAISE
from ..scatter.planting import DELETE, ERASE, MOVE
from ..viewport.brush import TOOL, is_in_hand
from .layout import (
    TerrainSidebar,
    dictionary_problem,
    draw_fields,
    explain_dispersion,
    make_grid,
)


def draw_palette(layout: UILayout, context: Context, chosen: str) -> None:
    """Draw a button for each type, beside its colour in the map."""
    grid = make_grid(layout)
    for name, kind in read_panel_types(context.scene).items():
        row = grid.row(align=True)
        row.template_node_socket(color=[each / 255 for each in (*kind.color, 255)])
        button = row.operator(
            "tilegen.paint_with", text=name, translate=False, depress=name == chosen
        )
        button.name = name


def _draw_values(layout: UILayout, context: Context) -> None:
    brush = context.window_manager.tilegen_brush
    if brush.map == "TYPE":
        draw_palette(layout, context, brush.type_in(context.scene))
    elif brush.map == "LEVEL":
        column = layout.column(align=True)
        for ways in (("RAISE", "LOWER", "SMOOTH"), ("SET", "PICK")):
            row = column.row(align=True)
            for way in ways:
                row.prop_enum(brush, "way", way)
        if brush.way in ("RAISE", "LOWER"):
            layout.prop(brush, "step", text=f"Step: {brush.step_in(context.scene):.3g} m")
        elif brush.way != "SMOOTH":
            layout.prop(brush, "level")
    else:
        column = layout.column(align=True)
        column.active = not brush.use_default
        draw_fields(column, brush, "above", "below")
        layout.prop(brush, "use_default")
        explain_dispersion(layout)


def _list_round_fields(brush: Any) -> tuple[str, ...]:
    """Return the property that chooses what a brush in metres does, and those that then count."""
    if brush.map == "SHAPE":
        return "shaping", "width", "height" if brush.shaping in (RAISE, LOWER) else "strength"
    if brush.map == "SURFACE":
        return "surface", "width", "strength"
    if brush.planting in (MOVE, DELETE):
        return ("planting",)
    return "planting", "rule", "width", *(["strength"] * (brush.planting != ERASE))


def _draw_round(layout: UILayout, brush: Any) -> None:
    choice, *fields = _list_round_fields(brush)
    layout.separator(factor=0.5)
    grid = make_grid(layout)
    grid.prop(brush, choice, expand=True)
    draw_fields(layout.column(align=True), brush, *fields)


class TILEGEN_PT_paint(TerrainSidebar):
    bl_label = "Paint"
    bl_order = 2

    def draw(self, context: Context) -> None:
        layout, in_hand = self.layout, is_in_hand(context)
        row = layout.row()
        row.scale_y, row.enabled = 1.4, context.mode == "OBJECT"
        text = "Stop Painting" if in_hand else "Paint"
        row.operator("tilegen.toggle_brush", text=text, icon="BRUSH_DATA", depress=in_hand)
        if not in_hand or dictionary_problem(context):
            return
        brush = context.window_manager.tilegen_brush
        layout.grid_flow(row_major=True, columns=3, align=True).prop(brush, "map", expand=True)
        if brush.is_round:
            _draw_round(layout, brush)
            return
        metres = brush.size * context.scene.tilegen.tile_size * get_unit()
        row = layout.split(factor=0.75, align=True)
        row.prop(brush, "size", text=f"Size: {metres:,.0f} m, in tiles")
        row.prop(brush, "fill", toggle=True)
        _draw_values(layout, context)
        if brush.map != "DISPERSION":
            layout.prop(brush, "fit_to_sea")


def _key(operator: str, key: str, grow: int = 0, **more: object) -> tuple[object, ...]:
    properties = {"properties": [("grow", grow)]} if grow else None
    return f"tilegen.{operator}", {"type": key, "value": "PRESS", **more}, properties


class PaintTool(WorkSpaceTool):
    bl_space_type, bl_context_mode = "VIEW_3D", "OBJECT"
    bl_idname = TOOL
    bl_label = "Paint Terrain"
    bl_description = "Paint types, levels, dispersion and surfaces, shape the ground, or edit items"
    bl_icon = "ops.gpencil.draw"
    bl_cursor = "PAINT_CROSS"
    bl_keymap = (
        _key("paint", "LEFTMOUSE"),
        _key("paint", "LEFTMOUSE", shift=True),
        _key("paint", "LEFTMOUSE", ctrl=True),
        _key("aim_brush", "MOUSEMOVE", value="ANY", any=True),
        _key("aim_brush", "LEFT_BRACKET", -1, repeat=True),
        _key("aim_brush", "RIGHT_BRACKET", 1, repeat=True),
    )

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, tool: object) -> None:
        brush = context.window_manager.tilegen_brush
        own = _list_round_fields(brush) if brush.is_round else ("size", "fill")
        draw_fields(layout, brush, "map", *own)
