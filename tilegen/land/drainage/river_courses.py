"""Which cells rivers run through: where they rise, and which old ones are no longer fed."""

from dataclasses import replace

import numpy as np

from ...numerics.arrays import Array, marked_cells
from ...numerics.filters import edge_mask, grow, index_near, reached
from ..landscape import Water
from .flow import Flow, make_flow_symmetric, route_water
from .river_beds import find_half_widths
from .water_site import WaterSite

# Shares of the least area of a river. An old one runs on less than a new one needs to rise, so that
# water does not come and go with every small change.
_LASTING_SHARE, _SWOLLEN_RATIO = 0.4, 2.5
_WIDEST_CELLS, _POOL_TILES = 24, 0.8  # the latter for painted water
_MOST_MENDINGS, _MOST_OPENINGS = 5, 2  # rounds, and the first of them that may open ways out
_MENDED_METRES = 1  # a dip in a river that is filled, even where no water runs


def _mark_painted_lines(site: WaterSite) -> Array:
    """Return a mask of the painted rivers' middles, where their steering trench is deepest."""
    trench = np.where(site.painted_half_width > 0, -site.domain.steering.detour, 0)
    across, down = np.zeros((2, *trench.shape), bool)
    across[:, 1:-1] = (trench[:, 1:-1] > trench[:, 2:]) & (trench[:, 1:-1] >= trench[:, :-2])
    down[1:-1] = (trench[1:-1] > trench[2:]) & (trench[1:-1] >= trench[:-2])
    return (across | down) & (trench > 0.97 * grow(trench, 2))


def find_rivers(
    site: WaterSite, flow: Flow, area: Array, kept: Array, standing: Array
) -> tuple[Array, Array]:
    """Return the areas with what springs add, and a mask of the cells on the rivers' lines.

    `standing` marks the lakes and outlets, in which no spring is needed.
    """
    old, least = site.old, np.float32(site.world.river_area)
    is_large = area > least
    if site.carved.all():
        rises = is_large
    else:
        was_river = old.river_depth > 0
        is_swollen = is_large & (area > _SWOLLEN_RATIO * grow(old.area, 3))
        if is_swollen.any():
            is_swollen &= flow.accumulate(site.carved) > 0
        rises = site.carved & is_large | is_swollen
        is_buried = site.stale & ~site.carved & (site.heights > site.old_surface)
        rises |= was_river & ~is_buried & (area > _LASTING_SHARE * least)
        rises |= was_river & site.frozen & (old.area > least) & ~site.sinks
        rises |= site.drawn & kept
    if site.painted_half_width.any():
        rises = rises | _mark_painted_lines(site) & ~standing & (site.carved | kept)
    if rises is is_large:
        return area, is_large
    below = flow.accumulate(rises)
    if (lacking := rises & ~is_large & (below == 1)).any():
        area = area + least * (flow.accumulate(lacking) > 0)
    if site.carved.all():
        return area, below > 0
    # Only water that has passed some change may make a new river.
    changes = grow(site.stale, 2) | site.carved | (old.lake_depth > 0) & ~kept
    return area, (below > 0) & (kept | (flow.accumulate(changes) > 0))


def find_dried_rivers(
    site: WaterSite, kept: Array, is_river: Array, area: Array, is_lake: Array
) -> Array:
    """Return a mask of the old rivers that a change has left without water.

    A cell still has some if it drains into a river's line within about that river's width.
    """
    is_old = kept & (site.old.river_depth > 0) & ~(site.frozen | site.drawn)
    if not is_old.any():
        return is_old
    near_line = is_river & ~edge_mask(area.shape) | grow(site.frozen & site.was_wet) & is_old
    width = 2 * find_half_widths(site, grow(np.maximum(site.old.area, area), 3)) + 3
    width = np.minimum(np.maximum(width, 2 * site.painted_half_width + 3), _WIDEST_CELLS)
    width = np.where(site.domain.steering.painted_water > 0.1, _POOL_TILES / site.grid.cell, width)
    rows, columns = marked_cells(is_old & ~edge_mask(area.shape))
    near = index_near(rows, columns)
    slack = np.float32(0.1 * site.world.settings.landscape_scale)
    surface = np.where(site.was_wet, site.old_surface, -np.inf)
    drains = surface[near] <= surface[rows, columns, None] + slack
    drains |= near_line[near]
    left = np.where(near_line, width, 0)
    for _ in range(int(left.max())):
        left[rows, columns] = np.maximum(left[rows, columns], (left[near] * drains).max(axis=1) - 1)
    is_dry = is_old & (left <= 0)
    is_gone = site.was_wet & ~kept  # as is a lake that has fallen below its outlet
    return reached(grow(site.stale | is_gone | is_lake | is_river & ~kept, 2), is_dry)


def _mark_changed(site: WaterSite, water: Water) -> Array:
    return (site.old.lake_depth != water.lake_depth) | (site.old.river_depth != water.river_depth)


def _merge_specks(site: WaterSite, water: Water) -> Water:
    """Return the water with any new lake as river that has one all around it, and so no surface."""
    is_lake, is_river = water.lake_depth > 0, water.river_depth > 0
    if not (is_lake & grow(is_river)).any():
        return water
    quads = is_river[:-1, :-1] | is_river[1:, :-1] | is_river[:-1, 1:] | is_river[1:, 1:]
    free = np.pad(~quads, 1)
    is_open = is_lake & (free[:-1, :-1] | free[1:, :-1] | free[:-1, 1:] | free[1:, 1:])
    depth = water.lake_depth * (~grow(is_open) & grow(_mark_changed(site, water)) & ~site.frozen)
    return replace(
        water, lake_depth=water.lake_depth - depth, river_depth=water.river_depth + depth
    )


def _find_ways_out(site: WaterSite, surface: Array, starts: Array, ends: Array) -> Array:
    """Return a mask of the ways by which water runs from these cells, over dry ground too."""
    outlets = ends | edge_mask(ends.shape)
    flow = route_water(surface.astype(np.float32), outlets, site.grid, site.world.settings.seed)
    return (make_flow_symmetric(flow, site.domain.flips).accumulate(starts) > 0) & ~outlets


def mend_rivers(site: WaterSite, heights: Array, water: Water, is_river: Array) -> Water:
    """Return the water with every part of a river running down into other water or off the map.

    Where reaches meet, one may dip below another, and is filled. A deep dip first gets its way
    out over dry ground, or it would stand above that. What leads nowhere dries up.
    """
    water = _merge_specks(site, water)
    depth, most = water.river_depth, _MENDED_METRES * site.world.settings.landscape_scale
    is_end = (water.lake_depth > 0) | site.sinks | (heights <= site.world.sea)
    is_end |= (depth > 0) & (site.frozen | site.edge | site.drawn & ~site.stale)
    # Old rivers that nothing has touched are let be.
    may_change = ~is_end & grow(_mark_changed(site, water) | site.stale, 2)
    for done in range(_MOST_MENDINGS):
        if not ((runs := (depth > 0) & ~is_end) & may_change).any():
            break
        surface = np.maximum(heights + depth + water.lake_depth, np.float32(site.world.sea))
        wall = surface.max() + 2 * most
        surface = np.where(runs | is_end, surface, wall).astype(np.float32)
        flow = route_water(
            surface, ~runs | edge_mask(runs.shape), site.grid, site.world.settings.seed
        )
        dip = (flow.find_highest_downstream(surface) - surface) * runs
        dip *= reached(may_change & (dip > 0), dip > 0)
        is_lost = (dip + surface >= wall) & runs | (dip > most) & ~grow(is_river, 2)
        if done < _MOST_OPENINGS and (is_deep := (dip > most) & ~is_lost).any():
            ways = _find_ways_out(site, heights + depth, is_deep, is_end | runs & (dip == 0))
            if (gaps := ways & (depth == 0) & ~site.frozen).any():
                depth, may_change = np.where(gaps, site.film, depth), may_change | gaps
                continue
        depth = np.where(is_lost, 0, depth + dip)
        if not is_lost.any():
            break
    dried = grow((depth == 0) & (water.river_depth > 0), 2) & ~grow(depth > 0)
    cover = np.maximum(water.river * ~dried, (depth > 0) & (water.river_depth == 0))
    return replace(water, river=cover, river_depth=depth)
