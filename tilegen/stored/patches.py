"""New ground for a plan's tiles, fitted to the ground that stands around them.

Each group of touching tiles is a patch. One that cannot be fitted without a wall takes more room.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.symmetry import with_images
from ..geometry.tile_rect import TileRect, tile_name
from ..land.rework.patch import Patch
from ..land.rework.rim_fit import find_held_vertices
from ..land.rework.update import UpdatedLand, update_land
from ..look.channels import GENERATED, LIFTED
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, around, connected_groups
from ..numerics.filters import grow
from ..steps import Steps
from .land import assemble_land, assemble_layer
from .plan import Standing, TilePlan

_MOST_WIDENINGS, _WORTHWHILE_SHARE = 2, 0.8  # each must lower the wall to this share of it


@dataclass(frozen=True)
class FittedPatch:
    keys: list[TileKey]
    patch: Patch
    ground: UpdatedLand
    newcomers: set[TileKey]

    def measure_lifted(self, key: TileKey, heights: Array) -> Array:
        """Return how far a tile's final heights lie above its ground without ridges and cliffs."""
        if self.ground.unlifted is None:
            return np.zeros_like(heights)
        return np.nan_to_num(heights - self.ground.unlifted[self.ground.land.rect.window(key)])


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
    lifted = assemble_layer(standing, LIFTED, rect)
    patch = Patch(land, held | outside | rect.cover(others), rim, changed, unknown, lifted)
    return patch, {*new, *readopted}


def _fit_group(
    old: Standing, world: World, plan: TilePlan, group: list[TileKey]
) -> Steps[FittedPatch]:
    patch, newcomers = _make_patch(old, world, plan, group)
    ground = yield from update_land(old.world, world, old.stage, patch)
    return FittedPatch(group, patch, ground, newcomers)


def fit_patches(old: Standing, world: World, plan: TilePlan) -> Steps[list[FittedPatch]]:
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


def report_walls(old: Standing, plan: TilePlan, fitted: list[FittedPatch]) -> Iterator[str]:
    """Yield a warning for each wall against a lock. Any other is as steep as the maps ask."""
    for each in fitted:
        if each.ground.wall and old.find_unwritable(around(each.keys) & old.present):
            near = tile_name(min(plan.changed.intersection(each.keys) or each.keys))
            yield (
                f"Could not fit the change at {near} to the land around it. It has a step of "
                f"{each.ground.wall:.3g} m. Unlock the tiles beside it, and Carve Afresh"
            )
