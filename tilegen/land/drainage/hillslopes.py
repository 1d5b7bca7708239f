"""Giving each type's hillsides the shape of its law, and its summits their painted height."""

from collections.abc import Callable

import numpy as np

from ...laws.contract import CARVING, Hillsides, head_area
from ...maps.world import World
from ...numerics.arrays import Array, Window, smoothstep
from ...numerics.filters import blur, edge_mask, extent
from ...numerics.sample_grid import SampleGrid
from ...steps import Progress, Steps, as_part
from ..blend.blending import BlendedMaps
from ..blend.bounds import may_carve
from ..blend.kernel import spread
from .flow import Flow
from .stream_power import CarveDomain, jitter

_CONTEXT = 0.5
"""Tiles of ground around a type that its law sees."""
_LANDFORM = 0.15
_CREEP = 0.075
"""Tiles over which the ground is smoothed for the streams of soft country."""


def streams(
    world: World, maps: BlendedMaps, domain: CarveDomain, heights: Array, seed: int
) -> tuple[Flow, Array]:
    """Return the flow that the laws work along, and the drainage area in square tiles."""
    grid = domain.grid
    if (creep := maps.mix([kind.law.creep for kind in world.types])).any():
        heights = heights + creep * (blur(heights, _CREEP / grid.cell) - heights)
    outlets = domain.outlets | edge_mask(grid.shape)
    flow = Flow.over(domain.to_route(heights), outlets, jitter(grid, seed))
    return flow, flow.accumulate(np.full(grid.shape, grid.cell**2, np.float32) + domain.inflow)


def _widened(window: Window, cells: int) -> Window:
    rows, columns = (slice(max(each.start - cells, 0), each.stop + cells) for each in window)
    return rows, columns


def _by_laws(
    world: World, maps: BlendedMaps, domain: CarveDomain, heights: Array, area: Array, seed: int
) -> Steps[Array]:
    """Return the heights that the types' laws give, mixed by their weights."""
    grid, result = domain.grid, heights.copy()
    softness = maps.mix([kind.softness for kind in world.types])
    fields = [heights, domain.base_level, domain.max_relief, maps.below + maps.above, area]
    fields += [domain.steering.spacing, softness]
    free = smoothstep(0, 0.6, may_carve(world, grid)) * (domain.max_relief > 0)
    present = {world.types[cover.kind].law.name for cover in maps.covers}
    laws = {kind.law.name: kind.law for kind in world.types}
    for done, law in enumerate(laws[name] for name in sorted(present)):
        weight = maps.mix([kind.law is law for kind in world.types]) * free
        if not (is_land := (weight > 0) & ~domain.outlets).any():
            continue
        at = _widened(extent(is_land), round(_CONTEXT / grid.cell))
        own = [np.ascontiguousarray(each[at]) for each in fields]
        ground = Hillsides(grid.part(*at), seed, world.settings.tile_size, *own)
        share = 1 / len(present)
        shaped = yield from as_part(law.shaping(ground), done * share, (done + 1) * share)
        result[at] += weight[at] * (shaped - own[0])
    # The generator shows on the high ground, where it dams nothing.
    high = smoothstep(0.1, 0.6, (result - domain.base_level) / (domain.max_relief + 1e-6))
    return result + _LANDFORM * high * domain.steering.landform


def _with_valley_lines(domain: CarveDomain, heights: Array, flow: Flow, area: Array) -> Array:
    """Cut each stream through whatever dams it now, which silting up would turn into a smudge."""
    order = np.log(area / head_area(domain.steering.spacing))
    is_stream = (order > 0.5) & (domain.worked > 0.5) & ~domain.steering.holds_pools
    is_stream &= domain.steering.detour < 0.01 * domain.max_relief  # or it would be a ditch
    cut = heights - flow.lowest_upstream(heights, is_stream & ~domain.outlets)
    cut += is_stream * 0.024 * domain.max_relief * smoothstep(0.5, 2.5, order)
    return heights - np.maximum(cut, 1.9 * blur(cut, 0.9)) * ~domain.outlets


def _by_tile(world: World, grid: SampleGrid, values: Array) -> tuple[Window, Array]:
    """Return the pixels of the tiles that the grid covers, and the greatest value in each."""
    spans = []
    for axis, (places, count) in enumerate(((grid.y, world.rows), (grid.x, world.columns))):
        first = max(int(np.ceil(places[0] - 1e-6)), 0)
        end = min(int(places[-1] + 1e-6), count)
        starts = np.searchsorted(places, np.arange(first, end + 1) - 1e-6)
        values = np.maximum.reduceat(values, starts, axis).take(range(end - first), axis)
        spans.append(slice(first, end))
    return (spans[0], spans[1]), values


def _with_summits(world: World, domain: CarveDomain, heights: Array) -> Array:
    """Stretch the relief wherever a tile's highest point falls short of its painted range.

    A tile that stands out from its neighbours should reach 90% of its `above`, and any other 60%.
    """
    top, grid = world.level + world.spread[1], domain.grid
    around = blur(top, 1.0) if top.size > 1 else top
    lead = smoothstep(0.1, 0.4, (top - around) / (world.spread[1] + 1e-6))
    wanted: Array = top - (0.4 - 0.3 * lead) * world.spread[1]
    carved = world.per_tile([kind.drainage > 0.4 and not kind.is_water for kind in world.types])
    for _ in range(2):
        relief = np.maximum(heights - domain.base_level, 0) * ~domain.outlets
        at, highest = _by_tile(world, grid, heights)
        short = np.zeros_like(top)
        short[at] = (wanted[at] - highest) / (_by_tile(world, grid, relief)[1] + 1e-3)
        if not (short := np.clip(short, 0, 0.7) * carved).any():
            break
        heights = heights + relief * spread(1.3 * short, grid)
    return heights


def with_hillslopes(
    world: World,
    maps: BlendedMaps,
    domain: CarveDomain,
    heights: Array,
    flow: Flow,
    area: Array,
    seed: int,
    lifted: Callable[[Array], Array] | None = None,
) -> Steps[Array]:
    """Return the solver's ground with the types' laws, painted summits and unbroken valleys.

    `lifted` gives the ground its large shape, in place of the painted summits.
    """
    yield Progress(CARVING, 0)
    heights = yield from _by_laws(world, maps, domain, heights, area, seed)
    yield Progress(CARVING, 1)
    heights = lifted(heights) if lifted else _with_summits(world, domain, heights)
    return _with_valley_lines(domain, heights, flow, area)
