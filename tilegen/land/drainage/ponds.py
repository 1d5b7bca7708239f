"""Making sure that painted lakes and ponds have a basin, even on a slope.

Each body of painted water gets one level: that of the lake which is there already, or else one that
nearly all of its shore can hold. Its bed is dug below that, and the rest of its shore is dammed.
"""

from dataclasses import replace

import numpy as np

from ...numerics.arrays import (
    Array,
    TileKey,
    clamped,
    connected_groups,
    key_mask,
    marked_keys,
    smoothstep,
)
from ...numerics.filters import blur, cones, grow
from ..blend.kernel import spread_tiles
from ..patterns import Noise
from .water_site import WaterSite

_SHORE_WEIGHT, _DEEP_WEIGHT = 0.5, 0.85  # of painted water: at the shore, and where the bed is flat
_DAMMED_SHARE = 0.12  # of the shore
_DEPTH_SHARE, _LEAST_DEPTH_METRES = 0.6, 1.5  # the former of its dispersion below
_BANK_SLOPE, _DAM_SLOPE, _BANK_TILES = 0.5, 0.2, 0.45
_OUTLINE, _OUTLINE_SHARE = Noise(74, 0.8, octaves=3, gain=0.4), 0.2  # between two terraces
_DEEPEST_CUT_TILES = 0.05  # below the ground that is there. A dam does the rest.
_MOST_TERRACES = 4  # into which a body is split where one level cannot reach all of it


def _dig_pond(site: WaterSite, keys: list[TileKey], heights: Array, levels: Array) -> list[TileKey]:
    """Dig one body's basin into the heights, and note its level. Return any tiles too high."""
    world, grid, settings = site.world, site.grid, site.world.settings
    x, y = np.transpose(keys)
    at = tuple(
        slice(*np.searchsorted(axis, (own.min() - 1, own.max() + 2)))
        for axis, own in ((grid.y, y), (grid.x, x))
    )
    part, own = grid.part(*at), key_mask(keys, world.level.shape)
    if min(part.shape) < 2 or not site.carved[at].any():
        return []
    share = spread_tiles(own, part) / (spread_tiles(world.still_water, part) + 1e-6)
    share += _OUTLINE_SHARE * _OUTLINE.sample(part, settings.seed) * 4 * share * (1 - share)
    weight = site.domain.steering.painted_water[at] * smoothstep(0.3, 0.8, share)
    inside, ground = weight > _SHORE_WEIGHT, heights[at]
    if not (shore := grow(inside) & ~inside).any():
        return []
    standing = site.old_surface[at][inside & (site.old.lake_depth[at] > 0) & ~site.stale[at]]
    level = np.median(standing) if standing.size else np.quantile(ground[shore], _DAMMED_SHARE)
    depth = max(
        _DEPTH_SHARE * world.below[y, x].mean(), _LEAST_DEPTH_METRES * settings.landscape_scale
    )
    middles = [
        np.rint((tiles + 0.5 - axis[0]) / grid.cell).astype(int).clip(0, len(axis) - 1)
        for tiles, axis in ((y, grid.y), (x, grid.x))
    ]
    floors = site.low[middles[0], middles[1]] + depth / 2
    level = np.float32(max(level, floors.min(), world.sea + depth / 2))
    too_high = [key for key, floor in zip(keys, floors, strict=True) if floor > level]
    if 0 < len(too_high) < len(keys):
        lower = sorted(set(keys) - set(too_high))
        for group in connected_groups(lower):
            _dig_pond(site, group, heights, levels)
        return too_high
    if not standing.size:
        level = max(level, np.median(ground[inside]) - _DEEPEST_CUT_TILES * settings.tile_size)
        # The bounds would give it a straight shore.
        deep_enough = np.quantile(site.low[at][inside], 1 - _DAMMED_SHARE) + depth / 3
        level = max(level, min(deep_enough, np.quantile(site.high[at][shore], _DAMMED_SHARE)))
    step, rings = grid.cell * settings.tile_size, max(round(_BANK_TILES / grid.cell), 1)
    distance = -cones(np.where(inside, np.float32(0), np.float32(-np.inf)), step, rings)
    distance = blur(np.minimum(distance, step * rings), 1)
    bank = level + _BANK_SLOPE * distance / np.maximum(1 - (distance / (step * rings)) ** 4, 1e-3)
    new = np.minimum(ground, bank - depth * smoothstep(_SHORE_WEIGHT, _DEEP_WEIGHT, weight))
    if not standing.size:
        dam = level - _DAM_SLOPE * np.maximum(distance - 2 * step, 0)
        fade = smoothstep(step * rings, 0.5 * step * rings, distance) * ~inside * (new > world.sea)
        new = new + fade * np.maximum(dam - new, 0)
    heights[at] = np.where(site.carved[at], clamped(new, site.low[at], site.high[at]), ground)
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
