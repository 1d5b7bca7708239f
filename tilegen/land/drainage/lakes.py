"""How high a lake may stand, and the way out that is cut for one that would stand higher.

Painted land stays land. A lake that would flood it stands lower. Its river then gets a valley
through the rim if that is modest and all of it may be cut, and else ends in the lake.
"""

import math

import numpy as np

from ...numerics.arrays import Array
from ...numerics.filters import blur, cones, grow
from .flow import route_water
from .water_site import WaterSite

_FLOODED_SHARE, _SHORE_SHARE = 0.24, 0.2  # of a tile of land: too much, and what is then left
_RIVER_CELLS, _RIVER_SHARE = 2, 0.06  # a river's least width, and the share that is spare for that
_SPREAD_SHARE = 0.04  # of a tile, over which an old lake may spread
_FREEBOARD_METRES = 0.2  # by which a lake stays below ground that it must keep off
_DEEPEST_CUT_TILES, _VALLEY_SLOPE, _VALLEY_BLUR_CELLS = 0.15, 0.6, 1.5
OUTFLOW_SLOPE = 0.004
_LONGEST_BACKFLOW_TILES = 0.5  # for which a way out may lead up the bed of an old river
SAME_HEIGHT_METRES = 0.02  # within which two water surfaces count as one


def _find_land_limits(site: WaterSite, heights: Array, wet: Array, is_river: Array) -> Array:
    """Return, on each tile of land that would be flooded, the height to which it may be."""
    world, limits = site.world, np.full(heights.shape, np.float32(np.inf))
    x, y = (
        np.floor(axis).astype(int).clip(0, count - 1)
        for axis, count in ((site.grid.x, world.columns), (site.grid.y, world.rows))
    )
    (columns, west, wide), (rows, north, deep) = (
        np.unique(axis, return_index=True, return_counts=True) for axis in (x, y)
    )
    cells = np.outer(deep, wide)
    flooded, lines = (
        np.add.reduceat(np.add.reduceat(mask, north, 0, np.int32), west, 1) / cells
        for mask in (wet, is_river & ~wet)
    )
    # On a coarse grid, a river takes up much of what may be wet. A lake may yet get an outflow.
    lines = np.maximum(lines, 0.5 / world.settings.resolution)
    taken = np.clip(_RIVER_CELLS * lines - _RIVER_SHARE, 0, 0.75 * _SHORE_SHARE)
    is_land = (cells * site.grid.cell**2 > 0.5) & world.stays_land[np.ix_(rows, columns)]
    too_wet = is_land & (flooded > _FLOODED_SHARE - taken)
    for row, column in np.argwhere(too_wet):
        tile = np.s_[
            north[row] : north[row] + deep[row], west[column] : west[column] + wide[column]
        ]
        beds, share = np.where(wet[tile], heights[tile], np.inf), _SHORE_SHARE - taken[row, column]
        limits[tile] = np.quantile(beds, share, method="lower")
        if (was_lake := site.old.lake_depth[tile] > 0).any() and not site.carved[tile].any():
            # An old lake may stay as high as it was, unless it would spread at that height.
            level = site.old_surface[tile][was_lake].max()
            if (beds < level).mean() < max(was_lake.mean() + _SPREAD_SHARE, _FLOODED_SHARE):
                limits[tile] = np.maximum(limits[tile], level)
    return limits


def limit_lakes(site: WaterSite, heights: Array, lakes: Array, is_river: Array) -> Array:
    """Return the lakes' heights, which are -inf on dry ground, each lowered as far as it must be.

    Ground that comes out of the water keeps its lake's height, which then lies below it.
    """
    if not (wet := lakes > heights).any():
        return lakes
    freeboard = np.float32(_FREEBOARD_METRES * site.world.settings.landscape_scale)
    limits = _find_land_limits(site, heights, wet, is_river)
    held = site.frozen & ~site.sinks
    limits = np.where(site.keeps_dry | held, np.minimum(limits, heights - freeboard), limits)
    limits = np.where(held & site.was_wet, site.old_surface, limits)
    if not (too_high := wet & (limits < lakes - SAME_HEIGHT_METRES)).any():
        return lakes
    # All cells of a lake have exactly the same height, so that identifies it.
    tops, lake = np.unique(lakes[wet], return_inverse=True)
    np.minimum.at(tops, lake[too_high[wet]], limits[too_high])
    lowered = lakes.copy()
    lowered[wet] = tops[lake]
    return lowered


def cut_outlet(
    site: WaterSite, surface: Array, lake: Array, top: float, exits: Array
) -> Array | None:
    """Return the metres to cut so that a lake spills at the height `top`, or None if none will do.

    `surface` is the ground or the water on it. Water is gone once it reaches one of the `exits`.
    """
    size, grid = site.world.settings.tile_size, site.grid
    step = grid.cell * size
    is_barred = (site.low + 2 * site.film > top) & (surface > top) | site.keeps_dry
    cost = np.where(is_barred, surface + np.ptp(surface) + 1, np.maximum(surface, top))
    if not (ends := (exits | (surface < top)) & ~lake & ~is_barred).any():
        return None
    cost = site.domain.add_detour(cost)  # or the river would take another way than the one cut
    flow = route_water(cost.astype(np.float32), ends, grid, site.world.settings.seed)
    start = np.zeros_like(surface)
    start.flat[np.where(lake, flow.find_highest_downstream(cost), np.inf).argmin()] = 1
    way = (flow.accumulate(start) > 0) & ~lake
    length = flow.sum_from_outlet(flow.step)
    bed = top - OUTFLOW_SLOPE * step * (length[way].max(initial=0) - length)
    bed = np.maximum(bed, np.minimum(site.low + 2 * site.film, top))
    depth = np.maximum(surface - bed, 0) * way
    if (way & is_barred).any() or not 0 < depth.max() <= _DEEPEST_CUT_TILES * size:
        return None
    is_upstream = site.fitting & (site.old.river_depth > 0) & (site.old_surface > top + site.film)
    if (way & is_upstream).sum() * grid.cell > _LONGEST_BACKFLOW_TILES and not site.carved.any():
        return None  # it would turn the river that feeds the lake round
    rings = min(math.ceil(2 * depth.max() / (_VALLEY_SLOPE * step)) + 1, round(0.5 / grid.cell))
    floors = np.where(depth > 0, -bed, -np.inf).astype(np.float32)
    valley = np.maximum(surface + cones(floors, _VALLEY_SLOPE * step, rings), 0)
    valley = np.minimum(blur(valley, _VALLEY_BLUR_CELLS), np.maximum(surface - bed, 0))
    cut = np.maximum(valley * ~grow(site.fitting), depth)
    return np.minimum(cut, surface - np.minimum(site.low, surface)).astype(np.float32)
