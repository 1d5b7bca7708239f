"""What is done to the selected tiles: variants, locks, hand edits, Join and Split."""

from functools import partial
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Context

from ..blender.actions.layouts import vary_with_villages
from ..blender.actions.regenerate import regenerate_tiles, restore_previous_variant
from ..blender.data.outcome import Outcome
from ..blender.data.tile import Tile
from ..blender.project.panel_settings import forget_project_variants
from ..blender.terrain.edits import clear_edits, drop_edits, lock_tiles
from ..blender.terrain.finding import require_terrain
from ..blender.terrain.join import join_tiles, split_joined
from ..blender.terrain.selection import list_selected, select_only
from ..land.rework.history import Wish
from ..option import as_typed
from ..project.overrides import SHAPES, TILE_OPTIONS
from ..steps import Steps
from .base import TerrainOperator
from .stages import keep_edits_property

MOST_SKIPPED = 1000
_STRENGTH = TILE_OPTIONS["strength"]


def _forget_variants(context: Context) -> None:
    tiles = filter(None, map(Tile.of, list_selected(context)))
    forget_project_variants(context.scene, [tile.key for tile in tiles])


class TILEGEN_OT_regenerate(TerrainOperator):
    bl_idname = "tilegen.regenerate"
    bl_label = "Regenerate"
    bl_description = "Give the selected tiles their next variant, or their village another layout"

    borders: BoolProperty(
        name="With Borders",
        description="Renew their rims too, and so a band of each neighbour",
        options={"SKIP_SAVE"},
    )
    keep_edits: keep_edits_property("Carry sculpting onto the new variant")
    shape: EnumProperty(
        name="Shape",
        description="The landform that the tiles get",
        items=[(name.upper(), name.title(), text) for name, text in SHAPES.items()],
        options={"SKIP_SAVE"},
    )
    strength: FloatProperty(
        name="Strength",
        description="How bold the new landform is",
        default=_STRENGTH.default,
        min=_STRENGTH.low,
        max=_STRENGTH.high,
        options={"SKIP_SAVE"},
    )
    skip: IntProperty(
        name="Skip",
        description="Pass over this many variants",
        min=0,
        max=MOST_SKIPPED,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        renewed = "Give the selected tiles their next variant, with new rims. Neighbours change too"
        return renewed if properties.borders else cls.bl_description

    def work(self, context: Context) -> Steps[Outcome]:
        selected = list_selected(context)
        wish = Wish(self.shape.lower(), as_typed(self.strength), self.skip)
        surroundings = require_terrain(context) if self.borders else None
        outcome = yield from vary_with_villages(
            selected, 1 + self.skip, partial(regenerate_tiles, borders_in=surroundings, wish=wish)
        )
        _forget_variants(context)
        if not self.keep_edits:
            terrain = require_terrain(context)
            clear_edits(terrain, terrain.get_keys(selected))
        return outcome


class TILEGEN_OT_previous_variant(TerrainOperator):
    bl_idname = "tilegen.previous_variant"
    bl_label = "Previous Variant"
    bl_description = "Take the selected tiles one variant back. Regenerate takes them forward again"

    def work(self, context: Context) -> Steps[Outcome]:
        _forget_variants(context)
        vary = partial(restore_previous_variant, require_terrain(context))
        return vary_with_villages(list_selected(context), -1, vary)


class TILEGEN_OT_lock(TerrainOperator):
    bl_idname = "tilegen.lock"
    bl_label = "Lock"
    bl_description = (
        "Keep the selected tiles exactly as they are. Their neighbours will bend to them"
    )

    def run(self, context: Context) -> Outcome:
        return lock_tiles(require_terrain(context), list_selected(context), True)


class TILEGEN_OT_unlock(TerrainOperator):
    bl_idname = "tilegen.unlock"
    bl_label = "Unlock"
    bl_description = "Let Generate and Regenerate change the selected tiles again"

    def run(self, context: Context) -> Outcome:
        return lock_tiles(require_terrain(context), list_selected(context), False)


class TILEGEN_OT_drop_edits(TerrainOperator):
    bl_idname = "tilegen.drop_edits"
    bl_label = "Drop Hand Edits"
    bl_description = "Take the selected tiles back to the generated ground"

    def run(self, context: Context) -> Outcome:
        return drop_edits(require_terrain(context), list_selected(context))


class TILEGEN_OT_join(TerrainOperator):
    bl_idname = "tilegen.join"
    bl_label = "Join"
    bl_description = "Weld the selected tiles, or all if none is selected, into one object"

    def run(self, context: Context) -> Outcome:
        outcome, objects = join_tiles(require_terrain(context), list_selected(context))
        select_only(context, objects)
        return outcome


class TILEGEN_OT_split(TerrainOperator):
    bl_idname = "tilegen.split"
    bl_label = "Split"
    bl_description = "Turn joined tiles back into separate ones, keeping what was sculpted"

    def run(self, context: Context) -> Outcome:
        outcome, objects = split_joined(require_terrain(context), list_selected(context))
        select_only(context, objects)
        return outcome
