"""Rebuilding one group of a plan's tiles, fitted to the ground that stands around it."""

import math
from dataclasses import dataclass, replace

from ..geometry.tile_rect import TileRect, tile_name
from ..land.blend.uncarved import make_loose_tiles
from ..land.rework.patch import Patch
from ..land.rework.rim_fit import find_held_vertices
from ..land.rework.update import update_land
from ..land.stage import Stage
from ..look.channels import GENERATED
from ..maps.world import World
from ..numerics.arrays import TileKey, around
from ..numerics.filters import grow
from ..pipeline.build import BuiltTiles
from ..steps import Steps
from .land import assemble_land
from .plan import Standing, TilePlan


@dataclass(frozen=True)
class RebuiltGroup:
    tiles: BuiltTiles
    newcomers: set[TileKey]
    """The tiles in or beside it that their neighbours were not built to meet."""
    rerouted: bool = False
    warnings: tuple[str, ...] = ()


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
    held |= rect.cover(plan.rewatered) & (land.heights > plan.old_shore)
    changed = rect.cover(plan.changed | plan.fresh | plan.changes.reshaped)
    changed |= rect.cover(around(plan.changes.removed))
    unknown = ~known & ~outside | rect.cover((plan.fresh | readopted).intersection(group))
    patch = Patch(land, held | outside | rect.cover(others), rim, changed, unknown)
    return patch, {*new, *readopted}


def _report_wall(old: Standing, plan: TilePlan, group: list[TileKey], metres: float) -> str:
    near = tile_name(min(plan.changed.intersection(group) or group))
    remedy = "Spread the change over more tiles, or select those around it and Carve Afresh"
    if not plan.fresh.isdisjoint(group):
        remedy = "Select more of the tiles around it, and Carve Afresh"
    if old.find_unwritable(around(group) & plan.fixed):
        remedy = "Unlock the tiles beside it, select them and Carve Afresh"
    return (
        f"Could not fit the change at {near} to the land around it. It has a step of "
        f"{metres:.3g} m. {remedy}"
    )


def rebuild_group(
    old: Standing, world: World, plan: TilePlan, group: list[TileKey]
) -> Steps[RebuiltGroup]:
    """Return new ground for touching tiles of the plan. Their variants become part of it."""
    rect, stage = TileRect.enclosing(group, world.settings.resolution), old.stage
    if stage < Stage.STITCH:
        loose = yield from make_loose_tiles(world, rect, stage, world.settings.seed)
        return RebuiltGroup(BuiltTiles(world, loose), set())
    patch, newcomers = _make_patch(old, world, plan, group)
    is_shore = math.isfinite(plan.old_shore) and not plan.rewatered.isdisjoint(group)
    after = replace(world, old_sea=old.world.sea) if is_shore else world
    updated = yield from update_land(old.world, after, stage, patch)
    tiles = BuiltTiles.of(world, stage, updated.land.part(rect))
    warnings = (_report_wall(old, plan, group, updated.wall),) if updated.wall else ()
    return RebuiltGroup(tiles, newcomers, updated.rerouted, warnings)
