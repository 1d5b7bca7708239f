"""Making curves and footprints features, and finding a feature."""

from typing import Any

from bpy.props import BoolProperty, FloatProperty, StringProperty
from bpy.types import Context, Object

from ..blender.actions.drawing import add_pads_under, build_features
from ..blender.actions.showing import show_feature
from ..blender.curves.marking import KIND_OPTION, add_features, remove_features
from ..blender.data.outcome import Outcome
from ..blender.data.tile import get_block
from ..blender.features.stored import read_verdicts
from ..blender.terrain.selection import find_member
from ..steps import Steps
from .base import TerrainOperator


def make_kind_property() -> Any:
    """Return a property for a feature's kind. It is text, so that it takes either letter case."""
    return StringProperty(
        name=KIND_OPTION.label,
        description=f"One of {', '.join(KIND_OPTION.choices)}",
        default=KIND_OPTION.default,
        search=lambda self, context, text: KIND_OPTION.choices,
    )


def _list_selected(context: Context) -> list[Object]:
    return list(context.view_layer.objects.selected)


class _Marking(TerrainOperator):
    builds = True

    bl_options = {"UNDO"}

    update: BoolProperty(
        name="Update", description="Make the land follow at once", options={"SKIP_SAVE"}
    )

    def work(self, context: Context) -> Steps[Outcome]:
        outcome = self.run(context)
        return (yield from build_features(context, outcome)) if self.update else outcome


class TILEGEN_OT_add_feature(_Marking):
    bl_idname = "tilegen.add_feature"
    bl_label = "Add Feature"
    bl_description = "Make the selected curves features of this kind, one for each spline"

    kind: make_kind_property()

    def run(self, context: Context) -> Outcome:
        return add_features(context.scene, _list_selected(context), self.kind)


class TILEGEN_OT_remove_feature(_Marking):
    bl_idname = "tilegen.remove_feature"
    bl_label = "Remove Feature"
    bl_description = "Make the selected features plain curves, which leave the ground alone"

    delete: BoolProperty(name="Delete", description="Delete the curves too", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        deleting = "Delete the selected features, and give the ground back"
        return deleting if properties.delete else cls.bl_description

    def run(self, context: Context) -> Outcome:
        return remove_features(_list_selected(context), self.delete)


class TILEGEN_OT_add_pad(TerrainOperator):
    bl_idname = "tilegen.add_pad"
    builds = True
    bl_label = "Pad Under Object"
    bl_description = "Level the ground under each selected object, at the height of its base"

    margin: FloatProperty(
        name="Margin (m)",
        description="The metres by which the pad reaches beyond the object",
        default=2,
        min=0,
        max=1000,
    )

    def work(self, context: Context) -> Steps[Outcome]:
        return add_pads_under(context, _list_selected(context), self.margin)


class TILEGEN_OT_show_feature(TerrainOperator):
    bl_idname = "tilegen.show_feature"
    bl_label = "Show Feature"
    bl_description = "Look at this feature, or at the place where it breaks its promise"
    bl_options = {"UNDO", "INTERNAL"}
    needs_object_mode = False

    name: StringProperty(name="Name", description="The feature")

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        block = get_block(find_member(context.scene))
        verdict = read_verdicts(block).get(properties.name) if block else None
        if not verdict:
            return cls.bl_description
        return f"{verdict.report.rstrip('.')}.\nClick to look at it"

    def run(self, context: Context) -> Outcome:
        return show_feature(context, self.name)
