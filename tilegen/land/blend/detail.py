"""Running a type's generator, and scaling its relief into a dispersion range."""

import math
import zlib
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, connected_groups, marked_keys
from ...numerics.noise import derive_seed
from ...numerics.sample_grid import PaintedArea, SampleGrid

_SAME_SUMMIT_TILES, _SUMMIT_EXPONENT = 0.02, 12  # levels this close share an area's centre
_MOST_BEND_SHARE = 0.4  # see `scale_into_range`


def _measure_area(world: World, keys: list[TileKey]) -> PaintedArea:
    """Return the tiles as one area, centred on their painted summit, where a crater belongs."""
    centres = np.array(keys) + 0.5
    level = world.level[tuple(np.array(keys).T[::-1])]
    rise = np.ptp(level) + _SAME_SUMMIT_TILES * world.settings.tile_size + 1e-9
    lead = (level - level.min()) / rise
    middle = np.average(centres, axis=0, weights=lead**_SUMMIT_EXPONENT + 1e-4)
    # The centroid of a ring or a crescent lies outside it, so use the nearest tile.
    if (math.floor(middle[0]), math.floor(middle[1])) not in keys:
        middle = centres[np.linalg.norm(centres - middle, axis=1).argmin()]
    return PaintedArea(float(middle[0]), float(middle[1]), math.sqrt(len(keys) / math.pi))


@lru_cache(maxsize=16)
def find_painted_areas(world: World, index: int) -> list[PaintedArea]:
    """Return one `PaintedArea` for each connected group of a type's pixels."""
    groups = connected_groups(marked_keys(world.type_index == index))
    return [_measure_area(world, group) for group in groups]


def run_generator(world: World, index: int, grid: SampleGrid, seed: int) -> Array:
    """Return the relief of a type's generator on the grid, from -1 to 1."""
    kind = world.types[index]
    # Seeded by name, not index, so that adding a type to the dictionary changes no other.
    type_seed = derive_seed(seed, zlib.crc32(kind.name.encode()))
    return kind.generator.relief(grid, type_seed, kind.parameters)


def scale_into_range(relief: Array, below: Any, above: Any) -> Array:
    """Map relief to metres from the level: -1 becomes -below, 1 becomes above, 0 stays near 0.

    With m = (above - below) / 2 and h = (above + below) / 2, relief r becomes

        m + h r + b (r² - 1)

    where b is m clamped to 0.4 h either way, so that the curve always rises. It is a parabola
    because scaling each side alone would crease the ground along the level.
    """
    middle, half = (above - below) / 2, (above + below) / 2
    bend = np.minimum(np.maximum(middle, -_MOST_BEND_SHARE * half), _MOST_BEND_SHARE * half)
    return middle + half * relief + bend * (relief * relief - 1)


def make_detail_tiles(world: World, rect: TileRect, seed: int) -> dict[TileKey, Array]:
    """Return each tile's heights, scaled into its own range. The tiles' borders do not meet."""
    grid = rect.grid
    reliefs: dict[int, Array] = {}
    tiles = {}
    for x, y in rect.keys:
        index = int(world.type_index[y, x])
        if index not in reliefs:
            areas = partial(find_painted_areas, world, index)
            reliefs[index] = run_generator(world, index, replace(grid, areas=areas), seed)
        below, above = (float(side[y, x]) for side in world.spread)
        offset = scale_into_range(reliefs[index][rect.window((x, y))], below, above)
        tiles[x, y] = (float(world.level[y, x]) + offset).astype(np.float32)
    return tiles
