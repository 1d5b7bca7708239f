"""Whether Blender is in the middle of something, so that its data must be left alone."""

import bpy
from bpy.types import Operator, Window

_OURS_AND_BLENDERS = (__name__.removesuffix("viewport.busy"), "bl_operators.")


def _is_another_add_ons(operator: Operator) -> bool:
    python_class = Operator.bl_rna_get_subclass_py(operator.bl_idname)  # None for one in C
    return bool(python_class) and not python_class.__module__.startswith(_OURS_AND_BLENDERS)


def has_modal_work(window: Window) -> bool:
    """Return whether a modal operator of tilegen's or Blender's is running, such as a drag.

    Other add-ons' do not count. Some, like those that show key presses, run all the time.
    Nor does Render, which stays on after its work until the mouse moves; see `is_rendering`.
    """
    running = (each for each in window.modal_operators if each.bl_idname != "RENDER_OT_render")
    return not all(map(_is_another_add_ons, running))


def is_rendering() -> bool:
    """Return whether a render or bake is reading the data on a thread of its own.

    One that a script or the command line waits for has no such thread.
    """
    return bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE")
