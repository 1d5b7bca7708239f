"""Level shelves at given heights: beaches, and the ledges of rock strata."""

import numpy as np

from ..arrays import Array, smoothstep
from ..generators.contract import Site
from ..generators.noise import derive_seed, fill_range, fractal, noise
from ..maps.world import World
from .blend import Fields, reach_and_freedom


def _coast(world: World, site: Site, maps: Fields, heights: Array) -> Array:
    """Coves and points, and a beach wherever the land is gentle and the currents allow."""
    size, seed, room = world.settings.tile_size, world.settings.seed, maps.below + maps.above
    width = np.minimum(0.6 * room, 0.022 * size) + 1e-6

    def near(above_sea: Array, reach: Array) -> Array:
        return np.exp(-np.minimum((above_sea / reach) ** 2, 30))

    ragged = fill_range(fractal(site, derive_seed(seed, 41), 0.8, 3, 0.42))
    coves = 0.9 * width * ragged * near(heights - world.sea, 3 * width)
    above_sea = heights + coves - world.sea
    sandy = smoothstep(-1.1, 0.5, noise(site, 2.1, derive_seed(seed, 42)) - 4 * room / size + 0.4)
    return coves - 0.85 * sandy * above_sea * near(above_sea, width)


def _ledges(heights: Array, thickness: float) -> Array:
    """Uneven layers: each a cliff under a bench."""
    phase = heights * (2 * np.pi / thickness)
    # Where a layer is thinner than two vertices, ledges would only make the cliff jagged.
    shows = smoothstep(0.5 * thickness, 0.2 * thickness, np.hypot(*np.gradient(heights)))
    return shows * thickness / (2 * np.pi) * 0.85 * np.sin(phase + 1.3 * np.sin(0.37 * phase)) / 1.3


def add_shelves(world: World, site: Site, maps: Fields, heights: Array) -> Array:
    if world.settings.border_method == "classic":
        return heights
    change = np.zeros_like(heights)
    if world.settings.sea_level is not None:
        change += _coast(world, site, maps, heights)
    for index, weight in maps.weights.items():
        if thickness := world.types[index].strata:
            room = np.minimum((maps.below + maps.above) / thickness, 1)
            change += weight * room * _ledges(heights, thickness)
    return heights + change * reach_and_freedom(world)[1]
