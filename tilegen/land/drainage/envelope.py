"""The relief envelope: the range that drainage may carve, from valley floors to ridge tops.

Its formulas are our own, tuned by eye.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, in_bands, saturated, smoothstep, soft_max
from ...numerics.filters import bilinear, blur, edge_mask, grow
from ...numerics.noise import derive_seed, fractal
from ...numerics.sample_grid import SampleGrid
from ...numerics.splines import spline
from ...steps import finish
from ..blend.blending import BlendedMaps
from ..blend.bounds import may_carve
from ..blend.drawn_land import Trunks, trunks
from ..blend.kernel import spread
from ..blend.uncarved import Sampler
from .basins import basin_depth, route
from .steering import steering
from .stream_power import CarveDomain, Steering

_DENSITY = 6.3
"""Cells per tile of the envelope's grid."""
_FOOTHILLS = 0.33
"""How far, in tiles, rough country's spurs reach into its neighbours."""
_VALLEY_SIDE = 1.1
"""How steeply the ridge tops may rise from a drawn river."""
_FOLLOWS_LEVEL = 0.3
"""The share of the painted rise by which a valley floor climbs at least."""


def _strength(world: World, grid: SampleGrid, maps: BlendedMaps) -> Array:
    """Return the types' blended `drainage` setting, faded out where nothing may be carved."""
    return maps.mix([kind.drainage for kind in world.types]) * may_carve(world, grid)


def _takes_part(world: World, grid: SampleGrid, maps: BlendedMaps) -> Array:
    """Return how fully neighbouring valleys and spurs continue into each point, from 0 to 1."""
    shares = [min(kind.drainage / (0.2 if kind.is_water else 0.5), 1) for kind in world.types]
    return maps.mix(shares) * may_carve(world, grid)


def _deepening_gradually(down: Array, level: Array) -> Array:
    """Limit the valley depths `down`, so that they grow only with the level or slowly sideways."""
    leeway = down / (2 * _DENSITY)
    for _ in range(round(2 * _DENSITY)):
        # The depth allowed by a neighbour is its own, plus most of the rise from it.
        reached = 0.7 * level - grow(0.7 * level - down)
        down = np.minimum(down, np.maximum(reached, -grow(-down)) + leeway)
    return down


def _towards(
    rivers: Trunks,
    share: Array,
    base_level: Array,
    max_relief: Array,
    world: World,
    grid: SampleGrid,
) -> tuple[Array, Array]:
    """Return the base level and max relief of ground that falls to the drawn rivers."""
    size, top = world.settings.tile_size, base_level + max_relief
    # Spurs reach the bank here, and leave a wide floor there.
    swell = np.exp(0.6 * fractal(grid, derive_seed(world.settings.seed, 81), 0.9, 3, 0.4))
    out = np.maximum(rivers.beyond - 0.05 * size * swell, 0) / np.sqrt(swell)
    pull = share * np.maximum(rivers.pull, smoothstep(0.3 * size, 0, out))
    floor = base_level + pull * (rivers.level - base_level)
    floor = np.where(base_level < world.sea, np.minimum(floor, base_level), floor)  # no bars
    # The ridges keep their height, unless the valley's sides would be too steep for that.
    sides = _VALLEY_SIDE * out * np.minimum(0.6 + out / (0.3 * size), 1)
    relief = np.maximum(top - floor, 0.3 * max_relief)
    lowered = relief * saturated(sides / (relief + 1e-3))
    return floor, relief + share * smoothstep(0, 0.3, rivers.pull) * (lowered - relief)


@dataclass(frozen=True)
class ReliefEnvelope:
    """Smooth fields on a coarse grid, from which any finer grid's `CarveDomain` is derived."""

    world: World
    grid: SampleGrid
    down: Array
    """Metres that valleys may sink below the uncarved ground, for a fully carved type."""
    up: Array
    """Metres that ridges may rise above it."""
    lake_bed: Array
    """1 on a basin's floor, falling to 0 at its shore."""
    leeway: Array
    """The share of the dispersion that the painted slope leaves for valleys."""

    def domain(self, grid: SampleGrid, maps: BlendedMaps, heights: Array) -> CarveDomain:
        """Return the domain to carve on a grid, given its maps and uncarved heights."""
        base_level, max_relief, at_sea, fill_weight, *more = in_bands(
            grid.shape,
            lambda rows: self._grids(grid.part(rows, np.s_[:]), maps.band(rows), heights[rows]),
        )
        outlets = edge_mask(grid.shape) | at_sea
        return CarveDomain(grid, base_level, max_relief, outlets, fill_weight, Steering(*more))

    def _grids(self, grid: SampleGrid, maps: BlendedMaps, heights: Array) -> list[Array]:
        """Return the base level, max relief, sea mask, fill weight and steering for some rows."""
        world, where = self.world, grid.indices_in(self.grid)
        strength = _strength(world, grid, maps)
        # Beside uncarved tiles the valleys fade slowly, but the generator's pits must not return.
        replaced = maps.mix([kind.drainage for kind in world.types])
        replaced *= smoothstep(0, 0.1, may_carve(world, grid))
        kept = heights + replaced * (maps.level - heights)
        if world.inland_water.any():  # or its bed's humps would be islands
            humps = np.maximum(kept - (maps.level - 0.4 * maps.below), 0)
            kept -= humps * maps.share_of(world, grid, world.inland_water) * may_carve(world, grid)
        takes_part = _takes_part(world, grid, maps)
        down = takes_part * spline(self.down, *where)
        up = np.maximum(takes_part * spline(self.up, *where), strength * maps.above)
        up *= spline(self.leeway, *where)
        hollow = maps.mix([kind.generator.keeps_hollows for kind in world.types])
        fill_weight = smoothstep(0.6, 0.2, hollow)
        if self.lake_bed.any():
            bed = spline(self.lake_bed, *where)
            kept -= bed * may_carve(world, grid) * soft_max(kept - maps.level, 0, 0.5 * maps.above)
            up, fill_weight = up * (1 - bed), fill_weight * smoothstep(0.5, 0, bed)
        base_level = kept - down
        if world.settings.sea_level is not None:
            # Valleys reach only just below the sea, which gives the coast its inlets.
            drowned = np.minimum(kept, world.sea) - 0.2 * down
            base_level = np.minimum(soft_max(base_level, drowned, 0.2 * down), kept)
        # Painted water lies on the valley floor, so that rivers find it.
        max_relief = np.maximum(kept + up - base_level, 0)
        if world.inland_water.any():
            max_relief *= 1 - 0.9 * maps.share_of(world, grid, world.inland_water)
        mean, trunk = kept - base_level, np.zeros(grid.shape, bool)
        if rivers := trunks(world, grid):
            on_land = smoothstep(0.8, 0.4, maps.water_share(world)) * (kept > world.sea)
            on_land *= smoothstep(0, 0.7, may_carve(world, grid))
            base_level, max_relief = _towards(rivers, on_land, base_level, max_relief, world, grid)
            trunk = (rivers.beyond < 0.3 * grid.cell * world.settings.tile_size) & (on_land > 0.99)
        grids = [base_level, max_relief, (kept <= world.sea) | trunk, fill_weight]
        landform = replaced * (heights - maps.level) * fill_weight
        return [*grids, *steering(world, grid, maps, mean, landform, max_relief, trunk)]

    def in_basin(self, grid: SampleGrid) -> Array:
        """Return a mask of the points that lie on a lake's bed."""
        return bilinear(self.lake_bed, *grid.indices_in(self.grid)) > 0.5


def _leeway(maps: BlendedMaps, grid: SampleGrid, tile_size: float) -> Array:
    """Return the share of the range that is left for valleys when the painted slope is counted.

    A range that is less than the slope's rise cannot be meant to include it, and is left whole.
    """
    tilt = blur(np.abs(np.gradient(maps.level, grid.cell)).sum(axis=0), 2)
    share = tilt / (maps.below + maps.above + 1e-6)
    left = np.interp(share, (0.1, 0.35, 0.6, 0.95, 1.4), (1, 0.84, 0.62, 0.62, 1))
    # Steep country that filled all its range would be too steep for rock to stand.
    steep = smoothstep(0.3, 0.7, (maps.below + maps.above) / tile_size)
    return blur(left * (1 - 0.11 * steep), 1.5)


def local_envelope(world: World, grid: SampleGrid, maps: BlendedMaps) -> ReliefEnvelope:
    """Return the envelope that follows from the nearby maps alone. It has no lakes."""
    strength, reach = _strength(world, grid, maps), _FOOTHILLS * _DENSITY
    # Valleys bite deeper into a painted step, which would otherwise stand as a wall.
    step = np.maximum(maps.level - spread(-grow(-world.level), grid), 0)
    bite = np.minimum(0.4 * step, maps.below) * smoothstep(0.3, 1, step / (maps.below + 1e-6))
    down, up = strength * (maps.below + bite), strength * maps.above
    down, up = (blur(np.maximum(each, blur(each, reach)), 0.8) for each in (down, up))
    leeway = _leeway(maps, grid, world.settings.tile_size)
    return ReliefEnvelope(world, grid, down * leeway, up, np.zeros_like(down), leeway)


def envelope_grid(rect: TileRect, margin: int) -> SampleGrid:
    """Return the coarse grid for a rectangle's envelope, with `margin` more tiles on each side."""
    x, y = (
        np.linspace(
            start - margin, start + count + margin, round((count + 2 * margin) * _DENSITY) + 1
        )
        for start, count in ((rect.x, rect.columns), (rect.y, rect.rows))
    )
    return SampleGrid(x, y, 1 / _DENSITY)


def whole_envelope(world: World, rect: TileRect, sample: Sampler) -> ReliefEnvelope:
    """Return a rectangle's envelope, with lakes and with floors that can drain.

    Unlike in `local_envelope`, no valley is deeper than the land or lake that it drains to.
    """
    grid = envelope_grid(rect, 0)
    maps, heights = finish(sample(grid))
    envelope = local_envelope(world, grid, maps)
    level, depth = basin_depth(world, grid, maps, heights)
    # The river out of a lake cuts into the rim, so the lake does not fill its basin to the brim.
    deepest = grow(depth, round(1.5 * _DENSITY))
    spill = level + depth - np.minimum(0.4 * deepest, 0.7 * envelope.down) * (depth > 0)
    depth = np.maximum(spill - level, 0)
    deepest = np.minimum(grow(depth, round(_DENSITY)), maps.below + maps.above)
    lake_bed = smoothstep(0, 0.5 * deepest + 1e-6, depth).astype(np.float32)

    surface = np.maximum(level + depth, np.float32(world.sea))
    down = _deepening_gradually(
        envelope.down * _takes_part(world, grid, maps) * (level > world.sea), level
    )
    floor = np.maximum(surface - down, np.where(depth > 0, spill, -np.inf))
    climb = _FOLLOWS_LEVEL * surface
    floor = route(world, grid, level).highest_downstream(floor - climb) + climb
    raised = np.clip(floor - (surface - envelope.down), 0, envelope.down)
    raised = np.pad(raised[1:-1, 1:-1], 1, mode="edge")  # the edge itself is the outlet
    raised = blur(np.maximum(raised, blur(raised, 0.5 * _DENSITY)), 1)
    return replace(envelope, down=np.maximum(envelope.down - raised, 0), lake_bed=lake_bed)
