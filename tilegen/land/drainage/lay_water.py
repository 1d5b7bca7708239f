"""Laying rivers and lakes on carved ground that drains to the sea or the map's edge."""

from dataclasses import replace

import numpy as np

from ...laws.contract import CARVING
from ...maps.world import World
from ...numerics.arrays import Array, clamped
from ...numerics.filters import blur, edge_mask, grow
from ...numerics.noise import noise
from ...numerics.sample_grid import SampleGrid
from ...steps import Progress, Steps
from ..blend.bounds import bounds, may_carve
from ..landscape import Water
from .flow import Flow
from .grids import MARGIN
from .mirrored_flow import symmetric_flow
from .river_beds import FILM
from .rivers_and_lakes import river_cover, run_water
from .stream_power import CarveDomain, jitter


def flow_over(heights: Array, outlets: Array, carved: Array, grid: SampleGrid, seed: int) -> Flow:
    """Route water downhill. Level ground gets a faint tilt, or rivers would zigzag across it."""
    if carved.min() < 1:
        lie = blur(heights, 0.4 / grid.cell) - heights + 0.5 * noise(grid, 0.7, seed)
        heights = heights + 0.02 * (1 - carved) * lie
    return Flow.over(heights, outlets, jitter(grid, seed))


def _led_away(
    flow: Flow, routed: Array, levels: Array, left: Array, grid: SampleGrid, seed: int
) -> Flow:
    """Return the flow with no river running back into the lake that it has `left`.

    It would where this grid has a sill that the grid which found the lake lacked.
    """
    if not (back := np.isfinite(left) & (flow.at_outlet(levels) > left - 0.01)).any():
        return flow
    level = left[back].min() - 0.01
    lake = levels > level
    # Where the lake crosses the grid's edge, its low shore is no way out.
    if not (exits := flow.outlets & (routed < level) & ~grow(lake, round(0.5 / grid.cell))).any():
        return flow
    onward = Flow.over(np.where(lake, routed.max(), routed), exits, jitter(grid, seed))
    channel = (onward.accumulate(back) > 0) & ~flow.outlets
    return Flow.along(np.where(channel.ravel(), onward.receiver, flow.receiver), flow.outlets)


def watered(
    world: World,
    domain: CarveDomain,
    heights: Array,
    basins: Array,
    lakes: Array,
    inflow: Array | float,
    left: Array | None = None,
) -> Steps[tuple[Array, Water]]:
    """Lay the rivers and fill the `basins`. Return the new heights and their water.

    `lakes` holds the depths of the lakes that are already known, in metres. Where the inflow comes
    out of one of them, `left` holds its level, and elsewhere -inf.
    """
    grid, carved, surface = domain.grid, may_carve(world, domain.grid), heights + lakes
    edge, wet = edge_mask(grid.shape, MARGIN + 1), (heights <= world.sea) | (lakes > 0)
    wet |= domain.trunk
    flow = flow_over(domain.to_route(surface), edge | wet, carved, grid, world.settings.seed)
    if left is not None:
        levels = np.where(lakes > 0, surface, -np.inf)
        flow = _led_away(flow, domain.to_route(surface), levels, left, grid, world.settings.seed)
    flow = symmetric_flow(flow, domain.flips)
    yield Progress(CARVING, 0.93)
    drained, water = yield from run_water(world, flow, surface, domain, basins, inflow, edge & ~wet)
    heights = clamped(np.where((carved > 0) & (lakes == 0), drained, heights), *bounds(world, grid))
    return heights, replace(water, lake_depth=water.lake_depth + lakes)


def with_links(world: World, water: Water, area: Array, links: Array, cell: float) -> Water:
    """Return the water with rivers over the `links`, for which the ground cannot be cut."""
    river, depth = np.maximum(water.river, river_cover(area, links, cell)), water.river_depth
    shallow = grow(links) & (water.depth == 0)
    depth = np.where(shallow, np.float32(FILM * world.settings.landscape_scale), depth)
    return replace(water, river=river, river_depth=depth)
