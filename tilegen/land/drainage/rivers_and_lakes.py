"""Where water stands and runs on finished ground: lakes, silted hollows, and rivers."""

import numpy as np

from ...laws.contract import CARVING
from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...steps import Progress, Steps
from ..blend.bounds import find_bounds, find_carvable
from ..landscape import Water
from .domain import CarveDomain
from .flow import Flow, make_flow_symmetric, route_water, silt_up
from .river_beds import cut_river_beds
from .steering import cover_tiles

_FREEBOARD_METRES = 0.2  # by which a lake stays below a dry tile
_SILT_SLOPE, _SILT_FLATTENING = 0.04, 3  # see `find_least_rise`
_LEAST_RAIN_SHARE = 0.04
_SPRING_REACH_TILES, _SPRING_CENTRING = 0.3, 0.3  # from a tile's middle, and the pull towards that


def fill_hollows(flow: Flow, heights: Array, wanted: Array, deeper: Array | None = None) -> Array:
    """Return how deep each hollow fills, if it has a cell that is `wanted` or `deeper`; else 0."""
    spill = flow.find_highest_downstream(heights)
    flooded = spill > heights
    if deeper is not None:
        wanted = wanted | (spill - heights > deeper)
    # All cells of a hollow have exactly the same spill height, so that identifies it.
    kept = flooded & np.isin(spill, np.unique(spill[flooded & wanted]))
    return np.where(kept, spill - heights, 0)


def find_least_rise(flow: Flow, domain: CarveDomain, area: Array) -> Array:
    """Return the least rise, in metres, from each cell's receiver to the cell after silting.

    The slope is 0.04 R / (1 + 3 sqrt(A)) metres per tile, for max relief R and drainage area A.
    """
    rise = _SILT_SLOPE * domain.grid.cell * domain.max_relief * flow.step
    return rise / (1 + _SILT_FLATTENING * np.sqrt(area))


def find_lake_depths(
    world: World, domain: CarveDomain, flow: Flow, heights: Array, basins: Array
) -> Array:
    """Return the depth of the lakes in the basins and of the laws' pools, kept off dry tiles."""
    if not (basins.any() or domain.holds_pools.any()):
        return np.zeros_like(heights)
    depth = fill_hollows(flow, heights, basins, domain.steering.pool_depth)
    if not world.dry.any():
        return depth
    if (flooded := (depth > 0) & (cover_tiles(world.dry, domain.grid) > 0.99)).any():
        cells = np.flatnonzero(depth)
        spill = flow.find_highest_downstream(heights).take(cells)
        (surfaces, lake), on_dry = np.unique(spill, return_inverse=True), flooded.take(cells)
        np.minimum.at(surfaces, lake[on_dry], heights.take(cells[on_dry]) - _FREEBOARD_METRES)
        depth.put(cells, np.maximum(surfaces[lake] - heights.take(cells), 0))
    return depth


def _place_springs(world: World, domain: CarveDomain) -> Array:
    """Return a mask with one cell in each tile of painted inland water, near its middle."""
    grid, springs = domain.grid, np.zeros(domain.grid.shape, bool)
    y, x = np.nonzero(world.inland_water)
    steps = np.linspace(-_SPRING_REACH_TILES, _SPRING_REACH_TILES, 7)
    south, east = (offsets.ravel() for offsets in np.meshgrid(steps, steps, indexing="ij"))
    rows, columns = (
        np.rint((tiles[:, None] + 0.5 + offsets - axis[0]) / grid.cell).astype(int)
        for tiles, offsets, axis in ((y, south, grid.y), (x, east, grid.x))
    )
    on_grid = ((rows >= 0) & (rows < len(grid.y)) & (columns >= 0) & (columns < len(grid.x))).all(1)
    rows, columns = rows[on_grid], columns[on_grid]
    score = domain.steering.painted_water[rows, columns] - _SPRING_CENTRING * (south**2 + east**2)
    best = np.arange(len(rows)), score.argmax(axis=1)
    springs[rows[best], columns[best]] = True
    return springs


def _add_springs(world: World, domain: CarveDomain, flow: Flow, area: Array, dry: Array) -> Array:
    """Return the area, with enough added that a river runs through all painted water."""
    if not world.inland_water.any():
        return area
    if not (lacking := _place_springs(world, domain) & dry & (area <= world.river_area)).any():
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

    Return the new heights and the water on them. Beds go on through the outlets `at_edge`, and
    `blind` streams, which lead nowhere, get none.
    """
    grid, silt_weight = domain.grid, domain.silt_weight
    # Lakes and silt must lie as gravity leaves them, whichever way the rivers are led.
    downhill = flow
    if domain.steering.detour.any():
        downhill = route_water(heights, flow.outlets, grid, world.settings.seed)
        downhill = make_flow_symmetric(downhill, domain.flips)
    yield Progress(CARVING, 0.95)
    lake_depth = find_lake_depths(world, domain, downhill, heights, basins)
    dry = (lake_depth == 0) & ~flow.outlets
    # Dunes, craters and uncarved ground get only a little rain: enough for the area to grow with
    # every step, from which `reroute.py` can later recover the direction of flow.
    area = flow.accumulate(np.maximum(silt_weight, _LEAST_RAIN_SHARE) * grid.cell**2 + inflow)
    rise, unsilted = find_least_rise(downhill, domain, area) * dry, heights + lake_depth
    surface = silt_up(downhill, unsilted, rise, np.where(dry, domain.fill_weight, 1), silt_weight)
    surface = np.where(dry, surface, unsilted)
    area, fixed = _add_springs(world, domain, flow, area, dry), ~dry & ~at_edge
    # Silt thins out towards flat tiles, which it would otherwise wall in.
    surface = unsilted + (surface - unsilted) * smoothstep(0, 1, find_carvable(world, grid))
    surface = np.minimum(surface, np.maximum(find_bounds(world, grid)[1], unsilted))
    yield Progress(CARVING, 0.97)
    surface, cover, depth = cut_river_beds(world, domain, flow, area * ~blind, surface, fixed)
    in_shallows = (lake_depth > 0) | (heights <= world.sea)
    ground = np.where(fixed, np.where(in_shallows, np.minimum(surface, heights), heights), surface)
    lake_depth = np.where(lake_depth > 0, lake_depth + (heights - ground), 0)
    return ground, Water(area, cover, lake_depth, depth)
