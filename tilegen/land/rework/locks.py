"""Bending newly built land to locked tiles, which must stay as they are.

The locked tiles and their neighbours are treated as a patch for Update whose maps have not changed,
and in which the locked ground is held.
"""

from dataclasses import dataclass, field

import numpy as np

from ...geometry.seams import MEETING_DISTANCE, Tiles
from ...geometry.tile_rect import TileRect, assemble
from ...maps.world import World
from ...numerics.arrays import TileKey, around, connected_groups
from ...numerics.filters import grow
from ...steps import Steps
from ..landscape import Land, Water
from ..stage import Stage
from .patch import Patch
from .rim_fit import find_held_vertices
from .update import update_land
from .water import rewater_land


@dataclass(frozen=True)
class LockedTiles:
    """The tiles that a build must leave as they are, and the heights that it must meet."""

    keys: frozenset[TileKey] = frozenset()
    heights: Tiles = field(default_factory=dict)
    """The heights of the locked tiles that are still grids, and of their old neighbours.

    Where the user has remodelled a locked tile, its neighbours' borders stand in for its own.
    """
    waters: dict[TileKey, Water] = field(default_factory=dict)
    """The water of the locked tiles that are still grids."""


def _make_patch(world: World, land: Land, locks: LockedTiles, group: list[TileKey]) -> Patch | None:
    """Return the patch that bends a group to its locked tiles, or None if it already meets them."""
    rect = TileRect.enclosing(group, land.rect.resolution)
    old_tiles = {key: locks.heights[key] for key in group if key in locks.heights}
    if not old_tiles:
        return None
    intact, old = locks.keys.intersection(old_tiles), assemble(old_tiles, rect)
    for key in intact:
        old[rect.window(key)] = old_tiles[key]
    locked = rect.cover(intact) | (grow(rect.cover(locks.keys - intact)) & rect.cover(old_tiles))
    new, near_unlocked = land.part(rect), grow(~rect.cover(locks.keys), 2)
    if not (np.abs(old - new.heights) > MEETING_DISTANCE / 10)[locked & near_unlocked].any():
        return None
    held = locked | find_held_vertices(world, rect, group, 1) | ~rect.cover(group)
    nowhere = np.zeros_like(held)
    return Patch(new, held, np.where(locked, old, new.heights), nowhere, nowhere)


def _meet_locked_water(world: World, land: Land, bent: Land, locks: LockedTiles) -> Steps[Land]:
    """Return bent land with water that fits it, and that joins the locked tiles' own."""
    old, rect = land.copy(), land.rect
    for key in locks.waters.keys() & rect.keys:
        old.take_tiles(Land(rect.tile(key), locks.heights[key], {}, locks.waters[key]), [key])
    assert land.water and old.water
    differs = np.abs(old.heights + old.water.depth - land.heights - land.water.depth)
    stale = grow(differs > MEETING_DISTANCE, 2)
    if not (stale.any() or (bent.heights != land.heights).any()):
        return bent
    return (yield from rewater_land(world, old, bent, stale, rect.cover(locks.keys)))


def bend_to_locks(world: World, stage: Stage, land: Land, locks: LockedTiles) -> Steps[Land]:
    """Return the land with the locked tiles' neighbours bent to meet them, and water to fit."""
    if not (near := [key for key in around(locks.keys) if world.contains(key)]):
        return land
    bent = land.copy()
    for group in connected_groups(near):
        if patch := _make_patch(world, land, locks, group):
            bent.take_tiles((yield from update_land(world, world, stage, patch)).land, group)
    return (yield from _meet_locked_water(world, land, bent, locks)) if land.water else bent
