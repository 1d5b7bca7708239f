"""Laying rivers and lakes in a reshaped patch, so that they join those of the land around it.

That land keeps its water. So a lake that reaches into it keeps its height, and each river is led
from where it came in before to a place where one left. The old beds are filled in and cut again.
A cell is fixed if its water is settled: it is held, or in such a shared lake.
"""

from dataclasses import replace

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.filters import edge_mask, grow
from ...numerics.mirror import flipped
from ...steps import finish
from ..blend.bounds import find_bounds, find_carvable
from ..drainage.domain import CarveDomain
from ..drainage.flow import Flow, make_flow_symmetric
from ..drainage.river_beds import FILM_METRES, fill_river_beds
from ..drainage.rivers_and_lakes import run_water
from ..landscape import Water
from .wet_patch import SAME_HEIGHT_METRES, WetPatch

_BARRED_TILES = 0.2  # of the rim to each side of an old bed, where no stream may leave
_CLEAR_RIVER_RATIO = 1.5  # times the least area of a river, from which a changed exit is reported
_SAME_EXIT_CELLS = 4  # within which a river counts as leaving where it did


def _measure_old_crossings(patch: WetPatch, source: Array, target: Array, is_exit: bool) -> Array:
    """Return the area that each `target` cell used to get directly from `source` cells.

    No flow is stored, so it is recovered from the old areas: a cell's receiver is its neighbour
    with the least area that is not less than its own. A stream that grew in an earlier Update has
    no such neighbour at its exit. It goes on in a stream of about its size, or else downhill.
    """
    area, surface = patch.old_water.area, patch.old_surface
    rows, columns = np.nonzero(source & grow(target) & ~edge_mask(area.shape))
    down, across = (steps.ravel() - 1 for steps in np.indices((3, 3)))
    near = rows[:, None] + down, columns[:, None] + across
    given, height = area[rows, columns, None], surface[rows, columns, None]
    may_receive = (area[near] > given) | ((area[near] == given) & (surface[near] < height))
    if is_exit:
        lowest = surface[near] == surface[near].min(axis=1, keepdims=True)
        for guess in (area[near] > given / 2, lowest):
            may_receive |= guess & target[near] & ~may_receive.any(axis=1, keepdims=True)
    best = np.arange(len(rows)), np.where(may_receive, area[near], np.inf).argmin(axis=1)
    received = np.zeros(area.shape, np.float32)
    np.add.at(received, (near[0][best], near[1][best]), given[:, 0] * may_receive[best])
    return received * target


def _route_patch(patch: WetPatch, fixed: Array, inflow: Array, outflow: Array) -> Flow:
    """Return the patch's flow. Small streams may leave anywhere, but rivers only at an exit.

    An exit is an open end, a place where a river left before, or a shared lake that is low enough.
    """
    lakes, entries = fixed & patch.is_lake, inflow > patch.world.river_area
    lowest_lake = patch.lake_height[lakes].min(initial=np.inf)
    below_lakes = patch.old_surface <= lowest_lake + SAME_HEIGHT_METRES
    exits = patch.open_ends | (outflow > patch.world.river_area) & ~lakes
    receiver, rivers = np.arange(fixed.size), np.zeros_like(fixed)
    for sources, ends in ((entries & below_lakes, exits), (entries & ~below_lakes, exits | lakes)):
        if sources.any() and (ends | rivers).any():
            flow, channel = patch.lead_rivers(sources, ends | rivers, fixed)
            receiver, rivers = np.where(channel.ravel(), flow.receiver, receiver), rivers | channel
    # A river that rises in the patch must meet the old bed at the rim, and not miss it narrowly.
    old_beds = exits & patch.held & (patch.old_water.river_depth > 0)
    barred = grow(old_beds, round(_BARRED_TILES / patch.domain.grid.cell) if old_beds.any() else 0)
    barred = barred & patch.held & ~exits & ~edge_mask(barred.shape) & ~lakes
    outlets, surface = fixed | patch.open_ends, patch.joined_surface
    surface = np.where(barred, surface.max(), surface + patch.routing_bias)
    streams = patch.route_water(surface, outlets & ~barred | rivers)
    return Flow.along(np.where((rivers | barred).ravel(), receiver, streams.receiver), outlets)


def _find_blind_streams(patch: WetPatch, flow: Flow, inflow: Array) -> Array:
    """Return a mask of the cells whose water rises in the patch and meets no water at its rim.

    No river may show there, since it would end on dry ground.
    """
    mouths = patch.open_ends | patch.is_lake | grow(patch.held & (patch.old_water.depth > 0))
    sources = (inflow > patch.world.river_area) | (patch.domain.steering.painted_water > 0.5)
    return ~flow.take_at_outlet(mouths | (flow.accumulate(sources) > 0))


def _has_moved_exit(patch: WetPatch, old_outflow: Array, area: Array) -> bool:
    """Return whether a river no longer leaves where it did, or now leaves where none did."""
    river_area, on_rim = patch.world.river_area, patch.held & ~patch.is_lake & ~patch.open_ends

    def lacks_match(rivers: Array, others: Array) -> bool:
        unmatched = grow(others, _SAME_EXIT_CELLS) < river_area / 2
        return bool((on_rim & (rivers > _CLEAR_RIVER_RATIO * river_area) & unmatched).any())

    return lacks_match(old_outflow, area * on_rim) or lacks_match(area, patch.old_water.area)


def _bridge_rim_gaps(patch: WetPatch, river_depth: Array) -> Array:
    """Return the depth of a film of water on the rim, where a river narrowly misses the old bed.

    The rim is held, so no bed can be cut through it.
    """
    held, old_water = patch.held, patch.old_water
    arriving, near_bed = (river_depth > 0) & ~held, grow((old_water.river_depth > 0) & held)
    gaps = held & grow(arriving) & near_bed & (old_water.depth == 0) & ~grow(arriving & near_bed, 2)
    return gaps * np.float32(FILM_METRES * patch.world.settings.landscape_scale)


def reroute_water(
    world: World,
    domain: CarveDomain,
    basins: Array,
    heights: Array,
    old_heights: Array,
    old_water: Water,
    held: Array,
) -> tuple[Array, Water, bool]:
    """Lay rivers and lakes on a patch's new heights, joined to those of the `held` ground.

    Return the heights with beds and dams, their water, and whether a river now leaves the patch by
    another way. `basins` marks where the maps ask for lakes. All arrays lie on the domain's grid.
    """
    may_fill = ~held & (find_carvable(world, domain.grid) > 0) & (old_water.lake_depth == 0)
    may_fill &= old_heights + old_water.river_depth > world.sea
    filled = np.where(may_fill, fill_river_beds(world, heights, old_water.river_depth), heights)
    old_surface, no_lakes = old_heights + old_water.depth, np.full_like(heights, -np.inf)
    patch = WetPatch(world, domain, old_water, old_surface, held, filled, no_lakes)
    patch.keep_shared_lakes()
    fixed = held | patch.is_lake
    patch.fill_basins(basins, fixed)
    inflow = _measure_old_crossings(patch, fixed, ~fixed, is_exit=False)
    outflow = _measure_old_crossings(patch, ~fixed, fixed, is_exit=True)
    flow = make_flow_symmetric(_route_patch(patch, fixed, inflow, outflow), domain.flips)
    for flip in domain.flips:  # a valley that was cut for a river is cut for its mirror image too
        patch.heights = np.minimum(patch.heights, flipped(patch.heights, flip))

    # The lakes are settled, so what is left is to silt up hollows and cut the rivers' beds.
    lake, surface, no_basins = patch.is_lake, patch.joined_surface, np.zeros_like(held)
    dry_domain = replace(domain.remove_pools(), fill_weight=domain.fill_weight * ~(fixed | lake))
    map_edge = patch.open_ends & ~lake & (patch.heights > world.sea) & ~domain.drawn_rivers
    blind = _find_blind_streams(patch, flow, inflow)
    running = run_water(world, flow, surface, dry_domain, no_basins, inflow, map_edge, blind)
    ground, water = finish(running)
    river_height = ground + water.river_depth
    # Do not lower old banks again, or they would sink a little with every Update.
    banks = grow(old_water.river > 0) & (water.area <= world.river_area) & (water.river_depth == 0)
    ground = np.where(banks, np.maximum(ground, surface), ground)
    ground = np.where(lake | held | (patch.carvable == 0), patch.heights, ground)
    low, high = find_bounds(world, domain.grid)
    ground = np.clip(ground, np.minimum(low, heights), np.maximum(high, heights)).astype(np.float32)

    area = np.where(blind, np.minimum(water.area, np.float32(0.99 * world.river_area)), water.area)
    cover = np.maximum(water.river * ~lake, old_water.river * grow(held, 2))
    lake_depth = np.maximum(patch.lake_height - ground, 0)
    river_depth = np.maximum(river_height - ground, 0) * (water.river_depth > 0) * ~lake
    joined = Water(
        np.where(fixed, old_water.area, area),
        np.where(held, old_water.river, cover),
        np.where(held, old_water.lake_depth, lake_depth).astype(np.float32),
        np.where(held, old_water.river_depth + _bridge_rim_gaps(patch, river_depth), river_depth),
    )
    return ground, joined, _has_moved_exit(patch, outflow, water.area)
