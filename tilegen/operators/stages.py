"""Generate from Maps, and its four stages."""

from collections.abc import Callable

from bpy.props import BoolProperty
from bpy.types import Context

from ..maps.settings import Settings
from ..scene.draft import draft_settings, write_draft
from ..scene.outcome import Outcome
from ..scene.record import Record
from ..scene.stages import close_borders, from_maps, rebuild
from ..scene.terrain import SceneTerrain, active_terrain, require_terrain, selected_objects
from ..scene.view import show_terrain
from ..steps import Steps
from ..surface.stages import Stage
from .base import TerrainOperator, with_progress

Build = Callable[[SceneTerrain | None, Settings], Steps[Outcome]]


def _extent(record: Record) -> tuple[float, ...]:
    return (*record.world.level.shape, record.world.settings.tile_size)


def _run(context: Context, build: Build) -> Outcome:
    old, settings = active_terrain(context), draft_settings(context.scene)
    outcome = with_progress(context, build(old, settings))
    write_draft(context.scene, settings.to_keys())
    context.view_layer.update()
    record = require_terrain(context).record
    # The view stays where the user put it, unless the land is somewhere new.
    if old is None or _extent(old.record) != _extent(record):
        show_terrain(record)
    return outcome


class _FromMaps(TerrainOperator):
    stage = Stage.BLUR

    keep_edits: BoolProperty(
        name="Keep Hand Edits",
        description="Carry sculpting, raised tiles and chosen variants onto the new land",
        default=True,
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> Outcome:
        scene, keep = context.scene, self.keep_edits
        return _run(
            context, lambda old, settings: from_maps(scene, old, settings, self.stage, keep)
        )


class TILEGEN_OT_generate(_FromMaps):
    bl_idname = "tilegen.generate"
    bl_label = "Generate from Maps"
    bl_description = (
        "Read the maps and run all four stages, in place of the active terrain. "
        "With no maps chosen, build the island preset"
    )


class TILEGEN_OT_blockout(_FromMaps):
    bl_idname = "tilegen.blockout"
    bl_label = "Blockout"
    bl_description = (
        "Stage 1: read the maps and make a flat tile for each pixel. "
        "Raise or lower a tile to change its level"
    )
    stage = Stage.BLOCKOUT


class TILEGEN_OT_detail(TerrainOperator):
    bl_idname = "tilegen.detail"
    bl_label = "Detail"
    bl_description = "Stage 2: shape each tile with its type's generator, within its dispersion"

    def run(self, context: Context) -> Outcome:
        scene = context.scene
        return _run(context, lambda old, settings: rebuild(scene, old, settings, Stage.DETAIL))


class _CloseBorders(TerrainOperator):
    stage = Stage.STITCH

    only_selected: BoolProperty(
        name="Only Selected",
        description="If tiles are selected, change those alone",
        default=True,
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> Outcome:
        scene, only = context.scene, selected_objects(context) if self.only_selected else []
        return _run(
            context, lambda old, settings: close_borders(scene, old, settings, self.stage, only)
        )


class TILEGEN_OT_stitch(_CloseBorders):
    bl_idname = "tilegen.stitch"
    bl_label = "Stitch"
    bl_description = (
        "Stage 3: close the gaps between tiles, weighted by their types' influence. "
        "Works on moved and sculpted tiles too"
    )


class TILEGEN_OT_blur(_CloseBorders):
    bl_idname = "tilegen.blur"
    bl_label = "Blur"
    bl_description = (
        "Stage 4: make tiles flow into each other, so that no border shows. "
        "Works on moved and sculpted tiles too"
    )
    stage = Stage.BLUR
