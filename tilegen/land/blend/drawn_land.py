"""What drawn ridges, cliffs, stamps, rivers and areas do to the maps before any valley is carved.

The valleys then form around them. `features/` gives each its exact shape afterwards.
"""

import numpy as np

from ...geometry.drawn import drawn, drawn_near, find_half_width, traced
from ...maps.painted_water import RIVER_BED_METRES
from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.polylines import (
    along,
    beside_grid,
    outside_by,
    spaced,
    sweep,
)
from ...numerics.sample_grid import SampleGrid
from ...project.feature_settings import Feature
from .river_valleys import sample_valleys, scale_axes
from .stamping import find_stamp_lift

NATURAL = ("ridge", "cliff", "river", "area")
LIFTING = ("ridge", "cliff", "stamp")
AREA_RANGE_FADE_TILES = 0.25  # over which a drawn area's dispersion fades into that around it
_RIDGE_FOOT_RATIO, _RIDGE_EXPONENT = 1.15, 1.5  # a ridge's foot over its width, and its section
_CREST_SHARE = 0.35  # of its height, from the top
_LIFT_HEADROOM = 1.3  # the upper bound rises by this many times the lift
_DIP_SLOPE_HEIGHTS = 9  # the ground behind a cliff falls back within this many times its height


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


def _find_lift_reach(feature: Feature) -> float:
    """Return metres from its points beyond which a ridge or a cliff adds nothing."""
    if feature.kind == "ridge":
        return 1.5 * _RIDGE_FOOT_RATIO * find_half_width(feature)  # rounding may move its line
    return float((_DIP_SLOPE_HEIGHTS + 1) * feature["height"])


def find_drawn_lift(world: World, grid: SampleGrid) -> Array | None:
    """Return the metres that ridges, cliffs and stamps add to the level, or None without any."""
    if not drawn(world, *LIFTING):
        return None
    (x, y), total = scale_axes(world, grid), np.zeros(grid.shape, np.float32)
    for feature in drawn_near(world, (x, y), ("ridge", "cliff"), find_reach=_find_lift_reach):
        raise_feature = _raise_ridge if feature.kind == "ridge" else _raise_cliff
        total = np.maximum(total, raise_feature(feature, x, y))
    return total + find_stamp_lift(world, grid)


def find_crests(world: World, grid: SampleGrid) -> Array | float:
    """Return the height of the drawn ridges on their crests, and 0 on their lower flanks."""
    x, y = scale_axes(world, grid)
    total: Array | float = 0.0
    for feature in drawn_near(world, (x, y), ("ridge",), find_reach=_find_lift_reach):
        below_crest = feature["height"] - _raise_ridge(feature, x, y)
        total = np.maximum(total, feature["height"] - below_crest / _CREST_SHARE)
    return total


def find_area_covers(world: World, grid: SampleGrid, edge: float) -> list[tuple[int, Array]]:
    """Return the type and the cover of each area on the grid. It fades over `edge` tiles."""
    reach, covers = max(edge, grid.cell) * world.settings.tile_size, []
    axes = scale_axes(world, grid)
    for feature in (area for area in drawn_near(world, axes, ("area",), reach) if area["type"]):
        outside = outside_by(*axes, feature.line, reach)
        cover = smoothstep(reach, -reach, outside)
        covers += [(world.area_type(feature), cover)] if cover.any() else []
    return covers


def widen_bounds(world: World, grid: SampleGrid, low: Array, high: Array) -> tuple[Array, Array]:
    """Return the painted bounds, opened as far as the features need."""
    for index, cover in find_area_covers(world, grid, AREA_RANGE_FADE_TILES):
        below, above = world.types[index].dispersion
        low, high = low - cover * np.float32(below), high + cover * np.float32(above)
    if (raised := find_drawn_lift(world, grid)) is not None:
        high = high + _LIFT_HEADROOM * np.maximum(raised, 0)
        low = low + _LIFT_HEADROOM * np.minimum(raised, 0)
    if rivers := sample_valleys(world, grid):
        share = np.sqrt(rivers.pull)
        low = low - share * np.maximum(low - rivers.water_height + RIVER_BED_METRES, 0)
        high = high + rivers.pull * np.maximum(rivers.water_height + 1 - high, 0)
    return low, high


def sample_footprint(world: World, grid: SampleGrid) -> Array:
    """Return grids that differ between two worlds wherever their features shape other ground."""
    rivers, raised = sample_valleys(world, grid), find_drawn_lift(world, grid)
    zeros = np.zeros(grid.shape)
    pull = rivers.pull if rivers else zeros
    areas = find_area_covers(world, grid, AREA_RANGE_FADE_TILES)
    covers = ((index + 1) * cover for index, cover in areas)
    scale = 0.01 * world.settings.tile_size
    water = rivers.water_height * pull if rivers else zeros
    heights = np.array([zeros if raised is None else raised, water]) / scale
    return np.array([*heights, pull, sum(covers, zeros)])
