"""Leading rivers on within a window that cannot grow, and whose wall must stay as it is."""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.filters import edge_mask, grow, reached
from ...steps import finish
from ..drainage.flow import route_water
from ..landscape import Land
from .water import Upset, lay_window

_WALL_TILES = 0.01  # that a river would rather cut through than leave a window at a new place
_CROSSING_CELLS = 4  # within which a river on the wall is compared with itself inside
_ALLOWED_RISE_METRES = 0.04


def _mark_greater_on(wall: Array, values: Array) -> Array:
    """Return a mask of where the values are no less on the wall than just inside it."""
    on, within = (grow(np.where(own, values, -np.inf), _CROSSING_CELLS) for own in (wall, ~wall))
    return on >= within


def _find_loose_ends(world: World, land: Land, wall: Array) -> Array:
    """Return a mask of the rivers' lowest places from which water cannot run on without rising."""
    assert land.water
    is_end = (land.water.lake_depth > 0) | (land.heights <= world.sea)
    if not (runs := (land.water.river_depth > 0) & ~is_end).any():
        return runs
    surface = np.maximum(land.heights + land.water.depth, np.float32(world.sea))
    surface = np.where(runs | is_end, surface, surface.max() + 1).astype(np.float32)
    # A river that lies level must not seem to leave by the way that it came.
    enters = wall & runs & ~_mark_greater_on(wall, land.water.area)
    surface += np.float32(2 * _ALLOWED_RISE_METRES) * enters
    outlets = ~runs | wall | edge_mask(runs.shape)
    flow = route_water(surface, outlets, land.rect.grid, world.settings.seed)
    is_held = flow.find_highest_downstream(surface) > surface + _ALLOWED_RISE_METRES
    return is_held & (surface <= -grow(-surface))


def lead_rivers_on(world: World, land: Land, wall: Array, is_doubtful: Array) -> Land:
    """Return the land with a way on for each river that comes to nothing, or else the same land.

    Its end is laid again, with all of it that `is_doubtful`. Lakes stay.
    """
    water = land.water
    assert water
    if not (loose := _find_loose_ends(world, land, wall)).any():
        return land
    is_lake, is_river = water.lake_depth > 0, water.river_depth > 0
    frozen = grow(wall) & (water.depth > 0) | is_lake  # as springs
    stale = grow(loose | reached(loose, is_doubtful & is_river), 2) & ~frozen & ~wall
    # A river leaves where it is both lower and larger on the wall. Either alone can mislead.
    is_lower = _mark_greater_on(wall, np.where(is_river, -land.heights - water.depth, -np.inf))
    leaves = is_river & is_lower & _mark_greater_on(wall, water.area)
    is_shut = wall & ~(leaves | is_lake | (land.heights <= world.sea))
    detour = np.float32(_WALL_TILES * world.settings.tile_size) * is_shut
    upset = Upset(land, land.heights, stale, frozen, frozen, is_lake | wall, stale, detour=detour)
    return finish(lay_window(world, upset))[0]
