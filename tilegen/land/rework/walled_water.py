"""Leading rivers on within a window that cannot grow, and whose wall must stay as it is."""

from dataclasses import replace

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.filters import distances, edge_mask, grow, reached
from ...steps import finish
from ..drainage.flow import route_water
from ..landscape import Land, Water
from ..patterns import Noise
from .water import Upset, lay_window, mark_rim

_WALL_TILES = 0.01  # that a river would rather cut through than leave a window at a new place
_CROSSING_CELLS = 4  # within which a river on the wall is compared with itself inside
_ALLOWED_RISE_METRES = 0.04
_POND_TILES, _POND_CELLS, _POND_METRES = 0.1, 2, 1.5  # its radius is the first two; then its depth
_SHORE, _SHORE_SHARE, _BANK_SLOPE = Noise(77, wavelength=0.4), 0.3, 0.25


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


def _mark_greatest(values: Array) -> Array:
    """Return a mask of one vertex."""
    return np.arange(values.size).reshape(values.shape) == values.argmax()


def _dig_pond(world: World, land: Land, wall: Array, end: Array) -> Land:
    """Return the land with a pond round the one vertex that is marked, at the river's height."""
    water, grid, settings = land.water, land.rect.grid, world.settings
    assert water
    radius, is_wet = _POND_TILES / grid.cell + _POND_CELLS, water.depth > 0
    reach = round(4 * radius)
    bays = np.exp(_SHORE_SHARE * _SHORE.sample(grid, settings.seed).clip(-1, 1))
    # It lies clear of the wall, which would give it a straight shore.
    from_end, room = distances(end, reach), distances(wall, round(1.5 * radius))
    cells = distances(_mark_greatest((room - from_end / 2) * (from_end < radius)), reach)
    ashore, surface = cells * bays / radius - 1, land.heights + water.depth
    is_neck = (cells + from_end < cells[end] + 1.5) | grow(end)
    inside = reached(grow(end), ((ashore < 0) | is_neck) & (room > min(room[end][0], 2)))
    level = surface[grow(inside)].min()
    bed = level + _POND_METRES * settings.landscape_scale * np.minimum(ashore, -0.1)
    bank = level + _BANK_SLOPE * radius * grid.cell * settings.tile_size * ashore.clip(0.1)
    # The banks of other water stay, or it would hang over the new slope.
    is_bank = ~grow(is_wet & ~inside | wall)
    cut = np.maximum(land.heights - bank, 0) * np.square(1 - cells / reach) * is_bank
    heights = np.where(inside, np.minimum(bed, land.heights), land.heights - cut).astype(np.float32)
    lake = np.where(inside, level - heights, water.lake_depth)
    water = Water(water.area, water.river * ~inside, lake, water.river_depth * ~inside)
    return replace(land, heights=heights, water=water)


def end_rivers_in_ponds(world: World, land: Land, wall: Array) -> Land:
    """Return the land with a pond wherever a river has found no way on, or else the same land.

    Unlike a way on, that needs no change beyond the `wall`, which may be thick. Rivers are followed
    through it, to the rim.
    """
    rim = mark_rim(world, land.rect)
    waiting = _find_loose_ends(world, land, rim) & ~wall
    while waiting.any():
        assert land.water
        surface = np.where(waiting, land.heights + land.water.depth, np.inf)
        is_lowest = surface < surface.min() + _ALLOWED_RISE_METRES / 2
        end = _mark_greatest(np.where(is_lowest, land.water.area, -1))
        land = _dig_pond(world, land, wall, end)
        waiting &= _find_loose_ends(world, land, rim) & ~grow(end)
    return land
