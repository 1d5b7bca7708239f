"""The envelope: the range that drainage may carve, from valley floors to ridge tops.

It is the painted dispersion, smoothed so that rough country's spurs reach into its neighbours, and
narrowed where the painted slope uses it up or where a valley floor could not drain. It leaves the
basins, which are hollows in the tiles' levels, for lakes.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, in_bands, saturated, smoothstep, soft_max
from ...numerics.filters import bilinear, blur, edge_mask, grow
from ...numerics.sample_grid import SampleGrid
from ...numerics.splines import spline
from ...steps import finish
from ..blend.blended_maps import BlendedMaps
from ..blend.bounds import find_carvable
from ..blend.kernel import spread_tiles
from ..blend.river_valleys import Valleys, sample_valleys
from ..blend.stamping import find_stamp_hollows
from ..blend.uncarved import Sampler
from ..patterns import Noise
from .domain import CarveDomain, Steering
from .flow import Flow, fill_hollows, route_water
from .steering import make_steering

_DENSITY = 6.3  # of the envelope's grid
_FOOTHILLS_TILES = 0.33  # how far rough country's spurs reach into its neighbours
_JOINING_DRAINAGE, _WATER_JOINING_DRAINAGE = 0.5, 0.2  # from which a type takes them in full
_BITE_SHARE, _BITTEN_STEP = 0.4, (0.3, 1)  # of a painted step, and its height in dispersions below
_SLOPE_SHARES = (0.1, 0.35, 0.6, 0.95, 1.4)  # of the range, that the painted slope rises in a tile
_LEEWAYS = (1, 0.84, 0.62, 0.62, 1)  # the share of the range that each of those leaves for valleys
_REGION_TILES, _EXPLAINED_SHARES = 1.2, (0.5, 0.75)
_PATCHY_STEEPNESS = -0.1, 0.4  # the relief over a tile, with which such patches grow
_PATCHES, _PATCH_EDGES, _PATCH_SHARE = Noise(20, wavelength=4.3, octaves=2), (0.1, 1.2), 0.65
_STEEP_RANGE_TILES, _STEEP_LOSS_SHARE = (0.3, 0.7), 0.07
_FLOOR_RISE_SHARE, _DEEPENING_SHARE = 0.3, 0.7  # of the painted rise: floors climb, valleys deepen
_GORGE_SHARE = 0.6  # of the dispersion below. Rivers cut a gorge out of any shallower basin.
_OUTLET_CUT_SHARE, _OUTLET_VALLEY_SHARE = 0.4, 0.7  # of a lake's depth, and of a valley's
_HOLLOW_FADE = 0.6, 0.2  # the weight of types that keep their hollows, for no silt and for all
_HUMP_DEPTH_SHARE, _WATER_FLATTENING = 0.4, 0.9  # of painted water's dispersion below, and relief
_INLET_DEPTH_SHARE = 0.2  # of a valley's depth, by which it may reach below the sea
_LAKE_SURFACE_SHARE = 0.15  # of its dispersion below, by which a lake lies under its level
_LAKESIDE_WEIGHT, _LAKE_WEIGHTS = 0.06, (0.25, 0.7)  # of lakes nearby: on a shore, down to a bed
# Along drawn and painted rivers:
_FLOOR_SWELL, _FLOOR_SWELL_SHARE = Noise(81, wavelength=0.9, octaves=3, gain=0.4), 0.6
_FLOOR_TILES, _SIDE_TILES, _SIDE_SLOPE, _FOOT_SLOPE_SHARE = 0.05, 0.3, 1.1, 0.6
_LEAST_RELIEF_SHARE = 0.3  # of the max relief, which is left where a river runs on high ground
_FULL_PULL, _SHORE_FADE, _FULLY_CARVABLE = 0.3, (0.8, 0.4), 0.7  # weights at which valleys open


def _find_joining_share(world: World, grid: SampleGrid, maps: BlendedMaps) -> Array:
    """Return how fully neighbouring valleys and spurs continue into each point, from 0 to 1."""
    shares = [
        min(kind.drainage / (_WATER_JOINING_DRAINAGE if kind.is_water else _JOINING_DRAINAGE), 1)
        for kind in world.types
    ]
    return maps.mix(shares) * find_carvable(world, grid)


def find_fill_weight(world: World, maps: BlendedMaps) -> Array:
    """Return how fully hollows silt up: not at all among dunes or in a crater."""
    return smoothstep(*_HOLLOW_FADE, maps.mix([t.generator.keeps_hollows for t in world.types]))


def mark_river_floors(world: World, grid: SampleGrid, rivers: Valleys) -> Array:
    return rivers.from_bank < 0.3 * grid.cell * world.settings.tile_size


def _limit_deepening(depth: Array, level: Array) -> Array:
    """Limit the valleys' depth, so that it grows only with the level or slowly sideways."""
    growth_per_cell = depth / (2 * _DENSITY)
    for _ in range(round(2 * _DENSITY)):
        # The depth allowed by a neighbour is its own, plus most of the rise from it.
        allowed = _DEEPENING_SHARE * level - grow(_DEEPENING_SHARE * level - depth)
        depth = np.minimum(depth, np.maximum(allowed, -grow(-depth)) + growth_per_cell)
    return depth


def _keep_above_lakes(world: World, grid: SampleGrid, heights: Array, level: Array) -> Array:
    """Return heights raised in and around painted lakes, so that these drown no valleys.

    Rough neighbours would otherwise dig a moat that is deeper than the lake's own middle.
    """
    if not world.still_water.any():
        return heights
    nearness = spread_tiles(world.still_water, grid)
    painted, below = (
        spread_tiles(each * world.still_water, grid) / (nearness + 1e-9)
        for each in (world.level, world.below)
    )
    depth = below * np.maximum(smoothstep(*_LAKE_WEIGHTS, nearness), _LAKE_SURFACE_SHARE)
    floor = np.minimum(painted, level) - depth
    return heights + smoothstep(0, _LAKESIDE_WEIGHT, nearness) * np.maximum(floor - heights, 0)


def _open_valleys(
    world: World, grid: SampleGrid, rivers: Valleys, share: Array, base: Array, relief: Array
) -> tuple[Array, Array]:
    """Return the base level and the max relief, changed so that they fall to the drawn rivers."""
    size = world.settings.tile_size
    # Spurs reach the bank here, and leave a wide floor there.
    swell = np.exp(_FLOOR_SWELL_SHARE * _FLOOR_SWELL.sample(grid, world.settings.seed))
    from_floor = np.maximum(rivers.from_bank - _FLOOR_TILES * size * swell, 0) / np.sqrt(swell)
    pull = share * np.maximum(rivers.pull, smoothstep(_SIDE_TILES * size, 0, from_floor))
    floor = base + pull * (rivers.water_height - base)
    floor = np.where(base < world.sea, np.minimum(floor, base), floor)  # no bars across a mouth
    # The ridges keep their height, unless the valley's sides would be too steep for that.
    steepening = np.minimum(_FOOT_SLOPE_SHARE + from_floor / (_SIDE_TILES * size), 1)
    relief = np.maximum(base + relief - floor, _LEAST_RELIEF_SHARE * relief)
    lowered = relief * saturated(_SIDE_SLOPE * from_floor * steepening / (relief + 1e-3))
    return floor, relief + share * smoothstep(0, _FULL_PULL, rivers.pull) * (lowered - relief)


@dataclass(frozen=True)
class ReliefEnvelope:
    """Smooth fields on a coarse grid, from which any finer grid's `CarveDomain` is derived."""

    world: World
    grid: SampleGrid
    down: Array  # metres that valleys may sink below the uncarved ground, for a fully carved type
    up: Array  # metres that ridges may rise above it
    lake_bed: Array  # 1 on a basin's floor, falling to 0 at its shore
    leeway: Array  # the share of the dispersion that the painted slope leaves for valleys
    smoothness: Array  # from 0 in country that is cut up by small valleys to 1 on broad slopes

    def make_domain(self, grid: SampleGrid, maps: BlendedMaps, uncarved: Array) -> CarveDomain:
        """Return the domain to carve on a grid, given its maps and its uncarved heights."""

        def fill_rows(rows: slice) -> list[Array]:
            part = grid.part(rows, np.s_[:])
            return self._make_fields(part, maps.take_rows(rows), uncarved[rows])

        base_level, max_relief, at_sea, fill_weight, *steering = in_bands(grid.shape, fill_rows)
        outlets = edge_mask(grid.shape) | at_sea
        return CarveDomain(grid, base_level, max_relief, outlets, fill_weight, Steering(*steering))

    def _make_fields(self, grid: SampleGrid, maps: BlendedMaps, uncarved: Array) -> list[Array]:
        """Return the base level, max relief, outlets, fill weight and steering for some rows."""
        world, indices = self.world, grid.indices_in(self.grid)
        carvable = find_carvable(world, grid)
        drainage = maps.mix([kind.drainage for kind in world.types])
        # Valleys replace the generator's relief. They fade slowly beside uncarved tiles, but the
        # generator's pits must not return there.
        replaced = drainage * smoothstep(0, 0.1, carvable)
        ground = uncarved + replaced * (maps.level - uncarved)
        if has_water := world.still_water.any():  # the humps of its bed would be islands
            water = maps.weigh_still_water(world, grid)
            humps = np.maximum(ground - (maps.level - _HUMP_DEPTH_SHARE * maps.below), 0)
            ground -= humps * water * carvable
        joining = _find_joining_share(world, grid, maps)
        down = joining * spline(self.down, *indices)
        up = np.maximum(joining * spline(self.up, *indices), drainage * carvable * maps.above)
        up *= spline(self.leeway, *indices)
        fill_weight = find_fill_weight(world, maps) * (1 - find_stamp_hollows(world, grid))
        if self.lake_bed.any():
            bed = spline(self.lake_bed, *indices)
            ground -= bed * carvable * soft_max(ground - maps.level, 0, 0.5 * maps.above)
            up, fill_weight = up * (1 - bed), fill_weight * smoothstep(0.5, 0, bed)
        base_level = ground - down
        if world.settings.sea_level is not None:
            # Valleys reach only just below the sea, which gives the coast its inlets.
            inlet = _INLET_DEPTH_SHARE * down
            base_level = soft_max(base_level, np.minimum(ground, world.sea) - inlet, inlet)
            base_level = np.minimum(base_level, ground)
        if has_water:
            ground, base_level = (
                own + carvable * (_keep_above_lakes(world, grid, own, maps.level) - own)
                for own in (ground, base_level)
            )
        relief = np.maximum(ground + up - base_level, 0)
        if has_water:  # it lies on the valley floor, so that rivers find it
            relief *= 1 - _WATER_FLATTENING * water
        mean, in_river = ground - base_level, np.zeros(grid.shape, bool)
        if rivers := sample_valleys(world, grid):
            on_land = smoothstep(*_SHORE_FADE, maps.sum_water_weights(world)) * (ground > world.sea)
            on_land *= smoothstep(0, _FULLY_CARVABLE, carvable)
            base_level, relief = _open_valleys(world, grid, rivers, on_land, base_level, relief)
            in_river = mark_river_floors(world, grid, rivers) & (on_land > 0.99)
        smoothness = spline(self.smoothness, *indices)
        generated = replaced * (uncarved - maps.level) * fill_weight
        steering = make_steering(world, grid, maps, mean, generated, relief, in_river, smoothness)
        return [base_level, relief, (ground <= world.sea) | in_river, fill_weight, *steering]

    def mark_lake_beds(self, grid: SampleGrid) -> Array:
        """Return a mask of the grid's points that lie on a lake's bed."""
        return bilinear(self.lake_bed, *grid.indices_in(self.grid)) > 0.5


def _weigh_explained(world: World, grid: SampleGrid, maps: BlendedMaps, tilt: Array) -> Array:
    """Return up to 1 in regions whose painted slopes explain most of their range.

    In real land, that share over a few tiles foretells how smooth it is. One tile's own does not.
    """
    spread = maps.below + maps.above
    share = np.minimum(tilt / (spread + 1e-6), 1)
    # The level flattens out in the map's outermost half tile, which says nothing of the land.
    x, y = (np.minimum(a, n - a) > 0.8 for a, n in ((grid.x, world.columns), (grid.y, world.rows)))
    spread, reach = spread * (0.01 + (x & y[:, None])), _REGION_TILES * _DENSITY
    return smoothstep(
        *_EXPLAINED_SHARES, blur(share * spread, reach) / (blur(spread, reach) + 1e-6)
    )


def _find_leeway(maps: BlendedMaps, tilt: Array, tile_size: float) -> Array:
    """Return the share of the range that is left for valleys when the painted slope is counted.

    A range that is less than the slope's rise cannot be meant to include it, and is left whole.
    """
    leeway = np.interp(tilt / (maps.below + maps.above + 1e-6), _SLOPE_SHARES, _LEEWAYS)
    # Steep country that filled all its range would be too steep for rock to stand.
    steep = smoothstep(*_STEEP_RANGE_TILES, (maps.below + maps.above) / tile_size)
    return blur(leeway * (1 - _STEEP_LOSS_SHARE * steep), 1.5)


def find_local_envelope(world: World, grid: SampleGrid, maps: BlendedMaps) -> ReliefEnvelope:
    """Return the envelope that follows from the nearby maps alone. It has no lakes."""
    strength = maps.mix([kind.drainage for kind in world.types]) * find_carvable(world, grid)
    # Valleys bite deeper into a painted step, which would otherwise stand as a wall.
    step = np.maximum(maps.level - spread_tiles(-grow(-world.level), grid), 0)
    is_high = smoothstep(*_BITTEN_STEP, step / (maps.below + 1e-6))
    bite = np.minimum(_BITE_SHARE * step, maps.below) * is_high
    down, up = (
        blur(np.maximum(metres, blur(metres, _FOOTHILLS_TILES * _DENSITY)), 0.8)
        for metres in (strength * (maps.below + bite), strength * maps.above)
    )
    tilt = blur(np.abs(np.gradient(maps.level, grid.cell)).sum(axis=0), 2)
    explained = _weigh_explained(world, grid, maps, tilt)
    leeway = _find_leeway(maps, tilt, world.settings.tile_size)
    patches = _PATCH_SHARE * smoothstep(*_PATCH_EDGES, _PATCHES.sample(grid, world.settings.seed))
    patches *= smoothstep(*_PATCHY_STEEPNESS, (down + up) / np.float32(world.settings.tile_size))
    smoothness = explained + (1 - explained) * patches
    return ReliefEnvelope(world, grid, down * leeway, up, np.zeros_like(down), leeway, smoothness)


def make_envelope_grid(rect: TileRect, margin: int) -> SampleGrid:
    """Return the coarse grid for a rectangle's envelope, with `margin` more tiles on each side."""
    x, y = (
        np.linspace(start - margin, start + n + margin, round((n + 2 * margin) * _DENSITY) + 1)
        for start, n in ((rect.x, rect.columns), (rect.y, rect.rows))
    )
    return SampleGrid(x, y, 1 / _DENSITY)


def _route_to_sea(world: World, grid: SampleGrid, heights: Array) -> Flow:
    """Route water over the heights, to the sea or the grid's edge."""
    outlets = edge_mask(grid.shape) | (heights <= world.sea)
    return route_water(heights, outlets, grid, world.settings.seed)


def _find_basins(
    world: World, grid: SampleGrid, maps: BlendedMaps, heights: Array
) -> tuple[Array, Array]:
    """Return the level with painted water's beds sunk into it, and its basins' filled depth.

    Both are in metres. The depth is 0 outside the basins that should become lakes.
    """
    painted_water = maps.sum_water_weights(world)
    heights = _keep_above_lakes(world, grid, heights, maps.level)
    beds = painted_water * np.minimum(heights - maps.level, 0)
    level = maps.level + beds
    # The warp makes hollows by accident, so look for basins in the unwarped levels.
    painted = spread_tiles(world.level, grid) + beds
    full_depth = _route_to_sea(world, grid, painted).find_highest_downstream(painted) - painted
    rounding = 1e-5 * np.abs(world.level).max()
    # A town stays dry as long as a valley through its neighbours could drain it.
    near_towns = spread_tiles(grow(world.holds_level) * grow(world.below), grid)
    shallowest = np.maximum(_GORGE_SHARE * spread_tiles(grow(world.below), grid), near_towns)
    if world.has_painted_types:  # land stays land, so it silts up as far as its range allows
        shallowest = np.maximum(shallowest, spread_tiles(grow(world.below + world.above), grid))
    wanted = full_depth > shallowest * (painted_water < 0.5) + rounding
    if not wanted.any():
        return level, np.zeros_like(level)
    depth = fill_hollows(_route_to_sea(world, grid, level), level, wanted)
    return level, depth * (depth > rounding)


def find_whole_envelope(world: World, rect: TileRect, sample: Sampler) -> ReliefEnvelope:
    """Return a rectangle's envelope with its lakes, and no valley deeper than what it drains to."""
    grid = make_envelope_grid(rect, 0)
    maps, uncarved = finish(sample(grid))
    envelope = find_local_envelope(world, grid, maps)
    level, depth = _find_basins(world, grid, maps, uncarved)
    # The river out of a lake cuts into the rim, so the lake does not fill its basin to the brim.
    deepest = grow(depth, round(1.5 * _DENSITY))
    outlet_cut = np.minimum(_OUTLET_CUT_SHARE * deepest, _OUTLET_VALLEY_SHARE * envelope.down)
    spill = level + depth - outlet_cut * (depth > 0)
    depth = np.maximum(spill - level, 0)
    deepest = np.minimum(grow(depth, round(_DENSITY)), maps.below + maps.above)
    lake_bed = smoothstep(0, 0.5 * deepest + 1e-6, depth).astype(np.float32)
    if world.has_painted_types and world.still_water.any():  # its shores keep their relief
        nearness = spread_tiles(world.still_water, grid)
        lake_bed *= 1 - smoothstep(0, 0.02, nearness) * smoothstep(
            *_LAKE_WEIGHTS[::-1], 1.5 * nearness
        )

    surface = np.maximum(level + depth, np.float32(world.sea))
    down = envelope.down * _find_joining_share(world, grid, maps) * (level > world.sea)
    floor = np.maximum(surface - _limit_deepening(down, level), np.where(depth > 0, spill, -np.inf))
    climb = _FLOOR_RISE_SHARE * surface
    floor = _route_to_sea(world, grid, level).find_highest_downstream(floor - climb) + climb
    raised = np.clip(floor - (surface - envelope.down), 0, envelope.down)
    raised = np.pad(raised[1:-1, 1:-1], 1, mode="edge")  # the edge itself is the outlet
    raised = blur(np.maximum(raised, blur(raised, 0.5 * _DENSITY)), 1)
    return replace(envelope, down=np.maximum(envelope.down - raised, 0), lake_bed=lake_bed)
