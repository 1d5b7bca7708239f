"""Where water stands and runs on finished ground: lakes, and rivers with their beds."""

import math

import numpy as np

from ...laws.contract import CARVING
from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.filters import blur, cones
from ...steps import Progress, Steps
from ..blend.bounds import bounds, may_carve
from ..landscape import Water
from .flow import Flow
from .mirrored_flow import symmetric_flow
from .river_beds import lay_rivers, springs
from .steering import cover_of
from .stream_power import CarveDomain, jitter, silt_up

_RIVER_AREA = 1.6
_FREEBOARD = 0.2
"""Metres by which a lake stays below a dry tile."""


def hollows(flow: Flow, heights: Array, wanted: Array, deeper: Array | None = None) -> Array:
    """Return how deep each hollow fills, if it has a cell that is `wanted` or `deeper`; else 0.

    A cell's water level is the greatest height on its path to the outlet.
    """
    spill = flow.highest_downstream(heights)
    under = spill > heights
    if deeper is not None:
        wanted = wanted | (spill - heights > deeper)
    # All cells of a hollow have exactly the same spill height, so that identifies it.
    kept = under & np.isin(spill, np.unique(spill[under & wanted]))
    return np.where(kept, spill - heights, 0)


def river_cover(area: Array, channel: Array, cell: float) -> Array:
    """Return how much of each cell a river covers that has no bed cut for it, from 0 to 1.

    Rivers begin as a thread. For a drainage area A in square tiles, their half-width is min(0.0075
    sqrt(A - 1.6), 0.07) tiles. The constants are our own, tuned by eye.
    """
    half_width = np.minimum(0.0075 * np.sqrt(np.maximum(area - _RIVER_AREA, 0)), 0.07) / cell
    middle = np.where(channel, half_width, np.float32(-2))
    inside = cones(middle, 1, math.ceil(float(middle.max())) + 1)
    return np.maximum(blur(np.clip(0.5 * inside + 0.75, 0, 1), 0.7), channel * np.float32(0.6))


def least_rise(flow: Flow, domain: CarveDomain, area: Array) -> Array:
    """Return the least rise, in metres, from each cell's receiver to the cell after silting.

    The slope is 0.04 R / (1 + 3 sqrt(A)) metres per tile, for max relief R and drainage area A. The
    formula is our own.
    """
    return 0.04 * domain.grid.cell * domain.max_relief * flow.step / (1 + 3 * np.sqrt(area))


def lakes_of(world: World, domain: CarveDomain, flow: Flow, heights: Array, basins: Array) -> Array:
    """Return the depth of the lakes in the basins and of the laws' pools, kept off dry tiles."""
    if not (basins.any() or domain.has_pools):
        return np.zeros_like(heights)
    depth = hollows(flow, heights, basins, domain.steering.pool_depth)
    if (
        world.dry.any()
        and (flooded := (depth > 0) & (cover_of(world.dry, domain.grid) > 0.99)).any()
    ):
        cells = np.flatnonzero(depth)
        levels, lake = np.unique(flow.highest_downstream(heights).take(cells), return_inverse=True)
        shore = flooded.take(cells)
        np.minimum.at(levels, lake[shore], heights.take(cells[shore]) - _FREEBOARD)
        depth.put(cells, np.maximum(levels[lake] - heights.take(cells), 0))
    return depth


def _with_springs(world: World, domain: CarveDomain, flow: Flow, area: Array, free: Array) -> Array:
    """Return the area, with enough added that a river runs through all painted water."""
    if not (
        world.inland_water.any()
        and (lacking := springs(world, domain) & free & (area <= world.river_area)).any()
    ):
        return area
    highest = lacking & (flow.accumulate(lacking) == 1)
    return area + flow.accumulate(highest) * np.float32(world.river_area)


def run_water(
    world: World,
    flow: Flow,
    heights: Array,
    domain: CarveDomain,
    basins: Array,
    inflow: Array | float = 0.0,
    at_edge: Array | np.bool_ = np.False_,
    blind: Array | np.bool_ = np.False_,
) -> Steps[tuple[Array, Water]]:
    """Make lakes of the basins, silt up other hollows, and give rivers beds that only descend.

    Returns the new heights and the water on them. Beds go on through the outlets `at_edge`, and
    `blind` streams, which lead nowhere, get none.
    """
    cell, worked = domain.grid.cell, domain.worked
    # Lakes and silt must lie as gravity leaves them, whichever way the rivers are led.
    downhill = flow
    if domain.steering.detour.any():
        downhill = Flow.over(heights, flow.outlets, jitter(domain.grid, world.settings.seed))
        downhill = symmetric_flow(downhill, domain.flips)
    yield Progress(CARVING, 0.95)
    lake_depth = lakes_of(world, domain, downhill, heights, basins)
    dry = (lake_depth == 0) & ~flow.outlets
    # Dunes, craters and uncarved ground get only a little rain: enough for the area to grow with
    # every step, from which `reroute.py` can later recover the direction of flow.
    area = flow.accumulate(np.maximum(worked, 0.04) * cell**2 + inflow)
    least, full = least_rise(downhill, domain, area) * dry, heights + lake_depth
    surface = silt_up(downhill, full, least, np.where(dry, domain.fill_weight, 1), worked)
    surface = np.where(dry, surface, full)
    area, fixed = _with_springs(world, domain, flow, area, dry), ~dry & ~at_edge
    # Silt thins out towards level ground, which it would otherwise wall in.
    surface = full + (surface - full) * smoothstep(0, 1, may_carve(world, domain.grid))
    surface = np.minimum(surface, np.maximum(bounds(world, domain.grid)[1], full))
    yield Progress(CARVING, 0.97)
    surface, river, depth = lay_rivers(world, domain, flow, area * ~blind, surface, fixed)
    in_shallows = (lake_depth > 0) | (heights <= world.sea)
    ground = np.where(fixed, np.where(in_shallows, np.minimum(surface, heights), heights), surface)
    lake_depth = np.where(lake_depth > 0, lake_depth + (heights - ground), 0)
    return ground, Water(area, river, lake_depth, depth)
