"""Making the water of standing land follow ground that has changed.

It is laid again over a window of tiles, whose rim keeps its water. If anything changes near that
rim, the window was too small, and grows.
"""

from collections.abc import Callable, Set
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.symmetry import flips, own_flips
from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, marked_cells
from ...numerics.filters import edge_mask, find_lowest_beside, grow, index_near, reached
from ...steps import Steps
from ..blend.blended_maps import BlendedMaps, crop_weights
from ..blend.bounds import find_carvable
from ..blend.kernel import spread_tiles
from ..blend.river_valleys import sample_valleys
from ..drainage.domain import CarveDomain
from ..drainage.envelope import find_fill_weight, mark_river_floors
from ..drainage.lay_water import lay_water
from ..drainage.river_beds import fill_river_beds
from ..drainage.steering import make_steering, make_trenches
from ..drainage.water_site import WaterSite, find_room, mark_drawn_rivers
from ..landscape import Land, Water

_RELIEF_SHARE = 0.8  # of the dispersion, which is about what carving makes of it
_QUIET_TILES = 0.45  # inside a window's rim, in which nothing may change
_SAME_METRES, _TRACE_METRES = 2e-3, np.float32(1e-3)
_MOVED_METRES = 0.1  # from which carved ground gets its water anew
_BREACH_METRES = 0.3  # by which a bank must sink below the water to let it out
_DEEPEST_CUT_TILES, _HIGHEST_BANK_METRES = 0.2, 1.0  # in finished ground
_MOUTH_TILES, _BACKWATER_METRES = 4, 0.5


@dataclass(frozen=True)
class Upset:
    """Land whose ground has changed under its water, as grids over a rectangle."""

    old: Land  # the ground and the water that fitted each other
    heights: Array
    stale: Array  # a mask of where the old water no longer fits
    firm: Array  # a mask of the ground that may not be cut
    frozen: Array  # a mask of where the water may not change either
    sinks: Array  # a mask of what takes all water: missing tiles, and drawn rivers that are let be
    carved: Array | None = None
    """A mask of the ground that is newly made from the maps. None if it is finished ground."""
    basins: Array | bool = False  # a mask of where the maps ask for lakes
    drawn: Array | bool = False  # a mask of the old water that is a drawn river's
    mouths: Array | bool = False  # a mask of where those end on dry land
    runoff: Array | float = 0.0  # metres of water that Erode has left
    works: Array | bool = False  # a mask of the roads and pads
    detour: Array | float = 0.0  # metres that rivers would rather climb than cross a vertex
    towers: Array | bool = False  # a mask of where `heights` are raised, only to keep water off

    @property
    def water(self) -> Water:
        assert self.old.water
        return self.old.water

    def keep_water(self) -> Land:
        """Return the new ground with the old water, whose surface stays where it is."""
        water = self.water.keep_surface(self.heights - self.old.heights)
        return replace(self.old, heights=self.heights, water=water)


def mark_moved(world: World, old: Array, new: Array) -> Array:
    """Return a mask of where carved ground has moved enough for its water to be laid again."""
    return grow(np.abs(new - old) > _MOVED_METRES * world.settings.landscape_scale)


def mark_upset(world: World, old: Land, heights: Array, is_held: Array) -> Array:
    """Return a mask of the water that finished ground blocks or lets out.

    Ground that only makes it deeper or shallower upsets nothing, nor does any that `is_held`.
    """
    assert old.water
    depth, scale = old.water.depth, world.settings.landscape_scale
    is_wet, rise = depth > 0, heights - old.heights
    is_channel = (depth > 0.5 * grow(depth)) & (old.heights + depth > world.sea)
    blocked = is_wet & is_channel & (rise > np.maximum(depth - 0.1 * scale, 0.5 * depth))
    if (is_raised := (old.heights <= world.sea) & (heights > world.sea + 0.1 * scale)).any():
        blocked |= is_wet & grow(is_raised & ~is_wet)  # the sea in which a river ended
    sunk = (rise < -_BREACH_METRES * scale) & ~is_held
    is_inland = is_wet & (old.heights + depth > world.sea + 0.1 * scale)
    lowest_beside = find_lowest_beside(old.heights + depth, is_inland)
    leaks = sunk & ~is_wet & (heights < lowest_beside - _BREACH_METRES * scale) & grow(is_inland)
    hanging = reached(grow(leaks), sunk & (old.water.river_depth > 0))
    return blocked & ~is_held | grow(leaks) & (is_wet | leaks) | hanging


def mark_flat_rivers(water: Water) -> Array:
    """Return a mask of the rivers that are only a colour on the ground, and have no depth."""
    return (water.river > 0.3) & ~grow(water.depth > 0, 4)


def _measure_inflow(old: Water, surface: Array, source: Array) -> Array:
    """Return the area that each other cell used to get directly from the `source` cells.

    No flow is stored, so it is recovered from the old areas: a cell's receiver is its neighbour
    with the least area that is not less than its own.
    """
    area, surface = (np.pad(each, 1, constant_values=-np.inf) for each in (old.area, surface))
    rows, columns = (each + 1 for each in marked_cells(source & grow(~source)))
    near = index_near(rows, columns)
    given, height = area[rows, columns, None], surface[rows, columns, None]
    may_receive = (area[near] > given) | ((area[near] == given) & (surface[near] < height))
    best = np.arange(len(rows)), np.where(may_receive, area[near], np.inf).argmin(axis=1)
    received = np.zeros(area.shape, np.float32)
    np.add.at(received, (near[0][best], near[1][best]), given[:, 0] * may_receive[best])
    return received[1:-1, 1:-1] * ~source


def _describe_ground(world: World, land: Land) -> CarveDomain:
    """Return what the maps say about standing ground. That is far cheaper than carving's own."""
    grid, zeros = land.rect.grid, np.zeros_like(land.heights)
    maps = BlendedMaps(land.heights, zeros, zeros, crop_weights(land.weights))
    relief = _RELIEF_SHARE * spread_tiles(np.add(*world.spread), grid) * find_carvable(world, grid)
    valleys = sample_valleys(world, grid)
    floors = mark_river_floors(world, grid, valleys) if valleys else zeros > 0
    steering = make_steering(world, grid, maps, zeros, zeros, relief, floors, zeros)
    return CarveDomain(grid, zeros, relief, floors, find_fill_weight(world, maps), steering)


def _remove_drawn_trenches(world: World, domain: CarveDomain) -> CarveDomain:
    """Return the domain for drawn rivers that have their channels, and may leave them if shut."""
    if not (valleys := sample_valleys(world, domain.grid)):
        return domain
    detour = domain.steering.detour + make_trenches(world, domain.grid) * ~valleys.is_painted
    return replace(domain, steering=domain.steering._replace(detour=detour))


def mark_rim(world: World, rect: TileRect) -> Array:
    """Return a mask of the vertices along those sides of a rectangle that are not the map's."""
    wider = rect.widened(1, world)
    return rect.touched_by(set(wider.keys) - set(rect.keys))


def _make_site(world: World, upset: Upset) -> WaterSite:
    rect, old, heights, settings = upset.old.rect, upset.water, upset.heights, world.settings
    # A river that is only a colour on the ground is one too, and keeps its course.
    old = replace(old, river_depth=old.river_depth + _TRACE_METRES * mark_flat_rivers(old))
    rim, domain = mark_rim(world, rect), _describe_ground(world, upset.old)
    frozen, old_surface = upset.frozen | rim | upset.sinks, upset.old.heights + old.depth
    is_firm, sinks, stale = upset.firm | frozen, upset.sinks | rim, upset.stale & ~frozen
    if upset.carved is None:
        carved = np.zeros_like(frozen)
        low = heights - np.float32(_DEEPEST_CUT_TILES * settings.tile_size)
        high = heights + np.float32(_HIGHEST_BANK_METRES * settings.landscape_scale)
        domain = _remove_drawn_trenches(world, domain)
    else:
        carved, sinks = upset.carved & ~frozen, sinks | mark_drawn_rivers(world, domain)
        beds = old.river_depth * (stale & (old_surface > world.sea))
        may_fill = stale & ~is_firm & (old.lake_depth == 0) & (domain.max_relief > 0)
        heights = np.where(may_fill, fill_river_beds(world, heights, beds), heights)
        low, high = find_room(world, rect.grid, heights)
        is_bed = upset.basins | (old.lake_depth > 0) & ~stale
        domain = replace(domain, fill_weight=domain.fill_weight * np.logical_not(is_bed))
    grids = upset.heights, is_firm, stale, old.depth
    steering = domain.steering._replace(detour=domain.steering.detour + upset.detour)
    return WaterSite(
        world,
        replace(domain, steering=steering, flips=own_flips(world, rect, *grids)),
        heights,
        np.where(is_firm, heights, low),
        np.where(is_firm, heights, high),
        old,
        old_surface,
        stale,
        frozen,
        carved,
        np.broadcast_to(upset.basins, heights.shape),
        edge_mask(heights.shape) & ~rim,
        sinks,
        _measure_inflow(old, old_surface, rim | upset.sinks),
        upset.drawn & ~frozen,
        upset.mouths & ~frozen,
        runoff=upset.runoff,
        works=upset.works,
    )


def lay_window(world: World, upset: Upset) -> Steps[tuple[Land, Array]]:
    """Return the land with its water laid again, and a mask of where either has changed."""
    site, old = _make_site(world, upset), upset.water
    heights, water = yield from lay_water(site)
    is_trace = (site.old.river_depth != old.river_depth) & (heights == upset.heights)
    water = replace(water, river_depth=water.river_depth * ~(is_trace & (water.depth < site.film)))
    land = replace(upset.old, heights=heights, water=water).make_symmetric(site.domain.flips)
    assert land.water
    is_cut = np.abs(land.heights - upset.heights) > _SAME_METRES
    heights = np.where(is_cut, land.heights, upset.heights)
    under = np.maximum(site.old_surface - heights, 0) * (old.depth > 0)
    changed = is_cut | (np.abs(land.water.depth - under) > _SAME_METRES) & ~site.frozen
    changed |= (land.water.lake_depth > 0) != ((old.lake_depth > 0) & (under > 0))
    return replace(land, heights=heights), changed & ~site.frozen


def _grow_window(world: World, rect: TileRect, changed: Array) -> TileRect:
    """Return the rectangle, widened on each side that a change comes near."""
    quiet, step = max(round(_QUIET_TILES * rect.resolution), 2), max(rect.columns, rect.rows) // 2
    west, east, north, south = (
        max(step, 2) * bool(side.any())
        for side in (changed[:, :quiet], changed[:, -quiet:], changed[:quiet], changed[-quiet:])
    )
    ends = (
        (rect.x - west, rect.y - north),
        (rect.x + rect.columns - 1 + east, rect.y + rect.rows - 1 + south),
    )
    return TileRect.enclosing(ends, rect.resolution).shared_with(TileRect.of(world))


def _mark_backwater(world: World, upset: Upset) -> Array:
    """Return a mask of the rivers that lie about level with a dam.

    Water would run back along one to a window's rim, and seem to have found a way out.
    """
    surface, is_river = upset.old.heights + upset.water.depth, upset.water.river_depth > 0
    is_dam = upset.stale & is_river & (upset.heights > surface)
    if upset.carved is not None or not is_dam.any():
        return upset.stale
    most = surface[is_dam].max() + _BACKWATER_METRES * world.settings.landscape_scale
    is_level = is_river & (surface >= surface[is_dam].min()) & (surface < most)
    return upset.stale | reached(is_dam, is_level)


def _surround_mouths(world: World, rect: TileRect, mouths: Array | bool) -> TileRect:
    """Return the rectangle with room around its dry mouths, whose way out may be a long one."""
    keys = [key for key in rect.keys if np.broadcast_to(mouths, rect.shape)[rect.window(key)].any()]
    if not keys:
        return rect
    room = TileRect.enclosing(keys, rect.resolution).widened(_MOUTH_TILES, world)
    return TileRect.enclosing([*rect.keys, *room.keys], rect.resolution)


def follow_ground(
    world: World,
    keys: Set[TileKey],
    read: Callable[[TileRect], Upset],
    widen: Callable[[TileRect], TileRect] = lambda rect: rect,
) -> Steps[tuple[Upset, Land, set[TileKey]]]:
    """Lay the water again around these tiles, as far as it changes.

    Return the last window as it was `read`, its land with the new water, and the tiles on which
    ground or water now differ from it. `widen` may ask for more than a window.
    """
    rect = TileRect.enclosing(keys, world.settings.resolution).widened(1, world)
    rect = TileRect.of(world) if flips(world) else rect
    while True:
        upset = read(rect := widen(rect))
        if not (upset.stale | upset.mouths).any():
            return upset, upset.keep_water(), set()
        if (wider := _surround_mouths(world, rect, upset.mouths)) != rect:
            rect = wider
            continue
        land, changed = yield from lay_window(world, upset)
        if (wider := _grow_window(world, rect, changed | _mark_backwater(world, upset))) == rect:
            break
        rect = wider
    touched = {key for key in rect.keys if changed[rect.window(key)].any()}
    if upset.carved is not None:
        touched |= {
            key for key in rect.keys if (upset.stale & ~upset.frozen)[rect.window(key)].any()
        }
    return upset, land.overlay(upset.keep_water(), rect.cover(set(rect.keys) - touched)), touched


def rewater_land(world: World, old: Land, new: Land, stale: Array, frozen: Array) -> Steps[Land]:
    """Return newly made ground over a whole rectangle with the `old` land's water, laid again."""
    stale = (stale | mark_moved(world, old.heights, new.heights)) & ~frozen
    old, no_sinks = replace(old, weights=new.weights), np.zeros_like(stale)
    upset = Upset(old, new.heights, stale, firm=frozen, frozen=frozen, sinks=no_sinks, carved=stale)
    return (yield from lay_window(world, upset))[0]
