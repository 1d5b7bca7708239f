"""The three maps, which have one value for each tile, blended into smooth functions of position.

Levels, dispersion and type weights are spread by the kernel in `kernel.py`. It is read at positions
that smooth noise has warped, so that painted outlines do not look square.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial, reduce
from typing import NamedTuple

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, Window, clamped, smoothstep
from ...numerics.filters import extent
from ...numerics.noise import fill_range
from ...numerics.sample_grid import SampleGrid
from ..patterns import Noise
from .bounds import find_bounds, find_carvable
from .cliffs import Cliffs
from .drawn_land import AREA_RANGE_FADE_TILES, find_area_covers, find_drawn_lift
from .kernel import (
    CORNER_WEIGHT,
    WarpedKernel,
    find_share,
    find_taps,
    spread_tiles,
    spread_to_centres,
)
from .levels import correct_levels
from .stamping import find_stamp_cover

_WARP, _WARP_TILES = Noise(101, wavelength=2.3, octaves=4, gain=0.36), 0.37
_MOST_WANDER_RANGES = 2  # by which the warp may shift the level
_OUTLINE, _OUTLINE_SHARE = Noise(103, wavelength=0.9), 0.2  # varies the edge of held tiles
_TOWN_WEIGHT = 0.45  # of flat tiles, from which a point has their level
_LONELINESS_EXPONENT = -1.6  # of the share of a tile's own type around it
_FAINTEST_SHARE = 0.12  # a type with less than this share of the strongest type's weight is absent
_AREA_TYPE_FADE_TILES = 0.02  # over which a drawn area's type fades into those around it
_LIFT_VALLEY_SHARE = 0.35  # of a drawn ridge's height, by which valleys may cut into it
_STAMP_SMOOTHING = 0.5  # the share of the dispersion that a stamp takes away
_ByType = dict[int, Array]  # a grid for each type's index


class TypeWeight(NamedTuple):
    """One type's weight within a window of the grid. Outside all of its windows it is 0."""

    kind: int
    window: Window
    weight: Array


@dataclass(frozen=True)
class BlendedMaps:
    """The painted level, dispersion (both in metres) and types at every point of a grid."""

    level: Array
    below: Array
    above: Array
    covers: list[TypeWeight]  # the weights of the types that are present, which sum to 1

    @cached_property
    def weights(self) -> dict[int, Array]:
        """Each present type's weight over the whole grid, by type index."""
        indices = sorted({cover.kind for cover in self.covers})
        grids = {index: np.zeros(self.level.shape, np.float32) for index in indices}
        for index, window, weight in self.covers:
            grids[index][window] = weight
        return grids

    def take_rows(self, rows: slice) -> "BlendedMaps":
        covers = []
        for kind, (span, columns), weight in self.covers:
            top, end = max(span.start, rows.start), min(span.stop, rows.stop)
            if top < end:
                window = slice(top - rows.start, end - rows.start), columns
                covers.append(TypeWeight(kind, window, weight[top - span.start : end - span.start]))
        return BlendedMaps(self.level[rows], self.below[rows], self.above[rows], covers)

    def sum_water_weights(self, world: World) -> Array:
        """Return the total weight of the water types at each point."""
        return self.mix([kind.is_water for kind in world.types])

    def weigh_still_water(self, world: World, grid: SampleGrid) -> Array:
        """Return the part of that weight that comes from lakes and ponds."""
        return self.sum_water_weights(world) * find_share(world.still_water, world.open_water, grid)

    def mix(self, per_type: Sequence[float]) -> Array:
        """Return at each point the weighted mean of a value that is given for each type."""
        total = np.zeros_like(self.level)
        for index, window, weight in self.covers:
            if per_type[index]:
                total[window] += weight * float(per_type[index])
        return total


def find_freedom(world: World) -> float:
    """Return how much outlines may wander: 0 up to a blur of 75 percent, and 1 at a full blur."""
    return max(4 * (world.settings.blur / 100) - 3, 0)


def _find_reach(world: World) -> float:
    """Return the kernel's reach in tiles: the blur's share of half a tile, plus half the freedom.

    It takes a reach of a whole tile to hide the grid.
    """
    return max((world.settings.blur / 100 + find_freedom(world)) / 2, 1e-4)


@lru_cache(maxsize=2)
def _find_presence(world: World) -> Array:
    """Return each tile's influence, raised for lone pixels, which their neighbours would swamp."""
    company = np.ones(world.level.shape)
    for index in np.unique(world.ground_types):
        of_type = world.ground_types == index
        company[of_type] = spread_to_centres(of_type)[of_type]
    return world.level_weight * company**_LONELINESS_EXPONENT


@lru_cache(maxsize=4)
def _mark_held_tiles(world: World, towns: bool) -> Array:
    """Return 1 for the flat tiles if `towns`, or else for all with no range. Others get up to 0."""
    mask = world.town if towns else np.add(*world.spread) == 0
    # An unmarked tile among marked ones goes negative, or it would vanish.
    return np.where(mask, 1, -4 * np.maximum(spread_to_centres(mask) - 0.25, 0))


def _find_hold(world: World, grid: SampleGrid, towns: bool) -> tuple[Window, Array]:
    """Return the window that those tiles reach, and how firmly they hold each point, 0 to 1."""
    if (cover := spread_tiles(_mark_held_tiles(world, towns), grid, _find_reach(world))).max() <= 0:
        return np.s_[:0, :0], cover[:0, :0]
    window, full = extent(cover > 0), _TOWN_WEIGHT if towns else CORNER_WEIGHT
    outline = fill_range(_OUTLINE.sample(grid.part(*window), world.settings.seed))
    widening = _OUTLINE_SHARE * find_freedom(world) * (1 + outline)
    return window, smoothstep(0, full * (1 - widening), cover[window])


def _weigh_types(world: World, kernel: WarpedKernel) -> tuple[_ByType, _ByType]:
    """Return the types' normalised weights, and their spread presence, both by type index.

    A weight is in proportion to the square of what the type's presence exceeds the cut-off by,
    which narrows the transitions between types.
    """
    indices = np.unique(kernel.take_nearby(world.ground_types)).tolist()
    presence = _find_presence(world)
    sums = {i: kernel.spread_tiles(presence * (world.ground_types == i)) for i in indices}
    if len(indices) == 1:
        return {index: np.ones_like(total) for index, total in sums.items()}, sums
    floor = _FAINTEST_SHARE * reduce(np.maximum, sums.values())
    sharp = {index: (np.maximum(total, floor) - floor) ** 2 for index, total in sums.items()}
    scale = 1 / reduce(np.add, sharp.values())
    return {index: share * scale for index, share in sharp.items() if share.max() > 0}, sums


def _blend_dispersion(
    side: Array, world: World, kernel: WarpedKernel, weights: _ByType, sums: _ByType
) -> Array:
    """Blend one side of the dispersion: within each type first, then by the types' weights.

    Each type so keeps its own tiles' range, and a lone volcano is not averaged flat.
    """
    total = np.zeros_like(next(iter(weights.values())))
    for index, weight in weights.items():
        of_type = world.ground_types == index
        values = kernel.take_nearby(side)[kernel.take_nearby(of_type)]
        if (values == values[0]).all():
            total += weight * float(values[0])
        else:
            spread = kernel.spread_tiles(_find_presence(world) * of_type * side)
            total += weight * spread / (sums[index] + 1e-20)
    return total


def _find_town_level(world: World, grid: SampleGrid, reach: float) -> Array | np.float32:
    """Return the level of the nearest flat tiles, with a short ramp where two of them differ.

    A village's levels are blended in full, so that it lies on a slope and not on square steps.
    """
    y, down = find_taps(grid.y, reach, world.rows)
    x, across = find_taps(grid.x, reach, world.columns)
    near = np.s_[y[0, 0] : y[-1, -1] + 1, x[0, 0] : x[-1, -1] + 1]
    if np.ptp(town_levels := world.level[near][world.town[near]]) == 0:
        return np.float32(town_levels[0])
    weights, levels, steps = [], [], []
    is_stepped = ~world.per_tile([kind.is_village for kind in world.types])
    for row, column in np.ndindex(3, 3):
        tiles = np.ix_(y[:, row], x[:, column])
        weights.append(down[:, row, None] * across[:, column] * world.town[tiles])
        levels.append(world.level[tiles])
        steps.append(is_stepped[tiles])
    sharp = np.maximum(np.array(weights, float) - 0.5 * np.maximum.reduce(weights), 0) ** 2
    sharp = np.where(steps, sharp, np.maximum.reduce(weights) * np.array(weights) / 4)
    return ((sharp * levels).sum(axis=0) / (sharp.sum(axis=0) + 1e-60)).astype(np.float32)


def sample_warp(world: World, grid: SampleGrid) -> tuple[Array, Array]:
    """Return the offsets east and south, in tiles, at which each point reads the maps."""
    size, seed = _WARP_TILES * find_freedom(world), world.settings.seed
    east, south = (size * fill_range(_WARP.sample(grid, seed, axis)) for axis in (0, 1))
    return east, south


def crop_weights(weights: dict[int, Array]) -> list[TypeWeight]:
    """Return weights over a whole grid, cut to the windows in which they are present."""
    windows = {index: extent(weight > 0) for index, weight in weights.items() if weight.max() > 0}
    return [TypeWeight(index, at, weights[index][at]) for index, at in sorted(windows.items())]


def _add_cliffs(world: World, grid: SampleGrid, maps: BlendedMaps) -> BlendedMaps:
    """Return the maps with the sharp tiles put in, and with a range that fits their cliffs."""
    cliffs, (low, high) = Cliffs(world, grid), find_bounds(world, grid)
    level = clamped(cliffs.merge_level(maps.level), low, high)
    below, above = cliffs.merge_dispersion(maps.below, maps.above)
    below, above = np.minimum(below, level - low), np.minimum(above, high - level)
    return BlendedMaps(level, below, above, crop_weights(cliffs.merge_weights(maps.weights)))


def _add_features(world: World, grid: SampleGrid, maps: BlendedMaps) -> BlendedMaps:
    """Return the maps with the drawn areas' types, and raised by ridges, cliffs and stamps."""
    level, below, above = maps.level, maps.below, maps.above
    whole = np.s_[0 : len(grid.y), 0 : len(grid.x)]
    for index, cover in find_area_covers(world, grid, _AREA_TYPE_FADE_TILES):
        weights = {kind: weight * (1 - cover) for kind, weight in maps.weights.items()}
        weights[index] = weights.get(index, 0) + cover
        maps = replace(maps, covers=[TypeWeight(kind, whole, weights[kind]) for kind in weights])
    for index, cover in find_area_covers(world, grid, AREA_RANGE_FADE_TILES):
        kind, share = world.types[index], cover * find_carvable(world, grid)
        wanted = (0, 0) if kind.generator.holds_level else kind.dispersion
        below, above = below + share * (wanted[0] - below), above + share * (wanted[1] - above)
    if (lift := find_drawn_lift(world, grid)) is not None:
        # A stamp has a shape of its own, which the land's relief and deep valleys would hide.
        room = 1 - _STAMP_SMOOTHING * find_stamp_cover(world, grid)
        valleys = _LIFT_VALLEY_SHARE * np.abs(lift) * find_carvable(world, grid)
        level, below, above = level + lift, room * (below + valleys), room * above
    return replace(maps, level=level, below=below, above=above)


def blend_maps(world: World, grid: SampleGrid) -> BlendedMaps:
    """Return the painted level, dispersion and type weights, blended over a grid."""
    reach, influence = _find_reach(world), world.level_weight
    kernel = WarpedKernel(grid, partial(sample_warp, world), reach, world.level.shape)
    weights, sums = _weigh_types(world, kernel)
    below, above = (_blend_dispersion(side, world, kernel, weights, sums) for side in world.spread)
    weighted = correct_levels(world, reach) * influence

    def blend_unwarped(grid: SampleGrid) -> Array:
        return spread_tiles(weighted, grid, reach) / spread_tiles(influence, grid, reach)

    level = blend_unwarped(grid)
    wander: Array = kernel.spread_tiles(weighted) / kernel.spread_tiles(influence)
    wander -= level if kernel.grid is grid else blend_unwarped(kernel.grid)
    # The warp's effect is limited by the range, so ground without one keeps its painted level.
    most = _MOST_WANDER_RANGES * (below + above)
    wander *= most / np.sqrt(wander * wander + most * most + 1e-12)
    below, above, wander = map(kernel.refine, (below, above, wander))
    window, hold = _find_hold(world, grid, towns=False)
    for field in (below, above, wander):
        field[window] *= 1 - hold
    level += wander
    window, hold = _find_hold(world, grid, towns=True)
    if hold.size:
        town_level = _find_town_level(world, grid.part(*window), reach)
        level[window] = level[window] * (1 - hold) + town_level * hold
    windows = {index: kernel.find_extent(weight) for index, weight in weights.items()}
    covers = [TypeWeight(i, at, kernel.refine(weights[i], at)) for i, at in windows.items()]
    maps = BlendedMaps(level, below, above, [cover for cover in covers if cover.weight.size])
    return _add_features(world, grid, _add_cliffs(world, grid, maps) if world.sharp.any() else maps)
