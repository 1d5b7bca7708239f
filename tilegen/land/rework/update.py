"""Update: changing standing land as far as its maps have changed, and no further.

The ground moves by the difference between what the old and the new maps give, so a small change
keeps every valley. Where the difference is large for the relief, valleys are carved anew.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ...geometry.symmetry import flipped_rect, flips, own_flips, to_original
from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.filters import bilinear, blur, grow, padded
from ...numerics.mirror import Flip, flipped
from ...numerics.noise import derive_seed, noise
from ...numerics.sample_grid import SampleGrid
from ...steps import Steps, finish
from ..blend.blending import DetailSeed
from ..blend.bounds import bounds, may_carve
from ..blend.terraces import add_terraces, without_terraces
from ..blend.uncarved import is_blended, sampler, uncarved_land
from ..drainage.carve import (
    Boundary,
    CarvedRelief,
    Carving,
    GridLevel,
    carve,
    carved_heights,
    starting_relief,
)
from ..drainage.envelope import whole_envelope
from ..drainage.grids import MARGIN, carving_grid, densities
from ..drainage.stream_power import CarveDomain
from ..landscape import Land, Water
from ..stage import Stage
from .reroute import reroute_rivers
from .rim_fit import bent, eased_to, within_bounds
from .steepness import carved_step, relaxed, steepest

_SLIGHT = 0.004
"""A step at the rim of up to this many tile sides is eased out without the biharmonic solver."""
_WALL = 1.25
"""A step this many times the expected steepest is reported."""
_LEVEL_STEP = 0.05
"""Metres between vertices that count as level."""
_ENVELOPE_MARGIN = 2
"""Tiles around the patch in which its basins are looked for."""


@dataclass(frozen=True)
class PatchDomain:
    """The tiles to update, as grids over a rectangle that holds them."""

    land: Land
    """The land as it stands."""
    held: Array
    """The vertices that are not free to move."""
    rim: Array
    """The heights that the held vertices must have."""
    changed: Array
    """The vertices of the tiles whose pixels differ."""
    unknown: Array
    """The vertices with no ground yet, or with none that follows from the old maps."""

    @property
    def steepest(self) -> float:
        """The steepest step of the ground that stands in the tiles."""
        return steepest(self.land.heights, grow(~self.held) & ~self.unknown)


@dataclass(frozen=True)
class UpdatedLand:
    land: Land
    rerouted: bool = False
    """Whether a river leaves the patch elsewhere than the land beyond expects."""
    wall: float = 0.0
    """Its steepest step in metres, if that is much steeper than Generate would make it."""


def _wall(hole: PatchDomain, heights: Array, expected: float) -> float:
    found = steepest(heights, grow(~hole.held))
    return found if found > _WALL * expected + _LEVEL_STEP else 0.0


def _is_held_back(hole: PatchDomain, wanted: Array, step: float) -> bool:
    """Return whether a changed tile's own rim is held far from the `wanted` heights, as by a lock.

    Far is more than a quarter of a tile of such steps. Generate would give up the height there
    and not climb to it, so an estimate from the maps alone is too steep.
    """
    pinned = hole.changed & hole.held & grow(~hole.held)
    return bool((np.abs(wanted - hole.rim)[pinned] > step * hole.land.rect.resolution / 4).any())


def _wider(values: Array) -> Array:
    """Pad a grid by the margin that `carve` works with."""
    return padded(values, MARGIN)


def _met(world: World, hole: PatchDomain, candidate: Array, level: Array | None = None) -> Array:
    """Return the candidate bent to the rim, and to the `level` of ground that is not carved.

    That ground stays as it is, unless a rim that has moved is too near.
    """
    rect = hole.land.rect
    is_level = may_carve(world, rect.grid) == 0
    wanted = candidate if level is None else np.where(is_level, level, candidate)
    apart = hole.held & grow(~hole.held) & (np.abs(hole.rim - wanted) > 0.05)
    exact = is_level & (blur(apart, rect.resolution / 5) < 1e-3)
    target = np.where(hole.held, hole.rim, wanted)
    held = hole.held | exact
    mismatch = (target - candidate) * held
    if np.abs(mismatch).max() > _SLIGHT * world.settings.tile_size:
        fitted = bent(rect, candidate, target, held)
    else:
        fitted = eased_to(candidate, target, held, rect.resolution / 10)
    return within_bounds(world, rect, fitted, target, held, softness=0)


def _inward(hole: PatchDomain, seed: int) -> Array:
    """Return how much of a change each vertex takes, from 0 to 1.

    Valleys answer a change from far off. That must fade before the rim, and not in a square.
    """
    rect = hole.land.rect
    wobble = np.exp(0.5 * noise(rect.grid, 1.1, derive_seed(seed, 51)))
    nearness = wobble * blur(hole.changed, 0.5 * rect.resolution)
    from_rim = smoothstep(0.4, 0.02, blur(hole.held, 0.1 * rect.resolution)) * ~hole.held
    return smoothstep(0.01, 0.2, nearness) * from_rim


def _near_unknown(hole: PatchDomain) -> Array:
    """Return a weight that is 1 on the `unknown` vertices and fades to 0 around them."""
    if not hole.unknown.any():
        return np.zeros(hole.unknown.shape, np.float32)
    nearness = blur(hole.unknown, 0.3 * hole.land.rect.resolution)
    return np.maximum(smoothstep(0.01, 0.2, nearness), hole.unknown)


def _uncarved(before: World, after: World, stage: Stage, hole: PatchDomain) -> Steps[UpdatedLand]:
    """Update land without drainage: new uncarved ground + (standing - old uncarved ground).

    The second term fades out near unknown ground, and the sum is bent to the rim.
    """
    rect, dice = hole.land.rect, DetailSeed(after.settings.seed)
    if before is after:
        return UpdatedLand(replace(hole.land, heights=_met(after, hole, hole.land.heights)))
    new = yield from uncarved_land(after, rect, stage, dice)
    was = finish(uncarved_land(before, rect, stage, dice))
    own = (hole.land.heights - was.heights) * (1 - _near_unknown(hole))
    heights = _met(after, hole, new.heights + own)
    step = max(hole.steepest, steepest(new.heights, grow(~hole.held)), _LEVEL_STEP)
    return UpdatedLand(replace(new, heights=heights), wall=_wall(hole, heights, step))


class _StandingLand(Boundary):
    """The boundary for Update: old land moves with the maps, and is carved where they differ."""

    most_passes = 6

    def __init__(self, before: World, hole: PatchDomain) -> None:
        self._before, self._hole = before, hole
        self._old, self._held = _wider(hole.land.heights), _wider(hole.held)
        self._free = np.zeros_like(self._held)
        self.rerouted, self.held_back, self.step = False, False, math.inf

    def context(self, world: World, rect: TileRect) -> TileRect:
        return rect.widened(_ENVELOPE_MARGIN, world)

    def _follow_maps(self, carving: Carving) -> None:
        """Move the old ground with its envelope, and find how far it must be carved afresh.

        With B the base level, R the maximum relief, d their change and S the larger of the two R:

            relief = old relief * clip(1 + dR / S, 0, 1.6)
            change = (|dR| + |dB| / 2) / S

        Fresh carving fades in as the blurred change goes from 0.2 to 0.45.
        """
        before, after, now, hole = self._before, carving.world, carving.domain, self._hole
        grid, context, dice = now.grid, self.context(after, carving.rect), self.dice(after)
        sample = finish(sampler(before, context, dice))
        maps, uncarved = finish(sample(grid))
        was = whole_envelope(before, context, sample).domain(grid, maps, uncarved)
        bare = without_terraces(before, grid, maps, self._old)
        scale = np.maximum(now.max_relief, was.max_relief) + 1e-3 * after.settings.tile_size
        grown = now.max_relief - was.max_relief
        self._relief = (bare - was.base_level) * np.clip(1 + grown / scale, 0, 1.6)
        rest = self._old - add_terraces(before, grid, maps, bare)
        self._moved = add_terraces(after, grid, carving.maps, now.base_level + self._relief) + rest

        change = (np.abs(grown) + 0.5 * np.abs(now.base_level - was.base_level)) / scale
        fresh = smoothstep(0.2, 0.45, blur(change, 0.12 * carving.rect.resolution))
        inward, unknown = _wider(_inward(hole, dice.seed)), _wider(_near_unknown(hole))
        self._fresh, self._reach = np.maximum(fresh * inward, unknown), np.maximum(inward, unknown)

    def _level(self, domain: CarveDomain, fine: SampleGrid) -> GridLevel:
        """Return a level whose relief is steered to kept + fresh * (solved - kept)."""
        x, y = domain.grid.indices_in(fine)
        kept, fresh = bilinear(self._relief, x, y), bilinear(self._fresh, x, y)

        def steer(relief: Array) -> Array:
            return kept + fresh * (relief - kept)

        return GridLevel(domain, lambda refined: steer(starting_relief(domain, refined)), steer)

    def levels(self, carving: Carving) -> Iterable[GridLevel]:
        if self._before is carving.world:
            return ()
        self._follow_maps(carving)
        if self._fresh.max() <= 0.05:
            return ()
        rect, fine = carving.rect, carving.domain
        # The land around a small patch has settled its largest valleys.
        wanted = (d for d in densities(rect.resolution) if d * max(rect.columns, rect.rows) > 12)
        coarse = (fine.on(carving_grid(rect, density)) for density in wanted)
        return (self._level(domain, fine.grid) for domain in chain(coarse, [fine]))

    def ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        if self._before is (world := carving.world):
            return _wider(_met(world, self._hole, self._hole.land.heights))
        moved = self._moved
        if carved:
            fresh = yield from carved_heights(carving, carved)
            moved += smoothstep(0, 0.3, self._fresh) * (fresh - moved)
        moved = self._old + self._reach * (moved - self._old)
        # Towards ground that has become level, the old valleys fade as Generate's would.
        was, now = (may_carve(each, carving.domain.grid) for each in (self._before, world))
        moved += smoothstep(1, 0, now / (was + 1e-6)) * (carving.uncarved - moved)
        inside = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
        heights = _wider(_met(world, self._hole, moved[inside], carving.uncarved[inside]))
        self._free = np.pad(~self._hole.held, MARGIN) & (now > 0)
        within = np.pad(grow(~self._hole.held), MARGIN)
        self.step = max(self._hole.steepest, carved_step(carving.domain, within), _LEVEL_STEP)
        self.held_back = _is_held_back(self._hole, self._moved[inside], self.step)
        return self._relaxed(carving, heights, self._free, may_rise=True)

    def _relaxed(self, carving: Carving, heights: Array, free: Array, may_rise: bool) -> Array:
        if (eased := relaxed(heights, free, self.step, may_rise)) is heights:
            return heights
        low, high = bounds(carving.world, carving.domain.grid)
        return clamped(eased, np.minimum(low, heights), np.maximum(high, heights))

    def water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        yield from ()
        hole, held, domain = self._hole, self._held, carving.domain
        assert hole.land.water
        was = hole.land.water
        sunk = (hole.land.heights - hole.rim) * hole.held * (was.lake_depth > 0)
        depth = np.maximum(was.lake_depth + sunk, 0)
        standing = Water(*map(_wider, replace(was, lake_depth=depth)))
        basins, old = carving.envelope.in_basin(domain.grid), np.where(held, heights, self._old)
        heights, water, self.rerouted = reroute_rivers(
            carving.world, domain, basins, heights, old, standing, held
        )
        if self._free.any():  # the banks of the beds that were just cut
            heights = self._relaxed(carving, heights, self._free & ~grow(water.depth > 0), False)
        return heights, water


def update_land(before: World, after: World, stage: Stage, hole: PatchDomain) -> Steps[UpdatedLand]:
    """Return the patch as the new maps make it, from the Stitch stage on.

    Given the same world twice, the land only bends to a new rim. In a symmetric world the work is
    done on the original, so that all images of a patch come out alike.
    """
    if not flips(after):
        return (yield from _updated(before, after, stage, hole))
    flip = to_original(after, rect := hole.land.rect, ~hole.held)
    land = hole.land.flipped_to(flipped_rect(after, rect, flip), flip)
    grids = hole.held, hole.rim, hole.changed, hole.unknown
    hole = PatchDomain(land, *(flipped(each, flip).copy() for each in grids))
    own = own_flips(after, land.rect, hole.held, hole.rim * hole.held)
    done = yield from _updated(before, after, stage, hole, own)
    return replace(done, land=done.land.symmetric(own).flipped_to(rect, flip))


def _updated(
    before: World, after: World, stage: Stage, hole: PatchDomain, own: Sequence[Flip] = ()
) -> Steps[UpdatedLand]:
    if before is not after and not (stage == Stage.BLUR and is_blended(before)):
        before = before.grown_to(after)  # a blend goes on past the map's edge, but tiles do not
    if not hole.land.water:
        return (yield from _uncarved(before, after, stage, hole))
    boundary = _StandingLand(before, hole)
    land = yield from carve(after, hole.land.rect, boundary, own)
    expected = hole.steepest if boundary.held_back else boundary.step
    return UpdatedLand(land, boundary.rerouted, _wall(hole, land.heights, expected))
