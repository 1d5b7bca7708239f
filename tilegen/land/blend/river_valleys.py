"""The valleys that drawn and painted rivers need, before anything is carved.

Each river has a line and a height that never rises. The ground falls towards it from far off, so
that the other valleys form around it.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...geometry.drawn import (
    drawn,
    drawn_near,
    find_half_width,
    fixed_heights,
    flipped,
    run_downhill,
    traced,
)
from ...geometry.symmetry import flips
from ...maps.painted_water import Reach
from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.filters import bilinear_at
from ...numerics.noise import derive_seed
from ...numerics.polylines import along, distances, keep_nearest, nowhere, smoothed, sweep
from ...numerics.sample_grid import SampleGrid
from ...project.feature_settings import Feature

_VALLEY_TILES = 1.6  # from a river, within which the ground falls towards it
_LEAST_SLOPE, _OUTLET_CURVATURE = 0.001, 0.3  # of a river; the latter applies just below a lake
_LAKE_WEIGHT, _OUTLET_DEPTH_SHARE = 0.6, 0.15  # of painted water, and of its dispersion below
# Of a painted river:
_HALF_WIDTH_TILES, _STEEP_HALF_WIDTH_TILES, _STEEP_SLOPES = 0.075, 0.03, (0.02, 0.15)
_ROUNDING_TILES, _WINDING_TILES, _WINDING_WAVELENGTHS_TILES = 0.25, 0.05, (1.7, 1.1, 0.75)


class Valleys(NamedTuple):
    """The rivers as grids. Lengths are in metres."""

    water_height: Array  # of the rivers nearby
    from_bank: Array  # the distance from the nearest river's edge, less than 0 within it
    pull: Array  # from 1 beside a river to 0 where the ground no longer falls towards it
    half_width: Array  # of the nearest river
    is_painted: Array  # whether that is painted, and not drawn


class _River(NamedTuple):
    line: Array
    half_width: Array
    height: Array
    is_painted: bool


def scale_axes(world: World, grid: SampleGrid) -> tuple[Array, Array]:
    """Return the grid's x and y in metres east and north, as features have them."""
    size = world.settings.tile_size
    return grid.x.astype(float) * size, grid.y.astype(float) * -size


def _make_falling(world: World, line: Array, heights: Array) -> Array:
    fall = _LEAST_SLOPE * distances(line)
    return np.maximum(smoothed(np.minimum.accumulate(heights + fall) - fall, 3), world.sea)


def _plan_drawn_river(world: World, feature: Feature) -> _River:
    """Return a river that lies on the valley floors."""
    size, feature = world.settings.tile_size, run_downhill(world, feature)
    line, position = traced(feature.line, size / 8, 0)
    x, y, downstream = line.real / size - 0.5, -line.imag / size - 0.5, distances(line)
    level, below, lake = (
        bilinear_at(np.pad(tiles, (0, 1), "edge").astype(np.float32), x, y)
        for tiles in (world.level, world.spread[0], world.still_water)
    )
    # Just below a lake it falls gently, or it would drain the lake.
    last = np.maximum.accumulate(np.where(lake > _LAKE_WEIGHT, np.arange(len(downstream)), -1))
    fall = _OUTLET_CURVATURE * (downstream - downstream[last]) ** 2 / size
    spill = (level - _OUTLET_DEPTH_SHARE * below)[last] - fall
    floor = np.maximum(level - below, np.where(last >= 0, spill, -np.inf))
    floor = np.where(np.isfinite(fixed := fixed_heights(feature, position)), fixed, floor)
    half_width = along(feature.widths, position) / 2
    return _River(line, half_width, _make_falling(world, line, floor), False)


def _wind(world: World, line: Array) -> Array:
    """Return offsets that depend only on the place, so that reaches which meet still do."""
    size = world.settings.tile_size
    random = np.random.default_rng(derive_seed(world.settings.seed, 83) % 2**32)
    offsets = np.zeros(len(line), complex)
    for wavelength in _WINDING_WAVELENGTHS_TILES:
        first, phases = np.exp(2j * np.pi * random.random()), random.random(2)
        for way, phase in zip((first, 1j * first), phases, strict=True):
            turns = (line / way).real / (wavelength * size) + phase
            offsets += 1j * way * np.sin(2 * np.pi * turns) * wavelength / 1.2
    return _WINDING_TILES * size * offsets


def _plan_painted_river(world: World, reach: Reach) -> _River:
    size, (x, y), heights = world.settings.tile_size, np.transpose(reach.keys), reach.heights
    points = (x + 0.5 - 1j * (y + 0.5)).tolist()
    for end, inner in ((0, 1), (-1, -2)):  # it runs on over the map's edge
        beyond, place = 2 * points[end] - points[inner], len(points) * -end
        is_river = world.painted_rivers.pixels[y[end], x[end]]
        if is_river and not (0 < beyond.real < world.columns and 0 < -beyond.imag < world.rows):
            points.insert(place, beyond)
            heights = [*heights[:place], heights[end], *heights[place:]]
    line, position = traced(np.array(points) * size, size / 12, _ROUNDING_TILES * size)
    height = np.maximum(smoothed(along(np.array(heights), position), 4), world.sea)
    slope = -np.gradient(height, distances(line))
    steep = smoothed(smoothstep(*_STEEP_SLOPES, slope), 4, keep_ends=False)
    half_width = _HALF_WIDTH_TILES + steep * (_STEEP_HALF_WIDTH_TILES - _HALF_WIDTH_TILES)
    return _River(line + _wind(world, line), size * half_width, height, True)


@lru_cache(maxsize=4)
def _get_planned(world: World) -> dict[Feature, _River]:
    """Return the drawn rivers that some grid of this world has needed so far."""
    return {}


def _list_rivers(world: World, x: Array, y: Array) -> Iterator[_River]:
    """Yield the drawn rivers whose valleys may reach a grid, and all painted ones."""
    planned, margin = _get_planned(world), 1.01 * _VALLEY_TILES * world.settings.tile_size
    for feature in drawn_near(world, (x, y), ("river",), margin, find_half_width):
        if feature not in planned:
            planned[feature] = _plan_drawn_river(world, feature)
        yield planned[feature]
    yield from _list_painted_rivers(world)


@lru_cache(maxsize=4)
def _list_painted_rivers(world: World) -> list[_River]:
    """Return them all. In a symmetric world, those of the original part are mirrored."""
    rivers = [_plan_painted_river(world, reach) for reach in world.painted_rivers.reaches]
    if not (images := flips(world)):
        return rivers

    def find_place(line: Array) -> tuple[float, float]:
        return round(-line.imag.mean()), round(line.real.mean())

    size = world.settings.tile_size
    middles = (
        (np.array(each.keys) + 0.5) @ (size, -1j * size) for each in world.painted_rivers.reaches
    )
    originals = [
        river
        for river, middle in zip(rivers, middles, strict=True)
        if all(find_place(middle) <= find_place(flipped(world, middle, flip)) for flip in images)
    ]
    return originals + [
        r._replace(line=flipped(world, r.line, f)) for r in originals for f in images
    ]


def sample_valleys(world: World, grid: SampleGrid) -> Valleys | None:
    """Return the drawn and painted rivers near a grid, or None if there is none."""
    if not (drawn(world, "river") or world.painted_rivers.reaches):
        return None
    return _sample_valleys(world, grid.x.astype(float).tobytes(), grid.y.astype(float).tobytes())


@lru_cache(maxsize=4)
def _sample_valleys(world: World, columns: bytes, rows: bytes) -> Valleys | None:
    """Sample the rivers once for each grid, whose axes are passed as bytes to be hashable."""
    x, y = scale_axes(world, SampleGrid(np.frombuffer(columns), np.frombuffer(rows), 0))
    size, shape = world.settings.tile_size, (len(y), len(x))
    weights, total, from_bank = np.zeros(shape), np.zeros(shape), np.full(shape, np.float32(np.inf))
    half_width, is_painted = np.zeros(shape, np.float32), np.zeros(shape, bool)
    for river in _list_rivers(world, x, y):
        reach = _VALLEY_TILES * size + river.half_width.max()
        for at, near, _ in sweep(x, y, river.line, reach):
            # A weighted mean, since the nearest point's height would jump inside each bend.
            weight = np.square(np.square(size / (near.distance + np.float32(0.02 * size))))
            weights[at] += weight.sum(axis=0)
            total[at] += (weight * along(river.height, near.position)).sum(axis=0)
            keep_nearest(best := nowhere(weight.shape[1:]), np.s_[:, :], near)
            half = along(river.half_width, best.position).astype(np.float32)
            is_nearer = best.distance - half < from_bank[at]
            for grid, own in ((from_bank, best.distance - half), (half_width, half)):
                np.copyto(grid[at], own, "unsafe", where=is_nearer)
            is_painted[at][is_nearer] = river.is_painted
    if not weights.any():
        return None
    from_bank = np.minimum(from_bank, np.float32(_VALLEY_TILES * size))
    pull = (1 - np.maximum(from_bank, 0) / np.float32(_VALLEY_TILES * size)) ** 2
    height = (total / (weights + 1e-30)).astype(np.float32)
    return Valleys(height, from_bank, pull, half_width, is_painted)
