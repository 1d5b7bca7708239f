"""Laying rivers and lakes on carved ground that drains to the sea or the map's edge."""

import math
from dataclasses import replace

import numpy as np

from ...laws.contract import CARVING
from ...maps.world import World
from ...numerics.arrays import Array, clamped
from ...numerics.filters import blur, cones, edge_mask, grow
from ...numerics.noise import noise
from ...numerics.sample_grid import SampleGrid
from ...steps import Progress, Steps
from ..blend.bounds import find_bounds, find_carvable
from ..landscape import Water
from .domain import CarveDomain
from .flow import Flow, make_flow_symmetric, route_water
from .grids import MARGIN
from .river_beds import FILM_METRES
from .rivers_and_lakes import run_water

_TILT_SHARE, _TILT_BLUR_TILES, _TILT_NOISE_METRES, _TILT_WAVELENGTH_TILES = 0.02, 0.4, 0.5, 0.7
_SAME_LAKE_METRES, _LOW_SHORE_TILES = 0.01, 0.5
_LINK_HALF_WIDTH_TILES, _WIDEST_LINK_TILES = 0.0075, 0.07  # the first is times the area's root
_LINK_START_AREA, _LEAST_LINK_COVER = 1.6, 0.6


def route_with_tilt(
    heights: Array, outlets: Array, carvable: Array, grid: SampleGrid, seed: int
) -> Flow:
    """Route water downhill. Flat ground gets a faint tilt, or rivers would zigzag across it."""
    if carvable.min() < 1:
        unevenness = _TILT_NOISE_METRES * noise(grid, _TILT_WAVELENGTH_TILES, seed)
        tilt = blur(heights, _TILT_BLUR_TILES / grid.cell) - heights + unevenness
        heights = heights + _TILT_SHARE * (1 - carvable) * tilt
    return route_water(heights, outlets, grid, seed)


def _lead_away_from_lakes(
    flow: Flow, heights: Array, lakes: Array, sources: Array, grid: SampleGrid, seed: int
) -> Flow:
    """Return the flow with no river running back into the lake that it came out of.

    It would where this grid has a sill that the coarser grid, which found the lake, lacked. `lakes`
    and `sources` are the heights of the lakes, and of those that rivers come out of, or else -inf.
    """
    ends_as_high = flow.take_at_outlet(lakes) > sources - _SAME_LAKE_METRES
    if not (returning := np.isfinite(sources) & ends_as_high).any():
        return flow
    lowest = sources[returning].min() - _SAME_LAKE_METRES
    lake = lakes > lowest
    # Where the lake crosses the grid's edge, its low shore is no way out.
    exits = flow.outlets & (heights < lowest) & ~grow(lake, round(_LOW_SHORE_TILES / grid.cell))
    if not exits.any():
        return flow
    onward = route_water(np.where(lake, heights.max(), heights), exits, grid, seed)
    channel = (onward.accumulate(returning) > 0) & ~flow.outlets
    return Flow.along(np.where(channel.ravel(), onward.receiver, flow.receiver), flow.outlets)


def lay_water(
    world: World,
    domain: CarveDomain,
    heights: Array,
    basins: Array,
    lakes: Array,
    inflow: Array | float,
    source_height: Array | None = None,
) -> Steps[tuple[Array, Water]]:
    """Lay the rivers and fill the `basins`. Return the new heights and their water.

    `lakes` holds the depths of the lakes that are already known, in metres. Where the inflow comes
    out of one of them, `source_height` holds the height of its surface, and elsewhere -inf.
    """
    grid, seed, surface = domain.grid, world.settings.seed, heights + lakes
    edge, carvable = edge_mask(grid.shape, MARGIN + 1), find_carvable(world, grid)
    wet = (heights <= world.sea) | (lakes > 0) | domain.drawn_rivers
    flow = route_with_tilt(domain.add_detour(surface), edge | wet, carvable, grid, seed)
    if source_height is not None:
        routed, lake_height = domain.add_detour(surface), np.where(lakes > 0, surface, -np.inf)
        flow = _lead_away_from_lakes(flow, routed, lake_height, source_height, grid, seed)
    flow = make_flow_symmetric(flow, domain.flips)
    yield Progress(CARVING, 0.93)
    ground, water = yield from run_water(world, flow, surface, domain, basins, inflow, edge & ~wet)
    ground = np.where((carvable > 0) & (lakes == 0), ground, heights)
    water = replace(water, lake_depth=water.lake_depth + lakes)
    return clamped(ground, *find_bounds(world, grid)), water


def add_river_links(world: World, water: Water, area: Array, links: Array, cell: float) -> Water:
    """Return the water with a film of river over the `links`, which join the loose ends of rivers.

    They get no bed, since a region may not cut ground that its neighbour has written.
    """
    half_width = _LINK_HALF_WIDTH_TILES * np.sqrt(np.maximum(area - _LINK_START_AREA, 0))
    half_width = np.where(links, np.minimum(half_width, _WIDEST_LINK_TILES) / cell, np.float32(-2))
    cells_inside = cones(half_width, 1, math.ceil(float(half_width.max())) + 1)
    cover = blur(np.clip(0.5 * cells_inside + 0.75, 0, 1), 0.7)
    cover = np.maximum(cover, links * np.float32(_LEAST_LINK_COVER))
    film = np.float32(FILM_METRES * world.settings.landscape_scale)
    depth = np.where(grow(links) & (water.depth == 0), film, water.river_depth)
    return replace(water, river=np.maximum(water.river, cover), river_depth=depth)
