"""What the types ask of the valleys: their spacing, their mean height, and where not to go."""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.noise import derive_seed, noise
from ...numerics.sample_grid import SampleGrid
from ..blend.blending import BlendedMaps
from ..blend.drawn_land import trunks
from ..blend.kernel import spread
from .stream_power import NO_POOLS, Steering

_LARGEST_TILE = 300
"""Metres. On larger tiles the valleys grow with the tile, since its quads could not show them."""
_WIDE = 0.4
"""Tiles. A wider spacing counts only by its root, or a tile could not span its range."""


def cover_of(tiles: Array, grid: SampleGrid) -> Array:
    """Return a weight that is 1 all over the marked tiles, and 0 from a third of a tile away."""
    return smoothstep(0, 0.24, spread(tiles, grid, 0.35))


def _detour(world: World, grid: SampleGrid) -> Array:
    """Return a mound over the dry tiles, with an uneven skirt so that no stream runs in a ring."""
    if not world.riverless.any():
        return np.zeros(grid.shape, np.float32)
    skirt = np.minimum(spread(world.riverless, grid), 0.5)
    skirt *= np.exp(0.4 * noise(grid, 0.9, derive_seed(world.settings.seed, 19)))
    return (0.3 * cover_of(world.riverless, grid) + 0.3 * skirt) * np.float32(
        world.settings.tile_size
    )


def _trench(world: World, grid: SampleGrid) -> Array | float:
    """Return a hollow along the drawn rivers, so that streams join them at once."""
    rivers = trunks(world, grid)
    return 0.4 * np.maximum(0.35 * world.settings.tile_size - rivers.beyond, 0) if rivers else 0.0


def steering(
    world: World,
    grid: SampleGrid,
    maps: BlendedMaps,
    level: Array,
    landform: Array,
    max_relief: Array,
    trunk: Array,
) -> Steering:
    """Return the steering, given the painted level's height above the base level."""
    asked = np.array([kind.valley_spacing for kind in world.types])
    asked = asked / min(world.life_size, _LARGEST_TILE)
    asked = np.minimum(asked, np.sqrt(_WIDE * asked))
    varied = 0.3 * noise(grid, 2.3, derive_seed(world.settings.seed, 14))
    # Much relief needs long slopes, or it would all be cliffs.
    varied += np.log(np.maximum(max_relief / (0.4 * world.settings.tile_size), 1))
    pools = maps.mix([kind.law.pool_depth for kind in world.types])
    holds_pools = maps.mix([kind.law.pool_depth > 0 for kind in world.types]) > 0.6
    return Steering(
        clamped(level, 0.45 * max_relief, 0.58 * max_relief),
        landform,
        np.exp(maps.mix(np.log(asked).tolist()) + varied),
        _detour(world, grid) - _trench(world, grid),
        np.where(holds_pools, pools * max_relief + 0.01, NO_POOLS),
        maps.share_of(world, grid, world.inland_water),
        trunk.astype(np.float32),
    )
