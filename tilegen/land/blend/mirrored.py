"""The uncarved ground with the world's symmetry, on any grid or tiles.

The west or north part is the original, and the other parts are its images. Copying it alone would
leave a crease, and rivers that end at the axis. So the ground first fades into its image near each
axis, water is routed alike on both sides (`make_flow_symmetric`), and only then is it copied.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...geometry.seams import Tiles
from ...geometry.symmetry import (
    BAND,
    flipped_key,
    flipped_rect,
    flips,
    original_key,
    own_flips,
    pieces,
    with_images,
)
from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.mirror import NO_FLIP, evened, flipped
from ...numerics.sample_grid import SampleGrid
from ...steps import Steps
from .blended_maps import BlendedMaps, crop_weights
from .blending import DetailSeed, blend_ground
from .detail import make_detail_tiles


def blend_symmetric_ground(
    world: World, grid: SampleGrid, detail: DetailSeed, with_heights: bool = True
) -> Steps[tuple[BlendedMaps, Array]]:
    """Return what `blend_ground` gives in the original part, and its images elsewhere."""
    if not flips(world):
        return (yield from blend_ground(world, grid, detail, with_heights))
    detail = replace(detail, tiles=sorted(with_images(world, detail.tiles)))
    level, below, above, heights = grids = np.zeros((4, *grid.shape), np.float32)
    weights: dict[int, Array] = defaultdict(lambda: np.zeros_like(level))
    for piece in pieces(world, grid):
        maps, ground = yield from blend_ground(world, piece.source, detail, with_heights)
        for mixed, values in zip(grids, (maps.level, maps.below, maps.above, ground), strict=True):
            piece.mix(mixed, values)
        for index in {*weights, *maps.weights}:
            piece.mix(weights[index], maps.weights.get(index))
    return BlendedMaps(level, below, above, crop_weights(weights)), heights


def make_symmetric_detail(world: World, rect: TileRect, seed: int) -> Tiles:
    """Return what `make_detail_tiles` gives in the original part, and its images elsewhere."""
    if not flips(world):
        return make_detail_tiles(world, rect, seed)
    tiles: Tiles = {}
    for flip in (NO_FLIP, *flips(world)):
        tiles |= make_detail_tiles(world, flipped_rect(world, rect, flip), seed)
    symmetric = {}
    for key in rect.keys:
        source = original_key(world, key)
        flip = next(f for f in (NO_FLIP, *flips(world)) if flipped_key(world, source, f) == key)
        tile = evened(tiles[source], own_flips(world, rect.tile(source)), BAND * rect.resolution)
        symmetric[key] = flipped(tile, flip).copy()
    return symmetric
