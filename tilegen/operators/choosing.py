"""Choosing the selected tiles' next variant from pictures."""

from contextlib import ExitStack

import bpy
import numpy as np
from bpy.types import Context, Event
from mathutils import Vector

from ..blender.actions.regenerate import preview_variants
from ..blender.data import journal
from ..blender.promises.checking import list_endangered
from ..blender.terrain.finding import find_terrain
from ..blender.terrain.selection import list_selected
from ..errors import InputError, listed
from ..land.rework.history import Wish
from ..project.overrides import SHAPES, TILE_OPTIONS
from ..viewport.drawing import add_handler, redraw
from ..viewport.gallery import Gallery
from ..viewport.relief_model import relief_model
from .base import STILL_AT_WORK, ModalOperator
from .tiles import MOST_SKIPPED

_PAGES = {"RIGHT_ARROW": 1, "SPACE": 1, "WHEELDOWNMOUSE": 1, "LEFT_ARROW": -1, "WHEELUPMOUSE": -1}
_STRENGTHS = {"UP_ARROW": 0.25, "DOWN_ARROW": -0.25}


class TILEGEN_OT_choose_variant(ModalOperator):
    bl_idname = "tilegen.choose_variant"
    bl_label = "Choose Variant"
    bl_description = "Show other variants of the selected tiles as pictures. A click takes one"

    def execute(self, context: Context) -> set[str]:
        return self.refuse("Choosing needs a 3D view and the mouse. In a script, use regenerate.")

    def invoke(self, context: Context, event: Event) -> set[str]:
        if bpy.app.background or not context.area or context.area.type != "VIEW_3D":
            return self.execute(context)
        if journal.is_open():
            return self.refuse(STILL_AT_WORK)
        if context.mode != "OBJECT":
            return self.refuse("Choose Variant works in Object Mode. Return to it first.")
        try:
            self._previews = preview_variants(list_selected(context))
        except InputError as error:
            return self.refuse(error)
        region = next(each for each in context.area.regions if each.type == "WINDOW")
        right = region.data.view_rotation @ Vector((1, 0, 0))
        self._heading = float(np.arctan2(right.y, right.x))
        self._gallery, self._showing = Gallery(context.area, region), ExitStack()
        self._page, self._shape, self._strength = 0, "any", 1.0
        self._offer()
        manager = context.window_manager
        self._showing.callback(redraw)
        self._showing.callback(add_handler(self._gallery.draw, "POST_PIXEL"))
        timer = manager.event_timer_add(0.02, window=context.window)
        self._showing.callback(manager.event_timer_remove, timer)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _offer(self) -> None:
        self._wishes = self._previews.list_wishes(self._page, self._shape, self._strength)
        hints = ["Click a variant to take it.    Wheel: more    Esc: keep the one you have"]
        if self._previews.has_shapes:
            hints.append(f"Tab: shape ({self._shape})    Up, Down: strength ({self._strength:g})")
        self._gallery.show([self._label(wish) for wish in self._wishes], hints)
        redraw()

    def _label(self, wish: Wish) -> str:
        number = self._previews.find_number(wish)
        return f"Variant {number}" if wish.shape == "any" else f"{wish.shape.title()} {number}"

    def _add_picture(self) -> None:
        """Make one picture, so that the window stays alive while a large group's are made."""
        models = self._gallery.models
        land = self._previews.make_land(self._wishes[len(models)])
        if terrain := find_terrain(bpy.context, read_only=True):
            broken = list_endangered(terrain, self._previews.measure_rises(land))
            self._gallery.faults[len(models)] = f"Breaks: {listed(broken, 2)}" if broken else ""
        models.append(relief_model(self._previews, land, self._heading))
        redraw()

    def _press(self, key: str) -> None:
        if key in _PAGES:
            last = MOST_SKIPPED // len(self._wishes) - 1
            self._page = min(max(self._page + _PAGES[key], 0), last)
        elif key in _STRENGTHS and self._previews.has_shapes:
            wanted = self._strength + _STRENGTHS[key]
            self._strength = min(max(wanted, 0.25), TILE_OPTIONS["strength"].high)
        elif key == "TAB" and self._previews.has_shapes:
            names = list(SHAPES)
            self._shape = names[(names.index(self._shape) + 1) % len(names)]
        else:
            return
        self._offer()

    def handle_event(self, context: Context, event: Event) -> set[str]:
        gallery, before = self._gallery, self._gallery.pointed_at
        if event.type == "TIMER" and len(gallery.models) < len(self._wishes):
            self._add_picture()
        gallery.point(event.mouse_x, event.mouse_y)
        if gallery.pointed_at != before:
            redraw()
        if event.value != "PRESS":
            return {"RUNNING_MODAL"}
        if event.type in ("ESC", "RIGHTMOUSE"):
            return {"CANCELLED"}
        if event.type != "LEFTMOUSE" or gallery.pointed_at is None:
            self._press(event.type)
            return {"RUNNING_MODAL"}
        shape, strength, skip = self._wishes[gallery.pointed_at]
        self.cancel(context)
        try:  # Regenerate makes the undo step, and shows in Adjust Last Operation
            bpy.ops.tilegen.regenerate(
                "INVOKE_DEFAULT", True, shape=shape.upper(), strength=strength, skip=skip
            )
        except RuntimeError as error:
            return self.refuse(str(error).removeprefix("Error: ").strip())
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        self._showing.close()
