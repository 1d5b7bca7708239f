"""The way on for a drawn river that ends on dry land.

The land was carved to drain into that river, so its mouth lies in a hollow. It gets a valley out of
that, as a lake does that would stand too high. Where none will do, the hollow fills.
"""

from dataclasses import replace

import numpy as np

from ...numerics.arrays import Array
from ...numerics.filters import distances, edge_mask, grow, reached
from ...numerics.mirror import flipped
from .flow import route_water
from .lakes import OUTFLOW_SLOPE, SAME_HEIGHT_METRES, cut_outlet
from .water_site import WaterSite

_SILL_METRES = 0.1  # over which a river leaves its mouth as it is
_DROP_METRES, _WINDING = 0.5, 1.6  # of the way out: its least fall, and its length over the line's
_TRACE_METRES, _TRACED_DEPTH_METRES = 0.2, 10
_VALLEY_TILES, _SLACK_CELLS = 0.6, 2  # beside the river, along which its way out may not lead back


def _cut_way_out(site: WaterSite, surface: Array, mouth: Array) -> Array:
    """Return the surface with a valley from one mouth, unless that needs none or none will do."""
    grid, settings, top = site.grid, site.world.settings, float(surface[mouth].min())
    mouth = mouth & (surface < top + SAME_HEIGHT_METRES)
    exits = site.edge | site.sinks | edge_mask(mouth.shape) | (surface <= site.world.sea)
    spill = route_water(surface, exits, grid, settings.seed).find_highest_downstream(surface)
    if spill[mouth].min() < top + _SILL_METRES * settings.landscape_scale:
        return surface
    row, column = np.argwhere(mouth)[0]
    metres = np.hypot(grid.x - grid.x[column], grid.y[:, None] - grid.y[row]) * settings.tile_size
    drop = _DROP_METRES * settings.landscape_scale + _WINDING * OUTFLOW_SLOPE * metres
    # It must not end in another hollow, nor above the valley's floor. So such ground counts as
    # just above the mouth, with a trace of its shape, without which the way would be straight.
    trace = _TRACE_METRES * np.exp(np.minimum(surface - top, 0) / _TRACED_DEPTH_METRES)
    brimmed = np.where(exits | (spill < top - drop), surface, np.maximum(surface, top + trace))
    rings = round(_VALLEY_TILES / grid.cell)
    from_river = distances(site.drawn & (surface >= top), rings)
    is_behind = from_river < np.minimum(distances(mouth, 2 * rings) - _SLACK_CELLS, rings)
    is_behind |= site.drawn & ~mouth
    low = np.where(is_behind | site.frozen, surface + site.film, np.float32(-np.inf))
    # The streams that ran into the hollow are no obstacle: one of their valleys is the best way.
    free = replace(site, low=low, stale=~site.frozen)
    cut = cut_outlet(free, brimmed, mouth, top, exits)
    return surface if cut is None else np.minimum(surface, brimmed - cut)


def open_mouths(site: WaterSite) -> WaterSite:
    """Return the site with a valley from each dry mouth to lower ground.

    It is planned on the old ground, so that a dam across it makes a lake and no other valley.
    """
    if not (mouths := site.mouths & site.was_wet).any():
        return site
    surface, waiting = site.old_surface, mouths
    while waiting.any():  # the lowest first, since the others may be its tributaries
        mouth = reached(surface == surface[waiting].min(), waiting)
        surface, waiting = _cut_way_out(site, surface, mouth), waiting & ~mouth
    for flip in site.domain.flips:
        surface = np.minimum(surface, flipped(surface, flip))
    is_cut = (surface < site.old_surface) & (site.low < site.heights)
    heights = np.where(is_cut, np.clip(surface, site.low, site.heights), site.heights)
    is_new = is_cut | grow(mouths) & ~site.was_wet & ~site.frozen
    return replace(site, heights=heights, stale=site.stale | is_new)
