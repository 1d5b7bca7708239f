"""Giving each type's hillsides the shape of its law, and its summits their painted height.

All laws work along the same streams, so valleys run on from one type into the next. Soft country is
routed over blurred ground, since streams that follow every rib make hills look like crumpled cloth.
"""

from collections.abc import Callable

import numpy as np

from ...laws.contract import CARVING, Hillsides, Law, find_head_area
from ...maps.world import World
from ...numerics.arrays import Array, Window, smoothstep
from ...numerics.filters import blur, edge_mask, extent
from ...numerics.sample_grid import SampleGrid
from ...numerics.threads import step_together
from ...steps import Progress, Steps
from ..blend.blended_maps import BlendedMaps
from ..blend.bounds import find_carvable
from ..blend.kernel import spread_tiles
from .domain import CarveDomain
from .flow import Flow, route_water

WELL_CARVED = 0.4  # a type with more `drainage` owes its shape to valleys, not to its generator
_CONTEXT_TILES = 0.5  # of ground around a type, which its law sees
_CREEP_TILES = 0.075  # over which the ground is blurred for the streams of soft country
_FULLY_CARVABLE = 0.6  # the weight of `find_carvable` from which the laws apply in full
_GENERATED_SHARE, _HIGH_GROUND = 0.15, (0.1, 0.6)  # the latter is relief over max relief
_GROOVE_SHARE, _GROOVE_ORDERS = 0.022, (0.5, 2.5)  # a stream's depth over max relief, by its order
_GROOVE_BLUR_CELLS, _GROOVE_BLUR_GAIN = 0.9, 1.9
_SHORTFALL_SHARE, _SUMMIT_BONUS_SHARE = 0.4, 0.3  # of a tile's dispersion above
_SUMMIT_LEAD = 0.1, 0.4  # shares of that, by which a tile begins to stand out, and fully does
_MOST_STRETCH, _STRETCH_GAIN = 0.7, 1.3  # the gain makes up for what spreading a stretch loses


def route_streams(
    world: World, maps: BlendedMaps, domain: CarveDomain, heights: Array, seed: int
) -> tuple[Flow, Array]:
    """Return the flow that the laws work along, and its drainage area in square tiles."""
    grid = domain.grid
    if (creep := maps.mix([kind.law.creep for kind in world.types])).any():
        heights = heights + creep * (
            blur(heights, _CREEP_TILES * world.valley_scale / grid.cell) - heights
        )
    outlets = domain.outlets | edge_mask(grid.shape)
    flow = route_water(domain.add_detour(heights), outlets, grid, seed)
    return flow, flow.accumulate(np.full(grid.shape, grid.cell**2, np.float32) + domain.inflow)


def _apply_laws(
    world: World, maps: BlendedMaps, domain: CarveDomain, heights: Array, area: Array, seed: int
) -> Steps[Array]:
    """Return the heights that the types' laws give, mixed by the types' weights."""
    grid, mixed = domain.grid, heights.copy()
    margin = round(_CONTEXT_TILES / grid.cell)
    fields = [heights, domain.base_level, domain.max_relief, maps.below + maps.above, area]
    fields += [domain.steering.spacing, domain.steering.breadth]
    fields += [maps.mix([kind.softness for kind in world.types])]
    freedom = smoothstep(0, _FULLY_CARVABLE, find_carvable(world, grid)) * (domain.max_relief > 0)
    present = {world.types[cover.kind].law.name for cover in maps.covers}
    laws = {kind.law.name: kind.law for kind in world.types}

    def apply_law(law: Law) -> Steps[tuple[Window, Array] | None]:
        weight = maps.mix([kind.law is law for kind in world.types]) * freedom
        if not (is_land := (weight > 0) & ~domain.outlets).any():
            return None
        rows, columns = (slice(max(e.start - margin, 0), e.stop + margin) for e in extent(is_land))
        window = rows, columns
        parts = [np.ascontiguousarray(field[window]) for field in fields]
        sizes = world.settings.tile_size, world.valley_scale
        ground = Hillsides(grid.part(*window), seed, *sizes, *parts)
        return window, weight[window] * ((yield from law.apply_to(ground)) - ground.heights)

    # Soil, which is slowest, comes near the end of the alphabet.
    parts = [apply_law(laws[name]) for name in sorted(present, reverse=True)]
    changes = yield from step_together(heights.size, parts)
    for window, change in filter(None, changes):
        mixed[window] += change
    # The generator shows on the high ground, where it dams nothing.
    high = smoothstep(*_HIGH_GROUND, (mixed - domain.base_level) / (domain.max_relief + 1e-6))
    return mixed + _GENERATED_SHARE * high * domain.steering.generated / domain.steering.breadth**2


def _cut_stream_lines(domain: CarveDomain, heights: Array, flow: Flow, area: Array) -> Array:
    """Cut each stream through whatever dams it now, which silting up would turn into a smudge."""
    order = np.log(area / find_head_area(domain.steering.spacing))
    is_stream = (order > _GROOVE_ORDERS[0]) & (domain.silt_weight > 0.5)
    is_stream &= ~domain.holds_pools
    is_stream &= domain.steering.detour < 0.01 * domain.max_relief  # or it would be a ditch
    cut = heights - flow.find_lowest_upstream(heights, is_stream & ~domain.outlets)
    cut += is_stream * _GROOVE_SHARE * domain.max_relief * smoothstep(*_GROOVE_ORDERS, order)
    widened = np.maximum(cut, _GROOVE_BLUR_GAIN * blur(cut, _GROOVE_BLUR_CELLS))
    return heights - widened * ~domain.outlets


def _find_tile_maxima(world: World, grid: SampleGrid, values: Array) -> tuple[Window, Array]:
    """Return the pixels of the tiles that the grid covers, and the greatest value in each."""
    spans = []
    for axis, (places, count) in enumerate(((grid.y, world.rows), (grid.x, world.columns))):
        first = max(int(np.ceil(places[0] - 1e-6)), 0)
        end = min(int(places[-1] + 1e-6), count)
        starts = np.searchsorted(places, np.arange(first, end + 1) - 1e-6)
        values = np.maximum.reduceat(values, starts, axis).take(range(end - first), axis)
        spans.append(slice(first, end))
    return (spans[0], spans[1]), values


def _raise_summits(world: World, domain: CarveDomain, heights: Array) -> Array:
    """Stretch the relief wherever a tile's highest point falls short of its painted range.

    A tile that stands out from its neighbours should reach 90% of its `above`, and any other 60%.
    """
    grid, above = domain.grid, world.spread[1]
    top = world.level + above
    nearby = blur(top, 1.0) if top.size > 1 else top
    stands_out = smoothstep(*_SUMMIT_LEAD, (top - nearby) / (above + 1e-6))
    wanted: Array = top - (_SHORTFALL_SHARE - _SUMMIT_BONUS_SHARE * stands_out) * above
    carved = world.per_tile([k.drainage > WELL_CARVED and not k.is_water for k in world.types])
    for _ in range(2):
        relief = np.maximum(heights - domain.base_level, 0) * ~domain.outlets
        pixels, highest = _find_tile_maxima(world, grid, heights)
        stretch, most_relief = np.zeros_like(top), _find_tile_maxima(world, grid, relief)[1]
        stretch[pixels] = (wanted[pixels] - highest) / (most_relief + 1e-3)
        if not (stretch := np.clip(stretch, 0, _MOST_STRETCH) * carved).any():
            break
        # On broad slopes, stretching each tile by itself would make lumps of one size.
        lone, other = (spread_tiles(stretch * e, grid) for e in (stands_out, 1 - stands_out))
        heights = heights + relief * _STRETCH_GAIN * (lone + other / domain.steering.breadth)
    return heights


def shape_hillslopes(
    world: World,
    maps: BlendedMaps,
    domain: CarveDomain,
    heights: Array,
    flow: Flow,
    area: Array,
    seed: int,
    impose_shape: Callable[[Array], Array] | None = None,
) -> Steps[Array]:
    """Return the solver's ground with the types' laws, painted summits and unbroken valleys.

    `impose_shape` gives the ground its large shape, in place of the painted summits.
    """
    yield Progress(CARVING, 0)
    heights = yield from _apply_laws(world, maps, domain, heights, area, seed)
    yield Progress(CARVING, 1)
    heights = impose_shape(heights) if impose_shape else _raise_summits(world, domain, heights)
    return _cut_stream_lines(domain, heights, flow, area)
