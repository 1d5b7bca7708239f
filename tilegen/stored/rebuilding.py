"""Rebuilding a plan's tiles: new ground for its patches, and the water that follows that."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.blend.uncarved import make_loose_tiles
from ..land.landscape import Land
from ..land.rework.water import Upset, follow_ground, mark_moved
from ..land.stage import Stage
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, connected_groups
from ..pipeline.build import BuiltTiles
from ..steps import Steps
from .finished import has_water, mark_edited
from .land import Layers, assemble_land, cut_carved_layers
from .patches import FittedPatch, fit_patches, report_walls
from .plan import Standing, TilePlan
from .restoring import Restored, restore_survey


@dataclass(frozen=True)
class Rebuilt:
    groups: list[tuple[list[TileKey], BuiltTiles]]
    """Touching tiles and their new ground. Beyond the plan's, only water and beds are new."""
    newcomers: set[TileKey]
    """The tiles in or beside them that their neighbours were not built to meet."""
    warnings: list[str]
    lifted: dict[TileKey, Array]
    """The new layer of `land/rework/lifts.py` for each tile of a patch. Others keep theirs."""

    @property
    def keys(self) -> set[TileKey]:
        return {key for group, _ in self.groups for key in group}


class _NewGround:
    """The standing land with the patches' ground on it, as windows for its water to follow."""

    def __init__(
        self,
        old: Standing,
        world: World,
        plan: TilePlan,
        fitted: list[FittedPatch],
        restored: Restored | None,
    ) -> None:
        self.old, self.world, self.plan = old, world, plan
        self.pending = {key: each for each in fitted for key in each.keys}
        self.rewatered = set(plan.rewatered)
        self.restored, self.unrestored = restored, set(restored.keys if restored else ())
        self.done: dict[TileKey, Layers] = {}

    def find_grids(self, keys: Iterable[TileKey]) -> dict[TileKey, Layers]:
        keys = list(keys)
        standing = self.old.find_grids(key for key in keys if key not in self.done)
        return {**standing, **{key: self.done[key] for key in keys if key in self.done}}

    def keep(self, land: Land, keys: Iterable[TileKey]) -> None:
        built = BuiltTiles.of(self.world, self.old.stage, land)
        for key in keys:
            self.done[key] = cut_carved_layers(built, built, key)
            self.pending.pop(key, None)
            self.rewatered.discard(key)
            self.unrestored.discard(key)

    def _restore(self, upset: Upset) -> Upset:
        """Return it with the survey's ground, and the water that was carved with that."""
        if not self.restored:
            return upset
        rect, waiting = upset.old.rect, self.unrestored | self.pending.keys()
        fresh = replace(self.restored.land.part(rect), weights=upset.old.weights)
        share = self.restored.share[self.restored.land.rect.window(rect)] * rect.cover(waiting)
        is_whole, rise = share == 1, share * (fresh.heights - upset.heights)
        heights = np.where(is_whole, fresh.heights, upset.heights + rise).astype(np.float32)
        old = upset.old.overlay(fresh, is_whole)
        moved = mark_moved(self.world, old.heights, heights) & (share > 0)
        return replace(upset, old=old, heights=heights, stale=upset.stale & ~is_whole | moved)

    def read(self, rect: TileRect) -> Upset:
        world, grids = self.world, self.find_grids(rect.keys)
        old = assemble_land(world, self.old.stage, grids, rect, False)
        heights, patched = old.heights.copy(), self.pending.keys() & rect.keys
        carved, renewed, basins = np.zeros((3, *rect.shape), bool)
        for key in patched:
            each, window = self.pending[key], rect.window(key)
            land, theirs = each.ground.land, each.ground.land.rect.window(key)
            heights[window], carved[window] = land.heights[theirs], ~each.patch.held[theirs]
            renewed[window] = (each.patch.changed | each.patch.unknown)[theirs]
            basins[window] = np.broadcast_to(each.ground.basins, land.rect.shape)[theirs]
            for index in old.weights.keys() | land.weights.keys():
                weight = old.weights.setdefault(index, np.zeros_like(heights))
                weight[window] = land.weights[index][theirs] if index in land.weights else 0
        is_shore = (heights > world.sea) & (heights <= self.plan.old_shore)
        shore = rect.cover(self.rewatered) & is_shore
        moved = mark_moved(world, old.heights, heights) & rect.cover(patched)
        stale = moved | renewed & carved | shore
        others = grids.keys() - patched
        frozen = rect.cover(self.old.find_unwritable(others))
        missing = rect.cover(set(rect.keys) - grids.keys() - patched)
        firm = mark_edited(self.old.find_grids(others), rect) & ~carved
        if self.rewatered:
            firm |= (heights > self.plan.old_shore) & ~carved
        carved |= shore
        return self._restore(Upset(old, heights, stale, firm, frozen, missing, carved, basins))


def _lay_water(ground: _NewGround) -> Steps[None]:
    while waiting := ground.pending.keys() | ground.rewatered | ground.unrestored:
        group = set(connected_groups(waiting)[0])
        _, land, touched = yield from follow_ground(ground.world, group, ground.read)
        patched = (ground.pending.keys() | ground.unrestored) & set(land.rect.keys)
        free = touched & ground.find_grids(touched).keys() - ground.old.find_unwritable(touched)
        ground.keep(land, patched | free)
        ground.rewatered -= set(land.rect.keys)


def rebuild_tiles(old: Standing, world: World, plan: TilePlan) -> Steps[Rebuilt]:
    """Return new ground for the plan's tiles, and for any others that they need.

    The variants of those tiles become part of it.
    """
    stage, resolution, groups = old.stage, world.settings.resolution, []
    if stage < Stage.STITCH:
        for group in connected_groups(plan.reshaped):
            rect = TileRect.enclosing(group, resolution)
            loose = yield from make_loose_tiles(world, rect, stage, world.settings.seed)
            groups.append((group, BuiltTiles(world, loose)))
        return Rebuilt(groups, set(), [], {})
    fitted = yield from fit_patches(old, world, plan)
    if has_water(world, stage):
        is_falling = plan.rewatered and math.isfinite(plan.old_shore)
        wet_world = replace(world, old_sea=old.world.sea) if is_falling else world
        restored = yield from restore_survey(old, world, plan)
        yield from _lay_water(ground := _NewGround(old, wet_world, plan, fitted, restored))
        for group in connected_groups(ground.done):
            rect = TileRect.enclosing(group, resolution)
            own = assemble_land(world, stage, {key: ground.done[key] for key in group}, rect, False)
            beside = assemble_land(world, stage, ground.find_grids(rect.keys), rect, False)
            land = beside.overlay(own, rect.cover(group))
            groups.append((group, BuiltTiles.of(world, stage, land)))
    else:
        for each in fitted:
            land = each.ground.land.part(TileRect.enclosing(each.keys, resolution))
            groups.append((each.keys, BuiltTiles.of(world, stage, land)))
    newcomers = {key for each in fitted for key in each.newcomers}
    heights = {key: built.tiles[key] for group, built in groups for key in group}
    lifted = {key: each.measure_lifted(key, heights[key]) for each in fitted for key in each.keys}
    return Rebuilt(groups, newcomers, [*report_walls(old, plan, fitted)], lifted)
