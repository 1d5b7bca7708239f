"""What all operators share: Object Mode, a progress cursor, one undo step and reports."""

import bpy
from bpy.types import Context, Object, Operator

from ..errors import InputError
from ..scene.outcome import Outcome
from ..steps import Steps, finish


class TerrainOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Context) -> Outcome:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        # Outside Object Mode, meshes are stale to read and lose what is written to them.
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        try:
            outcome = self.run(context)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        context.view_layer.update()
        self.report({"INFO"}, outcome.message)
        for warning in outcome.warnings:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}


def with_progress(context: Context, steps: Steps[Outcome]) -> Outcome:
    windows = context.window_manager
    windows.progress_begin(0, 1)
    try:
        return finish(steps, lambda progress: windows.progress_update(progress.fraction))
    finally:
        windows.progress_end()


def select_only(context: Context, objects: list[Object]) -> None:
    layer = context.view_layer
    layer.update()
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    in_layer = set(layer.objects)
    for obj in objects:
        if obj in in_layer:
            obj.select_set(True)
            layer.objects.active = obj
