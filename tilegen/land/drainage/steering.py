"""What the types ask of the valleys: their spacing, their mean height, and where not to go.

To keep rivers off a dry tile, such as a town, water is routed over a mound that the ground does not
have. Valleys then form around the tile, with no wall or ditch. A drawn ridge's crest counts
double in the same way, or a river would cut a slot through it.
"""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.sample_grid import SampleGrid
from ..blend.blended_maps import BlendedMaps
from ..blend.drawn_land import find_crests
from ..blend.kernel import CORNER_WEIGHT, spread_tiles
from ..blend.river_valleys import sample_valleys
from ..patterns import Noise
from .domain import NO_POOLS, Steering

_LARGEST_TILE_METRES = 300  # on larger tiles valleys grow with the tile, or no quad could show them
_WIDE_SPACING_TILES = 0.4  # more counts only by its root, or a tile could not span its range
_HIGH_RELIEF_TILES = 0.4  # more needs longer slopes, or it would all be cliffs
_SPACING_NOISE, _SPACING_NOISE_SHARE = Noise(14, wavelength=2.3), 0.3
_WASH_RELIEF_METRES = 2, 12
_LOWEST_MEAN_SHARE, _HIGHEST_MEAN_SHARE = 0.45, 0.58  # of the max relief
_COVER_TILES, _MOUND_TILES, _SKIRT_NOISE, _SKIRT_NOISE_SHARE = 0.35, 0.3, Noise(19, 0.9), 0.4
_TRENCH_TILES, _TRENCH_SLOPE = 0.35, 0.4
_POOL_LAW_WEIGHT = 0.6  # that laws with pools must have at a point for it to hold one


def cover_tiles(tiles: Array, grid: SampleGrid) -> Array:
    """Return a weight that is 1 all over the marked tiles, and 0 from a third of a tile away."""
    return smoothstep(0, CORNER_WEIGHT, spread_tiles(tiles, grid, _COVER_TILES))


def _make_mounds(world: World, grid: SampleGrid) -> Array:
    """Return a mound over the dry tiles, with an uneven skirt so that no stream runs in a ring."""
    if not world.riverless.any():
        return np.zeros(grid.shape, np.float32)
    skirt = np.minimum(spread_tiles(world.riverless, grid), 0.5)
    skirt *= np.exp(_SKIRT_NOISE_SHARE * _SKIRT_NOISE.sample(grid, world.settings.seed))
    mounds = _MOUND_TILES * cover_tiles(world.riverless, grid) + _MOUND_TILES * skirt
    return mounds * np.float32(world.settings.tile_size)


def make_trenches(world: World, grid: SampleGrid) -> Array | float:
    """Return a trench's depth along drawn and painted rivers, which streams join at once."""
    if not (rivers := sample_valleys(world, grid)):
        return 0.0
    half_width = _TRENCH_TILES * world.settings.tile_size
    return _TRENCH_SLOPE * np.maximum(half_width - rivers.from_bank, 0)


def make_steering(
    world: World,
    grid: SampleGrid,
    maps: BlendedMaps,
    painted_relief: Array,
    generated: Array,
    max_relief: Array,
    drawn_rivers: Array,
    smoothness: Array,
) -> Steering:
    """Return the steering. `painted_relief` is the painted level's height above the base level."""
    spacing = np.array([kind.valley_spacing for kind in world.types])
    spacing = spacing / min(world.life_size * world.valley_scale, _LARGEST_TILE_METRES)
    spacing = np.minimum(spacing, np.sqrt(_WIDE_SPACING_TILES * spacing))
    widening = _SPACING_NOISE_SHARE * _SPACING_NOISE.sample(grid, world.settings.seed)
    side = world.settings.tile_size * world.valley_scale
    widening += np.log(np.maximum(max_relief / (_HIGH_RELIEF_TILES * side), 1))
    breadth: Array = 1 + smoothness * maps.mix([kind.law.broadening for kind in world.types])
    if world.valley_scale > 1:  # a few metres of relief make small washes, on a tile of any size
        has_valleys = smoothstep(*_WASH_RELIEF_METRES, max_relief / world.settings.landscape_scale)
        breadth *= world.valley_scale ** (0.3 + 0.7 * has_valleys)
    pool_share = maps.mix([kind.law.pool_depth for kind in world.types])
    holds_pools = maps.mix([kind.law.pool_depth > 0 for kind in world.types]) > _POOL_LAW_WEIGHT
    return Steering(
        clamped(painted_relief, _LOWEST_MEAN_SHARE * max_relief, _HIGHEST_MEAN_SHARE * max_relief),
        generated,
        np.exp(maps.mix(np.log(spacing).tolist()) + widening) * breadth,
        breadth,
        _make_mounds(world, grid) + find_crests(world, grid) - make_trenches(world, grid),
        np.where(holds_pools, pool_share * max_relief + 0.01, NO_POOLS),
        maps.weigh_still_water(world, grid),
        drawn_rivers.astype(np.float32),
    )
