"""Flood plains: the level floors that streams plane off, and their meanders across them.

A stream that drains an area A has a floor of half-width 0.045 sqrt(A), and bends some four such
half-widths long. Real meanders keep such a ratio to the stream's size (Leopold and Wolman 1960).
The bends follow noise, not a simulation, so that any part of the map gives the same ones alone.
"""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, saturated, smoothstep
from ...numerics.filters import bilinear_at, blur
from ...numerics.noise import derive_seed, noise
from ...numerics.sample_grid import SampleGrid
from ..blend.blending import BlendedMaps
from .flow import Flow
from .stream_lines import StreamLines
from .stream_power import CarveDomain

_HALF_WIDTH, _WIDEST = 0.045, 0.3
_SMALLEST_AREA = 0.6
_BLUFF, _BLUFF_SLOPE = 0.13, 3.2
"""How far a floor's steep side may reach, in tiles, and its rise in reliefs to the tile."""
_BENDS = (0.23, 0.46, 0.92)
"""The wavelengths that meanders are mixed from, in tiles."""


def _noise_along(grid: SampleGrid, places: Array, wavelength: float, seed: int) -> Array:
    """Return noise at places that are in the grid's cells, from a grid no finer than it needs."""
    step = max(wavelength / 7, grid.cell)
    x, y = (np.arange(axis[0] // step, axis[-1] // step + 2) * step for axis in (grid.x, grid.y))
    east, south = grid.x[0] + places.real * grid.cell, grid.y[0] + places.imag * grid.cell
    values = noise(SampleGrid(x, y, step), wavelength, seed)
    return bilinear_at(values, (east - x[0]) / step, (south - y[0]) / step)


def _meanders(
    grid: SampleGrid, lines: StreamLines, places: Array, width: Array, seed: int
) -> Array:
    """Return how far each point swings to the side, up to the floor's half-`width`."""
    octave = np.log2(np.clip(3.8 * width * grid.cell, _BENDS[0], _BENDS[-1]) / _BENDS[0])
    swing = np.zeros_like(width)
    for number, wavelength in enumerate(_BENDS):
        share = np.sqrt(np.maximum(1 - np.abs(octave - number), 0))
        swing += share * _noise_along(grid, places, wavelength, derive_seed(seed, 71, number))
    course = lines.smoothed(places[lines.paths.receiver] - places[lines.donor], 0.06 / grid.cell)
    sideways = 1j * course / (np.abs(course) + 0.3)
    own = np.arange(len(places))
    ends = (lines.paths.receiver == own) | (lines.donor[lines.paths.receiver] != own)
    swing = saturated(0.9 * swing) * (1 - np.minimum(5 * lines.smoothed(1.0 * ends, 2), 1))
    return (1.1 * width * swing * sideways).astype(np.complex64)


def with_flood_plains(
    world: World, maps: BlendedMaps, domain: CarveDomain, heights: Array, flow: Flow, area: Array
) -> Array:
    """Return the heights with a floor along each larger stream, and a shallow channel in it."""
    grid, seed, max_relief = domain.grid, world.settings.seed, domain.max_relief
    is_stream = (area > _SMALLEST_AREA) & (domain.worked > 0.5) & ~domain.outlets
    if not (lines := StreamLines.of(flow, area, is_stream)).cells.size:
        return heights
    level = lines.smoothed(lines.paths.lowest_upstream(heights.take(lines.cells)), 2)
    # Steep streams cut down, and have no time to swing.
    fall = (level[lines.donor] - level[lines.paths.receiver]) / (2 * grid.cell)
    gentle = smoothstep(0.5, 0.08, lines.smoothed(fall / max_relief.take(lines.cells), 4))
    gentle += (1 - gentle) * 0.6 * smoothstep(2, 12, lines.area)
    # Nor do those that are led round dry tiles, with no valley of their own.
    gentle *= smoothstep(
        0.004 * world.settings.tile_size, 0, domain.steering.detour.take(lines.cells)
    )
    width = _HALF_WIDTH * np.sqrt(lines.area - _SMALLEST_AREA) * gentle
    width *= maps.mix([kind.law.flood_plains for kind in world.types]).take(lines.cells)
    width *= np.exp(0.22 * _noise_along(grid, lines.places, 2.3, derive_seed(seed, 72)))
    width = _WIDEST * saturated(width / _WIDEST) / np.float32(grid.cell)
    # A short gentle reach would get a round floor.
    width = lines.smoothed(width * (lines.donor != np.arange(len(width))), 0.3 / grid.cell)
    valley = lines.smoothed(lines.places, max(0.05 / grid.cell, 1.3))
    swing = _meanders(grid, lines, valley, width, seed)

    side = 1.5 + _BLUFF / grid.cell * smoothstep(0, 2, width) + 0.5 * width
    near = lines.beside(valley + 0.3 * swing, width, side)
    cells, half_width = near.cells, near.of(width)
    ground, relief = heights.take(cells), max_relief.take(cells)
    wobble = noise(grid, 0.37, derive_seed(seed, 73)).take(cells)
    # Here and there a part of an older floor is left as a terrace.
    older = noise(grid, 0.83, derive_seed(seed, 75)).take(cells) + 0.25 * wobble
    terrace = smoothstep(1, 1.3, 0.9 * older + 0.5 * near.distance / (half_width + 1))
    terrace *= smoothstep(0.03, 0.1, half_width * grid.cell)
    silt = np.minimum(relief, np.float32(0.08 * world.settings.tile_size))
    floor = near.of(level) + silt * (
        grid.cell * (0.3 * half_width + 0.05 * near.distance)
        + 0.004
        + 0.002 * wobble
        + 0.04 * terrace
    )
    # Silt buries what is lower than the floor, and the river undercuts what is higher.
    edge = half_width + 0.2 * np.minimum(half_width, 0.06 / grid.cell) * wobble
    beyond = np.maximum(near.distance - edge, 0) * grid.cell
    planed = np.maximum(np.minimum(ground, floor + _BLUFF_SLOPE * relief * beyond), floor)
    share = smoothstep(1, 0.3, (near.distance - half_width) / near.of(side))
    share *= smoothstep(0, 0.7, half_width) * domain.worked.take(cells)
    shares, floors = np.zeros_like(heights), np.zeros_like(heights)
    shares.put(cells, share)
    floors.put(cells, share * planed)
    # Blurred, so that no step shows where two streams' floors meet.
    result = heights + (blur(floors, 0.6) - blur(shares, 0.6) * heights)

    # Just deep enough for the water to find it.
    groove = np.full_like(width, max(0.03 / grid.cell, 1.8))
    near = lines.beside(lines.smoothed(valley + swing, 1), 0 * groove, groove)
    cells, ground = near.cells, result.take(near.cells)
    share = smoothstep(groove[0], 0.4, near.distance) * smoothstep(0.5, 2, near.of(width))
    result.put(
        cells, ground - share * domain.worked.take(cells) * np.maximum(ground - near.of(level), 0)
    )
    return np.where(domain.outlets, heights, result)
