"""Making sure that painted lakes and ponds have a basin, even on a slope.

Each body of painted water gets one level: that of the lake which is there already, or else one that
nearly all of its shore can hold. Its bed is dug below that, and the rest of its shore is dammed.
"""

from dataclasses import replace
from typing import NamedTuple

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
from ...numerics.filters import bilinear_at, blur, cones, distances, grow, reached
from ...numerics.mirror import copied
from ...numerics.sample_grid import SampleGrid
from ..blend.kernel import spread_tiles
from ..patterns import Noise
from .water_site import WaterSite

_SHORE_WEIGHT = 0.5  # of painted water
_DAMMED_SHARE = 0.12  # of the shore
_DEPTH_SHARE, _LEAST_DEPTH_METRES = 0.6, 1.5  # the former of its dispersion below
_BANK_SLOPE, _DAM_SLOPE = 0.25, 0.2  # the former is added to the ground's own, on the whole
_BANK_TILES, _SHELF_TILES = (0.1, 0.6), 0.25  # the width of a bank, and of the shallows
_SPURS, _SPUR_STRETCH, _SPUR_SLOPE = Noise(83, wavelength=0.9, octaves=4, gain=0.42), 0.5, 0.1
_SPUR_EDGES = -1.0, 2.4  # of that noise, from the head of a bay to the longest spur
_LONGEST_SPUR_TILES, _SPUR_SHARE = 0.35, 0.5  # the latter of a body's half-width
_OUTLINE, _OUTLINE_SHARE = Noise(74, 0.8, octaves=3, gain=0.4), 0.2  # between two terraces
_DEEPEST_CUT_TILES = 0.05  # below the ground that is there. A dam does the rest.
_MOST_FALL_TILES = 0.14  # across a pond, before it shrinks
_STEEP_SHARES = 0.5, 1.2  # of that, around it, between which its outline comes to follow the ground
_AROUND_SHARE = 0.25  # of its greatest weight
_CORE_SHARES = 0.55, 0.65, 0.75, 0.85  # of its greatest weight, to which it shrinks in turn
_BAYS, _BAY_SHARE = Noise(77, wavelength=0.55, octaves=2, gain=0.3), 0.11
_SPUR_TILES, _CONTOUR_SHARE = (0.05, 0.2), 0.5
_FREEBOARD_METRES = 0.5
_DAM_TILES = 0.2  # between a lake and a town below it
_MOST_TERRACES = 4  # into which a body is split where one level cannot reach all of it


class _Pond(NamedTuple):
    level: float
    depth: float
    is_dammed: bool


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


def _mark_body(site: WaterSite, keys: list[TileKey], at: Window, ground: Array) -> Array:
    """Return a mask of a body. On a steep slope it shrinks, or it would need a great dam."""
    world, part = site.world, site.grid.part(*at)
    own = spread_tiles(key_mask(keys, world.level.shape), part)
    share = own / (spread_tiles(world.still_water, part) + 1e-6)
    outline = _OUTLINE.sample(part, world.settings.seed)
    share += _OUTLINE_SHARE * outline * 4 * share * (1 - share)
    weight = site.domain.steering.painted_water[at] * smoothstep(0.3, 0.8, share)
    inside = weight > _SHORE_WEIGHT
    if len(keys) < 3 and 0 < inside.sum() < inside.size:
        inside = _shrink_on_slope(site, part, inside, own / own.max(), ground)
    return inside


def _keep_behind_dam(site: WaterSite, at: Window, inside: Array) -> Array:
    """Return a body with room for a dam before any town that lies below its bed."""
    floor = np.median(site.low[at][inside]) if inside.any() else -np.inf
    if not (is_below := site.keeps_dry[at] & (site.high[at] < floor + site.film)).any():
        return inside
    rings = max(round(_DAM_TILES / site.grid.cell), 3)
    behind = inside & (distances(is_below, rings + 1) > rings)
    return behind if behind.any() else inside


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


def _measure_from_shore(site: WaterSite, part: SampleGrid, inside: Array) -> tuple[Array, Array]:
    """Return the metres outside a body's outline, and by how many spurs of land reach past that.

    The spurs are drawn out across the shore, so that each goes on up the bank between two gullies.
    """
    rings = max(round(_BANK_TILES[1] / part.cell), 1)
    outward, inward = (
        np.minimum(-cones(np.where(own, np.float32(0), np.float32(-np.inf)), 1, rings), rings)
        for own in (inside, ~inside)
    )
    cells = blur(outward - inward, 1)
    down, across = np.gradient(blur(cells, _SPUR_TILES[1] / part.cell))
    rows, columns = np.indices(cells.shape)
    shift = _SPUR_STRETCH * cells
    pattern = _SPURS.sample(part, site.world.settings.seed)
    pattern = bilinear_at(pattern, columns - shift * across, rows - shift * down)
    spurs = smoothstep(*_SPUR_EDGES, pattern)
    half_width = blur(grow(inward, rings), rings / 3)  # so that no narrow arm is closed
    length = np.minimum(_LONGEST_SPUR_TILES / part.cell, _SPUR_SHARE * half_width)
    return cells * site.cell_metres, spurs * length * site.cell_metres


def _shape_basin(
    site: WaterSite, part: SampleGrid, ground: Array, inside: Array, pond: _Pond
) -> tuple[Array, Array]:
    """Return the ground with a bed, its banks and perhaps a dam, and a mask of that bed."""
    size, (level, depth, is_dammed) = site.world.settings.tile_size, pond
    outside, spurs = _measure_from_shore(site, part, inside)
    inland = outside + spurs
    is_bed = inland < 0
    if not is_bed.any():  # it is a cell or two wide
        is_bed, inland = inside, np.where(inside, -site.cell_metres, inland)
    # A bank is the slope that was there, pressed down. So it keeps its own gullies too.
    excess = np.maximum(ground - level, 0)
    on_shore = np.abs(inland) < 2 * site.cell_metres
    near = _BANK_TILES[1] / 3 / part.cell
    cut = blur(grow(excess, round(near / 2)) * on_shore, near) / (blur(on_shore, near) + 1e-6)
    room = np.clip(cut / _BANK_SLOPE, *np.multiply(_BANK_TILES, size))
    new = ground - excess * np.square(1 - np.clip(inland / room, 0, 1))
    shelf = min(_SHELF_TILES * size, -0.7 * float(inland.min()))
    bed = level - depth * smoothstep(0, 1, (-inland / shelf).clip(0.05))
    new = np.where(is_bed, np.minimum(new, bed), new)
    behind = np.maximum(outside - 2 * site.cell_metres, 0)
    # In the bays it is no higher than the water, which finds its way in and out there.
    crest = np.minimum(inland, spurs - np.median(spurs[on_shore])).clip(0)
    dam = level + _SPUR_SLOPE * crest - _DAM_SLOPE * behind
    may_rise = is_dammed & ~is_bed & (new > site.world.sea)
    fade = smoothstep(_BANK_TILES[1] * size, 0.3 * _BANK_TILES[1] * size, outside)
    return new + fade * may_rise * np.maximum(dam - new, 0), is_bed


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
    inside = _mark_body(site, keys, at, ground) & ~grow(keeps_dry)
    if inside.all() or not (grow(inside) & is_new).any():
        return []
    inside = _keep_behind_dam(site, at, inside)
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
    # Ground that may not be dug so deep would give it a straight shore, below a flat.
    if (can_be_dug := inside & (site.low[at] < level - site.film)).any():
        inside = can_be_dug
    pond = _Pond(level, depth, is_dammed=not standing.size)
    new, inside = _shape_basin(site, grid.part(*at), ground, inside, pond)
    if level > world.sea + 2 * site.film and not grow(world.level <= world.sea)[y, x].any():
        # Ground under the sea's level would be taken for sea, which takes all water.
        is_low = new < world.sea + site.film
        near = grow(inside, max(round(_BANK_TILES[1] / grid.cell), 1))
        new = np.where(reached(near & is_low, is_low), world.sea + site.film, new)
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
    # Their shores are noisy, and water is routed as if every image had the same ground.
    heights, levels = (copied(each, site.domain.flips) for each in (heights, levels))
    basins = heights < levels - site.film
    domain = replace(site.domain, fill_weight=site.domain.fill_weight * ~grow(basins, 2))
    stale = site.stale | (np.abs(heights - site.heights) > site.film) & (site.old.lake_depth == 0)
    site = replace(site, domain=domain, heights=heights, stale=stale, basins=site.basins | basins)
    return site, np.where(site.edge, levels, np.float32(-np.inf))
