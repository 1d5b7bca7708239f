"""What drawn ridges, cliffs, rivers and areas do to the maps before any valley is carved.

The valleys then form around them. `features/` gives each its exact shape afterwards. All constants
are our own, tuned by eye.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...geometry.drawn import drawn, fixed_heights, traced
from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.filters import bilinear_at
from ...numerics.polylines import (
    along,
    beside_grid,
    distances,
    keep_nearest,
    nowhere,
    outside_by,
    smoothed,
    spaced,
    sweep,
)
from ...numerics.sample_grid import SampleGrid
from ...project.feature_settings import Feature

NATURAL = ("ridge", "cliff", "river", "area")
_DIP_SLOPE = 9
"""The ground behind a cliff comes back down within this many times its height."""
_VALLEY = 1.6
"""Tiles from a drawn river within which the ground falls towards it."""
_LEAST_FALL, _OUT_OF_A_LAKE = 0.001, 0.3


class Trunks(NamedTuple):
    """The drawn rivers, as grids. Lengths are in metres."""

    level: Array
    """Of the water nearby."""
    beyond: Array
    """The distance from the nearest river's edge, less than 0 within it."""
    pull: Array
    """From 1 beside a river to 0 where the ground no longer falls towards it."""


def _axes(world: World, grid: SampleGrid) -> tuple[Array, Array]:
    size = world.settings.tile_size
    return grid.x.astype(float) * size, grid.y.astype(float) * -size


def _ridge(feature: Feature, x: Array, y: Array) -> Array:
    line, position = traced(feature.line, feature.widths.min() / 6, feature.widths.min() / 12)
    half, lift = along(feature.widths, position) / 2, np.zeros((len(y), len(x)), np.float32)
    for at, near, _ in sweep(x, y, line, 1.15 * half):
        out = (near.distance / along(1.15 * half, near.position)).min(axis=0).clip(0, 1)
        lift[at] = np.maximum(lift[at], (1 - out) ** 1.5)
    return lift * np.float32(feature["height"])


def _cliff(feature: Feature, x: Array, y: Array) -> Array:
    height = feature["height"]
    line = along(feature.line, spaced(feature.line, 1.5 * height))
    near = beside_grid(x, y, line, _DIP_SLOPE * height)
    distance = np.minimum(near.distance, np.float32(_DIP_SLOPE * height))
    # Beyond an end the side is less and less certain, which leaves a slope to walk round by.
    side = smoothstep(-0.4, 0.5, near.offset / (distance + 0.3 * height))
    return height * side * smoothstep(_DIP_SLOPE * height, height, distance)


def lift(world: World, grid: SampleGrid) -> Array | None:
    """Return the metres that ridges and cliffs add to the painted level, or None without any."""
    total = None
    for feature in drawn(world, "ridge", "cliff"):
        own = (_ridge if feature.kind == "ridge" else _cliff)(feature, *_axes(world, grid))
        total = own if total is None else np.maximum(total, own)
    return total


def area_covers(world: World, grid: SampleGrid, edge: float) -> list[tuple[int, Array]]:
    """Return the type and the cover of each area on the grid. It fades over `edge` tiles."""
    reach, found = max(edge, grid.cell) * world.settings.tile_size, []
    for feature in (each for each in drawn(world, "area") if each["type"]):
        cover = smoothstep(reach, -reach, outside_by(*_axes(world, grid), feature.line, reach))
        found += [(world.area_type(feature), cover)] if cover.any() else []
    return found


@lru_cache(maxsize=64)
def _long_profile(world: World, feature: Feature) -> tuple[Array, Array, Array]:
    """Return a river's line, half-width and level: on the valley floors, and never rising."""
    size = world.settings.tile_size
    line, position = traced(feature.line, size / 8, 0)
    x, y, far = line.real / size - 0.5, -line.imag / size - 0.5, distances(line)
    level, below, lake = (
        bilinear_at(np.pad(each, (0, 1), "edge").astype(np.float32), x, y)
        for each in (world.level, world.spread[0], world.inland_water)
    )
    # Just below a lake it falls gently, or it would drain the lake.
    last = np.maximum.accumulate(np.where(lake > 0.6, np.arange(len(far)), -1))
    spill = (level - 0.15 * below)[last] - _OUT_OF_A_LAKE * (far - far[last]) ** 2 / size
    floor = np.maximum(level - below, np.where(last >= 0, spill, -np.inf))
    floor = np.where(np.isfinite(fixed := fixed_heights(feature, position)), fixed, floor)
    floor = np.minimum.accumulate(floor + _LEAST_FALL * far) - _LEAST_FALL * far
    floor = np.maximum(smoothed(floor, 3), world.sea)
    return line, along(feature.widths, position) / 2, floor


def trunks(world: World, grid: SampleGrid) -> Trunks | None:
    """Return the drawn rivers near a grid, or None if there is none."""
    if not drawn(world, "river"):
        return None
    return _trunks(world, grid.x.astype(float).tobytes(), grid.y.astype(float).tobytes())


@lru_cache(maxsize=3)
def _trunks(world: World, columns: bytes, rows: bytes) -> Trunks | None:
    """The axes are passed as bytes to be hashable, since each grid is asked for several times."""
    x, y = _axes(world, SampleGrid(np.frombuffer(columns), np.frombuffer(rows), 0))
    size, shape = world.settings.tile_size, (len(y), len(x))
    weights, total, beyond = np.zeros(shape), np.zeros(shape), np.full(shape, np.float32(np.inf))
    for feature in drawn(world, "river"):
        line, half, level = _long_profile(world, feature)
        best, reach = nowhere(shape), _VALLEY * size + half.max()
        for at, near, _ in sweep(x, y, line, reach):
            keep_nearest(best, at, near)
            # A weighted mean, since the nearest point's level would jump inside each bend.
            weight = np.square(np.square(size / (near.distance + np.float32(0.02 * size))))
            weights[at] += weight.sum(axis=0)
            total[at] += (weight * along(level, near.position)).sum(axis=0)
        beyond = np.minimum(beyond, best.distance - along(half, best.position).astype(np.float32))
    if not weights.any():
        return None
    beyond = np.minimum(beyond, np.float32(_VALLEY * size))
    pull = (1 - np.maximum(beyond, 0) / np.float32(_VALLEY * size)) ** 2
    return Trunks((total / (weights + 1e-30)).astype(np.float32), beyond, pull)


def widened_bounds(world: World, grid: SampleGrid, low: Array, high: Array) -> tuple[Array, Array]:
    """Return the painted bounds, opened as far as the features need."""
    for index, cover in area_covers(world, grid, 0.25):
        below, above = world.types[index].dispersion
        low, high = low - cover * np.float32(below), high + cover * np.float32(above)
    if (raised := lift(world, grid)) is not None:
        high = high + 1.3 * raised
    if rivers := trunks(world, grid):
        share = np.sqrt(rivers.pull)
        low = low - share * np.maximum(low - rivers.level + 1, 0)
        high = high + rivers.pull * np.maximum(rivers.level + 1 - high, 0)
    return low, high


def footprint(world: World, grid: SampleGrid) -> Array:
    """Return grids that differ between two worlds wherever their features shape other ground."""
    zeros, rivers, raised = np.zeros(grid.shape), trunks(world, grid), lift(world, grid)
    pull = rivers.pull if rivers else zeros
    covers = ((index + 1) * cover for index, cover in area_covers(world, grid, 0.25))
    scale = 0.01 * world.settings.tile_size
    level = rivers.level * pull if rivers else zeros
    heights = np.array([zeros if raised is None else raised, level]) / scale
    return np.array([*heights, pull, sum(covers, zeros)])
