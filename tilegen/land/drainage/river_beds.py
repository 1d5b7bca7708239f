"""Rivers: a water surface that is flat from bank to bank and only falls, over a bed with banks.

Each river is a smooth line with a water height at each point. The cells beside it take the height
of their nearest point, which is what makes the water flat across. A river that drains an area A is
0.011 sqrt(A) tiles wide, which is several times life, and a ninth of that deep. The square root is
the usual law of river width (Leopold and Maddock 1953). Variables hold widths in cells.

Where a river is steep it is narrower, between walls of rock, and has the falls and pools of
`river_steps.py`. In a bend it undercuts its outer bank, and leaves a bar of gravel along the inner.
"""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, clamped, saturated, smoothstep
from ...numerics.filters import blur, grow
from ..patterns import Noise
from .flood_plains import sample_along
from .flow import Flow
from .river_steps import RiverSteps
from .stream_lines import Beside, StreamLines
from .water_site import WaterSite

_HALF_WIDTH_TILES, _WIDEST_TILES, _WIDTH_BLUR_TILES = 0.0055, 0.1, 0.06  # the first, times sqrt(A)
_NARROWEST_CELLS = 0.9  # of half-width, below which the bed would have gaps
_WIDE_CELLS = 2, 6  # of half-width, between which reaches that lie side by side are evened out
_BEND_CELLS, _SWEEPING_CELLS = (1.2, 3.5), (1.5, 4)  # of smoothing, and the half-widths for each
_TRUNK_CELLS = 3  # from a wide river's middle, within which a tributary has its height
_DEPTH_PER_HALF_WIDTH, _SHALLOWEST_METRES, _DEEPEST_METRES = 0.22, 0.7, 3.0
_DEPTH_RELIEF_SHARE, _PLAINS_DEPTH_METRES, _PAINTED_DEPTH_METRES = 0.04, 0.35, 2  # sum to a limit
_SHELF_SHARE, _WIDEST_SHELF_TILES = 0.45, 0.08  # of the half-width, over which the bed deepens
_FREEBOARD_METRES, _BANK_SLOPE = 0.4, 0.5  # the banks' height above the water, and rise over run
_BANK_CELLS, _BANK_TILES, _BANK_HALF_WIDTHS = 2.5, 0.02, 0.7  # sum to how far the banks reach
_STEEP_SLOPES, _STEEP_NARROWING = (0.02, 0.15), 0.35
_GORGE_SLOPES, _GORGE_BANK_SLOPE = (0.06, 0.2), 1.5
_LIPS, _LIP_CLEARANCE_CELLS = Noise(77, wavelength=0.3), 3  # the latter from water that is higher
_POOL_WIDENING_TILES, _POOL_DEEPENING = 0.013, 1.5
_SWELL, _SWELL_SHARE = Noise(76, wavelength=0.6, octaves=2, gain=0.6), 0.35
_BEND_GAIN, _BAR_SHARE = 2, 0.9  # the latter of the half-width that a bed can spare
_UNDERCUT_SHARE = 0.7  # by which the bank is steeper outside a bend, and gentler inside


def fill_river_beds(world: World, heights: Array, depth: Array) -> Array:
    """Return the ground much as it was before its rivers' beds were cut, so they can be again."""
    if not (is_wet := depth > 0).any():
        return heights
    lowest = (heights + depth)[is_wet].min()
    nearby = blur((heights + depth - lowest) * is_wet, 1) / (blur(is_wet, 1) + 1e-9) + lowest
    freeboard = _FREEBOARD_METRES * world.settings.landscape_scale
    brim = np.where(is_wet, heights + depth, nearby) + freeboard
    return np.where(
        grow(is_wet), clamped(brim, heights, heights + grow(depth) + freeboard), heights
    )


def find_half_widths(site: WaterSite, area: Array) -> Array:
    """Return the half-width in cells of rivers that drain these areas."""
    return np.minimum(_HALF_WIDTH_TILES * np.sqrt(area), _WIDEST_TILES) / np.float32(site.grid.cell)


def _plan_steps(
    site: WaterSite, lines: StreamLines, surface: Array, fixed: Array
) -> tuple[Array, RiverSteps]:
    """Return each point's slope, as rise over run, and the steps that the steep reaches get."""
    grid, settings, paths = site.grid, site.world.settings, lines.paths
    water, cell = paths.find_lowest_upstream(surface.take(lines.cells)), site.cell_metres
    run = cell * np.maximum(np.abs(lines.places - lines.places[paths.receiver]), 1)
    slope = lines.smooth((water - water[paths.receiver]) / run, _WIDTH_BLUR_TILES / grid.cell)
    # A gorge that began right at a lake would drain it.
    beside = grow(np.where(fixed, surface, np.float32(-np.inf)), _LIP_CLEARANCE_CELLS)
    is_held = beside.take(lines.cells) >= water
    # An old course has its steps, and would only sink further. Erode's streams are too small.
    is_held |= grow(site.was_wet, 2).take(lines.cells) | (lines.area < site.world.river_area)
    noise = sample_along(grid, lines.places, _LIPS, settings.seed)
    return slope, RiverSteps.plan(paths, water, slope, noise, is_held, cell, settings.tile_size)


def _find_widths(site: WaterSite, lines: StreamLines, slope: Array, plunge: Array) -> Array:
    """Return each point's half-width in cells."""
    grid, settings, steep = site.grid, site.world.settings, smoothstep(*_STEEP_SLOPES, slope)
    width = find_half_widths(site, lines.area) * (1 - _STEEP_NARROWING * steep)
    width = np.maximum(width, site.painted_half_width.take(lines.cells))
    width *= np.exp(
        _SWELL_SHARE * saturated(sample_along(grid, lines.places, _SWELL, settings.seed))
    )
    width = lines.smooth(width, _WIDTH_BLUR_TILES / grid.cell).astype(np.float32)
    return np.maximum(width, _NARROWEST_CELLS) + _POOL_WIDENING_TILES / grid.cell * plunge


def _find_bends(lines: StreamLines, near: Beside, places: Array, widths: Array) -> Array:
    """Return for each cell beside the lines up to 1 inside a bend, and down to -1 outside."""
    reach = max(float(np.median(widths)), 1.5)
    inwards = (places - lines.smooth(places, 2 * reach)) / -reach
    row, column = np.divmod(near.cells, lines.shape[1])
    aside = (column + 1j * row - near.sample(places)) / (near.distance + 0.5)
    return saturated(_BEND_GAIN * (aside * near.sample(inwards).conj()).real).astype(np.float32)


def _find_brims(
    lines: StreamLines, near: Beside, width: Array, surface: Array, fixed: Array
) -> Array:
    """Return how high each point could fill: no higher than its banks, or anywhere upstream."""
    brim = surface.take(lines.cells)
    # Only ground abreast of a point counts. On a steep stream, that ahead is rightly lower.
    abreast = (near.distance < near.sample(width) + 1) & (near.along > 0) & (near.along < 1)
    abreast &= ~fixed.take(near.cells)
    np.minimum.at(brim, near.end[abreast], surface.take(near.cells[abreast]))
    return np.minimum(lines.smooth(lines.paths.find_lowest_upstream(brim), 1.5), brim.max())


def _spread_across(
    near: Beside, water: Array, half_width: Array, gorge: Array, shape: tuple[int, ...]
) -> Array:
    """Return the water's height at each cell, evened out where wide reaches lie side by side."""
    water = near.sample(water)
    wide = smoothstep(*_WIDE_CELLS, half_width) * (near.distance < half_width + 1) * (1 - gorge)
    if not wide.any():
        return water
    weight, total = np.zeros((2, *shape), np.float32)
    weight.put(near.cells, wide)
    total.put(near.cells, wide * (water - water.min()))
    even = (blur(total, 2) / (blur(weight, 2) + 1e-9)).take(near.cells) + water.min()
    return water + wide * (even - water)


def _meet_trunks(lines: StreamLines, water: Array, widths: Array, slope: Array) -> Array:
    """Return the water with steep streams down at a wide river's height before they reach it."""
    is_trunk = (widths > _WIDE_CELLS[0]) & (slope < _GORGE_SLOPES[1])
    if not is_trunk.any():
        return water
    trunks = np.full(lines.shape, np.float32(-np.inf))
    trunks.put(lines.cells[is_trunk], -water[is_trunk])
    lowest = -grow(trunks, _TRUNK_CELLS).take(lines.cells)
    return np.where(is_trunk | (slope < _GORGE_SLOPES[0]), water, np.minimum(water, lowest))


def _find_ceilings(lines: StreamLines, water: Array) -> Array:
    """Return the lowest water that runs into each cell. A steep tributary may lie nearer."""
    ceilings, onward = np.full(lines.shape, np.float32(np.inf)), lines.cells[lines.paths.receiver]
    np.minimum.at(ceilings.ravel(), onward[onward != lines.cells], water[onward != lines.cells])
    return ceilings


def _find_depths(site: WaterSite, cells: Array, half_width: Array) -> Array:
    """Return the depth in mid-river, in metres. It is less in gentle country, unless painted."""
    size, scale = site.world.settings.tile_size, site.world.settings.landscape_scale
    depth = _DEPTH_PER_HALF_WIDTH * size * site.grid.cell * half_width
    metres = _PLAINS_DEPTH_METRES + _PAINTED_DEPTH_METRES * (
        site.painted_half_width.take(cells) > 0
    )
    limit = _DEPTH_RELIEF_SHARE * site.domain.max_relief.take(cells) + scale * metres
    return np.minimum(depth.clip(_SHALLOWEST_METRES * scale, _DEEPEST_METRES * scale), limit)


def cut_river_beds(
    site: WaterSite, flow: Flow, area: Array, is_line: Array, surface: Array, fixed: Array
) -> tuple[Array, Array, Array]:
    """Cut the rivers' beds. Return the new surface, the river cover, and the depth in metres.

    `surface` is the ground, or a lake's water. Where it is `fixed`, as in any other water, rivers
    meet it, and the new surface is their bed, which the caller may cut through the shallows.
    """
    world = site.world
    grid, scale = site.grid, world.settings.landscape_scale
    cover, depth = np.zeros_like(surface), np.zeros_like(surface)
    lines = StreamLines.trace(flow, area, is_line)
    if not lines.cells.size:  # water that comes in over the open sea makes no river
        return surface, cover, depth
    with_sea = np.maximum(surface, np.float32(world.sea))
    dry = site.riverless
    slope, steps = _plan_steps(site, lines, with_sea, fixed | dry)
    widths = _find_widths(site, lines, slope, steps.plunge)
    bank_width = _BANK_CELLS + _BANK_TILES / grid.cell + _BANK_HALF_WIDTHS * widths
    # A wide river cannot turn as sharply as a brook.
    places, sweeping = (lines.smooth(lines.places, cells) for cells in _BEND_CELLS)
    places += (sweeping - places) * smoothstep(*_SWEEPING_CELLS, widths)
    near = lines.find_beside(places, widths, bank_width)

    # The water's height along the lines.
    low, high = site.low, site.high
    brim = _find_brims(lines, near, widths, with_sea, fixed | dry)
    water = brim - np.float32(_FREEBOARD_METRES * scale)
    lowest = np.where(dry, np.float32(-np.inf), low + 2 * site.film)
    water = np.where(is_fixed := fixed.take(lines.cells), with_sea.take(lines.cells), water)
    stepped = _meet_trunks(lines, steps.lower(water), widths * (steps.plunge == 0), slope)
    water = np.where(is_fixed, water, np.maximum(stepped, lowest.take(lines.cells)))
    water = lines.paths.find_highest_downstream(water)

    # The bed and the banks, in the cells beside the lines.
    cells, half_width = near.cells, near.sample(widths)
    ceiling = _find_ceilings(lines, water).take(cells)
    ground, gorge = surface.take(cells), smoothstep(*_GORGE_SLOPES, near.sample(slope))
    water = _spread_across(near, water, half_width, gorge, grid.shape)
    water = np.minimum(water, ceiling)
    bend = _find_bends(lines, near, places, widths)
    bar = _BAR_SHARE * np.maximum(bend, 0) * (half_width - _NARROWEST_CELLS)
    ashore = near.distance - half_width + bar  # cells from the water's edge; negative in the water
    room = np.maximum(water - low.take(cells), site.film)
    usual = _find_depths(site, cells, half_width)
    deepest = np.minimum(usual * (1 + _POOL_DEEPENING * near.sample(steps.plunge)), room)
    shelf = np.maximum(np.minimum(_SHELF_SHARE * half_width, _WIDEST_SHELF_TILES / grid.cell), 1)
    bed = water - deepest * np.minimum(-ashore / shelf, 1)
    # The bed's slope runs on for a cell past the water's edge, or that edge would be stepped.
    lip, past_lip = (
        water + deepest * np.minimum(ashore / shelf, 0.9),
        np.maximum(ashore - bar - 1, 0),
    )
    rise = np.float32(_BANK_SLOPE * site.cell_metres) * (1 - _UNDERCUT_SHARE * bend)
    wall = rise * past_lip + _GORGE_BANK_SLOPE * site.cell_metres * gorge * past_lip
    banks = clamped(ground, lip - rise * np.maximum(past_lip - 0.5, 0), lip + wall)
    on_bank = smoothstep(near.sample(bank_width), 1.4, near.distance - half_width)
    new = np.where(ashore < 0, np.minimum(bed, ground), ground + on_bank * (banks - ground))
    new = clamped(new, np.minimum(low.take(cells), ground), np.maximum(high.take(cells), ground))

    may_change, surface = ~(fixed | dry).take(cells), surface.copy()
    surface.put(cells, np.where(may_change | (ashore < 0) & ~dry.take(cells), new, ground))
    # No bank can be raised on firm ground, so water that tops a dam runs down its flank as a sheet.
    is_firm = ((low == high) & ~site.carved).take(cells)
    most = np.where(is_firm, usual, np.inf)
    depth.put(cells, np.clip(water - new, 0, most) * (ashore < 0) * may_change)
    # There the smoothed line may miss the lowest cells, and would leave a gap.
    on_firm = lines.cells[((low == high) & ~(site.carved | fixed | dry)).take(lines.cells)]
    depth.put(on_firm, np.where(depth.take(on_firm) > 0, depth.take(on_firm), site.film))
    cover.put(cells, np.clip(0.5 - 0.4 * (ashore - bar), 0, 1) * may_change)
    return surface, cover, depth
