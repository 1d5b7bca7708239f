"""The viewport's brush: its stroke, and the operators behind its keys and buttons."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.props import FloatVectorProperty, IntProperty, IntVectorProperty, StringProperty
from bpy.types import Context, Event, Operator

from ..blender.data import journal
from ..blender.data.outcome import Outcome
from ..blender.paint.canvas import Canvas, find_tile
from ..blender.paint.item_stroke import ItemStroke
from ..blender.paint.round_stroke import RoundStroke
from ..blender.paint.shape_stroke import ShapeStroke
from ..blender.paint.stroke import Stroke
from ..blender.paint.surface_stroke import SurfaceStroke
from ..blender.project import pencil
from ..blender.project.keeping import keep_pencil_work
from ..blender.project.panel_settings import find_owner, read_panel
from ..blender.project.panel_types import read_panel_types
from ..errors import InputError
from ..geometry.round_brush import RoundBrush
from ..land.rework.shaping import ShapeBrush
from ..maps.brush import Brush, Place
from ..scatter.planting import ItemBrush
from ..steps import Steps
from ..surfaces.paint import SurfaceBrush
from ..viewport.brush import TOOL, is_in_hand, overlay
from ..viewport.drawing import redraw
from ..viewport.screen import mouse_ray
from .base import TerrainOperator

_STROKES: dict[type, Callable[[Context, Any], RoundStroke]] = {
    SurfaceBrush: SurfaceStroke,
    ShapeBrush: ShapeStroke,
    ItemBrush: ItemStroke,
}


def take_brush(context: Context) -> None:
    if context.area and context.area.type == "VIEW_3D" and context.mode == "OBJECT":
        bpy.ops.wm.tool_set_by_id(name=TOOL)


def _brush(context: Context, event: Event | None = None) -> Brush | RoundBrush:
    settings = context.window_manager.tilegen_brush
    if settings.is_round:
        return settings.make_round(is_inverted=bool(event and event.ctrl))
    brush = settings.chosen(context.scene)
    return replace(brush, fill=True) if event and event.shift else brush


def _place(context: Context, event: Event, canvas: Canvas) -> Place | None:
    return canvas.find_place_along(*mouse_ray(context.region, event))


class TILEGEN_OT_paint(TerrainOperator):
    bl_idname = "tilegen.paint"
    bl_label = "Paint"
    bl_description = "Paint with the brush, and update the land"
    bl_options = {"UNDO", "INTERNAL"}
    _stroke: Stroke | RoundStroke | None = None
    _is_held = False
    builds = True

    start: IntVectorProperty(name="Start", description="Without a mouse, the first tile", size=2)
    end: IntVectorProperty(name="End", description="Without a mouse, the last tile", size=2)
    path: FloatVectorProperty(
        name="Path",
        description="In place of the tiles, the x and y in metres of the start and of the end",
        size=4,
        options={"SKIP_SAVE"},
    )

    def _begin(self, context: Context, event: Event | None) -> Stroke | RoundStroke:
        self._canvas, self._brush = overlay.current_canvas(context), _brush(context, event)
        if isinstance(self._brush, RoundBrush):
            return _STROKES[type(self._brush)](context, self._brush)
        return Stroke(context, self._canvas, self._brush)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if journal.is_open() or not (context.region and context.region.data):
            return self.execute(context)
        try:
            settings = context.window_manager.tilegen_brush
            if (event.ctrl and not settings.is_round) or settings.is_picking:
                return self._pick(context, event)
            # Or Undo would take that back with the stroke.
            if keep_pencil_work(find_owner(context.scene), read_panel(context.scene)):
                bpy.ops.ed.undo_push(message="Keep the Painted Map")
            self._stroke = self._begin(context, event)
            self._drag(context, event, self._stroke)
        except InputError as error:
            return self.refuse(error)
        self._is_held = self._is_modal = True
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _pick(self, context: Context, event: Event) -> set[str]:
        canvas = overlay.current_canvas(context)
        place = _place(context, event, canvas)
        if place and canvas.world.contains(key := find_tile(place)):
            context.window_manager.tilegen_brush.pick(canvas, key)
            redraw()
        return {"CANCELLED"}  # it is no undo step

    def _drag(self, context: Context, event: Event, stroke: Stroke | RoundStroke) -> None:
        place = _place(context, event, self._canvas)
        if stroke.drag_to(place) | overlay.aim(self._canvas, self._brush, place):
            overlay.show(stroke)
            context.region.tag_redraw()

    def execute(self, context: Context) -> set[str]:
        try:
            if self._stroke is None and not journal.is_open():
                self._stroke = self._begin(context, None)
                places = np.array([self.start, self.end]) + 0.5
                if self.properties.is_property_set("path"):
                    size = self._canvas.world.settings.tile_size
                    places = np.reshape(self.path, (2, 2)) / (size, -size)
                for x, y in places.tolist():
                    self._stroke.drag_to((x, y))
        except InputError as error:
            return self.refuse(error)
        if self._stroke and self._stroke.is_empty:
            self.report({"INFO"}, next(iter(self._stroke.warnings), "That changes no tile"))
            return {"CANCELLED"}
        return super().execute(context)

    def work(self, context: Context) -> Steps[Outcome]:
        assert self._stroke
        return self._stroke.finish(context)

    def handle_event(self, context: Context, event: Event) -> set[str]:
        if not self._is_held:
            return super().handle_event(context, event)
        assert self._stroke
        if event.type in ("ESC", "RIGHTMOUSE", "WINDOW_DEACTIVATE"):
            return {"CANCELLED"}
        if event.type in ("MOUSEMOVE", "LEFTMOUSE"):
            self._drag(context, event, self._stroke)
        if (event.type, event.value) != ("LEFTMOUSE", "RELEASE"):
            return {"RUNNING_MODAL"}
        self._is_held = False
        return self.execute(context)

    def cancel(self, context: Context) -> None:
        super().cancel(context)
        overlay.show(None)
        redraw()


class TILEGEN_OT_toggle_brush(Operator):
    bl_idname = "tilegen.toggle_brush"
    bl_label = "Paint"
    bl_description = "Take up the brush that paints the maps on the land, or put it down"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> set[str]:
        if is_in_hand(context):
            bpy.ops.wm.tool_set_by_id(name="builtin.select_box")
        else:
            take_brush(context)
        return {"FINISHED"}


class TILEGEN_OT_aim_brush(Operator):
    bl_idname = "tilegen.aim_brush"
    bl_label = "Aim the Brush"
    bl_description = "Show the tiles under the brush"
    bl_options = {"INTERNAL"}

    grow: IntProperty(name="Grow", description="Tiles to add to its size", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.grow:
            context.window_manager.tilegen_brush.grow(self.grow)
            redraw()
        with suppress(InputError):  # a click says what is wrong
            if not journal.is_open():
                canvas = overlay.current_canvas(context)
                if overlay.aim(canvas, _brush(context, event), _place(context, event, canvas)):
                    context.region.tag_redraw()
        return {"PASS_THROUGH"}


class TILEGEN_OT_paint_with(Operator):
    bl_idname = "tilegen.paint_with"
    bl_label = "Paint With"
    bl_description = "Paint with this type"
    bl_options = {"INTERNAL"}

    name: StringProperty(name="Name", description="The terrain type")

    def execute(self, context: Context) -> set[str]:
        if not (kind := read_panel_types(context.scene).get(self.name)):
            return {"CANCELLED"}
        context.window_manager.tilegen_brush.type = context.scene.tilegen.shown_type = self.name
        if not (context.area and context.area.type == "VIEW_3D"):
            pencil.take_pencil(context)
            pencil.set_color(context, kind.color)
        return {"FINISHED"}
