"""Making sure that painted lakes and ponds have a basin, even on a slope.

Each body of painted water gets one level: that of the lake which is there already, or else one that
nearly all of its shore can hold. Its bed is dug below that, and the rest of its shore is dammed.
"""

from dataclasses import replace

import numpy as np

from ...numerics.arrays import (
    Array,
    TileKey,
    Window,
    clamped,
    connected_groups,
    key_mask,
    marked_keys,
    saturated,
    smoothstep,
)
from ...numerics.filters import blur, cones, grow, reached
from ...numerics.sample_grid import SampleGrid
from ..blend.kernel import spread_tiles
from ..patterns import Noise
from .water_site import WaterSite

_SHORE_WEIGHT, _DEEP_WEIGHT = 0.5, 0.85  # of painted water: at the shore, and where the bed is flat
_DAMMED_SHARE = 0.12  # of the shore
_DEPTH_SHARE, _LEAST_DEPTH_METRES = 0.6, 1.5  # the former of its dispersion below
_BANK_SLOPE, _DAM_SLOPE, _BANK_TILES = 0.5, 0.2, 0.45
_OUTLINE, _OUTLINE_SHARE = Noise(74, 0.8, octaves=3, gain=0.4), 0.2  # between two terraces
_DEEPEST_CUT_TILES = 0.05  # below the ground that is there. A dam does the rest.
_MOST_FALL_TILES = 0.14  # across a pond, before it shrinks
_STEEP_SHARES = 0.5, 1.2  # of that, around it, between which its outline comes to follow the ground
_AROUND_SHARE = 0.25  # of its greatest weight
_CORE_SHARES = 0.55, 0.65, 0.75, 0.85  # of its greatest weight, to which it shrinks in turn
_BAYS, _BAY_SHARE = Noise(77, wavelength=0.55, octaves=2, gain=0.3), 0.11
_SPUR_TILES, _CONTOUR_SHARE = (0.05, 0.2), 0.5
_FREEBOARD_METRES = 0.5
_MOST_TERRACES = 4  # into which a body is split where one level cannot reach all of it


def _shrink_on_slope(
    site: WaterSite, part: SampleGrid, inside: Array, core: Array, ground: Array
) -> Array:
    """Return as much of a small body as one level can hold. `core` rises to 1 in its middle.

    What is left lies along the slope, with bays in the gullies and points on the spurs.
    """
    most_fall = _MOST_FALL_TILES * site.world.settings.tile_size
    steepness = np.interp(np.ptp(ground[core > _AROUND_SHARE]) / most_fall, _STEEP_SHARES, (0, 1))
    if steepness == 0:
        return inside
    core = np.interp(core, (np.median(core[inside & grow(~inside)]), 1), (_SHORE_WEIGHT, 1))
    spurs = np.subtract(*(blur(ground, tiles / part.cell) for tiles in _SPUR_TILES))
    points = saturated(spurs / (spurs[inside].std() + 1e-3))
    points += _BAYS.sample(part, site.world.settings.seed)
    off_level = (ground - np.median(ground[inside])) / most_fall
    core = np.where(inside, core - _BAY_SHARE * points - _CONTOUR_SHARE * off_level**2, -np.inf)
    for least in (steepness * _CORE_SHARES[0], *_CORE_SHARES[1:]):
        shrunk = reached(core == core.max(), core >= min(least, _CORE_SHARES[-1] * core.max()))
        if np.ptp(ground[shrunk]) < most_fall:
            break
    return shrunk


def _weigh_body(site: WaterSite, keys: list[TileKey], at: Window, ground: Array) -> Array:
    """Return how far each cell is within a body of water: from 0 on its shore to 1 in the deep.

    It is less than 0 outside. On a steep slope the body shrinks, or it would need a great dam.
    """
    world, part = site.world, site.grid.part(*at)
    own = spread_tiles(key_mask(keys, world.level.shape), part)
    share = own / (spread_tiles(world.still_water, part) + 1e-6)
    outline = _OUTLINE.sample(part, world.settings.seed)
    share += _OUTLINE_SHARE * outline * 4 * share * (1 - share)
    weight = site.domain.steering.painted_water[at] * smoothstep(0.3, 0.8, share)
    inside = weight > _SHORE_WEIGHT
    if len(keys) < 3 and 0 < inside.sum() < inside.size:
        inside = _shrink_on_slope(site, part, inside, own / own.max(), ground)
    depth = (weight - _SHORE_WEIGHT) / (_DEEP_WEIGHT - _SHORE_WEIGHT)
    return np.where(inside, np.minimum(depth, 3 * blur(inside, 2) - 1).clip(1e-3, 1), -1)


def _choose_level(site: WaterSite, at: Window, ground: Array, inside: Array, depth: float) -> float:
    """Return a level that nearly all of the shore can hold, as far as the bounds allow."""
    shore, size = grow(inside) & ~inside, site.world.settings.tile_size
    # Ground that may not be dug so deep would give it a straight shore.
    deep_enough = np.quantile(site.low[at][inside], 1 - _DAMMED_SHARE) + depth / 3
    return max(
        float(np.quantile(ground[shore], _DAMMED_SHARE)),
        float(np.median(ground[inside])) - _DEEPEST_CUT_TILES * size,
        float(min(deep_enough, np.quantile(site.high[at][shore], _DAMMED_SHARE))),
        site.world.sea + depth / 2,
    )


def _shape_basin(
    site: WaterSite, ground: Array, bed: Array, level: float, is_dammed: bool
) -> Array:
    """Return the ground with a bed that lies `bed` metres deep, its banks, and perhaps a dam."""
    step = site.grid.cell * site.world.settings.tile_size
    rings = max(round(_BANK_TILES / site.grid.cell), 1)
    distance = -cones(np.where(bed > 0, np.float32(0), np.float32(-np.inf)), step, rings)
    distance = blur(np.minimum(distance, step * rings), 1)
    fade = smoothstep(step * rings, 0.3 * step * rings, distance)
    new = ground - fade * np.maximum(ground - (level + _BANK_SLOPE * distance - bed), 0)
    dam = level - _DAM_SLOPE * np.maximum(distance - 2 * step, 0)
    may_rise = is_dammed & (bed == 0) & (new > site.world.sea)
    return new + fade * may_rise * np.maximum(dam - new, 0)


def _dig_pond(site: WaterSite, keys: list[TileKey], heights: Array, levels: Array) -> list[TileKey]:
    """Dig one body's basin into the heights, and note its level. Return any tiles too high."""
    world, grid, (x, y) = site.world, site.grid, np.transpose(keys)
    rows, columns = (
        slice(*np.searchsorted(axis, (own.min() - 1, own.max() + 2)))
        for axis, own in ((grid.y, y), (grid.x, x))
    )
    ground = heights[at := (rows, columns)]
    if min(ground.shape) < 2 or not (is_new := site.carved[at] & grow(site.stale[at], 2)).any():
        return []
    keeps_dry = site.keeps_dry[at]
    within = np.where(grow(keeps_dry), -1, _weigh_body(site, keys, at, ground))
    if (inside := within > 0).all() or not (grow(inside) & is_new).any():
        return []
    least = _LEAST_DEPTH_METRES * world.settings.landscape_scale
    depth = max(_DEPTH_SHARE * float(world.below[y, x].mean()), least)
    standing = site.old_surface[at][inside & (site.old.lake_depth[at] > 0) & ~site.stale[at]]
    level = (
        float(np.median(standing))
        if standing.size
        else _choose_level(site, at, ground, inside, depth)
    )
    middles = np.searchsorted(grid.y[:-1], y + 0.5), np.searchsorted(grid.x[:-1], x + 0.5)
    floors = site.low[middles]
    too_high = [key for key, floor in zip(keys, floors, strict=True) if floor > level]
    if 0 < len(too_high) < len(keys):
        for group in connected_groups(set(keys).difference(too_high)):
            _dig_pond(site, group, heights, levels)
        return too_high
    # A dry type beside it must stand above it, as in a moat.
    island = reached(grow(inside, 2), keeps_dry)
    freeboard = _FREEBOARD_METRES * world.settings.landscape_scale
    level = min(level, float(site.high[at].min(where=island, initial=np.inf)) - freeboard)
    bed = depth * smoothstep(0, 1, within.clip(0.05)) * inside
    new = _shape_basin(site, ground, bed, level, not standing.size)
    new = np.where(island, np.maximum(ground, level + freeboard), new)
    heights[at] = np.where(is_new, clamped(new, site.low[at], site.high[at]), ground)
    levels[at][inside & (heights[at] < level)] = level
    return []


def dig_ponds(site: WaterSite) -> tuple[WaterSite, Array]:
    """Return the site with a basin for all the still water that is painted on its new ground.

    Also return the heights of such water on the map's edge, which must not drain it; else -inf.
    """
    if not (site.world.still_water.any() and site.carved.any()):
        return site, np.full_like(site.heights, -np.inf)
    heights, levels = site.heights.copy(), np.full_like(site.heights, -np.inf)
    waiting = marked_keys(site.world.still_water)
    for _ in range(_MOST_TERRACES):
        groups = connected_groups(waiting)
        waiting = [key for group in groups for key in _dig_pond(site, group, heights, levels)]
    basins = heights < levels - site.film
    domain = replace(site.domain, fill_weight=site.domain.fill_weight * ~grow(basins, 2))
    stale = site.stale | (np.abs(heights - site.heights) > site.film) & (site.old.lake_depth == 0)
    site = replace(site, domain=domain, heights=heights, stale=stale, basins=site.basins | basins)
    return site, np.where(site.edge, levels, np.float32(-np.inf))
