"""Rebuilding a plan's tiles, fitted to the ground that stands around them, and their water.

Each group of touching tiles is a patch. One that cannot be fitted without a wall takes more room.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.symmetry import with_images
from ..geometry.tile_rect import TileRect, tile_name
from ..land.blend.uncarved import make_loose_tiles
from ..land.landscape import Land
from ..land.rework.patch import Patch
from ..land.rework.rim_fit import find_held_vertices
from ..land.rework.update import UpdatedLand, update_land
from ..land.rework.water import Upset, follow_ground, mark_moved
from ..land.stage import Stage
from ..look.channels import GENERATED
from ..maps.world import World
from ..numerics.arrays import TileKey, around, connected_groups
from ..numerics.filters import grow
from ..pipeline.build import BuiltTiles
from ..steps import Steps
from .land import Layers, assemble_land, cut_carved_layers
from .plan import Standing, TilePlan
from .water import has_water, mark_edited

_MOST_WIDENINGS, _WORTHWHILE_SHARE = 2, 0.8  # each must lower the wall to this share of it


@dataclass(frozen=True)
class Rebuilt:
    groups: list[tuple[list[TileKey], BuiltTiles]]
    """Touching tiles and their new ground. Beyond the plan's, only water and beds are new."""
    newcomers: set[TileKey]
    """The tiles in or beside them that their neighbours were not built to meet."""
    warnings: list[str]

    @property
    def keys(self) -> set[TileKey]:
        return {key for group, _ in self.groups for key in group}


@dataclass(frozen=True)
class _Fitted:
    keys: list[TileKey]
    patch: Patch
    ground: UpdatedLand
    newcomers: set[TileKey]


def _make_patch(
    old: Standing, world: World, plan: TilePlan, group: list[TileKey]
) -> tuple[Patch, set[TileKey]]:
    """Return a group's patch, and the newcomers: new tiles, and any that lay outside the map."""
    readopted = {key for key in old.find_grids(around(group)) if not old.world.contains(key)}
    # The neighbours are read too for a new tile, which has no rim to show where they lie, and
    # for one that lay outside the map, whose rim they were not built to meet.
    new = [key for key in group if key not in old.present or key in readopted]
    beside_new = filter(world.contains, old.find_grids(around(new)))
    rect = TileRect.enclosing([*group, *readopted, *beside_new], world.settings.resolution)
    standing = old.find_grids(rect.keys)
    land, outside = assemble_land(old.world, old.stage, standing, rect, False), ~rect.cover(group)
    rim, others = land.heights.copy(), standing.keys() - set(group)
    for key in others:
        rim[rect.window(key)] = standing[key][GENERATED]
    known, forgotten = rect.cover(standing), grow(rect.cover(readopted))
    held = find_held_vertices(world, rect, group, 1) & known & ~forgotten
    changed = rect.cover(plan.changed | plan.fresh | plan.changes.reshaped)
    changed |= rect.cover(around(plan.changes.removed))
    unknown = ~known & ~outside | rect.cover((plan.fresh | readopted).intersection(group))
    patch = Patch(land, held | outside | rect.cover(others), rim, changed, unknown)
    return patch, {*new, *readopted}


def _fit_group(old: Standing, world: World, plan: TilePlan, group: list[TileKey]) -> Steps[_Fitted]:
    patch, newcomers = _make_patch(old, world, plan, group)
    ground = yield from update_land(old.world, world, old.stage, patch)
    return _Fitted(group, patch, ground, newcomers)


def _fit_groups(old: Standing, world: World, plan: TilePlan) -> Steps[list[_Fitted]]:
    """Return the new ground of each group, which takes as much room as it needs."""
    fitted = []
    for group in connected_groups(plan.reshaped - plan.rewatered):
        fitted.append((yield from _fit_group(old, world, plan, group)))
    for _ in range(_MOST_WIDENINGS):
        walled = [each for each in fitted if each.ground.wall and plan.changed & {*each.keys}]
        more = with_images(world, around(key for each in walled for key in each.keys))
        more = set(filter(world.contains, more)) & old.present
        keys = {key for each in fitted for key in each.keys} | (more - old.find_unwritable(more))
        wider = []
        for group in connected_groups(keys) if walled else ():
            parts = [each for each in fitted if each.keys[0] in group]
            if not parts or len(group) == len(parts[0].keys):
                wider += parts
                continue
            inner = {key for each in parts for key in each.keys if around([key]) <= {*group}}
            roomy = yield from _fit_group(
                old, world, replace(plan, changed=plan.changed | inner), group
            )
            is_better = roomy.ground.wall < _WORTHWHILE_SHARE * max(p.ground.wall for p in parts)
            wider += [roomy] if is_better else parts
        if not walled or all(any(each is other for other in fitted) for each in wider):
            break
        fitted = wider
    return fitted


def _report_walls(old: Standing, plan: TilePlan, fitted: list[_Fitted]) -> Iterator[str]:
    """Yield a warning for each wall against a lock. Any other is as steep as the maps ask."""
    for each in fitted:
        if each.ground.wall and old.find_unwritable(around(each.keys) & old.present):
            near = tile_name(min(plan.changed.intersection(each.keys) or each.keys))
            yield (
                f"Could not fit the change at {near} to the land around it. It has a step of "
                f"{each.ground.wall:.3g} m. Unlock the tiles beside it, and Carve Afresh"
            )


class _NewGround:
    """The standing land with the patches' ground on it, as windows for its water to follow."""

    def __init__(self, old: Standing, world: World, plan: TilePlan, fitted: list[_Fitted]) -> None:
        self.old, self.world, self.plan = old, world, plan
        self.pending = {key: each for each in fitted for key in each.keys}
        self.rewatered = set(plan.rewatered)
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
        shore = (
            rect.cover(self.rewatered) & (heights <= self.plan.old_shore) & (heights > world.sea)
        )
        stale = (
            mark_moved(world, old.heights, heights) & rect.cover(patched) | renewed & carved | shore
        )
        others = grids.keys() - patched
        frozen = rect.cover(self.old.find_unwritable(others))
        missing = rect.cover(set(rect.keys) - grids.keys() - patched)
        firm = mark_edited(self.old.find_grids(others), rect) & ~carved
        if self.rewatered:
            firm |= (heights > self.plan.old_shore) & ~carved
        return Upset(old, heights, stale, firm, frozen, missing, carved | shore, basins)


def _lay_water(ground: _NewGround) -> Steps[None]:
    while waiting := ground.pending.keys() | ground.rewatered:
        group = set(connected_groups(waiting)[0])
        _, land, touched = yield from follow_ground(ground.world, group, ground.read)
        patched = ground.pending.keys() & land.rect.keys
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
        return Rebuilt(groups, set(), [])
    fitted = yield from _fit_groups(old, world, plan)
    if has_water(world, stage):
        is_shore = plan.rewatered and math.isfinite(plan.old_shore)
        ground = _NewGround(
            old, replace(world, old_sea=old.world.sea) if is_shore else world, plan, fitted
        )
        yield from _lay_water(ground)
        for group in connected_groups(ground.done):
            rect = TileRect.enclosing(group, resolution)
            own = assemble_land(world, stage, {key: ground.done[key] for key in group}, rect, False)
            beside = assemble_land(world, stage, ground.find_grids(rect.keys), rect, False)
            groups.append(
                (group, BuiltTiles.of(world, stage, beside.overlay(own, rect.cover(group))))
            )
    else:
        for each in fitted:
            land = each.ground.land.part(TileRect.enclosing(each.keys, resolution))
            groups.append((each.keys, BuiltTiles.of(world, stage, land)))
    newcomers = {key for each in fitted for key in each.newcomers}
    return Rebuilt(groups, newcomers, [*_report_walls(old, plan, fitted)])
