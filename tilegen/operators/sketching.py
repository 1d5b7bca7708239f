"""Drawing a feature on the ground with the mouse."""

import math
from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import Context, Event, Region

from ..blender.actions.drawing import draw_feature
from ..blender.curves.marking import KIND_OPTION
from ..blender.curves.reading import SceneCurves
from ..blender.data import journal
from ..blender.data.outcome import Outcome
from ..blender.playtest.picking import pick_ground
from ..blender.terrain.finding import require_terrain
from ..errors import InputError
from ..features import KINDS
from ..steps import Steps
from ..viewport.drawing import add_handler, redraw
from ..viewport.screen import mouse_ray, on_screen
from ..viewport.sketch import Sketch
from .base import LOOKING_AROUND, TerrainOperator
from .features import make_kind_property

_SAME_SPOT, _DRAG_STEP = 6, 30
"""The pixels within which a click is on a point, and between the points that a drag adds."""
_NAVIGATION = (*LOOKING_AROUND, "NUMPAD_", "NDOF_", "HOME", "ACCENT_GRAVE", "TIMER", "MOUSESMART")


def _find_view_under_mouse(context: Context, event: Event) -> Region | None:
    """Return the 3D view under the mouse, unless a sidebar or a toolbar covers it there."""
    under = [
        region
        for area in context.window.screen.areas
        for region in (area.regions if area.type == "VIEW_3D" else ())
        if 0 <= event.mouse_x - region.x < region.width
        if 0 <= event.mouse_y - region.y < region.height
    ]
    return under[0] if [region.type for region in under] == ["WINDOW"] else None


class TILEGEN_OT_draw_feature(TerrainOperator):
    bl_idname = "tilegen.draw_feature"
    builds = True
    bl_label = "Draw Feature"
    bl_description = "Draw a feature on the ground with the mouse"
    bl_options = {"UNDO"}
    _sketch: Any = None
    _showing: ExitStack | None = None

    kind: make_kind_property()

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return kind.hint if (kind := KINDS.get(properties.kind.lower())) else ""

    def invoke(self, context: Context, event: Event) -> set[str]:
        if journal.is_open() or not context.window:
            return self.execute(context)  # which says why not
        try:
            self._kind = KINDS[KIND_OPTION.check(self.kind, self.bl_label)]
            self._terrain = require_terrain(context)
            # Now, so that the drawing is not lost to another curve's fault.
            SceneCurves.active(context.scene).read()
        except InputError as error:
            return self.refuse(error)
        self._sketch = Sketch(self._kind.shape.is_closed, self._kind.hint)
        self._is_dragging, self._is_modal, self._showing = False, True, ExitStack()
        self._showing.callback(redraw)
        self._showing.callback(add_handler(self._sketch.draw, "POST_PIXEL"))
        context.window.cursor_modal_set("CROSSHAIR")
        self._showing.callback(context.window.cursor_modal_restore)
        context.window_manager.modal_handler_add(self)
        redraw()
        return {"RUNNING_MODAL"}

    def work(self, context: Context) -> Steps[Outcome]:
        if self._sketch is None:
            raise InputError("Drawing needs the mouse. In a script, use add_feature on a curve.")
        return draw_feature(context, self._kind.name, np.array(self._sketch.points))

    def _follow_mouse(self, context: Context, event: Event) -> bool:
        """Follow the mouse, and add a point for a click or a drag. Return whether that ends it."""
        sketch, region = self._sketch, _find_view_under_mouse(context, event)
        is_click = event.type == "LEFTMOUSE" and event.value != "RELEASE"
        was_dragging = self._is_dragging
        if event.type == "LEFTMOUSE":
            self._is_dragging = is_click and region is not None
        sketch.hover = None
        if region is None:
            return False
        mouse = event.mouse_x - region.x, event.mouse_y - region.y
        sketch.hover = pick_ground(self._terrain, *mouse_ray(region, event))
        first = last = math.inf
        if sketch.points:
            ends = on_screen(region, np.array([sketch.points[0], sketch.points[-1]]))
            apart = np.hypot(*(ends - mouse).T) / context.preferences.system.ui_scale
            first, last = np.nan_to_num(apart, nan=math.inf)
        # A second click on the last point is a double click, however slow.
        if is_click and (last < _SAME_SPOT or (sketch.is_closed and first < _SAME_SPOT)):
            return True
        step = _DRAG_STEP if event.type == "MOUSEMOVE" else _SAME_SPOT
        most = self._kind.shape.most_points
        if sketch.hover is not None and (is_click or was_dragging) and last >= step:
            del sketch.points[most - 1 :]  # a drag moves the last point that it can have
            sketch.points.append(sketch.hover)
        return len(sketch.points) == most and not self._is_dragging

    def handle_event(self, context: Context, event: Event) -> set[str]:
        if self._showing is None:  # the drawing is done, and the land is following it
            return super().handle_event(context, event)
        key, points, fewest = event.type, self._sketch.points, self._kind.shape.fewest_points
        is_done = event.value == "PRESS" and key in ("RET", "NUMPAD_ENTER", "SPACE")
        # Alt with the left button stands in for the middle one.
        if not is_done and (key.startswith(_NAVIGATION) or (key == "LEFTMOUSE" and event.alt)):
            return {"PASS_THROUGH"}
        if key in ("LEFTMOUSE", "MOUSEMOVE"):
            is_done = self._follow_mouse(context, event)
        elif event.value == "PRESS" and key in ("ESC", "RIGHTMOUSE"):
            return {"CANCELLED"}
        elif event.value == "PRESS" and (key == "BACK_SPACE" or (key == "Z" and event.ctrl)):
            del points[-1:]
        redraw()
        if is_done and len(points) >= fewest:
            self.cancel(context)
            return self.execute(context)
        if is_done:
            self.report({"WARNING"}, f"It needs {fewest} points. Click more")
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        if self._showing:
            self._showing.close()
            self._showing = None
        super().cancel(context)
