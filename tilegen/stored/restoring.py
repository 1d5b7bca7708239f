"""Giving a real place its ground back, where what was painted on it is taken away.

A town flattens its ground and dams its valley, and the river then cuts another way, which may lie
tiles away. No difference of the maps tells of that. But a survey, unlike imagined land, carves to
the same ground every time. So it is carved again, and that ground and its water are taken round
the change and along all the water that meets it. The user's own work there stays.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.blend.blending import DetailSeed
from ..land.blend.mirrored import blend_symmetric_ground
from ..land.blend.surveyed import Surveyed, shape_surveyed
from ..land.landscape import Land
from ..look.channels import LIFTED
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, around, smoothstep
from ..numerics.filters import distances, grow, reached
from ..pipeline.build import build
from ..steps import Steps, finish
from .finished import mark_edited
from .land import assemble_land
from .plan import Standing, TilePlan

_PROBES = 4
"""Along a tile's side, at which the smooth ground is compared with the survey."""
_LEFT_SHARE, _LEAST_METRES = 0.5, 0.5
"""A tile comes back if it is off the survey by under this share of what it was, less this."""
_VALLEY_TILES, _FADE_TILES = 0.25, 0.15
"""From water, within which a way may have been cut for it; and over which the change fades."""
_GAP_CELLS, _IMAGINED_SHARE = 2, 0.01


class Restored(NamedTuple):
    land: Land
    """All of it, as it would be carved now."""
    share: Array
    """How much of that each vertex takes."""
    keys: set[TileKey]
    """The tiles that this changes."""


def _shape_coarsely(world: World) -> Surveyed:
    grid, seed = replace(TileRect.of(world), resolution=_PROBES).grid, world.settings.seed
    maps, _ = finish(blend_symmetric_ground(world, grid, DetailSeed(seed), with_heights=False))
    return shape_surveyed(world, grid, maps)


def _find_returning(before: World, after: World, keys: set[TileKey]) -> set[TileKey]:
    """Return those of the tiles whose ground comes back to the survey."""
    assert before.survey and after.survey
    rect = replace(TileRect.of(after), resolution=_PROBES)
    old, new = (
        np.abs(_shape_coarsely(world).heights - survey.sample(rect.grid))
        for world, survey in ((before, before.survey), (after, after.survey))
    )
    windows = ((key, rect.window(key)) for key in keys)
    return {k for k, at in windows if new[at].max() < _LEFT_SHARE * old[at].max() - _LEAST_METRES}


def _find_kept(old: Standing, world: World) -> set[TileKey]:
    """Return the tiles that are fixed or gone, or whose shape no survey can give again."""
    rect, keys = replace(TileRect.of(world), resolution=_PROBES), set(world.keys)
    imagined, grids = _shape_coarsely(world).imagined, old.find_grids(keys)
    kept = {key for key in keys if imagined[rect.window(key)].max() > _IMAGINED_SHARE}
    kept |= {key for key in keys if key not in grids or LIFTED in grids[key]}
    return kept | old.find_varied(keys) | old.find_unwritable(keys)


def restore_survey(old: Standing, world: World, plan: TilePlan) -> Steps[Restored | None]:
    """Return what a real place with water gets back by this plan, if anything."""
    is_same_place = old.world.survey and world.survey and old.world.shape == world.shape
    if not (is_same_place and plan.changed):
        return None
    if not (returning := _find_returning(old.world, world, plan.changed)):
        return None
    fresh = (yield from build(world)).land
    rect, grids = fresh.rect, old.find_grids(world.keys)
    standing = assemble_land(world, old.stage, grids, rect, False)
    assert fresh.water and standing.water
    near = rect.cover(around(returning) & plan.reshaped)
    wet = reached(near, grow((fresh.water.depth > 0) | (standing.water.depth > 0), _GAP_CELLS))
    wanted = near | grow(wet, round(_VALLEY_TILES * rect.resolution))
    kept = rect.cover(_find_kept(old, world)) | mark_edited(grids, rect) & ~near
    fade = max(round(_FADE_TILES * rect.resolution), 2)
    share = smoothstep(fade, 0, distances(wanted, fade))
    share *= smoothstep(1, fade + 1, distances(kept, fade + 1))
    differs = (fresh.heights != standing.heights) | (fresh.water.depth != standing.water.depth)
    differs &= share > 0
    return Restored(fresh, share, {key for key in rect.keys if differs[rect.window(key)].any()})
