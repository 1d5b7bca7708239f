"""Flood plains: the flat floors that streams plane off, and their meanders across them.

A stream that drains an area A has a floor of half-width 0.036 sqrt(A), and in flat country bends
some five such half-widths long. Real meanders keep such a ratio to the stream's size (Leopold and
Wolman 1960). The bends follow noise, not a simulation, so that any part of the map gives the same
ones alone. Among mountains a stream hardly winds, and its floor is a chain of basins and gorges.
Places are complex numbers, column + i row. Variables hold lengths in cells, and constants in tiles.
"""

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, saturated, smoothstep
from ...numerics.filters import bilinear_at, blur
from ...numerics.sample_grid import SampleGrid
from ..blend.blended_maps import BlendedMaps
from ..patterns import Noise
from .domain import CarveDomain
from .flow import Flow
from .stream_lines import Beside, StreamLines

_SMALLEST_AREA, _HALF_WIDTH, _GREATEST_HALF_WIDTH = 0.6, 0.036, 0.3
_WIDTH_NOISE, _WIDTH_NOISE_SHARE = Noise(72, wavelength=2.3), 0.22
_GENTLE_FALL = 0.5, 0.08  # max reliefs per tile, at which a stream has no floor, and a whole one
_LARGE_AREA, _LARGE_SHARE = (2, 12), 0.6  # a large stream keeps this much of it, however steep
_MOUNTAIN_RELIEF = 0.12, 0.4  # between which flat country turns into mountains
_MOUNTAIN_SWING_SHARE, _MOUNTAIN_FLOOR_SHARE = 0.15, 1.05
_BASINS, _BASIN_EDGES = Noise(78, wavelength=1.7), (-0.5, 0.9)
_REACHES, _WINDING_EDGES = Noise(79, wavelength=2.9), (-1.6, 0.2)  # some run nearly straight
_LEAST_DETOUR = 0.004  # the height of the mound over a dry tile at which a floor ends
_WIDTH_BLUR, _VALLEY_BLUR, _COURSE_BLUR = 0.3, 0.05, 0.06  # along the stream
_BEND_WAVELENGTHS, _BEND_HALF_WIDTHS = (0.23, 0.46, 0.92, 1.84), 5  # the first are mixed
_SWING_HALF_WIDTHS, _FLOOR_SWING_SHARE = 1.1, 0.3  # how far the channel swings, and the floor too
_BLUFF_WIDTH, _BLUFF_SLOPE = 0.13, 3.2  # a floor's steep side; the slope is in max reliefs per tile
_THICKEST_SILT = 0.08  # or the max relief if that is less. The next two lines are shares of it.
_SILT_PER_HALF_WIDTH, _SILT_PER_DISTANCE = 0.3, 0.05
_BANK_SHARE, _WOBBLE_SHARE, _TERRACE_SHARE = 0.004, 0.002, 0.04
_WOBBLE, _EDGE_WOBBLE_SHARE, _MOST_EDGE_WOBBLE = Noise(73, wavelength=0.37), 0.2, 0.06
_TERRACES, _TERRACED_HALF_WIDTH = Noise(75, wavelength=0.83), (0.03, 0.1)
_CHANNEL_HALF_WIDTH = 0.03


def sample_along(grid: SampleGrid, places: Array, noise: Noise, seed: int, *version: int) -> Array:
    """Return the noise at some places, read from a grid that is no finer than it needs."""
    step = max(noise.wavelength / 7, grid.cell)
    x, y = (np.arange(axis[0] // step, axis[-1] // step + 2) * step for axis in (grid.x, grid.y))
    east, south = grid.x[0] + places.real * grid.cell, grid.y[0] + places.imag * grid.cell
    values = noise.sample(SampleGrid(x, y, step), seed, *version)
    return bilinear_at(values, (east - x[0]) / step, (south - y[0]) / step)


def _make_meanders(
    grid: SampleGrid, lines: StreamLines, places: Array, half_width: Array, seed: int
) -> Array:
    """Return how far each point of the streams swings to the side. Their ends stay in place."""
    shortest, *_, longest = _BEND_WAVELENGTHS
    wanted = np.clip(_BEND_HALF_WIDTHS * _HALF_WIDTH * np.sqrt(lines.area), shortest, longest)
    octave, receiver = np.log2(wanted / shortest), lines.paths.receiver
    swing, points = np.zeros_like(half_width), np.arange(len(places))
    for number, wavelength in enumerate(_BEND_WAVELENGTHS):
        share = np.sqrt(np.maximum(1 - np.abs(octave - number), 0))
        swing += share * sample_along(grid, places, Noise(71, wavelength), seed, number)
    course = lines.smooth(places[receiver] - places[lines.donor], _COURSE_BLUR / grid.cell)
    sideways = 1j * course / (np.abs(course) + 0.3)
    ends = (receiver == points) | (lines.donor[receiver] != points)
    swing = saturated(0.9 * swing) * (1 - np.minimum(5 * lines.smooth(1.0 * ends, 2), 1))
    swing *= smoothstep(*_WINDING_EDGES, sample_along(grid, places, _REACHES, seed))
    return (_SWING_HALF_WIDTHS * half_width * swing * sideways).astype(np.complex64)


def _weigh_mountains(world: World, domain: CarveDomain, lines: StreamLines) -> Array:
    """Return for each point of the streams 0 in flat country, and up to 1 among mountains."""
    relief = domain.max_relief.take(lines.cells) / np.float32(world.settings.tile_size)
    return smoothstep(*_MOUNTAIN_RELIEF, relief)


def _find_half_widths(
    world: World, maps: BlendedMaps, domain: CarveDomain, lines: StreamLines, bed: Array
) -> Array:
    """Return the half-width of the floor at each point of the streams, whose heights are `bed`."""
    grid, size = domain.grid, world.settings.tile_size
    # Steep streams cut down, and have no time to swing.
    fall = (bed[lines.donor] - bed[lines.paths.receiver]) / (2 * grid.cell)
    gentle = smoothstep(*_GENTLE_FALL, lines.smooth(fall / domain.max_relief.take(lines.cells), 4))
    gentle += (1 - gentle) * _LARGE_SHARE * smoothstep(*_LARGE_AREA, lines.area)
    # Nor do those that are led round dry tiles, with no valley of their own.
    gentle *= smoothstep(_LEAST_DETOUR * size, 0, domain.steering.detour.take(lines.cells))
    width = _HALF_WIDTH * np.sqrt(lines.area - _SMALLEST_AREA) * gentle
    width *= maps.mix([kind.law.flood_plains for kind in world.types]).take(lines.cells)
    unevenness = sample_along(grid, lines.places, _WIDTH_NOISE, world.settings.seed)
    width *= np.exp(_WIDTH_NOISE_SHARE * unevenness)
    basin = smoothstep(
        *_BASIN_EDGES, sample_along(grid, lines.places, _BASINS, world.settings.seed)
    )
    width *= 1 - _weigh_mountains(world, domain, lines) * (1 - _MOUNTAIN_FLOOR_SHARE * basin)
    width = _GREATEST_HALF_WIDTH * saturated(width / _GREATEST_HALF_WIDTH) / np.float32(grid.cell)
    # A short gentle reach would get a round floor.
    return lines.smooth(width * (lines.donor != np.arange(len(width))), _WIDTH_BLUR / grid.cell)


def _plane_floors(
    world: World, domain: CarveDomain, heights: Array, near: Beside, bed: Array, half_width: Array
) -> Array:
    """Return the heights of the `near` cells as a floor of silt with a bluff on each side.

    Silt buries what is lower than the floor, and the river undercuts what is higher.
    """
    grid, seed, relief = domain.grid, world.settings.seed, domain.max_relief.take(near.cells)
    wobble = _WOBBLE.sample(grid, seed).take(near.cells)
    # Here and there, towards the sides, a part of an older floor is left as a terrace.
    older = _TERRACES.sample(grid, seed).take(near.cells) + 0.25 * wobble
    terrace = smoothstep(1, 1.3, 0.9 * older + 0.5 * near.distance / (half_width + 1))
    terrace *= smoothstep(*_TERRACED_HALF_WIDTH, half_width * grid.cell)
    rise = grid.cell * (_SILT_PER_HALF_WIDTH * half_width + _SILT_PER_DISTANCE * near.distance)
    rise = rise + _BANK_SHARE + _WOBBLE_SHARE * wobble + _TERRACE_SHARE * terrace
    floor = bed + np.minimum(relief, np.float32(_THICKEST_SILT * world.settings.tile_size)) * rise
    leeway = _EDGE_WOBBLE_SHARE * np.minimum(half_width, _MOST_EDGE_WOBBLE / grid.cell)
    beyond = np.maximum(near.distance - (half_width + leeway * wobble), 0) * grid.cell
    bluff = floor + _BLUFF_SLOPE * relief * beyond
    return np.maximum(np.minimum(heights.take(near.cells), bluff), floor)


def add_flood_plains(
    world: World, maps: BlendedMaps, domain: CarveDomain, heights: Array, flow: Flow, area: Array
) -> Array:
    """Return the heights with a floor along each larger stream, and a shallow channel in it."""
    grid, silt_weight = domain.grid, domain.silt_weight
    is_stream = (area > _SMALLEST_AREA) & (silt_weight > 0.5) & ~domain.outlets
    if not (lines := StreamLines.trace(flow, area, is_stream)).cells.size:
        return heights
    bed = lines.smooth(lines.paths.find_lowest_upstream(heights.take(lines.cells)), 2)
    widths = _find_half_widths(world, maps, domain, lines, bed)
    valley = lines.smooth(lines.places, max(_VALLEY_BLUR / grid.cell, 1.3))
    room = widths * (1 - (1 - _MOUNTAIN_SWING_SHARE) * _weigh_mountains(world, domain, lines))
    swing = _make_meanders(grid, lines, valley, room, world.settings.seed)

    side = 1.5 + _BLUFF_WIDTH / grid.cell * smoothstep(0, 2, widths) + 0.5 * widths
    near = lines.find_beside(valley + _FLOOR_SWING_SHARE * swing, widths, side)
    half_width = near.sample(widths)
    share = smoothstep(1, 0.3, (near.distance - half_width) / near.sample(side))
    share *= smoothstep(0, 0.7, half_width) * silt_weight.take(near.cells)
    shares, floors = np.zeros_like(heights), np.zeros_like(heights)
    shares.put(near.cells, share)
    planed = _plane_floors(world, domain, heights, near, near.sample(bed), half_width)
    floors.put(near.cells, share * planed)
    # Blurred, so that no step shows where two streams' floors meet.
    floored = heights + (blur(floors, 0.6) - blur(shares, 0.6) * heights)

    # The channel is just deep enough for the water to find it.
    channel = np.full_like(widths, max(_CHANNEL_HALF_WIDTH / grid.cell, 1.8))
    near = lines.find_beside(lines.smooth(valley + swing, 1), 0 * channel, channel)
    ground = floored.take(near.cells)
    share = smoothstep(channel[0], 0.4, near.distance) * smoothstep(0.5, 2, near.sample(widths))
    cut = share * silt_weight.take(near.cells) * np.maximum(ground - near.sample(bed), 0)
    floored.put(near.cells, ground - cut)
    return np.where(domain.outlets, heights, floored)
