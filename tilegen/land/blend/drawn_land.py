"""What drawn ridges, cliffs, rivers and areas do to the maps before any valley is carved.

The valleys then form around them. `features/` gives each its exact shape afterwards.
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
AREA_RANGE_FADE_TILES = 0.25  # over which a drawn area's dispersion fades into that around it
_RIDGE_FOOT_RATIO, _RIDGE_EXPONENT = 1.15, 1.5  # a ridge's foot over its width, and its section
_LIFT_HEADROOM = 1.3  # the upper bound rises by this many times the lift
_DIP_SLOPE_HEIGHTS = 9  # the ground behind a cliff falls back within this many times its height
_VALLEY_TILES = 1.6  # from a drawn river, within which the ground falls towards it
_LEAST_SLOPE, _OUTLET_CURVATURE = 0.001, 0.3  # of a river; the latter applies just below a lake
_LAKE_WEIGHT, _OUTLET_DEPTH_SHARE = 0.6, 0.15  # of painted water, and of its dispersion below


class DrawnRivers(NamedTuple):
    """The drawn rivers, as grids. Lengths are in metres."""

    water_height: Array  # of the rivers nearby
    from_bank: Array  # the distance from the nearest river's edge, less than 0 within it
    pull: Array  # from 1 beside a river to 0 where the ground no longer falls towards it


def _scale_axes(world: World, grid: SampleGrid) -> tuple[Array, Array]:
    """Return the grid's x and y in metres east and north, as features have them."""
    size = world.settings.tile_size
    return grid.x.astype(float) * size, grid.y.astype(float) * -size


def _raise_ridge(feature: Feature, x: Array, y: Array) -> Array:
    """Return the metres that a ridge adds: its height on its line, and nothing at its foot."""
    line, position = traced(feature.line, feature.widths.min() / 6, feature.widths.min() / 12)
    foot = _RIDGE_FOOT_RATIO * (along(feature.widths, position) / 2)
    lift = np.zeros((len(y), len(x)), np.float32)
    for window, near, _ in sweep(x, y, line, foot):
        outwards = (near.distance / along(foot, near.position)).min(axis=0).clip(0, 1)
        lift[window] = np.maximum(lift[window], (1 - outwards) ** _RIDGE_EXPONENT)
    return lift * np.float32(feature["height"])


def _raise_cliff(feature: Feature, x: Array, y: Array) -> Array:
    """Return the metres that a cliff adds: a step up at its line, and a long slope down behind."""
    height = feature["height"]
    line = along(feature.line, spaced(feature.line, 1.5 * height))
    near = beside_grid(x, y, line, _DIP_SLOPE_HEIGHTS * height)
    distance = np.minimum(near.distance, np.float32(_DIP_SLOPE_HEIGHTS * height))
    # Beyond an end the side is less and less certain, which leaves a slope to walk round by.
    side = smoothstep(-0.4, 0.5, near.offset / (distance + 0.3 * height))
    return height * side * smoothstep(_DIP_SLOPE_HEIGHTS * height, height, distance)


def find_drawn_lift(world: World, grid: SampleGrid) -> Array | None:
    """Return the metres that ridges and cliffs add to the painted level, or None without any."""
    total = None
    for feature in drawn(world, "ridge", "cliff"):
        raise_feature = _raise_ridge if feature.kind == "ridge" else _raise_cliff
        lift = raise_feature(feature, *_scale_axes(world, grid))
        total = lift if total is None else np.maximum(total, lift)
    return total


def find_area_covers(world: World, grid: SampleGrid, edge: float) -> list[tuple[int, Array]]:
    """Return the type and the cover of each area on the grid. It fades over `edge` tiles."""
    reach, covers = max(edge, grid.cell) * world.settings.tile_size, []
    for feature in (area for area in drawn(world, "area") if area["type"]):
        outside = outside_by(*_scale_axes(world, grid), feature.line, reach)
        cover = smoothstep(reach, -reach, outside)
        covers += [(world.area_type(feature), cover)] if cover.any() else []
    return covers


@lru_cache(maxsize=64)
def _plan_river(world: World, feature: Feature) -> tuple[Array, Array, Array]:
    """Return a river's line, half-width and height: on the valley floors, and never rising."""
    size = world.settings.tile_size
    line, position = traced(feature.line, size / 8, 0)
    x, y, downstream = line.real / size - 0.5, -line.imag / size - 0.5, distances(line)
    level, below, lake = (
        bilinear_at(np.pad(tiles, (0, 1), "edge").astype(np.float32), x, y)
        for tiles in (world.level, world.spread[0], world.inland_water)
    )
    # Just below a lake it falls gently, or it would drain the lake.
    last = np.maximum.accumulate(np.where(lake > _LAKE_WEIGHT, np.arange(len(downstream)), -1))
    fall = _OUTLET_CURVATURE * (downstream - downstream[last]) ** 2 / size
    spill = (level - _OUTLET_DEPTH_SHARE * below)[last] - fall
    floor = np.maximum(level - below, np.where(last >= 0, spill, -np.inf))
    floor = np.where(np.isfinite(fixed := fixed_heights(feature, position)), fixed, floor)
    floor = np.minimum.accumulate(floor + _LEAST_SLOPE * downstream) - _LEAST_SLOPE * downstream
    floor = np.maximum(smoothed(floor, 3), world.sea)
    return line, along(feature.widths, position) / 2, floor


def sample_drawn_rivers(world: World, grid: SampleGrid) -> DrawnRivers | None:
    """Return the drawn rivers near a grid, or None if there is none."""
    if not drawn(world, "river"):
        return None
    return _sample_rivers(world, grid.x.astype(float).tobytes(), grid.y.astype(float).tobytes())


@lru_cache(maxsize=3)
def _sample_rivers(world: World, columns: bytes, rows: bytes) -> DrawnRivers | None:
    """Sample the rivers once for each grid, whose axes are passed as bytes to be hashable."""
    x, y = _scale_axes(world, SampleGrid(np.frombuffer(columns), np.frombuffer(rows), 0))
    size, shape = world.settings.tile_size, (len(y), len(x))
    weights, total, from_bank = np.zeros(shape), np.zeros(shape), np.full(shape, np.float32(np.inf))
    for feature in drawn(world, "river"):
        line, half, water_height = _plan_river(world, feature)
        best, reach = nowhere(shape), _VALLEY_TILES * size + half.max()
        for at, near, _ in sweep(x, y, line, reach):
            keep_nearest(best, at, near)
            # A weighted mean, since the nearest point's height would jump inside each bend.
            weight = np.square(np.square(size / (near.distance + np.float32(0.02 * size))))
            weights[at] += weight.sum(axis=0)
            total[at] += (weight * along(water_height, near.position)).sum(axis=0)
        half_width = along(half, best.position).astype(np.float32)
        from_bank = np.minimum(from_bank, best.distance - half_width)
    if not weights.any():
        return None
    from_bank = np.minimum(from_bank, np.float32(_VALLEY_TILES * size))
    pull = (1 - np.maximum(from_bank, 0) / np.float32(_VALLEY_TILES * size)) ** 2
    return DrawnRivers((total / (weights + 1e-30)).astype(np.float32), from_bank, pull)


def widen_bounds(world: World, grid: SampleGrid, low: Array, high: Array) -> tuple[Array, Array]:
    """Return the painted bounds, opened as far as the features need."""
    for index, cover in find_area_covers(world, grid, AREA_RANGE_FADE_TILES):
        below, above = world.types[index].dispersion
        low, high = low - cover * np.float32(below), high + cover * np.float32(above)
    if (raised := find_drawn_lift(world, grid)) is not None:
        high = high + _LIFT_HEADROOM * raised
    if rivers := sample_drawn_rivers(world, grid):
        share = np.sqrt(rivers.pull)
        low = low - share * np.maximum(low - rivers.water_height + 1, 0)
        high = high + rivers.pull * np.maximum(rivers.water_height + 1 - high, 0)
    return low, high


def sample_footprint(world: World, grid: SampleGrid) -> Array:
    """Return grids that differ between two worlds wherever their features shape other ground."""
    rivers, raised = sample_drawn_rivers(world, grid), find_drawn_lift(world, grid)
    zeros = np.zeros(grid.shape)
    pull = rivers.pull if rivers else zeros
    areas = find_area_covers(world, grid, AREA_RANGE_FADE_TILES)
    covers = ((index + 1) * cover for index, cover in areas)
    scale = 0.01 * world.settings.tile_size
    water = rivers.water_height * pull if rivers else zeros
    heights = np.array([zeros if raised is None else raised, water]) / scale
    return np.array([*heights, pull, sum(covers, zeros)])
