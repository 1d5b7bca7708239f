"""Update: changing standing land as far as its maps have changed, and no further.

Drainage depends on the whole map, so carving a patch afresh would move every valley in it. Instead
the ground moves by the difference between what the old and the new maps give, and a small change
keeps every valley. Only where the difference is large for the relief are valleys carved anew. Then
`steepness.py` eases steps that have grown too steep. The water follows later, in `water.py`.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ...geometry.drawn import remove_features
from ...geometry.symmetry import flipped_rect, own_flips, to_original
from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, around, clamped, smoothstep
from ...numerics.filters import bilinear, blur, grow, padded
from ...numerics.mirror import Flip, copied, flipped
from ...numerics.sample_grid import SampleGrid
from ...steps import Steps, finish
from ..blend.blending import DetailSeed
from ..blend.bounds import find_bounds, find_carvable
from ..blend.terraces import add_terraces, remove_terraces
from ..blend.uncarved import is_blended, make_sampler, make_uncarved_land
from ..drainage.carve import (
    Boundary,
    CarvedRelief,
    Carving,
    GridTask,
    carve_land,
    finish_ground,
    start_free_relief,
)
from ..drainage.domain import CarveDomain
from ..drainage.envelope import find_whole_envelope
from ..drainage.grids import MARGIN, list_densities, make_carving_grid
from ..landscape import Land, Water
from ..stage import Stage
from .diff import compare_worlds
from .lifts import Lifts, weigh_scars
from .patch import Patch
from .steepness import estimate_carved_step, find_steepest_step, limit_steps

_WALL_RATIO = 1.25  # a step this many times the steepest that was expected is reported as a wall
_FLAT_STEP_METRES = 0.05  # between vertices that count as flat
_CONTEXT_TILES = 2  # around the patch, in which its lakes' basins are looked for
_MOST_RELIEF_GAIN = 1.6  # the most that the old valleys' depths are multiplied by
_CHANGE_BLUR_TILES = 0.12
_FRESH_CHANGE = 0.2, 0.45  # the change at which fresh carving begins, and at which it is complete
_LEAST_FRESH_SHARE = 0.05  # unless some vertex has more of it, nothing is carved
_WHOLLY_FRESH_SHARE = 0.3  # from which a vertex takes the newly carved ground alone
_SHORE_METRES, _SHORE_TILES = 3, 0.15  # that ground must move across the sea's level, and how near
_LEAST_CELLS = 12  # along a patch. The land around it has settled the valleys of coarser grids.


@dataclass(frozen=True)
class UpdatedLand:
    """A patch's new ground. Any water is still the old ground's."""

    land: Land
    wall: float = 0.0  # its steepest step in metres, if that is much steeper than Generate's
    basins: Array | bool = False  # a mask of where the maps ask for lakes
    unlifted: Array | None = None  # the ground without drawn ridges and cliffs, as in `lifts.py`


def _measure_wall(patch: Patch, heights: Array, expected_step: float) -> float:
    """Return the new heights' steepest step if it is far above the one expected, or else 0."""
    step = find_steepest_step(heights, grow(~patch.held))
    return step if step > _WALL_RATIO * expected_step + _FLAT_STEP_METRES else 0.0


def _is_held_back(patch: Patch, wanted: Array, step: float) -> bool:
    """Return whether a changed tile's own rim is held far from the `wanted` heights, as by a lock.

    It is far if climbing to them by `step` metres a vertex would take over a quarter of a tile.
    Generate would not climb so far, so the caller must not expect a step as steep as the maps ask.
    """
    rim = patch.changed & patch.held & grow(~patch.held)
    distance = np.abs(wanted - patch.held_heights)[rim]
    return bool((distance > step * patch.land.rect.resolution / 4).any())


def _add_margin(values: Array) -> Array:
    """Pad a grid over the patch's vertices by the margin that `carve_land` works with."""
    return padded(values, MARGIN)


def _update_uncarved(before: World, after: World, stage: Stage, patch: Patch) -> Steps[UpdatedLand]:
    """Update land that has no drainage, and so no valleys to keep.

    It becomes what the new maps give, plus whatever it differed by from what the old maps give.
    """
    rect, detail_seed = patch.land.rect, DetailSeed(after.settings.seed)
    new = yield from make_uncarved_land(after, rect, stage, detail_seed)
    old = finish(make_uncarved_land(before, rect, stage, detail_seed))
    difference = (patch.land.heights - old.heights) * (1 - patch.weigh_near_unknown())
    heights = patch.fit_to_rim(after, new.heights + difference)
    new_step = find_steepest_step(new.heights, grow(~patch.held))
    wall = _measure_wall(patch, heights, max(patch.steepest_step, new_step, _FLAT_STEP_METRES))
    return UpdatedLand(replace(new, heights=heights), wall=wall)


class _StandingLand(Boundary):
    """Makes `carve_land` move the old land with the maps, and carve only where they differ much."""

    most_passes = 6

    def __init__(self, before: World, patch: Patch) -> None:
        self._before, self._patch = before, patch
        self._old, self._held = _add_margin(patch.land.heights), _add_margin(patch.held)
        self.basins = np.zeros_like(patch.held)
        self.held_back = False  # whether the rim keeps the ground far from where the maps want it
        self.max_step = math.inf  # the steepest step that the patch should have, in metres

    def choose_context(self, world: World, rect: TileRect) -> TileRect:
        """Return the tiles whose maps are read: the patch, and enough around it to see basins."""
        return rect.widened(_CONTEXT_TILES, world)

    def _follow_maps(self, carving: Carving) -> None:
        """Move the old ground with the maps, and find the share of it that must be carved afresh.

        It keeps both, with the old relief and the share of the move that each vertex takes.
        With B the base level, R the max relief, d their change and S the larger of the two R:

            relief = old relief * (1 + dR / S)
            change = (|dR| + |dB| / 2) / S
        """
        before, after, new, patch = self._before, carving.world, carving.domain, self._patch
        grid, context = new.grid, self.choose_context(after, carving.rect)
        sample = finish(make_sampler(before, context, self.choose_detail_seed(after)))
        maps, uncarved = finish(sample(grid))
        old = find_whole_envelope(before, context, sample).make_domain(grid, maps, uncarved)
        bare = remove_terraces(before, grid, maps, self._old)
        scale = np.maximum(new.max_relief, old.max_relief) + 1e-3 * after.settings.tile_size
        growth = new.max_relief - old.max_relief
        self._relief = (bare - old.base_level) * np.clip(1 + growth / scale, 0, _MOST_RELIEF_GAIN)
        residue = self._old - add_terraces(before, grid, maps, bare)  # removing them is not exact
        moved = new.base_level + self._relief
        self._moved = add_terraces(after, grid, carving.maps, moved) + residue

        change = (np.abs(growth) + 0.5 * np.abs(new.base_level - old.base_level)) / scale
        # Cliffs and beaches were cut for the old shore.
        has_crossed = (self._old > after.sea) != (self._moved > after.sea)
        has_crossed &= (
            np.abs(self._moved - self._old) > _SHORE_METRES * after.settings.landscape_scale
        )
        change = np.maximum(change, grow(has_crossed, round(_SHORE_TILES / grid.cell)))
        change = blur(change, _CHANGE_BLUR_TILES * carving.rect.resolution)
        near_changed = _add_margin(patch.weigh_near_changed(after.settings.seed))
        near_unknown = _add_margin(patch.weigh_near_unknown())
        fresh_share = np.maximum(
            smoothstep(*_FRESH_CHANGE, change), weigh_scars(before, after, grid, scale)
        )
        self._fresh_share = np.maximum(fresh_share * near_changed, near_unknown)
        self._moved_share = np.maximum(near_changed, near_unknown)

    def _make_grid_task(self, domain: CarveDomain, fine: SampleGrid) -> GridTask:
        """Return the solver's task on one grid. Only the fresh share of its result is taken."""
        x, y = domain.grid.indices_in(fine)
        kept, fresh_share = bilinear(self._relief, x, y), bilinear(self._fresh_share, x, y)

        def mix_with_kept(relief: Array) -> Array:
            return kept + fresh_share * (relief - kept)

        def start_relief(coarser: Array | None) -> Array:
            return mix_with_kept(start_free_relief(domain, coarser))

        return GridTask(domain, start_relief, mix_with_kept)

    def plan_grids(self, carving: Carving) -> Iterable[GridTask]:
        """Return the solver's tasks, or none if no valley needs to be carved afresh."""
        self._follow_maps(carving)
        if self._fresh_share.max() <= _LEAST_FRESH_SHARE:
            return ()
        rect, fine = carving.rect, carving.domain
        side = max(rect.columns, rect.rows)
        densities = (d for d in list_densities(rect.resolution) if d * side > _LEAST_CELLS)
        coarse = (fine.coarsen(make_carving_grid(rect, density)) for density in densities)
        return (self._make_grid_task(domain, fine.grid) for domain in chain(coarse, [fine]))

    def make_ground(self, carving: Carving, carved: CarvedRelief | None) -> Steps[Array]:
        """Mix the moved ground with the freshly carved, fit it to the rim, and ease its steps."""
        world, patch, grid = carving.world, self._patch, carving.domain.grid
        moved, fresh_step = self._moved, 0.0
        if carved:
            fresh = yield from finish_ground(carving, carved)
            is_fresh = (self._fresh_share > _WHOLLY_FRESH_SHARE) & ~self._held
            fresh_step = find_steepest_step(fresh, is_fresh)  # crags and sea cliffs must stay
            moved += smoothstep(0, _WHOLLY_FRESH_SHARE, self._fresh_share) * (fresh - moved)
        moved = self._old + self._moved_share * (moved - self._old)
        # Towards ground that has become flat, the old valleys fade as Generate's would.
        was_carvable, carvable = find_carvable(self._before, grid), find_carvable(world, grid)
        moved += smoothstep(1, 0, carvable / (was_carvable + 1e-6)) * (carving.uncarved - moved)
        inside = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
        heights = _add_margin(patch.fit_to_rim(world, moved[inside], carving.uncarved[inside]))
        self.basins = carving.envelope.mark_lake_beds(grid)[inside]
        carved_step = estimate_carved_step(carving.domain, np.pad(grow(~patch.held), MARGIN))
        self.max_step = max(patch.steepest_step, carved_step, fresh_step, _FLAT_STEP_METRES)
        self.held_back = _is_held_back(patch, self._moved[inside], self.max_step)
        free = np.pad(~patch.held, MARGIN) & (carvable > 0)
        heights = self._ease_steps(carving, heights, free, may_rise=True)
        return self._ease_steps(carving, heights, free, may_rise=False)  # where the bounds held it

    def _ease_steps(self, carving: Carving, heights: Array, free: Array, may_rise: bool) -> Array:
        """Return the heights with no step over `max_step`, as far as their bounds allow."""
        if (eased := limit_steps(heights, free, self.max_step, may_rise)) is heights:
            return heights
        low, high = find_bounds(carving.world, carving.domain.grid)
        return clamped(eased, np.minimum(low, heights), np.maximum(high, heights))

    def add_water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        yield from ()
        assert self._patch.land.water
        return heights, Water(*map(_add_margin, self._patch.land.water))


def _update_carved(
    before: World, after: World, patch: Patch, axes: Sequence[Flip]
) -> Steps[UpdatedLand]:
    boundary = _StandingLand(before, patch)
    land = yield from carve_land(after, patch.land.rect, boundary, axes)
    expected_step = patch.steepest_step if boundary.held_back else boundary.max_step
    return UpdatedLand(land, _measure_wall(patch, land.heights, expected_step), boundary.basins)


def _update_unlifted(
    before: World, after: World, lifts: Lifts, axes: Sequence[Flip]
) -> Steps[Array]:
    """Return the patch's ground without ridges and cliffs, as the new maps make it."""
    patch, rise = lifts.patch, lifts.measure_rise()
    land = replace(patch.land, heights=patch.land.heights - rise)
    before, after = (remove_features(world, "ridge", "cliff") for world in (before, after))
    changes = compare_worlds(before, after)
    changed = land.rect.cover(changes.reshaped | around(changes.removed)) | patch.unknown
    if not changed.any():
        return land.heights
    patch = replace(patch, land=land, held_heights=patch.held_heights - rise, changed=changed)
    return (yield from _update_carved(before, after, patch, axes)).land.heights


def update_land(before: World, after: World, stage: Stage, patch: Patch) -> Steps[UpdatedLand]:
    """Return the patch's ground as the new maps make it. The stage must be Stitch or later.

    Given the same world twice, the land only bends to a new rim. In a symmetric world the patch is
    flipped to the west or north part and back, so that all its mirror images come out alike.
    """
    flip = to_original(after, rect := patch.land.rect, ~patch.held)
    land = patch.land.flip_to(flipped_rect(after, rect, flip), flip)
    grids = patch.held, patch.held_heights, patch.changed, patch.unknown
    lifted = np.broadcast_to(np.float32(patch.lifted), rect.shape)
    patch = Patch(land, *(flipped(grid, flip).copy() for grid in (*grids, lifted)))
    axes = own_flips(after, land.rect, patch.held, patch.held_heights * patch.held)
    if before is not after and not (stage == Stage.BLUR and is_blended(before)):
        before = before.grown_to(after)  # a blend goes on past the map's edge, but tiles do not
    if before is after:
        updated = UpdatedLand(replace(land, heights=patch.fit_to_rim(after, land.heights)))
    elif land.water:
        updated, unlifted = (yield from _update_carved(before, after, patch, axes)), None
        land, basins = updated.land, flipped(copied(np.asarray(updated.basins), axes), flip)
        if lifts := Lifts.find(before, after, patch):
            unlifted = yield from _update_unlifted(before, after, lifts, axes)
            heights, unlifted = lifts.bring_back(land.heights, unlifted)
            land = replace(land, heights=heights)
        unlifted = None if unlifted is None else flipped(copied(unlifted, axes), flip)
        updated = UpdatedLand(land, updated.wall, basins, unlifted)
    else:
        updated = yield from _update_uncarved(before, after, stage, patch)
    return replace(updated, land=updated.land.make_symmetric(axes).flip_to(rect, flip))
