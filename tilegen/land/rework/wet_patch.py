"""The earthworks that water needs in a reshaped patch: dams for lakes, and valleys for rivers.

`reroute.py` says which are needed. Heights are in metres, but a constant's may be in tile sides.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.filters import blur, cones, edge_mask, grow, reached
from ..blend.bounds import find_carvable
from ..drainage.domain import CarveDomain
from ..drainage.flow import Flow
from ..drainage.grids import MARGIN
from ..drainage.lay_water import route_with_tilt
from ..drainage.rivers_and_lakes import find_lake_depths
from ..landscape import Water

SAME_HEIGHT_METRES = 0.02  # within which two water surfaces count as one
_RIM_FADE = 0.4, 0.05  # shares of held vertices nearby, at which the ground is fixed and free
# Ground is beyond a lake's outlet if this share of the land within this distance lay below it.
_OUTFLOW_SHARE, _OUTFLOW_BLUR_TILES = 0.04, 0.2
_HIGHEST_DAM_TILES = 0.04  # that may hold a lake which has spread beyond its old shore
_VALLEY_SLOPE, _DAM_DRY_SLOPE, _DAM_WET_SLOPE = 0.45, 0.2, 1.2  # rise over run
_DAM_DEPTH_SHARE = 0.9  # of the lake's depth, that a dam's wet side may fill
_EARTHWORK_BLUR_CELLS = 1.5
_KEPT_DEPTH_SHARE = 0.8  # of its depth, that an old lake's bed must keep for the lake to stay
_OLD_COURSE_TILES = 0.1  # how deep a river would rather cut than leave its old course
_RIM_COST_TILES, _RIM_BLUR_TILES = 0.1, 0.08  # the same for running along the rim, and how near


def _build_banks(world: World, tops: Array, slope: float, height: Array) -> Array:
    """Return the surface of banks that fall away from some tops at this slope.

    `tops` is -inf elsewhere. Their `height` over the ground sets how far the banks must reach.
    """
    step = slope * world.settings.tile_size / world.settings.resolution
    rings = min(math.ceil(2 * float(height.max()) / step) + 1, world.settings.resolution // 2)
    return cones(tops, step, rings)


@dataclass
class WetPatch:
    """A patch's ground and lakes, which the methods change. All arrays lie on the domain's grid."""

    world: World
    domain: CarveDomain
    old_water: Water
    old_surface: Array  # the height of the old water, or of the old ground where that was dry
    held: Array
    heights: Array  # of the new ground, with the old rivers' beds filled in
    lake_height: Array  # of the lakes' surfaces; -inf where there is no lake

    @property
    def is_lake(self) -> Array:
        return np.isfinite(self.lake_height)

    @property
    def surface(self) -> Array:
        """The height of a lake, or else of the ground."""
        return np.maximum(self.heights, self.lake_height)

    @property
    def joined_surface(self) -> Array:
        """The new surface inside the patch, and the old one around it."""
        return np.where(self.held, self.old_surface, self.surface)

    @cached_property
    def carvable(self) -> Array:
        return find_carvable(self.world, self.domain.grid)

    @cached_property
    def freedom(self) -> Array:
        """How freely the ground may move: 0 on the rim and on tiles with no range, rising to 1."""
        return smoothstep(*_RIM_FADE, blur(self.held, 2)) * ~self.held * (self.carvable > 0)

    @cached_property
    def open_ends(self) -> Array:
        """A mask of where water may always leave: the sea, drawn rivers and the map's edge."""
        map_edge = edge_mask(self.held.shape, MARGIN + 1) & ~self.held
        return map_edge | (self.heights <= self.world.sea) | self.domain.drawn_rivers

    @cached_property
    def routing_bias(self) -> Array:
        """Metres to add for routing, so that streams keep to their old beds and off dry tiles."""
        return self.domain.add_detour(-self.old_water.river_depth * ~self.held)

    def route_water(self, surface: Array, outlets: Array) -> Flow:
        """Return the paths by which water would run over this surface to these outlets."""
        grid, seed = self.domain.grid, self.world.settings.seed
        return route_with_tilt(surface, outlets, self.carvable, grid, seed)

    def _measure_leaks(self, lake: Array, water_height: float) -> Array:
        """Return the metres by which each cell of a lake's shore is too low to hold its water."""
        return np.maximum(water_height - self.heights, 0) * (grow(lake) & ~lake)

    def _dam_lake(self, lake: Array, water_height: float) -> None:
        """Raise a dam wherever the lake's shore is lower than its water."""
        if (leaks := self._measure_leaks(lake, water_height)).max() <= SAME_HEIGHT_METRES:
            return
        crest = np.where(grow(leaks > 0), water_height, np.float32(-np.inf))
        depth = water_height - self.heights
        dam = np.maximum(_build_banks(self.world, crest, _DAM_DRY_SLOPE, leaks) - self.heights, 0)
        dam = np.minimum(np.maximum(blur(dam, _EARTHWORK_BLUR_CELLS), leaks), depth)
        # Its wet side is steeper, or it would fill the lake.
        wet_side = _build_banks(self.world, crest, _DAM_WET_SLOPE, leaks) - self.heights
        dam = np.where(lake, np.minimum(wet_side, _DAM_DEPTH_SHARE * depth), dam)
        self.heights = self.heights + np.maximum(dam, 0) * self.freedom

    def keep_shared_lakes(self) -> None:
        """Keep the lakes that reach beyond the patch at their old heights.

        They flood adjoining ground that has sunk, and get a dam where their shore is now too low.
        """
        was_lake, old_surface = self.old_water.lake_depth > 0, self.old_surface
        highest_dam = _HIGHEST_DAM_TILES * self.world.settings.tile_size
        for step in np.unique(np.round(old_surface[was_lake & self.held] / SAME_HEIGHT_METRES)):
            is_at_step = np.abs(old_surface - step * SAME_HEIGHT_METRES) < SAME_HEIGHT_METRES
            old_lake = was_lake & is_at_step
            water_height = old_surface[old_lake].max()
            # Land that lay below it before is beyond its outlet, and must not be flooded.
            was_lower = (old_surface < water_height) & ~old_lake
            beyond = blur(was_lower, _OUTFLOW_BLUR_TILES / self.domain.grid.cell) > _OUTFLOW_SHARE
            floodable = (self.heights < water_height) & (old_lake | ~(self.held | beyond))
            lake = reached(old_lake & self.held, floodable)
            if self._measure_leaks(lake, water_height).max() > highest_dam:
                lake &= old_lake  # a dam along the old shore looks better than one across the flood
            self.lake_height = np.where(lake, water_height, self.lake_height)
            self._dam_lake(lake, water_height)

    def fill_basins(self, basins: Array, fixed: Array) -> None:
        """Make a lake of each hollow that holds a painted basin or an old lake's bed.

        It fills up to where it spills. `fixed` marks the cells whose water is already settled.
        """
        # An old lake's basin may be too large to be seen from here. It stays while its bed does.
        old_depth = self.old_water.lake_depth * ~fixed
        is_still_low = self.heights < self.old_surface - _KEPT_DEPTH_SHARE * old_depth
        old_beds = (old_depth > old_depth.max() / 2) & is_still_low
        if (wanted := (basins | old_beds) & ~fixed).any() or self.domain.holds_pools.any():
            surface = self.joined_surface
            flow = self.route_water(surface, fixed | self.open_ends)
            depth = find_lake_depths(self.world, self.domain, flow, surface, wanted)
            self.lake_height = np.where(depth > 0, surface + depth, self.lake_height)

    def lead_rivers(self, sources: Array, exits: Array, fixed: Array) -> tuple[Flow, Array]:
        """Lead a river from each source to an exit, and cut a valley through what is in its way.

        Rivers keep their old courses unless those are buried deep. They avoid the straight rim, and
        never cross `fixed` cells. Return their flow, and a mask of their channels.
        """
        world, surface = self.world, self.surface
        old_course = self.old_water.area > world.river_area
        near_rim = blur(self.held, _RIM_BLUR_TILES / self.domain.grid.cell) * ~old_course
        penalty = _RIM_COST_TILES * near_rim - _OLD_COURSE_TILES * old_course
        cost = surface + self.routing_bias + world.settings.tile_size * penalty
        cost = np.where(fixed & ~exits, cost.max() + 1, cost).astype(np.float32)
        flow = self.route_water(cost, exits)
        channel = (flow.accumulate(sources) > 0) & ~fixed & ~exits
        bed = np.maximum(flow.find_lowest_upstream(surface, channel), flow.take_at_outlet(surface))
        if (depth := np.maximum(surface - bed, 0) * channel).max() > SAME_HEIGHT_METRES:
            # A valley is a bank turned upside down.
            inverted = np.where(depth > 0, -bed, np.float32(-np.inf))
            cut = np.maximum(self.heights + _build_banks(world, inverted, _VALLEY_SLOPE, depth), 0)
            cut = np.maximum(blur(cut, _EARTHWORK_BLUR_CELLS), depth)
            self.heights = self.heights - cut * self.freedom * (~grow(self.is_lake) | channel)
        return flow, channel
