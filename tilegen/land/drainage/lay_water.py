"""Laying rivers and lakes on any ground: freshly carved, repainted, sculpted or built on.

Water is routed over the ground and over whatever old water still fits it. Old water stays as it is
wherever it is still fed. A river that finds another way gets a new bed, and its old one dries up.
A hollow becomes a lake if it is meant to, or if a river that runs through it cannot be let out.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...laws.contract import CARVING
from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.filters import blur, edge_mask, grow, reached
from ...numerics.mirror import copied, flipped
from ...numerics.noise import noise
from ...steps import Progress, Steps
from ..landscape import Water
from .flow import Flow, make_flow_symmetric, mark_hollows, route_water, silt_up
from .lakes import SAME_HEIGHT_METRES, cut_outlet, limit_lakes
from .mouths import open_mouths
from .ponds import dig_ponds
from .river_beds import cut_river_beds
from .river_courses import find_dried_rivers, find_rivers, mend_rivers
from .runoff import find_closed_ponds, find_streams, spare_banks
from .shores import close_banks, mend_shores, raise_lips, spare_shores, trim_rivers
from .silt import find_least_rise
from .water_site import WaterSite

_TILT_SHARE, _TILT_BLUR_TILES, _TILT_NOISE_METRES, _TILT_WAVELENGTH_TILES = 0.02, 0.4, 0.5, 0.7
_LEAST_RAIN_SHARE = 0.04  # that dunes, craters and uncarved ground get, so that all areas grow
_OLD_COURSE_METRES = 0.3  # that a river would rather climb than leave its old course
_DEEPEST_BED_TILES = 0.03  # to which a river cuts through a sill of new ground, rather than back up
_POND_METRES = 0.4  # the least depth of a lake that a river backs up into
_CLIMB_METRES = 1.5  # by which a river may be led up again, since its banks can be raised
_KEPT_DEPTH_SHARE = 0.5  # of its depth, that an old lake's bed must keep to be one still
_SILT_FADE_TILES = 0.05
_MOST_ROUNDS, _MOST_OUTLETS = 5, 6  # of routing, and of lakes that get a way out in each


def route_with_tilt(site: WaterSite, heights: Array, outlets: Array) -> Flow:
    """Route water downhill. Flat ground gets a faint tilt, or rivers would zigzag across it."""
    grid, seed = site.grid, site.world.settings.seed
    if site.carvable.min() < 1:
        unevenness = _TILT_NOISE_METRES * noise(grid, _TILT_WAVELENGTH_TILES, seed)
        tilt = blur(heights, _TILT_BLUR_TILES / grid.cell) - heights + unevenness
        heights = heights + _TILT_SHARE * (1 - site.carvable) * tilt
    return make_flow_symmetric(route_water(heights, outlets, grid, seed), site.domain.flips)


@dataclass(frozen=True)
class Routing:
    """One try at routing the water, and all that follows from it."""

    site: WaterSite
    ground: Array
    kept: Array  # a mask of the old water that the ground still holds
    closed: Array  # the height of each lake that has no outlet; -inf elsewhere
    avoids_frozen: bool = False
    given_flow: Flow | None = None
    """The way that rivers must take, through any sill, since it was settled elsewhere."""
    leaves_trenches: bool = False
    """Whether rivers are free to leave the valleys that were painted for them."""

    @cached_property
    def surface(self) -> Array:
        return np.maximum(np.where(self.kept, self.site.old_surface, self.ground), self.closed)

    @cached_property
    def sill(self) -> Array:
        """The least height at which water can pass: over ground that may not be cut, as a film."""
        is_dry = ~self.kept & np.isinf(self.closed) & ~self.outlets
        return np.maximum(
            self.surface, np.where(is_dry, self.site.low + 2 * self.site.film, -np.inf)
        )

    @cached_property
    def outlets(self) -> Array:
        site = self.site
        ends = site.edge | site.sinks | edge_mask(self.ground.shape) | np.isfinite(self.closed)
        return ends | (self.surface <= site.world.sea)

    @cached_property
    def _beds(self) -> Array:
        scale = self.site.world.settings.landscape_scale
        return self.sill - np.float32(_OLD_COURSE_METRES * scale) * (self.site.old.river_depth > 0)

    @cached_property
    def flow(self) -> Flow:
        """The way that rivers take: around dry types, and along those that are drawn or painted."""
        if self.given_flow:
            return self.given_flow
        site, heights = self.site, self.site.domain.add_detour(self._beds)
        if self.leaves_trenches:
            heights = np.maximum(heights, self._beds)
        if np.any(site.drawn):  # it may run through a town, and takes its tributaries along
            heights = np.where(site.drawn, np.minimum(heights, self._beds), heights)
        if self.avoids_frozen:
            barred = site.frozen & ~site.was_wet & ~site.sinks
            heights = heights + np.ptp(heights) * barred
        return route_with_tilt(site, heights, self.outlets)

    @cached_property
    def _is_led(self) -> bool:
        site = self.site
        is_steered = site.domain.steering.detour.any() or site.carvable.min() < 1
        return self.avoids_frozen or bool(is_steered)

    @cached_property
    def downhill(self) -> Flow:
        """Lakes and silt must lie as gravity leaves them, whichever way the rivers are led."""
        site = self.site
        if not self._is_led:
            return self.flow
        flow = route_water(self._beds, self.outlets, site.grid, site.world.settings.seed)
        return make_flow_symmetric(flow, site.domain.flips)

    @cached_property
    def spill(self) -> Array:
        return self.downhill.find_highest_downstream(self.sill)

    @cached_property
    def is_hollow(self) -> Array:
        return self.spill > self.sill

    @cached_property
    def silt_weight(self) -> Array:
        return self.site.domain.silt_weight * (self.site.carved & ~self.kept)

    @cached_property
    def _rivers(self) -> tuple[Array, Array]:
        site = self.site
        rain = np.maximum(site.domain.silt_weight, _LEAST_RAIN_SHARE) * site.grid.cell**2
        area = self.flow.accumulate(rain + site.inflow)
        return find_rivers(site, self.flow, area, self.kept, self.outlets | self._is_meant_lake)

    @cached_property
    def is_stream(self) -> Array:
        """A mask of the lines on which only the water of Erode runs."""
        if not np.any(self.site.runoff):
            return np.zeros_like(self.kept)
        in_lake = self._is_meant_lake | self.kept & (self.site.old.lake_depth > 0)
        flow = self.flow.end_at(in_lake)  # a shower gives no lake a new way out
        streams = find_streams(self.site, flow, self.area, self.surface, self.spill)
        return streams & ~self._rivers[1]

    @property
    def area(self) -> Array:
        return self._rivers[0]

    @cached_property
    def is_river(self) -> Array:
        return self._rivers[1] | self.is_stream

    def _fill(self, wanted: Array) -> Array:
        """Return a mask of the hollows that have a wanted cell."""
        return mark_hollows(self.spill, self.is_hollow, wanted)

    @cached_property
    def _is_meant_lake(self) -> Array:
        site, depth = self.site, self.site.old.lake_depth
        wanted = site.basins | (self.spill - self.sill > site.domain.steering.pool_depth)
        is_still_low = self.ground < site.old_surface - _KEPT_DEPTH_SHARE * depth
        return self._fill(wanted & site.carved | (depth > 0) & ~self.kept & is_still_low)

    @cached_property
    def lakes(self) -> Array:
        """The height at which each new lake would spill; -inf elsewhere."""
        site, settings = self.site, self.site.world.settings
        is_lake = self._is_meant_lake
        if self.given_flow:
            return np.where(is_lake, self.spill, np.float32(-np.inf))
        silted = self.sill + self.silt_weight * (np.minimum(self.spill, site.high) - self.sill)
        pond = np.float32(_POND_METRES * settings.landscape_scale)
        # An old river may leave its hollow far from what blocks it, even by the way that it came.
        is_blocked = self._fill(grow(site.stale)) & (site.old.river_depth > 0) & ~site.frozen
        is_new = self.is_river & (~self.kept | grow(site.stale) | is_blocked) & ~is_lake
        if (backed_up := is_new & (self.spill > silted + pond)).any():
            cut = self.sill - np.float32(
                _DEEPEST_BED_TILES * settings.tile_size * site.carved.any()
            )
            cut = np.where(self.kept, self.sill, np.maximum(cut, site.low + 2 * site.film))
            is_dammed = (
                self.flow.find_highest_downstream(np.minimum(cut, self.sill)) > silted + pond
            )
            is_lake = is_lake | self._fill(backed_up & is_dammed)
        if self.kept.any():  # no bed can be cut through old water, so none may begin below it
            beyond = self.flow.find_highest_downstream(np.where(self.kept, self.sill, -np.inf))
            is_lake = is_lake | self._fill(is_new & ~self.kept & (beyond > silted + pond))
        return np.where(is_lake, self.spill, np.float32(-np.inf))

    def route(self) -> Steps[None]:
        """Work out the flows and lakes ahead of use, so that Esc is heard.

        Side by side, the two flows would leave another thread holding 60 MB on the island.
        """
        for name in ("flow", "spill", "lakes"):
            yield Progress(CARVING, 0.93)
            getattr(self, name)

    def _is_led_uphill(self) -> bool:
        """Return whether a river is led over what it cannot cut, though it has a lower way out.

        That is its old bed, once it has left it, or ground that hands have raised.
        """
        site, scale = self.site, self.site.world.settings.landscape_scale
        if site.carved.any() or not self.kept.any():
            return False
        is_dam = (site.low == site.heights) & ~(self.kept | self.outlets | site.frozen)
        beds, dams = (
            self.flow.find_highest_downstream(np.where(each, self.sill, -np.inf)) - self.spill
            for each in (self.kept, is_dam)
        )
        is_led = ~self.kept & (beds > _CLIMB_METRES * scale) | (dams > _POND_METRES * scale)
        return bool((self.is_river & is_led).any())

    def mend(self, may_cut: bool) -> "Routing":
        """Return the next round, or this one if its water may stay as it is."""
        site, ground, closed = self.site, self.ground, self.closed
        if not self.leaves_trenches and self._is_led_uphill():
            return replace(self, leaves_trenches=True)
        strays = self.is_river & site.frozen & ~site.was_wet & ~self.outlets
        avoids_frozen = self.avoids_frozen or bool(strays.any())
        limited = limit_lakes(site, ground, self.lakes, self.is_river)
        too_high = limited < self.lakes
        for count, top in enumerate(np.unique(limited[too_high])):
            hollow = too_high & (limited == top)
            lake, cut = hollow & (ground < top), None
            if may_cut and count < _MOST_OUTLETS and (self._rivers[1] & hollow).any():
                source = lake | hollow & (ground == ground[hollow].min())
                surface = np.minimum(self.surface, np.where(ground < self.ground, ground, np.inf))
                cut = cut_outlet(site, surface, source, float(top), self.outlets)
            if cut is None:
                closed = np.where(lake, top, closed)
            else:
                ground = np.where(cut > 0, np.minimum(ground, self.surface - cut), ground)
        for flip in site.domain.flips if ground is not self.ground else ():
            ground = np.minimum(ground, flipped(ground, flip))
        # An old lake that had no outlet gets none while nothing changes it.
        is_old = self.kept & (site.old.lake_depth > 0) & np.isinf(self.lakes) & ~site.frozen
        is_closed = is_old & (self.spill > self.sill + _POND_METRES)
        if (is_closed & self.is_river).any():
            closed = np.where(is_closed, site.old_surface, closed)
        if ground is self.ground and closed is self.closed and avoids_frozen == self.avoids_frozen:
            return self
        kept = self.kept & (ground == self.ground) & ((closed == self.closed) | is_closed)
        kept |= self.kept & site.frozen
        return replace(self, ground=ground, kept=kept, closed=closed, avoids_frozen=avoids_frozen)


def _silt_hollows(laid: Routing, surface: Array, dry: Array) -> Array:
    site, domain, weight = laid.site, laid.site.domain, laid.silt_weight * dry
    if not weight.any():
        return surface
    rise = find_least_rise(laid.downhill, domain, laid.area) * (dry & site.carved)
    dams = np.where(dry & site.carved, domain.fill_weight, 1)
    silt = silt_up(laid.downhill, surface, rise, dams, weight) - surface
    # Silt thins out towards flat tiles and old ground, which it would otherwise wall in.
    silt *= smoothstep(0, 1, site.carvable)
    if not site.carved.all():
        silt *= smoothstep(0.5, 1, blur(site.carved, _SILT_FADE_TILES / site.grid.cell))
    return np.minimum(surface + silt, np.maximum(site.high, surface))


def _cut_courses(laid: Routing) -> Steps[tuple[Array, Water]]:
    """Silt up hollows and cut the new beds, and join all that to the old water."""
    site, ground, old = laid.site, laid.ground, laid.site.old
    lakes = np.maximum(limit_lakes(site, ground, laid.lakes, laid.is_river), laid.closed)
    is_lake = (lakes > ground) & ~site.frozen
    was_lake = old.lake_depth > 0
    # A weir is left dry if its lake has fallen.
    is_weir = laid.kept & was_lake & ~site.frozen & reached(grow(site.stale), was_lake)
    kept = laid.kept & ~(is_weir & (grow(lakes, 2) < site.old_surface - SAME_HEIGHT_METRES))
    is_lake &= ~kept | (lakes > site.old_surface + SAME_HEIGHT_METRES)
    kept &= ~is_lake
    kept &= ~find_dried_rivers(site, kept, laid.is_river, laid.area, is_lake)
    surface = np.where(is_lake, lakes, np.where(kept, site.old_surface, ground))
    at_sea = surface <= site.world.sea
    fixed = is_lake | kept | at_sea | site.sinks | site.frozen
    surface = _silt_hollows(laid, surface, ~fixed & ~laid.outlets)
    yield Progress(CARVING, 0.97)
    is_new = laid.is_river & ~fixed
    is_line = laid.is_river & (grow(is_new, 3) | is_lake | at_sea & ~np.asarray(site.drawn))
    bed, cover, depth = cut_river_beds(site, laid.flow, laid.area, is_line, surface, fixed)
    bed = spare_banks(site, laid.is_stream, surface, bed, depth)
    bed = np.where(depth > 0, bed, spare_shores(ground, bed, surface, is_lake | kept))
    bed, depth = raise_lips(site, ground, bed, depth)
    # New beds go on through the shallows, so that no bar lies across a mouth.
    shallows = (is_lake | kept | at_sea) & ~site.frozen & grow(is_new, round(0.2 / site.grid.cell))
    heights = np.where(fixed, np.where(shallows, np.minimum(bed, ground), ground), bed)
    heights = clamped(heights, site.low, site.high).astype(np.float32)
    under = np.maximum(surface - heights, 0)
    same = kept & (heights == site.old_surface - old.depth)
    under = np.where(same, old.depth, under)
    gone = grow(site.was_wet & ~kept, 2) & ~grow(kept & ~was_lake) | is_lake
    water = Water(
        laid.area,
        np.maximum(cover, old.river * ~gone),
        under * (is_lake | kept & was_lake),
        np.where(kept & ~was_lake, under, depth),
    )
    water = Water(*(grid.astype(np.float32, copy=grid is laid.area) for grid in water))
    for before, grid in zip(old, water, strict=True):
        np.copyto(grid, before, where=site.frozen)
    return heights, water


def fill_courses(laid: Routing) -> Steps[tuple[Array, Water]]:
    """Return the heights with beds and silt, and the water that runs this way."""
    heights, water = yield from _cut_courses(laid)
    yield Progress(CARVING, 0.99)
    if laid.given_flow:
        return heights, water
    site, is_river = laid.site, laid.is_river
    del laid  # its flows and grids would be the most of the memory in use
    if flips := site.domain.flips:  # a river that crosses an axis will meet its own image there
        heights, water = copied(heights, flips), Water(*(copied(grid, flips) for grid in water))
    water = trim_rivers(site, heights, water, is_river)
    water = mend_rivers(site, heights, water, is_river)
    water = mend_shores(site, heights, water)
    return close_banks(site, heights, water), water


def route_site(site: WaterSite) -> Steps[Routing]:
    """Return the way that the site's water takes, once its lakes stand no higher than they may."""
    site, at_edge = dig_ponds(open_mouths(site))
    laid = Routing(site, site.heights, site.fitting, at_edge)
    if np.any(site.runoff) and np.isfinite(ponds := find_closed_ponds(site, laid.spill)).any():
        laid = Routing(site, site.heights, site.fitting, np.maximum(at_edge, ponds))
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        yield from laid.route()
        if (mended := laid.mend(may_cut=rounds_left > 1)) is laid:
            break
        laid = mended
    yield Progress(CARVING, 0.95)
    return laid


def lay_water(site: WaterSite) -> Steps[tuple[Array, Water]]:
    """Return the site's heights with beds and silt, and their water."""
    return (yield from fill_courses((yield from route_site(site))))
