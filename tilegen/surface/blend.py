"""The `blend` surface: one function of world position, in which no tile has an edge."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Array, smoothstep
from ..generators.contract import Site
from ..generators.noise import derive_seed, fill_range, fractal, noise
from ..maps.world import World
from .bounds import bounds, limit
from .detail import into_range, type_relief
from .kernel import Taps, axis_taps, coverage, spread

_WARP_TILES = 0.42
_WARP_SEED, _OUTLINE_SEED = 101, 103
_FAINTEST_SHARE = 0.12
"""A type with less than this share of the strongest type's weight is absent."""


@dataclass(frozen=True)
class Fields:
    """The maps, spread over a site."""

    level: Array
    below: Array
    above: Array
    weights: dict[int, Array]
    """By type index, for the types that are present. They sum to 1."""


def _reach_and_freedom(world: World) -> tuple[float, float]:
    """How many tiles past its border a tile is felt, and how much outlines wander (0 to 1).

    Up to 75 percent the band is as wide as the blur says. From there it widens to a whole tile,
    which it takes to hide the grid.
    """
    share = world.settings.blur / 100
    freedom = max(4 * share - 3, 0)
    return max((share + freedom) / 2, 1e-4), freedom


@lru_cache(maxsize=2)
def _presence(world: World) -> Array:
    """Each tile's weight among types: raised for lone pixels, which would else be outvoted."""
    company = np.ones(world.level.shape)
    for index in np.unique(world.type_index):
        own = world.type_index == index
        company[own] = coverage(own)[own]
    return _influence(world) * company**-1.3


def _influence(world: World) -> Array:
    # Level ground keeps its tiles by `_hold`, and should not swallow its neighbours as well.
    return np.where(world.holds_level, np.minimum(world.influence, 1), world.influence)


def _hold(mask: Array, site: Site, world: World) -> Array:
    """1 over the marked tiles, less their rounded corners, and falling to 0 outside them."""
    reach, freedom = _reach_and_freedom(world)
    # An unmarked tile that is surrounded pushes back, or it would vanish.
    resistance = 4 * np.maximum(coverage(mask) - 0.25, 0)
    cover = spread(np.where(mask, 1, -resistance), site, reach)
    if cover.max() <= 0:
        return np.zeros(site.shape, np.float32)
    outline = fill_range(noise(site, 0.9, derive_seed(world.settings.seed, _OUTLINE_SEED)))
    return smoothstep(0, 0.45 - 0.09 * freedom * (1 + outline), cover)


def _type_shares(world: World, taps: Taps) -> tuple[dict[int, Array], dict[int, Array]]:
    """The types' weights, and the plain sums of their tiles' presence."""
    indices = np.unique(taps.nearby(world.type_index)).tolist()
    sums = {i: taps.spread(_presence(world) * (world.type_index == i)) for i in indices}
    floor = _FAINTEST_SHARE * np.maximum.reduce(list(sums.values()))
    sharp = {index: np.maximum(total - floor, 0) ** 2 for index, total in sums.items()}
    scale = 1 / np.add.reduce(list(sharp.values()))
    return {index: share * scale for index, share in sharp.items() if share.any()}, sums


def _dispersion(
    side: Array, world: World, taps: Taps, weights: dict[int, Array], sums: dict[int, Array]
) -> Array:
    """Each type brings its own tiles' range, so that a lone volcano is not averaged flat."""
    total = np.zeros_like(next(iter(weights.values())))
    for index, weight in weights.items():
        own = world.type_index == index
        values = taps.nearby(side)[taps.nearby(own)]
        if (values == values[0]).all():
            total += weight * float(values[0])
        else:
            total += weight * taps.spread(_presence(world) * own * side) / (sums[index] + 1e-20)
    return total


def _level_ground(world: World, site: Site, reach: float) -> Array:
    """The level of the nearest flat tiles, with a short ramp where two of them differ."""
    weights, levels = [], []
    for row, down in axis_taps(site.y, reach, world.rows):
        for column, across in axis_taps(site.x, reach, world.columns):
            weights.append(down[:, None] * across * world.holds_level[row][:, column])
            levels.append(world.level[row][:, column])
    sharp = np.maximum(np.array(weights, float) - 0.5 * np.maximum.reduce(weights), 0) ** 2
    return ((sharp * levels).sum(axis=0) / (sharp.sum(axis=0) + 1e-60)).astype(np.float32)


def fields(world: World, site: Site) -> Fields:
    reach, freedom = _reach_and_freedom(world)
    seed = world.settings.seed
    east, south = (
        fill_range(fractal(site, derive_seed(seed, _WARP_SEED, axis), 2.3, 4))
        * (_WARP_TILES * freedom)
        for axis in (0, 1)
    )
    taps = Taps(site, (east, south), reach, world.level.shape)
    weights, sums = _type_shares(world, taps)
    below, above = (_dispersion(side, world, taps, weights, sums) for side in world.spread)
    rough = 1 - _hold(np.add(*world.spread) == 0, site, world)

    influence = _influence(world)
    level: Array = spread(world.level * influence, site, reach) / spread(influence, site, reach)
    wander = taps.spread(world.level * influence) / taps.spread(influence) - level
    # Dispersion is the designer's leave to stray from the painted level: none, no wandering.
    leave = 2 * (below + above)
    level += rough * wander * leave / np.sqrt(wander * wander + leave * leave + 1e-12)

    if taps.nearby(world.holds_level).any():
        held = _hold(world.holds_level, site, world)
        level = level * (1 - held) + _level_ground(world, site, reach) * held
    return Fields(level, below * rough, above * rough, weights)


def _extent(mask: Array) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def blended_heights(world: World, site: Site, maps: Fields, seed: int) -> Array:
    """The ground, with the generators' detail drawn from `seed`."""
    relief = np.zeros(site.shape, np.float32)
    for index, weight in maps.weights.items():
        rows, columns = _extent(weight > 0)
        part = Site(site.x[columns], site.y[rows], site.cell)
        relief[rows, columns] += weight[rows, columns] * type_relief(world, index, part, seed)
    heights = maps.level + into_range(relief, maps.below, maps.above)
    knee = 0.08 * _reach_and_freedom(world)[1] * (maps.below + maps.above)
    return limit(heights, *bounds(world, site), knee)
