"""The pipeline: Blockout, Detail, Stitch, Blur."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays import Array, Key, around
from ..maps.world import World
from ..steps import Progress, Steps
from .blend import blended_heights, fields
from .detail import detail_tiles
from .patch import assemble
from .region import Region
from .seams import Tiles, level_to_borders, stitch


class Stage(IntEnum):
    BLOCKOUT = 1
    DETAIL = 2
    STITCH = 3
    BLUR = 4


@dataclass(frozen=True)
class Land:
    """Ground whose tiles meet, as grids over a region."""

    region: Region
    heights: Array
    weights: dict[int, Array]
    """By type index. Empty where each tile is of its own type alone."""


def influences(world: World, keys: list[Key]) -> dict[Key, float]:
    return {(x, y): float(world.influence[y, x]) for x, y in keys}


def loose_tiles(world: World, region: Region, stage: Stage, seed: int) -> Steps[Tiles]:
    """The tiles of a stage before Stitch."""
    if stage == Stage.BLOCKOUT:
        shape = region.tile((0, 0)).shape
        return {(x, y): np.full(shape, world.level[y, x], np.float32) for x, y in region.keys}
    tiles: Tiles = {}
    for block in region.blocks():
        yield Progress("Adding detail", len(tiles) / (region.columns * region.rows))
        tiles |= detail_tiles(world, block, seed)
    return tiles


def _stitched(world: World, region: Region, seed: int, classic_blur: float) -> Steps[Land]:
    near = {key for key in around(region.keys) if world.contains(key)}
    wider = Region.enclosing(near, region.resolution)
    loose = yield from loose_tiles(world, wider, Stage.DETAIL, seed)
    tiles = stitch(loose, influences(world, wider.keys))
    blurred = {key: level_to_borders(tiles[key], key, near, classic_blur) for key in region.keys}
    return Land(region, assemble(blurred, region), {})


def _blended(world: World, region: Region, seed: int) -> Steps[Land]:
    land = Land(region, np.empty(region.shape, np.float32), {})
    blocks = list(region.blocks())
    for done, block in enumerate(blocks):
        yield Progress("Shaping the land", done / len(blocks))
        site, window = block.site, region.window(block)
        maps = fields(world, site)
        land.heights[window] = blended_heights(world, site, maps, seed)
        for index, weight in maps.weights.items():
            if index not in land.weights:
                land.weights[index] = np.zeros(region.shape, np.float32)
            land.weights[index][window] = weight
    return land


def joined_land(world: World, region: Region, stage: Stage, seed: int) -> Steps[Land]:
    """The ground after Stitch or Blur, with its detail drawn from `seed`."""
    settings = world.settings
    if stage == Stage.STITCH or settings.blur == 0:
        return _stitched(world, region, seed, 0)
    if settings.border_method == "classic":
        return _stitched(world, region, seed, settings.blur)
    return _blended(world, region, seed)


def finished_land(world: World) -> Steps[Land]:
    return joined_land(world, Region.of(world), Stage.BLUR, world.settings.seed)
