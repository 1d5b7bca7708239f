"""The ground at each stage (Blockout, Detail, Stitch, Blur), before drainage carves it."""

from collections.abc import Callable

import numpy as np

from ...geometry.seams import Tiles, pull_to_borders, stitch
from ...geometry.symmetry import BAND, own_flips
from ...geometry.tile_rect import TileRect, assemble
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around, clamped
from ...numerics.filters import bilinear
from ...numerics.mirror import evened
from ...numerics.sample_grid import SampleGrid
from ...steps import Progress, Steps
from ..landscape import Land
from ..stage import Stage
from .blended_maps import BlendedMaps
from .blending import DetailSeed
from .bounds import find_bounds
from .mirrored import blend_symmetric_ground, make_symmetric_detail
from .stamping import find_stamp_lift
from .surveyed import shape_surveyed
from .terraces import add_terraces

_STITCHED_SHARE = 0.2  # of its dispersion, by which stitched ground is carved, so it keeps its look

Sampler = Callable[[SampleGrid], Steps[tuple[BlendedMaps, Array]]]
"""Computes the blended maps and the uncarved heights on any grid."""


def list_influences(world: World, keys: list[TileKey]) -> dict[TileKey, float]:
    """Return each tile's influence, which is its weight when borders are stitched."""
    return {(x, y): float(world.influence[y, x]) for x, y in keys}


def make_loose_tiles(world: World, rect: TileRect, stage: Stage, seed: int) -> Steps[Tiles]:
    """Return the tiles of the Blockout or Detail stage, whose borders do not meet yet."""
    if stage == Stage.BLOCKOUT:
        shape = rect.tile((0, 0)).shape
        return {(x, y): np.full(shape, world.level[y, x], np.float32) for x, y in rect.keys}
    tiles: Tiles = {}
    for block in rect.blocks():
        yield Progress("Adding detail", len(tiles) / (rect.columns * rect.rows))
        tiles |= make_symmetric_detail(world, block, seed)
    return tiles


def _stitch_tiles(world: World, rect: TileRect, seed: int, classic_blur: float) -> Steps[Land]:
    """Return the Detail stage's tiles with their borders joined, and blurred by this percentage."""
    near = {key for key in around(rect.keys) if world.contains(key)}
    wider = TileRect.enclosing(near, rect.resolution)
    loose = yield from make_loose_tiles(world, wider, Stage.DETAIL, seed)
    tiles = stitch(loose, list_influences(world, wider.keys))
    blurred = {key: pull_to_borders(tiles[key], key, near, classic_blur) for key in rect.keys}
    return Land(rect, assemble(blurred, rect), {})


def is_blended(world: World) -> bool:
    """Return whether the Blur stage uses the `blend` surface instead of stitched tiles."""
    return world.settings.border_method == "blend" and world.settings.blur > 0


def has_type_weights(world: World) -> bool:
    """Return whether finished land mixes its types. Drainage does so under any border method."""
    return is_blended(world) or world.settings.drainage or bool(world.survey)


def make_uncarved_land(
    world: World, rect: TileRect, stage: Stage, detail: DetailSeed
) -> Steps[Land]:
    """Return the ground after Stitch, or after Blur but without drainage."""
    if stage != Stage.BLUR:
        return (yield from _stitch_tiles(world, rect, detail.seed, 0))
    is_surveyed = world.survey and not detail.tiles  # a variant is imagined
    if not (is_blended(world) or is_surveyed):
        land = yield from _stitch_tiles(world, rect, detail.seed, world.settings.blur)
        heights = land.heights + find_stamp_lift(world, rect.grid)
        if world.sharp.any():
            heights = clamped(heights, *find_bounds(world, rect.grid))
        return Land(rect, heights, {})
    maps, heights = yield from blend_symmetric_ground(world, rect.grid, detail)
    heights = add_terraces(world, rect.grid, maps, heights)
    if is_surveyed:
        real, imagined = shape_surveyed(world, rect.grid, maps)
        heights = real + imagined * (heights - real)
    heights = evened(heights, own_flips(world, rect), BAND * rect.resolution)
    return Land(rect, clamped(heights, *find_bounds(world, rect.grid)), maps.weights)


def make_sampler(world: World, rect: TileRect, detail: DetailSeed) -> Steps[Sampler]:
    """Return the `Sampler` that gives drainage its input."""
    if is_blended(world):
        return lambda grid: blend_symmetric_ground(world, grid, detail)
    stitched = yield from make_uncarved_land(world, rect, Stage.BLUR, detail)

    def sample(grid: SampleGrid) -> Steps[tuple[BlendedMaps, Array]]:
        maps, _ = yield from blend_symmetric_ground(world, grid, detail)
        heights = bilinear(stitched.heights, *grid.indices_in(rect.grid))
        below, above = _STITCHED_SHARE * maps.below, _STITCHED_SHARE * maps.above
        return BlendedMaps(heights, below, above, maps.covers), heights

    return sample
