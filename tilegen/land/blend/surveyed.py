"""The smooth ground of a survey, with what has been painted and drawn on it since.

The maps are blended twice, as they are and as they were surveyed. The survey's own relief is then
moved from the one level to the other, and scaled from the one dispersion to the other. So ground
that nobody has touched is the survey's exactly, and a town is flat.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...geometry.drawn import drawn, remove_features
from ...maps.world import World
from ...numerics.arrays import Array, smoothstep, soft_min
from ...numerics.sample_grid import SampleGrid
from ...steps import finish
from .blended_maps import BlendedMaps
from .blending import DetailSeed
from .drawn_land import LIFTING, find_drawn_lift
from .kernel import spread_tiles
from .mirrored import blend_symmetric_ground
from .river_valleys import sample_valleys

_MOST_GAIN = 1.6  # by which the survey's relief is stretched
_IMAGINED_SHARES = 0.1, 0.45  # of the relief that is new, for no new valleys and for all new
_LAKE_WEIGHTS = 0.05, 0.4  # of painted lakes nearby, for the same
_BANK_SLOPES, _BANK_TILES = (0.25, 1.5), 0.5  # beside a drawn river, and that far from it


class Surveyed(NamedTuple):
    heights: Array
    imagined: Array
    """The share of each point that is so unlike the survey that it needs valleys of its own."""


@lru_cache(maxsize=4)
def _find_untouched(world: World) -> World | None:
    """Return the world as it was surveyed, or None if nothing has reshaped it."""
    assert world.survey
    level, (below, above) = world.survey.level, np.moveaxis(world.survey.dispersion, -1, 0)
    is_built = world.holds_level | world.sharp
    pairs = (world.level, level), (world.below, below), (world.above, above)
    is_same = all(np.array_equal(*pair) for pair in pairs)
    if is_same and not (is_built.any() or drawn(world, *LIFTING, "area")):
        return None
    natural = [not (k.generator.holds_level or k.edge == "cliff") for k in world.types]
    index = np.where(is_built, np.argmax(natural), world.type_index)
    bare = remove_features(world, *LIFTING, "area")
    return replace(bare, type_index=index, level=level, below=below, above=above)


def _cut_valleys(world: World, grid: SampleGrid, heights: Array) -> Array:
    """Lower whatever stands in the way of drawn and painted rivers."""
    if not (rivers := sample_valleys(world, grid)):
        return heights
    away = np.maximum(rivers.from_bank, 0)
    steepening = np.minimum(away / np.float32(_BANK_TILES * world.settings.tile_size), 1)
    rise = away * (_BANK_SLOPES[0] + np.ptp(_BANK_SLOPES) * steepening)
    cut = heights - soft_min(heights, rivers.water_height + rise, 0.5 * rise + 1e-3)
    return (heights - cut * smoothstep(0, 0.1, rivers.pull)).astype(np.float32)


def shape_surveyed(world: World, grid: SampleGrid, maps: BlendedMaps) -> Surveyed:
    """Return the ground on a grid, given the world's blended maps on it."""
    assert world.survey
    heights = world.survey.sample(grid)
    imagined = smoothstep(*_LAKE_WEIGHTS, spread_tiles(world.still_water, grid))
    if untouched := _find_untouched(world):
        seed = DetailSeed(world.settings.seed)
        before, _ = finish(blend_symmetric_ground(untouched, grid, seed, with_heights=False))
        old, new = (each.below + each.above + np.float32(1e-3) for each in (before, maps))
        heights = maps.level + (heights - before.level) * np.minimum(new / old, _MOST_GAIN)
        lift = find_drawn_lift(world, grid)
        added = np.maximum(new - _MOST_GAIN * old, 0) + (0 if lift is None else np.abs(lift))
        imagined = np.maximum(imagined, smoothstep(*_IMAGINED_SHARES, added / (added + old)))
    return Surveyed(_cut_valleys(world, grid, heights), imagined)
