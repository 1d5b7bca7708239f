"""What all operators share: all or nothing, progress, Esc, one undo step and reports."""

import math
import os
import time
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Object, Operator

from ..blender.actions.action import run_as_action
from ..blender.actions.ownership import settle_terrain
from ..blender.actions.upkeep import prepare_scene
from ..blender.data import journal
from ..blender.data.outcome import Outcome
from ..blender.terrain.selection import list_selected
from ..errors import InputError
from ..steps import Audience, Progress, Steps

_WITHOUT_PROGRESS = 0.15
"""Seconds that an action may take before the window is given back."""
BETWEEN_REDRAWS = 0.05
"""Seconds of work after that. Esc waits for these, and for the step that runs past them."""
STILL_AT_WORK = "tilegen is still at work. Wait for it, or press Esc."
LOOKING_AROUND = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "MOUSEROTATE")


class ModalOperator(Operator):
    """The base of operators that take events. However one ends, `cancel` cleans up after it."""

    def refuse(self, reason: InputError | str) -> set[str]:
        self.report({"ERROR"}, str(reason))
        return {"CANCELLED"}

    def handle_event(self, context: Context, event: Event) -> set[str]:
        raise NotImplementedError

    def modal(self, context: Context, event: Event) -> set[str]:
        result = {"CANCELLED"}
        try:
            result = self.handle_event(context, event)
        finally:
            if result & {"CANCELLED", "FINISHED"}:
                self.cancel(context)
        return result


class TerrainOperator(ModalOperator):
    """The base of operators that run as one action. Override `run`, or `work` for long work.

    Each needs `UNDO`, since even one that only reads the terrain first closes its open borders.
    Blender's undo history can be corrupted by a change that has no step.
    """

    bl_options = {"REGISTER", "UNDO"}
    needs_object_mode = True
    builds = False
    """Whether it reads or changes the terrain's maps, curves or record."""
    can_stop_early = False
    _timer: Any = None
    _is_modal = False
    """Whether it was taking events before its work began."""

    def run(self, context: Context) -> Outcome:
        """Do quick work and return its outcome."""
        raise NotImplementedError

    def work(self, context: Context) -> Steps[Outcome]:
        """Do long work, yielding progress, and return its outcome. By default it calls `run`."""
        yield from ()
        return self.run(context)

    def _whole(self) -> Steps[Outcome]:
        if self.needs_object_mode:
            prepare_scene(bpy.context)
        if self.builds:
            settle_terrain(bpy.context)
        return (yield from self.work(bpy.context))

    def _work_for(self, seconds: float) -> set[str] | Progress:
        """Advance the work for about this long. Return its progress, or a result if it ended."""
        deadline = time.monotonic() + seconds
        try:
            while True:
                progress = next(self._steps)
                if self.audience.awaits_redraw or time.monotonic() > deadline:
                    self.audience.awaits_redraw = False
                    return progress
        except StopIteration as end:
            self.report({"INFO"}, end.value.message)
            for warning in end.value.warnings:
                self.report({"WARNING"}, warning)
            return {"FINISHED"}
        except InputError as error:
            return self.refuse(error)

    def invoke(self, context: Context, event: Event) -> set[str]:
        return self.execute(context)

    def execute(self, context: Context) -> set[str]:
        """Start the work, and go on modally with a progress bar if a user is kept waiting."""
        if journal.is_open():
            return self.refuse(STILL_AT_WORK)
        # A script needs the result when its call returns, and so does Adjust Last Operation.
        watched = self.options.is_invoke and not (self.options.is_repeat or bpy.app.background)
        self.audience = Audience(present=bool(watched and context.window))
        self._steps = run_as_action(self._whole())
        result = self._work_for(_WITHOUT_PROGRESS if self.audience.present else math.inf)
        if not isinstance(result, Progress):
            return result
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        if not self._is_modal:
            context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("WAIT")
        self._show(context, result)
        return {"RUNNING_MODAL"}

    def _show(self, context: Context, progress: Progress) -> None:
        """Show the progress and the keys in the status bar."""
        can_stop_early = self.can_stop_early

        def draw(bar: Any, _: Context) -> None:
            row = bar.layout.row()
            row.ui_units_x = 16
            row.progress(factor=progress.fraction, text=f"{progress.task} {progress.fraction:.0%}")
            bar.layout.label(text="Cancel", icon="EVENT_ESC")
            if can_stop_early:
                bar.layout.label(text="Stop Here", icon="EVENT_RETURN")

        context.workspace.status_text_set(draw)
        self._rested = time.monotonic()

    def handle_event(self, context: Context, event: Event) -> set[str]:
        if event.type == "ESC":
            self.report({"INFO"}, "Cancelled. Nothing was changed")
            return {"CANCELLED"}
        if event.type in ("RET", "NUMPAD_ENTER", "SPACE") and event.value == "PRESS":
            self.audience.has_seen_enough = True
        if event.type != "TIMER":
            return {"PASS_THROUGH" if event.type.startswith(LOOKING_AROUND) else "RUNNING_MODAL"}
        # Where a redraw is slow, as with thousands of tiles, most time still goes to the work.
        redraw = time.monotonic() - self._rested
        result = self._work_for(min(max(BETWEEN_REDRAWS, 2 * redraw), 2))
        if isinstance(result, Progress):
            self._show(context, result)
            return {"RUNNING_MODAL"}
        return result

    def cancel(self, context: Context) -> None:
        """Leave the modal state, and roll the work back unless it is finished."""
        if self._timer is None:  # a dialog was closed
            return
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        self._timer = None
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
            for area in context.window.screen.areas:
                area.tag_redraw()


class SelectionOperator(TerrainOperator):
    """The base of operators that work on the selected tiles, or on all if none is selected."""

    only_selected: BoolProperty(
        name="Only Selected",
        description="If tiles are selected, work on those alone",
        default=True,
        options={"SKIP_SAVE"},
    )

    def selection(self, context: Context) -> list[Object]:
        return list_selected(context) if self.only_selected else []


def make_absolute(typed: str) -> Path:
    """Return the whole path of one that may begin at the .blend, at home or where Blender runs."""
    return Path(os.path.normpath(Path(bpy.path.abspath(typed)).expanduser().absolute()))


def make_file_property(description: str, default: str = "") -> Any:
    return StringProperty(
        name="File", description=description, subtype="FILE_PATH", default=default
    )


class FileOperator(TerrainOperator):
    """The base of operators that ask for their `filepath` in the file browser."""

    bl_options = {"UNDO"}
    needs_object_mode = False

    def invoke(self, context: Context, event: Event) -> set[str]:
        if name := self.properties.filepath:  # the browser ignores a default that was not set
            folder = Path(bpy.data.filepath).parent if bpy.data.filepath else Path.home()
            self.properties.filepath = str(folder / name)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def path(self) -> Path:
        """Return the chosen file as an absolute path, or raise InputError if there is none."""
        if not self.filepath:
            raise InputError("No file was chosen. Give one as filepath.")
        return make_absolute(self.filepath)
