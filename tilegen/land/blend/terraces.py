"""Flat terraces at given heights: beaches, and the ledges of rock strata."""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import CACHED_CELLS, Array, Window, smoothstep, strips
from ...numerics.noise import fill_range
from ...numerics.sample_grid import SampleGrid
from ..patterns import Noise
from .blended_maps import BlendedMaps, find_freedom

_BEACH_RANGE_SHARE, _HIGHEST_BEACH_TILES = 0.6, 0.022  # the lesser is a beach's height
_COAST_BEACHES, _COVE_BEACHES, _SAND_BEACHES = 5, 0.9, 1.9  # heights, in times a beach's
_COVES, _CURRENTS = Noise(41, wavelength=0.8, octaves=3, gain=0.42), Noise(42, wavelength=2.1)
_SANDY_CURRENTS, _ROUGHNESS_PENALTY, _FLATTENED_SHARE = (-1.8, -0.3), 4, 0.85
_LEDGE_SHARE, _STEEP_SHARE, _GENTLE_SHARE = 0.104, 0.5, 0.2  # of a layer's thickness


def _shape_shore(world: World, grid: SampleGrid, span: Array, heights: Array) -> tuple[Array, ...]:
    """Return the flat indices of the vertices near sea level, and their height change in metres.

    Noise makes coves and headlands. A beach is flattened where the land is gentle and a second
    noise, which stands for the currents, allows it. `span` is the dispersion range in metres.
    """
    size, seed = world.settings.tile_size, world.settings.seed
    beach = (_BEACH_RANGE_SHARE * span).clip(1e-6, _HIGHEST_BEACH_TILES * size)
    if not (near := np.flatnonzero(np.abs(heights - world.sea) < _COAST_BEACHES * beach)).size:
        return near, np.empty(0, np.float32)
    above_sea, beach, span = heights.take(near) - world.sea, beach.take(near), span.take(near)
    on_coast = smoothstep(_COAST_BEACHES, 0, np.abs(above_sea / beach))
    coves = _COVE_BEACHES * beach * fill_range(_COVES.sample(grid, seed).take(near)) * on_coast
    above_sea += coves
    currents = _CURRENTS.sample(grid, seed).take(near)
    sandy = smoothstep(*_SANDY_CURRENTS, currents - _ROUGHNESS_PENALTY * span / size)
    on_beach = smoothstep(_SAND_BEACHES, 0, np.abs(above_sea / beach))
    return near, coves - _FLATTENED_SHARE * sandy * above_sea * on_beach


def _shape_ledges(heights: Array, window: Window, thickness: float) -> Array:
    """Return the height change in metres that turns slopes into uneven cliffs and benches.

    With T the layers' thickness and p = 2 pi z / T, it is 0.104 T sin(p + 1.3 sin(0.37 p)).
    """
    outer = tuple(slice(max(span.start - 1, 0), span.stop + 1) for span in window)
    inner = tuple(slice(min(s.start, 1), min(s.start, 1) + s.stop - s.start) for s in window)
    down, across = (steps[inner] for steps in np.gradient(heights[outer]))
    # Where a layer is thinner than two vertices, ledges would only make the cliff jagged.
    step = np.sqrt(down * down + across * across)
    shows = smoothstep(_STEEP_SHARE * thickness, _GENTLE_SHARE * thickness, step)
    phase = heights[window] * (2 * np.pi / thickness)
    return shows * (_LEDGE_SHARE * thickness) * np.sin(phase + 1.3 * np.sin(0.37 * phase))


def add_terraces(world: World, grid: SampleGrid, maps: BlendedMaps, heights: Array) -> Array:
    """Return the heights with beaches and strata added. The `classic` border method has none."""
    if world.settings.border_method == "classic":
        return heights
    terraced, freedom = heights.copy(), find_freedom(world)
    if world.settings.sea_level is not None:
        for rows in strips(heights.shape, 4 * CACHED_CELLS):
            span = maps.below[rows] + maps.above[rows]
            near, change = _shape_shore(world, grid.part(rows, np.s_[:]), span, heights[rows])
            terraced[rows].reshape(-1)[near] += freedom * change
    for index, at, weight in maps.covers:
        if thickness := world.types[index].strata:
            strength = weight * np.minimum((maps.below[at] + maps.above[at]) / thickness, 1)
            terraced[at] += freedom * strength * _shape_ledges(heights, at, thickness)
    return terraced


def remove_terraces(world: World, grid: SampleGrid, maps: BlendedMaps, heights: Array) -> Array:
    """Approximately undo `add_terraces`, so that reworked ground does not get terraces twice.

    It takes two steps of fixed-point iteration.
    """
    bare = heights
    for _ in range(2):
        bare = bare + heights - add_terraces(world, grid, maps, bare)
    return bare
