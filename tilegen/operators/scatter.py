"""What stands on the ground: scattered items, and the user's own objects."""

from bpy.props import BoolProperty
from bpy.types import Context

from ..blender.actions.upkeep import require_closed_terrain
from ..blender.data.outcome import Outcome, count
from ..blender.features.fitting import fit_villages_to_objects
from ..blender.scatter.drop import drop_objects
from ..blender.scatter.real_items import make_real
from ..blender.scatter.scatter import is_scattered, scatter_items
from ..blender.terrain.finding import require_terrain
from ..blender.terrain.joined import choose_keys
from ..errors import InputError
from ..steps import Steps
from .base import SelectionOperator, TerrainOperator


class TILEGEN_OT_scatter(SelectionOperator):
    bl_idname = "tilegen.scatter"
    bl_label = "Scatter Again"
    bl_description = (
        "Place the items of the selected tiles, or of all, anew: after you changed an object or "
        "collection that a rule names. Changed rules need Generate"
    )

    def work(self, context: Context) -> Steps[Outcome]:
        terrain = require_terrain(context)
        if not is_scattered(terrain):
            raise InputError(
                "This terrain has no scatter. Switch it on and click Generate from Maps; it needs "
                "all four stages, and no direct map."
            )
        keys = choose_keys(terrain, self.selection(context))
        yield from fit_villages_to_objects(terrain)
        warnings = yield from scatter_items(terrain.read_again(), keys)
        return Outcome(f"Scattered on {count(len(keys))}", warnings)


class TILEGEN_OT_make_real(SelectionOperator):
    bl_idname = "tilegen.make_real"
    bl_label = "Make Real"
    bl_description = (
        "Turn the instances on the selected tiles, or on all, into objects that you can move and "
        "delete. Nothing more is scattered on a tile until its objects are all deleted"
    )

    def run(self, context: Context) -> Outcome:
        terrain = require_terrain(context)
        return make_real(terrain, choose_keys(terrain, self.selection(context)))


class TILEGEN_OT_drop_to_ground(TerrainOperator):
    bl_idname = "tilegen.drop_to_ground"
    bl_label = "Drop to Ground"
    bl_description = "Move the selected objects of yours straight up or down onto the terrain"

    keep: BoolProperty(
        name="Keep There",
        description="Move them again whenever the ground under them changes",
        options={"SKIP_SAVE"},
    )
    by_origin: BoolProperty(
        name="By Origin", description="Put their origins on the ground, not their lowest points"
    )

    def run(self, context: Context) -> Outcome:
        selected = list(context.view_layer.objects.selected)
        return drop_objects(require_closed_terrain(context), selected, self.keep, self.by_origin)
