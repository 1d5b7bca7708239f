"""Generate from Maps, its four stages, and Update."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context, Event

from ..blender.actions.commands import (
    adapt_to_new_terrain,
    close_borders,
    generate_beside_others,
    generate_from_maps,
    rebuild_terrain,
    update_from_maps,
)
from ..blender.actions.status import estimate_large_build
from ..blender.data import journal
from ..blender.data.outcome import Outcome
from ..blender.data.record import TerrainRecord
from ..blender.look.framing import show_terrain
from ..blender.project.panel_settings import (
    PANEL_SETTINGS,
    read_panel_settings,
    update_panel_after_build,
)
from ..blender.terrain.finding import find_terrain, require_terrain
from ..blender.terrain.selection import select_only
from ..blender.terrain.terrain import SceneTerrain
from ..errors import InputError
from ..land.stage import Stage
from ..project.settings import Settings
from ..steps import Audience, Steps
from ..viewport.drafts import ComingLand
from ..viewport.drawing import add_handler, redraw
from .base import SelectionOperator, TerrainOperator

Build = Callable[[SceneTerrain | None, Settings], Steps[Outcome]]


def keep_edits_property(description: str) -> Any:
    return BoolProperty(
        name="Keep Hand Edits", description=description, default=True, options={"SKIP_SAVE"}
    )


def _extent(record: TerrainRecord) -> tuple[float, ...]:
    return (*record.painted.level.shape, record.settings.tile_size)


def _shown(steps: Steps[Outcome], old: SceneTerrain | None, audience: Audience) -> Steps[Outcome]:
    """Run a build. Frame its land as soon as that is known, and show drafts of it to a user."""
    coming, extent = ComingLand(), old and _extent(old.record)
    with closing(steps), ExitStack() as stack:
        if audience.present:
            stack.callback(redraw)
            stack.callback(add_handler(coming.draw, "POST_VIEW"))
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                return end.value
            # The view stays where the user put it, unless the land is somewhere new.
            if isinstance(progress.sight, TerrainRecord) and _extent(progress.sight) != extent:
                show_terrain(progress.sight)
            if audience.present and coming.take_in(progress.sight):
                audience.awaits_redraw = True
                redraw()
            yield progress


def _run(
    context: Context, audience: Audience, build: Build, old: SceneTerrain | None
) -> Steps[Outcome]:
    """Run a build with the panel's settings, and update those."""
    panel = read_panel_settings(context.scene)
    outcome = yield from _shown(build(old, panel), old, audience)
    update_panel_after_build(context.scene, panel, outcome.block)
    return outcome


def generate_anew(context: Context, audience: Audience) -> Steps[Outcome]:
    """Build the panel's maps as another world, which keeps none of the old one's hand edits."""
    build = partial(generate_from_maps, context.scene, stage=Stage.BLUR, keep_edits=False)
    return _run(context, audience, build, find_terrain(context))


class _FromMaps(TerrainOperator):
    stage = Stage.BLUR

    keep_edits: keep_edits_property("Carry sculpting and chosen variants onto the new land")
    new_terrain: BoolProperty(
        name="New Terrain",
        description="Build beside the terrains that are there, instead of replacing the active one",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        try:
            cost = estimate_large_build(read_panel_settings(context.scene))
        except InputError:
            cost = ""  # the build itself will report it
        if not cost:
            return self.execute(context)
        return context.window_manager.invoke_confirm(
            self, event, title="This is a large build", message=cost, confirm_text="Build"
        )

    def work(self, context: Context) -> Steps[Outcome]:
        scene, old = context.scene, find_terrain(context, read_only=self.new_terrain)
        if not (self.new_terrain and old):
            build = partial(generate_from_maps, scene, stage=self.stage, keep_edits=self.keep_edits)
            return (yield from _run(context, self.audience, build, old))
        panel = adapt_to_new_terrain(old, read_panel_settings(scene))
        steps = generate_beside_others(scene, panel, self.stage)
        outcome = yield from _shown(steps, None, self.audience)
        update_panel_after_build(scene, panel, outcome.block)
        journal.set_property(old.block, PANEL_SETTINGS, None)  # they were meant for the new one
        select_only(context, [], SceneTerrain(scene, outcome.block).placed[0, 0].obj)
        return outcome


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


class TILEGEN_OT_update(TerrainOperator):
    bl_idname = "tilegen.update"
    bl_label = "Update from Maps"
    bl_description = (
        "Rebuild only the tiles whose pixels, types or features have changed, fitted to the land "
        "around them"
    )

    keep_edits: keep_edits_property("Carry the rebuilt tiles' sculpting onto the new land")

    def work(self, context: Context) -> Steps[Outcome]:
        panel = read_panel_settings(context.scene)
        outcome = yield from update_from_maps(require_terrain(context), panel, self.keep_edits)
        update_panel_after_build(context.scene, panel, outcome.block, whole=False)
        return outcome


class TILEGEN_OT_detail(TerrainOperator):
    bl_idname = "tilegen.detail"
    bl_label = "Detail"
    bl_description = "Stage 2: shape each tile with its type's generator, within its dispersion"

    def work(self, context: Context) -> Steps[Outcome]:
        build = partial(rebuild_terrain, context.scene, stage=Stage.DETAIL)
        return _run(context, self.audience, build, find_terrain(context))


class _CloseBorders(SelectionOperator):
    stage = Stage.STITCH

    def work(self, context: Context) -> Steps[Outcome]:
        only = self.selection(context)
        build = partial(close_borders, context.scene, stage=self.stage, only=only)
        return _run(context, self.audience, build, find_terrain(context))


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
