"""Test Drive: the keys, the mouse and the view. The physics is in `playtest/drive.py`."""

import time
from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np
from bpy.props import BoolProperty
from bpy.types import Context, Event, SpaceView3D
from mathutils import Vector

from ..blender.actions.action import run_as_action
from ..blender.actions.upkeep import require_closed_terrain, tidy_scene
from ..blender.data import journal
from ..blender.data.temporary import set_temporarily
from ..blender.data.transforms import get_unit
from ..blender.look.framing import get_view_heading
from ..blender.playtest.damage import Damage
from ..blender.playtest.daylight import lend_daylight
from ..blender.playtest.escort import lend_camera
from ..blender.playtest.picking import create_footing, create_walker, find_start
from ..blender.project.panel_settings import read_tool_settings
from ..blender.terrain.finding import require_terrain
from ..errors import InputError
from ..playtest.drive import Controls, Drive
from ..project.playtest_settings import PlaytestSettings
from ..steps import finish
from ..viewport import walkability
from ..viewport.drawing import add_handler, in_metres, redraw
from ..viewport.tank import TankView
from .base import ModalOperator

_RADIANS_A_PIXEL = 0.003
_LONGEST_FRAME = 0.25
_AXES = (("W", "S"), ("A", "D"), ("E", "Q"))
_ARROWS = {"UP_ARROW": "W", "DOWN_ARROW": "S", "LEFT_ARROW": "A", "RIGHT_ARROW": "D"}
_RUNNING = {"LEFT_SHIFT", "RIGHT_SHIFT"}
_SHOWN = {"P": "points", "N": "normals"}


def _borrow_view(space: SpaceView3D, size: float, is_lit: bool, stack: ExitStack) -> None:
    """Set the viewport up for driving. Closing the stack restores it."""
    view, overlay = space.region_3d, space.overlay
    kept = {name: getattr(view, name).copy() for name in ("view_location", "view_rotation")}
    hidden = ["floor", "axis_x", "axis_y", "cursor", "text", "outline_selected", "wireframes"]
    hidden += ["object_origins", "relationship_lines", "extras"]
    for owner, values in (
        (view, kept | {"view_distance": 10 * size, "view_perspective": "PERSP"}),
        (space, {"lens": 38, "clip_start": 0.2 * size, "show_gizmo": False, "lock_cursor": False}),
        (space, {"lock_object": None, "show_region_ui": False, "show_region_toolbar": False}),
        (overlay, {f"show_{name}": False for name in hidden}),
        (space.shading, {"type": "MATERIAL" if is_lit else space.shading.type}),
        (space.shading, {"use_scene_world": True, "use_scene_lights": True}),
        # Without overlays, Material Preview leaves no depth to draw the tank by.
        (overlay, {"show_overlays": True, "wireframe_threshold": 1}),
    ):
        stack.enter_context(set_temporarily(owner, **values))


class TILEGEN_OT_test_drive(ModalOperator):
    bl_idname = "tilegen.test_drive"
    bl_label = "Test Drive"
    bl_description = "Drive a tank from the 3D cursor and fire at the ground. Esc leaves"
    bl_options = {"UNDO", "GRAB_CURSOR", "BLOCKING"}

    on_foot: BoolProperty(
        name="On Foot", description="Start without the tank", options={"SKIP_SAVE", "HIDDEN"}
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        walk = "Walk from the 3D cursor under a sky, with your eyes at 1.7 m. Esc leaves"
        return walk if properties.on_foot else cls.bl_description

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("It needs a 3D viewport, and tilegen must not be at work")
        return bool(context.area and context.area.type == "VIEW_3D" and not journal.is_open())

    def _start(self, context: Context) -> TankView:
        finish(run_as_action(tidy_scene()))
        require_closed_terrain(context)
        terrain, space = require_terrain(context), context.area.spaces.active
        settings = PlaytestSettings.from_keys(read_tool_settings(context.scene))
        damage = Damage(terrain, settings)
        footing = create_footing(terrain, damage.ground)
        size = min(np.ptp(damage.ground.bounds[:, :2], axis=0).max() / 200, 1)
        drive = Drive(
            footing.for_tank(), find_start(terrain, footing), get_view_heading(space), size
        )
        self._walker = cache(lambda: create_walker(terrain, footing, settings.slope))
        if self.on_foot:
            drive.swap(self._walker())
        return TankView(drive, damage)

    def invoke(self, context: Context, event: Event) -> set[str]:
        try:
            self._view = view = self._start(context)
        except InputError as error:
            return self.refuse(error)
        walkability.hide()  # the first hit would outdate it
        self._space, manager = context.area.spaces.active, context.window_manager
        self._held: set[str] = set()
        self._mouse, self._then = (event.mouse_x, event.mouse_y), time.monotonic()
        with ExitStack() as stack:
            stack.callback(redraw)
            stack.callback(view.damage.discard)
            stack.enter_context(lend_daylight(view.damage.terrain))
            _borrow_view(self._space, view.drive.size / get_unit(), self.on_foot, stack)
            self._escort = stack.enter_context(lend_camera(context.scene))
            stack.callback(add_handler(in_metres(view.draw), "POST_VIEW"))
            stack.callback(add_handler(view.draw_text, "POST_PIXEL"))
            timer = manager.event_timer_add(1 / 60, window=context.window)
            stack.callback(manager.event_timer_remove, timer)
            context.window.cursor_modal_set("NONE")
            stack.callback(context.window.cursor_modal_restore)
            self._advance(context)
            self._ending = stack.pop_all()
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _advance(self, context: Context) -> None:
        """Step the physics by the time since the last frame, apply hits, and move the view."""
        now, drive, view = time.monotonic(), self._view.drive, self._space.region_3d
        seconds, self._then = min(now - self._then, _LONGEST_FRAME), now
        forward, left, up = ((more in self._held) - (less in self._held) for more, less in _AXES)
        controls = Controls(forward, left, up, bool(self._held & _RUNNING))
        for strike in drive.step(controls, 0 if self._view.is_leaving else seconds):
            try:
                self._view.damage.strike(strike)
                self._walker.cache_clear()
            except InputError as error:  # no reason to lose the damage so far
                self.report({"WARNING"}, str(error))
        ahead = Vector(drive.sight())
        view.view_rotation = ahead.to_track_quat("-Z", "Y")
        view.view_location = Vector(drive.eye() / get_unit()) + ahead * view.view_distance
        if drive.walker:
            self._escort(drive.eye())
        self._view.refresh()
        context.area.tag_redraw()

    def _press(self, key: str) -> None:
        drive = self._view.drive
        if key == "TAB":
            drive.swap(self._walker())
        elif key == "LEFTMOUSE" and not drive.walker:
            drive.fire()
        elif key == "F" and not drive.walker:
            drive.toggle_flight()
        elif key == "O":
            self._space.overlay.show_wireframes ^= True
        elif key == "M":
            shading = self._space.shading
            shading.type = "SOLID" if shading.type == "MATERIAL" else "MATERIAL"
        elif key in _SHOWN:
            self._view.shows ^= {_SHOWN[key]}
        else:
            self._held.add(key)

    def _answer(self, key: str) -> set[str]:
        """Handle a key while the user is asked whether to keep the damage."""
        if key in ("RET", "NUMPAD_ENTER"):
            outcome = finish(run_as_action(self._view.damage.keep()))
            self.report({"INFO"}, outcome.message)
            return {"FINISHED"}
        if key in ("X", "DEL", "BACK_SPACE"):
            self.report({"INFO"}, "Discarded the damage")
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def handle_event(self, context: Context, event: Event) -> set[str]:
        view, key = self._view, _ARROWS.get(event.type, event.type)
        if key == "TIMER":
            self._advance(context)
        elif key == "MOUSEMOVE":
            left, up = self._mouse[0] - event.mouse_x, event.mouse_y - self._mouse[1]
            self._mouse = event.mouse_x, event.mouse_y
            view.drive.aim(left * _RADIANS_A_PIXEL, up * _RADIANS_A_PIXEL)
        elif key == "WINDOW_DEACTIVATE":
            self._held.clear()
        elif event.value == "RELEASE":
            self._held.discard(key)
        elif event.value == "PRESS" and not event.is_repeat:
            if key == "ESC":
                view.is_leaving ^= True
                return {"RUNNING_MODAL" if view.damage.hits else "CANCELLED"}
            if view.is_leaving:
                return self._answer(key)
            self._press(key)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        """Restore the viewport, and discard any damage that was not kept."""
        self._ending.close()
