"""Rerouting rivers and lakes in a reworked patch of land, while its surroundings keep theirs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.filters import blur, cones, edge_mask, grow, reached
from ...numerics.mirror import flipped
from ...numerics.sample_grid import SampleGrid
from ...steps import finish
from ..blend.bounds import bounds, may_carve
from ..drainage.flow import Flow
from ..drainage.grids import MARGIN
from ..drainage.lay_water import flow_over
from ..drainage.mirrored_flow import symmetric_flow
from ..drainage.river_beds import FILM, with_beds_filled
from ..drainage.rivers_and_lakes import lakes_of, run_water
from ..drainage.stream_power import CarveDomain
from ..landscape import Water

_SAME_LEVEL = 0.02
"""Metres within which two water levels count as equal."""
_BREACH = 0.04
"""The highest dam, in tiles, that may hold a lake which has spread beyond its old shore."""
_BANK_SLOPE, _DAM_SLOPE, _WET_SLOPE = 0.45, 0.2, 1.2
_OLD_COURSE_DEPTH = 0.1
"""How deep, in tiles, a river would rather cut than leave its course."""


def _passed_on(area: Array, surface: Array, givers: Array, takers: Array, leaving: bool) -> Array:
    """Return the drainage area that each `takers` cell got directly from `givers` cells.

    The old flow is recovered from the old areas: a cell's receiver is its neighbour with the least
    area that is not less than its own. A stream that grew in an earlier patch has no such neighbour
    where it is `leaving`, and goes on in a stream of about its size, or else downhill.
    """
    rows, columns = np.nonzero(givers & grow(takers) & ~edge_mask(area.shape))
    down, across = (steps.ravel() - 1 for steps in np.indices((3, 3)))
    near = rows[:, None] + down, columns[:, None] + across
    own, height = area[rows, columns, None], surface[rows, columns, None]
    onward = (area[near] > own) | ((area[near] == own) & (surface[near] < height))
    if leaving:
        lowest = surface[near] == surface[near].min(axis=1, keepdims=True)
        for guess in (area[near] > own / 2, lowest):
            onward |= guess & takers[near] & ~onward.any(axis=1, keepdims=True)
    best = np.arange(len(rows)), np.where(onward, area[near], np.inf).argmin(axis=1)
    passed = np.zeros(area.shape, np.float32)
    np.add.at(passed, (near[0][best], near[1][best]), own[:, 0] * onward[best])
    return passed * takers


def _banks(change: Array, tops: Array, slope: float, world: World) -> Array:
    """Return the surface of banks that fall away from `tops` at this slope (rise over run).

    `change` is each top's distance from the ground, which sets how far the banks must reach.
    """
    fall = slope * world.settings.tile_size / world.settings.resolution
    rings = min(math.ceil(2 * float(change.max()) / fall) + 1, world.settings.resolution // 2)
    return cones(tops, fall, rings)


@dataclass
class _WetPatch:
    """A patch's ground while its lakes and rivers are laid. All arrays are on a carving grid."""

    world: World
    domain: CarveDomain
    was: Water
    old_surface: Array
    held: Array
    heights: Array
    """With the old rivers' beds filled in."""
    level: Array
    """The lakes' surface heights; -inf where there is no lake."""

    @property
    def grid(self) -> SampleGrid:
        return self.domain.grid

    @property
    def surface(self) -> Array:
        return np.maximum(self.heights, self.level)

    @cached_property
    def carved(self) -> Array:
        return may_carve(self.world, self.grid)

    @cached_property
    def inward(self) -> Array:
        """How freely the ground may move: 0 on the rim and on level ground, rising to 1."""
        return smoothstep(0.4, 0.05, blur(self.held, 2)) * ~self.held * (self.carved > 0)

    @cached_property
    def open_ends(self) -> Array:
        """The cells where water may always leave: the sea, drawn rivers and the map's edge."""
        map_edge = edge_mask(self.grid.shape, MARGIN + 1) & ~self.held
        return map_edge | (self.heights <= self.world.sea) | self.domain.trunk

    @property
    def painted_water(self) -> Array:
        return self.domain.steering.painted_water > 0.5

    def flow(self, surface: Array, ends: Array) -> Flow:
        return flow_over(surface, ends, self.carved, self.grid, self.world.settings.seed)

    @cached_property
    def steer(self) -> Array:
        """Metres to add for routing, so that streams keep to their beds and off dry tiles."""
        return self.domain.to_route(-self.was.river_depth * ~self.held)

    def _lacking(self, lake: Array, level: float) -> Array:
        """Return the metres by which each shore cell is too low to hold the lake at `level`."""
        return np.maximum(level - self.heights, 0) * (grow(lake) & ~lake)

    def keep_shared_lakes(self) -> None:
        """Keep lakes that reach into the surroundings at their old levels.

        They flood adjoining ground that has sunk, and get a dam where their shore is now too low.
        """
        old_lake = self.was.lake_depth > 0
        for level in np.unique(np.round(self.old_surface[old_lake & self.held] / _SAME_LEVEL)):
            own = old_lake & (np.abs(self.old_surface - level * _SAME_LEVEL) < _SAME_LEVEL)
            top = self.old_surface[own].max()
            # Land that lay below it before is beyond its outlet, and must not be flooded.
            beyond = blur((self.old_surface < top) & ~own, 0.2 / self.grid.cell) > 0.04
            below = (self.heights < top) & (own | ~(self.held | beyond))
            lake = reached(own & self.held, below)
            if self._lacking(lake, top).max() > _BREACH * self.world.settings.tile_size:
                lake &= own  # a dam along the old shore looks better than one across the flood
            self.level = np.where(lake, top, self.level)
            if (lacking := self._lacking(lake, top)).max() > _SAME_LEVEL:
                crest = np.where(grow(lacking > 0), top, np.float32(-np.inf))
                dam = np.maximum(_banks(lacking, crest, _DAM_SLOPE, self.world) - self.heights, 0)
                dam = np.minimum(np.maximum(blur(dam, 1.5), lacking), top - self.heights)
                # Its wet side is steeper, or it would fill the lake.
                wet = _banks(lacking, crest, _WET_SLOPE, self.world) - self.heights
                dam = np.where(lake, np.minimum(wet, 0.9 * (top - self.heights)), dam)
                self.heights = self.heights + np.maximum(dam, 0) * self.inward

    def fill_basins(self, basins: Array, fixed: Array) -> None:
        """Fill the hollows that hold a basin or an old lake's bed, up to where they spill."""
        # An old lake's basin may be too large to be seen from here. It stays while its bed does.
        depth = self.was.lake_depth * ~fixed
        bed = (depth > depth.max() / 2) & (self.heights < self.old_surface - 0.8 * depth)
        if (wanted := (basins | bed) & ~fixed).any() or self.domain.has_pools:
            surface = np.where(self.held, self.old_surface, self.surface)
            flow = self.flow(surface, fixed | self.open_ends)
            depth = lakes_of(self.world, self.domain, flow, surface, wanted)
            self.level = np.where(depth > 0, surface + depth, self.level)

    def lead_rivers(self, sources: Array, exits: Array, fixed: Array) -> tuple[Flow, Array]:
        """Lead rivers from their sources to an exit, cutting through any ground in the way.

        They keep their old courses unless those are buried deep, and avoid the straight rim.
        Returns the flow and a mask of the channels.
        """
        size, surface = self.world.settings.tile_size, self.surface
        old_course = self.was.area > self.world.river_area
        rim = blur(self.held, 0.08 / self.grid.cell) * ~old_course
        cost = surface + self.steer + size * (0.1 * rim - _OLD_COURSE_DEPTH * old_course)
        cost = np.where(fixed & ~exits, cost.max() + 1, cost).astype(np.float32)
        flow = self.flow(cost, exits)
        channel = (flow.accumulate(sources) > 0) & ~fixed & ~exits
        bed = np.maximum(flow.lowest_upstream(surface, channel), flow.at_outlet(surface))
        if (depth := np.maximum(surface - bed, 0) * channel).max() > _SAME_LEVEL:
            floor = np.where(depth > 0, -bed, np.float32(-np.inf))
            valley = np.maximum(self.heights + _banks(depth, floor, _BANK_SLOPE, self.world), 0)
            dry = ~grow(np.isfinite(self.level)) | channel
            self.heights = self.heights - np.maximum(blur(valley, 1.5), depth) * self.inward * dry
        return flow, channel


def _routed(patch: _WetPatch, fixed: Array, inflow: Array, outflow: Array) -> Flow:
    """Return the patch's flow. Small streams may leave anywhere, but rivers only at an exit.

    An exit is an open end, a place where a river left before, or a shared lake that is low enough.
    """
    lakes, entering = fixed & np.isfinite(patch.level), inflow > patch.world.river_area
    below_lakes = patch.old_surface <= patch.level[lakes].min(initial=np.inf) + _SAME_LEVEL
    exits = patch.open_ends | (outflow > patch.world.river_area) & ~lakes
    receiver, rivers = np.arange(fixed.size), np.zeros_like(fixed)
    for sources, more in ((entering & below_lakes, rivers), (entering & ~below_lakes, lakes)):
        if sources.any() and (ends := exits | more | rivers).any():
            flow, channel = patch.lead_rivers(sources, ends, fixed)
            receiver, rivers = np.where(channel.ravel(), flow.receiver, receiver), rivers | channel
    ends = fixed | patch.open_ends
    surface = np.where(patch.held, patch.old_surface, patch.surface)
    # A river that rises in the patch must meet the old bed at the rim, and not miss it narrowly.
    beds = exits & patch.held & (patch.was.river_depth > 0)
    barred = grow(beds, round(0.2 / patch.grid.cell) if beds.any() else 0) & patch.held & ~exits
    barred &= ~edge_mask(barred.shape) & ~lakes
    surface = np.where(barred, surface.max(), surface + patch.steer)
    rest = patch.flow(surface, ends & ~barred | rivers)
    return Flow.along(np.where((rivers | barred).ravel(), receiver, rest.receiver), ends)


def _blind(patch: _WetPatch, flow: Flow, inflow: Array) -> Array:
    """Return a mask of the cells whose water rises in the patch and meets no water at its rim."""
    mouths = patch.open_ends | np.isfinite(patch.level) | grow(patch.held & (patch.was.depth > 0))
    fed = flow.accumulate((inflow > patch.world.river_area) | patch.painted_water) > 0
    return ~flow.at_outlet(mouths | fed)


def reroute_rivers(
    world: World,
    domain: CarveDomain,
    basins: Array,
    heights: Array,
    old: Array,
    was: Water,
    held: Array,
) -> tuple[Array, Water, bool]:
    """Lay rivers and lakes on a patch's new heights, joined to those of the `held` ground.

    Returns (heights, water, whether a river now leaves the patch by another way than it did). All
    arrays are on a carving grid. `old` and `was` are the previous ground and its water.
    """
    nowhere = np.full_like(heights, -np.inf)
    is_free = ~held & (may_carve(world, domain.grid) > 0) & (was.lake_depth == 0)
    filled = with_beds_filled(world, heights, was.river_depth)
    filled = np.where(is_free & (old + was.river_depth > world.sea), filled, heights)
    patch = _WetPatch(world, domain, was, old + was.depth, held, filled, nowhere)
    patch.keep_shared_lakes()
    fixed = held | np.isfinite(patch.level)
    patch.fill_basins(basins, fixed)
    inflow = _passed_on(was.area, patch.old_surface, fixed, ~fixed, leaving=False)
    outflow = _passed_on(was.area, patch.old_surface, ~fixed, fixed, leaving=True)
    flow = symmetric_flow(_routed(patch, fixed, inflow, outflow), domain.flips)
    for flip in domain.flips:  # a valley that was cut for a river is cut for its image too
        patch.heights = np.minimum(patch.heights, flipped(patch.heights, flip))

    lake = np.isfinite(patch.level)
    dry_domain = replace(domain.without_pools(), fill_weight=domain.fill_weight * ~(fixed | lake))
    surface = np.where(held, patch.old_surface, patch.surface)
    at_edge = patch.open_ends & ~lake & (patch.heights > world.sea) & ~domain.trunk
    no_basins = np.zeros_like(lake)
    blind = _blind(patch, flow, inflow)
    drained, water = finish(
        run_water(world, flow, surface, dry_domain, no_basins, inflow, at_edge, blind)
    )
    river_level = drained + water.river_depth
    # Do not lower old banks again, or they would sink a little with every patch.
    banks = grow(was.river > 0) & (water.area <= world.river_area) & (water.river_depth == 0)
    drained = np.where(banks, np.maximum(drained, surface), drained)
    low, high = bounds(world, domain.grid)
    drained = np.where(lake | held | (patch.carved == 0), patch.heights, drained)
    new = np.clip(drained, np.minimum(low, heights), np.maximum(high, heights)).astype(np.float32)

    leaving = water.area * held * ~lake * ~patch.open_ends
    rerouted = any(
        ((one > 1.5 * world.river_area) & (grow(other, 4) < world.river_area / 2)).any()
        for one, other in (
            (outflow * held * ~lake * ~patch.open_ends, leaving),
            (leaving, was.area),
        )
    )
    river = np.maximum(water.river * ~lake, was.river * grow(held, 2))
    river_depth = np.maximum(river_level - new, 0) * (water.river_depth > 0) * ~lake
    area = np.where(blind, np.minimum(water.area, np.float32(0.99 * world.river_area)), water.area)
    # The ring cannot be cut, so a river crosses it as a film where it misses the old bed narrowly.
    arriving, bed = (river_depth > 0) & ~held, (was.river_depth > 0) & held
    gap = held & grow(arriving) & grow(bed) & (was.depth == 0) & ~grow(arriving & grow(bed), 2)
    film = gap * np.float32(FILM * world.settings.landscape_scale)
    return (
        new,
        Water(
            np.where(fixed, was.area, area),
            np.where(held, was.river, river),
            np.where(held, was.lake_depth, np.maximum(patch.level - new, 0)).astype(np.float32),
            np.where(held, was.river_depth + film, river_depth),
        ),
        rerouted,
    )
