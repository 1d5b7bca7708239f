"""The `blend` surface: the blended level, plus each type's relief mixed in by its weight.

Noise that is made tile by tile shows its borders however it is blurred. So every generator is a
function of world position and seed, with wavelengths that do not divide the tile, and tiles agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, product

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, TileKey, Window, key_mask, smoothstep, strips
from ...numerics.filters import bilinear_at
from ...numerics.sample_grid import PaintedArea, SampleGrid
from ...numerics.threads import map_in_steps
from ...steps import Steps
from .blended_maps import BlendedMaps, TypeWeight, blend_maps, find_freedom, sample_warp
from .bounds import clamp_softly, find_bounds
from .detail import find_painted_areas, run_generator, scale_into_range
from .kernel import spread_tiles

_BLOCK_SIDE = 520  # points. Smaller blocks are mostly overhead; larger ones miss the cache.
_CACHED_SIDE = 140  # points. The maps of smaller grids are kept.
_ROUNDING_SHARE = 0.08  # of the range, over which ground is rounded off near its bounds
_VARIANT_REACH_TILES = 0.45
_VARIANT_FADE, _VARIANT_FADE_WITH_BORDERS = (0.52, 1), (0.02, 0.6)  # weights of a variant's tiles


@dataclass(frozen=True)
class DetailSeed:
    """Which version of the generators' detail is wanted."""

    seed: int
    tiles: Sequence[TileKey] = ()  # for a variant, the tiles that it is for
    with_borders: bool = False  # whether the variant also reworks a band beyond their borders


@lru_cache(maxsize=16)
def _find_warped_areas(world: World, index: int) -> list[PaintedArea]:
    """Return a type's painted areas, with their centres moved to where the warp shows them.

    It solves p + warp(p) = painted centre, by damped fixed-point iteration on quarter tiles.
    """
    areas = find_painted_areas(world, index)
    grid = SampleGrid(np.arange(4 * world.columns + 1) / 4, np.arange(4 * world.rows + 1) / 4, 0.1)
    painted = x, y = np.array([(area.x, area.y) for area in areas]).T
    warp = sample_warp(world, grid)
    for _ in range(8):
        x, y = (np.array([x, y]) + painted - [bilinear_at(way, 4 * x, 4 * y) for way in warp]) / 2
    moved = zip(x.tolist(), y.tolist(), areas, strict=True)
    return [PaintedArea(x, y, area.radius) for x, y, area in moved]


@lru_cache(maxsize=8)
def _blend_small_maps(world: World, x: bytes, y: bytes, cell: float) -> BlendedMaps:
    """Cache `blend_maps` for small grids, whose axes are passed as bytes to be hashable.

    Regenerate samples the same grid with the old and the new seed, and again each time it is run.
    """
    return blend_maps(world, SampleGrid(np.frombuffer(x), np.frombuffer(y), cell))


def _add_relief(world: World, grid: SampleGrid, maps: BlendedMaps, detail: DetailSeed) -> Array:
    """Return the level plus the types' weighted relief, in metres, eased into the bounds."""
    relief = np.zeros(grid.shape, np.float32)
    for index, window, cover in maps.covers:
        areas, seed = partial(_find_warped_areas, world, index), detail.seed
        part = replace(grid.part(*window), cover=cover, areas=areas)
        # Bending a generator's sharp edges to the rim would smear them, so its noise is faded.
        if detail.tiles and world.types[index].generator.has_edges:
            in_variant = key_mask(detail.tiles, world.level.shape)
            start, end = _VARIANT_FADE_WITH_BORDERS if detail.with_borders else _VARIANT_FADE
            fade = smoothstep(start, end, spread_tiles(in_variant, part, _VARIANT_REACH_TILES))
            seed, part = world.settings.seed, replace(part, redraw=(detail.seed, fade))
        relief[window] += cover * run_generator(world, index, part, seed)
    (low, high), rounding = find_bounds(world, grid), _ROUNDING_SHARE * find_freedom(world)
    heights = np.empty_like(relief)
    for rows in strips(grid.shape):
        below, above = maps.below[rows], maps.above[rows]
        ground = maps.level[rows] + scale_into_range(relief[rows], below, above)
        heights[rows] = clamp_softly(ground, low[rows], high[rows], rounding * (below + above))
    return heights


def _shift_window(outer: Window, inner: Window) -> Window:
    """Convert a window that is relative to `outer` into one of the whole grid."""
    rows, columns = (
        slice(block.start + span.start, block.start + span.stop)
        for block, span in zip(outer, inner, strict=True)
    )
    return rows, columns


def blend_ground(
    world: World, grid: SampleGrid, detail: DetailSeed, with_heights: bool = True
) -> Steps[tuple[BlendedMaps, Array]]:
    """Return the blended maps and the uncarved heights on a grid of any size, block by block.

    If `with_heights` is false the generators are skipped, and the heights are just the level.
    """
    level, below, above, heights = (np.empty(grid.shape, np.float32) for _ in range(4))
    blocks = (np.array_split(np.arange(count), -(-count // _BLOCK_SIDE)) for count in grid.shape)
    rows, columns = ([slice(block[0], block[-1] + 1) for block in axis] for axis in blocks)

    windows = list(product(rows, columns))

    def blend_block(window: Window) -> list[TypeWeight]:
        part = grid.part(*window)
        if max(grid.shape) < _CACHED_SIDE:
            x, y = (axis.astype(float).tobytes() for axis in (part.x, part.y))
            maps = _blend_small_maps(world, x, y, grid.cell)
        else:
            maps = blend_maps(world, part)
        level[window], below[window], above[window] = maps.level, maps.below, maps.above
        heights[window] = _add_relief(world, part, maps, detail) if with_heights else maps.level
        return [c._replace(window=_shift_window(window, c.window)) for c in maps.covers]

    covers = yield from map_in_steps("Shaping the land", level.size, blend_block, windows)
    return BlendedMaps(level, below, above, [*chain(*covers)]), heights
