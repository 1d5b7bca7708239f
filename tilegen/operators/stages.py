"""Generate from Maps, its four stages, Update, and carving afresh."""

from contextlib import ExitStack, closing
from typing import Any

from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Event

from ..blender.actions.commands import (
    Request,
    build_another_terrain,
    close_borders,
    generate_from_maps,
    rebuild_terrain,
    update_from_maps,
)
from ..blender.actions.generate import bring_back, carve_selection
from ..blender.actions.status import compute_status, estimate_large_build
from ..blender.data.outcome import Outcome, count
from ..blender.data.record import TerrainRecord
from ..blender.data.shelf import EarlierLand, list_earlier_lands, take_off_shelf
from ..blender.look.framing import show_terrain
from ..blender.project.panel_settings import (
    read_panel_settings,
    take_built_settings,
)
from ..blender.terrain.finding import find_terrain, require_terrain
from ..blender.terrain.terrain import SceneTerrain
from ..errors import InputError
from ..land.stage import Stage
from ..steps import Audience, Steps
from ..viewport.drafts import ComingLand
from ..viewport.drawing import add_handler, redraw
from .base import SelectionOperator, TerrainOperator


def keep_edits_property(description: str) -> Any:
    return BoolProperty(
        name="Keep Hand Edits", description=description, default=True, options={"SKIP_SAVE"}
    )


def _extent(record: TerrainRecord) -> tuple[float, ...]:
    return (*record.painted.level.shape, record.settings.tile_size)


def show_build(
    steps: Steps[Outcome], old: SceneTerrain | None, audience: Audience
) -> Steps[Outcome]:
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


def generate_anew(context: Context, audience: Audience) -> Steps[Outcome]:
    """Build the panel's maps as another world, which keeps nothing of the old one's."""
    old, request = find_terrain(context), Request(read_panel_settings(context.scene))
    return show_build(build_another_terrain(context.scene, old, request), old, audience)


class _FromMaps(TerrainOperator):
    stage = Stage.BLUR
    builds = True

    keep_edits: keep_edits_property("Keep sculpting and painted surfaces")
    afresh: BoolProperty(
        name="Afresh",
        description="Carve all land again from the maps. Earlier Land keeps what it replaces",
        options={"SKIP_SAVE", "HIDDEN"},
    )
    new_terrain: BoolProperty(
        name="New Terrain",
        description="Build beside the terrains that are there, and leave them as they are",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        try:
            is_whole = self.afresh or self.new_terrain or compute_status(context).estimate
            cost = is_whole and estimate_large_build(read_panel_settings(context.scene))
        except InputError:
            cost = ""  # the build itself will report it
        if not cost:
            return self.execute(context)
        return context.window_manager.invoke_confirm(
            self, event, title="This is a large build", message=cost, confirm_text="Build"
        )

    def work(self, context: Context) -> Steps[Outcome]:
        scene, old = context.scene, find_terrain(context, read_only=self.new_terrain)
        request = Request(read_panel_settings(scene), self.stage, self.keep_edits, self.afresh)
        if self.new_terrain and old:
            return show_build(build_another_terrain(scene, old, request, True), None, self.audience)
        return show_build(generate_from_maps(scene, old, request), old, self.audience)


class TILEGEN_OT_generate(_FromMaps):
    bl_idname = "tilegen.generate"
    bl_label = "Generate from Maps"
    bl_description = (
        "Build the terrain, or bring it up to date with its maps and settings. Only what depends "
        "on a change moves. With no maps chosen, build the island preset"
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
    builds = True

    keep_edits: keep_edits_property("Carry the rebuilt tiles' sculpting onto the new land")

    def work(self, context: Context) -> Steps[Outcome]:
        panel = read_panel_settings(context.scene)
        return update_from_maps(require_terrain(context), panel, self.keep_edits)


class TILEGEN_OT_carve_afresh(SelectionOperator):
    bl_idname = "tilegen.carve_afresh"
    bl_label = "Carve Afresh"
    bl_description = (
        "Carve the selected tiles again from the maps, or all if none is selected. Hand edits and "
        "locks stay, and Earlier Land keeps the land that is replaced"
    )
    builds = True

    def work(self, context: Context) -> Steps[Outcome]:
        terrain = require_terrain(context)
        return show_build(carve_selection(terrain, self.selection(context)), terrain, self.audience)


class _ShelfOperator(TerrainOperator):
    builds = True

    index: IntProperty(
        name="Index", description="0 is the latest", min=0, options={"SKIP_SAVE", "HIDDEN"}
    )

    def choose(self, terrain: SceneTerrain) -> EarlierLand:
        if self.index >= len(lands := list_earlier_lands(terrain.block)):
            raise InputError(f"This terrain has {count(len(lands), 'earlier land')}.")
        return lands[self.index]


class TILEGEN_OT_restore_land(_ShelfOperator):
    bl_idname = "tilegen.restore_land"
    bl_label = "Bring Back Earlier Land"
    bl_description = (
        "Swap the land for this one, with its variants and erosion. Hand edits and locks stay"
    )

    def work(self, context: Context) -> Steps[Outcome]:
        terrain = require_terrain(context)
        outcome = yield from bring_back(terrain, self.choose(terrain))
        take_built_settings(context.scene, terrain.block, terrain.settings)
        return outcome


class TILEGEN_OT_forget_land(_ShelfOperator):
    bl_idname = "tilegen.forget_land"
    bl_label = "Forget Earlier Land"
    bl_description = "Remove this earlier land from the .blend"

    def run(self, context: Context) -> Outcome:
        terrain = require_terrain(context)
        take_off_shelf(terrain.block, [earlier := self.choose(terrain)])
        return Outcome(f"Forgot: {earlier.label.title}")


class TILEGEN_OT_detail(TerrainOperator):
    bl_idname = "tilegen.detail"
    bl_label = "Detail"
    bl_description = "Stage 2: shape each tile with its type's generator, within its dispersion"
    builds = True

    def work(self, context: Context) -> Steps[Outcome]:
        old, request = (
            find_terrain(context),
            Request(read_panel_settings(context.scene), Stage.DETAIL),
        )
        return show_build(rebuild_terrain(context.scene, old, request), old, self.audience)


class _CloseBorders(SelectionOperator):
    stage = Stage.STITCH
    builds = True

    def work(self, context: Context) -> Steps[Outcome]:
        old, panel = find_terrain(context), read_panel_settings(context.scene)
        steps = close_borders(context.scene, old, panel, self.stage, self.selection(context))
        return show_build(steps, old, self.audience)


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
