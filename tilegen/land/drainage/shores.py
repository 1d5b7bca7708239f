"""Making water meet its shores, once all the water is laid.

Lakes are found before old rivers dry up and new beds are cut, and those on the map's edge are given
their height. Banks cannot be raised everywhere. So water may be left above dry ground beside it.
"""

from dataclasses import replace

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, marked_cells
from ...numerics.filters import edge_mask, find_lowest_beside, grow, index_near, reached
from ..landscape import Water
from .flow import route_water
from .grids import MARGIN
from .lakes import SAME_HEIGHT_METRES
from .water_site import FILM_METRES, WaterSite

_STEP_METRES, _WALL_METRES = 0.3, 0.8  # below the water beside it: a hollow, and an open slope
_WIDEST_HOLE_CELLS = 8


def _mark_new(site: WaterSite, water: Water) -> Array:
    """Return a mask of where anything has changed nearby. Other water is let be."""
    return grow(site.stale | (np.abs(water.depth - site.old.depth) > SAME_HEIGHT_METRES), 2)


def _lower_at_edge(site: WaterSite, heights: Array, water: Water, step: float) -> Water:
    """Return the water with no lake on the map's edge that stands above what lies further in."""
    if not (at_edge := site.edge & (water.lake_depth > 0) & ~site.frozen).any():
        return water
    surface = np.maximum(heights + water.depth, np.float32(site.world.sea))
    inside = np.where(site.edge, np.inf, surface)
    is_high = at_edge & (surface > -grow(-inside) + step)
    if not is_high.any():
        return water
    depth, strip = water.lake_depth, reached(is_high, at_edge)
    for _ in range(MARGIN + 1):
        inside = np.where(site.edge, -grow(-inside), inside)
    return replace(water, lake_depth=np.where(strip, np.clip(inside - heights, 0, depth), depth))


def _flood_holes(site: WaterSite, heights: Array, water: Water, step: float) -> Water:
    """Return the water spread over the dry ground beside it that lies lower, and cannot drain."""
    is_wet, surface = water.depth > 0, heights + water.depth
    is_dry = ~(is_wet | site.frozen | site.sinks) & (heights > site.world.sea)
    lowest_beside = find_lowest_beside(surface, is_wet)
    is_low = is_dry & _mark_new(site, water) & (heights < lowest_beside - step) & grow(is_wet)
    if not is_low.any():
        return water
    outlets = ~(is_dry & grow(is_low, _WIDEST_HOLE_CELLS)) | site.edge | edge_mask(is_wet.shape)
    flow = route_water(surface, outlets, site.grid, site.world.settings.seed)
    level = flow.take_at_outlet(np.where(is_wet, surface, np.float32(-np.inf)))
    is_shut = flow.find_highest_downstream(surface) < level + SAME_HEIGHT_METRES
    depth = np.where(reached(is_low, is_dry & is_shut & (heights < level)), level - heights, 0)
    in_lake = flow.take_at_outlet(water.lake_depth) > 0
    cover = np.maximum(water.river, (depth > 0) & ~in_lake)
    depths = water.lake_depth + depth * in_lake, water.river_depth + depth * ~in_lake
    return Water(water.area, cover, *depths)


def trim_rivers(site: WaterSite, heights: Array, water: Water, is_line: Array) -> Water:
    """Return the rivers with no part that stands high above an open bank.

    Such a part sinks, but not below all the water beside it, which it must drain into. If that is
    not enough it dries up, unless the river's line runs through it.
    """
    wall, depth = _WALL_METRES * site.world.settings.landscape_scale, water.river_depth
    is_free = _mark_new(site, water) & ~(site.frozen | site.drawn)
    is_land = (water.lake_depth == 0) & ~site.sinks & (heights > site.world.sea)
    for _ in range(_WIDEST_HOLE_CELLS):
        rows, columns = marked_cells(is_free & (depth > wall) & ~edge_mask(depth.shape))
        near = index_near(rows, columns)
        ground, under = heights[near], depth[near] + water.lake_depth[near]
        levels, level = ground + under, heights[rows, columns] + depth[rows, columns]
        bank = ground.min(axis=1, where=is_land[near] & (under == 0), initial=np.inf)
        # On a steep river the next vertex is rightly lower, by as much as the last was higher.
        fall = levels.max(axis=1, where=under > 0, initial=-np.inf) - level
        if not (hangs := level - fall > bank + wall).any():
            break
        lowest = levels.min(axis=1, where=under > 0, initial=np.inf)
        sunk = np.maximum(np.maximum(lowest, bank) - heights[rows, columns], site.film)
        stays = is_line[rows, columns] | (lowest < bank + wall)
        depth, before = depth.copy(), depth
        depth[rows[hangs], columns[hangs]] = (sunk * stays)[hangs]
        if np.abs(depth - before).max() < SAME_HEIGHT_METRES:
            break
    is_dried = (depth == 0) & (water.river_depth > 0)
    return replace(water, river=water.river * ~is_dried, river_depth=depth)


def spill_over_banks(world: World, ground: Array, depth: Array, is_other: Array) -> Array:
    """Return the depths of a river that runs out as a film wherever it has lost its bank.

    That is for one which cannot be led elsewhere. It may fall into any water that `is_other`.
    """
    scale, is_wet = world.settings.landscape_scale, depth > 0
    is_bank = grow(is_wet) & ~is_wet & ~is_other & (ground > world.sea)
    is_open = is_bank & (ground < find_lowest_beside(ground + depth, is_wet) - _WALL_METRES * scale)
    if not is_open.any():
        return depth
    left = np.maximum(find_lowest_beside(ground, is_open) - ground, np.float32(FILM_METRES * scale))
    return np.minimum(depth, left)


def spare_shores(ground: Array, cut: Array, surface: Array, is_wet: Array) -> Array:
    """Return the `cut` ground, no lower than any water beside it whose `surface` it holds back."""
    highest_beside = grow(np.where(is_wet, surface, np.float32(-np.inf)))
    return np.where(is_wet, cut, np.maximum(cut, np.minimum(ground, highest_beside)))


def raise_lips(site: WaterSite, ground: Array, bed: Array, depth: Array) -> tuple[Array, Array]:
    """Return new beds and depths that leave a drawn river at its own height, and only then fall.

    Its surface is built apart from theirs, and would otherwise end in the air.
    """
    if not np.any(is_drawn := site.drawn & ~site.stale):
        return bed, depth
    level = find_lowest_beside(site.old_surface, is_drawn)
    is_lip = (depth > 0) & np.isfinite(level) & (bed + depth < level - 2 * site.film)
    sill = np.maximum(bed, np.minimum(ground, level - 2 * site.film))
    raised = np.maximum(np.minimum(2 * site.film, depth), bed + depth - sill)
    return np.where(is_lip, sill, bed), np.where(is_lip, raised, depth)


def _shut_dry_outlets(site: WaterSite, heights: Array, water: Water, may_rise: Array) -> Array:
    """Return the ground with a bar across each bed that leaves a lake and has lost its river."""
    is_dried = grow(site.was_wet & (water.depth == 0) & (heights > site.world.sea)) & may_rise
    if not is_dried.any():
        return heights
    surface = heights + water.depth
    lakes = grow(np.where(water.lake_depth > 0, surface, np.float32(-np.inf)))
    is_still = (water.depth > 0) & (np.abs(lakes - surface) < SAME_HEIGHT_METRES)
    level = find_lowest_beside(surface, is_still)
    return np.where(is_dried & grow(is_still), np.maximum(heights, level), heights)


def close_banks(site: WaterSite, heights: Array, water: Water) -> Array:
    """Return the ground with a bank wherever water would still stand high above dry land.

    That comes last, since it is the one remedy that upsets no other water.
    """
    wall, is_wet = _WALL_METRES * site.world.settings.landscape_scale, water.depth > 0
    may_rise = ~is_wet & (heights > site.world.sea) & (site.low < site.high) & ~site.frozen
    heights = _shut_dry_outlets(site, heights, water, may_rise)
    is_wet &= heights + water.depth > site.world.sea + site.film
    may_rise &= grow(is_wet & (water.depth > wall)) & ~site.sinks & ~edge_mask(heights.shape)
    may_rise &= _mark_new(site, water) | (heights < site.heights - SAME_HEIGHT_METRES)
    rows, columns = marked_cells(may_rise)
    if not len(rows):
        return heights
    surface = np.pad(np.where(is_wet, heights + water.depth, np.nan), 1, constant_values=np.nan)
    near = index_near(rows + 1, columns + 1)
    lowest = np.arange(len(rows)), np.nanargmin(surface[near], axis=1)
    level = surface[near][lowest]
    # On a steep river the bank ahead is rightly lower, by as much as the water behind is higher.
    fall = np.nanmax(surface[index_near(near[0][lowest], near[1][lowest])], axis=1) - level
    is_open, heights = heights[rows, columns] < level - fall - wall, heights.copy()
    heights[rows[is_open], columns[is_open]] = (level - fall)[is_open]
    return heights


def mend_shores(site: WaterSite, heights: Array, water: Water) -> Water:
    """Return the water with its lakes on the edge lowered, and the holes in its shores flooded."""
    step = _STEP_METRES * site.world.settings.landscape_scale
    return _flood_holes(site, heights, _lower_at_edge(site, heights, water, step), step)
