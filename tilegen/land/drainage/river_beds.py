"""Rivers: a water surface that is level across and only falls, over a bed with banks.

A river that drains an area A is 0.011 sqrt(A) wide, which is several times life, and a ninth of
that deep. The square root is the usual law of river width (Leopold and Maddock 1953).
"""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, clamped, saturated, smoothstep
from ...numerics.filters import blur, grow
from ...numerics.noise import derive_seed, fractal
from ..blend.bounds import bounds, may_carve
from .flow import Flow
from .steering import cover_of
from .stream_lines import Beside, StreamLines
from .stream_power import CarveDomain

_HALF_WIDTH, _WIDEST, _PAINTED = 0.0055, 0.1, 0.43
"""The last two are half-widths in tiles: of the largest natural river, and of a painted one."""
_NARROWEST = 0.9
"""Cells of half-width, below which the bed would have gaps."""
_POOL = 0.75
"""Tiles of painted water that are made level."""
_ACROSS = 0.016
"""Tiles that painted water may fall within its own half-width."""
_SHALLOWEST, _DEEPEST, _FREEBOARD = 0.7, 3.0, 0.4
"""Metres: the range of the depth, and the height of the banks above the water."""
FILM = 0.15
"""Metres of water over ground that may not be cut."""
_BANK_SLOPE = 0.5


def springs(world: World, domain: CarveDomain) -> Array:
    """Return a mask with one cell in each tile of painted inland water, near its middle."""
    grid, found = domain.grid, np.zeros(domain.grid.shape, bool)
    y, x = np.nonzero(world.inland_water)
    steps = np.linspace(-0.3, 0.3, 7)
    south, east = (each.ravel() for each in np.meshgrid(steps, steps, indexing="ij"))
    rows, columns = (
        np.rint((own[:, None] + 0.5 + shift - axis[0]) / grid.cell).astype(int)
        for own, shift, axis in ((y, south, grid.y), (x, east, grid.x))
    )
    on = ((rows >= 0) & (rows < len(grid.y)) & (columns >= 0) & (columns < len(grid.x))).all(1)
    rows, columns = rows[on], columns[on]
    score = domain.steering.painted_water[rows, columns] - 0.3 * (south**2 + east**2)
    best = np.arange(len(rows)), score.argmax(axis=1)
    found[rows[best], columns[best]] = True
    return found


def with_beds_filled(world: World, heights: Array, depth: Array) -> Array:
    """Return the ground much as it was before its rivers were laid, so that they can be again."""
    if not (is_wet := depth > 0).any():
        return heights
    lowest = (heights + depth)[is_wet].min()
    level = blur((heights + depth - lowest) * is_wet, 1) / (blur(is_wet, 1) + 1e-9) + lowest
    brim = np.where(is_wet, heights + depth, level) + _FREEBOARD * world.settings.landscape_scale
    return np.where(grow(is_wet), np.maximum(heights, brim), heights)


def _pooled(lines: StreamLines, level: Array, painted: Array, world: World, cell: float) -> Array:
    """Return the level lowered in painted water to what it is a little way downstream.

    A painted pixel on a slope so becomes a level pool, and a long painted river keeps its fall.
    """
    if not painted.any():
        return level
    own = np.arange(len(level))
    onward = np.where(painted[lines.paths.receiver] > 0.4, lines.paths.receiver, own)
    for _ in range(round(_POOL / cell)):
        level = np.minimum(level, level[onward])
    # The stream that feeds a pool cuts down to it.
    near = lines.paths.ending_at(np.flatnonzero(painted < 0.01))
    step = np.float32(0.6 * _BANK_SLOPE * cell * world.settings.tile_size)
    climb = near.sum_from_outlet(np.full_like(level, step))
    return np.minimum(level, climb - near.highest_downstream(climb - level))


def _half_widths(world: World, domain: CarveDomain, lines: StreamLines, surface: Array) -> Array:
    """Return each point's half-width in cells. Painted water is wide, except where it is steep."""
    cell, painted = domain.grid.cell, domain.steering.painted_water.take(lines.cells)
    width = np.minimum(_HALF_WIDTH * np.sqrt(lines.area), _WIDEST)
    if painted.any():
        level = lines.paths.lowest_upstream(surface.take(lines.cells))
        level = _pooled(lines, level, painted, world, cell)
        fall = lines.smoothed(level - level[lines.paths.receiver], 0.06 / cell) / cell
        most = _ACROSS * world.settings.tile_size / (fall + 1e-6)
        width = np.maximum(width, np.minimum(_PAINTED * smoothstep(0.4, 0.95, painted), most))
    return np.maximum(lines.smoothed(width, 0.06 / cell) / np.float32(cell), _NARROWEST)


def _levels(lines: StreamLines, near: Beside, width: Array, surface: Array, fixed: Array) -> Array:
    """Return the brim's level at each point: no higher than its banks, or anywhere upstream."""
    level = surface.take(lines.cells)
    # Only ground abreast of a point counts. On a steep stream, that ahead is rightly lower.
    abreast = (near.distance < near.of(width) + 1) & (near.along > 0) & (near.along < 1)
    abreast &= ~fixed.take(near.cells)
    np.minimum.at(level, near.end[abreast], surface.take(near.cells[abreast]))
    return np.minimum(lines.smoothed(lines.paths.lowest_upstream(level), 1.5), level.max())


def _across(near: Beside, level: Array, half_width: Array, shape: tuple[int, ...]) -> Array:
    """Return the level at each cell, evened out where two wide reaches lie side by side."""
    water = near.of(level)
    own = smoothstep(2, 6, half_width) * (near.distance < half_width + 1)
    if not own.any():
        return water
    weight, total = np.zeros((2, *shape), np.float32)
    weight.put(near.cells, own)
    total.put(near.cells, own * (water - water.min()))
    even = (blur(total, 2) / (blur(weight, 2) + 1e-9)).take(near.cells) + water.min()
    return water + own * (even - water)


def lay_rivers(
    world: World, domain: CarveDomain, flow: Flow, area: Array, surface: Array, fixed: Array
) -> tuple[Array, Array, Array]:
    """Cut the rivers' beds. Return the new surface, the river cover, and the depth in metres.

    `surface` is the ground, or a lake's water. Where it is `fixed`, as in lakes and the sea, rivers
    meet it, and the new surface is their bed, which the caller may cut through the shallows.
    """
    grid, size, scale = domain.grid, world.settings.tile_size, world.settings.landscape_scale
    cover, depth = np.zeros_like(surface), np.zeros_like(surface)
    lines = StreamLines.of(flow, area, area > world.river_area)
    if not lines.cells.size:  # water that comes in over the open sea makes no river
        return surface, cover, depth
    painted = domain.steering.painted_water
    standing = np.maximum(surface, np.float32(world.sea))
    dry = cover_of(world.riverless, grid) > 0.99
    width = _half_widths(world, domain, lines, standing)
    bank = 2.5 + 0.02 / grid.cell + 0.7 * width
    near = lines.beside(lines.smoothed(lines.places, 1.2), width, bank)

    low, high = bounds(world, grid)
    is_free = may_carve(world, grid) > 0
    low = np.where(is_free, np.minimum(low, surface), surface)  # a lock can hold it lower
    high = np.where(is_free, high, surface)
    level = _levels(lines, near, width, standing, fixed | dry) - np.float32(_FREEBOARD * scale)
    level = _pooled(lines, level, painted.take(lines.cells), world, grid.cell)
    lowest = np.where(dry, np.float32(-np.inf), low + np.float32(2 * FILM * scale))
    level = np.maximum(level, lowest.take(lines.cells))
    middle = near.distance < 0.75 * near.of(width) - 2  # of wide water, which needs room across
    least = np.where(painted > 0.6, lowest, np.float32(-np.inf)).take(lines.cells)
    np.maximum.at(least, near.start[middle], lowest.take(near.cells[middle]))
    # A pool that cannot be dug so deep at its head is dammed at its foot.
    pool = np.flatnonzero(painted.take(lines.cells)[lines.paths.receiver] > 0.4)
    for _ in range(round(_POOL / grid.cell) if pool.size else 0):
        np.maximum.at(least, lines.paths.receiver[pool], least[pool])
    level = np.maximum(level, least)
    level = np.where(fixed.take(lines.cells), standing.take(lines.cells), level)
    level = lines.paths.highest_downstream(level)

    cells, half_width = near.cells, near.of(width)
    ground, water = surface.take(cells), _across(near, level, half_width, grid.shape)
    beyond = near.distance - half_width
    if painted.any():  # or a pool would be a disc
        shore = fractal(grid, derive_seed(world.settings.seed, 74), 0.55, 3, 0.4).take(cells)
        beyond += (0.1 + 0.14 * saturated(shore)) * np.maximum(half_width - 3, 0)
    deepest = (0.22 * size * grid.cell * half_width).clip(_SHALLOWEST * scale, _DEEPEST * scale)
    soft = 0.04 * domain.max_relief.take(cells) + scale * (0.35 + 2 * painted.take(cells))
    room = np.maximum(water - low.take(cells), FILM * scale)
    deepest = np.minimum(deepest, np.minimum(soft, room))
    shelf = np.maximum(np.minimum(0.45 * half_width, 0.08 / grid.cell), 1)
    bed = water - deepest * np.minimum(-beyond / shelf, 1)
    # The bed's slope runs on for a cell past the water's edge, or that edge would be stepped.
    lip, out = water + deepest * np.minimum(beyond / shelf, 0.9), np.maximum(beyond - 1, 0)
    rise = np.float32(_BANK_SLOPE * grid.cell * size)
    banks = clamped(ground, lip - rise * np.maximum(out - 0.5, 0), lip + rise * out)
    eased = smoothstep(near.of(bank), 1.4, near.distance - half_width)
    new = np.where(beyond < 0, np.minimum(bed, ground), ground + eased * (banks - ground))
    new = clamped(new, np.minimum(low.take(cells), ground), np.maximum(high.take(cells), ground))

    changes = ~(fixed | dry).take(cells)
    surface = surface.copy()
    surface.put(cells, np.where(changes | (beyond < 0) & ~dry.take(cells), new, ground))
    depth.put(cells, np.maximum(water - new, 0) * (beyond < 0) * changes)
    cover.put(cells, np.clip(0.5 - 0.4 * beyond, 0, 1) * changes)
    return surface, cover, depth
